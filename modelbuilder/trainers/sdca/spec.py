"""Chooses which linear models to try, and writes one as ONNX."""

from dataclasses import fields
from typing import Any

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights
from modelbuilder.trainers.contract import DataSummary, OnnxTrainerSpec, SearchState, TrialProposal
from modelbuilder.trainers.objectives import (
    AbsoluteError,
    EachLabel,
    Softmax,
    SquaredError,
    emit_labels,
    stored_objective,
)
from modelbuilder.trainers.sdca.emphasis import emit_lengths
from modelbuilder.trainers.sdca.inputs import MAX_LEVEL_WEIGHTS, LinearInputs

# L2 in units of 1/rows, from strong to weak. A trial walks its path on the first fold until the score turns.
_TABLE_PATH = [300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1]
_TEXT_PATHS = {"log_loss": [0.3, 0.1, 0.03, 0.01], "other": [4.0, 2.0, 1.0, 0.5, 0.25, 0.12]}
_EMPHASIS_PATH = [4.0, 1.0, 0.25]
# The solver's losses to try for each objective, with the names that users see.
_TABLE_LOSSES = {
    SquaredError.name: {"squared_error": "least squares"},
    AbsoluteError.name: {"squared_error": "least squares", "huber": "robust"},
    Softmax.name: {"log_loss": "logistic"},
    EachLabel.name: {"log_loss": "logistic"},
}
_OF_TEXT_CLASSES = {"squared_hinge": "squared hinge", "log_loss": "logistic"}
_TEXT_LOSSES = _TABLE_LOSSES | {Softmax.name: _OF_TEXT_CLASSES, EachLabel.name: _OF_TEXT_CLASSES}
_QUICK_WORK = 30_000_000  # Multiplications in a pass, above which the first model is validated on one fold only.
_OUTCLASSED = 1.05  # A linear model whose loss is this much above the best will not catch up by tuning.


class SdcaSpec(OnnxTrainerSpec):
    name = "sdca"
    title = "Linear (SDCA)"
    library = "numba"
    backend = "modelbuilder.trainers.sdca.backend"
    load_seconds = 0.8
    quick_first_trial = True
    keeps_directions = True
    parallel_trials = False  # It spreads its folds over threads.

    def propose(self, search: SearchState) -> TrialProposal | None:
        plan = _plan(search)
        step = max((settings["step"] for settings in search.begun), default=-1) + 1
        return plan[step] if step < len(plan) and not (step and _outclassed(search)) else None

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {**settings, "l2": [max(settings["l2"]) * 3], "one_thread": True}

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        columns = summary.own_numbers + len(summary.cardinalities)
        levels = min(32 * summary.own_numbers + sum(summary.cardinalities), MAX_LEVEL_WEIGHTS // summary.outputs)
        matrix = 32 * rows * columns + (16 * summary.ngram_entries * rows // summary.rows if columns else 0)
        matrix += 32 * summary.ngram_entries * rows // summary.rows if settings.get("emphasis") else 0
        weights = 4 * (summary.own_numbers + levels + summary.ngrams) * (summary.outputs + 7)
        return matrix + 8 * weights + rows * (12 * summary.outputs + 100)

    def emit(self, graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
        model = f"fold-{fold}" if fold is not None and f"fold-{fold}" in weights else "mean"
        inputs = LinearInputs(*(weights[field.name] for field in fields(LinearInputs)))
        lengths = emit_lengths(graph, weights[f"{model}-emphasis"]) if f"{model}-emphasis" in weights else None
        terms = inputs.emit(graph, weights[model].astype(graph.precision), lengths)
        raw = graph.op("Sum", *terms, weights[f"{model}-intercept"].astype(graph.precision))
        objective = stored_objective(weights, weights["classes"].item())
        return objective.emit_widen(graph, graph.rounded(emit_labels(graph, raw, weights["link"], graph.precision)))


def _plan(search: SearchState) -> list[TrialProposal]:
    summary = search.summary
    titles = (_TEXT_LOSSES if summary.text_first else _TABLE_LOSSES)[summary.objective]
    losses = list(titles)
    entries = summary.ngram_entries / summary.rows + 2 * summary.numbers + len(summary.cardinalities)
    work = (entries + 20) * (summary.outputs + 4)
    one_fold = work * search.rows > _QUICK_WORK and search.seconds_left is not None

    first = {"step": 0, "loss": losses[0], "l2": [1.0 if summary.text_first else 10.0], "tolerance": 0.03, "passes": 6}
    plan = [TrialProposal(f"Linear, {titles[losses[0]]}", first, folds=1 if one_fold else None)]
    for step, loss in enumerate(losses, 1):
        path = _TEXT_PATHS.get(loss, _TEXT_PATHS["other"]) if summary.text_first else _TABLE_PATH
        tolerance = 0.02 if summary.text_first else 0.002
        settings = {"step": step, "loss": loss, "l2": path, "tolerance": tolerance, "passes": 30}
        plan.append(TrialProposal(f"Linear, {titles[loss]}, tuned", settings))
    if summary.text_first and summary.objective == Softmax.name and summary.ngrams:
        settings = plan[1].settings | {"step": len(plan), "l2": _EMPHASIS_PATH, "emphasis": True}
        plan.append(TrialProposal("Linear, on telling n-grams", settings))
    return plan


def _outclassed(search: SearchState) -> bool:
    own_best = min((trial.loss for trial in search.trials if trial.loss is not None), default=0.0)
    return not search.summary.text_first and search.best_loss is not None and own_best > _OUTCLASSED * search.best_loss


SPEC = SdcaSpec()
