"""Kinds of columns, and the values in them."""

from functools import partial

import numpy as np
import pytest

from modelbuilder.data.interpreting.profile import describe
from modelbuilder.runtime.parsing.adapting import FormatHints, adapt_rules
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells
from tests.data.columns import read_column
from tests.data.tables import alarms, codes, flats, read, with_column
from tests.support import found


@pytest.fixture(scope="module")
def column_of(save):
    return partial(read_column, save)


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234,567.5", "-12.25", "0"],
        ["1.234.567,5", "-12,25", "0,0"],
        ["1 234 567,5", "−12,25", "0"],
        ["1\u202f234\u202f567,50\xa0€", "-12,25\xa0€", "0,- €"],
        ["1'234'567.5", "12.25-", "CHF 0.–"],
        ["12,34,567.50", "Rs. -12.25", "0"],
        [" $ 1,234,567.50 ", " $ (12.25)", " $ -   "],
        ["$1,234,567.50", "($12.25)", "$0.00"],
        ["R$ 1.234.567,50", "-R$ 12,25", "R$ 0,00"],
        ["R1,234,567.50", "-R 12.25", "0:-"],
        ["1234567.5 USD", "12.25 CR", "0"],
        ["１，２３４，５６７．５", "▲12.25", "０"],
        ["١٢٣٤٥٦٧٫٥", "-١٢٫٢٥", "٠"],
        ["1.2345675E+06", "-1225e-2", "+.0"],
        ["1,2345675E+06", "-1,225E+01", "0"],
        ["123456750%", "-1,225.0 %", "0%"],
        ["1234567.5 kg", "-12.25 kg", "0 kg"],
    ],
)
def test_numbers_in_every_style(column_of, cells):
    column, dataset = column_of(cells)
    assert column.numbers().tolist() == [1234567.5, -12.25, 0]
    assert (column.kind, alarms(dataset)) == ("number", [])


@pytest.mark.parametrize(
    ("cells", "delimiter", "first", "warned"),
    [
        (["1.234", "5.678"], ",", 1.234, False),
        (["1,234", "5,678"], ",", 1234, True),
        (["1,234", "5,678"], ";", 1.234, True),
        (["1,234", "5,678"], "\t", 1234, True),
        (["1.234", "5.678"], ";", 1.234, True),
        (["1.234", "950"], ";", 1234, True),
        (["1.234", "950"], ",", 1.234, True),
        (["1,234", "0,678"], ",", 1.234, False),
        (["1.234", "1.000.000"], ",", 1234, False),
        (["1.234"] * 50 + ["6,5"], ",", 1.234, True),
        (["1,234"] * 5_000 + ["12,5"], ",", 1.234, False),
    ],
)
def test_three_digits_after_a_mark(column_of, cells, delimiter, first, warned):
    column, dataset = column_of(cells, delimiter)
    assert (column.numbers()[0], "number-ambiguous" in codes(dataset)) == (first, warned)


def test_the_fix_or_another_column_settles_an_ambiguous_number(column_of, save):
    fix = found(column_of(["1,234"] * 3)[1].diagnostics, "number-ambiguous").fixes[0]
    column, dataset = column_of(["1,234"] * 3, choice=fix.patch["columns"]["v"])
    assert (column.numbers()[0], codes(dataset)) == (1.234, [])
    assert read(save("a\tb\n1.234\t12,5\n5.678\t3,25\n")).column("a").numbers()[0] == 1234


def test_a_chosen_decimal_comma_holds_among_plain_decimals(column_of):
    column, dataset = column_of(["1.250", "0.5", ""], decimal=",")
    assert (column.numbers()[0], found(dataset.diagnostics, "number-ambiguous").rows) == (1250, [3])


def test_mixed_marks_and_units_are_named(column_of):
    column, dataset = column_of(["1.5", "2.5", "3,5"])
    assert column.numbers().tolist() == [1.5, 2.5, 3.5]
    assert found(dataset.diagnostics, "number-ambiguous").rows == [4]
    assert found(column_of(["$5", "$6", "€7"])[1].diagnostics, "units-mixed").rows == [4]
    assert "kg" in found(column_of(["5 kg", "6 kg"])[1].diagnostics, "unit-found").message


