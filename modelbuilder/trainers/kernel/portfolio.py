"""The settings that the Gaussian process tries first, and how it varies the best of them afterwards.

`freedom`, `stretch` and `mix` say how far the likeness may stray from treating all columns alike. `detail` is where the
rough part's scale starts. `caution` multiplies the noise, to allow for what the basis cannot express.
"""

import random
from typing import Any

from modelbuilder.trainers.contract import DataSummary
from modelbuilder.trainers.kernel.sizes import FEW_ROWS
from modelbuilder.trainers.objectives import suits_log_scale

Recipe = dict[str, Any]

_BENT = {"name": "bent", "steps": 60, "freedom": 0.7, "stretch": 0.5, "mix": 0.0, "detail": 2.0, "caution": 1.25}
_PLAIN = _BENT | {"name": "plain", "freedom": 0.5, "stretch": 0.0}
_MIXED = _BENT | {"name": "mixed columns", "steps": 100, "freedom": 1.1, "stretch": 0.3, "mix": 0.3, "detail": 4.0}
_DETAILED = {
    "name": "detailed",
    "steps": 150,
    "freedom": 1.2,
    "stretch": 0.5,
    "mix": 1.0,
    "detail": 4.0,
    "caution": 0.6,
}
_QUICK = _DETAILED | {"name": "quick", "steps": 60, "caution": 1.0}
_VARIED = ("freedom", "stretch", "mix", "detail", "caution")


def portfolio(summary: DataSummary, rows: int) -> list[Recipe]:
    if rows >= FEW_ROWS:
        return [_QUICK, _DETAILED]
    return [_PLAIN, _BENT, _MIXED] if summary.classes else [_BENT, _PLAIN, _MIXED]


def varied(recipe: Recipe, chance: random.Random) -> Recipe:
    changed = {name: round(min(8.0, recipe[name] * 2 ** chance.uniform(-0.7, 0.7)), 3) for name in _VARIED}
    return recipe | changed | {"name": "tuned"}


def settings_of(recipe: Recipe, summary: DataSummary) -> dict[str, Any]:
    """Return the settings that the back end reads, apart from those of the basis."""
    settings = recipe | {"recipe": recipe, "logarithmic": suits_log_scale(summary), "least_noise": 0.0}
    if summary.classes:  # Their labels jump from 0 to 1, which a likeness with a free hand would learn by heart.
        settings |= {"stretch": 0.4 * recipe["stretch"], "least_noise": 0.1}
    return settings
