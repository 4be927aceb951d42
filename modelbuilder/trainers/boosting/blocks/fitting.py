"""Fits a trial on a long table.

With a random holdout, the model that is scored and the model that ships share their trees' splits, which are found
without the held-out rows. Each sets the leaves from its own rows, so the second costs little. By time they share
nothing, since the latest rows may need splits of their own.
"""

import time
from contextlib import suppress
from typing import Any

import numpy as np

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.features.weights import Weights, under
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.boosting.backend import fold_setting, forest_layout
from modelbuilder.trainers.boosting.blocks.bins import BinnedRows
from modelbuilder.trainers.boosting.blocks.growing import BlockGrower
from modelbuilder.trainers.boosting.blocks.leaves import LeafFit
from modelbuilder.trainers.boosting.inputs import FEW_LEVELS
from modelbuilder.trainers.boosting.schedule import BlockSchedule
from modelbuilder.trainers.contract import ALL_ROWS, Stopped, Trial, TrialControl, TrialResult, check_stop
from modelbuilder.trainers.objectives import objective_of

ROWS_FOR_A_LEVEL = 200  # With fewer, a category's mean labels are cross-fitted, and offsets would undo that.
_ROUNDS_BETWEEN_LEVELS = 20


class _Forest:
    """The trees that are grown on one fold's training rows, and the models that give them values."""

    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl, folds: list[int]) -> None:
        self._control, self._objective, summary = control, objective_of(arrays.summary), arrays.summary
        self._transform, self._loss, pairs = fold_setting(trial, arrays, folds[0], control)
        self._binned = binned = BinnedRows(arrays, folds[0], pairs, trial.seed + folds[0], control)
        parameters = self._loss | trial.settings["lightgbm"]
        own = {"objective": "none", "num_class": 1, "max_bin": 255, "seed": trial.seed + folds[0]}
        self.grower = BlockGrower(binned.dataset(parameters | own, control), parameters | own)
        sizes, most = summary.cardinalities, binned.encoded_count / ROWS_FOR_A_LEVEL
        large = [column for column, levels in enumerate(sizes) if FEW_LEVELS < levels <= most]
        self._codes = {column: arrays.categories[binned.rows, column] for column in large}
        labels, weights = self._labels(arrays.target[binned.rows]), arrays.weights[binned.rows]
        levels = {column: np.zeros((sizes[column], len(labels)), np.float32) for column in large}
        counts = zip(folds, (binned.training_count, len(binned.rows)), strict=False)
        self.fits = {
            fold: LeafFit(parameters, labels, weights if np.ptp(weights) else None, count, levels)
            for fold, count in counts
        }
        self._trees: list[dict[str, np.ndarray]] = []
        self._leaves = np.empty(len(binned.rows), np.uint8)

    def add_round(self, rate: float) -> None:
        guide, *others = self.fits.values()
        outputs = len(guide.labels)
        for place, (column, codes) in enumerate(self._codes.items(), 1):
            if (len(self._trees) // outputs + place) % _ROUNDS_BETWEEN_LEVELS == 0:
                for fit in self.fits.values():
                    fit.adjust_levels(column, codes)
        for fit in self.fits.values():
            fit.renew_slopes()
        for output in range(outputs):
            check_stop(self._control)
            tree = self.grower.next_tree(guide.slopes[output], guide.curvatures[output])
            self._trees.append(self._binned.place(tree, self._leaves))
            size = int(tree["leaves"][0])
            sums = guide.sums(output, self._leaves, size)
            if self.grower.may_grow:
                self.grower.judge(guide.sums(output, self._leaves, size, self.grower.block), sums)
            guide.add_tree(output, self._leaves, sums, rate)
            for fit in others:
                fit.add_tree(output, self._leaves, fit.sums(output, self._leaves, size), rate)

    def validation_scores(self, fold: int) -> np.ndarray:
        raw = self.fits[fold].scores[:, self._binned.training_count :].T
        raw = raw - raw.mean(axis=1, keepdims=True) if self._loss["objective"] == "multiclass" else raw
        return self._objective.widen(self._transform.labels(raw)).astype(np.float32, "C")

    def weights(self, fold: int, rounds: int, levels: dict[int, np.ndarray]) -> Weights:
        trees = self._trees[: rounds * self._objective.raw_outputs]
        weights = {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]}
        weights |= {"value": np.concatenate(self.fits[fold].values[: len(trees)]), "link": self._transform.to_array()}
        if levels:
            starts = np.cumsum([0, *map(len, levels.values())])[:-1]
            weights["level_lookups"] = np.column_stack([list(levels), starts]).astype(np.int64)
            weights["level_offsets"] = np.concatenate(list(levels.values()))
        return weights | vars(self._binned.inputs)

    def _labels(self, target: np.ndarray) -> np.ndarray:
        """Return the labels as [outputs, rows]."""
        if self._loss["objective"] == "multiclass":
            return np.arange(self._objective.raw_outputs)[:, None] == target
        labels = self._transform.standardised(target).reshape(len(target), -1).T
        return labels.astype(np.float32 if len(labels) == 1 else bool, "C")


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    began, objective = time.time(), objective_of(arrays.summary)
    groups = [[fold] for fold in trial.folds] if arrays.summary.by_time else [trial.folds]
    forests = [_Forest(trial, arrays, control, folds) for folds in groups]
    info: dict[str, Any] = {"set_up_seconds": time.time() - began}
    judged, validation = trial.folds[0], arrays.validation(trial.folds[0])
    target, row_weights = arrays.target[validation], arrays.weights[validation]
    schedule = BlockSchedule(trial, trees_a_fold=objective.raw_outputs, rows=len(validation))
    best_loss, scores, levels = np.inf, {}, {}
    with suppress(Stopped):
        while True:
            schedule.slowdown = forests[-1].grower.slowdown
            rate, stride = schedule.rate(), schedule.stride()
            for forest in forests:
                forest.grower.use_threads(control.threads() if trial.paced else 1)
                for _ in range(stride):
                    forest.add_round(rate)
            latest = forests[0].validation_scores(judged)
            if not np.isfinite(loss := objective.mean_loss(latest, target, row_weights)):
                raise TRAINING_DIVERGED.error(trainer=trial.trainer)
            if improved := loss < best_loss * (1 - 1e-5):
                best_loss, scores = loss, {judged: latest}
                levels = {fold: own.levels for forest in forests for fold, own in forest.fits.items()}
            schedule.advance(stride, rate, improved)
            if schedule.finished():
                break
            control.report(activity=f"{schedule.rounds:,} rounds of trees")
    if not scores:
        raise Stopped
    info |= schedule.info() | {"blocks": forests[-1].grower.blocks}
    weights = forest_layout(arrays.summary, trial.folds)
    for forest in forests:
        for fold in forest.fits:
            weights |= under(fold, forest.weights(fold, info["rounds"], levels[fold]))
    return TrialResult(scores, weights, [judged], info, fitted_all_rows=ALL_ROWS in trial.folds)
