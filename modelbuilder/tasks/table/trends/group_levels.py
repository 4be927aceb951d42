"""Finds groups, such as shops, whose levels go their own ways."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.tasks.table.trends.effects import explained_share
from modelbuilder.tasks.table.trends.motions import REACH, plain_motions, tents
from modelbuilder.tasks.table.trends.smoothing import smooth

_KNOTS = 10
_MAX_GROUPS, _ROWS_A_GROUP, _MAX_COLUMNS = 300, 8, 2
_ORIGINS, _GROUPS_TRIED, _SHARE_COME_TRUE = (0.5, 0.75), 40, 0.5
_LEAST_GAIN = 8.0  # In log likelihood. It is high because many columns get the chance.


@dataclass(frozen=True)
class GroupLevels:
    column: int
    values: np.ndarray  # Ascending.
    curves: np.ndarray  # [values, knots], past and future. A group's own mean is left to the trainers.
    in_rows: np.ndarray
    cost: float  # How far the curves flatter the likelihood of a fit that takes them as given.


def find_group_levels(
    cells: dict[int, np.ndarray], progress: np.ndarray, residuals: np.ndarray, weights: np.ndarray
) -> list[GroupLevels]:
    """Try the columns whose groups differ most in their slopes. `progress` is each row's time, from 0 to 1."""
    codes, found = (
        {column: np.unique(each, return_inverse=True)[1] for column, each in cells.items()},
        list[GroupLevels](),
    )
    while codes and len(found) < _MAX_COLUMNS:
        column = max(codes, key=lambda each: explained_share(codes[each], weights * residuals * (progress - 0.5)))
        counts, own = np.bincount(codes[column]), codes.pop(column)
        largest = [each for each in np.argsort(-counts, kind="stable")[:_MAX_GROUPS] if counts[each] >= _ROWS_A_GROUP]
        members = [rows for each in largest if not np.isnan(cells[column][rows := np.flatnonzero(own == each)][0])]
        if len(members) < 2:
            break
        curves, in_rows, gain = _levels_of(members, progress, residuals, weights)
        if gain < _LEAST_GAIN or not _come_true(members, progress, residuals, weights):
            break
        before, after = (weights @ np.square(each) + 1e-200 for each in (residuals, residuals - in_rows))
        values, cost = cells[column][[rows[0] for rows in members]], len(in_rows) * np.log(before / after) / 2 - gain
        found.append(GroupLevels(column, np.sort(values), curves[np.argsort(values)], in_rows, cost))
        residuals = residuals - in_rows
    return found


def _come_true(members: list[np.ndarray], progress: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> bool:
    """Return whether the groups' levels, found up to earlier days, foretold how the groups went on.

    Groups often part with the seasons and meet again, which the likelihood takes for lasting change.
    """
    foretold = happened = 0.0
    for origin in _ORIGINS:
        known = int(np.searchsorted(progress, origin, "right"))
        tried = [rows for rows in members[:_GROUPS_TRIED] if np.count_nonzero(rows < known) >= _ROWS_A_GROUP // 2]
        if len(tried) < 2 or len(np.unique(progress[:known])) < 2:
            continue
        times, pasts = progress / progress[known - 1], [rows[rows < known] for rows in tried]
        curves = _levels_of(pasts, times[:known], residuals[:known], weights[:known])[0]
        for curve, rows, past in zip(curves, tried, pasts, strict=True):
            later = rows[(rows >= known) & (progress[rows] <= origin + 1 - _ORIGINS[-1])]
            change = np.interp(times[later], np.linspace(0, 1 + REACH, len(curve)), curve)
            foretold += weights[later] @ np.square(change)
            happened += weights[later] @ (
                change * (residuals[later] - np.average(residuals[past], weights=weights[past]))
            )
    return happened >= _SHARE_COME_TRUE * foretold


def _levels_of(
    members: list[np.ndarray], progress: np.ndarray, residuals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return each group's curve, the level in each row, and the gain in log likelihood."""
    knots = min(_KNOTS, len(np.unique(progress)))
    columns = np.column_stack([tents(progress, knots), residuals])
    centred = [columns[rows] - np.average(columns[rows], 0, weights[rows]) for rows in members]
    gram = np.stack([(own.T * weights[rows]) @ own for own, rows in zip(centred, members, strict=True)])
    found = smooth(gram, sum(map(len, members)) - len(members), np.arange(knots), plain_motions(knots))
    in_rows = np.zeros(len(progress))
    for curve, rows in zip(found.values, members, strict=True):
        curve -= np.average(columns[rows, :-1] @ curve[:knots], weights=weights[rows])
        in_rows[rows] = columns[rows, :-1] @ curve[:knots]
    return found.values, in_rows, found.gain
