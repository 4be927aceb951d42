"""Finds the numbers that only tell the time: a date's position, its year, a running number.

Trainers use them to remember the past, and have no sound way to read a value that they never met.
"""

from dataclasses import dataclass

import numpy as np

from modelbuilder.features.table import FeatureLayout

YEAR = 365.25
# The days after which each part of the calendar comes round again. A position is no part of it.
_PERIODS = (np.nan, np.inf, YEAR, 30.0, 7.0, YEAR, 1.0)
_IN_STEP, _THE_SAME = 0.99, 0.9999  # Correlations.


@dataclass(frozen=True)
class Clocks:
    axis: int  # The number that tells the time best.
    is_date: bool  # It counts days.
    periods: np.ndarray  # For each number that is a part of the calendar, the days in its cycle. Otherwise NaN.

    @classmethod
    def find(cls, layout: FeatureLayout, numbers: np.ndarray, order: np.ndarray, name: str | None) -> "Clocks | None":
        """Return None if no number follows `order`, the time by which the rows are split. `name` is its column."""
        sources = [(each, None) for each in layout.numbers]
        sources += [(each, part) for each, parts in layout.dates.items() for part in parts]
        likeness = _correlations(numbers[:, : len(sources)], order)
        candidates = [at for at, (_, part) in enumerate(sources) if not part and likeness[at] > _IN_STEP]
        if not candidates:
            return None
        axis = max(candidates, key=lambda at: (sources[at][0] == name, sources[at][1] == 0, likeness[at]))
        periods, is_date = np.full(numbers.shape[1], np.nan), sources[axis][1] == 0
        for at, (column, part) in enumerate(sources):
            if part and is_date and likeness[at - layout.dates[column].index(part)] > _IN_STEP:
                periods[at] = _PERIODS[part]
                copies = _correlations(numbers[:, : len(layout.numbers)], numbers[:, at]) > _THE_SAME
                periods[np.flatnonzero(copies)] = _PERIODS[part]
        return cls(axis, is_date, periods)

    def of_seasons_or_longer(self, numbers: np.ndarray) -> np.ndarray:
        """Mark the numbers whose work a trend and its seasons do."""
        return (self.periods > 7) | (np.abs(_correlations(numbers, numbers[:, self.axis])) > _IN_STEP)

    def settings(self, numbers: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return `Trend.clocks` for these training rows, which lie at these places among the knots.

        A part of the calendar that has not come round yet stops. A number that keeps step with time loses only that
        step, so the days between an order and its delivery stay the same.
        """
        times = numbers[:, self.axis].astype(np.float64)
        last = numbers[times.argmax()].astype(np.float64)
        stops = (self.periods * 0.95 > np.ptp(times)) & ~np.isnan(last)
        slopes = np.zeros(len(last))
        for at in np.flatnonzero((np.abs(_correlations(numbers, places)) > _IN_STEP) & ~stops):
            known = ~np.isnan(numbers[:, at])
            slopes[at] = np.polyfit(places[known], numbers[known, at].astype(np.float64), 1)[0]
        return np.stack([~stops, np.where(stops, last, 0), -slopes])


def _correlations(columns: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return each column's correlation with the other, over the rows where both are known, or 0."""
    known = ~np.isnan(columns) & ~np.isnan(other)[:, None]
    counts = np.maximum(known.sum(axis=0), 1)

    def centred(values: np.ndarray) -> np.ndarray:
        filled = np.where(known, values, np.float64(0))
        return (filled - filled.sum(axis=0) / counts) * known

    first, second = centred(columns), centred(other[:, None])
    sizes = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    return np.where(counts > 2, np.einsum("rc,rc->c", first, second) / np.maximum(sizes, 1e-300), 0)
