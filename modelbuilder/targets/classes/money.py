"""Deciding by money: which rows are worth acting on, and what acting on them brings.

The cut follows from the costs and the capacity alone. No label has a say in it, so the held-out rows judge it fairly.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.target import Estimate
from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.project.money import EXPECTED_PROFIT, MoneyRule
from modelbuilder.runtime.schema import Output


@dataclass(frozen=True)
class MoneyDecision:
    """Predicts the class of interest for the rows that are worth acting on, and otherwise the likeliest of the rest.

    A row's *worth* is its chance of being of that class, times its amount in any gain column.
    """

    rule: MoneyRule
    positive: int
    cut: float  # The least worth that is acted on.
    sizes: np.ndarray  # The share of each class in training.
    balanced: bool  # Training counted all classes equally, so its probabilities are not chances.
    known_amounts: np.ndarray | None = None  # Those of the held-out rows.

    @cached_property
    def usual_amount(self) -> float:
        """What a blank in the gain column counts as. It is rounded, since exports carry it."""
        known = self.known_amounts
        if known is None or not np.isfinite(known).any():
            return 1.0
        return float(f"{np.median(known[np.isfinite(known)]):.2g}")

    def amounts(self, given: np.ndarray | None) -> np.ndarray | float:
        if self.rule.gain_column is None:
            return 1.0
        return self.usual_amount if given is None else np.where(np.isfinite(given), given, self.usual_amount)

    def worth(self, probabilities: np.ndarray, amounts: np.ndarray | None) -> np.ndarray:
        chances = probabilities[:, self.positive].astype(np.float64)
        if self.balanced:
            chances = chances * self.sizes[self.positive] / (probabilities @ self.sizes)
        return chances * self.amounts(amounts)

    def decide(self, probabilities: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """Return the code of each row's class."""
        acts = self.worth(probabilities, amounts) >= self.cut
        return np.where(acts, self.positive, (probabilities - self._handicap).argmax(axis=1))

    def within_capacity(self, probabilities: np.ndarray, truth: Truth) -> "MoneyDecision":
        """Return the decision whose cut lets through as many of these rows as pay and can be handled."""
        worth = self.worth(probabilities, truth.amounts)
        last = worth[_best_rows(worth, truth.shares, self.rule.largest_share) > 0].min()
        below = worth[worth < last]
        # Halfway to the next row, so that rounding cannot drop a whole set of equal rows.
        return replace(self, cut=max(self.rule.break_even, float(last + below.max()) / 2 if len(below) else 0.0))

    def outcome(self, probabilities: np.ndarray, truth: Truth) -> "Outcome":
        return self._outcome(self.worth(probabilities, truth.amounts), truth)

    def outcome_without_model(self, truth: Truth) -> "Outcome":
        """Return what the same costs lead to if every row has the same chance: all rows, none, or the largest gains."""
        worth = np.full(len(truth.labels), float(self.sizes[self.positive])) * self.amounts(truth.amounts)
        return replace(self, cut=self.rule.break_even)._outcome(worth, truth)

    def profits(self, truth: Truth) -> np.ndarray:
        """Return what acting on each row would bring."""
        return self.rule.payoff * self.amounts(truth.amounts) * (truth.labels == self.positive) - self.rule.cost

    def emit(self, graph: FeatureGraph, probabilities: str) -> tuple[str, dict[Output, str]]:
        """Add `decide` to the graph. Return its tensor of int64 [rows, 1], and the further outputs."""
        op, rule = graph.op, self.rule
        worth = op("Gather", probabilities, [self.positive], axis=1)
        if self.balanced:
            total = op("MatMul", probabilities, self.sizes.astype(np.float64)[:, None])
            worth = op("Div", op("Mul", worth, np.float64(self.sizes[self.positive])), total)
        if rule.gain_column is not None:
            given = graph.without_sentinels(rule.gain_column)
            is_number = op("Less", op("Abs", given), np.float64("inf"))
            worth = op("Mul", worth, op("Unsqueeze", op("Where", is_number, given, np.float64(self.usual_amount)), [1]))
        other = op("ArgMax", op("Sub", probabilities, self._handicap), axis=1)
        decided = op("Where", op("GreaterOrEqual", worth, np.float64(self.cut)), self.positive, other)
        profit = op("Sub", op("Mul", op("Squeeze", worth, [1]), np.float64(rule.payoff)), np.float64(rule.cost))
        words = "What acting on the row is expected to bring, after its cost."
        return decided, {Output(EXPECTED_PROFIT, "double", words, scale=self._scale): profit}

    @property
    def _handicap(self) -> np.ndarray:
        """Taken off the probabilities, it puts the class of interest last."""
        return 2.0 * (np.arange(len(self.sizes)) == self.positive)

    @property
    def _scale(self) -> float:
        """The power of ten above the largest gain."""
        largest = self.rule.payoff * float(np.max(np.abs(self.amounts(self.known_amounts))))
        return float(10 ** np.ceil(np.log10(max(largest, 1.0))))

    def _outcome(self, worth: np.ndarray, truth: Truth) -> "Outcome":
        fitting = _best_rows(worth, truth.shares, self.rule.largest_share)
        acting = fitting * (worth >= self.cut)
        limited = self.rule.largest_share < 1 and acting.any() and np.array_equal(acting, fitting)
        last_profit = self.rule.payoff * worth[acting > 0].min() - self.rule.cost if limited else 0.0
        return Outcome(acting, truth.labels == self.positive, self.profits(truth), last_profit, truth, self.rule.out_of)


@dataclass(frozen=True)
class Outcome:
    """What came of acting on some labelled rows. Its figures are for `out_of` rows like them."""

    acting: np.ndarray  # For each row 1 or 0, or a fraction for equal rows of which only some can be handled.
    member: np.ndarray
    profits: np.ndarray
    last_profit: float  # What the last row that fits the capacity is expected to bring.
    truth: Truth
    out_of: int

    @property
    def acted(self) -> Estimate:
        return self._total(self.acting)

    @property
    def reached(self) -> Estimate:
        return self._total(self.acting * self.member)

    @property
    def profit(self) -> Estimate:
        # At full capacity, one more good row only pushes the last one out, so it adds no more than its lead over that.
        pulls = self._total(self.acting * (self.profits - self.last_profit))[1]
        return self._total(self.acting * self.profits)[0], pulls

    def _total(self, values: np.ndarray) -> Estimate:
        weights = self.truth.shares * (self.out_of / len(values))
        total = float(weights @ values) + 0.0
        return total, (values - total / self.out_of) * weights


def _best_rows(worth: np.ndarray, shares: np.ndarray, largest_share: float) -> np.ndarray:
    """Return how much of each row fits into that share of all, the worthiest first. Equal rows share what is left."""
    if largest_share >= 1:
        return np.ones(len(worth))
    ranks = np.unique(-worth, return_inverse=True)[1]
    sizes = np.bincount(ranks, shares)
    room = np.round(largest_share * sizes.sum() - (np.cumsum(sizes) - sizes), 9)
    return np.clip(room / np.maximum(sizes, 1e-300), 0, 1)[ranks]
