"""Cells as statistics offices, survey tools and spreadsheets publish them, and their innocent lookalikes."""

import datetime
import itertools
import math
import random

import numpy as np
import pytest
import xlsxwriter

from modelbuilder.analysis.segments import cut_numbers
from modelbuilder.features.profile import ColumnProfile, Profile
from modelbuilder.presentation.figures import Heading
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells
from modelbuilder.tasks.table.export.made_up_rows import made_up_rows
from tests.data.columns import read_column
from tests.data.tables import codes, read
from tests.support import found

ROWS = range(40)


@pytest.fixture(scope="module")
def column_of(save):
    """Return the column of these cells, once it is clear that an export reads them as the app does."""

    def column_of(cells, **options):
        column, dataset = read_column(save, cells, **options)
        np.testing.assert_array_equal(parse_cells(column.rule, cells), column.values())
        return column, dataset

    return column_of


@pytest.mark.parametrize(
    ("forms", "last"),
    [
        (["{}.5K", "{}.25M"], 39_250_000),
        (["${}.2B"], 39.2e9),
        (["{}.9K"], 39_900),
        (["{}k", "{}m"], 39e6),
        (["{}00M", "{}B"], 39e9),
        (["{}.5 K", "{}.5 M"], 39.5e6),
        (["{} Tsd. €", "{},5 Mio. €"], 39.5e6),
        (["${}M", "(${}.5bn)"], -39.5e9),
        (["{}", "-£{}k"], -39_000),
        (["{}.5 Mio EUR"], 39.5e6),
    ],
)
def test_magnitudes(column_of, forms, last):
    column, dataset = column_of([forms[i % len(forms)].format(i) for i in ROWS])
    assert (column.kind, column.missing, column.numbers()[-1]) == ("number", 0, last)
    assert found(dataset.diagnostics, "unit-found").severity == "note"


def test_a_column_of_magnitudes_reads_any_in_new_rows(column_of):
    rule = column_of([f"{i}.5K" for i in ROWS])[0].rule
    assert parse_cells(rule, ["12B", "5 M", "1500", "1.2K+", "2.5M*"]).tolist() == [12e9, 5e6, 1500, 1200, 2.5e6]


@pytest.mark.parametrize(
    "cells",
    [
        [f"{i} m" for i in ROWS],
        [f"{i}m" for i in ROWS],
        [f"{280 + i} K" for i in ROWS],
        [f"{280 + i}.5K" for i in ROWS],
        [f"{2700 + 100 * i}K" for i in ROWS],
        [f"{i}B" for i in ROWS],
        [f"{i // 4}{'ABCK'[i % 4]}" for i in ROWS],
        [f"{i}{'MF'[i % 2]}" for i in ROWS],
        ["3M", "IBM", "GE"] * 10,
        ["1M", "3M", "6M", "12M"] * 10,
        ["0.1M", "0.5M", "1M"] * 10,
    ],
)
def test_units_seats_and_names_are_no_magnitudes(column_of, cells):
    column = column_of(cells)[0]
    assert column.kind != "number" or column.numbers().max() < 10_000


def test_guarded_cells(column_of):
    assert column_of([*(f'="{i * 7.5}"' for i in ROWS), '=""'])[0].numbers()[-2] == 292.5
    assert column_of([f'="{i % 9 * 7:05}"' for i in ROWS])[0].levels[:2] == ["00000", "00007"]
    assert column_of([f'="2024-01-{i % 28 + 1:02}"' for i in ROWS])[0].kind == "date"
    assert column_of([f'="{4006381333931 + 7919 * i}"' for i in ROWS])[0].kind == "id"


@pytest.mark.parametrize("mark", ["*", " **", " p", " bp", "e", " E", " (e)", " [a]", "[1]", "†", "¹", " ²⁾", " 1)"])
def test_footnote_marks_and_flags(column_of, mark):
    absent = [":", ": c", "..", "…", "[x]", "(D)"]
    column, dataset = column_of([f"{500 + 7 * i}{mark * (i % 3 == 0)}" for i in ROWS] + absent)
    assert column.numbers()[:40].tolist() == [500 + 7 * i for i in ROWS]
    assert (column.missing, codes(dataset)) == (6, ["value-footnoted"])
    assert found(dataset.diagnostics, "value-footnoted").count == 14


