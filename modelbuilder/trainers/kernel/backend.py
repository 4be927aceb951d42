"""Fits one Gaussian process for each fold. The first few then take in their held-out rows too, and their mean ships."""

import time
from contextlib import suppress

import numpy as np

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.features.weights import Weights, under
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, Stopped, Trial, TrialControl, TrialResult
from modelbuilder.trainers.kernel.bases import BASES
from modelbuilder.trainers.kernel.inputs import PointInputs
from modelbuilder.trainers.kernel.learning import LikenessLearner
from modelbuilder.trainers.kernel.likeness import ROUGH, SMOOTH
from modelbuilder.trainers.kernel.losses import label_model
from modelbuilder.trainers.kernel.models import Models
from modelbuilder.trainers.objectives import objective_of

MAX_SHIPPED_COST = 21_000  # Of all folds together, in waves. It is paid in every prediction.


def warm_up() -> None:
    """Nothing is compiled or loaded later."""


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    try:
        return _KernelTraining(trial, arrays, control).run()
    except np.linalg.LinAlgError as error:
        raise TRAINING_DIVERGED.error(trainer=trial.trainer) from error


class _KernelTraining:
    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl) -> None:
        self.trial, self.arrays, self.control = trial, arrays, control
        self.objective, self.inputs = objective_of(arrays.summary), PointInputs.fit(arrays)
        self.scores: dict[int, np.ndarray] = {}
        self.shipped: list[int] = []
        self.learning_seconds = 0.0

    def run(self) -> TrialResult:
        # By time, a fold and its held-out rows together still lack the latest rows.
        folds = [fold for fold in self.trial.folds if fold != ALL_ROWS or self.arrays.summary.by_time]
        weights = self.inputs.to_weights() | self.objective.to_weights()
        began, finished = time.time(), 0
        with suppress(Stopped):
            for fold in folds:
                weights |= under(fold, self._fit_fold(fold, ships_alone=ALL_ROWS in folds))
                finished += 1
                self.control.report(fraction=finished / len(folds))
        if not self.shipped:
            return TrialResult()
        fitting = time.time() - began - self.learning_seconds
        info = {"learning_seconds": self.learning_seconds / finished, "fitting_seconds": fitting / finished}
        weights |= {"shipped": np.array(self.shipped), "classes": np.array([self.objective.classes])}
        return TrialResult(self.scores, weights, list(self.scores), info, fitted_all_rows=True)

    def _fit_fold(self, fold: int, ships_alone: bool) -> Weights:
        arrays, settings, control, seed = self.arrays, self.trial.settings, self.control, self.trial.seed + fold
        training, validation = arrays.split(fold)
        rows, count = np.concatenate([training, validation]), len(training)
        points, row_weights = self.inputs.points(arrays, rows), arrays.weights[rows]
        labels = label_model(self.objective, arrays.target[rows], count, settings["logarithmic"])

        began = time.time()
        learner = LikenessLearner(self.inputs.columns, arrays.summary.numbers, settings)
        learner.learn(points[:count], labels.standardised, row_weights, seed, control)
        self.learning_seconds += time.time() - began

        likeness, noise = learner.likeness, learner.noise * settings["caution"]
        stretched, random = likeness.stretched(points), np.random.default_rng(seed)
        placed = [likeness.placed(stretched, part) for part in (SMOOTH, ROUGH)]
        bases = [
            BASES[settings["basis"]].made_for(part, placed[part][:count], size, random, control)
            for part, size in enumerate(settings["sizes"])
        ]
        models = Models(bases, likeness.variances, placed, row_weights, control)
        coefficients = {"own": models.fit(count, labels, noise)}
        has_room = not self.shipped or (len(self.shipped) + 1) * sum(each.cost for each in bases) <= MAX_SHIPPED_COST
        if fold == ALL_ROWS or (has_room and not ships_alone):
            coefficients["shipped"] = models.fit(len(rows), labels, noise) if len(validation) else coefficients["own"]
        weights = under("likeness", vars(likeness)) | {"offsets": labels.offsets, "link": labels.transform.to_array()}
        for part, basis in enumerate(bases):
            weights |= under(part, basis.to_weights() | {name: each[part] for name, each in coefficients.items()})
        if len(validation):
            parts = zip(bases, placed, coefficients["own"], strict=True)
            raw = labels.offsets + sum(basis.outputs(own[count:], weighing) for basis, own, weighing in parts)
            self.scores[fold] = self.objective.widen(labels.transform.labels(raw)).astype(np.float32)
        self.shipped += [fold] * ("shipped" in coefficients)
        return weights
