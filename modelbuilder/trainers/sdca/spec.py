"""Which linear models to try, and how one goes into ONNX."""

from typing import Any

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.tensors import FeatureTensors
from modelbuilder.trainers.contract import DataSummary, SearchState, TrainerSpec, TrialProposal
from modelbuilder.trainers.label_transform import TWO_LOGITS, LabelTransform
from modelbuilder.trainers.sdca.encoding import MAX_LEVEL_WEIGHTS, Encoding, own_numbers
from modelbuilder.trainers.weights import Weights

# L2 in units of 1/rows, from strong to weak. A trial walks its path on the first fold until the score turns.
_TABLE_PATH = [300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1]
_TEXT_PATHS = {"log_loss": [0.3, 0.1, 0.03, 0.01], "other": [4.0, 2.0, 1.0, 0.5, 0.25, 0.12]}
_LOSS_NAMES = {
    "squared_error": "least squares",
    "huber": "robust",
    "log_loss": "logistic",
    "squared_hinge": "squared hinge",
}
_QUICK_WORK = 30_000_000  # Multiplications in a pass, above which the first model is validated on one fold only.
_OUTCLASSED = 1.05  # A linear model whose loss is this much above the best will not catch up by tuning.


class SdcaSpec(TrainerSpec):
    name = "sdca"
    title = "Linear (SDCA)"
    library = "numba"
    backend = "modelbuilder.trainers.sdca.backend"
    load_seconds = 0.8
    parallel_trials = False  # It spreads its folds over threads.

    def propose(self, search: SearchState) -> TrialProposal | None:
        plan = _plan(search)
        step = max((settings["step"] for settings in search.begun), default=-1) + 1
        return plan[step] if step < len(plan) and not (step and _outclassed(search)) else None

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {**settings, "l2": [max(settings["l2"]) * 3], "one_thread": True}

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        columns = own_numbers(summary) + len(summary.cardinalities)
        levels = min(32 * own_numbers(summary) + sum(summary.cardinalities), MAX_LEVEL_WEIGHTS // summary.outputs)
        matrix = 32 * rows * columns + (16 * summary.ngram_entries * rows // summary.rows if columns else 0)
        weights = 4 * (own_numbers(summary) + levels + summary.ngrams) * (summary.outputs + 7)
        return matrix + 8 * weights + rows * (12 * summary.outputs + 100)

    def emit(self, graph: Graph, features: FeatureTensors, weights: Weights, fold: int | None) -> str:
        model = f"fold-{fold}" if fold is not None and f"fold-{fold}" in weights else "mean"
        terms = Encoding.from_weights(weights).emit(graph, features, weights[model].astype(np.float32))
        scores = graph.op("Sum", *terms, weights[f"{model}-intercept"])
        if weights["classes"].item() == 2:
            return graph.op("Mul", scores, TWO_LOGITS)
        return scores if weights["classes"].item() else LabelTransform.from_array(weights["link"]).emit(graph, scores)


def _plan(search: SearchState) -> list[TrialProposal]:
    summary = search.summary
    if not summary.classes:
        losses = ["squared_error", "huber"] if search.metric == "mae" else ["squared_error"]
    else:
        losses = ["squared_hinge", "log_loss"] if summary.text_first else ["log_loss"]
    work = (summary.ngram_entries / summary.rows + 2 * summary.numbers + len(summary.cardinalities) + 20) * (
        summary.outputs + 4
    )
    one_fold = work * search.rows > _QUICK_WORK and search.seconds_left is not None

    first = {"step": 0, "loss": losses[0], "l2": [1.0 if summary.text_first else 10.0], "tolerance": 0.03, "passes": 6}
    plan = [TrialProposal(f"Linear, {_LOSS_NAMES[losses[0]]}", first, folds=1 if one_fold else None)]
    for step, loss in enumerate(losses, 1):
        path = _TEXT_PATHS.get(loss, _TEXT_PATHS["other"]) if summary.text_first else _TABLE_PATH
        tolerance = 0.02 if summary.text_first else 0.002
        settings = {"step": step, "loss": loss, "l2": path, "tolerance": tolerance, "passes": 30}
        plan.append(TrialProposal(f"Linear, {_LOSS_NAMES[loss]}, tuned", settings))
    return plan


def _outclassed(search: SearchState) -> bool:
    own = [trial.loss for trial in search.trials if trial.loss is not None]
    if search.summary.text_first or not own or search.best_loss is None:
        return False
    return min(own) > _OUTCLASSED * search.best_loss


SPEC = SdcaSpec()