def test_stars_squares_and_other_units_are_no_footnotes(column_of):
    assert column_of([f"{i % 5 + 1}*" for i in ROWS])[0].kind == "category"
    assert column_of([f"{i} m²" for i in ROWS])[0].numbers()[-1] == 39
    assert column_of([*(f"{i} s" for i in ROWS), "5 p"])[0].missing == 1
    assert column_of([*(i * 3.5 for i in ROWS), "12b"])[0].missing == 1


@pytest.mark.parametrize(
    ("date", "spellings"),
    [
        ("2010-02-01", "2010M02|2010M2|2010-M02|2010 M02"),
        ("2010-04-01", "2010Q2|2010-Q2|Q2 2010|Q2'10|2Q10|2010:Q2|2010K2|2010T2|Q2 FY2010"),
        ("2010-07-01", "2010S2|2010-H2|H2 2010"),
        ("2018-12-31", "2019-W01|2019W01|2019-W01-1|Week 1 2019"),
        ("2020-12-28", "2020-W53"),
        ("2020-01-01", "FY2020|FY20|FY 2020/21|2020-21|2020/2021|2020–21"),
        ("2020-09-01T10:00:00", "2020-09-01-10:00:00|2020-09-01-10.00.00.123456|2020-09-01_10-00-00|2020-09-01 10"),
        ("2020-09-01T10:00:00", "2020:09:01 10:00:00|20200901-100000|202009011000|20200901100000|10:00 01/09/2020"),
        ("2020-09-01T10:00:00", "01-SEP-20 10.00.00.000000 AM|/Date(1598954400000)/|1598954400000|01-09-2020-10:00"),
        ("2020-09-01T10:00:00", "Tue Sep 01 2020 12:00:00 GMT+0200 (Central European Summer Time)"),
        ("", "2010M13|2010Q5|2010S3|2019-W54|2019-W00|1042T3|4711-4712|1990-1995|2024-13|192.168.10.11"),
    ],
)
def test_periods_and_stamps(date, spellings):
    cells = spellings.split("|")
    assert parse_cells(ColumnRule("v", "date", date_order="dmy"), cells) == [date] * len(cells)


@pytest.mark.parametrize(("first", "count"), [(1997, 18), (2001, 9)])
@pytest.mark.parametrize("mark", "-/")
def test_seasons_are_their_first_years(column_of, first, count, mark):
    years = list(range(first, first + count))
    column = column_of([f"{year}{mark}{(year + 1) % 100:02}" for year in years])[0]
    assert column.values() == [f"{year}-01-01" for year in years]
    assert parse_cells(column.rule, ["2011-12"]) == ["2011-01-01"]


def test_months_are_no_seasons(column_of):
    assert column_of(["2011-11", "2011-12", "2012-01"])[0].values()[1] == "2011-12-01"


SECONDS = [5400, 129_600, -5400, -129_630, 0, 86_400]


@pytest.mark.parametrize(
    "cells",
    [
        ["1:30:00", "36:00:00", "'-1:30:00", "-36:00:30", "0:00:00", "24:00:00"],
        ["01:30:00", "PT36H00M00S", "-PT01H30M00S", "-PT36H00M30S", "00:00:00", "P1D"],  # As an ods file gives them.
        ["01:30:00 AM", "36:00", "−1:30", "-1.12:00:30", "12:00:00 AM", "24:00"],
        ["1h 30m", "1d 12h", "-90 min", "-1d 12h 30s", "0", "1 day"],
        ["01:30:00", "1900-01-01 12:00:00", "-1:30:00", "-36:00:30", "00:00:00", "1900-01-01"],
        [str(datetime.timedelta(seconds=each)) for each in SECONDS],
    ],
)
def test_durations_are_seconds(column_of, cells):
    column, dataset = column_of(cells)
    assert (column.kind, column.numbers().tolist()) == ("number", SECONDS)
    assert found(dataset.diagnostics, "unit-found").title == "Durations count in seconds"


