"""Fits the label as the sum or the product of the other columns' effects, a common level, and levels for groups."""

from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.tasks.table.trends import motions
from modelbuilder.tasks.table.trends.clocks import YEAR
from modelbuilder.tasks.table.trends.common_level import CommonLevel, CommonLevelFitter
from modelbuilder.tasks.table.trends.group_levels import GroupLevels, find_group_levels

_MAX_KNOTS, _KNOTS_TO_BEND = 31, 6


@dataclass(frozen=True)
class Sample:
    """The rows that trends are fitted to, in the order of time."""

    times: np.ndarray
    labels: np.ndarray
    precisions: np.ndarray  # The row's weight, over the variance of its noise.
    effects: np.ndarray  # From `effect_columns`.
    cells: dict[int, np.ndarray]  # The columns that may part the rows into groups.
    in_days: bool

    def only(self, rows: np.ndarray) -> "Sample":
        cells = {column: values[rows] for column, values in self.cells.items()}
        return Sample(
            self.times[rows], self.labels[rows], self.precisions[rows], self.effects[rows], cells, self.in_days
        )


@dataclass(frozen=True)
class RowEstimates:
    """What a fit gives each row of a sample. The next fit starts from it."""

    labels: np.ndarray
    common: np.ndarray  # The level that all rows share.
    of_groups: np.ndarray

    def only(self, rows: np.ndarray) -> "RowEstimates":
        return RowEstimates(self.labels[rows], self.common[rows], self.of_groups[rows])


@dataclass(frozen=True)
class Levels:
    multiplies: bool  # The parts add up to the label's logarithm.
    knots: int  # Those that span the past.
    years: float  # The length of the past, or 0 if the time is no date.
    centre: float  # The parts are added to it.
    common: CommonLevel
    groups: list[GroupLevels]
    estimates: RowEstimates

    @property
    def likelihood(self) -> float:
        return self.common.likelihood - sum(each.cost for each in self.groups)


def fit_levels(sample: Sample, multiplies: bool, before: RowEstimates) -> Levels:
    """Improve on an earlier fit. Where the parts multiply, that is one step of Gauss and Newton."""
    labels, weights, span = sample.labels, sample.precisions, np.ptp(sample.times)
    progress, years = (sample.times - sample.times[0]) / span, span / YEAR if sample.in_days else 0.0
    knots = min(_MAX_KNOTS, len(np.unique(progress)))
    ways = [motions.swing(knots), *motions.plain_motions(knots)]
    ways += [motions.bend(knots)] if knots >= _KNOTS_TO_BEND else []
    if multiplies:
        near = np.maximum(before.labels, 0.02 * np.median(before.labels))
        labels, weights = np.log(near) + labels / near - 1, weights * np.square(near)
        slope, first = np.polyfit(progress, np.exp(before.common - before.common.max()), 1)
        ways.append(motions.straight_line(knots, first, first + slope))
    elif before.common.any() and knots >= _KNOTS_TO_BEND:
        ways.append(motions.exponential(knots, progress, before.common))
    centre, usual = float(np.average(labels, weights=weights)), weights.mean()
    weights = weights / usual
    common = CommonLevelFitter(progress, years, sample.effects, labels - centre - before.of_groups, weights, ways).fit()
    residuals = common.residuals + before.of_groups
    groups = find_group_levels(sample.cells, progress, residuals, weights)

    of_groups = sum((each.in_rows for each in groups), np.zeros(len(labels)))
    expected = labels - residuals + of_groups
    expected = np.exp(np.minimum(expected, np.log(2 * sample.labels.max() + 1e-200))) if multiplies else expected
    # With the weights' true size, a sum and a product are judged by the same errors.
    common = replace(common, likelihood=common.likelihood - (len(labels) - 1) * np.log(usual) / 2)
    return Levels(multiplies, knots, years, centre, common, groups, RowEstimates(expected, common.in_rows, of_groups))
