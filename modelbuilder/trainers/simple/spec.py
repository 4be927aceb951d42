"""Chooses which simple models to try, and writes one as ONNX."""

from typing import Any

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights
from modelbuilder.scenarios.simple import MOST_CLASSES, SIMPLE_TRAINER
from modelbuilder.trainers.contract import (
    ABSOLUTE_ERROR,
    SOFTMAX,
    SQUARED_ERROR,
    DataSummary,
    OnnxTrainerSpec,
    SearchState,
    TrialProposal,
)
from modelbuilder.trainers.objectives import stored_objective
from modelbuilder.trainers.simple.page import stored_page

_NAMES = {False: "Simple, points", True: "Simple, factors"}
_WORTH_MORE_ROWS = 1.5
_BYTES_A_ROW = 3_500  # For the columns on its shortlist.


class SimpleSpec(OnnxTrainerSpec):
    name = SIMPLE_TRAINER
    title = "Simple"
    library = "scipy"
    backend = "modelbuilder.trainers.simple.backend"
    objectives = (SQUARED_ERROR, ABSOLUTE_ERROR, SOFTMAX)
    load_seconds = 0.5
    parallel_trials = False
    keeps_directions = True
    stands_alone = True

    def suits(self, summary: DataSummary) -> bool:
        has_columns = bool(summary.details.get("curves") or summary.cardinalities)
        return has_columns and not summary.text_first and summary.classes <= MOST_CLASSES

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        return False

    def propose(self, search: SearchState) -> TrialProposal | None:
        """Try points and, for a label like a price, factors. Then give the better form more rows, if there are any."""
        ended = (each for each in search.trials if each.status == "failed" or len(each.folds) == search.summary.folds)
        tried = [trial.settings["multiplies"] for trial in ended]
        forms = [each for each in (True, False)[not search.summary.skewed_label :] if each not in tried]
        may_grow = search.done and search.seconds_left is not None  # Without a clock, the first trial had all it may.
        if not forms and may_grow and search.rows > _WORTH_MORE_ROWS * max(trial.rows for trial in search.trials):
            forms = [min(search.done, key=lambda trial: trial.loss or 0.0).settings["multiplies"]]
        return TrialProposal(_NAMES[forms[0]], {"multiplies": forms[0]}) if forms else None

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {"multiplies": False}

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        return rows * (_BYTES_A_ROW + 8 * summary.columns + 80 * summary.outputs)

    def emit(self, graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
        objective = stored_objective(weights, weights["classes"].item())
        return objective.emit_widen(graph, stored_page(weights, fold).emit(graph))


SPEC = SimpleSpec()
