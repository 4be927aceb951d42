"""Cells on their way from a source to a written table."""

import datetime
import decimal
import re
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.reading.stored import StoredColumn
from modelbuilder.data.writers import format_of, table_writer
from modelbuilder.data.writers.columns import StyledColumn
from modelbuilder.data.writers.label_styles import label_style
from modelbuilder.project.outputs.names import predictions_path
from modelbuilder.project.source import Source
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.cli.command import read_table, write_table
from tests.support import found

DAY, MOMENT = datetime.datetime(2024, 8, 18), datetime.datetime(2024, 8, 18, 9, 30, 15)
TYPED = ["1.10", "50667", "007", "2024-08-18", "TRUE", DAY, MOMENT, True, 1.5e-7, 1e20, 80.125, 3]
EURO = '#,##0.00\\ "€";[Red]\\-#,##0.00\\ "€"'


@pytest.fixture
def job(tmp_path):
    return Job(1, lambda event: None, Workspace(tmp_path / "workspace"))


@pytest.fixture
def copy(job, tmp_path):
    """Write a source's rows in small batches, as scoring does."""

    def run(path, name="out.xlsx", size=7, **reading):
        out, batches = tmp_path / name, BatchReader(Source(path=str(path), **reading), [], size=size)
        names = list(next(iter(batches)).cells)
        with table_writer(job, out, names, True, reading.get("decimal", ".")) as writer:
            stored = batches.stored_cells()
            for batch in batches:
                typed = stored.take(batch.cells, batch.row_numbers, format_of(out))
                writer.write([typed.get(name, cells) for name, cells in batch.cells.items()])
        return openpyxl.load_workbook(out).active if name.endswith("xlsx") else out

    return run


def names(count):
    return [f"column {chr(97 + place)}" for place in range(count)]


def book(path, rows, corner=(0, 0), **options):
    """Write the cells, each a value or a value with its format."""
    with xlsxwriter.Workbook(path, {"default_date_format": "dd.mm.yyyy hh:mm", **options}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows, corner[0]):
            for place, cell in enumerate(row, corner[1]):
                value, code = cell if isinstance(cell, tuple) else (cell, None)
                sheet.write(number, place, value, code and workbook.add_format({"num_format": code}))
    return path


def typed(cells):
    return [(type(cell), cell) for cell in cells]


def body(sheet):
    return [typed(row) for row in list(sheet.values)[1:]]


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
@pytest.mark.parametrize("corner", [(0, 0), (3, 2)])
def test_a_workbook_keeps_types_and_formats(copy, tmp_path, options, corner):
    formatted = [(1200.5, EURO), (0.125, "0.0%"), (1067, "00000"), (DAY, 14), ("12", "@")]
    formatted += [(datetime.time(9, 30), "h:mm AM/PM"), (datetime.timedelta(hours=36), "[h]:mm")]
    cells = [*TYPED, *formatted]
    rows = [cells[turn:] + cells[:turn] for turn in [0] * 30 + [*range(len(cells))]]  # The last rows mix the types.
    path = book(tmp_path / "in.xlsx", [names(len(cells)), *rows], corner, **options)
    given = list(openpyxl.load_workbook(path).active.iter_rows(corner[0] + 2, None, corner[1] + 1))
    sheet = copy(path)
    for theirs, ours in zip(given, sheet.iter_rows(2), strict=True):
        assert typed(cell.value for cell in ours) == typed(cell.value for cell in theirs)
        assert [cell.number_format for cell in ours] == [cell.number_format for cell in theirs]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", f"A1:S{len(rows) + 1}")


def test_cells_without_places_errors_and_merged_cells(copy, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "plain.xlsx") as workbook:
        sheet, percent = workbook.add_worksheet(), workbook.add_format({"num_format": "0%"})
        sheet.write_row(0, 0, ["zip", "share", "lookup"])
        sheet.merge_range(1, 0, 2, 0, "50667", workbook.add_format())
        for number in (1, 2):
            sheet.write(number, 1, number / 10, percent)
            sheet.write_formula(number, 2, "=NA()", None, "#N/A")
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as bare:
        for name in plain.namelist():
            bare.writestr(name, re.sub(rb'(<c|<row) r="\w+"', rb"\1", plain.read(name)))
    for name in ("plain.xlsx", "in.xlsx"):
        sheet = copy(tmp_path / name)
        assert list(sheet.values)[1:] == [("50667", 0.1, "#N/A"), ("50667", 0.2, "#N/A")]
        assert sheet["B3"].number_format == "0%"


def test_columns_follow_a_header_that_comes_again_in_another_order(copy, tmp_path):
    rows = [["code", "size"], *[["10", 11]] * 5, ["size", "code"], *[[21, "20"]] * 3]
    assert list(copy(book(tmp_path / "in.xlsx", rows)).values)[1:] == [("10", 11)] * 5 + [("20", 21)] * 3


