"""Fits a trend for the model that ships, and one for each fold from that fold's own training rows."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from modelbuilder.tasks.table.trends.clocks import Clocks
from modelbuilder.tasks.table.trends.effects import effect_columns
from modelbuilder.tasks.table.trends.levels import Levels, RowEstimates, Sample, fit_levels
from modelbuilder.tasks.table.trends.motions import tempered
from modelbuilder.tasks.table.trends.trend import COMMON, Trend

SAMPLE_ROWS = 12_000
_MIN_ROWS = 6
_LEAST_SPREAD = 1e-30  # Below it, the squares of errors and their inverses leave the range of a float.
_MAX_GROUP_VALUES, _MAX_GROUP_COLUMNS = 100, 40  # For a number to count as groups, and of the columns that may.
_NOISE_BINS, _ROWS_A_NOISE_BIN = 8, 60
_WILD = 6.0  # Standard deviations, at which a label is cut off.
_MAX_STEPS, _GAIN_TO_MULTIPLY = 5, 4.0
_SURPRISE_BLOCKS, _ROWS_A_BLOCK = 3, 30


class TrendFitter:
    """Decides once, from all rows, whether the trend multiplies the rest of the label or is added to it."""

    def __init__(
        self,
        clocks: Clocks,
        numbers: np.ndarray,
        categories: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        ungrouped: Collection[int | None] = (),
    ) -> None:
        self.ungrouped = ungrouped  # The numbers whose values may not have levels of their own.
        self.clocks, self.numbers, self.categories, self.labels = clocks, numbers, categories, labels
        self.rows = rows_to_fit(numbers[:, clocks.axis])
        sample, nothing = self._sample(weights), np.zeros(len(self.rows))
        first = fit_levels(sample, False, RowEstimates(sample.labels, nothing, nothing)).estimates
        self.sample = _with_noise_known(sample, first.labels)
        self.levels = _settled(self.sample, False, first)
        if labels.min() >= 0:
            start = RowEstimates(np.maximum(first.labels, sample.labels.mean() / 5), nothing, nothing)
            product = _settled(self.sample, True, start)
            self.levels = product if product.likelihood > self.levels.likelihood + _GAIN_TO_MULTIPLY else self.levels

    def of_all_rows(self) -> Trend:
        return self._centred(self._trend(self.levels, self.rows), self.rows)

    def of_fold(self, training: np.ndarray, judged: np.ndarray) -> tuple[Trend, np.ndarray]:
        """Return the fold's trend, and the labels of its judged rows as they would be had that trend come true."""
        known, later = np.isin(self.rows, training), np.isin(self.rows, judged)
        if not can_have_trend(self.sample.times[known], self.labels[self.rows[known]]):
            return Trend.flat(self.numbers.shape[1]), self.labels[judged]
        levels = fit_levels(self.sample.only(known), self.levels.multiplies, self.levels.estimates.only(known))
        trend, labels, rows = self._trend(levels, self.rows[known]), self.labels[judged], self.rows[later]
        if blocks := min(_SURPRISE_BLOCKS, len(rows) // _ROWS_A_BLOCK):
            rest = levels.centre + self.sample.effects[later] @ levels.common.effects
            shift, factor = trend.shift_and_factor(self.numbers[rows], self.categories[rows])
            expected = np.exp(np.minimum(rest, 300)) * factor if levels.multiplies else rest + shift
            parts = [self.sample.times[later], self.sample.labels[later], expected]
            middles, got, foreseen = (np.array([*map(np.mean, np.array_split(each, blocks))]) for each in parts)
            times = np.nan_to_num(self.numbers[judged, self.clocks.axis], nan=middles[-1])
            if levels.multiplies:
                labels = labels * np.interp(times, middles, foreseen / np.maximum(got, foreseen / 10))
            else:
                labels = labels + np.interp(times, middles, foreseen - got)
        if levels.multiplies:
            # Growth that outruns the trend would leave labels far larger than any that the trainers have met.
            past, ahead = (
                trend.shift_and_factor(self.numbers[each], self.categories[each])[1] for each in (training, judged)
            )
            labels = np.minimum(labels, 2 * np.max(self.labels[training] / past) * ahead)
        return self._centred(trend, self.rows[known]), labels

    def _sample(self, weights: np.ndarray) -> Sample:
        numbers, categories, labels = self.numbers[self.rows], self.categories[self.rows], self.labels[self.rows]
        others = np.flatnonzero(~self.clocks.of_seasons_or_longer(numbers))
        cells = {numbers.shape[1] + at: codes for at, codes in enumerate(categories.T[:_MAX_GROUP_COLUMNS])}
        for at in others[:_MAX_GROUP_COLUMNS]:
            if at not in self.ungrouped and len(np.unique(numbers[:, at])) <= _MAX_GROUP_VALUES:
                cells[at] = numbers[:, at]
        times, effects = numbers[:, self.clocks.axis], effect_columns(numbers[:, others], categories, labels)
        return Sample(
            times.astype(float), labels, weights[self.rows].astype(float), effects, cells, self.clocks.is_date
        )

    def _trend(self, levels: Levels, rows: np.ndarray) -> Trend:
        numbers, common, last = self.numbers[rows], levels.common, levels.knots - 1
        times, reach = numbers[:, self.clocks.axis].astype(np.float64), np.linspace(0, 1, len(common.curve))
        curves, groups = [common.curve, np.zeros(len(reach))], [(-1, 0), (-1, 0)]
        for group in levels.groups:
            curves += [np.interp(reach, np.linspace(0, 1, len(curve)), curve) for curve in group.curves]
            groups += [(group.column, value) for value in group.values]
        table, rate = np.stack(curves), last / np.ptp(times)
        if levels.multiplies:
            table[:, last:] = table[:, last, None] + tempered(table[:, last:] - table[:, last, None])
        sines, cosines = common.seasons.T
        speeds = 2 * np.pi * levels.years / last * np.arange(1, 1 + len(sines))
        waves = np.stack([speeds, np.arctan2(cosines, sines), np.hypot(sines, cosines)])
        return Trend(
            axis=np.array(self.clocks.axis),
            timeline=np.array([rate, -times[0] * rate, last]),
            curves=table,
            groups=np.array(groups, np.float64),
            waves=waves[:, waves[2] > 0],
            jumps=(common.jumps * [last, 1]).T,
            multiplies=np.array(levels.multiplies),
            clocks=self.clocks.settings(numbers, (times - times[0]) * rate),
        )

    def _centred(self, trend: Trend, rows: np.ndarray) -> Trend:
        """Give what remains of the label the same mean in every fold, since linear models share one scale."""
        shift, factor = trend.shift_and_factor(self.numbers[rows], self.categories[rows])
        remains, mean, curves = np.mean((self.labels[rows] - shift) / factor), self.labels.mean(), trend.curves.copy()
        curves[COMMON] += np.log(remains / mean) if trend.multiplies else remains - mean
        return replace(trend, curves=curves)


def rows_to_fit(times: np.ndarray) -> np.ndarray:
    """Return a sample of the rows in the order of time, without blanks and slips such as the year 1900."""
    random, rows = np.random.default_rng(0), np.flatnonzero(~np.isnan(times))
    early, late = np.quantile(times[rows].astype(np.float64), [0.02, 0.98], method="nearest")
    rows = rows[np.abs(times[rows] - (early + late) / 2) <= late - early]
    if len(rows) > SAMPLE_ROWS:
        ends = rows[[times[rows].argmin(), times[rows].argmax()]]
        rows = np.union1d(ends, random.choice(rows, SAMPLE_ROWS, replace=False))
    rows = random.permutation(rows)
    return rows[np.argsort(times[rows], kind="stable")]


def can_have_trend(times: np.ndarray, labels: np.ndarray) -> bool:
    return len(times) >= _MIN_ROWS and bool(np.ptp(times) and np.ptp(labels) > _LEAST_SPREAD)


def _settled(sample: Sample, multiplies: bool, start: RowEstimates) -> Levels:
    """Fit until that changes little. A sum without groups needs only one step."""
    levels = fit_levels(sample, multiplies, start)
    for _ in range(_MAX_STEPS - 1 if multiplies else _MAX_STEPS // 2 * bool(levels.groups)):
        before, levels = levels, fit_levels(sample, multiplies, levels.estimates)
        if abs(levels.likelihood - before.likelihood) < _GAIN_TO_MULTIPLY:
            break
    return levels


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
