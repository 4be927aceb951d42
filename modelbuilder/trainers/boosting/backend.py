"""Boosts all folds in step. They stop at one shared round, so no fold tunes itself to its own validation rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.features.weights import Weights, under
from modelbuilder.trainers import contract
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.boosting.forest import parse_forest
from modelbuilder.trainers.boosting.inputs import TreeInputs, fit_inputs
from modelbuilder.trainers.boosting.label_loss import LabelLoss
from modelbuilder.trainers.boosting.library import lightgbm
from modelbuilder.trainers.boosting.pairs import NO_PAIRS, choose_pairs
from modelbuilder.trainers.boosting.schedule import BoostingSchedule
from modelbuilder.trainers.contract import (
    ALL_ROWS,
    DataSummary,
    Trial,
    TrialControl,
    TrialResult,
    check_stop,
    shipped_folds,
)
from modelbuilder.trainers.objectives import LabelTransform, Objective, objective_of

ROWS_WORTH_THREADS = 10_000
QUIET = {"verbosity": -1, "metric": "None", "deterministic": True, "force_col_wise": True, "num_threads": 1}
_pairs_found: dict[tuple[str, int, int], np.ndarray] = {}


def warm_up() -> None:
    lightgbm.train(QUIET, lightgbm.Dataset(np.arange(40.0)[:, None], np.arange(40.0)), 1)


@dataclass
class _FoldBooster:
    inputs: TreeInputs
    booster: Any
    validation: np.ndarray
    transform: LabelTransform
    lightgbm_loss: str
    label_loss: LabelLoss | None

    def scores(self, objective: Objective) -> np.ndarray:
        """Return the validation rows' scores so far. LightGBM keeps them current, but shows them only to a metric."""
        seen = []

        def watch(predicted: np.ndarray, _: Any) -> tuple[str, float, bool]:
            seen.append(predicted.reshape(len(self.validation), -1))
            return "", 0.0, False

        self.booster.eval_valid(watch)
        raw = seen[0] + self.label_loss.offsets if self.label_loss else _raw_outputs(seen[0], self.lightgbm_loss)
        return objective.widen(self.transform.labels(raw)).astype(np.float32, "C")

    def weights(self, rounds: int) -> Weights:
        forest = parse_forest(self.booster.model_to_string(num_iteration=rounds))
        offsets = {"offsets": self.label_loss.offsets} if self.label_loss else {}
        return forest | vars(self.inputs) | offsets | {"link": self.transform.to_array()}


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    if trial.settings.get("in_blocks"):
        from modelbuilder.trainers.boosting.blocks import fitting  # Only long tables wait for numba.

        return fitting.fit(trial, arrays, control)
    began = time.time()
    folds = {fold: _start_fold(trial, arrays, fold, control) for fold in trial.folds}
    set_up = {"set_up_seconds": time.time() - began}
    scores, info = _boost(trial, arrays, control, folds)
    weights = forest_layout(arrays.summary, trial.folds)
    for fold, booster in folds.items():
        weights |= under(fold, booster.weights(info["rounds"]))
    return TrialResult(scores, weights, list(scores), info | set_up, fitted_all_rows=ALL_ROWS in folds)


def forest_layout(summary: DataSummary, folds: list[int]) -> Weights:
    """Return the weights that are no one fold's."""
    layout = {"layout": np.array([summary.numbers, summary.classes]), "folds": np.array(shipped_folds(folds))}
    return layout | objective_of(summary).to_weights()


def fold_setting(
    trial: Trial, arrays: TrainingArrays, fold: int, control: TrialControl
) -> tuple[LabelTransform, dict[str, Any], np.ndarray]:
    """Return the scale of a fold's label, LightGBM's parameters for its loss, and its pairs of columns."""
    check_stop(control)
    settings, objective, training = trial.settings, objective_of(arrays.summary), arrays.split(fold)[0]
    transform = objective.label_transform(arrays.target[training], logarithmic=settings["power"] > 0)
    common = QUIET | _lightgbm_loss(objective, settings["power"] if transform.log_ceiling else 0)
    pairs = NO_PAIRS
    if settings["pairs"]:
        key = (trial.arrays, fold, settings["pairs"])
        # In a fixed plan a trial must not depend on what its process did before.
        if key not in _pairs_found or not trial.paced:
            labels = transform.standardised(arrays.target[training])
            _pairs_found[key] = choose_pairs(trial, arrays, control, training, labels, common)
        pairs = _pairs_found[key]
    return transform, common, pairs


