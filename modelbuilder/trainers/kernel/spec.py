"""Chooses which Gaussian processes to try, with as many functions as there is time for, and writes one as ONNX."""

import random
from typing import Any

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights, part_of
from modelbuilder.trainers.contract import (
    ABSOLUTE_ERROR,
    SOFTMAX,
    SQUARED_ERROR,
    DataSummary,
    OnnxTrainerSpec,
    SearchState,
    TrialProposal,
)
from modelbuilder.trainers.kernel.bases import stored_basis
from modelbuilder.trainers.kernel.inputs import PointInputs
from modelbuilder.trainers.kernel.likeness import Likeness
from modelbuilder.trainers.kernel.portfolio import Recipe, portfolio, settings_of, varied
from modelbuilder.trainers.kernel.sizes import basis_settings, first_size, largest_size
from modelbuilder.trainers.objectives import emit_labels, stored_objective
from modelbuilder.trainers.side_columns import MAX_LEVELS

WORTH_LOADING_SECONDS = 8
ROWS_A_SECOND, MOST_ROWS = 1500, 120_000  # On more, trees and networks make better use of the time.
MOST_COLUMNS, MOST_CLASSES = 300, 40
# The shares of the time left that a trial may take: with a model of its kind in the blend, and without one.
USUAL_SHARE, CHEAP_SHARE = 0.7, 1 / 12
_GROWTH = 1.6  # The time of fitting grows by this power of the number of functions.


class KernelSpec(OnnxTrainerSpec):
    name = "kernel"
    title = "Smooth surface (Gaussian process)"
    library = "scipy"
    backend = "modelbuilder.trainers.kernel.backend"
    objectives = (SQUARED_ERROR, ABSOLUTE_ERROR, SOFTMAX)
    load_seconds = 1.0
    needs_text_summaries = True

    def suits(self, summary: DataSummary) -> bool:
        return summary.columns > 0

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        few_columns = summary.columns <= MOST_COLUMNS and summary.classes <= MOST_CLASSES and not summary.text_first
        few_rows = summary.own_rows <= min(MOST_ROWS, ROWS_A_SECOND * seconds)
        return few_columns and few_rows and seconds >= WORTH_LOADING_SECONDS

    def propose(self, search: SearchState) -> TrialProposal | None:
        rows, left, recipe = search.rows, search.seconds_left, _next_recipe(search)
        size, seconds = largest_size(rows), None
        if not search.done:
            size, seconds = min(size, first_size(rows, left)), search.first_trial_seconds(3, 0.5)
        elif left is not None:
            if not search.share and recipe["name"] == "tuned":
                return None
            # A model that is much coarser than an earlier one would add nothing to it.
            least = min(size, 0.8 * max(sum(trial.settings["sizes"]) for trial in search.done))
            while _seconds(search, recipe, size) > left * (USUAL_SHARE if search.share else CHEAP_SHARE):
                if (size := int(0.9 * size)) < least:
                    return None
            seconds = 0.5 + 1.5 * _seconds(search, recipe, size)
        settings = settings_of(recipe, search.summary) | basis_settings(rows, size)
        return TrialProposal(f"Surface, {recipe['name']}", settings, seconds)

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        gentler = {"stretch": 0.0, "mix": 0.0, "freedom": 0.3, "least_noise": 0.1, "logarithmic": False}
        return settings | gentler | {"sizes": [max(2, size // 2) for size in settings["sizes"]]}

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        size, width = sum(settings["sizes"]), 2 * summary.numbers + min(MAX_LEVELS, sum(summary.cardinalities))
        return 5 * rows * (size + 5 * width + 8 * summary.outputs) + 24 * size * (size + 2048)

    def emit(self, graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
        points, outputs = PointInputs.from_weights(weights).emit(graph), []
        for each in weights["shipped"].tolist() if fold is None else [fold]:
            own = part_of(weights, each)
            terms = []
            for part, placed in enumerate(Likeness(**part_of(own, "likeness")).emit_placed(graph, points)):
                of_part = part_of(own, part)
                coefficients = of_part["shipped" if fold is None else "own"]
                terms.append(stored_basis(part, of_part).emit(graph, placed, coefficients))
            outputs.append(emit_labels(graph, graph.op("Sum", *terms, own["offsets"]), own["link"]))
        return stored_objective(weights, weights["classes"].item()).emit_widen(graph, graph.op("Mean", *outputs))


def _next_recipe(search: SearchState) -> Recipe:
    recipes, turn = portfolio(search.summary, search.rows), len(search.begun)
    if turn < len(recipes) or not search.done:
        return recipes[turn if search.done else 0]
    chance = random.Random(search.seed * 7919 + turn)
    best = sorted(search.done, key=lambda trial: trial.loss or 0.0)[:2]
    return varied(chance.choice([best[0], *best]).settings["recipe"], chance)


def _seconds(search: SearchState, recipe: Recipe, size: int) -> float:
    """Estimate a trial's time from that of the latest one."""
    latest = search.done[-1]
    learning = latest.info["learning_seconds"] * recipe["steps"] / latest.settings["steps"]
    fitting = latest.info["fitting_seconds"] * (size / sum(latest.settings["sizes"])) ** _GROWTH
    return float(search.fits * (learning + fitting * search.rows / latest.rows))


SPEC = KernelSpec()
