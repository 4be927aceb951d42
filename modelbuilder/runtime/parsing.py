"""New cells as the values that a model takes, with the rows that stay in doubt marked and the problems noted."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .cells import ColumnRule, cell_text, means_missing, parse_cells
from .clues import Clues, signs
from .notices import Notices
from .settling import Origin, Settled, settle_by_clues

_OPTIONS = {"number": "decimal (--decimal)", "date": "date_order (--date-order)"}
IN_DOUBT = {
    "number": "no prediction, because the mark could be for decimals or for thousands. "
    f"Give the decimal mark with the option {_OPTIONS['number']}",
    "date": "no prediction, because the day or the month could come first. "
    f"Give the order with the option {_OPTIONS['date']}",
}
HOW_READ = {".": "with a decimal point", ",": "with a decimal comma", "dmy": "day first", "mdy": "month first"}


def parse_columns(
    settled: Sequence[Settled], columns: Mapping[str, Sequence[Any]], row_numbers: np.ndarray, notices: Notices
) -> tuple[dict[str, Any], np.ndarray]:
    """Return each column's values, and whether each row can be scored."""
    values, scored = {}, np.ones(len(row_numbers), bool)
    for each in settled:
        rule, cells = each.rule, columns[each.rule.name]
        values[rule.name] = parsed = parse_cells(rule, cells)
        if not rule.convention:
            continue
        absent = np.flatnonzero(np.isnan(parsed) if rule.kind == "number" else [not value for value in parsed])
        unreadable = [row for row in absent.tolist() if not means_missing(cell_text(cells[row]))]
        problems = [("value-unreadable", f"not a {rule.kind}, so it counts as blank", unreadable)]
        if each.inferred or each.doubted_marks:
            marks, code = signs(rule, cells)[1], f"{rule.kind}-ambiguous"
            doubted = [row for row, mark in enumerate(marks) if mark in each.doubted_marks]
            inferred = [
                row for row, mark in enumerate(marks) if each.inferred and mark and mark not in each.doubted_marks
            ]
            read = f"read {HOW_READ[rule.convention]}. If that is wrong, use the option {_OPTIONS[rule.kind]}"
            problems += [(code, IN_DOUBT[rule.kind], doubted), (code, read, inferred)]
            scored[doubted] = False
        for code, what, rows in problems:
            if rows:
                notices.add(code, what, row_numbers[rows].tolist(), rule.name, cell_text(cells[rows[0]]))
    return values, scored


def settle_each_row(
    rules: Sequence[ColumnRule], columns: Mapping[str, Sequence[Any]], rows: int, origin: Origin
) -> Iterator[tuple[list[Settled], list[int]]]:
    """Settle every row as if it had come alone, and yield the groups of rows that are read alike."""
    usual = {each.rule.name: each for each in settle_by_clues(rules, {}, origin)}
    signs_of = {rule.name: signs(rule, columns[rule.name]) for rule in rules if rule.convention}
    groups: dict[tuple[Settled, ...], list[int]] = {}
    for row in range(rows):
        changed: tuple[Settled, ...] = ()
        if opened := {name for name, (_, marks) in signs_of.items() if marks[row]}:
            clues = {
                name: Clues(
                    Counter(filter(None, [proves[row]])), Counter(filter(None, [marks[row]])), [columns[name][row]]
                )
                for name, (proves, marks) in signs_of.items()
                if proves[row] or marks[row]
            }
            settled = settle_by_clues([rule for rule in rules if rule.name in clues], clues, origin)
            changed = tuple(each for each in settled if each.rule.name in opened and each != usual[each.rule.name])
        groups.setdefault(changed, []).append(row)
    for changed, members in groups.items():
        yield list((usual | {each.rule.name: each for each in changed}).values()), members