def test_missing_words_are_quiet_and_other_words_are_named(column_of):
    missing = [
        "",
        " ",
        "NA",
        "n/a",
        "-",
        "?",
        "null",
        "None",
        "#DIV/0!",
        "#N/A",
        "#WERT!",
        "#¡VALOR!",
        "NaN",
        "Err:502",
    ]
    column, dataset = column_of([*range(0, 600, 7), *missing, "about 80", "inf", "12B"])
    assert (column.kind, column.missing) == ("number", len(missing) + 3)
    assert found(dataset.diagnostics, "value-unreadable").rows == [102, 103, 104]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-03"],
        ["31/01/2024", "3/2/2024"],
        ["1/31/24", "2/3/24"],
        ["31.01.2024", "03.02.2024"],
        ["31-01-2024", "03-02-2024"],
        ["2024/1/31", "2024.02.03"],
        ["31 Jan 2024", "03-Feb-24"],
        ["January 31st, 2024", "Sat, Feb 3 2024"],
        ["31. Januar 2024", "3 févr. 2024"],
        ["31 de enero de 2024", "03FEB2024"],
        ["31 января 2024 г.", "03.02.2024 00.00.00"],
        ["2024年1月31日 0時00分", "2024년 2월 3일"],
        ["2024-01-31 00:00:00.000", "2024-02-03T01:00:00+01:00"],
        ["1/31/2024 12:00 AM", "2/3/2024 0:00"],
        ["Wed, 31 Jan 2024 00:00:00 GMT", "Sat Feb  3 00:00:00 +0000 2024"],
        ["2024-01-31", "45325"],
    ],
)
def test_dates_in_every_style(column_of, cells):
    column, dataset = column_of(cells)
    assert (column.kind, column.values(), alarms(dataset)) == ("date", ["2024-01-31", "2024-02-03"], [])


def test_times_and_months(column_of):
    assert column_of(["2024-01-31 2:30 pm", "2024-02"])[0].values() == ["2024-01-31T14:30:00", "2024-02-01"]
    assert column_of(["14:30", "9:05:07"])[0].values() == ["1970-01-01T14:30:00", "1970-01-01T09:05:07"]
    assert column_of(["20240131", "20240203", "20231224"])[0].values()[0] == "2024-01-31"


def test_the_order_of_day_and_month(column_of):
    open_dates = ["03/04/2024", "05/06/2024", "07/07/2024"]
    column, dataset = column_of(open_dates)
    assert (column.values()[0], found(dataset.diagnostics, "date-ambiguous").rows) == ("2024-03-04", [2, 3])
    for column, dataset in (column_of(open_dates, date_order="dmy"), column_of([*open_dates * 3_000, "13/01/2024"])):
        assert (column.values()[0], codes(dataset)) == ("2024-04-03", [])
    assert column_of([f"01/{month:02}/2024" for month in range(1, 13)])[0].values()[1] == "2024-02-01"
    assert found(column_of(["13/01/2024", "14/01/2024", "01/15/2024"])[1].diagnostics, "date-ambiguous").rows == [4]
    column, dataset = column_of([f"24/03/{day:02}" for day in range(1, 29)])
    assert (column.values()[-1], codes(dataset)) == ("2024-03-28", ["date-ambiguous"])


def test_an_impossible_date_is_named(column_of):
    dataset = column_of([f"2023-02-{day:02}" for day in range(1, 30)])[1]
    assert found(dataset.diagnostics, "value-unreadable").rows == [30]


def test_day_counts_are_offered_as_dates(column_of):
    days = [45322 + i * 9 for i in range(8)]
    fix = found(column_of(days)[1].diagnostics, "date-ambiguous").fixes[0]
    assert column_of(days, choice=fix.patch["columns"]["v"])[0].values()[0] == "2024-01-31"


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["04109", "10115", "80331"] * 9, "category"),
        (['="04109"', '="10115"'] * 9, "category"),
        ([f"{i * 7919 % 99991:05}" for i in range(60)], "id"),
        ([str(10**17 + i * 977) for i in range(30)], "id"),
        (range(1, 61), "id"),
        ([f"+4179{i * 7919:07}" for i in range(30)], "id"),
        ([500_000_000 + i * 7919 for i in range(30)], "id"),
        ([f"INV-{i}" for i in range(30)], "id"),
        (range(1960, 2020), "number"),
        ([i * 7919 % 99991 for i in range(60)], "number"),
        (["0", "0.5", "007", *range(100, 4000, 37)], "number"),
        (["1", "2", "3+"] * 9, "category"),
        (["1st", "2nd", "3rd"] * 9, "category"),
        (["3G", "4G", "5G"] * 9, "category"),
        (["18-25", "26-35", "10-12"] * 9, "category"),
        (["1.2.3", "1.10.0", "2.0.1"] * 9, "category"),
        (["May", "June", "July"] * 9, "category"),
        (["Bank transfer (automatic)", "Credit card (automatic)", "Cash"] * 9, "category"),
        ([f"the tap in room {i} is leaking" for i in range(30)], "text"),
        ([f"{i}号室の蛇口から水が漏れています" for i in range(30)], "text"),
    ],
)
def test_kinds(column_of, cells, kind):
    assert column_of(list(cells))[0].kind == kind


