"""The compiled loops over rows. They check nothing: `Solver` does that first."""

from typing import NamedTuple

import numpy as np

from modelbuilder.trainers.sdca import losses
from modelbuilder.trainers.sdca.compiler import LANES, add_lanes, helper, kernel, prefetch
from modelbuilder.trainers.sdca.rows import RowMatrix

_ROWS_AHEAD = 8
_ENTRIES_AHEAD = 8


class DualProblem(NamedTuple):
    labels: np.ndarray
    members: np.ndarray  # [rows, outputs] of 0 and 1, in place of `labels` where a row may have several. Else empty.
    row_weights: np.ndarray
    norms: np.ndarray  # Each row's squared length.
    outputs: int
    loss: int
    epsilon: float
    weight_step: float  # How far the weights move along a row when its dual variable moves by one.
    intercept_step: float
    thresholds: np.ndarray  # [features, 1]: what L1 takes off each weight. Empty without L1.


class Solution(NamedTuple):
    """The weights and dual variables so far. With many outputs, every array's last axis is padded to whole vectors."""

    weights: np.ndarray  # [features, outputs]
    unshrunk: np.ndarray  # The weights before L1's threshold; without L1, the same array.
    intercept: np.ndarray
    duals: np.ndarray  # [rows, outputs]


class RowScratch(NamedTuple):
    """Room for one row's work on many outputs. It starts as zeros."""

    scores: np.ndarray
    values: np.ndarray
    moving: np.ndarray  # The first class of each vector that changes.


@kernel
def square_rows(rows: RowMatrix, norms: np.ndarray) -> None:
    for row in range(len(norms)):
        total = 0.0
        for column in range(rows.dense.shape[1]):
            total += np.float64(rows.dense[row, column]) ** 2
        for at in range(rows.starts[row], rows.starts[row + 1]):
            total += np.float64(rows.values[at]) ** 2
        norms[row] = total


@kernel
def sweep_one(
    rows: RowMatrix, order: np.ndarray, problem: DualProblem, state: Solution, learn: bool
) -> tuple[float, float]:
    """Visit rows of a problem with one output. Return the sums of their losses and gaps, each as it was found."""
    weights, unshrunk, intercept, duals = state
    first_sparse = np.uint64(rows.dense.shape[1])
    total_loss = total_gap = 0.0
    for position in range(len(order)):
        _look_ahead(rows, order, position, problem, duals)
        row = order[position]
        start, stop = rows.starts[row], rows.starts[row + 1]
        score = intercept[0]
        for column in range(first_sparse):
            score += rows.dense[row, column] * weights.flat[column]
        for at in range(start, stop):
            score += rows.values[at] * weights.flat[first_sparse + rows.indices[at]]

        label, dual, row_weight = problem.labels[row], duals[row, 0], problem.row_weights[row]
        loss, gap = losses.measure(problem.loss, problem.epsilon, label, score, dual)
        total_loss += row_weight * loss
        total_gap += row_weight * gap
        if not learn:
            continue
        duals[row, 0] = losses.step(problem.loss, problem.epsilon, label, score, dual, _reach(problem, row))
        change = row_weight * (duals[row, 0] - dual)
        if change == 0:
            continue

        intercept[0] += problem.intercept_step * change
        change *= problem.weight_step
        for column in range(first_sparse):
            unshrunk.flat[column] += change * rows.dense[row, column]
        for at in range(start, stop):
            unshrunk.flat[first_sparse + rows.indices[at]] += change * rows.values[at]
        if len(problem.thresholds):
            _shrink(rows, row, state, problem.thresholds)
    return total_loss, total_gap