def test_xls_and_ods_keep_types(copy, tmp_path):
    workbook, dated = xlwt.Workbook(), xlwt.easyxf(num_format_str="dd.mm.yyyy hh:mm")
    sheet = workbook.add_sheet("old")
    for number, row in enumerate([names(len(TYPED)), TYPED, TYPED]):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell, *[dated] * isinstance(cell, datetime.datetime))
    workbook.save(tmp_path / "in.xls")
    pd.DataFrame([TYPED] * 2, columns=names(len(TYPED))).to_excel(tmp_path / "in.ods", index=False)
    assert body(copy(tmp_path / "in.xls")) == body(copy(tmp_path / "in.ods")) == [typed(TYPED)] * 2


def test_parquet_keeps_types_where_a_sheet_has_them(copy, tmp_path):
    kept = [*TYPED, 0.1 + 0.2, 1.7976931348623157e308, datetime.time(9, 30), datetime.timedelta(hours=36)]
    changed = {
        pa.scalar(0.1, pa.float32()): 0.1,
        pa.scalar(decimal.Decimal("12.50")): 12.5,
        pa.scalar(2**62): str(2**62),
        pa.scalar(float("inf")): "inf",
        pa.scalar(datetime.date(1850, 1, 1)): "1850-01-01",
        pa.scalar(datetime.date(1900, 2, 1)): datetime.datetime(1900, 2, 1),
        pa.scalar(MOMENT, pa.timestamp("ns")): MOMENT,
        pa.scalar([1, 2]): "[1, 2]",
    }
    columns = [pa.array([cell] * 20 + [None]) for cell in (*kept, *changed)]
    pq.write_table(pa.table(columns, names(len(columns))), tmp_path / "in.parquet")
    assert body(copy(tmp_path / "in.parquet"))[:20] == [typed([*kept, *changed.values()])] * 20
    assert pq.read_table(copy(tmp_path / "in.parquet", "out.parquet")) == pq.read_table(tmp_path / "in.parquet")


def test_a_database_keeps_types_beyond_its_first_rows(copy, tmp_path):
    rows = [(f"{number}.10", str(number), number, number + 0.5, [1, "1", None][number % 3]) for number in range(250)]
    with closing(sqlite3.connect(tmp_path / "in.db")) as database, database:
        database.execute("CREATE TABLE t (version TEXT, zip TEXT, whole INTEGER, part REAL, mixed)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", rows)
    assert body(copy(tmp_path / "in.db", size=60)) == [typed(row) for row in rows]


def test_time_zones_stay_in_every_format(copy, job, tmp_path):
    times = pd.to_datetime(["2024-01-01 00:00", "2024-07-01 12:30", None]).tz_localize("America/Los_Angeles")
    expected = ["2024-01-01 00:00:00-08:00", "2024-07-01 12:30:00-07:00"]
    pd.DataFrame({"seen": times, "n": 1}).to_parquet(path := tmp_path / "in.parquet")
    assert [row["seen"] for row in read_table(copy(path, "out.csv"))] == [*expected, ""]
    assert [cell.value for cell in copy(path)["A"][1:]] == [*expected, None]
    assert pd.read_parquet(copy(path, "out.parquet"))["seen"].dtype == times.dtype
    assert [cell.value for cell in copy(tmp_path / "out.csv", "again.xlsx")["A"][1:3]] == expected


def test_text_files_give_numbers_and_dates_only_where_nothing_is_lost(copy, tmp_path):
    rows = [
        ["01067", "1,10", "4006381333931", "12345678901234567", "2024-08-18", "03/04/2024", "12E3", "true"],
        ["50667", "-2,5", "7", "7", "2024-08-18 09:30:15", "2024-13-45", "1,5e-07", "1.250"],
    ]
    sheet = copy(write_table(tmp_path / "in.csv", [names(8), *rows], ";"), decimal=",")
    assert body(sheet) == [
        typed(["01067", 1.1, 4006381333931, "12345678901234567", DAY, "03/04/2024", "12E3", True]),
        typed(["50667", -2.5, 7, "7", MOMENT, "2024-13-45", 1.5e-7, "1.250"]),
    ]
    assert [sheet[cell].number_format for cell in ("B2", "C2", "E2")] == ["0.00", "0", "yyyy-mm-dd"]


def written(job, path, columns):
    with table_writer(job, path, list(columns), True) as writer:
        writer.write(list(columns.values()))
    return openpyxl.load_workbook(path).active


def test_text_is_never_a_formula_or_a_link(job, tmp_path):
    texts = ["=1+1", "{=SUM(A1)}", "@x", "https://example.com", "mailto:a@example.com", "<r>x</r>", " padded "]
    sheet = written(job, tmp_path / "out.xlsx", {"=a": texts, "b": StoredColumn(texts, texts)})
    assert list(sheet.values) == [("=a", "b"), *zip(texts, texts, strict=True)]
    assert {(cell.data_type, cell.hyperlink) for row in sheet for cell in row} == {("s", None)}
    assert sheet["A2"].quotePrefix


