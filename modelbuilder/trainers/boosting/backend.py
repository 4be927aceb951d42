"""Boost all folds in step. They stop at one shared round, so no fold tunes itself to its own validation rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.boosting.columns import Columns, fit_columns
from modelbuilder.trainers.boosting.forest import parse_forest
from modelbuilder.trainers.boosting.library import lightgbm
from modelbuilder.trainers.boosting.pace import Pace
from modelbuilder.trainers.boosting.pairs import NO_PAIRS, choose_pairs
from modelbuilder.trainers.contract import Stopped, Trial, TrialControl, TrialResult, check_stop
from modelbuilder.trainers.label_transform import TWO_LOGITS, LabelTransform
from modelbuilder.trainers.losses import mean_loss
from modelbuilder.trainers.weights import Weights, under

ROWS_WORTH_THREADS = 10_000
_QUIET = {"verbosity": -1, "metric": "None", "deterministic": True, "force_col_wise": True, "num_threads": 1}
_pairs_found: dict[tuple[str, int, int], np.ndarray] = {}


def warm_up() -> None:
    lightgbm.train(_QUIET, lightgbm.Dataset(np.arange(40.0)[:, None], np.arange(40.0)), 1)


@dataclass
class _Fold:
    columns: Columns
    booster: Any
    validation: np.ndarray
    link: LabelTransform

    def scores(self) -> np.ndarray:
        """Of the validation rows so far. LightGBM keeps them current, but shows them only to a metric."""
        seen = []

        def watch(predicted: np.ndarray, _: Any) -> tuple[str, float, bool]:
            seen.append(predicted.reshape(len(self.validation), -1))
            return "", 0.0, False

        self.booster.eval_valid(watch)
        return seen[0]

    def weights(self, rounds: int) -> Weights:
        forest, columns = parse_forest(self.booster.model_to_string(num_iteration=rounds)), self.columns
        inputs = {"pairs": columns.pairs, "lookups": columns.lookups, "table": columns.table}
        return forest | inputs | {"link": self.link.to_array()}


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    began = time.time()
    try:
        folds = {fold: _start_fold(trial, arrays, fold, control) for fold in trial.folds}
    except Stopped:
        return TrialResult.nothing()
    set_up_seconds = time.time() - began
    scores, info = _boost(trial, arrays, control, list(folds.values()))
    info["set_up_seconds"] = set_up_seconds
    weights = {"layout": np.array([arrays.summary.numbers, arrays.summary.classes]), "folds": np.array(trial.folds)}
    for fold, state in folds.items():
        weights |= under(fold, state.weights(info["rounds"]))
    return TrialResult(dict(zip(folds, scores, strict=True)), weights, list(folds), info)


def _start_fold(trial: Trial, arrays: TrainingArrays, fold: int, control: TrialControl) -> _Fold:
    check_stop(control)
    settings, classes = trial.settings, arrays.summary.classes
    training, validation = arrays.split(fold)
    target = arrays.target[training]
    link = LabelTransform.fit(target, classes, logarithmic=settings["power"] > 0)
    labels = target if classes else link.standardised(target)
    objective = _QUIET | _objective(settings, classes, link)
    pairs = NO_PAIRS
    if settings["pairs"]:
        key = (trial.arrays, fold, settings["pairs"])
        # In a fixed plan a trial must not depend on what its process did before.
        if key not in _pairs_found or not trial.paced:
            _pairs_found[key] = choose_pairs(
                arrays, training, labels, objective, settings["pairs"], trial.seed, control
            )
        pairs = _pairs_found[key]
    columns, matrix = fit_columns(arrays, training, pairs, trial.seed + fold)
    parameters = objective | settings["lightgbm"] | {"seed": trial.seed + fold, "feature_pre_filter": False}
    parameters["min_data_in_leaf"] = min(parameters["min_data_in_leaf"], max(1, len(training) // 20))
    parameters |= {"bin_construct_sample_cnt": 50_000, "enable_bundle": False}  # No columns are one-hot.
    if len(training) < 100:
        parameters |= {"min_data_in_bin": 1, "bagging_freq": 0}
    row_weights = arrays.weights[training]
    data = lightgbm.Dataset(matrix, labels, weight=None if np.ptp(row_weights) == 0 else row_weights, params=parameters)
    booster = lightgbm.Booster(parameters, data)
    held_out = data.create_valid(columns.matrix(arrays, validation), np.zeros(len(validation)), params=parameters)
    booster.add_valid(held_out, "validation")
    return _Fold(columns, booster, validation, link)


def _objective(settings: dict[str, Any], classes: int, link: LabelTransform) -> dict[str, Any]:
    if classes:
        return {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
    if link.log_ceiling:
        return {"objective": "tweedie", "tweedie_variance_power": settings["power"]}
    return {"objective": "huber", "alpha": 0.1} if settings["absolute"] else {"objective": "regression"}


def _scores(fold: _Fold, classes: int) -> np.ndarray:
    predicted = fold.scores()
    if classes == 2:
        clipped = np.clip(predicted, 1e-15, 1 - 1e-15)
        scores = np.log(clipped / (1 - clipped)) * TWO_LOGITS
    elif classes:
        scores = np.log(np.maximum(predicted, 1e-300))
        scores -= scores.mean(axis=1, keepdims=True)
    else:
        scores = fold.link.labels(np.log(predicted) if fold.link.log_ceiling else predicted)
    return scores.astype(np.float32)


def _boost(
    trial: Trial, arrays: TrainingArrays, control: TrialControl, folds: list[_Fold]
) -> tuple[list[np.ndarray], dict[str, Any]]:
    """Returns the scores of the best round, and what the spec needs to plan the next trial."""
    settings, classes = trial.settings, arrays.summary.classes
    rows = np.concatenate([fold.validation for fold in folds])
    target, weights = arrays.target[rows], arrays.weights[rows]
    pace = Pace(trial, trees_a_round=(classes if classes > 2 else 1) * len(folds), rows=len(rows))
    best_loss, best_scores = np.inf, []
    applied: dict[str, float] = {}
    while True:
        wanted = {"learning_rate": pace.rate()}
        if trial.paced and len(rows) > ROWS_WORTH_THREADS:
            wanted["num_threads"] = control.threads()
        stride = pace.stride()
        for fold in folds:
            if wanted != applied:
                fold.booster.reset_parameter(wanted)
            for _ in range(stride):
                fold.booster.update()
        applied = wanted
        scores = [_scores(fold, classes) for fold in folds]
        loss = mean_loss(np.concatenate(scores), target, weights, settings["absolute"])
        if not np.isfinite(loss):
            raise TRAINING_DIVERGED.error(trainer=trial.trainer)
        improved = loss < best_loss * (1 - 1e-5)
        if improved:
            best_loss, best_scores = loss, scores
        pace.advance(stride, wanted["learning_rate"], improved)
        if pace.finished() or control.should_stop():
            return best_scores, pace.summary()
        control.report(activity=f"{pace.rounds:,} rounds of trees")
