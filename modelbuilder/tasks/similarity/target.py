"""Scores and blends predictions of how alike pairs are. Labels and predictions run from 0 to 1 on any scale."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from modelbuilder.engine.export_contents import CardText
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.target import Blend, Estimate, Formula, Target, weighted_mean
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.targets.blending import PARTS, parts_of
from modelbuilder.targets.classes.formulas import FORMULAS as OF_CLASSES
from modelbuilder.targets.number.target import SquaredErrorBlender
from modelbuilder.tasks.similarity.labels import LIKENESS
from modelbuilder.tasks.similarity.predictor.scale import MATCH_FROM, Scale

SAMPLED = (
    "The data had only matches, so pairs that do not match were made by pairing texts of different rows. The score "
    "and the probabilities are for that mix."
)
SEARCHED = "A search of whole lists meets far more near misses than these pairs have, so expect more false matches."
LIMITS = "The model learnt what is alike from pairs like yours. On other kinds of text it may judge differently."


def _spearman(labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    """Correlate the ranks. A row also pulls by raising the rank of every row above it."""
    shares = weights / weights.sum()
    places = [np.unique(values, return_inverse=True)[1] for values in (labels[:, LIKENESS], predicted)]
    ranks = [_sum_below(shares, each) - 0.5 for each in places]
    spreads = [np.sqrt(shares @ np.square(each)) for each in ranks]
    if min(spreads) < 1e-9:
        return 0.0, np.zeros(len(shares))
    first, second = (each / spread for each, spread in zip(ranks, spreads, strict=True))
    value = float(np.clip(shares @ (first * second), -1, 1))
    pulls = first * second - value * (first**2 + second**2) / 2
    for own, other, place, spread in zip((first, second), (second, first), places, spreads, strict=True):
        pulls -= _sum_below(shares * (other - value * own) / spread, place)
    return value, pulls - shares @ pulls


def _sum_below(amounts: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return for each row the sum over the rows in lower places, and half of that in its own."""
    sums = np.bincount(places, amounts)
    return (np.cumsum(sums) - sums / 2)[places]


def _of_answers(name: str) -> Formula:
    return lambda labels, predicted, weights: OF_CLASSES[name](
        labels[:, LIKENESS] >= MATCH_FROM, predicted >= MATCH_FROM, weights
    )


def _auc(labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    matches = (labels[:, LIKENESS] >= MATCH_FROM).astype(int)
    return OF_CLASSES["auc"](matches, np.column_stack([1 - predicted, predicted]), weights)


class LikenessTarget(Target):
    formulas: ClassVar[Mapping[str, Formula]] = {
        "spearman": _spearman,
        "mae": lambda labels, predicted, weights: weighted_mean(np.abs(predicted - labels[:, LIKENESS]), weights),
        "f1": _of_answers("f1"),
        "accuracy": _of_answers("accuracy"),
        "auc": _auc,
    }

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.record.details)

    def suit_the_labels(self) -> None:
        if self.scale.match and not self.record.settings.training.metric:
            self.record.metric = "f1"

    def guess(self, truth: Truth) -> np.ndarray:
        return np.full(len(truth.labels), self.held.constants["guess"][0])

    def loss(self, scores: np.ndarray, positions: np.ndarray) -> float:
        return float(np.mean(np.square(scores[:, 0] - self.held.labels[positions, LIKENESS]))) + 1e-9

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0].astype(np.float64)

    def fit_blend(self, members: Sequence[np.ndarray], positions: np.ndarray) -> Blend | None:
        truth = self.held.truth(positions)
        blender = SquaredErrorBlender(truth.labels[:, LIKENESS], truth.shares)
        return blender.blend(members, truth.units) if len(positions) >= 4 * PARTS else None

    def combine(self, members: Iterable[tuple[np.ndarray, Sequence[float]]], positions: np.ndarray) -> np.ndarray:
        total, units = np.zeros((len(positions), 1), np.float32), self.held.truth(positions).units
        for scores, weights in members:
            for part, weight in zip(parts_of(units, len(weights)), weights, strict=True):
                total[part] += weight * scores[part]
        return total

    def export_tolerance(self) -> float:
        return super().export_tolerance() * self.scale.span

    def card_text(self) -> CardText:
        return CardText(data=[SAMPLED] * self.record.details["sampled"], limits=[LIMITS, SEARCHED])

    def _estimate(self, metric: Metric, predicted: np.ndarray, truth: Truth, decision: Any) -> Estimate:
        if metric.name == "f1" and np.ptp(predicted) == 0:  # The best guess for this metric calls every pair a match.
            predicted = np.ones(len(predicted)) if predicted[0] == self.held.constants["guess"][0] else predicted
        value, pulls = super()._estimate(metric, predicted, truth, decision)
        size = self.scale.span if metric.absolute_error else 1.0
        return size * value, size * pulls