@kernel
def sweep_many(
    rows: RowMatrix, order: np.ndarray, problem: DualProblem, state: Solution, learn: bool, scratch: RowScratch
) -> tuple[float, float]:
    """Visit rows of a problem with one output for each class or label, and return what `sweep_one` does."""
    scores, values, moving = scratch
    classes, several = problem.outputs, len(problem.members) > 0
    total_loss = total_gap = 0.0
    for position in range(len(order)):
        _look_ahead(rows, order, position, problem, state.duals)
        row = order[position]
        label, duals, reach = int(problem.labels[row]), state.duals[row], _reach(problem, row)
        _score(rows, row, state, scores)

        if problem.loss == losses.LOG_LOSS and not several:
            normaliser = losses.softmax(scores, classes, values)
            loss = normaliser - scores[label]
            if learn:
                gap = losses.softmax_step(label, classes, duals, reach, values)
            else:
                gap = losses.softmax_gap(label, classes, duals, scores, normaliser)
        else:
            loss = gap = 0.0
            for k in range(classes):
                applies = problem.members[row, k] != 0 if several else k == label
                sign, score, dual = 1.0 if applies else -1.0, np.float64(scores[k]), np.float64(duals[k])
                if dual == 0 and sign * score >= 1 and problem.loss != losses.LOG_LOSS:
                    values[k] = 0
                    continue
                class_loss, class_gap = losses.measure(problem.loss, 0.0, sign, score, dual)
                loss += class_loss
                gap += class_gap
                values[k] = losses.step(problem.loss, 0.0, sign, score, dual, reach)

        row_weight = problem.row_weights[row]
        total_loss += row_weight * loss
        total_gap += row_weight * gap
        if learn:
            for k in range(classes):
                change = row_weight * (values[k] - duals[k])
                duals[k] = values[k]
                state.intercept[k] += problem.intercept_step * change
                values[k] = problem.weight_step * change
            _move(rows, row, state.unshrunk, values, moving)
            if len(problem.thresholds):
                _shrink(rows, row, state, problem.thresholds)
    return total_loss, total_gap


@helper
def _reach(problem: DualProblem, row: int) -> float:
    return problem.row_weights[row] * (problem.weight_step * problem.norms[row] + problem.intercept_step)


@helper
def _look_ahead(rows: RowMatrix, order: np.ndarray, position: int, problem: DualProblem, duals: np.ndarray) -> None:
    """Prefetch the rows to come. They are in random order, which the processor cannot foresee."""
    row = order[min(position + _ROWS_AHEAD, len(order) - 1)]
    prefetch(rows.dense, row * rows.dense.shape[1])
    prefetch(rows.dense, (row + 1) * rows.dense.shape[1] - 1)
    prefetch(rows.starts, row)
    prefetch(duals, row * duals.shape[1])
    prefetch(problem.labels, row)
    prefetch(problem.row_weights, row)
    prefetch(problem.norms, row)
    start = rows.starts[order[min(position + _ROWS_AHEAD // 2, len(order) - 1)]]
    prefetch(rows.values, start)
    prefetch(rows.indices, start)


@helper
def _score(rows: RowMatrix, row: int, state: Solution, scores: np.ndarray) -> None:
    first_sparse, padded = rows.dense.shape[1], len(scores)
    for k in range(padded):
        scores[k] = state.intercept[k]
    for column in range(first_sparse):
        for k in range(0, padded, LANES):
            add_lanes(scores, k, state.weights, column * padded + k, rows.dense[row, column])
    stop = rows.starts[row + 1]
    for at in range(rows.starts[row], stop):
        base, value = (first_sparse + rows.indices[at]) * padded, rows.values[at]
        coming = (first_sparse + rows.indices[min(at + np.uint64(_ENTRIES_AHEAD), stop - np.uint64(1))]) * padded
        for k in range(0, padded, LANES):
            prefetch(state.weights, coming + k)
            add_lanes(scores, k, state.weights, base + k, value)


@helper
def _move(rows: RowMatrix, row: int, weights: np.ndarray, changes: np.ndarray, moving: np.ndarray) -> None:
    first_sparse, padded = rows.dense.shape[1], len(changes)
    count = 0
    for k in range(0, padded, LANES):  # Under a hinge, most classes of most rows rest.
        moving[count] = k
        changed = False
        for lane in range(LANES):
            changed |= changes[k + lane] != 0
        count += changed
    for column in range(first_sparse):
        for k in moving[:count]:
            add_lanes(weights, column * padded + k, changes, k, rows.dense[row, column])
    for at in range(rows.starts[row], rows.starts[row + 1]):
        base, value = (first_sparse + rows.indices[at]) * padded, rows.values[at]
        for k in moving[:count]:
            add_lanes(weights, base + k, changes, k, value)


@helper
def _shrink(rows: RowMatrix, row: int, state: Solution, thresholds: np.ndarray) -> None:
    first_sparse = rows.dense.shape[1]
    for column in range(first_sparse):
        _shrink_feature(state, column, thresholds)
    for at in range(rows.starts[row], rows.starts[row + 1]):
        _shrink_feature(state, first_sparse + rows.indices[at], thresholds)


@helper
def _shrink_feature(state: Solution, feature: int, thresholds: np.ndarray) -> None:
    threshold = thresholds[feature, 0]
    for k in range(state.weights.shape[1]):
        value = state.unshrunk[feature, k]
        state.weights[feature, k] = value - min(max(value, -threshold), threshold)
