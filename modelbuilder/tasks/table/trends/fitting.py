"""Fits a trend for the model that ships, and one for each fold from that fold's own training rows."""

from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.tasks.table.trends.clocks import Clocks
from modelbuilder.tasks.table.trends.effects import effect_columns
from modelbuilder.tasks.table.trends.levels import Levels, RowEstimates, Sample, fit_levels
from modelbuilder.tasks.table.trends.motions import tempered
from modelbuilder.tasks.table.trends.trend import COMMON, Trend

SAMPLE_ROWS = 12_000
MIN_ROWS = 6
_MAX_GROUP_VALUES, _MAX_GROUP_COLUMNS = 100, 40  # For a number to count as groups, and of all that may.
_NOISE_BINS, _ROWS_A_NOISE_BIN = 8, 60
_WILD = 6.0  # Standard deviations, at which a label is cut off.
_STEPS_TO_MULTIPLY, _GAIN_TO_MULTIPLY = 5, 2.0
_SURPRISE_BLOCKS, _ROWS_A_BLOCK = 3, 30


@dataclass
class TrendFitter:
    """Decides once, from all rows, whether the trend multiplies the rest of the label or is added to it."""

    clocks: Clocks
    numbers: np.ndarray
    categories: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    rows: np.ndarray  # A sample of those with a believable time, in its order.

    def __post_init__(self) -> None:
        numbers, categories, labels = self.numbers[self.rows], self.categories[self.rows], self.labels[self.rows]
        others = np.flatnonzero(~self.clocks.of_seasons_or_longer(numbers))
        cells = {numbers.shape[1] + at: codes for at, codes in enumerate(categories.T[:_MAX_GROUP_COLUMNS])}
        for at in others[:_MAX_GROUP_COLUMNS]:
            if len(np.unique(numbers[:, at])) <= _MAX_GROUP_VALUES:
                cells[at] = numbers[:, at]
        times, effects = (
            numbers[:, self.clocks.axis].astype(np.float64),
            effect_columns(numbers[:, others], categories, labels),
        )
        sample = Sample(times, labels, self.weights[self.rows].astype(np.float64), effects, cells, self.clocks.is_date)
        nothing = np.zeros(len(labels))
        first = fit_levels(sample, False, RowEstimates(labels, nothing, nothing)).estimates
        self.sample = _with_noise_known(sample, first.labels)
        self.levels = fit_levels(self.sample, False, first)
        if self.labels.min() >= 0:
            estimates = RowEstimates(np.maximum(first.labels, labels.mean() / 5), nothing, nothing)
            for _ in range(_STEPS_TO_MULTIPLY):
                product = fit_levels(self.sample, True, estimates)
                estimates = product.estimates
            self.levels = product if product.likelihood > self.levels.likelihood + _GAIN_TO_MULTIPLY else self.levels

    def of_all_rows(self) -> Trend:
        return self._trend(self.levels, self.rows)

    def of_fold(self, training: np.ndarray, judged: np.ndarray) -> tuple[Trend, np.ndarray]:
        """Return the fold's trend, and the labels of its judged rows as they would be had that trend come true."""
        known, later = np.isin(self.rows, training), np.isin(self.rows, judged)
        if np.count_nonzero(known) < MIN_ROWS or not np.ptp(self.sample.times[known]):
            return self._flat(), self.labels[judged]
        levels = fit_levels(self.sample.only(known), self.levels.multiplies, self.levels.estimates.only(known))
        trend, rows = self._trend(levels, self.rows[known], centred=False), self.rows[later]
        expected = levels.without_levels(self.sample.only(later)) + trend.level(
            self.numbers[rows], self.categories[rows]
        )
        labels, times = self.labels[judged], self.numbers[judged, self.clocks.axis]
        if blocks := min(_SURPRISE_BLOCKS, len(rows) // _ROWS_A_BLOCK):
            expected = np.exp(np.minimum(expected, 700)) if levels.multiplies else expected
            parts = [self.sample.times[later], self.sample.labels[later], expected]
            middles, got, foreseen = (np.array([*map(np.mean, np.array_split(each, blocks))]) for each in parts)
            if levels.multiplies:
                labels = labels * np.interp(np.nan_to_num(times), middles, foreseen / np.maximum(got, foreseen / 10))
            else:
                labels = labels + np.interp(np.nan_to_num(times), middles, foreseen - got)
        return self._trend(levels, self.rows[known]), labels

    def _flat(self) -> Trend:
        """Return a trend that changes nothing."""
        clocks = np.outer([1.0, 0, 0], np.ones(self.numbers.shape[1]))
        return Trend(
            np.array(self.clocks.axis), np.zeros(3), np.zeros((2, 2)), -np.ones((2, 2)), np.array(False), clocks
        )

    def _trend(self, levels: Levels, rows: np.ndarray, centred: bool = True) -> Trend:
        numbers, times = self.numbers[rows], self.numbers[rows, self.clocks.axis].astype(np.float64)
        rate, reach = (levels.knots - 1) / np.ptp(times), np.linspace(0, 1, len(levels.common))
        curves, groups = [levels.common, np.zeros(len(reach))], [(-1, 0), (-1, 0)]
        for group in levels.groups:
            curves += [np.interp(reach, np.linspace(0, 1, len(curve)), curve) for curve in group.curves]
            groups += [(group.column, value) for value in group.values]
        table, timeline = np.stack(curves), np.array([rate, -times[0] * rate, levels.knots - 1])
        if levels.multiplies:
            last = table[:, levels.knots - 1, None]
            table[:, levels.knots :] = last + tempered(table[:, levels.knots :] - last)
        clocks = self.clocks.settings(numbers, times * rate + timeline[1])
        trend = Trend(
            np.array(self.clocks.axis),
            timeline,
            table,
            np.array(groups, np.float64),
            np.array(levels.multiplies),
            clocks,
        )
        if centred:  # What remains has the label's mean in every fold, since linear models share one scale.
            shift, factor = trend.shift_and_factor(numbers, self.categories[rows])
            remains, mean = np.mean((self.labels[rows] - shift) / factor), self.labels.mean()
            table[COMMON] += np.log(max(remains / mean, 1e-6)) if levels.multiplies else remains - mean
        return trend


def rows_to_fit(times: np.ndarray) -> np.ndarray:
    """Return a sample of the rows in the order of time, without blanks and slips such as the year 1900."""
    rows = np.flatnonzero(~np.isnan(times))
    early, late = np.quantile(times[rows].astype(np.float64), [0.02, 0.98], method="nearest")
    rows = rows[np.abs(times[rows] - (early + late) / 2) <= late - early]
    rows = np.random.default_rng(0).permutation(rows)
    rows = rows[np.argsort(times[rows], kind="stable")]
    if len(rows) > SAMPLE_ROWS:  # Even steps would fall in with hours or weekdays.
        inner = np.random.default_rng(0).choice(np.arange(1, len(rows) - 1), SAMPLE_ROWS, replace=False)
        rows = rows[[0, *np.sort(inner), -1]]
    return rows


def _with_noise_known(sample: Sample, expected: np.ndarray) -> Sample:
    """Let rows count for less where labels are noisier, and draw wild labels in."""
    errors = sample.labels - expected
    squares = np.minimum(np.square(errors), np.quantile(np.square(errors), 0.99))
    bins = np.array_split(np.argsort(expected), np.clip(len(errors) // _ROWS_A_NOISE_BIN, 1, _NOISE_BINS))
    variances = np.interp(expected, [expected[rows].mean() for rows in bins], [squares[rows].mean() for rows in bins])
    variances = np.maximum(variances, 0.05 * variances.mean() + 1e-12 * sample.labels.var())
    labels = expected + np.clip(errors, -_WILD * np.sqrt(variances), _WILD * np.sqrt(variances))
    labels = np.clip(labels, sample.labels.min(), sample.labels.max())
    return replace(sample, labels=labels, precisions=sample.precisions / variances)
