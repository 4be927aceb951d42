"""Repeated far values that mean "no reading", and the honest values that look like them."""

import numpy as np
import pytest

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.project.source import Source
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.adapting import AdaptedRule
from modelbuilder.runtime.parsing.cells import parse_cells
from modelbuilder.runtime.parsing.columns import parse_columns
from tests.data.columns import read_column
from tests.data.tables import codes, flats, read
from tests.support import found


def spread(low, high, digits=1):
    return np.linspace(low, high, 80).round(digits).tolist()


LONG_TAIL = np.geomspace(2, 1500, 80).round().tolist()


@pytest.mark.parametrize(
    ("values", "sentinels"),
    [
        (spread(30, 200), [-200]),
        (spread(650, 2000), [-200]),
        (spread(-5, 40), [-200]),
        (spread(-30, 40), [-99.9]),
        (spread(0, 90_000), [-999]),
        (spread(0, 360, 0), [999]),
        (spread(1, 500), [9999]),
        (spread(0, 30), [-9999, 999.9]),
        (spread(18, 90, 0), [-1]),
        (spread(0, 3000), [-32768]),
        ([1, 2, 3, 4, 5] * 16, [98, 99]),
        ([1, 2, 3, 4, 5] * 16, [-9, -8]),
        ([f"{each}%" for each in spread(1, 90)], [-999]),
        ([f"{each} kg".replace(".", ",") for each in spread(1, 90)], [-999]),
    ],
)
def test_a_repeated_far_code_is_missing(save, values, sentinels):
    cells = values + sentinels * 6
    column, dataset = read_column(save, cells)
    assert column.is_missing().tolist() == [False] * 80 + [True] * 6 * len(sentinels)
    assert not column.unreadable.any()
    assert column.rule.usual == read_column(save, values)[0].rule.usual
    np.testing.assert_array_equal(parse_cells(column.rule, cells), column.numbers())
    fix = found(dataset.diagnostics, "value-sentinel").fixes[0]
    kept = read_column(save, cells, choice=fix.patch["columns"]["v"])[0]
    assert not kept.missing
    assert not np.isnan(parse_cells(kept.rule, cells)).any()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("v", spread(500, 900) + [0] * 300),
        ("v", spread(15_000, 500_000, 0) + [500_001] * 9),
        ("v", np.geomspace(100, 41_000, 80).round().tolist() + [0] * 300 + [99_999] * 9),
        ("v", list(range(1, 100)) + [99] * 9),
        ("v", [9.99, 19.99, 49.99, 999.99] * 9),
        ("v", [*range(9, 200, 10), 999] * 4),
        ("v", [0, 10, 25, 999] * 9),
        ("v", spread(2, 20) + [500] * 9),
        ("fee", spread(2, 20) + [99] * 9),
        ("v", spread(0, 1000) + [-50] * 9),
        ("amount", spread(5, 400) + [-100] * 9),
        ("amount", spread(5, 400) + [99.99, -99.99] * 9),
        ("v", spread(80, 120) + [-100] * 80),
        ("v", spread(-200, 300) + [-200] * 9),
        ("v", [-1, 0, 1] * 20),
        ("v", list(range(-9, 30)) * 4),
        ("year", [92, 95, 99] * 9),
    ],
)
def test_honest_values_are_left_alone(save, name, cells):
    column = read_column(save, cells, name=name)[0]
    assert not column.missing
    assert not np.isnan(parse_cells(column.rule, cells)).any()


def test_a_code_needs_less_of_a_gap_where_another_column_has_it(save):
    rows = zip(spread(0, 12) + [-200] * 5, [*LONG_TAIL, 7, 7, 7, 7, -200], LONG_TAIL + [7] * 5, strict=True)
    path = save([["co", "nox", "dust"], *map(list, rows)])
    assert [column.missing for column in read(path).columns] == [5, 1, 0]
    assert np.isnan(parse_cells(read(path).column("dust").rule, [-200])[0])
    assert [column.missing for column in read(path, {"co": {"as_written": True}}).columns] == [0, 0, 0]
    assert [column.missing for column in read(path).columns] == [5, 1, 0]


def test_a_usual_code_that_only_new_rows_have(save):
    rule = read_column(save, spread(30, 200))[0].rule
    cells = ["-999", "-99.9", "-200", "9999", "-5", "250", "9000", "99"]
    reader = BatchReader(Source(path=str(save([["v"], *([cell] for cell in cells)]))), [rule])
    (batch,) = reader
    values = parse_columns([AdaptedRule(rule)], {"v": cells}, np.arange(8), notices := Notices())[0]
    for numbers in (batch.values["v"], values["v"]):
        assert np.isnan(numbers).tolist() == [True] * 4 + [False] * 4
    assert (codes(reader), found(reader.diagnostics, "value-sentinel").rows) == (["value-sentinel"], [2, 3, 4, 5])
    assert [(notice.code, notice.rows) for notice in notices] == [("value-sentinel", [0, 1, 2, 3])]


def test_rows_whose_label_is_a_code_are_left_out(check):
    names, *rows = flats(70)
    coded = [[*row[:3], -200] if i % 7 == 0 else row for i, row in enumerate(rows)]
    assert len(check([names, *coded], "rent").rows) == 60
    graded = [[*row[:3], -999 if i % 7 == 0 else i % 3] for i, row in enumerate(rows)]
    assert check([names, *graded], "rent", scenario="classification").classes == ["0", "1", "2"]


def test_codes_are_no_sign_of_slipped_cells(save):
    rules = [read_column(save, spread(0, 9) + [-200] * 9, name=name)[0].rule for name in "ab"]
    rules.append(read_column(save, spread(-400, 400), name="c")[0].rule)
    (batch,) = BatchReader(Source(path=str(save("a,b,c\n5,-200,3\n5,-200\n-200,-200,-200\n"))), rules)
    assert batch.scored.all()
