"""Cells that are not written like the rest of their column, in training and in new files."""

import datetime
import math
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells
from modelbuilder.runtime.parsing.file_mends import file_signs, rule_for_file
from tests.data.columns import read_column
from tests.data.tables import codes, read
from tests.support import found

THIS_YEAR = datetime.date.today().year
PERCENTS = [f"{i}%" for i in range(5, 96)]
LEVELS = [round(0.6 + i * 0.37, 2) for i in range(40)]


@pytest.fixture(scope="module")
def column_of(save):
    return partial(read_column, save)


def in_a_new_file(column, cells):
    rule = ColumnRule.from_dict(column.rule.to_dict())
    return list(parse_cells(rule_for_file(rule, file_signs(rule, cells)), cells))


def undone(column_of, cells, code, name="v"):
    fix = found(column_of(cells, name=name)[1].diagnostics, code).fixes[0]
    return column_of(cells, name=name, choice=fix.patch["columns"][name])[0]


def test_the_usual_range_is_rounded_outwards(column_of):
    assert column_of([1234.5 + 10 * i for i in range(100)])[0].rule.usual == (1200, 2200)
    assert column_of([-0.0123, 0.456])[0].rule.usual == (-0.013, 0.46)


def test_a_bare_number_among_percents(column_of):
    cells = [*PERCENTS, "12", "0.12", "0"]
    column, dataset = column_of(cells)
    assert column.numbers()[-3:].tolist() == [0.12, 0.12, 0]
    assert found(dataset.diagnostics, "units-mixed").rows == [93]
    assert undone(column_of, cells, "units-mixed").numbers()[-3] == 12


@pytest.mark.parametrize(
    ("trained", "new", "read"),
    [
        (PERCENTS, ["12%", "12", "0.12", 0.12, 12, "150%"], [0.12] * 5 + [1.5]),
        (PERCENTS, ["12", "30", "45", "60", "75", "0.5", "1"], [0.12, 0.3, 0.45, 0.6, 0.75, 0.005, 0.01]),
        (PERCENTS, [0.1, 0.2, 0.3, 0.4, 1.0, 1.2], [0.1, 0.2, 0.3, 0.4, 1, 1.2]),
        (PERCENTS, ["12", "1"], [0.12, 0.01]),
        (PERCENTS, ["12", "7", "30", "0.5"], [0.12, 0.07, 0.3, 0.005]),
        (PERCENTS[:35], ["1"], [0.01]),
        (["0.5%", "1.5%", "2.5%"], ["0.8", "0.008"], [0.008, 0.008]),
        (range(5, 40, 4), ["7%", "7", "0.5%", "250 %"], [7, 7, 0.5, 250]),
        ([0.05, 0.4, 0.9], ["12%", "0.5%", "12"], [0.12, 0.005, 12]),
        ([0.8, 1.1, 1.6], ["120%"], [1.2]),
    ],
)
def test_percents_in_a_new_file_are_on_the_scale_of_training(column_of, trained, new, read):
    assert in_a_new_file(column_of(trained)[0], new) == read


def test_a_rule_of_the_first_format_mends_nothing():
    rule = ColumnRule.from_dict({"name": "v", "kind": "number"})
    np.testing.assert_array_equal(parse_cells(rule, ["12%", "<LOD", "5k"]), [0.12, math.nan, math.nan])


@pytest.mark.parametrize("share", [0.1, 1, 4])
def test_limits_and_traces_leave_a_column_of_numbers(column_of, share):
    words = {"<LOD": 0, "< LOQ": 0, "trace": 0, "ND": 0, "n.d.": 0, "<0.5": 0.25, "≤0.2": 0.1, ">100": 100, "50+": 50}
    cells = LEVELS + list(words) * math.ceil(share * 5)
    column, dataset = column_of(cells)
    assert (column.kind, column.values()[40:49].tolist()) == ("number", list(words.values()))
    assert (codes(dataset), found(dataset.diagnostics, "value-at-limit").count) == (["value-at-limit"], len(cells) - 40)
    assert in_a_new_file(column, ["BDL", ">ULOQ"]) == [0, column.rule.usual[1]]


def test_limits_as_written(column_of):
    assert undone(column_of, LEVELS + ["<LOD", "trace", "<0.5", ">100"] * 9, "value-at-limit").kind == "category"
    assert undone(column_of, [*LEVELS, "<LOD"], "value-at-limit").missing == 1


def test_limits_among_few_values_units_and_very_many_rows(column_of):
    assert column_of([0.1, 0.2, 0.3, 0.4, "<LOD"] * 9)[0].kind == "number"
    assert column_of([f"{x} mg/L" for x in LEVELS] + ["<0.5 mg/L", "<LOD"] * 30)[0].numbers()[40] == 0.25
    assert column_of([i / 7 if i % 4 == 0 else "<LOD" for i in range(24_000)])[0].kind == "number"
    assert column_of([*range(1950, 2000), "<1950"])[0].numbers()[-1] > 1800
    assert column_of(["<18", "18-25", "26-35", ">35"] * 9)[0].kind == "category"


