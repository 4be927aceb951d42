"""Fits the label as the other columns' effects, its seasons, a level that all rows share, and levels for groups."""

from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.tasks.table.trends.clocks import YEAR
from modelbuilder.tasks.table.trends.effects import explained_share
from modelbuilder.tasks.table.trends.motions import (
    Motion,
    bend,
    exponential,
    jumps,
    knot_times,
    plain_motions,
    straight_line,
)
from modelbuilder.tasks.table.trends.smoothing import Smoothed, smooth

MAX_KNOTS, GROUP_KNOTS = 31, 10
_KNOTS_TO_BEND = 6
_HARMONICS = 8
_YEARS_FOR_SEASONS = 1.2
_SEASONS = {0.5: 4.0, 4.0: 2.0}  # How fast the harmonics fade in a sharp season and in a smooth one, and its price.
_RIDGE = 0.3  # In rows.
_MAX_GROUPS, _ROWS_A_GROUP, _GROUP_COLUMNS = 300, 8, 2
_GAIN_FOR_GROUPS = 8.0  # In log likelihood. It is high because many columns get the chance.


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
class GroupLevels:
    column: int
    values: np.ndarray  # Ascending.
    curves: np.ndarray  # [values, knots], which reach as far as the common curve's.


@dataclass(frozen=True)
class Levels:
    multiplies: bool  # The parts add up to the label's logarithm.
    knots: int  # Those that span the past.
    common: np.ndarray  # At each knot, past and future.
    groups: list[GroupLevels]
    effects: np.ndarray
    seasons: np.ndarray
    estimates: RowEstimates
    likelihood: float

    def without_levels(self, sample: Sample) -> np.ndarray:
        """Return what the effects and the seasons alone give these rows."""
        return sample.effects @ self.effects + _waves(sample.times)[:, : len(self.seasons)] @ self.seasons


def fit_levels(sample: Sample, multiplies: bool, before: RowEstimates) -> Levels:
    """Improve on an earlier fit. Where the parts multiply, that is one step of Gauss and Newton."""
    labels, weights, progress = (
        sample.labels,
        sample.precisions,
        (sample.times - sample.times[0]) / np.ptp(sample.times),
    )
    knots = min(MAX_KNOTS, len(np.unique(progress)))
    motions = plain_motions(knots) + ([bend(knots)] if knots >= _KNOTS_TO_BEND else [])
    if multiplies:
        near = np.maximum(before.labels, 0.02 * np.median(before.labels))
        labels, weights = np.log(near) + labels / near - 1, weights * np.square(near)
        slope, first = np.polyfit(progress, np.exp(before.common - before.common.max()), 1)
        motions.append(straight_line(knots, first, first + slope))
    elif before.common.any() and knots >= _KNOTS_TO_BEND:
        motions.append(exponential(knots, progress, before.common))
    # The noise of labels in this unit has a variance of about 1, which makes the two kinds' likelihoods comparable.
    unit, centre = np.sqrt(weights.mean()), np.average(labels, weights=weights)
    labels, weights = (labels - centre) * unit, weights / unit**2

    seasonal = sample.in_days and np.ptp(sample.times) > _YEARS_FOR_SEASONS * YEAR and knots > 12
    tents, waves = _tents(progress, knots), _waves(sample.times)[:, : None if seasonal else 0]
    effects, found = _common_level(sample.effects, tents, waves, labels - before.of_groups * unit, weights, motions)
    common, seasons = np.split(found.values[0], [len(knot_times(knots))])
    shared = tents @ common[:knots]
    residuals = labels - sample.effects @ effects - shared - waves @ seasons
    groups, of_groups, cost = _groups(sample.cells, progress, residuals, weights)

    expected = (labels - residuals + of_groups) / unit + centre
    expected = np.exp(np.minimum(expected, np.log(2 * sample.labels.max()))) if multiplies else expected
    estimates = RowEstimates(expected, shared / unit, of_groups / unit)
    groups = [replace(each, curves=each.curves / unit) for each in groups]
    effects = effects / unit + centre * np.eye(len(effects))[0]
    return Levels(multiplies, knots, common / unit, groups, effects, seasons / unit, estimates, found.likelihood - cost)


