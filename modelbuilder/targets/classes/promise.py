"""Finds the lowest confidence from which a target accuracy can be promised for new rows.

The cut whose held-out rows just meet the target would miss it on new rows half of the time. So each cut is put to a
one-sided test, and the tests share one risk. They run from the surest rows down, and a test that passes hands its risk
on to the next, which makes the search almost free (Wiens's fallback procedure).
"""

import numpy as np

from modelbuilder.engine.held_out import Truth

RISK = 0.05
CUTS = 200
_CUT_STEPS = 10_000  # A cut has four decimals, so that the one in the words is the one in the graph.
# The search starts afresh at these shares of the rows, so that a few mistakes among the surest do not end it.
_STARTS = (0.03, 0.1, 0.25, 0.5, 0.7, 1.0)


def candidate_cuts(confidence: np.ndarray) -> np.ndarray:
    """Return cuts at even steps through the rows, highest first. The labels play no part in them."""
    if not len(confidence):
        return np.zeros(1)
    quantiles = np.quantile(confidence, np.arange(CUTS) / CUTS, method="lower")
    return np.unique(np.minimum(np.floor(quantiles * _CUT_STEPS), _CUT_STEPS - 1))[::-1] / _CUT_STEPS


class CutEvidence:
    """What the held-out rows say about the accuracy from each of some cuts up. The cuts run from high to low."""

    def __init__(
        self, cuts: np.ndarray, confidence: np.ndarray, right: np.ndarray, truth: Truth, by_time: bool = False
    ) -> None:
        """A row that may never be automatic has a confidence below 0. With `by_time`, the units are periods."""
        self.cuts, weights = cuts, truth.shares.astype(np.float64)
        self._steps = len(cuts) - np.searchsorted(cuts[::-1], confidence, "right")  # The first cut that a row reaches.
        mistakes = weights * ~right
        weight, wrong, squares = self._total(weights), self._total(mistakes), self._total(weights**2)
        self.shares = weight / weights.sum()
        self.accuracy = 1 - _ratio(wrong, weight)
        self.rows = _ratio(weight**2, squares)  # How many independent rows would be as much evidence.
        units = np.arange(len(weights)) if truth.units is None else truth.units
        ww, wm, mm = self._unit_products(units, weights, mistakes)
        self._periods: tuple[np.ndarray, np.ndarray] | None = None
        if by_time and truth.units is not None:
            error, periods = 1 - self.accuracy, np.maximum(_ratio(weight**2, ww), 2)
            scatter = (mm - 2 * error * wm + error**2 * ww) * periods / (periods - 1)
            between = _ratio(np.maximum(scatter - error * (1 - error) * squares, 0), ww)
            self._periods = periods, between * (1 + 1 / periods)
        else:
            # As if one more unit had been all wrong: a few subjects without a mistake prove little about the next.
            extra = _ratio(ww, weight)
            error = _ratio(wrong + extra, weight + extra)
            scatter = mm - 2 * error * wm + error**2 * ww + (extra * (1 - error)) ** 2
            self.rows = np.minimum(self.rows, _ratio(error * (1 - error) * (weight + extra) ** 2, scatter))

    def lowest_cut(self, target: float) -> int | None:
        """Return the place of the lowest cut from which the target can be promised, if there is one."""
        starts = np.unique(np.searchsorted(self.shares, self.shares[-1] * np.array(_STARTS))).tolist()
        # No risk is spent on rows so few that even a perfect score would prove nothing.
        starts = [at for at in starts if target ** self.rows[at] <= RISK / len(_STARTS)] or [starts[-1]]
        risks = np.zeros(len(self.cuts))
        risks[starts] = RISK / len(starts)
        lowest, risk = None, 0.0
        for place, (chance, own) in enumerate(zip(self._chances(target).tolist(), risks.tolist(), strict=True)):
            lowest, risk = (place, risk + own) if chance < risk + own else (lowest, 0.0)
        return lowest

    def highest_target(self, below: float) -> float | None:
        """Return the highest whole percent under `below` that can be promised from some cut."""
        targets = (percent / 100 for percent in range(99, 0, -1))
        return next((each for each in targets if each < below and self.lowest_cut(each) is not None), None)

    def lower_bound(self, place: int) -> float:
        """Return the accuracy that can be promised from one cut, if that was chosen without a search."""
        targets = np.arange(1, 1000) / 1000
        return float(targets[self._chances(targets[:, None])[:, place] < RISK].max(initial=0))

    def _chances(self, target: float | np.ndarray) -> np.ndarray:
        """Return the chance of rows as good as each cut's, if its accuracy were only the target."""
        from scipy.special import betainc, stdtr  # Late, since only a run with a rule of review needs it.

        right = self.accuracy * self.rows
        chances = np.where(right > 0, betainc(np.maximum(right, 1e-9), self.rows - right + 1, target), 1.0)
        if self._periods is None:
            return chances
        # The time to come is one more period, and its share of mistakes differs by a factor, as those of the past do.
        (periods, between), error = self._periods, np.maximum(1 - self.accuracy, 1e-9)
        spread = np.sqrt(between / error**2 + target / (1 - target) / np.maximum(self.rows, 1))
        return np.maximum(chances, stdtr(periods - 1, np.log(error / (1 - target)) / spread))

    def _total(self, values: np.ndarray, order: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the sum of the values from each cut up."""
        return np.bincount(self._steps[order], values, len(self.cuts) + 1)[:-1].cumsum()

    def _unit_products(self, units: np.ndarray, weights: np.ndarray, mistakes: np.ndarray) -> list[np.ndarray]:
        """Return, from each cut up, the sums over the units of weight², weight × mistakes, and mistakes²."""
        order = np.lexsort((self._steps, units))
        firsts = np.searchsorted(units[order], units[order])

        def before_and_after(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            running = np.append(0.0, values[order].cumsum())
            return running[:-1] - running[firsts], running[1:] - running[firsts]

        w, m = before_and_after(weights), before_and_after(mistakes)
        return [self._total(a[1] * b[1] - a[0] * b[0], order) for a, b in ((w, w), (w, m), (m, m))]


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