def test_nd_means_no_data_where_nothing_is_near_a_limit(column_of):
    assert column_of([*LEVELS, "ND"])[0].numbers()[-1] == 0
    assert column_of([*LEVELS, "n.d."])[0].missing == column_of([*range(160, 190, 2), "ND"])[0].missing == 1


def test_remarks_among_many_numbers_are_missing(column_of):
    column, dataset = column_of(LEVELS + ["pending", "see note", "broken", "lost", "redo"] * 4)
    assert (column.kind, found(dataset.diagnostics, "value-unreadable").count) == ("number", 20)


@pytest.mark.parametrize(
    ("usual", "others"),
    [
        ("{}", {"5k": 5000, "1.2M": 1_200_000, "3 million": 3e6}),
        ("${}", {"$5k": 5000, "$2m": 2e6, "1.5B": 1.5e9}),
        ("{} kg", {"500 g": 0.5, "2 KG": 2, "1 lb": 0.45359237}),
        ("{} months", {"1 month": 1, "2 years": 24}),
    ],
)
def test_multiples_and_other_units_are_converted(column_of, usual, others):
    cells = [*(usual.format(i * i) for i in range(30)), *others]
    column, dataset = column_of(cells)
    assert column.numbers()[30:].tolist() == in_a_new_file(column, list(others)) == list(others.values())
    assert found(dataset.diagnostics, "units-mixed").count == undone(column_of, cells, "units-mixed").missing


def test_letters_that_are_no_multiples_are_unreadable(column_of):
    assert np.isnan(in_a_new_file(column_of(LEVELS)[0], ["12B", "300 K", "5m", "5 kg"])).all()


def test_a_stray_currency_is_missing(column_of):
    cells = [*(f"${i * i}" for i in range(20)), "7 USD", "US$8", "9", "¥1200"]
    column, dataset = column_of(cells)
    np.testing.assert_array_equal(column.numbers()[20:], [7, 8, 9, math.nan])
    assert (codes(dataset), found(dataset.diagnostics, "units-mixed").rows) == (["units-mixed"], [25])
    assert undone(column_of, cells, "units-mixed").numbers()[-1] == 1200
    assert codes(column_of(["5 €", "6 EUR", "7 euros"])[1]) == []


def test_values_that_training_had_as_stored_numbers(column_of):
    assert in_a_new_file(column_of([0, 1] * 9)[0], [True, "FALSE"]) == [1, 0]
    assert in_a_new_file(column_of([45322 + i * 9 for i in range(8)])[0], [datetime.date(2024, 1, 31)]) == [45322]
    assert column_of([f"{i} days 01:00:30" for i in range(20)])[0].numbers()[1] == 90_030


@pytest.mark.parametrize(("style", "meant"), [("0%", 0.12), ("0.0%;[Red]-0.0%", 0.12), ('0.00"%"', 12), ("0.00", 12)])
def test_a_workbook_says_which_of_its_numbers_are_percents(tmp_path, style, meant):
    stored = [*(i / 100 for i in range(5, 45)), 2.5]
    with xlsxwriter.Workbook(tmp_path / "rates.xlsx") as book:
        book.add_worksheet("Notes")
        sheet = book.add_worksheet("R&D")
        sheet.write_row("B1", ["plain", "rate"])
        sheet.write_column("B2", stored)
        sheet.write_column("C2", stored, book.add_format({"num_format": style}))
    plain, rate = read(tmp_path / "rates.xlsx").columns
    assert rate.numbers().tolist() == in_a_new_file(rate, stored) == stored
    assert (in_a_new_file(rate, ["12", "0.12", "12%"]), in_a_new_file(plain, ["12"])) == ([meant, 0.12, 0.12], [12])


def test_a_letter_beside_small_numbers_is_no_multiplier(column_of):
    assert column_of([*range(2, 9), "3M", "6M", "9M", "12M", "18M"] * 5)[0].kind == "category"
    assert np.isnan(column_of([*range(1, 60), "12K"])[0].numbers()[-1])
    assert column_of([*range(100, 990, 10), "12K"])[0].numbers()[-1] == 12_000


def short_dates(years):
    return [f"{14 + year % 14}/03/{year % 100:02}" for year in years]


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("v", range(1932, 2005)),
        ("v", range(1940, 1975)),
        ("v", range(THIS_YEAR - 99, THIS_YEAR + 1)),
        ("DOB", range(1935, 1949)),
        ("dateOfBirth", range(1918, 2004)),
        ("born", [1938, 1955, 1970, 2015, 2020]),
        ("v", range(1995, 2021)),
        ("v", range(THIS_YEAR - 30, THIS_YEAR + 12)),
        ("v", range(THIS_YEAR + 1, THIS_YEAR + 31)),
        ("v", range(2040, 2049)),
        ("maturity", range(THIS_YEAR + 10, THIS_YEAR + 45)),
        ("due", range(1985, 1999)),
        ("expected birth", [THIS_YEAR, THIS_YEAR + 1]),
    ],
)
def test_two_digit_years_lie_where_they_are_believable(column_of, name, years):
    column = column_of(short_dates(years), name=name)[0]
    assert [int(date[:4]) for date in column.values()] == list(years)
    assert in_a_new_file(column, short_dates(years)) == column.values()


