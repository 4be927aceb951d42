"""Workbooks, Parquet, JSON and folders, and the limits on them all."""

import datetime
import decimal
import gzip
import json
import zipfile
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from modelbuilder.data import limits
from modelbuilder.data.reading.sources import files, list_parts, open_grid, source_hash
from modelbuilder.project.source import Source
from tests.data.tables import alarms, contents, examine, flats, messages, read, respelt, settings_for
from tests.support import found, refused

TYPED = respelt(flats(), 2, datetime.date.fromisoformat)
RECORDS = [dict(zip(flats()[0], row, strict=True)) for row in flats()[1:]]


def workbook(path, sheets, top=0, left=0):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(top + number, left, row)
    return path


def test_xlsx_with_any_name_keeps_the_row_numbers_of_the_sheet(tmp_path):
    dataset = read(workbook(tmp_path / "flats.csv", {"Flats": [["To let"], [], *TYPED]}, top=3, left=2))
    assert contents(dataset) == flats()
    assert (dataset.format["header_row"], dataset.row_numbers[0], alarms(dataset)) == (6, 7, [])


def test_xls_and_ods(tmp_path):
    book = xlwt.Workbook()
    sheet, as_date = book.add_sheet("Flats"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for number, row in enumerate(TYPED):
        for place, cell in enumerate(row):
            sheet.write(number, place, cell, *([as_date] if place == 2 else []))
    book.save(tmp_path / "flats.xls")
    pd.DataFrame(TYPED[1:], columns=TYPED[0]).to_excel(tmp_path / "flats.ods", index=False, engine="odf")
    assert contents(read(tmp_path / "flats.xls")) == contents(read(tmp_path / "flats.ods")) == flats()


def test_the_sheet_is_found_or_chosen(tmp_path):
    path = workbook(tmp_path / "book.xlsx", {"Notes": [["Read me"]], "Flats": TYPED, "Mail": messages(), "Empty": []})
    assert list_parts(Source(path=str(path))) == ["Notes", "Flats", "Mail", "Empty"]
    assert '"Flats" was read' in found(read(path).diagnostics, "sheet-chosen").message
    assert contents(read(path, sheet="mail")) == contents(read(path, sheet="3")) == messages()
    with refused("sheet-not-found"):
        read(path, sheet="Rents")
    with refused("file-empty"):
        read(path, sheet="Empty")


def test_a_stored_number_is_never_taken_for_a_thousand(tmp_path):
    path = workbook(tmp_path / "book.xlsx", {"Mixed": [["a", "b"], [1.234, "x"], ["1.234", "y"], ["2,5", "z"]]})
    column = read(path, decimal=",").column("a")
    assert (column.numbers().tolist(), column.cells()) == ([1.234, 1234, 2.5], ["1.234", "1.234", "2,5"])


def test_a_cell_merged_downwards_fills_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B3:B5", "Bern")
        sheet.write_column("B2", ["town"])
        sheet.write_column("C2", ["rent", 900, 950, 700, 800])
    assert read(tmp_path / "book.xlsx").column("town").values() == ["Bern", "Bern", "Bern", ""]


def test_a_protected_workbook_says_so(save):
    with refused("file-unreadable"):
        read(save(b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le")))


def test_parquet_of_every_type(tmp_path):
    noon = datetime.datetime(2024, 1, 31, 12, 0, 0, 5)
    table = {
        "float": pa.array([1.234, None, float("nan")], pa.float32()),
        "decimal": [decimal.Decimal("1.250"), None, decimal.Decimal("-3")],
        "zoned": pa.array([noon, None, noon], pa.timestamp("us", "UTC")),
        "flag": [True, None, False],
        "coded": pa.array(["007", None, "010"]).dictionary_encode(),
        "list": [[1, 2], None, []],
        "nothing": [None] * 3,
    }
    pq.write_table(pa.table(table), tmp_path / "t.parquet")
    dataset = read(tmp_path / "t.parquet", decimal=",")
    assert contents(dataset)[1] == [1.234, 1.25, "2024-01-31T12:00:00", "true", "007", "[1, 2]", ""]
    assert dataset.rows == 2
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "t.parquet").read_bytes()[:-40])
    with refused("file-not-a-table"):
        read(tmp_path / "cut.parquet")


def test_a_data_frame_with_an_index(tmp_path):
    pd.DataFrame(TYPED[1:], columns=TYPED[0], index=[i * i for i in range(60)]).to_parquet(tmp_path / "t.parquet")
    assert contents(read(tmp_path / "t.parquet")) == flats()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2, ensure_ascii=False),
        "\n".join(map(json.dumps, RECORDS)),
        "// flats\r\n" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps({"count": 60, "links": [{"next": None}], "result": {"items": RECORDS}}),
        json.dumps(flats()),
        json.dumps({"columns": [{"name": name} for name in flats()[0]], "rows": flats()[1:]}),
        json.dumps({"columns": flats()[0], "data": RECORDS}),
        json.dumps({"units": {"size": "m2"}, "flats": pd.DataFrame(RECORDS).to_dict("list")}),
        json.dumps({"flats": {f"key{i}": record for i, record in enumerate(RECORDS)}}),
        "\n".join(map(json.dumps, flats())),
        *(pd.DataFrame(RECORDS).to_json(orient=orient) for orient in ("columns", "split", "index")),
        json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    ],
    ids=len,
)
def test_json_in_its_usual_layouts(save, text, monkeypatch):
    monkeypatch.setattr(files, "FIRST_BLOCK_BYTES", 333)
    assert contents(read(save(text))) == flats()


