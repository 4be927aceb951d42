"""Finds the numbers that only tell the time: a date's position, its year, a running number.

Trainers use them to remember the past, and have no sound way to read a value that they never met.
"""

from dataclasses import dataclass

import numpy as np

from modelbuilder.features.table import FeatureLayout

YEAR = 365.25
# The days of training rows that each part of the calendar needs, to be more than a memory. A position is no such part.
_DAYS_NEEDED = (np.nan, np.inf, 1.2 * YEAR, 90.0, 7.0, 2.9 * YEAR, 1.0)
_IN_STEP, _THE_SAME = 0.99, 0.9999  # Correlations.
_ROWS_TO_CORRELATE = 2_000


@dataclass(frozen=True)
class Clocks:
    axis: int  # The number that tells the time best.
    is_date: bool  # It counts days.
    needs: np.ndarray  # For each number that is a part of the calendar, its `_DAYS_NEEDED`. Otherwise NaN.

    @classmethod
    def find(cls, layout: FeatureLayout, numbers: np.ndarray, order: np.ndarray, name: str | None) -> "Clocks | None":
        """Return None if no number follows `order`, the time by which the rows are split. `name` is its column."""
        sources: list[tuple[str, int | None]] = [(each, None) for each in layout.numbers]
        sources += [(each, part) for each, parts in layout.dates.items() for part in parts]
        likeness = _correlations(numbers[:, : len(sources)], order)
        candidates = [at for at, (_, part) in enumerate(sources) if not part and likeness[at] > _IN_STEP]
        if not candidates:
            return None
        axis = max(candidates, key=lambda at: (sources[at][0] == name, sources[at][1] == 0, likeness[at]))
        needs, is_date = np.full(numbers.shape[1], np.nan), sources[axis][1] == 0
        for at, (column, part) in enumerate(sources):
            if part and is_date and likeness[at - layout.dates[column].index(part)] > _IN_STEP:
                needs[at] = _DAYS_NEEDED[part]
                copies = _correlations(numbers[:, : len(layout.numbers)], numbers[:, at]) > _THE_SAME
                needs[np.flatnonzero(copies)] = _DAYS_NEEDED[part]
        return cls(axis, is_date, needs)

    def of_seasons_or_longer(self, numbers: np.ndarray) -> np.ndarray:
        """Mark the numbers whose work a trend and its seasons do."""
        return (self.needs > 7) | (np.abs(_correlations(numbers, numbers[:, self.axis])) > _IN_STEP)

    def settings(self, numbers: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return `Trend.clocks` for these training rows, which lie at these places among the knots.

        A part of the calendar that has seldom come round could only serve as memory, and becomes a constant. A running
        number tells only the era. Any other number that keeps step with time also keeps its distance from that step,
        such as the days from an order to its delivery.
        """
        settings = np.outer([1.0, 0, 0, 0], np.ones(numbers.shape[1]))
        hidden = self.needs > np.ptp(numbers[:, self.axis])
        for at in np.flatnonzero(hidden | (np.abs(_correlations(numbers, places)) > _IN_STEP)):
            known = ~np.isnan(numbers[:, at])
            values = numbers[known, at].astype(np.float64)
            if hidden[at]:
                settings[:, at] = 0, values.mean() if len(values) else 0, 0, 0
                continue
            slope, start = np.polyfit(places[known], values, 1)
            in_order = values[np.lexsort([values * slope, places[known]])]
            runs = (np.diff(in_order) * slope >= 0).all()
            settings[:, at] = (0, start, 0, slope) if runs else (1, 0, -slope, slope)
        return settings


def _correlations(columns: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return each column's correlation with the other, over the rows where both are known, or 0."""
    step = 1 + len(other) // _ROWS_TO_CORRELATE
    columns, other = columns[::step], other[::step]
    known = ~np.isnan(columns) & ~np.isnan(other)[:, None]
    counts = np.maximum(known.sum(axis=0), 1)

    def centred(values: np.ndarray) -> np.ndarray:
        filled = np.where(known, values, np.float64(0))
        return (filled - filled.sum(axis=0) / counts) * known

    first, second = centred(columns), centred(other[:, None])
    sizes = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
    return np.where(counts > 2, np.einsum("rc,rc->c", first, second) / np.maximum(sizes, 1e-300), 0)
