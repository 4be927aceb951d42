"""Proximal SDCA (Shalev-Shwartz and Zhang) passes over the rows until the duality gap is small.

Plain SDCA cannot leave the intercept unpenalised, and crawls when L2 is weak. Both are met by a penalty that pulls
towards an anchor instead of towards zero. The anchor follows the solution after each pass, so its pull dies away and
the optimum is that of the objective as stated.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isfinite, prod
from typing import Any

import numpy as np

from modelbuilder.trainers.sdca import kernels, losses
from modelbuilder.trainers.sdca.compiler import LANES
from modelbuilder.trainers.sdca.rows import RowMatrix, read_only, transposed_product

StopCheck = Callable[[], bool]
_WORK_BETWEEN_STOP_CHECKS = 50_000_000  # Multiplications.
_CACHE_LINE = 64
_INTERCEPT_SHARE = 0.05  # Of a row's reach: more slows the weights, less slows the intercept.
_ROWS_PER_COLUMN = 150
_PATIENCE = 30  # Passes.
_SLOW_RATE = 0.5  # Of the gap, from one pass to the next.


@dataclass(frozen=True)
class PenalisedLoss:
    """The weighted mean loss + l2/2 |w|^2 + l1 |w|_1."""

    loss: str
    l2: float
    l1: float = 0.0
    epsilon: float = 0.1
    fit_intercept: bool = True


@dataclass
class _Anchor:
    """The point that the extra penalty pulls the weights towards."""

    pull: float | np.ndarray
    position: np.ndarray
    last_weights: np.ndarray
    run: int = 0  # Passes since the momentum was dropped.

    def force(self) -> np.ndarray:
        return self.pull * self.position

    def follow(self, weights: np.ndarray, hurry: bool) -> np.ndarray:
        """Move to the weights, or with Nesterov's momentum past them while they keep their course. Return the move."""
        move, progress = weights - self.position, weights - self.last_weights
        on_course = _dot(move, progress) > 0
        self.run = self.run + 1 if (hurry or self.run) and on_course else 0
        move += self.run / (self.run + 3) * progress
        self.position += move
        self.last_weights += progress
        return move


