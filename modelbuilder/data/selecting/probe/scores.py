"""Cross-validates the probe on a sample of the rows."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import even_sample
from modelbuilder.data.selecting.probe.inputs import input_matrix
from modelbuilder.data.selecting.probe.models import predict_both

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 2_000, 400, 500_000
_MOST_CLASSES = 100
_FOLDS = 4
_CLEAR_GAIN = 1.3  # In standard errors. On pure noise, about one table in fifty reaches it.


class ProbeScore(NamedTuple):
    score: float  # The share of rows that are right, or the average error of a number.
    beats_guessing: bool  # Its log loss or squared error lies clearly below that of guessing.


class ProbeModel:
    """Scores sets of columns on one sample of the rows, so that their scores can be compared."""

    def __init__(self, rows: np.ndarray, target: np.ndarray, numeric: bool, width: int) -> None:
        """Sample the rows, the fewer the more columns (`width`) there are. `target` has numbers or classes' codes."""
        most = int(np.clip(_MOST_CELLS // width, _FEWEST_ROWS, _MOST_ROWS))
        self._numeric = numeric
        if numeric:
            sample = even_sample(np.zeros(len(rows), np.int32), most)
            self._target = target[sample]
            # A few immense labels would decide every comparison of squared errors.
            low, high = np.quantile(self._target, [0.01, 0.99])
            tamed = self._target.clip(low, high) if low < high else self._target
            self._centre, self._unit = tamed.mean(), tamed.std() or 1.0
            self._outputs = ((tamed - self._centre) / self._unit).astype(np.float32)[:, None]
        else:
            counts = np.bincount(target)
            common = np.flatnonzero(np.isin(target, np.argsort(-counts, kind="stable")[:_MOST_CLASSES]))
            sample = common[even_sample(target[common], most)]
            classes, self._target, sampled = np.unique(target[sample], return_inverse=True, return_counts=True)
            self._stands_for = counts[classes] / sampled  # How many rows of the data each row of a class stands for.
            self._outputs = np.eye(len(classes), dtype=np.float32)[self._target]
        self._rows = rows[sample]

    def score(self, columns: Sequence[Column]) -> ProbeScore:
        """Cross-validate on these columns, in folds that are dealt at random and evenly by label."""
        folds = np.argsort(np.lexsort((np.random.default_rng(0).random(len(self._rows)), self._target))) % _FOLDS
        inputs = input_matrix(columns, self._rows, self._outputs.shape[1])
        guesses, both = np.zeros(self._outputs.shape), np.zeros((2, *self._outputs.shape))
        for fold in np.unique(folds):
            held = folds == fold
            guesses[held] = self._outputs[~held].mean(axis=0)
            both[:, held] = predict_both(inputs, self._outputs, ~held)
        # The best mix of the two models is drawn towards guessing as far as helps, which calibrates it.
        mixes = (
            guesses + trust * (share * both[0] + (1 - share) * both[1] - guesses)
            for share, trust in product((0, 0.5, 1), (0.25, 0.5, 0.75, 1))
        )
        best = min(mixes, key=lambda predicted: self._losses(predicted).sum())
        gains = self._losses(guesses) - self._losses(best)
        by_chance = _CLEAR_GAIN * gains.std() / np.sqrt(len(gains))
        return ProbeScore(self._plain_score(best), bool(gains.mean() > by_chance + 1e-9))

    def _losses(self, predicted: np.ndarray) -> np.ndarray:
        if self._numeric:
            return np.square(predicted - self._outputs)[:, 0]
        chances = np.maximum(predicted, 0.02 / predicted.shape[1])
        return -np.log(chances[np.arange(len(chances)), self._target] / chances.sum(axis=1))

    def _plain_score(self, predicted: np.ndarray) -> float:
        if self._numeric:
            return float(np.abs(self._centre + self._unit * predicted[:, 0] - self._target).mean())
        # Rare classes are commoner in the sample, which one of these two ways to decide allows for.
        decisions = (predicted.argmax(axis=1), (predicted * self._stands_for).argmax(axis=1))
        weights = self._stands_for[self._target]
        return max(float(np.average(each == self._target, weights=weights)) for each in decisions)
