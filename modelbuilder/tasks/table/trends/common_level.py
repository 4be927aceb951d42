"""Fits the level that all rows share, beside the other columns' effects: its motions, its seasons and its jumps."""

from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.tasks.table.trends.motions import Motion, tents
from modelbuilder.tasks.table.trends.smoothing import smooth

HARMONICS = 8
_YEARS_FOR_SEASONS = 1.2
_SEASONS = {0.5: 4.0, 4.0: 1.5}  # How fast the harmonics fade in a sharp season and in a smooth one, and its price.
_RIDGE = 0.3  # In rows.
_MAX_JUMPS, _GAIN_FOR_A_JUMP, _TIMES_AFTER_A_JUMP = 3, 10.0, 4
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
        while len(best.jumps) < _MAX_JUMPS and (moment := self._sharpest_turn(best.residuals)):
            tried = self._with_jumps([*best.jumps[:, 0], moment])
            stretches = np.array_split(tried.residuals, min(_STRETCHES, len(self.labels)))
            is_large = abs(tried.jumps[-1, 1]) > _JUMP_IN_STRETCHES * np.std([*map(np.mean, stretches)])
            # After a holiday or a storm the curve climbs back, and nothing has changed.
            places = moment * (knots := self.motions[0].covariance.shape[1] - 1) + np.array([-1.5, 1.5])
            before, after = np.interp(places, np.arange(knots + 1), tried.curve[: knots + 1])
            if not is_large or (after - before) / tried.jumps[-1, 1] < -0.3 or tried.likelihood < best.likelihood:
                break
            best = tried
        return best

    def _sharpest_turn(self, residuals: np.ndarray) -> float | None:
        """Return the moment at which the errors change their sign most suddenly, if that is beyond chance."""
        ends = np.flatnonzero(np.diff(self.progress))[_TIMES_AFTER_A_JUMP - 1 : 1 - _TIMES_AFTER_A_JUMP]
        sums = np.append(0, np.cumsum(self.weights * residuals))
        reach = max(_TIMES_AFTER_A_JUMP, len(residuals) // _STRETCHES)
        turns = np.abs(
            sums[np.minimum(ends + 1 + reach, len(residuals))]
            - 2 * sums[ends + 1]
            + sums[np.maximum(ends + 1 - reach, 0)]
        )
        if not len(ends) or turns.max() < 4 * np.sqrt(2 * reach * np.mean(self.weights * residuals**2)):
            return None
        return float(self.progress[ends[turns.argmax()] + np.arange(2)].mean())

    def _with_jumps(self, moments: list[float]) -> CommonLevel:
        unknowns, knots = self.motions[0].covariance.shape
        harmonics = np.arange(1, 1 + HARMONICS * (self.years > _YEARS_FOR_SEASONS and knots > 12))
        angles = np.outer(self.progress * self.years, 2 * np.pi * harmonics)
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=2).reshape(len(angles), 2 * len(harmonics))
        motions = [replace(each, covariance=np.pad(each.covariance, (0, waves.shape[1]))) for each in self.motions]
        for fading, price in _SEASONS.items() if len(harmonics) else ():
            motions.append(Motion(np.pad(np.diag(harmonics.repeat(2) ** -fading), [(unknowns, 0), (knots, 0)]), price))

        fixed, moving = np.hstack([self.effects, self.progress[:, None] > moments]), tents(self.progress, knots)
        weighted = np.hstack([fixed, moving, waves, self.labels[:, None]]) * np.sqrt(self.weights)[:, None]
        gram, width = weighted.T @ weighted, fixed.shape[1]
        ridge = np.diag(np.concatenate([[0], np.full(self.effects.shape[1] - 1, _RIDGE), np.full(len(moments), 1e-3)]))
        by_fixed = np.linalg.solve(gram[:width, :width] + ridge, gram[:width, width:])
        rest = gram[width:, width:] - gram[width:, :width] @ by_fixed
        seen = np.append(np.arange(knots), unknowns + np.arange(waves.shape[1]))
        found = smooth(rest[None], len(self.labels) - 1, seen, motions)

        curve, seasons = np.split(found.values[0], [unknowns])
        coefficients, in_rows = by_fixed @ np.append(-found.values[0, seen], 1), moving @ curve[:knots]
        residuals = self.labels - fixed @ coefficients - in_rows - waves @ seasons
        effects, sizes = np.split(coefficients, [self.effects.shape[1]])
        jumps, likelihood = np.column_stack([moments, sizes]), found.likelihood - _GAIN_FOR_A_JUMP * len(moments)
        return CommonLevel(curve, seasons.reshape(-1, 2), jumps, effects, in_rows, residuals, likelihood)