class Solver:
    """One problem and its solution so far. Solving again with another penalty starts from there.

    Labels are numbers, or -1 and 1 for two classes. With many outputs they are class codes, or a matrix of 0 and 1 that
    makes each output a problem of its own. Rows of weight 0 are never visited, so folds can share one matrix. `scales`
    tells what the columns were divided by, at least 1 each: the penalties are then those on the undivided columns.
    """

    def __init__(
        self,
        rows: RowMatrix,
        labels: np.ndarray,
        row_weights: np.ndarray,
        outputs: int,
        seed: Any,
        precision: type[np.floating] = np.float64,
        scales: np.ndarray | None = None,
    ) -> None:
        _check(rows, labels, row_weights, outputs)
        self._rows, self._outputs = rows, outputs
        self._visited = np.flatnonzero(row_weights).astype(np.uint32)
        several = labels.ndim == 2
        self._labels = read_only(np.zeros(len(labels)) if several else labels, np.float64)
        self._members = read_only(labels if several else np.empty((0, 0)), np.uint8)
        self._row_weights = read_only(row_weights * (len(self._visited) / row_weights.sum()), np.float64)
        self._norms = np.empty(len(labels))
        kernels.square_rows(rows, self._norms)
        self._mean_norm = float(np.average(self._norms, weights=self._row_weights))
        if not isfinite(self._mean_norm):
            raise ValueError("A feature is not a number, infinite, or too large to square.")
        self._scales = 1.0 if scales is None else scales.reshape(rows.width, 1)
        self._random = np.random.default_rng(seed)

        padded = 1 if outputs == 1 else -(-outputs // LANES) * LANES
        weights = _aligned_zeros((rows.width, padded), precision)
        duals = np.zeros((len(labels), padded), precision)
        self._state = kernels.Solution(weights, weights, np.zeros(padded, precision), duals)
        # These are views without the padding. The weights are [features, outputs].
        self.weights, self.intercept = weights[:, :outputs], self._state.intercept[:outputs]
        self.duals = duals[:, :outputs]
        self._anchor: _Anchor | None = None
        self._intercept_anchor = np.zeros(padded, precision)
        self._penalty = 0.0
        self.gaps: list[float] = []  # Relative, after each pass of the latest `solve`. The last one is exact.

    def solve(self, objective: PenalisedLoss, tolerance: float, max_passes: int, should_stop: StopCheck) -> bool:
        """Pass over the rows, and return whether the relative gap fell under the tolerance."""
        # With fewer rows than columns a pull hinders, unless L1 leaves few of the columns and all else is slow.
        problem = self._prepare(objective, pulled=len(self._visited) > self._rows.width)
        self.gaps = []
        estimate = rate = inf
        for passes in range(1, max_passes + 1):
            if passes == _PATIENCE and objective.l1 and not self._anchor:
                problem = self._prepare(objective, pulled=True)
            if passes > 1:
                self._move_anchors(problem, hurry=_SLOW_RATE < rate < inf and objective.loss != "hinge")
            sums = self._sweep(problem, self._random.permutation(self._visited), True, should_stop)
            if sums is None:
                return False
            previous, estimate = estimate, self._relative_gap(objective, problem, *sums)
            rate = estimate / previous if 0 < previous < inf else inf
            self.gaps.append(estimate)
            # The gaps met on the way cost nothing but lag behind, so the exact one is taken only when it may pass.
            if estimate * min(rate, 1) <= tolerance or passes == max_passes:
                sums = self._sweep(problem, self._visited, False, should_stop)
                if sums is None:
                    return False
                self.gaps[-1] = self._relative_gap(objective, problem, *sums)
                if self.gaps[-1] <= tolerance:
                    return True
        return False

    def resume(self, weights: np.ndarray, intercept: np.ndarray, duals: np.ndarray | None) -> None:
        """Start from another solver's solution. Its dual variables fit only the same labels and loss."""
        self.weights[:], self.intercept[:] = weights, intercept
        self.duals[:] = 0 if duals is None else duals
        shares = self._row_weights[:, None] / len(self._visited) * self._state.duals
        self._state = self._state._replace(unshrunk=transposed_product(self._rows, shares))
        self._anchor, self._penalty = None, 1.0

    def _prepare(self, objective: PenalisedLoss, pulled: bool) -> kernels.DualProblem:
        """Choose the step sizes, and bring the weights in line with the dual variables under the new penalty."""
        count, weights = len(self._visited), self._state.weights
        easy_l2 = self._mean_norm / norm_per_penalty(objective.loss, count, len(weights))
        penalty = max(objective.l2, easy_l2) if pulled else objective.l2
        pull = penalty - objective.l2 / self._scales**2
        anchor = _Anchor(pull, weights.copy(), weights.copy()) if np.any(pull) else None
        if self._penalty:
            force = self._penalty * self._state.unshrunk - (self._anchor.force() if self._anchor else 0)
            weights[:] = (force + (anchor.force() if anchor else 0)) / penalty
        elif objective.fit_intercept:
            labels = (self._members if len(self._members) else self._labels)[self._visited]
            row_weights = self._row_weights[self._visited]
            self.intercept[:] = losses.first_intercept(objective.loss, labels, row_weights, self._outputs)
        self._anchor, self._penalty = anchor, penalty
        self._state = self._state._replace(unshrunk=weights.copy() if objective.l1 else weights)

        weight_step = 1 / (penalty * count)
        intercept_step = max(_INTERCEPT_SHARE * weight_step * self._mean_norm, count**-0.5)
        problem = kernels.DualProblem(
            self._labels,
            self._members,
            self._row_weights,
            self._norms,
            self._outputs,
            losses.NAMES.index(objective.loss),
            float(objective.epsilon),
            weight_step,
            intercept_step if objective.fit_intercept else 0.0,
            np.full((len(weights), 1), objective.l1 / penalty) / self._scales if objective.l1 else np.empty((0, 1)),
        )
        imbalance = np.einsum("i,ik->k", self._row_weights, self._state.duals)
        self._intercept_anchor[:] = self._state.intercept - problem.intercept_step * imbalance
        self._shrink(problem)
        return problem

    def _move_anchors(self, problem: kernels.DualProblem, hurry: bool) -> None:
        weights, unshrunk, intercept, _ = self._state
        move = intercept - self._intercept_anchor
        self._intercept_anchor += move
        intercept += move
        if self._anchor:
            unshrunk += self._anchor.pull / self._penalty * self._anchor.follow(weights, hurry)
            self._shrink(problem)

    def _shrink(self, problem: kernels.DualProblem) -> None:
        weights, unshrunk = self._state.weights, self._state.unshrunk
        if unshrunk is not weights:
            np.subtract(unshrunk, np.clip(unshrunk, -problem.thresholds, problem.thresholds), out=weights)

    def _sweep(
        self, problem: kernels.DualProblem, order: np.ndarray, learn: bool, should_stop: StopCheck
    ) -> np.ndarray | None:
        """Return the sums of the rows' losses and gaps, or None if stopped."""
        rows, state = self._rows, self._state
        work_per_row = (len(rows.values) / len(rows.dense) + rows.dense.shape[1] + 50) * len(state.intercept)
        chunk = max(int(_WORK_BETWEEN_STOP_CHECKS / work_per_row), 1)
        scores, values = _aligned_zeros((2, len(state.intercept)), state.intercept.dtype)
        scratch = kernels.RowScratch(scores, values, np.zeros(len(scores), np.intp))
        sums = np.zeros(2)
        for start in range(0, len(order), chunk):
            if should_stop():
                return None
            arguments = (rows, order[start : start + chunk], problem, state, learn)
            sums += kernels.sweep_one(*arguments) if self._outputs == 1 else kernels.sweep_many(*arguments, scratch)
        return sums

    def _relative_gap(self, objective: PenalisedLoss, problem: kernels.DualProblem, loss: float, gap: float) -> float:
        count, weights = len(self._visited), self._state.weights
        as_stated = weights / self._scales if np.ndim(self._scales) else weights
        value = loss / count + objective.l2 / 2 * _squared(as_stated)
        if objective.l1:
            value += objective.l1 * float(np.abs(as_stated).sum())
        gap /= count
        # What the anchors still pull is part of the gap of the objective as stated.
        if self._anchor:
            gap += _squared(self._anchor.pull * self._scales * (weights - self._anchor.position)) / (2 * objective.l2)
        if objective.fit_intercept:
            imbalance = _squared(self._state.intercept - self._intercept_anchor) / (problem.intercept_step * count) ** 2
            gap += imbalance * (self._mean_norm / objective.l2 + problem.intercept_step * count) / 2
        return max(gap, 0.0) / value if value else 0.0


def norm_per_penalty(loss: str, count: int, width: int) -> float:
    """Return the rows' mean squared length over the L2 penalty at which one pass nearly solves the problem.

    Many rows for each column allow short steps, which an outlying row cannot upset.
    """
    return min(max(_ROWS_PER_COLUMN * width, count / 100), count) * (8 if loss == "log_loss" else 1)


def _check(rows: RowMatrix, labels: np.ndarray, row_weights: np.ndarray, outputs: int) -> None:
    shapes = [(len(rows.dense),)] + [(len(rows.dense), outputs)] * (outputs > 1)
    if labels.shape not in shapes or row_weights.shape != shapes[0]:
        raise ValueError("There must be one label and one weight for each row.")
    if not np.isfinite(labels).all() or (outputs > 1 and (labels.min() < 0 or labels.max() >= outputs)):
        raise ValueError("A label is out of range.")
    if not (np.isfinite(row_weights).all() and row_weights.min() >= 0 and row_weights.any()):
        raise ValueError("Row weights must be finite, not negative, and not all zero.")


def _squared(array: np.ndarray) -> float:
    return _dot(array, array)


def _dot(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.einsum("i,i", one.ravel(), other.ravel()))  # Not BLAS, which would start threads.


def _aligned_zeros(shape: tuple[int, int], dtype: Any) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
