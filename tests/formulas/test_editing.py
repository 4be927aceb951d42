"""Conditions that are clicked together, and what is offered while typing."""

import numpy as np
import pytest

from modelbuilder.formulas.conditions import TESTS, Condition, KnownColumn, condition_formula, conditions_in, joined
from modelbuilder.formulas.parser import parse
from modelbuilder.formulas.syntax import column_reference, with_column_renamed, written_names
from modelbuilder.formulas.typing_aids import completions, open_function
from tests.docs.function_tables import PAGE, renewed_page

NAME = "@size [m], (2)'"
CELLS = {
    "number": (",", "1.234,5", np.array([np.nan, 0, 1234.5, 2000])),
    "text": ("", 'a*, "b"', ["", 'A*, "B"', 'ax, "b"', 'a*, "b" c']),
    "date": ("dmy", "01/02/2024", ["", "2024-01-31", "2024-02-01T12:00:00", "2024-02-02"]),
    "time": ("mdy", "2:30 pm", ["", "1970-01-01T09:00:00", "1970-01-01T14:30:00", "1970-01-01T20:00:00"]),
}
KEPT = {  # For each of the kind's tests in turn, the rows that pass.
    "number": ["23", "3", "12", "1", "2", "013", "0", "123"],
    "text": ["1", "023", "13", "02", "13", "1", "0", "123"],
    "date": ["23", "3", "12", "1", "2", "0", "123"],
    "time": ["23", "1", "0", "123"],
}


@pytest.mark.parametrize("kind", TESTS)
def test_each_condition_keeps_its_rows_and_is_found_again(kind):
    convention, typed, cells = CELLS[kind]
    column = KnownColumn(name=NAME, kind=kind, convention=convention, has_blanks=True)
    formulas = [condition_formula(Condition(NAME, test, typed), column) for test in TESTS[kind]]
    kept = (parse(formula, {NAME: kind}).evaluate({NAME: cells}, 4).holds() for formula in formulas)
    assert ["".join(map(str, np.flatnonzero(each))) for each in kept] == KEPT[kind]

    conditions, needs_all = conditions_in(joined(formulas, needs_all=False), {NAME: column})
    assert [condition_formula(each, column) for each in conditions] == formulas
    assert not needs_all
    assert conditions_in(f"{formulas[0]} + 2", {NAME: column}) is None
    assert condition_formula(Condition(NAME, next(iter(TESTS[kind])), " "), column) is None


@pytest.mark.parametrize(
    ("test", "typed", "formula"),
    [
        ("is at least", "5", "[x] >= 5"),
        ("is at least", "0", "AND(ISNUMBER([x]), [x] >= 0)"),
        ("is less than", "5", "AND(ISNUMBER([x]), [x] < 5)"),
        ("is not", "5", "[x] <> 5"),
        ("is not", "0", "OR(ISBLANK([x]), [x] <> 0)"),
    ],
)
def test_a_condition_is_ready_for_blanks_that_come_later(test, typed, formula):
    column = KnownColumn(name="x", kind="number", has_blanks=False)
    assert condition_formula(Condition("x", test, typed), column) == formula
    assert conditions_in("[x] < 5", {"x": column}) == ([Condition("x", "is less than", "5")], True)


def test_a_condition_takes_a_date_before_1900():
    column, condition = KnownColumn(name="built", kind="date"), Condition("built", "is after", "1850-06-01")
    formula = condition_formula(condition, column)
    cells = {"built": ["", "1850-06-01", "1850-06-02", "1999-01-01"]}
    assert parse(formula, {"built": "date"}).evaluate(cells, 4).holds().tolist() == [False, False, True, True]
    assert conditions_in(formula, {"built": column}) == ([condition], True)


@pytest.mark.parametrize("name", [NAME, "it's", "a''b", "#", "[x]", "]", 'say "hi"; 1', "a\nb"])
def test_any_name_can_be_written(name):
    reference = column_reference(name)
    assert written_names(f'{reference} & "[not this]"') == [name]
    assert parse(reference, {name: "number", "x": "number"}, "result").columns == {name: "number"}
    assert with_column_renamed('[@[Old]] & "[old]" & [older]', "old", name) == f'{reference} & "[old]" & [older]'


@pytest.mark.parametrize(
    ("before", "start", "offers"),
    [
        ("1 + [", 4, ["[unit price]", "[price]", "[year built]"]),
        ("[price] * [@[PRI", 10, ["[price]", "[unit price]"]),
        ("2*yea", 2, ["YEAR(", "YEARFRAC(", "[year built]"]),
        ('[price] & "yea', 14, []),
        ("[price]", 7, []),
        ("1e", 2, []),
    ],
)
def test_completions(before, start, offers):
    assert completions(before, ["unit price", "price", "year built"]) == (start, offers)


def test_the_function_at_the_cursor():
    assert open_function('IF(left([a (b], 2) = ")", (1 + ') == "IF"
    assert open_function('IF(left([a], "(') == "LEFT"
    assert open_function("ABS(1)) + ") is None


def test_the_manual_lists_the_functions():
    assert PAGE.read_text(encoding="utf-8") == renewed_page(), "Run python -m tests.docs.function_tables"