def _start_fold(trial: Trial, arrays: TrainingArrays, fold: int, control: TrialControl) -> _FoldBooster:
    settings, objective = trial.settings, objective_of(arrays.summary)
    transform, common, pairs = fold_setting(trial, arrays, fold, control)
    training, validation = arrays.split(fold)
    labels = transform.standardised(arrays.target[training])
    inputs, matrix = fit_inputs(arrays, training, pairs, trial.seed + fold)
    parameters = common | settings["lightgbm"] | {"seed": trial.seed + fold, "feature_pre_filter": False}
    parameters["min_data_in_leaf"] = min(parameters["min_data_in_leaf"], max(1, len(training) // 20))
    parameters |= {"bin_construct_sample_cnt": 50_000, "enable_bundle": False}  # No columns are one-hot.
    if len(training) < 100:
        parameters |= {"min_data_in_bin": 1, "bagging_freq": 0}
    if directions := arrays.summary.directions:
        parameters["monotone_constraints"] = [directions.get(place, 0) for place in range(matrix.shape[1])]
    row_weights = arrays.weights[training]
    label_loss = LabelLoss(labels, row_weights) if objective.name == contract.EACH_LABEL else None
    given = {} if label_loss else {"label": labels, "weight": None if np.ptp(row_weights) == 0 else row_weights}
    data = lightgbm.Dataset(matrix, params=parameters, **given)
    booster = lightgbm.Booster(parameters, data)
    if len(validation):
        held_out = data.create_valid(inputs.matrix(arrays, validation), np.zeros(len(validation)), params=parameters)
        booster.add_valid(held_out, "validation")
    return _FoldBooster(inputs, booster, validation, transform, str(common["objective"]), label_loss)


def _lightgbm_loss(objective: Objective, tweedie_power: float) -> dict[str, Any]:
    tweedie = {"objective": "tweedie", "tweedie_variance_power": tweedie_power}
    multiclass = {"objective": "multiclass", "num_class": objective.raw_outputs}
    losses: dict[str, dict[str, Any]] = {
        contract.SQUARED_ERROR: tweedie if tweedie_power else {"objective": "regression"},
        contract.ABSOLUTE_ERROR: {"objective": "huber", "alpha": 0.1},
        contract.SOFTMAX: {"objective": "binary"} if objective.raw_outputs == 1 else multiclass,
        contract.EACH_LABEL: multiclass | {"objective": "custom"},
    }
    return losses[objective.name]


def _raw_outputs(predicted: np.ndarray, lightgbm_loss: str) -> np.ndarray:
    """Undo the step by which LightGBM turns the sums of its trees into predictions."""
    if lightgbm_loss == "binary":
        clipped = np.clip(predicted, 1e-15, 1 - 1e-15)
        return np.log(clipped / (1 - clipped))
    if lightgbm_loss == "multiclass":
        logits = np.log(np.maximum(predicted, 1e-300))
        return logits - logits.mean(axis=1, keepdims=True)
    return np.log(predicted) if lightgbm_loss == "tweedie" else predicted


def _boost(
    trial: Trial, arrays: TrainingArrays, control: TrialControl, folds: dict[int, _FoldBooster]
) -> tuple[dict[int, np.ndarray], dict[str, Any]]:
    """Return the scores of the best round, and what the spec needs to plan the next trial."""
    objective = objective_of(arrays.summary)
    rows = np.concatenate([fold.validation for fold in folds.values()])
    target, weights = arrays.target[rows], arrays.weights[rows]
    schedule = BoostingSchedule(trial, trees_a_fold=objective.raw_outputs, rows=len(rows))
    best_loss, best_scores = np.inf, {}
    applied: dict[str, float] = {}
    while True:
        wanted = {"learning_rate": schedule.rate()}
        if trial.paced and len(rows) > ROWS_WORTH_THREADS:
            wanted["num_threads"] = control.threads()
        stride = schedule.stride()
        for fold in folds.values():
            if wanted != applied:
                fold.booster.reset_parameter(wanted)
            for _ in range(stride):
                fold.booster.update(fobj=fold.label_loss)
        applied = wanted
        scores = {number: fold.scores(objective) for number, fold in folds.items() if number != ALL_ROWS}
        loss = objective.mean_loss(np.concatenate(list(scores.values())), target, weights)
        if not np.isfinite(loss):
            raise TRAINING_DIVERGED.error(trainer=trial.trainer)
        improved = loss < best_loss * (1 - 1e-5)
        if improved:
            best_loss, best_scores = loss, scores
        schedule.advance(stride, wanted["learning_rate"], improved)
        if schedule.finished() or control.should_stop():
            return best_scores, schedule.info()
        control.report(activity=f"{schedule.rounds:,} rounds of trees")