def test_json_keys_may_nest_and_come_late(save):
    records = [{"n": i % 7, "home": {"town": "Bern"}} for i in range(900)] + [{"home": None, "late": [1]}]
    dataset = read(save(gzip.compress("\n".join(map(json.dumps, records)).encode())))
    assert [(c.name, c.missing) for c in dataset.columns] == [("n", 1), ("home.town", 1), ("late", 900)]


@pytest.mark.parametrize("text", ['{"a": 1}\n{"a": 2}\n{"a": oops}\n{"a": 4}\n', '[{"a": 1},\n{"a": 2},\n{"a": 3}'])
def test_broken_json_names_its_line(save, text):
    with refused("file-not-a-table") as caught:
        read(save(text))
    assert "line 3" in caught[0].message


def test_a_folder_of_texts(tmp_path):
    for number, (text, topic) in enumerate(messages(12)[1:]):
        (tmp_path / topic).mkdir(exist_ok=True)
        (tmp_path / topic / f"{number}.txt").write_text(f"Grüße, {text}\n", ["utf-8", "cp1252", "utf-16"][number % 3])
    (tmp_path / "rent" / "scan.png").write_bytes(bytes(range(256)))
    (tmp_path / "rent" / ".DS_Store").write_bytes(b"\0\0\0\1")
    (tmp_path / "LICENSE").write_text("Free to use", "utf-8")
    examples = examine(settings_for(tmp_path, "label"))
    assert (examples.scenario.name, examples.classes, len(examples.rows)) == (
        "text-classification",
        ["rent", "repair"],
        12,
    )
    assert [{text[:5] for text in column.values()} for column in examples.inputs] == [{"Grüße"}]
    assert found(examples.diagnostics, "files-skipped").count == 1
    assert "Grüße" in found(examples.diagnostics, "encoding-guessed").message
    (tmp_path / "rent" / "1.txt").rename(tmp_path / "repair" / "1.txt")
    assert examples.dataset.hash != source_hash(Source(path=str(tmp_path))) == read(tmp_path).hash


def test_a_folder_without_texts(tmp_path):
    with refused("file-not-a-table"):
        read(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        lambda: ",".join(["a"] * 20_001) + "\n" + ",".join(["1"] * 20_001),
        lambda: "a,b\n1," + "x" * 10_000_001,
        lambda: "[" * 100_000,
        lambda: '{"a":' * 70 + "1" + "}" * 70,
        lambda: '{"a": 1}\n{"a":' + "[" * 70 + "]" * 70 + "}",
        lambda: gzip.compress(b"a,b\n") + gzip.compress(b"1,2\n" * 2_500_000) * 12,
    ],
)
def test_monstrous_files_are_refused(save, content):
    with refused("limit-exceeded"):
        read(save(content()))


def test_monstrous_workbooks_are_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(1_000_000, 16_000, "b")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(101_000_000))
    for name in ("far.xlsx", "packed.xlsx"):
        with refused("limit-exceeded"):
            read(tmp_path / name)


def test_an_ods_sheet_that_repeats_itself_without_end_is_refused(tmp_path):
    pd.DataFrame({"a": [1, 2]}).to_excel(tmp_path / "small.ods", index=False, engine="odf")
    with zipfile.ZipFile(tmp_path / "small.ods") as small, zipfile.ZipFile(tmp_path / "vast.ods", "w") as vast:
        for name in small.namelist():
            rows = small.read(name).replace(
                b"<table:table-row>", b'<table:table-row table:number-rows-repeated="300000">'
            )
            vast.writestr(
                name, rows.replace(b"<table:table-cell ", b'<table:table-cell table:number-columns-repeated="1000" ')
            )
    with refused("limit-exceeded"):
        read(tmp_path / "vast.ods")


def test_too_many_rows_or_classes(save, monkeypatch):
    with refused("limit-exceeded"):
        examine(settings_for(save([["x", "y"]] + [[i % 9, f"k{i // 2}"] for i in range(20_004)]), "y"))
    monkeypatch.setattr(limits, "ROWS", replace(limits.ROWS, most=50))
    with refused("limit-exceeded"):
        read(save(flats()))


def test_parquets_oldest_timestamps_reach_the_year_9999(tmp_path):
    ends = pa.array([datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 2, 3, 4)], pa.timestamp("us"))
    pq.write_table(pa.table({"end": ends}), tmp_path / "t", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(tmp_path / "t").column("end").cells() == ["9999-12-31", "1500-01-02 03:04:00"]


def test_geojson_positions(save):
    square = [[[6, 46], [8, 46], [8, 47], [6, 47], [6, 46]]]
    shapes = [{"type": "Point", "coordinates": [7.447, 46.948]}, {"type": "Polygon", "coordinates": square}, None]
    features = [{"type": "Feature", "geometry": shape, "properties": {"rent": 900}} for shape in shapes]
    path = save(json.dumps({"type": "FeatureCollection", "bbox": [6, 46, 8, 47], "features": features}))
    assert {column.name: column.cells() for column in read(path).columns[1:]} == {
        "longitude": ["7.447", "7", ""],
        "latitude": ["46.948", "46.5", ""],
        "geometry.type": ["Point", "Polygon", ""],
        "properties.rent": ["900"] * 3,
    }
    assert "geometry.coordinates" in open_grid(Source(path=str(path)), ["geometry.coordinates"]).names


def test_a_small_file_that_stands_for_a_vast_table_is_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "_ALWAYS_SPREAD_OUT", 100_000)
    lines = "".join(json.dumps({"a": i, "tags": {f"k{i}": 1}}) + "\n" for i in range(600))
    arff = "@relation r\n" + "".join(f"@attribute a{i} real\n" for i in range(500)) + "@data\n" + "{5 1}\n" * 300
    for text in (lines, arff):
        with refused("limit-exceeded"):
            read(save(text))