def test_a_long_cell_is_cut_in_utf_16_units_between_characters(job, tmp_path):
    texts = ["a" * 32_767, "😀" * 16_384, "a" + "😀" * 16_383, "a" * 32_768]
    sheet = written(job, tmp_path / "out.xlsx", {"note": texts})
    assert [cell.value for cell in sheet["A"][1:]] == [texts[0], "😀" * 16_383, texts[2], texts[0]]
    warning = found(job.diagnostics, "excel-limit")
    assert warning.count == 2 and "row 3" in warning.message and '"note"' in warning.message


def test_columns_are_as_wide_as_what_they_show(copy, tmp_path):
    rows = [[1, (DAY, "dddd, d mmmm yyyy"), (5, EURO), "x" * 500, "東京都千代田区"]] * 300
    sheet = copy(book(tmp_path / "in.xlsx", [list("abcde"), *rows, [1, None, (-1234567890.5, EURO)]]), size=500)
    widths = [sheet.column_dimensions[letter].width for letter in "ABCDE"]
    shown = ["1", "Wednesday, 18 September 2024", "-1,234,567,890.50 €", "x" * 45, "x" * 14]
    assert all(len(text) < width < len(text) + 12 for text, width in zip(shown, widths, strict=True))


def style_of(path, kind):
    dataset = load_dataset(Source(path=str(path)))
    label = dataset.column("y").as_kind(kind)
    return label_style(dataset, label, label.levels if kind == "category" else None)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,200.50", "$80.00"], '"$"#,##0.00'),
        (["1.200,50 €", "80,25 €"], '#,##0.00" €"'),
        (["12.5%", "7.0%"], "0.0%"),
        (["12 kg", "7 kg"], '0" kg"'),
        (["1200.25", "80.5"], "0.00"),
        (["3", "5"], "0.00"),
        (["250000", "310000"], "0"),
        (["0.123456789", "1.5"], ""),
        (["1.5e-07", "2e-07"], ""),
    ],
)
def test_a_number_label_gives_the_format_that_it_was_written_in(tmp_path, cells, expected):
    path = write_table(tmp_path / "in.csv", [["x", "y"], *enumerate(cells * 10)], ";")
    assert style_of(path, "number").number_format == expected


@pytest.mark.parametrize(
    ("cell", "predicted", "shown", "code"),
    [
        ((1200.5, EURO), 7.25, 7.25, EURO),
        ((0.125, 10), 0.5, 0.5, "0.00%"),
        ((datetime.timedelta(hours=30), "[h]:mm"), None, datetime.timedelta(hours=30), "[h]:mm"),
    ],
)
def test_a_prediction_takes_the_format_of_a_workbooks_label(job, tmp_path, cell, predicted, shown, code):
    path = book(tmp_path / "in.xlsx", [["A title"], [], ["x", "y"], *([row, cell] for row in range(20))])
    predicted = predicted or load_dataset(Source(path=str(path))).column("y").numbers()[0]
    column = StyledColumn(np.array([predicted, np.nan]), style_of(path, "number"))
    sheet = written(job, tmp_path / "out.xlsx", {"prediction": column, "n": ["1", "2"]})
    assert (sheet["A2"].value, sheet["A2"].number_format, sheet["A3"].value) == (shown, code, None)


@pytest.mark.parametrize("labels", [[0, 1], [False, True], ["0", "1"], ["false", "true"], [1.5, 2], [1, "other"]])
def test_a_class_is_what_it_was_in_the_workbook(job, tmp_path, labels):
    path = book(tmp_path / "in.xlsx", [["x", "y"], *enumerate(labels * 10)])
    classes = np.array(load_dataset(Source(path=str(path))).column("y").as_kind("category").levels, object)
    sheet = written(job, tmp_path / "out.xlsx", {"prediction": StyledColumn(classes, style_of(path, "category"))})
    assert typed(cell.value for cell in sheet["A"][1:]) == typed(labels)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["0", "1"], "int64"),
        (["TRUE", "FALSE"], "bool"),
        (["0,5", "1,5"], "double"),
        (["007", "12"], "string"),
        (["1.1", "1.10"], "string"),
        (["1", "other"], "string"),
        (["yes", "no"], "string"),
    ],
)
def test_classes_of_a_text_file_get_a_type_only_if_all_have_it(tmp_path, cells, kind):
    style = style_of(write_table(tmp_path / "in.csv", [["x", "y"], *enumerate(cells * 10)], ";"), "category")
    assert (style.type, bool(style.values)) == (kind, kind != "string")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("/data/new.ODS", "/data/new predictions.xlsx"),
        ("/data/new.pq", "/data/new predictions.parquet"),
        ("/data/new.tsv", "/data/new predictions.csv"),
        ("/dev/stdin", "predictions.csv"),
        (None, "predictions.csv"),
    ],
)
def test_the_default_output_has_the_format_of_the_input(source, expected):
    assert predictions_path(source).as_posix() == expected
