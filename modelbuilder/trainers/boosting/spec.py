"""Chooses which boosted trees to try, at a learning rate that lets them finish in time, and writes them as ONNX."""

import random
from typing import Any

import numpy as np

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights, part_of
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.boosting.blocks import ENCODING_CELLS, MOST_BLOCKS
from modelbuilder.trainers.boosting.forest import emit_forest
from modelbuilder.trainers.boosting.inputs import ENCODED_LABELS, TreeInputs
from modelbuilder.trainers.boosting.portfolio import QUICK, Recipe, portfolio, settings_of, varied
from modelbuilder.trainers.boosting.schedule import MAX_RATE
from modelbuilder.trainers.contract import EACH_LABEL, DataSummary, OnnxTrainerSpec, SearchState, TrialProposal
from modelbuilder.trainers.objectives import Softmax, emit_labels, stored_objective

QUICK_RATE, UNTIMED_RATE, GOOD_RATE = 0.2, 0.06, 0.08
MIN_RATE = 0.02
MANY_CLASSES = 60  # Every round grows a tree for each class.
RACE_MARGIN = 1.01
_LEAST_ROUNDS = 50  # On all rows at once. In blocks, that time makes several times as many.
_USUAL_DISTANCE = 20.0
_FAR = 45.0  # A first trial that still gains at this distance, and had the time to get there, calls for large trees.
# It may be the only forest. Combined columns would slow it and blur its sharp turns, and the network finds them anyway.
_LONG: Recipe = {"name": "long", "leaves": 0.9, "columns": 0.5, "leaf_rows": 25, "l2": 10, "power": 1.2}