def test_a_workbooks_durations_and_typed_ones_score_alike(column_of, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "hours.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "v")
        sheet.write_column(1, 0, [each / 86_400 for each in SECONDS], book.add_format({"num_format": "[h]:mm:ss"}))
    stored = read(path).column("v")
    assert stored.numbers().tolist() == SECONDS
    assert parse_cells(stored.rule, ["1:30:00", "36:00", "-PT1H30M"]).tolist() == SECONDS[:3]
    times = column_of([f"{hour}:15" for hour in range(24)])[0]
    assert times.kind == "date"
    read_as = ["1970-01-01T01:30:00"] * 3 + ["1970-01-02T01:10:00"]
    assert parse_cells(times.rule, [datetime.timedelta(minutes=90), 0.0625, "1:30", "25:10"]) == read_as


def test_what_the_first_of_two_parts_counts(column_of):
    assert column_of(["59:30", "1:02:10", "48:00"])[0].numbers().tolist() == [3570, 3730, 2880]
    assert column_of(["1:23.5", "1:24.25"])[0].numbers().tolist() == [83.5, 84.25]
    assert column_of(["1:30", "2:45"], name="duration")[0].numbers().tolist() == [5400, 9900]
    assert column_of(["87:92", "71:68", "90:99"] * 9)[0].kind == "category"
    assert math.isnan(parse_cells(column_of([7.5, 8, 6.25])[0].rule, ["7:30"])[0])


def picks(options, *sizes, mark=","):
    return [mark.join(each) for size in sizes for each in itertools.combinations(options, size)] * 3


@pytest.mark.parametrize(
    ("cells", "mark"),
    [
        (picks("123456", 1, 2), ","),
        (picks("123456", 2), ","),
        (picks("654321", 1, 2), ","),
        (picks("12", 1, 2), ","),
        (picks("12345", 1, 2, 3), ","),
        (picks("1234", 1, 2, mark=", "), ","),
        (picks("1234", 1, 2, mark=" "), " "),
        (["1", "2", "1.4", "2.5", "1,2,5", "1,3,4"], ","),
        (picks(["Email", "By phone", "Post", "In person"], 1, 2, 3, mark=";"), ";"),
    ],
)
def test_ticked_options(column_of, cells, mark):
    column, dataset = column_of(cells)
    assert (column.kind, column.rule.list_mark) == ("category", mark)
    fix = found(dataset.diagnostics, "options-ticked").fixes[0]
    assert not column_of(cells, choice=fix.patch["columns"]["v"])[0].rule.list_mark


def test_ticks_prove_no_decimal_comma_and_survive_a_spreadsheet(save):
    rows = [["ticks", "amount"], *([cell, f"{i + 1},250"] for i, cell in enumerate(picks("1234", 1, 2)))]
    dataset = read(save(rows))
    assert dataset.column("amount").numbers()[0] == 1250
    assert parse_cells(dataset.column("ticks").rule, [1.4, "1, 4", "1,2,3"]) == ["1,4", "1,4", "1,2,3"]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "1,3", "1,7", "2", "2,3", "2,7", "3", "3,3"],
        ["1", "1,5", "2", "2,5", "3", "3,5", "4", "4,5", "5"],
        ["1", "1,2", "1,4", "1,6", "2"],
        [f"{i / 10:g}".replace(".", ",") for i in range(10, 60)],
        ["1,234", "12", "1,234,567", "5,678"],
        ["Paris, France", "Lyon, France", "Rome, Italy", "Monaco"],
        [",".join(each) for each in itertools.permutations("123")],
    ],
)
def test_decimals_places_and_ranks_are_no_ticks(column_of, cells):
    assert not column_of(cells * 3)[0].rule.list_mark


