"""How new cells that can be read in two ways are settled."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelbuilder.data import arrow
from modelbuilder.data.shapes import TextsByShape
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.adapting import AdaptedRule, FormatHints, adapt_rules
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.columns import parse_columns
from modelbuilder.runtime.parsing.evidence import FormatEvidence

WHOLE = ColumnRule("v", "number", basis="none", usual=(380, 2400))
AREA = ColumnRule("v", "number", usual=(380, 2400))
WEIGHT = ColumnRule("v", "number", usual=(0.5, 4))
WIDE = ColumnRule("v", "number", usual=(0.5, 3000))
GERMAN_WEIGHT = ColumnRule("v", "number", decimal=",", usual=(0.5, 4))
ISO = ColumnRule("v", "date", basis="none")
AMERICAN = ColumnRule("v", "date", date_order="mdy")
PYTHON, COMMAS, SEMICOLONS = FormatHints(), FormatHints(delimiter=","), FormatHints(delimiter=";")


def values_of(rule, cells, origin, **others):
    """None stands for a row without a prediction."""
    columns = {"v": cells} | others
    values, scored = parse_columns(adapt_rules([rule], columns, origin), columns, np.arange(len(cells)), Notices())
    return [value if kept else None for value, kept in zip(values["v"], scored, strict=True)]


@pytest.mark.parametrize(
    ("rule", "cells", "origin", "meant"),
    [
        (WHOLE, ["1.250"], SEMICOLONS, [1250]),
        (WHOLE, ["1,250"], SEMICOLONS, [1250]),
        (WHOLE, ["1,250"], PYTHON, [1250]),
        (WHOLE, ["950", "1.250"], COMMAS, [950, 1250]),
        (WHOLE, ["1.250"], COMMAS, [1.25]),
        (WHOLE, ["1.250"], FormatHints(delimiter="\t"), [1250]),
        (WIDE, ["1.250"], FormatHints(delimiter="\t"), [1.25]),
        (WHOLE, ["1.250"], PYTHON, [1.25]),
        (WHOLE, ["1.250 €"], PYTHON, [1250]),
        (AREA, ["1.250"], SEMICOLONS, [1250]),
        (AREA, ["1.250", "80.5"], SEMICOLONS, [1.25, 80.5]),
        (WEIGHT, ["1.250"], SEMICOLONS, [1.25]),
        (WEIGHT, ["1,250"], PYTHON, [1.25]),
        (WEIGHT, ["1.250"] * 20 + ["1,5"], COMMAS, [1.25] * 20 + [1.5]),
        (GERMAN_WEIGHT, ["1.250"], PYTHON, [1.25]),
        (WIDE, ["1,250"], COMMAS, [1250]),
        (WIDE, ["1,250"], SEMICOLONS, [1.25]),
        (WIDE, ["950", "1.250"], SEMICOLONS, [950, 1250]),
        (WIDE, ["12", "1.250"], SEMICOLONS, [12, None]),
        (WIDE, ["12", "1.250"], FormatHints(delimiter=";", training_delimiter=";"), [12, 1.25]),
        (WIDE, ["12", "1.250"], FormatHints(decimal=",", delimiter=";"), [12, 1250]),
        (WIDE, ["1.5", "1,5", "1.250"], COMMAS, [1.5, 1.5, None]),
        (ColumnRule("v", "number", usual=(1, 40)), ["1,250"], PYTHON, [1250]),
        (ColumnRule("v", "number"), ["950", "1.250"], SEMICOLONS, [950, 1250]),
        (ISO, ["01.12.2025"], PYTHON, ["2025-12-01"]),
        (AMERICAN, ["01.12.2025"], COMMAS, ["2025-12-01"]),
        (AMERICAN, ["01/12/2025"], SEMICOLONS, ["2025-01-12"]),
        (AMERICAN, ["01/12/2025", "13/12/2025"], COMMAS, ["2025-12-01", "2025-12-13"]),
        (AMERICAN, ["01/12/2025", "13/12/2025", "12/13/2025"], COMMAS, [None, "2025-12-13", "2025-12-13"]),
        (ColumnRule("v", "date", basis="dots"), ["01.12.2025"], COMMAS, ["2025-01-12"]),
        (ISO, ["03/04/2025", "04/04/2025", "03.04.2025"], COMMAS, [None, "2025-04-04", "2025-04-03"]),
        (ISO, ["03/04/2025"], FormatHints(date_order="mdy"), ["2025-03-04"]),
        (ISO, ["03/04/2025"], SEMICOLONS, ["2025-04-03"]),
        (ISO, ["2/1/2025", "3/1/2025", "4/1/2025"], COMMAS, ["2025-02-01", "2025-03-01", "2025-04-01"]),
    ],
)
def test_what_a_cell_means(rule, cells, origin, meant):
    assert values_of(rule, cells, origin) == meant


def test_slips_that_only_a_whole_file_shows_are_mended():
    rate = ColumnRule("v", "number", mend=True, percent=True, percent_limit=1, usual=(0, 0.3))
    assert values_of(rate, ["12", "8", "20", "3", "15", "0.5"], COMMAS)[-1] == 0.005
    day_first = [f"{day}/{month:02}/2024" for month in range(1, 5) for day in (14, 25)]
    swapped = [f"2024-{day:02}-{month:02}" for month in range(1, 5) for day in (7, 11)]
    assert values_of(ColumnRule("v", "date", mend=True), swapped + day_first, COMMAS)[0] == "2024-01-07"


def test_an_export_says_which_cells_it_mended():
    rate, notices = ColumnRule("v", "number", mend=True, percent=True, percent_limit=1), Notices()
    parse_columns([AdaptedRule(rate)], {"v": ["5%", 12, 0.1, "high"]}, np.arange(4), notices)
    assert {each.code: each.rows for each in notices} == {"units-mixed": [1], "value-unreadable": [3]}


def test_columns_that_the_model_does_not_use_are_evidence_too():
    assert values_of(ISO, ["03/04/2025"], COMMAS, paid=["04/25/2025"]) == ["2025-03-04"]
    assert values_of(AMERICAN, ["03/04/2025"], COMMAS, paid=["25/04/2025"]) == ["2025-04-03"]
    assert values_of(WIDE, ["1.250"], FormatHints(delimiter="\t"), price=["12,5"]) == [1250]
    assert values_of(AREA, ["1.250"], SEMICOLONS, version=["1.2"]) == [1250]


CELLS = ["1.250", "-1,250", "950", "0.250", "12,5", "€2.400", "", "03/04/2025", "3.4.25", "13-04-2025", "4/4/2025", "x"]


@given(st.lists(st.sampled_from(CELLS), min_size=1), st.sampled_from([WIDE, ISO]))
def test_the_app_and_an_export_find_the_same_clues(cells, rule):
    assert TextsByShape(arrow.strings(cells), np.ones(len(cells))).format_evidence(rule) == FormatEvidence.of(
        rule, cells
    )
