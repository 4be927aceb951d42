"""Widens ranges with the distance past the last training day, for a model that was validated on later rows.

Some of such a model's error is noise, which stays as it is. The rest is a drift that neighbouring rows share. Its
variance grows in step with the distance, as that of a random walk does.
"""

from dataclasses import dataclass

import numpy as np

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.targets.number.ranges.factors import dot

_STRETCHES = 4  # Of each fold. Their mean errors show the drift.
_LEAST_DRIFT = 0.05
_CAUTION = 1.7  # One fold shows little of how far the future may drift, so its drift counts for so much more.
_AT_START = 0.3  # The share of the growth that is there on the first day, since the last level is itself an estimate.


@dataclass
class Horizon:
    place: np.ndarray  # Of the time among the numbers. It is empty if the time is no input.
    timeline: np.ndarray  # The end of training, rounded, and how far ahead the held-out rows went.
    variances: np.ndarray  # As shares of the held-out rows' variance: at the end, and what going that far ahead adds.

    @classmethod
    def of(cls, errors: np.ndarray, folds: np.ndarray, times: np.ndarray, place: int | None) -> "Horizon":
        """Take the held-out rows' errors as shares of their ranges' widths, and their times or else row numbers."""
        dated = ~np.isnan(times)
        errors, folds, times = errors[dated].clip(-2, 2), folds[dated], times[dated].astype(np.float64)
        spans, shared, moments = [], 0.0, np.unique(times)
        for fold in np.unique(folds):
            own = folds == fold
            spans.append(np.ptp(times[own]) + np.ptp(moments) / len(moments))
            for stretch in np.array_split(errors[own][np.argsort(times[own], kind="stable")], _STRETCHES):
                shared += (stretch.sum() ** 2 - dot(stretch, stretch)) / max(len(stretch) - 1, 1)
        drift = np.clip(shared / max(dot(errors, errors), 1e-30), _LEAST_DRIFT, 1)
        growth = drift * (1 + _CAUTION / max(len(spans), 1))
        variances = np.array([1 - drift + growth * _AT_START, growth])
        if place is None or not (span := float(np.mean(spans or [0]))):
            return cls(np.empty(0, np.int64), np.array([0.0, 1.0]), variances)
        step = 10 ** np.floor(np.log10(span / 4))
        return cls(np.array([place]), np.array([times.max() // step, round(span / step)]) * step, variances)

    def emit(self, graph: FeatureGraph) -> str | np.float64:
        """Return each row's factor. Without its time, a row is taken to lie as far ahead as validation went."""
        op, (end, span), (at_the_end, growth) = graph.op, self.timeline, self.variances
        if not len(self.place):
            return np.sqrt(at_the_end + growth)
        times = graph.cast(op("Gather", graph.numbers, self.place[0], axis=1), np.float64)
        ahead = op("Where", op("Greater", times, end), op("Sub", times, end), np.float64(0))
        return op("Sqrt", op("Add", op("Mul", ahead, growth / span), at_the_end))
