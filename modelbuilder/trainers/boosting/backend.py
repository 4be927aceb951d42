"""Boost all folds in step. They stop at one shared round, so no fold tunes itself to its own validation rows."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.trainers.arrays import Arrays
from modelbuilder.trainers.boosting.columns import Columns, fit_columns
from modelbuilder.trainers.boosting.forest import MAX_LEAVES, parse_forest
from modelbuilder.trainers.boosting.library import lightgbm
from modelbuilder.trainers.boosting.pairs import NO_PAIRS, choose_pairs
from modelbuilder.trainers.contract import Control, Fitted, Trial
from modelbuilder.trainers.link import Link
from modelbuilder.trainers.losses import mean_loss

SECONDS_TO_SAVE_A_LEAF = 2e-6
_QUIET = {"verbosity": -1, "metric": "None", "deterministic": True, "force_col_wise": True, "num_threads": 1}
_pairs_found: dict[tuple[str, int, int], np.ndarray] = {}


def warm_up() -> None:
    lightgbm.train(_QUIET, lightgbm.Dataset(np.arange(40.0)[:, None], np.arange(40.0)), 1)


@dataclass
class _Fold:
    columns: Columns
    booster: Any
    validation: np.ndarray
    link: Link

    def scores(self) -> np.ndarray:
        """Of the validation rows so far. LightGBM keeps them current, but shows them only to a metric."""
        seen = []

        def watch(predicted: np.ndarray, _: Any) -> tuple[str, float, bool]:
            seen.append(predicted.reshape(len(self.validation), -1))
            return "", 0.0, False

        self.booster.eval_valid(watch)
        return seen[0]


def fit(trial: Trial, arrays: Arrays, control: Control) -> Fitted:
    folds = {}
    for fold in trial.folds:
        if control.should_stop():
            return Fitted({}, {}, [])
        folds[fold] = _start_fold(trial, arrays, fold)
    began = time.time()
    rounds, best_round, scores, converged = _boost(trial, arrays, control, list(folds.values()))
    info = {"rounds": best_round, "converged": converged, "round_seconds": (time.time() - began) / rounds / len(folds)}
    weights = {"layout": np.array([arrays.shape.numbers, arrays.shape.classes]), "folds": np.array(trial.folds)}
    for fold, state in folds.items():
        columns = state.columns
        own = parse_forest(state.booster.model_to_string(num_iteration=best_round))
        own |= {"pairs": columns.pairs, "lookups": columns.lookups, "table": columns.table}
        weights |= {f"{fold}/{name}": array for name, array in (own | {"link": state.link.to_array()}).items()}
    return Fitted(dict(zip(folds, scores, strict=True)), weights, list(folds), info)


def _start_fold(trial: Trial, arrays: Arrays, fold: int) -> _Fold:
    settings, classes = trial.settings, arrays.shape.classes
    training, validation = arrays.split(fold)
    target = arrays.target[training]
    link = Link() if classes else Link.fit(target, settings["power"] > 0)
    labels = target if classes else link.standardised(target)
    objective = _QUIET | _objective(settings, classes, link)
    pairs = NO_PAIRS
    if settings["pairs"]:
        key = (trial.arrays, fold, settings["pairs"])
        # In a fixed plan a trial must not depend on what its process did before.
        if key not in _pairs_found or not trial.paced:
            _pairs_found[key] = choose_pairs(arrays, training, labels, objective, settings["pairs"], trial.seed)
        pairs = _pairs_found[key]
    columns, matrix = fit_columns(arrays, training, pairs, trial.seed + fold)
    parameters = objective | settings["lightgbm"] | {"seed": trial.seed + fold, "feature_pre_filter": False}
    parameters["min_data_in_leaf"] = min(parameters["min_data_in_leaf"], max(1, len(training) // 20))
    parameters["bin_construct_sample_cnt"] = 50_000
    if len(training) < 100:
        parameters |= {"min_data_in_bin": 1, "bagging_freq": 0}
    row_weights = arrays.weights[training]
    data = lightgbm.Dataset(matrix, labels, weight=None if np.ptp(row_weights) == 0 else row_weights, params=parameters)
    booster = lightgbm.Booster(parameters, data)
    held_out = data.create_valid(columns.matrix(arrays, validation), np.zeros(len(validation)), params=parameters)
    booster.add_valid(held_out, "validation")
    return _Fold(columns, booster, validation, link)


def _objective(settings: dict[str, Any], classes: int, link: Link) -> dict[str, Any]:
    if classes:
        return {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
    if link.log_ceiling:
        return {"objective": "tweedie", "tweedie_variance_power": settings["power"]}
    return {"objective": "huber", "alpha": 0.1} if settings["absolute"] else {"objective": "regression"}


def _scores(fold: _Fold, classes: int) -> np.ndarray:
    predicted = fold.scores()
    if classes == 2:
        clipped = np.clip(predicted, 1e-15, 1 - 1e-15)
        scores = np.log(clipped / (1 - clipped)) * [-0.5, 0.5]
    elif classes:
        scores = np.log(np.maximum(predicted, 1e-300))
        scores -= scores.mean(axis=1, keepdims=True)
    else:
        scores = fold.link.labels(np.log(predicted) if fold.link.log_ceiling else predicted)
    return scores.astype(np.float32)


def _boost(
    trial: Trial, arrays: Arrays, control: Control, folds: list[_Fold]
) -> tuple[int, int, list[np.ndarray], bool]:
    """Returns the rounds done, the best round, its scores, and whether more rounds had stopped helping."""
    classes, parameters = arrays.shape.classes, trial.settings["lightgbm"]
    rows = np.concatenate([fold.validation for fold in folds])
    target, weights = arrays.target[rows], arrays.weights[rows]
    leaves_a_round = parameters["num_leaves"] * (classes if classes > 2 else 1) * len(folds)
    max_rounds = min(trial.settings["rounds"], max(30, MAX_LEAVES // leaves_a_round))
    patience = 10 + 1.5 / parameters["learning_rate"]
    best_loss, best_round, best_scores = np.inf, 0, []
    rounds, stride, threads, began = 0, 1, 1, time.time()
    while True:
        if trial.paced and len(rows) > 20_000 and control.threads() != threads:
            threads = control.threads()
            for fold in folds:
                fold.booster.reset_parameter({"num_threads": threads})
        for fold in folds:
            for _ in range(stride):
                fold.booster.update()
        rounds += stride
        scores = [_scores(fold, classes) for fold in folds]
        loss = mean_loss(np.concatenate(scores), target, weights, trial.settings["absolute"])
        if not np.isfinite(loss):
            raise TRAINING_DIVERGED.error(trainer=trial.trainer)
        if loss < best_loss * (1 - 1e-5):
            best_loss, best_round, best_scores = loss, rounds, scores
        converged = rounds - best_round > patience + best_round / 10
        round_seconds = (time.time() - began) / rounds
        if trial.paced:
            stride = int(np.clip(0.15 / max(round_seconds, 1e-6), 1, min(20, 2 + rounds // 4)))
        else:
            stride = 5 if len(rows) * leaves_a_round < 2e7 else 1
        needed = stride * round_seconds + best_round * leaves_a_round * SECONDS_TO_SAVE_A_LEAF
        if converged or rounds >= max_rounds or control.should_stop() or time.time() + needed > trial.deadline:
            return rounds, best_round, best_scores, converged
        control.report(activity=f"{rounds:,} rounds of trees")
