"""Writes the formula for conditions that were chosen by clicking, and finds them in such a formula again."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from operator import eq, ge, gt, le, lt, ne
from typing import NamedTuple

from pydantic import BaseModel

from modelbuilder.formulas.syntax import COLUMN, TEXT, column_reference, masked, text_in, text_literal, written_names
from modelbuilder.runtime.formulas.values import number_as_text
from modelbuilder.runtime.parsing.dates import DAY, iso_dates, read_dates
from modelbuilder.runtime.parsing.numerals import read_number

_BLANKS = {"is blank": "ISBLANK({column})", "is not blank": "NOT(ISBLANK({column}))"}
_SAME = {"is": "{column} = {value}", "is not": "{column} <> {value}"}
TESTS = {
    "text": _SAME
    | {
        "contains": "ISNUMBER(SEARCH({pattern}, {column}))",
        "does not contain": "ISERROR(SEARCH({pattern}, {column}))",
        "starts with": "LEFT({column}, LEN({value})) = {value}",
        "ends with": "RIGHT({column}, LEN({value})) = {value}",
    }
    | _BLANKS,
    "number": {
        "is at least": "{column} >= {value}",
        "is more than": "{column} > {value}",
        "is at most": "{column} <= {value}",
        "is less than": "{column} < {value}",
    }
    | _SAME
    | _BLANKS,
    # A date may have a time, so its day lasts until the next begins.
    "date": {
        "is on or after": "{column} >= {value}",
        "is after": "{column} >= {value} + 1",
        "is on or before": "{column} < {value} + 1",
        "is before": "{column} < {value}",
        "is on": "AND({column} >= {value}, {column} < {value} + 1)",
    }
    | _BLANKS,
    "time": {"is at or after": "{column} >= {value}", "is before": "{column} < {value}"} | _BLANKS,
}
EXAMPLES = {
    "text": "a text",
    "number": "a number",
    "date": "a date, such as 2024-01-31",
    "time": "a time, such as 14:30",
}
_COMPARISONS = {"=": eq, "<>": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_VALUE = re.compile(
    rf"{COLUMN}|(?P<text>{TEXT})|DATE\((?P<date>\d+, \d+, \d+)\)|TIME\((?P<time>\d+, \d+, \d+)\)|"
    r"(?P<number>-?\d[\d.]*(?:E[-+]\d+)?)"
)


class KnownColumn(BaseModel, frozen=True, defer_build=True):
    """What the editor and the conditions need to know of a column."""

    name: str
    kind: str  # As `column_kind` gives it.
    convention: str = ""  # Its decimal mark or its order of dates, by which a typed value is read too.
    has_blanks: bool = False
    common_values: tuple[str, ...] = ()


class Condition(NamedTuple):
    column: str
    test: str  # A key of TESTS.
    value: str = ""  # As it was typed.


def takes_value(test: str) -> bool:
    return test not in _BLANKS


def condition_formula(condition: Condition, column: KnownColumn, guarded: bool = True) -> str | None:
    """Return the formula, or None if the value does not fit the column."""
    template, reference = TESTS[column.kind][condition.test], column_reference(column.name)
    if not takes_value(condition.test):
        return template.format(column=reference)
    if (value := _literal(condition.value.strip(), column)) is None:
        return None
    formula = template.format(column=reference, value=value, pattern=re.sub(r"[~*?]", r"~\g<0>", value))
    # A formula takes a blank for 0, but nobody who chooses "is less than 5" means the blanks. Rows that are added
    # later may have some, even if these have none.
    wants_blanks = condition.test == "is not"
    if column.kind == "text" or not guarded or _holds_for_zero(condition.test, value, column.kind) == wants_blanks:
        return formula
    return f"OR(ISBLANK({reference}), {formula})" if wants_blanks else f"AND(ISNUMBER({reference}), {formula})"


def _holds_for_zero(test: str, value: str, kind: str) -> bool:
    sign_of_moment = -1 if value.startswith('"') else value != "TIME(0, 0, 0)"  # A date in quotes is before 1900.
    return _COMPARISONS[TESTS[kind][test].split()[1]](0, float(value if kind == "number" else sign_of_moment))


def joined(formulas: Sequence[str], needs_all: bool) -> str:
    return "".join(formulas) if len(formulas) < 2 else f"{'AND' if needs_all else 'OR'}({', '.join(formulas)})"


def _literal(typed: str, column: KnownColumn) -> str | None:
    if column.kind == "text":
        return text_literal(typed) if typed else None
    if column.kind == "number":
        number = read_number(typed).value(column.convention or ".")
        return number_as_text(number) if math.isfinite(number) else None
    seconds = read_dates([typed], column.convention or "mdy")
    if math.isnan(seconds[0]) or (column.kind == "time" and not 0 <= seconds[0] < DAY):
        return None
    parts = [int(each) for each in re.findall(r"\d+", iso_dates(seconds)[0])] + [0, 0, 0]
    if parts[0] < 1900:  # DATE would add 1900 to the year, as in Excel.
        return text_literal(iso_dates(seconds)[0][:10])
    return "DATE({}, {}, {})".format(*parts) if column.kind == "date" else "TIME({}, {}, {})".format(*parts[3:])


def conditions_in(formula: str, columns: Mapping[str, KnownColumn]) -> tuple[list[Condition], bool] | None:
    """Return the conditions that write this formula and whether all must hold, or None if none do."""
    formula = formula.strip()
    if single := _condition_in(formula, columns):
        return [single], True
    if not (outer := re.fullmatch(r"(AND|OR)\((.*)\)", formula, re.DOTALL)):
        return None
    depth, commas = 0, [-1]
    for place, mark in enumerate(masked(outer[2]) + ","):
        depth += (mark == "(") - (mark == ")")
        commas += [place] * (mark == "," and depth == 0)
    found = [_condition_in(outer[2][start + 1 : end].strip(), columns) for start, end in pairwise(commas)]
    return (list(filter(None, found)), outer[1] == "AND") if found and all(found) else None


def _condition_in(formula: str, columns: Mapping[str, KnownColumn]) -> Condition | None:
    if (column := columns.get(next(iter(written_names(formula)), ""))) is None:
        return None
    typed = next((_as_typed(found, column) for found in _VALUE.finditer(formula) if found.lastgroup), "")
    values = typed, re.sub(r"~(.)", r"\1", typed)
    candidates = (Condition(column.name, test, value) for test in TESTS[column.kind] for value in values)
    guards = (True,) if column.has_blanks else (True, False)  # Without blanks, a typed [price] < 5 means the same.
    fitting = (each for each in candidates for guard in guards if condition_formula(each, column, guard) == formula)
    return next(fitting, None)


def _as_typed(found: re.Match[str], column: KnownColumn) -> str:
    if found["text"]:
        return text_in(found["text"])
    if found["number"]:
        return found["number"].replace(".", "," if column.convention == "," else ".")
    parts = (found["date"] or found["time"]).split(", ")
    return ("-" if found["date"] else ":").join(part.zfill(2) for part in parts)
