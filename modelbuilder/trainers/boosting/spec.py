"""Which boosted trees to try, and at what learning rate they will finish in their time."""

import random
from typing import Any

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.tensors import FeatureTensors
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.boosting.emit import emit_trees
from modelbuilder.trainers.boosting.forest import MAX_LEAVES
from modelbuilder.trainers.boosting.portfolio import PORTFOLIO, settings_of, varied
from modelbuilder.trainers.contract import Proposal, Shape, Situation, TrainerSpec

QUICK_RATE, UNTIMED_RATE, GOOD_RATE = 0.2, 0.06, 0.08
MIN_RATE, MAX_RATE = 0.02, 0.35
MANY_CLASSES = 60  # Every round grows a tree for each class.
RACE_MARGIN = 1.01


class BoostingSpec(TrainerSpec):
    name = "boosting"
    title = "Boosted trees"
    library = "lightgbm"
    backend = "modelbuilder.trainers.boosting.backend"
    load_seconds = 0.5
    needs_text_summaries = True

    def suits(self, shape: Shape) -> bool:
        return shape.numbers + len(shape.cardinalities) > 0

    def by_default(self, shape: Shape, seconds: float) -> bool:
        return not shape.text_first and shape.classes <= max(MANY_CLASSES, seconds)

    def propose(self, situation: Situation) -> Proposal | None:
        shape, left = situation.shape, situation.seconds_left
        rows = situation.rows
        done = [trial for trial in situation.trials if trial.status == "done"]
        recipe, proven = _next_recipe(situation, done) if done else (PORTFOLIO[0], True)
        settings = settings_of(recipe, shape, rows, situation.metric == "mae")
        name = f"Trees, {recipe['name']}"
        if not done:
            return Proposal(name, _at_rate(settings, QUICK_RATE, 300), None if left is None else max(0.5, left / 15))
        if left is None:
            return Proposal(name, _at_rate(settings, UNTIMED_RATE))
        work, least_rate = _work(done, settings, shape, rows)
        seconds = min(left, max(left / 4, 2.0, min(work / GOOD_RATE, left * 0.8)))
        seconds = left if left - seconds < seconds / 2 else seconds
        if work / seconds > MAX_RATE and len(done) > 1:
            return None
        settings = _at_rate(
            settings, min(MAX_RATE, max(MIN_RATE * (1 if rows > 500 else 3), least_rate, work / seconds))
        )
        # Untried settings race on the first fold, unless all folds cost next to nothing.
        if not proven and shape.folds > 1 and work / settings["lightgbm"]["learning_rate"] > 1.5:
            return Proposal(f"{name} (first fold)", settings, seconds / shape.folds, folds=1, scout=True)
        return Proposal(name, settings, seconds)

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        own = settings["lightgbm"]
        gentler = {"learning_rate": own["learning_rate"] / 2, "num_leaves": min(own["num_leaves"], 15), "max_bin": 63}
        return settings | {"pairs": 0, "power": 0, "lightgbm": own | gentler}

    def memory_bytes(self, shape: Shape, settings: dict[str, Any], rows: int) -> int:
        columns = shape.numbers + 2 * len(shape.cardinalities) + settings["pairs"]
        histograms = 16 * columns * settings["lightgbm"]["max_bin"] * settings["lightgbm"]["num_leaves"]
        return 12 * rows * columns + shape.folds * (rows * (columns + 24 * shape.outputs + 24) + histograms)

    def emit(self, graph: Graph, features: FeatureTensors, weights: dict[str, np.ndarray], fold: int | None) -> str:
        return emit_trees(graph, features, weights, fold)


def _at_rate(settings: dict[str, Any], rate: float, rounds: int = 10_000) -> dict[str, Any]:
    return settings | {"rounds": rounds, "lightgbm": settings["lightgbm"] | {"learning_rate": round(rate, 4)}}


def _next_recipe(situation: Situation, done: list[TrialRecord]) -> tuple[dict[str, Any], bool]:
    """A recipe, and whether it has earned a full trial: by being in the portfolio, or by winning its race."""
    begun = [trial.settings["recipe"] for trial in situation.trials] + [each["recipe"] for each in situation.running]
    for recipe in PORTFOLIO[1:]:
        if all(recipe["name"] != each["name"] for each in begun):
            return recipe, True
    ranked = sorted(done, key=lambda trial: trial.loss or 0.0)
    bar = min(trial.first_fold_loss or 0.0 for trial in done) * RACE_MARGIN
    for trial in situation.trials:
        recipe = trial.settings["recipe"]
        if trial.status == "stopped" and (trial.first_fold_loss or np.inf) < bar and begun.count(recipe) == 1:
            return recipe, True
    chance = random.Random(situation.seed * 7919 + len(begun))
    return varied(chance.choice([ranked[0], *ranked[:3]]).settings["recipe"], chance), False


def _work(done: list[TrialRecord], settings: dict[str, Any], shape: Shape, rows: int) -> tuple[float, float]:
    """The seconds to converge at a learning rate of 1, and the lowest rate at which the forest stays within its size.

    Rounds needed fall in step with the rate, so earlier trials tell how far this one must travel.
    """
    distances, costs = [], []
    leaves = settings["lightgbm"]["num_leaves"]
    for trial in done:
        earlier, info = trial.settings["lightgbm"], trial.info
        smaller = (earlier["num_leaves"] / leaves) ** 0.5
        distances.append(info["rounds"] * earlier["learning_rate"] * (1.2 if info["converged"] else 1.4) * smaller)
        costs.append(info["round_seconds"] / smaller * rows / trial.rows)
    distance = float(np.median(distances))
    trees = shape.folds * (shape.classes if shape.classes > 2 else 1)
    return distance * float(np.median(costs[-3:])) * shape.folds, distance * leaves * trees / MAX_LEAVES


SPEC = BoostingSpec()
