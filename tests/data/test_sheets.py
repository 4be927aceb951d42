"""Which sheet is read, text that was pasted into one, and cells far from its table."""

import zipfile

import pandas as pd
import pytest
import xlsxwriter

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule
from tests.data.tables import contents, flats, messages, read, respelt, text_of
from tests.data.test_sources import workbook
from tests.support import found, refused

READ_ME = [[f"Line {number} says how the data was gathered, and by whom."] for number in range(80)]
DICTIONARY = [["name", "meaning", "type"], *([name, f"The flat's {name}", "any"] for name in flats()[0])]
RULES = [ColumnRule("town", "category"), ColumnRule("size", "number"), ColumnRule("listed", "date")]


@pytest.mark.parametrize(
    "first", [{"Start": READ_ME}, {"Fields": DICTIONARY}, {"Read me": [["Topic", "Text"], *messages()[1:]]}]
)
def test_the_sheet_with_a_table_is_read(tmp_path, first):
    path = workbook(tmp_path / "book.xlsx", {**first, "Data": flats(8)})
    assert read(path).format["sheet"] == "Data"


def test_the_sheet_with_most_of_the_models_columns_is_scored(tmp_path):
    sheets = {"Start": READ_ME, "Fields": DICTIONARY, "Mail": messages(), "New": flats(1)}
    source = Source(path=str(workbook(tmp_path / "book.xlsx", sheets)))
    assert BatchReader(source, RULES).format["sheet"] == BatchReader(source, RULES[:1]).format["sheet"] == "New"
    with refused("column-not-found") as problem:
        BatchReader(source, [*RULES, ColumnRule("floor", "number")])
    assert problem[0].column == "floor"


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_csv_file_pasted_into_one_column(tmp_path, delimiter):
    rows = respelt(flats(450), 0, f"{{}}{delimiter} old town".format)
    path = workbook(
        tmp_path / "book.xlsx", {"A": [[line] for line in text_of(rows, delimiter=delimiter).splitlines()]}, 2, 1
    )
    dataset = read(path)
    assert (contents(dataset)[0], dataset.column("rent").numbers().tolist()) == (rows[0], [row[3] for row in rows[1:]])
    assert dataset.row_numbers[0] == 4
    assert len(read(path, **found(dataset.diagnostics, "column-split").fixes[0].patch["source"]).columns) == 1


def test_pasted_lines_that_were_split_at_their_decimal_commas(tmp_path):
    lines = text_of(flats(), delimiter=";").replace(".", ",").splitlines()
    assert contents(read(workbook(tmp_path / "book.xlsx", {"A": [line.split(",") for line in lines]}))) == flats()


def test_a_column_of_sentences_is_not_split(tmp_path):
    rows = [["message"], *([f"Hello, the tap leaks, says flat {number}"] for number in range(30))]
    assert contents(read(workbook(tmp_path / "book.xlsx", {"A": rows}))) == rows


def with_stray_cell(path, place):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Flats")
        for number, row in enumerate(flats(9)):
            sheet.write_row(number, 0, row)
        sheet.write(place, "x")
        book.add_worksheet("Sound").write_column(0, 0, ["a", 1, 2])
    return path


@pytest.mark.parametrize(("place", "words"), [("Z1048576", "row 1048576 and column Z"), ("XFD900", "column XFD")])
def test_a_cell_too_far_from_the_table_is_named(tmp_path, place, words):
    with refused("limit-exceeded") as problem:
        read(path := with_stray_cell(tmp_path / "book.xlsx", place))
    assert words in problem[0].message
    assert read(path, sheet="Sound").rows == 2


def test_a_cell_far_to_the_right_is_set_aside(tmp_path):
    dataset = read(with_stray_cell(tmp_path / "book.xlsx", "XFD3"))
    assert contents(dataset) == flats(9)
    assert "XFD" in found(dataset.diagnostics, "table-chosen").message


@pytest.mark.parametrize("cell", ['<table:table-cell office:value-type="float" office:value="1"/>', ""])
def test_an_ods_sheet_reaches_as_far_as_its_values(tmp_path, cell):
    pd.DataFrame(flats(9)[1:], columns=flats()[0]).to_excel(tmp_path / "plain.ods", index=False, engine="odf")
    empty = '<table:table-cell table:number-columns-repeated="25"/>'
    rows = f'<table:table-row table:number-rows-repeated="1048000">{empty}</table:table-row>'
    rows += f"<table:table-row>{empty}{cell}</table:table-row></table:table>"
    with zipfile.ZipFile(tmp_path / "plain.ods") as plain, zipfile.ZipFile(path := tmp_path / "far.ods", "w") as far:
        for name in plain.namelist():
            far.writestr(name, plain.read(name).replace(b"</table:table>", rows.encode()))
    if cell:
        with refused("limit-exceeded") as problem:
            read(path)
        assert "row 1048011 and column Z" in problem[0].message
    else:
        assert contents(read(path)) == flats(9)
