"""Makes up rows for an export, which are like the data column by column, and none of which is taken from it."""

import random
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from modelbuilder.features.naming import blurred
from modelbuilder.features.profile import ColumnProfile, Profile
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells
from modelbuilder.runtime.parsing.dates import iso_dates

ORDINARY_ROWS = 6
_COMMON_LEVELS = 20
_UNFAMILIAR = {
    "date": "2040-02-29T23:59:59",
    "category": "Never seen: ñ 未知 🙂",
    "text": "Crème brûlée, 東京 🙂 and «words» never seen",
}


def made_up_rows(rules: Sequence[ColumnRule], profile: Profile) -> list[dict[str, Any]]:
    """Return ordinary rows, one of unfamiliar values and one of blanks, each cell as the graph takes it."""
    rng, profiles = random.Random(0), profile.with_sources
    rows = [
        {rule.name: _ordinary(rule, profiles[rule.name], rng, profile.sources) for rule in rules}
        for _ in range(ORDINARY_ROWS)
    ]
    rows.append({rule.name: _unfamiliar(rule, profiles[rule.name]) for rule in rules})
    for rule in (rule for rule in rules if rule.seasons):  # The graph takes a season as its first day.
        for row in rows:
            row[rule.name] = parse_cells(rule, [row[rule.name]])[0]
    rows.append(dict.fromkeys(rule.name for rule in rules))
    return rows


def _unfamiliar(rule: ColumnRule, column: ColumnProfile) -> float | str:
    if rule.kind != "number":
        return _UNFAMILIAR.get(rule.kind, _UNFAMILIAR["text"])
    low, *_, high = column.deciles_for_others(rule.name) or [0.0, 1.0]
    return float(f"{min(high + 2 * (high - low) + 0.5, 1e300):.4g}")


def _ordinary(
    rule: ColumnRule, column: ColumnProfile, rng: random.Random, sources: Collection[str]
) -> float | str | None:
    levels = column.levels_for_others(rule.name)
    if rule.kind == "text":
        return " ".join(rng.choices(levels or ["some", "made-up", "words"], k=8))
    if rule.kind not in ("number", "date"):
        shares = dict(zip(column.levels, column.shares, strict=False))
        common = [level for level in levels if level in rule.categories or rule.name in sources][:_COMMON_LEVELS]
        return rng.choices(common, [shares[level] for level in common])[0] if common else "made up"
    deciles = column.deciles_for_others(rule.name)
    if not deciles:
        return "2000-01-01" if rule.kind == "date" else 1.0
    value = float(np.quantile(deciles, rng.random()))
    value = float(blurred(rule.kind, np.array([value]), (deciles[0], deciles[-1]))[0])
    if rule.kind == "date":
        return iso_dates(np.array([value]))[0]
    return float(round(value)) if all(decile.is_integer() for decile in column.deciles) else value