def _common_level(
    effects: np.ndarray,
    tents: np.ndarray,
    waves: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    motions: list[Motion],
) -> tuple[np.ndarray, Smoothed]:
    """Return the effects' coefficients, and the level at each knot followed by the waves' coefficients."""
    weighted, width = np.hstack([effects, tents, waves, labels[:, None]]) * np.sqrt(weights)[:, None], effects.shape[1]
    gram, ridge = weighted.T @ weighted, np.diag(np.append(0, np.full(width - 1, _RIDGE)))
    by_effects = np.linalg.solve(gram[:width, :width] + ridge, gram[:width, width:])
    rest = gram[width:, width:] - gram[width:, :width] @ by_effects

    (unknowns, knots), count = motions[0].covariance.shape, waves.shape[1]
    seen = np.append(np.arange(knots), unknowns + np.arange(count))
    seasons = [
        Motion(np.pad(np.diag((1.0 + np.arange(count) // 2) ** -fading), [(unknowns, 0), (knots, 0)]), price)
        for fading, price in (_SEASONS.items() if count else ())
    ]

    def smoothed(*more: Motion) -> Smoothed:
        padded = [replace(each, covariance=np.pad(each.covariance, (0, count))) for each in (*motions, *more)]
        return smooth(rest[None], len(labels) - 1, seen, padded[: len(motions)] + seasons + padded[len(motions) :])

    found = smoothed()
    if sudden := jumps(found.values[0, :knots]):
        found = smoothed(sudden)
    return by_effects @ np.append(-found.values[0, seen], 1), found


def _groups(
    cells: dict[int, np.ndarray], progress: np.ndarray, residuals: np.ndarray, weights: np.ndarray
) -> tuple[list[GroupLevels], np.ndarray, float]:
    """Return the groups that go their own ways, their level in each row, and how far that flatters the likelihood."""
    codes = {column: np.unique(values, return_inverse=True)[1] for column, values in cells.items()}
    groups, fitted, cost = list[GroupLevels](), np.zeros(len(progress)), 0.0
    while codes and len(groups) < _GROUP_COLUMNS:
        column = max(codes, key=lambda each: explained_share(codes[each], weights * residuals * (progress - 0.5)))
        counts, own_codes = np.bincount(codes[column]), codes.pop(column)
        largest = [each for each in np.argsort(-counts, kind="stable")[:_MAX_GROUPS] if counts[each] >= _ROWS_A_GROUP]
        members = [
            rows for each in largest if not np.isnan(cells[column][rows := np.flatnonzero(own_codes == each)][0])
        ]
        if len(members) < 2:
            break
        curves, own, gain = _levels_of(members, progress, residuals, weights)
        if gain < _GAIN_FOR_GROUPS:
            break
        values = cells[column][[rows[0] for rows in members]]
        groups.append(GroupLevels(column, np.sort(values), curves[np.argsort(values)]))
        before, after = (weights @ np.square(each) + 1e-200 for each in (residuals, residuals - own))
        residuals, fitted, cost = residuals - own, fitted + own, cost + len(own) * np.log(before / after) / 2 - gain
    return groups, fitted, cost


def _levels_of(
    members: list[np.ndarray], progress: np.ndarray, residuals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return each group's curve, the level in each row, and the gain. A group's own mean is left to the trainers."""
    knots = min(GROUP_KNOTS, len(np.unique(progress)))
    columns = np.column_stack([_tents(progress, knots), residuals])
    centred = [columns[rows] - np.average(columns[rows], 0, weights[rows]) for rows in members]
    gram = np.stack([(own.T * weights[rows]) @ own for own, rows in zip(centred, members, strict=True)])
    found = smooth(gram, sum(map(len, members)) - len(members), np.arange(knots), plain_motions(knots))
    fitted = np.zeros(len(progress))
    for curve, rows in zip(found.values, members, strict=True):
        curve -= np.average(columns[rows, :-1] @ curve[:knots], weights=weights[rows])
        fitted[rows] = columns[rows, :-1] @ curve[:knots]
    return found.values, fitted, found.gain


def _tents(progress: np.ndarray, knots: int) -> np.ndarray:
    """Return each knot's share in each row, for straight lines between the knots."""
    return np.maximum(0, 1 - np.abs(progress[:, None] * (knots - 1) - np.arange(knots)))


def _waves(days: np.ndarray) -> np.ndarray:
    angles = np.outer(days, np.arange(1, _HARMONICS + 1) * 2 * np.pi / YEAR)
    return np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(len(days), 2 * _HARMONICS)