class BoostingSpec(OnnxTrainerSpec):
    name = "boosting"
    title = "Boosted trees"
    library = "lightgbm"
    backend = "modelbuilder.trainers.boosting.backend"
    load_seconds = 0.5
    quick_first_trial = True
    needs_text_summaries = True
    keeps_directions = True
    takes_spare_cores = True
    least_share = 0.0  # Trees gain most from more rows, so their share on a sample says little.

    def suits(self, summary: DataSummary) -> bool:
        return summary.columns > 0

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        return not summary.text_first and summary.classes <= max(MANY_CLASSES, seconds)

    def propose(self, search: SearchState) -> TrialProposal | None:
        summary, left = search.summary, search.seconds_left
        rows, done = search.rows, search.done
        recipe, proven = _next_recipe(search) if done else (QUICK, True)
        settings = settings_of(recipe, summary, rows)
        name = f"Trees, {recipe['name']}"
        if not done:
            quick = _scheduled(settings, QUICK_RATE, 0.0, 250)
            return TrialProposal(name, quick, search.first_trial_seconds(0.5, 1 / 20))
        if summary.is_long:
            settings = _for_long_table(settings, summary, large=done[0].info["distance"] > _FAR)
        distance = _distance(done, settings, rows if summary.is_long else None)
        if left is None:
            return TrialProposal(name, _scheduled(settings, UNTIMED_RATE, distance))
        seconds_at_full_rate = distance * _round_seconds(done, settings, rows) * search.fits
        set_up = done[-1].info["set_up_seconds"] * rows / done[-1].rows
        comfortable = set_up + seconds_at_full_rate / GOOD_RATE
        seconds = min(left, max(left / 4, 2.0, 4 * set_up, min(comfortable, left / 2)))
        seconds = left if left - seconds < min(seconds, comfortable) * 0.7 else seconds
        if summary.is_long and comfortable > left / 4:  # One forest at a low rate beats two at a high one.
            seconds = left
        if seconds < set_up + seconds_at_full_rate / (1.5 * MAX_RATE) and len(done) > 1 and rows <= done[-1].rows:
            return None
        # Untried settings race on the first fold, if all folds cost something and there is time left for a winner.
        if not proven and search.fits > 1 and 1.0 < comfortable < left / 2.5:
            settings = _scheduled(settings, GOOD_RATE, distance)
            return TrialProposal(f"{name} (first fold)", settings, 2 * comfortable / search.fits, folds=1, scout=True)
        least_rate = max(MIN_RATE * (1 if rows > 500 else 3), min(GOOD_RATE / 2, seconds_at_full_rate / seconds))
        return TrialProposal(name, _scheduled(settings, least_rate, distance), seconds)

    def least_seconds(self, trial: TrialRecord) -> float:
        return trial.info["set_up_seconds"] + _LEAST_ROUNDS * trial.info["round_seconds"]

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        own = settings["lightgbm"]
        gentler = {"learning_rate": own["learning_rate"] / 2, "num_leaves": min(own["num_leaves"], 15), "max_bin": 63}
        return settings | {"pairs": 0, "power": 0, "distance": 0.0, "lightgbm": own | gentler}

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        encodings = min(summary.classes, ENCODED_LABELS) + 1 if summary.objective == EACH_LABEL else 2
        columns = summary.numbers + encodings * len(summary.cardinalities) + settings["pairs"]
        histograms = 16 * columns * settings["lightgbm"]["max_bin"] * settings["lightgbm"]["num_leaves"]
        fits = len(summary.folds_to_fit())
        if settings.get("in_blocks"):
            floats = 12 * min(rows * columns, 2 * ENCODING_CELLS)
            forests = fits if summary.by_time else 1
            return (
                floats
                + forests * (rows * (3 * columns + 50) + MOST_BLOCKS * histograms)
                + fits * rows * 12 * summary.outputs
            )
        return 12 * rows * columns + fits * (rows * (columns + 24 * summary.outputs + 24) + histograms)

    def emit(self, graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
        numbers, classes = weights["layout"].tolist()
        objective, outputs = stored_objective(weights, classes), []
        for each in weights["folds"].tolist() if fold is None else [fold]:
            own = part_of(weights, each)
            matrix = TreeInputs(own["pairs"], own["lookups"], own["table"]).emit(graph, numbers)
            raw = graph.cast(emit_forest(graph, matrix, own, objective.raw_outputs), graph.precision)
            raw = graph.op("Add", raw, own["offsets"]) if "offsets" in own else raw
            raw = graph.op("Add", raw, _emit_level_offsets(graph, own)) if "level_offsets" in own else raw
            outputs.append(graph.rounded(emit_labels(graph, raw, own["link"], graph.precision)))
        mean = graph.op("Mean", *outputs)
        if isinstance(objective, Softmax) and objective.raw_outputs > 1:  # The back end knows its logits only centred.
            mean = graph.op("Sub", mean, graph.op("ReduceMean", mean, [1]))
        return objective.emit_widen(graph, mean)


def _emit_level_offsets(graph: FeatureGraph, forest: Weights) -> str:
    columns, starts = forest["level_lookups"].T
    places = graph.op("Add", graph.op("Gather", graph.categories, columns, axis=1), starts)
    return graph.op("ReduceSum", graph.op("Gather", forest["level_offsets"], places), [1], keepdims=0)


def _for_long_table(settings: dict[str, Any], summary: DataSummary, large: bool) -> dict[str, Any]:
    """Hold the trees back, and grow them in blocks, unless there are rules that only LightGBM's own leaves keep."""
    own = settings["lightgbm"]
    held_back = {
        "num_leaves": max(3, round(own["num_leaves"] * (0.8 if large else 0.4))),
        "min_data_in_leaf": 4 * own["min_data_in_leaf"],
        "lambda_l2": own["lambda_l2"] + 5,
    }
    return settings | {"lightgbm": own | held_back, "in_blocks": not summary.directions}


def _scheduled(settings: dict[str, Any], least_rate: float, distance: float, rounds: int = 10_000) -> dict[str, Any]:
    lightgbm = settings["lightgbm"] | {"learning_rate": round(least_rate, 3)}
    return settings | {"rounds": rounds, "distance": round(distance, 2), "lightgbm": lightgbm}


def _next_recipe(search: SearchState) -> tuple[Recipe, bool]:
    """Return a recipe, and whether it has earned a full trial: by being in the portfolio, or by winning its race."""
    done, begun = search.done, [settings["recipe"] for settings in search.begun]
    if search.summary.is_long and all(each["name"] != _LONG["name"] for each in begun):
        return _LONG, True
    for recipe in portfolio({trial.settings["recipe"]["name"]: trial.loss or 0.0 for trial in done}, search.rows):
        if all(recipe["name"] != each["name"] for each in begun):
            return recipe, True
    ranked = sorted(done, key=lambda trial: trial.loss or 0.0)
    scouts = [trial for trial in search.trials if trial.status == "stopped" and trial.first_fold_loss is not None]
    waiting = [trial for trial in scouts if begun.count(trial.settings["recipe"]) == 1]
    for scout in sorted(waiting, key=lambda trial: trial.first_fold_loss or 0.0)[:1]:
        if (scout.first_fold_loss or 0.0) < (ranked[0].first_fold_loss or 0.0) * RACE_MARGIN:
            return scout.settings["recipe"], True
    chance = random.Random(search.seed * 7919 + len(begun))
    return varied(chance.choice([ranked[0], *ranked[:3]]).settings["recipe"], chance), False


def _distance(done: list[TrialRecord], settings: dict[str, Any], rows: int | None) -> float:
    """Estimate the sum of learning rates that these trees need. Small or random trees add to it, as do `rows`."""

    def effort(of: dict[str, Any]) -> float:
        return (1.5 if of["lightgbm"]["extra_trees"] else 1.0) / of["lightgbm"]["num_leaves"] ** 0.6

    def needed(trial: TrialRecord) -> float:
        distance, converged = trial.info["distance"], trial.info["converged"]
        if rows:  # A first trial that the clock cut short says little of how far there is to go.
            distance = max(distance, 0 if converged else _USUAL_DISTANCE) * (rows / trial.rows) ** 0.65
        return distance * (1.2 if converged else 1.5) / effort(trial.settings)

    return float(np.median([needed(trial) for trial in done[-3:]])) * effort(settings)


def _round_seconds(done: list[TrialRecord], settings: dict[str, Any], rows: int) -> float:
    def size(of: dict[str, Any], rows: int) -> float:
        return of["lightgbm"]["num_leaves"] ** 0.5 * rows

    rates = [each.info["round_seconds"] / size(each.settings, each.rows) for each in done[-3:]]
    return float(np.median(rates)) * size(settings, rows)


SPEC = BoostingSpec()
