"""The table network sees scaled numbers, flags for blanks, and small categories one-hot. No label is used."""

import warnings
from dataclasses import dataclass

import numpy as np

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.trainers.arrays import TrainingArrays

SAMPLE_ROWS = 20_000
ONE_HOT_LEVELS = 32
MAX_ONE_HOT_WIDTH = 600
MAX_EMBEDDED_NUMBERS = 100
SOFT_LIMIT = np.float32(3.0)


@dataclass
class TableInputs:
    origin: np.ndarray  # A number x becomes (asinh((x - origin) / unit) - centre) / scale, softly clipped.
    unit: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    embedded: np.ndarray  # The numbers with enough values to earn an embedding.
    flagged: np.ndarray  # The numbers that have blanks.
    hot: np.ndarray  # A (category column, code) for each one-hot column.
    large: np.ndarray  # A (category column, first row in the embedding table) for each of the other categories.

    @classmethod
    def fit(cls, arrays: TrainingArrays) -> "TableInputs":
        summary = arrays.summary
        step = max(1, summary.rows // SAMPLE_ROWS)
        sample = arrays.numbers[::step].astype(np.float64)
        ascending = np.sort(sample, axis=0)
        with warnings.catch_warnings(action="ignore"):  # A column may be all blank in the sample.
            origin, unit = _compression(sample, ascending)
            compressed = np.arcsinh((sample - origin) / unit)
            centre, scale = np.nan_to_num(np.nanmean(compressed, 0)), np.nan_to_num(np.nanstd(compressed, 0))
        distinct = 1 + (np.diff(ascending, axis=0) > 0).sum(axis=0)
        own = distinct[: summary.own_numbers]
        embedded = np.flatnonzero(own > 2)[: MAX_EMBEDDED_NUMBERS if len(own) < 500 else 0]
        hot: list[tuple[int, int]] = []
        large, table_rows = [], 0
        for column, levels in enumerate(summary.cardinalities):
            if levels <= ONE_HOT_LEVELS and len(hot) + levels <= MAX_ONE_HOT_WIDTH:
                hot += [(column, code) for code in np.unique(arrays.categories[::step, column])]
            else:
                large.append((column, table_rows))
                table_rows += levels
        transform = (each.astype(np.float32) for each in (origin, unit, centre, np.where(scale > 1e-6, scale, 1)))
        pairs = (np.array(each, np.int64).reshape(-1, 2) for each in (hot, large))
        return cls(*transform, embedded, np.flatnonzero(np.isnan(sample).any(axis=0)), *pairs)  # type: ignore[call-arg]

    def numbers(self, raw: np.ndarray) -> np.ndarray:
        """Return the scaled and softly clipped numbers, and after them the flags."""
        with np.errstate(over="ignore"):
            reduced = np.clip((raw - self.origin) / self.unit, -1e15, 1e15)
        standard = np.nan_to_num((np.arcsinh(reduced) - self.centre) / self.scale)
        clipped = standard / np.sqrt(1 + np.square(standard / SOFT_LIMIT))
        return np.hstack([clipped, np.isnan(raw[:, self.flagged])], dtype=np.float32)

    def emit_numbers(self, graph: FeatureGraph) -> str:
        op, raw = graph.op, graph.numbers
        blank = op("IsNaN", raw)
        reduced = op("Clip", op("Div", op("Sub", op("Where", blank, 0.0, raw), self.origin), self.unit), -1e15, 1e15)
        standard = op("Where", blank, 0.0, op("Div", op("Sub", op("Asinh", reduced), self.centre), self.scale))
        shrunk = op("Div", standard, SOFT_LIMIT)
        clipped = op("Div", standard, op("Sqrt", op("Add", op("Mul", shrunk, shrunk), 1.0)))
        if not len(self.flagged):
            return clipped
        return op("Concat", clipped, op("Gather", graph.cast(blank, np.float32), self.flagged, axis=1), axis=1)


def _compression(sample: np.ndarray, ascending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's origin and unit, so that asinh is nearly a line, or for a skewed column a logarithm."""
    known = np.count_nonzero(~np.isnan(sample), axis=0)
    least, low, middle, high = (_quantile(ascending, 0, known, share) for share in (0, 0.05, 0.5, 0.95))
    spread = np.where(high > low, high - low, np.nan_to_num(np.nanstd(sample, axis=0)))
    skewed = (least >= 0) & (np.nanmean(sample, axis=0) - middle > spread / 25) & (low < high / 3 + 1e-9)
    small = _quantile(ascending, np.count_nonzero(sample <= 0, axis=0), known, 0.1)
    unit = np.where(skewed, small, spread)
    return np.where(skewed, 0, middle), np.where(unit > 1e-30, unit, 1)


def _quantile(ascending: np.ndarray, start: np.ndarray | int, end: np.ndarray, share: float) -> np.ndarray:
    """Return a quantile of each column's rows from `start` up to `end`, or 0. np.nanquantile is far slower."""
    place = np.clip(start + share * (end - start - 1), 0, len(ascending) - 1)
    below, above = (ascending[each(place).astype(np.int64), np.arange(len(end))] for each in (np.floor, np.ceil))
    return np.where(end > start, below + (above - below) * (place % 1), 0)