def test_a_name_that_speaks_of_dates_makes_day_counts_dates(save):
    dataset = read(save([["order_date", "update_count"]] + [[45322 + i * 9] * 2 for i in range(8)]))
    assert [column.kind for column in dataset.columns] == ["date", "number"]


def test_codes_keep_their_zeros_and_get_them_back(column_of):
    column = column_of(['="04109"', "10115", "04109"])[0]
    assert column.levels == ["04109", "10115"]
    assert parse_cells(column.rule, [4109, "10115.0", "999"]) == ["04109", "10115", "999"]


def test_none_and_na_can_be_categories(column_of, save):
    column, dataset = column_of(["EU", "NA", "None", "N/A", "#REF!", ""])
    assert (column.levels, column.missing) == (["EU", "NA", "None"], 3)
    fix = found(dataset.diagnostics, "values-missing").fixes[0]
    assert "N/A" in column_of(["EU", "N/A"], choice=fix.patch["columns"]["v"])[0].levels
    from_r = read(save("mass,sex,region\n3.5,male,EU\nNA,NA,NA\n4.5,female,APAC\n"))
    assert [column.missing for column in from_r.columns] == [1, 1, 0]


def test_spellings_are_merged_into_the_commonest_unless_kept_apart(column_of):
    cells = ["São Paulo", "SÃO PAULO", "São Paulo", " São  Paulo", "Sa\u0303o\xa0Paulo", "Sao Paulo"]
    column, dataset = column_of(cells)
    finding = found(dataset.diagnostics, "values-merged")
    assert (column.levels, finding.rows) == (["Sao Paulo", "São Paulo"], [3, 5, 6])
    assert column_of(cells, choice=finding.fixes[0].patch["columns"]["v"])[0].distinct == 5


def test_an_override_that_does_not_fit_shows_the_cells(column_of):
    cells = [*range(100, 4000, 150), *(f"{i}-{i + 9} m" for i in range(12))]
    fix = found(column_of(cells * 2)[1].diagnostics, "column-mixed").fixes[0]
    column, dataset = column_of(cells, choice=fix.patch["columns"]["v"])
    assert (column.kind, found(dataset.diagnostics, "value-unreadable").rows) == ("number", list(range(28, 40)))


def test_the_profile(save):
    dataset = read(save(with_column(flats(), "rooms", lambda i, _: ["1", "3", "3.0", ""][i % 4])))
    town, _, listed, rent, rooms = map(describe, dataset.columns)
    assert (town["top"], town["histogram"]) == (["Besançon", "Córdoba", "Zürich"], [20, 20, 20])
    assert listed["max"] == max(row[2] for row in flats()[1:])
    assert rent["mean"] == pytest.approx(np.mean([row[3] for row in flats()[1:]]))
    assert (rooms["missing"], rooms["distinct"], rooms["histogram"]) == (15, 2, [15, 0, 30])


def test_one_finding_on_very_many_columns_is_condensed(save):
    dataset = read(
        save([[f"c{i}" for i in range(30)], ["yes"] * 30, ["yes"] * 30, ["Yes"] * 30, ["no"] * 30], delimiter=";"),
        header_row=1,
    )
    assert found(dataset.diagnostics, "more-findings").count == 10


def test_a_rule_survives_being_saved_and_yields_to_proof():
    rule = ColumnRule.from_dict(ColumnRule("v", "number", decimal=",", categories=("a",)).to_dict())
    assert rule == ColumnRule("v", "number", decimal=",", categories=("a",))
    assert parse_cells(rule, ["1.234", 1.234, "12.5"]).tolist() == [1234, 1.234, 12.5]
    assert adapt_rules([rule], {"v": ["1.234", "12.5"]}, FormatHints())[0].rule.decimal == "."


@pytest.mark.parametrize(
    "cell",
    [
        "2024/01/31 5:30:00 PM GMT+2",
        "31/1/2024 3:30:00 p.\xa0m.",
        "31 janvier 2024 à 15h30",
        "2024-01-31 15:30 Europe/Paris",
        "2024/1/31(水) 15:30",
        "2024/1/31 下午 03:30:00",
        "2024. 1. 31. 오후 3:30:00",
    ],
)
def test_times_as_forms_and_desktops_write_them(column_of, cell):
    assert column_of([cell])[0].values() == ["2024-01-31T15:30:00"]