def test_names_and_units_of_one_letter_are_no_flags(save):
    rows = [[i * 1.5, "ab"[i % 2]] for i in ROWS]
    for header in ([["x", "side"]], [["length", "side"], ["[m]", ""]], [["time", "side"], ["(s)", ""]]):
        dataset = read(save(header + rows))
        assert (dataset.columns[0].name, dataset.rows) == (header[0][0], 40)


def test_periods_can_name_the_columns(save):
    for names in (["FY2019", "FY2020"], ["2010M01", "2010M02"], ["2011-12", "2012-13"], ["2019-W01", "2019-W02"]):
        dataset = read(save([["land", *names], *([f"land {i}", i * 1.5, i + 0.25] for i in ROWS)]))
        assert [column.name for column in dataset.columns] == ["land", *names]


def test_ticked_options_are_no_groups(check):
    ticks = picks("1234567", 1, 2, 3, 4)
    rows = [[cell, i % 7, 9 * ("4" in cell) + 5 * ("2" in cell) + i % 7] for i, cell in enumerate(ticks)]
    assert "rows-grouped" not in codes(check([["heard", "age", "y"], *random.Random(0).sample(rows, len(rows))], "y"))


def test_numbers_far_from_zero_are_shown_with_the_digits_that_differ():
    names = cut_numbers(5_400_000.001 + np.arange(100) * 0.005, "number")[1]
    assert (names[0], len(set(names))) == ("5,400,000.001 to 5,400,000.046", 10)
    assert Heading(title="Actual", style="number", span=2).show(700_000_000.264) == "700,000,000.26"


def test_an_exports_made_up_seasons_are_as_the_graph_takes_them(column_of):
    rule = column_of([f"{2001 + i % 12}-{2 + i % 12:02}" for i in ROWS])[0].rule
    deciles = np.linspace(1.0e9, 1.2e9, 9).tolist()
    profile = Profile(columns={"v": ColumnProfile(kind="date", rows=400, blank_share=0, deciles=deciles)})
    assert {row["v"][4:] for row in made_up_rows([rule], profile) if row["v"]} == {"-01-01"}


@pytest.mark.parametrize("code", ["h:mm", "mm:ss", "hh:mm:ss;-hh:mm:ss"])
@pytest.mark.parametrize("from_1904", [False, True])
def test_durations_that_a_workbook_formats_as_times_of_day(tmp_path, code, from_1904):
    seconds = [5400, -900, -129_600, 129_600, 86_400, 0, 90 * 86_400 + 61]
    with xlsxwriter.Workbook(path := tmp_path / "hours.xlsx", {"date_1904": from_1904}) as book:
        sheet, clock = book.add_worksheet(), book.add_format({"num_format": code})
        sheet.write_row("C3", ["v", "moment"])
        sheet.write_column("C4", [each / 86_400 for each in seconds], clock)
        sheet.write_formula("C5", "=-C4/6", clock, -900 / 86_400)
        sheet.write_column("D4", [45_000.5 + day for day in range(7)], clock)
    dataset = read(path)
    assert (dataset.column("v").numbers().tolist(), dataset.column("moment").kind) == (seconds, "date")


def test_dates_after_a_space_are_no_durations(column_of):
    assert column_of([f" 2024-03-{day:02}" for day in range(1, 26)])[0].kind == "date"


def test_magnitudes_read_in_training_as_they_do_one_by_one(column_of):
    forms = ["{}.07K", "-${}.1M", "{}B", "{}", "<{}K", "{}.5K*", "({}.2M)", "0.0{}M", "{},250K"]
    cells = [form.format(number) for form in forms for number in range(1, 120, 7)]
    column = column_of(cells)[0]
    assert column.numbers().tolist() == parse_cells(column.rule, cells).tolist()


def test_the_first_day_of_the_calendar_means_no_date(column_of):
    column = column_of([f"2020-01-{day:02}" for day in range(1, 11)] + ["0001-01-01", "0001-01-01T00:00:00"] * 10)[0]
    assert (column.kind, sum(map(math.isnan, column.numbers()))) == ("date", 20)
