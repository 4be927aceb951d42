"""Scores spans. A held-out row is one text, with any number of true and predicted spans."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.export_contents import CardText
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.intervals import Z_95
from modelbuilder.engine.target import Estimate, Score, Target
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.tasks.entities.diagnostics import NO_BETTER_THAN_LOOKING_UP
from modelbuilder.tasks.entities.matching import FOUND, outcomes_of
from modelbuilder.tasks.entities.scenarios import F1, PRECISION, RECALL
from modelbuilder.tasks.entities.spans import IS_NEW, LOOKED_UP, true_spans
from modelbuilder.trainers.ragged import Ragged, kept, owners

_PARTS = {"precision": PRECISION, "recall": RECALL}
_FEWEST_NEW = 10  # Fewer new names than this say too little for a figure of their own.


def f1(labels: Ragged, predicted: Ragged, weights: np.ndarray) -> Estimate:
    true = true_spans(labels)
    return _share(2 * _right(true, predicted), np.diff(true.offsets) + np.diff(predicted.offsets), weights)


def precision(labels: Ragged, predicted: Ragged, weights: np.ndarray) -> Estimate:
    return _share(_right(true_spans(labels), predicted), np.diff(predicted.offsets), weights)


def recall(labels: Ragged, predicted: Ragged, weights: np.ndarray) -> Estimate:
    true = true_spans(labels)
    return _share(_right(true, predicted), np.diff(true.offsets), weights)


def _right(true: Ragged, predicted: Ragged) -> np.ndarray:
    return np.bincount(owners(true), outcomes_of(true, predicted) == FOUND, len(true))


def _share(part: np.ndarray, whole: np.ndarray, weights: np.ndarray) -> Estimate:
    """The share is no mean over texts, so a text's pull is the slope in its weight."""
    total = whole @ weights or 1.0
    share = part @ weights / total
    return share, (part - share * whole) / total * len(whole)


class SpansTarget(Target):
    formulas: ClassVar = {F1.name: f1, PRECISION.name: precision, RECALL.name: recall}

    def guess(self, truth: Truth) -> Ragged:
        return kept(truth.labels, truth.labels.items[:, IS_NEW] == LOOKED_UP)

    def no_better_than_guessing(self) -> Diagnostic:
        return NO_BETTER_THAN_LOOKING_UP()

    def loss(self, scores: Ragged, positions: np.ndarray) -> float:
        """Half of it is F1 whatever the metric, since marking nearly nothing or everything would win by the others."""
        truth, names = self.held.truth(positions), (self.record.metric, F1.name)
        return 1.001 - sum(self.formulas[name](truth.labels, scores, truth.shares)[0] for name in names) / 2

    def evaluate(
        self, predicted: Ragged, truth: Truth, metric: str | None = None, rule: Mapping[str, float] | None = None
    ) -> Score:
        """Put what the model finds, also of the names that it never saw, before the score."""
        score, traits = super().evaluate(predicted, truth, metric, rule), self.record.declared_metric(metric)
        parts = {name: self._score(each, predicted, truth, None) for name, each in _PARTS.items()}
        finds = f"It finds {_percent(parts['recall'])} of the entities"
        only_new = replace(truth, labels=kept(truth.labels, truth.labels.items[:, IS_NEW] != 0))
        new, true = (len(true_spans(each.labels).items) for each in (only_new, truth))
        if new >= _FEWEST_NEW:
            parts["new-recall"] = self._score(RECALL, predicted, only_new, None)
            finds += f" ({_percent(parts['new-recall'])} of the names that it never saw in training)" * (new < true)
        headline = f"{finds}, and {_percent(parts['precision'])} of what it marks is exactly right."
        if not len(predicted.items):
            headline = "It marks nothing in these texts."
        elif new < _FEWEST_NEW <= true - new:
            headline += " Nearly all of these names were in training too, so it may find fewer that are new."
        return replace(score, headline=f"{headline} Its score is {traits.show(score.value)}.", parts=parts)

    def _interval(self, traits: Metric, value: float, pulls: np.ndarray, truth: Truth) -> tuple[float, float]:
        """Where every span is right, or none, no text pulls. So it is at least as wide as Wilson's would be then."""
        low, high = super()._interval(traits, value, pulls, truth)
        independent = 1.0 if truth.units is None else len(np.unique(truth.units)) / len(truth.units)
        doubt = Z_95**2 / (Z_95**2 + independent * len(true_spans(truth.labels).items))
        return min(low, value * (1 - doubt)), max(high, value + doubt * (1 - value))

    def card_text(self) -> CardText:
        return CardText(scores=["An entity counts as right only if its start, its end and its kind are all right."])


def _percent(score: Score) -> str:
    """Only a perfect score is rounded to 100%."""
    return f"{score.value if score.value == 1 else min(score.value, 0.99):.0%}"
