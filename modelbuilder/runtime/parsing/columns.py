"""Parses new columns for a model, marks the rows that stay in doubt, and notes the problems."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..notices import Notices
from .adapting import AdaptedRule, FormatHints, adapt_to_evidence
from .cells import ColumnRule, cell_text, means_missing, parse_cells
from .evidence import FormatEvidence, evidence_by_cell
from .mends import is_code_for_no_reading, mended_number
from .numerals import is_plain

_OPTIONS = {"number": "decimal (--decimal)", "date": "date_order (--date-order)"}
IN_DOUBT = {
    "number": "no prediction, because the mark could be for decimals or for thousands. "
    f"Give the decimal mark with the option {_OPTIONS['number']}",
    "date": "no prediction, because the day or the month could come first. "
    f"Give the order with the option {_OPTIONS['date']}",
}
_MENDED = {
    "percent": ("units-mixed", "read on the scale of the training column, which differs in having a percent sign"),
    "converted": ("units-mixed", "converted to the scale of the training column"),
    "limit": ("value-at-limit", "only a limit, for which a number near it stands in"),
}
_SENTINEL = "a code for no reading, so it counts as blank"
HOW_READ = {".": "with a decimal point", ",": "with a decimal comma", "dmy": "day first", "mdy": "month first"}


def parse_columns(
    adapted: Sequence[AdaptedRule], columns: Mapping[str, Sequence[Any]], row_numbers: np.ndarray, notices: Notices
) -> tuple[dict[str, Any], np.ndarray]:
    """Return each column's values, and whether each row can be scored."""
    values, scored = {}, np.ones(len(row_numbers), bool)
    for each in adapted:
        rule, cells = each.rule, columns[each.rule.name]
        values[rule.name] = parse_cells(rule, cells)
        for code, what, rows in _problems(each, cells, values[rule.name]) if rule.convention else ():
            if rows:
                notices.add(code, what, row_numbers[rows].tolist(), rule.name, cell_text(cells[rows[0]]))
                scored[rows] &= what not in IN_DOUBT.values()
    return values, scored


def _problems(adapted: AdaptedRule, cells: Sequence[Any], values: Any) -> Iterator[tuple[str, str, list[int]]]:
    """Yield a code, what happened, and the positions of the cells that it happened to."""
    rule = adapted.rule
    absent = np.flatnonzero(np.isnan(values) if rule.kind == "number" else [not value for value in values]).tolist()
    blanked = {row: text for row in absent if not means_missing(text := cell_text(cells[row]))}
    codes = {text for text in set(blanked.values()) if is_code_for_no_reading(rule, text)}
    yield "value-sentinel", _SENTINEL, [row for row, text in blanked.items() if text in codes]
    unreadable = [row for row, text in blanked.items() if text not in codes]
    yield "value-unreadable", f"not a {rule.kind} like those in training, so it counts as blank", unreadable
    if rule.kind == "number" and rule.mend:
        texts = [cell_text(cell) if rule.percent or isinstance(cell, str) else "" for cell in cells]
        how = {text: mended_number(rule, text).how for text in set(texts) if rule.percent or not is_plain(text)}
        for mend in sorted(_MENDED.keys() & how.values()):
            yield *_MENDED[mend], [row for row, text in enumerate(texts) if how.get(text) == mend]
    if rule.swapped:
        unswapped = parse_cells(replace(rule, swapped=False), cells)
        rows = [row for row, value in enumerate(values) if value != unswapped[row]]
        yield "date-ambiguous", "a spreadsheet had swapped the day and the month, so they were swapped back", rows
    if adapted.inferred or adapted.doubted_marks:
        code, marks = f"{rule.kind}-ambiguous", evidence_by_cell(rule, cells)[1]
        yield code, IN_DOUBT[rule.kind], [row for row, mark in enumerate(marks) if mark in adapted.doubted_marks]
    if adapted.inferred:
        read = f"read {HOW_READ[rule.convention]}. If that is wrong, use the option {_OPTIONS[rule.kind]}"
        yield code, read, [row for row, mark in enumerate(marks) if mark and mark not in adapted.doubted_marks]


def adapt_to_each_row(
    rules: Sequence[ColumnRule], columns: Mapping[str, Sequence[Any]], rows: int, hints: FormatHints
) -> Iterator[tuple[list[AdaptedRule], list[int]]]:
    """Adapt the rules to every row as if it had come alone, and yield the groups of rows that are read alike."""
    usual = {each.rule.name: each for each in adapt_to_evidence(rules, {}, hints)}
    by_cell = {rule.name: evidence_by_cell(rule, columns[rule.name]) for rule in rules if rule.convention}
    groups: dict[tuple[AdaptedRule, ...], list[int]] = {}
    for row in range(rows):
        changed: tuple[AdaptedRule, ...] = ()
        if opened := {name for name, (_, marks) in by_cell.items() if marks[row]}:
            evidence = {
                name: FormatEvidence(Counter({proves[row]} - {""}), Counter({marks[row]} - {""}), [columns[name][row]])
                for name, (proves, marks) in by_cell.items()
                if proves[row] or marks[row]
            }
            adapted = adapt_to_evidence([rule for rule in rules if rule.name in evidence], evidence, hints)
            changed = tuple(each for each in adapted if each.rule.name in opened and each != usual[each.rule.name])
        groups.setdefault(changed, []).append(row)
    for changed, members in groups.items():
        yield list((usual | {each.rule.name: each for each in changed}).values()), members
