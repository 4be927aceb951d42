"""Finds columns that add up to the label. They stay in: any of them, or none, may be unknown for new rows."""

from itertools import combinations

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import random_sample
from modelbuilder.data.selecting.checks.giveaways import ROUNDING
from modelbuilder.data.selecting.checks.ranges import FEWEST_ROWS
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import checks

_SAMPLE_ROWS = 1_000
_MOST_TERMS = 6
_COLUMNS_SUMMED = 150


def report_sums(draft: ExamplesDraft, known_leaks: set[str | None]) -> None:
    inputs = [each for each in draft.inputs if each.name not in known_leaks]
    numbers = [each for each in inputs if each.kind == "number"]
    if not draft.predicts_number or len(numbers) < 2:
        return
    sample = random_sample(len(draft.rows), _SAMPLE_ROWS if len(inputs) < 500 else _SAMPLE_ROWS // 2)
    rows, target = draft.rows[sample], draft.target[sample]
    if len(rows) >= FEWEST_ROWS and np.ptp(target) and (names := _summing_to(target, numbers, rows)):
        fixes = [
            Fix(label=words, patch={"columns": {name: {"role": role} for name in names}})
            for words, role in (("Leave them out", "ignore"), ("Keep them", "input"))
        ]
        answered = all(draft.dataset.choices[name].role == "input" for name in names)
        wording = {"column": names[0], "names": names, "label": draft.label.name, "rows": draft.first_row_numbers()}
        draft.add(checks.SUM_LEAKS, fixes=fixes[: 2 - answered], severity="note" if answered else None, **wording)


def _summing_to(target: np.ndarray, columns: list[Column], rows: np.ndarray) -> list[str]:
    """Return the names of a few columns that, added or subtracted, give the label."""
    table = np.nan_to_num(np.array([column.numbers(rows) for column in columns]).T).clip(-1e100, 1e100)
    centred, y = table - table.mean(axis=0), target - target.mean()
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    likeliest = np.argsort(-np.abs(y @ centred))[: min(_COLUMNS_SUMMED, len(rows) // 3)]
    design = np.column_stack([table[:, likeliest], np.ones(len(rows))])
    scale = np.maximum(np.abs(design).max(axis=0), 1e-100)
    close = np.ones(len(rows), bool)
    for _ in range(3):  # Rows that break the rule would blur the slopes.
        scaled = design[close] / scale
        gram = scaled.T @ scaled + 1e-9 * np.eye(len(scale))
        slopes = np.linalg.solve(gram, scaled.T @ target[close]) / scale
        errors = np.abs(design @ slopes - target)
        close = errors <= np.quantile(errors, 0.9)
    spread = np.mean(np.abs(target - np.median(target)))
    if np.median(errors) > 0.02 * spread:
        return []
    # Columns that are sums of each other share the slopes, so the terms are sought among the largest.
    effect = np.abs(slopes[:-1]) * table[:, likeliest].std(axis=0)
    ranked = [place for place in np.argsort(-effect)[:8] if effect[place] > 1e-4 * spread]
    for count in range(2, min(len(ranked), _MOST_TERMS + 2) + 1):
        for places in combinations(ranked, count):
            terms = design[:, places]
            rest = target - terms @ np.sign(slopes[list(places)])
            if np.mean(np.abs(rest - np.median(rest)) <= max(ROUNDING * spread, min(0.011, 0.02 * spread))) >= 0.95:
                return [columns[place].name for place in sorted(likeliest[list(places)])]
    return []
