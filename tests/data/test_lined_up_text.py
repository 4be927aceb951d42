"""Text whose columns are apart by white space, or lined up at fixed places."""

import pandas as pd
import pytest

from tests.data.tables import contents, flats, read, respelt
from tests.export.test_csv_reader import by_export

TOWNS = {"Zürich": "New York", "Besançon": "Bern", "Córdoba": "Rio de Janeiro"}
ROWS = respelt(flats(), 0, TOWNS.get)
HEAD = f"{'town':<16}{'size':>7}  {'listed':<10}  {'rent':>10}\n"
BODY = "".join(f"{town:<16}{size:>7}  {day}  {rent:>10,.2f}\n" for town, size, day, rent in ROWS[1:])
COMMENTS = "".join(f"# Use of the data, line {number}: ask, cite and thank us\n" for number in range(170))


@pytest.mark.parametrize(
    "text",
    [
        HEAD + BODY,
        f"RENTS, May      Page 1\n\n{HEAD}{'-' * 15} {'-' * 7}  {'-' * 10}  {'-' * 10}\n{BODY}\n(60 rows affected)\n",
        f"Estimated rents are marked with a star after the value.\n{HEAD}{'=' * 47}\n{BODY}Source: the agency\n",
        pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_string(index=False),
        "town size\tlisted rent\n" + "".join(f'  "{a}"\t{b} \t {c}  {d}\n' for a, b, c, d in ROWS[1:]),
        COMMENTS + "# town size listed rent\n" + "".join(f'"{a}" {b} {c} {d}\n' for a, b, c, d in ROWS[1:]),
    ],
    ids=["plain", "ruler", "rule", "flush right", "tabs and spaces", "comments"],
)
def test_spaces_inside_values_part_nothing(save, text):
    dataset = read(path := save(text))
    assert contents(dataset) == ROWS
    assert by_export(path, ["town", "size"], dataset.format)[0][:60] == [row[0] for row in ROWS[1:]]


def test_a_blank_in_a_lined_up_column_shifts_nothing(save):
    text = "a      b      c\n" + "".join(f"{at:<7}{'' if at == 5 else at * 2:<7}{at * 3}\n" for at in range(60))
    for options in ({}, {"delimiter": "fixed"}):
        assert [column.cells()[5] for column in read(save(text), **options).columns] == ["5", "", "15"]


def test_longer_cells_further_down_stay_whole(save):
    last = f"{'Rio de Janeiro':<15}{123456.7:>8}  2023-01-01  {1234567.5:>10}\n"
    assert contents(read(save(HEAD + BODY * 6 + last)))[-1] == ["Rio de Janeiro", 123456.7, "2023-01-01", 1234567.5]


@pytest.mark.parametrize(
    "line",
    [
        lambda at: f'{18 + at % 9}.0   {4 + at % 3}   {"?    " if at == 7 else 130.5 + at}  70\t"ford torino {at % 2}"',
        lambda at: f"15.{at}\t14.{at}\t{chr(9) * (at % 9 == 3)}0.8{at}\t70\t{at % 3}",
    ],
)
def test_repository_files_without_a_header(save, line):
    dataset = read(save("".join(line(at) + "\n" for at in range(60))))
    assert (dataset.rows, len(dataset.columns), set(dataset.columns[3].cells())) == (60, 5, {"70"})


@pytest.mark.parametrize("cell", ["", "1 2 3", "12  kg", "1 234"])
def test_tabs_alone_part_cells_that_are_blank_or_hold_spaces(save, cell):
    dataset = read(save("a\tb\tc\n" + "".join(f"{at}\t{cell if at % 9 else cell * 2}\t{at}\n" for at in range(60))))
    assert (dataset.format["delimiter"], len(dataset.columns)) == ("\t", 3)


@pytest.mark.parametrize(
    ("header", "line"),
    [("when", "Jan {:>2} 2024"), ("text,label", "call  555 {} now,a"), ("name\tplace", "p\t{0}.5 {0}.25")],
)
def test_cells_that_are_lined_up_by_chance_stay_whole(save, header, line):
    dataset = read(save("\n".join([header, *map(line.format, range(1, 29))])))
    assert [column.name for column in dataset.columns] == header.replace(",", " ").split()


def test_a_table_that_r_wrote_with_some_of_its_rows(save):
    text = '"a" "b" "kind"\n' + "".join(f'"{at * 997}" {at}.5 {at % 7} "type {at % 2}"\n' for at in range(1, 30))
    assert [column.name for column in read(save(text)).columns] == ["column 1", "a", "b", "kind"]
