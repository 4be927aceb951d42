"""The settings that boosting tries first, and how it varies the best of them afterwards."""

import math
import random
from typing import Any

from modelbuilder.trainers.contract import DataSummary
from modelbuilder.trainers.objectives import suits_log_scale

Recipe = dict[str, Any]

# Chosen to differ, since a blend gains more from variety than from any one setting. `leaves` is a multiple of what
# suits the number of rows; `power` applies only to a skewed label.
QUICK = {"name": "quick", "leaves": 0.6, "columns": 0.6, "leaf_rows": 15, "bins": 127}
_COMBINED = {"name": "combined columns", "leaves": 0.9, "columns": 0.35, "leaf_rows": 15, "pairs": 10, "power": 1.2}
_SHALLOW = {"name": "shallow", "leaves": 0.35, "columns": 0.25, "leaf_rows": 5, "bins": 1023, "rows": 0.8, "power": 1.5}
_DEEP = {"name": "deep", "leaves": 1.7, "columns": 0.35, "leaf_rows": 10, "l2": 10, "pairs": 10, "rows": 0.8}
_BOTH = {"name": "shallow, combined", "leaves": 0.3, "columns": 0.4, "leaf_rows": 10, "pairs": 10, "power": 1}
_RANDOM = {"name": "random splits", "leaves": 1.2, "columns": 0.5, "leaf_rows": 3, "random": True, "pairs": 10}
_RANDOM_SPLITS_PAY_UP_TO = 6_000  # Rows. With more they need too many rounds.
_PAIRS_PAY_UP_TO = 1_000  # Columns. With more, the search costs more than the trees, and sees only some of them.
_DEFAULTS = {"l2": 1, "bins": 255, "rows": 1.0, "random": False, "pairs": 0, "power": 0.0}
_RANGES = {"leaves": (0.1, 5), "columns": (0.1, 1), "leaf_rows": (1, 200), "l2": (0.05, 100)}
_CHOICES = {"bins": (31, 255, 1023), "rows": (0.5, 0.8, 1.0), "pairs": (0, 10), "power": (0, 1, 1.5)}


def portfolio(losses: dict[Any, float], rows: int) -> list[Recipe]:
    """Return the recipes that follow the quick one. The losses of the first two show whether the data rewards depth."""
    depth_pays = losses.get(_COMBINED["name"], 0.0) < 0.99 * losses.get(_SHALLOW["name"], math.inf)
    recipes = [_COMBINED, _SHALLOW, _DEEP if depth_pays else _BOTH]
    return [*recipes, _RANDOM] if rows < _RANDOM_SPLITS_PAY_UP_TO else recipes


def varied(recipe: Recipe, chance: random.Random) -> Recipe:
    changed = recipe | {"name": "tuned"}
    for name, (low, high) in _RANGES.items():
        step = math.exp(chance.gauss(0, 0.12 * math.log(high / low)))
        changed[name] = round(min(high, max(low, recipe[name] * step)), 3)
    return changed | {name: chance.choice(options) for name, options in _CHOICES.items() if chance.random() < 0.25}


def settings_of(recipe: Recipe, summary: DataSummary, rows: int) -> dict[str, Any]:
    """Return the settings that the back end reads, apart from those of the schedule."""
    recipe = _DEFAULTS | recipe
    pairs = recipe["pairs"] if summary.columns <= _PAIRS_PAY_UP_TO else 0
    columns = summary.columns + pairs
    lightgbm = {
        "num_leaves": max(3, min(255, round(recipe["leaves"] * 1.3 * rows ** (1 / 3)))),
        # Few columns cannot be spared, and very many cannot all be afforded.
        "feature_fraction": min(1.0, max(recipe["columns"], 4 / columns), 300 / columns),
        "min_data_in_leaf": round(recipe["leaf_rows"]),
        "lambda_l2": recipe["l2"],
        # A leaf costs as much as all its bins, which few rows cannot fill.
        "max_bin": min(recipe["bins"], max(31, rows // 25), max(15, 100_000 // columns)),
        "extra_trees": recipe["random"],
        "bagging_fraction": recipe["rows"],
        "bagging_freq": 1 if recipe["rows"] < 1 and rows < 10_000 else 0,  # On more rows it costs more than it gives.
    }
    if summary.classes:
        lightgbm["max_delta_step"] = 4.0  # Or a class with a few rows sends leaves towards infinity.
    power = recipe["power"] if suits_log_scale(summary) else 0
    return {"recipe": recipe, "lightgbm": lightgbm, "pairs": pairs, "power": power}