def test_the_century_is_reported_kept_and_can_be_undone(column_of):
    cells = short_dates(range(1948, 2001))
    assert found(column_of(cells)[1].diagnostics, "date-ambiguous").rows == [2, 3]
    assert undone(column_of, cells, "date-ambiguous").values()[0][:4] == "2048"
    written_in_full = column_of([f"{year}-03-14" for year in range(1960, 2001)], name="birth date")[0]
    assert in_a_new_file(written_in_full, ["14/03/41", "14/03/09"]) == ["1941-03-14", "2009-03-14"]
    assert codes(column_of(short_dates(range(1990, 2025)))[1]) == []


def half_converted(days, style="%d/%m/%Y"):
    return [f"{day:%Y-%d-%m}" if day.day <= 12 else day.strftime(style) for day in days]


def some_days(count, span, seed=0):
    rng = random.Random(seed)
    return [datetime.date(2024, 3, 1) + datetime.timedelta(rng.randrange(span)) for _ in range(count)]


@pytest.mark.parametrize(("count", "span"), [(40, 30), (25, 365), (500, 2000)])
@pytest.mark.parametrize("style", ["%d/%m/%Y", "%m/%d/%y"])
def test_half_converted_dates_are_swapped_back(column_of, count, span, style):
    days = some_days(count, span)
    right, cells = list(map(str, days)), half_converted(days, style)
    column, dataset = column_of(cells)
    assert column.values() == right
    assert found(dataset.diagnostics, "date-ambiguous").count == sum(12 >= day.day != day.month for day in days)
    assert in_a_new_file(column_of(right)[0], cells) == right
    assert in_a_new_file(column, right) == right
    assert parse_cells(column.rule, ["2024-03-04"]) == ["2024-03-04"]


def test_half_converted_dates_in_a_workbook_to_be_scored(column_of, tmp_path):
    days = some_days(60, 365)
    cells = [day.replace(month=day.day, day=day.month) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    pd.DataFrame({"v": cells}).to_excel(tmp_path / "new.xlsx", index=False)
    batches = BatchReader(Source(path=str(tmp_path / "new.xlsx")), [column_of(days)[0].rule], size=7)
    assert [date for batch in batches for date in batch.values["v"]] == list(map(str, days))
    assert "swapped back" in found(batches.diagnostics, "date-ambiguous").message


def test_the_swap_can_be_undone(column_of):
    cells = half_converted([datetime.date(2024, 3, day) for day in range(1, 29)])
    column = undone(column_of, cells, "date-ambiguous")
    assert column.values()[0] == in_a_new_file(column, cells)[0] == "2024-01-03"


@pytest.mark.parametrize(
    "stored",
    [
        [f"2024-03-{day:02}" for day in range(1, 13)],
        [f"2024-03-{day:02}" for day in range(8, 15)],
        [f"{day}/03/2024" for day in range(1, 13)],
        ["2024-04-02"],
    ],
)
def test_dates_in_two_spellings_are_not_swapped_without_cause(column_of, stored):
    assert codes(column_of(stored + [f"{day}/03/2024" for day in range(13, 29)])[1]) == []


def test_firsts_of_the_month_are_not_swapped(column_of):
    cells = [cell for month in range(1, 13) for cell in (f"2024-{month:02}-01", f"15/{month:02}/2024")]
    assert codes(column_of(cells)[1]) == []


def drawn(low, high, count=80):
    return random.Random(1).sample(range(low, high), count)


@pytest.mark.parametrize(
    ("name", "numbers", "kind"),
    [
        ("area", drawn(40, 250), "number"),
        ("v", drawn(40, 250), "number"),
        ("v", drawn(100, 220), "number"),
        ("livingArea", sorted(drawn(40, 250)), "number"),
        ("dose (mg)", range(1, 81), "number"),
        ("population", drawn(10**8, 9 * 10**8), "number"),
        ("v", [f"${each}" for each in range(1, 81)], "number"),
        ("revenue per customer", drawn(10_000, 99_999), "number"),
        ("v", sorted(drawn(40, 250)), "number"),
        ("v", drawn(1, 200), "number"),
        ("v", drawn(1200, 1400), "number"),
        ("heat index", drawn(40, 250), "number"),
        ("sample index", drawn(1, 81), "id"),
        ("price index", drawn(90, 400), "number"),
        ("column 1", drawn(500, 3000), "number"),
        ("v", drawn(1, 81), "id"),
        ("v", drawn(301, 381), "id"),
        ("v", drawn(1, 110), "id"),
        ("v", sorted(drawn(340, 520)), "id"),
        ("v", drawn(10_001, 10_200), "id"),
        ("v", drawn(400, 2000, 800), "id"),
        ("order", drawn(340, 520), "id"),
        ("order", drawn(100_000, 999_999), "id"),
        ("area code", drawn(40, 250), "id"),
        ("area_id", drawn(40, 2500), "id"),
    ],
)
def test_a_measure_is_no_id_because_its_values_differ(column_of, name, numbers, kind):
    assert column_of(numbers, name=name)[0].kind == kind
