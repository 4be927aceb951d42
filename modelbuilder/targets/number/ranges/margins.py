"""How far a range reaches below and above a prediction, learnt from held-out errors.

First the usual size of errors is fitted for each segment. Then each side is corrected where it is still missed too
often or too seldom, as it is where errors are skewed. Last, conformal prediction sets the overall width.
"""

from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.targets.number.ranges.factors import FactorFitter, dot, summed
from modelbuilder.targets.number.ranges.segments import SLOTS

MISSES = 0.1
# A range that starts at the floor cannot be missed from below, so its upper end may be missed more often.
MISSES_ABOVE_AT_FLOOR = 0.085
FEWEST_ROWS_FOR_SEGMENTS = 60
ROWS_FOR_SKEW = 100  # So many rows get half of the asymmetry that they show.
_PAST_THE_FLOOR = 1.5  # A label on the floor asks for this much, so that no range stops just short of it.
_LEAST_ERROR = 0.02  # Of the mean error, so that no row gets a range of nothing.
_LOG_OF_NO_WIDTH = -80
_SHARE_NOT_WILD = 0.99
_STEEPNESS = 6  # Of the step from a label that is held to one that is missed.
_DOUBT_OF_SIZES, _DOUBT_OF_SIDES = 2.5, 1.5
_OPTIMISM = 2.0  # The rows that factors were fitted to suit them better than new rows will.


@dataclass(frozen=True)
class HeldOutErrors:
    """The rows that margins are fitted to."""

    predicted: np.ndarray
    labels: np.ndarray
    slots: np.ndarray  # As `Segments.slots` gives them.
    weights: np.ndarray
    units: np.ndarray | None  # Numbered from 0.

    def only(self, rows: np.ndarray) -> "HeldOutErrors":
        units = None if self.units is None else self.units[rows]
        return HeldOutErrors(self.predicted[rows], self.labels[rows], self.slots[:, rows], self.weights[rows], units)


def fit_margins(rows: HeldOutErrors, ordered: np.ndarray, floor: float | None, skew: bool = True) -> np.ndarray:
    """Return logarithms as [2, columns, SLOTS], whose sums over a row's segments give its margin below and above.

    Without `skew`, the two margins are equal.
    """
    errors, logs = rows.labels - rows.predicted, np.zeros((2, len(ordered), SLOTS))
    usual = np.abs(errors).mean()
    if not usual:
        logs[:, 0] = _LOG_OF_NO_WIDTH
        return logs
    room = np.full(len(errors), np.inf) if floor is None else (rows.predicted - floor) / usual
    on_floor = rows.labels == floor
    needs = np.array([np.where(on_floor, _PAST_THE_FLOOR, 1) * -errors, errors]) / usual
    sizes = np.abs(errors) / usual + _LEAST_ERROR
    rows = replace(rows, weights=rows.weights / _repeats(sizes, rows.units))
    fitter = FactorFitter(rows.slots, ordered, rows.weights, rows.units)
    segmented = len(errors) >= FEWEST_ROWS_FOR_SEGMENTS
    if segmented:
        logs += fitter.fit(lambda total: _relative(sizes * np.exp(-total), rows.weights), 1.0, _DOUBT_OF_SIZES)
    # Where nearly every label lies on the floor, no range is missed. Other rows must not make up for that.
    bands = rows.slots[0]
    missable = (np.bincount(bands, on_floor) < (1 - MISSES) * np.bincount(bands))[bands]
    missable |= not missable.any()
    weights = rows.weights * missable
    count = weights.sum()

    def margins() -> np.ndarray:
        return np.exp([summed(side, rows.slots) for side in logs])

    def misses() -> np.ndarray:
        above = np.where(margins()[0] >= room, MISSES_ABOVE_AT_FLOOR, MISSES / 2)
        return np.array([np.full(len(above), MISSES / 2), above])

    def set_width() -> None:
        ratios, wanted = (needs / margins()).max(axis=0), np.average(misses().sum(axis=0), weights=weights)
        logs[:, 0] += np.log(_exceeded_by(wanted, ratios, weights))

    set_width()
    if skew:
        for side, (ratios, wanted) in enumerate(zip(needs / margins(), misses(), strict=True)):
            own = np.clip(_exceeded_by(np.average(wanted, weights=weights), ratios, weights), 0.2, 5)
            logs[side, 0] += np.log(own) * count / (count + ROWS_FOR_SKEW)
        set_width()
    if segmented and skew:
        for side in (0, 1):
            logs[side] += _corrections(fitter, needs[side] / margins()[side], misses()[side], missable)
        set_width()
    logs[:, 0] += np.log(usual) + min(_OPTIMISM * fitter.freedom * dot(weights, weights) / weights.sum() ** 2, 0.3)
    return logs


def _corrections(fitter: FactorFitter, ratios: np.ndarray, wanted: np.ndarray, missable: np.ndarray) -> np.ndarray:
    """Return the factors that bring one side's misses to the `wanted` share in every segment."""
    steep = np.clip(ratios, 1e-4, 1e4) ** -_STEEPNESS

    def demand(total: np.ndarray) -> np.ndarray:
        missed = 1 / (1 + steep * np.exp(_STEEPNESS * total)) / wanted  # A near miss counts in part, which is steadier.
        return np.where(missable, missed / max(missed[missable].mean(), 1e-9), 1)

    narrower, wider = (np.mean(1 / (1 + steep * factor**_STEEPNESS)) + 1e-9 for factor in (0.8, 1.25))
    # The longer the errors' tail, the more a margin must change to be missed less.
    step = np.log(1.25 / 0.8) / max(np.log(narrower / wider), 1e-9)
    return fitter.fit(demand, float(np.clip(step, 0.25, 0.9)), _DOUBT_OF_SIDES)


def _relative(sizes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the sizes with a mean of 1, and without the few wild ones that no range is meant to hold."""
    some = np.sort(sizes[:: 1 + len(sizes) // 2000])
    sizes = np.minimum(sizes, some[int(_SHARE_NOT_WILD * (len(some) - 1))])
    return sizes * (weights.sum() / dot(weights, sizes))


def _repeats(sizes: np.ndarray, units: np.ndarray | None) -> np.ndarray | float:
    """Return how often each row's evidence is repeated: the size of its unit, as far as a unit's errors are alike."""
    if units is None:
        return 1.0
    ranks = np.argsort(np.argsort(sizes)) - (len(sizes) - 1) / 2
    rows = np.bincount(units)
    shared = np.square(np.bincount(units, ranks)) - np.bincount(units, np.square(ranks))
    several = rows > 1
    if not several.any():
        return 1.0
    likeness = np.mean(shared[several] / (rows * (rows - 1))[several]) / ranks.var()
    return 1 + (rows[units] - 1) * np.clip(likeness, 0, 1)


def _exceeded_by(share: float, ratios: np.ndarray, weights: np.ndarray) -> float:
    """Return the ratio that such a share of new rows will exceed. Few rows put it higher than their own quantile."""
    order = np.argsort(ratios)
    places = np.cumsum(weights[order]) / (weights.sum() + 1)
    return max(float(np.interp(1 - share, places, ratios[order])), _LEAST_ERROR)
