"""Fits the level that all rows share, beside the other columns' effects: its motions, its seasons and its jumps."""

from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.tasks.table.trends.clocks import YEAR
from modelbuilder.tasks.table.trends.motions import Motion, tents
from modelbuilder.tasks.table.trends.noise import discounted_gram, in_moments
from modelbuilder.tasks.table.trends.smoothing import smooth

HARMONICS = 8
_YEARS_FOR_SEASONS, _PRICE_IF_SEEN_ONCE = 1.2, 1.5
_SEASONS = {0.5: 4.0, 4.0: 1.5}  # How fast the harmonics fade in a sharp season and in a smooth one, and its price.
_RIDGE = 0.3  # In rows.
_MAX_JUMPS, _GAIN_FOR_A_JUMP = 3, 10.0
_TIMES_TO_LAST, _DAYS_TO_LAST = 4, 10  # A jump that has not held for so long may be one odd week.
_STRETCHES, _JUMP_IN_STRETCHES = 120, 5.0  # A jump is far larger than the errors of such short stretches of time.


@dataclass(frozen=True)
class CommonLevel:
    curve: np.ndarray  # At each knot, past and future.
    seasons: np.ndarray  # [harmonics, 2]: the sizes of the year's sines and cosines, counted from the first day.
    jumps: np.ndarray  # [jumps, 2]: when each comes, from 0 to 1, and its size.
    effects: np.ndarray  # Their coefficients.
    in_rows: np.ndarray  # The curve alone.
    residuals: np.ndarray
    likelihood: float


@dataclass(frozen=True)
class CommonLevelFitter:
    progress: np.ndarray  # Each row's time, ascending from 0 to 1.
    years: float  # How long that is, or 0 if the time is no date.
    effects: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    motions: list[Motion]

    def fit(self) -> CommonLevel:
        """Add jumps while they clearly help. A curve would overshoot after one, and might take it for a drift."""
        best = self._with_jumps([])
        while len(best.jumps) < _MAX_JUMPS and (moment := self._sharpest_turn(best)):
            tried = self._with_jumps([*best.jumps[:, 0], moment])
            stretches = np.array_split(tried.residuals, min(_STRETCHES, len(self.labels)))
            knots = self.motions[0].covariance.shape[1] - 1
            usual = max(np.std([*map(np.mean, stretches)]), np.std(np.diff(tried.curve[: knots + 1])))
            is_large = abs(tried.jumps[-1, 1]) > _JUMP_IN_STRETCHES * usual
            # After a holiday or a storm the curve climbs back, and nothing has changed.
            places = moment * knots + np.array([-1.5, 1.5])
            before, after = np.interp(places, np.arange(knots + 1), tried.curve[: knots + 1])
            if not is_large or (after - before) / tried.jumps[-1, 1] < -0.3 or tried.likelihood < best.likelihood:
                break
            best = tried
        return replace(best, jumps=np.vstack([best.jumps, *self._ends_of_odd_days(best.jumps)]))

    def _ends_of_odd_days(self, jumps: np.ndarray) -> list[tuple[float, float]]:
        """Return jumps that undo, just after the last row, those which are too young to be trusted."""
        times = np.unique(self.progress)
        latest = times[-min(_TIMES_TO_LAST, len(times))]
        if self.years:
            latest = min(latest, 1 - min(_DAYS_TO_LAST / YEAR / self.years, 0.2))
        return [(1 + (1 - times[-2]) / 2, -size) for moment, size in jumps if moment > latest]

    def _sharpest_turn(self, level: CommonLevel) -> float | None:
        """Return the moment at which the label changes most suddenly, if that is beyond chance."""
        residuals = level.residuals
        ends = 1 + np.flatnonzero(np.diff(self.progress))[_TIMES_TO_LAST - 1 :]
        sums, totals = (np.append(0, np.cumsum(self.weights * each)) for each in (residuals + level.in_rows, 1))
        reach = max(_TIMES_TO_LAST, len(residuals) // _STRETCHES)
        starts, stops = np.maximum(ends - reach, 0), np.minimum(ends + reach, len(residuals))
        before, after = totals[ends] - totals[starts], totals[stops] - totals[ends]
        steps = (sums[stops] - sums[ends]) / after - (sums[ends] - sums[starts]) / before
        turns = np.abs(steps) / np.sqrt(1 / before + 1 / after)
        if not len(ends) or turns.max() < 4 * np.sqrt(np.mean(self.weights * residuals**2)):
            return None
        return float(self.progress[ends[turns.argmax()] - np.arange(2)].mean())

    def _with_jumps(self, moments: list[float]) -> CommonLevel:
        unknowns, knots = self.motions[0].covariance.shape
        harmonics = np.arange(1, 1 + HARMONICS * (self.years > _YEARS_FOR_SEASONS and knots > 12))
        progress = in_moments(self.progress)
        angles = np.outer(progress * self.years, 2 * np.pi * harmonics)
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(len(angles), 2 * len(harmonics))
        motions = [replace(each, covariance=np.pad(each.covariance, (0, waves.shape[1]))) for each in self.motions]
        for fading, price in _SEASONS.items() if len(harmonics) else ():
            covariance = np.pad(np.diag(harmonics.repeat(2) ** -fading), [(unknowns, 0), (knots, 0)])
            motions.append(Motion(covariance, price + _PRICE_IF_SEEN_ONCE * (self.years < 2)))

        fixed, moving = np.hstack([self.effects, self.progress[:, None] > moments]), tents(progress, knots)
        columns, width = np.hstack([fixed, moving, waves, self.labels[:, None]]), fixed.shape[1]
        gram, cost = discounted_gram(columns, self.weights, progress * (knots - 1))
        ridge = np.diag(np.concatenate([[0], np.full(self.effects.shape[1] - 1, _RIDGE), np.full(len(moments), 1e-3)]))
        by_fixed = np.linalg.solve(gram[:width, :width] + ridge, gram[:width, width:])
        rest = gram[width:, width:] - gram[width:, :width] @ by_fixed
        seen = np.append(np.arange(knots), unknowns + np.arange(waves.shape[1]))
        found = smooth(rest[None], len(self.labels) - 1, seen, motions)

        curve, seasons = np.split(found.values[0], [unknowns])
        coefficients, in_rows = by_fixed @ np.append(-found.values[0, seen], 1), moving @ curve[:knots]
        residuals = self.labels - fixed @ coefficients - in_rows - waves @ seasons
        effects, sizes = np.split(coefficients, [self.effects.shape[1]])
        jumps, likelihood = np.column_stack([moments, sizes]), found.likelihood - cost - _GAIN_FOR_A_JUMP * len(moments)
        return CommonLevel(curve, seasons.reshape(-1, 2), jumps, effects, in_rows, residuals, likelihood)
