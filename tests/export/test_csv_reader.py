"""The exports' reader gives the cells that the app gives, or refuses the file."""

import pytest

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.project.source import Source
from modelbuilder.runtime import csv_reader
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.schema import Schema

TOWNS = "town,note\nPlzeň,a\nBrno,b\n"


def by_export(path, names, training_format):
    columns = [{"name": name, "kind": "text"} for name in names]
    schema = Schema(
        scenario="regression", label="y", classes=None, columns=columns, inputs=[], outputs=[], dialect=training_format
    )
    reader = csv_reader.CsvReader(path, schema)
    batches = list(reader.batches(7, Notices()))
    return [[cell for batch in batches for cell in batch.columns[reader.places[name]]] for name in names]


def by_app(path, names, training_format):
    rules = [ColumnRule(name, "text") for name in names]
    batches = list(BatchReader(Source(path=str(path)), rules, training_format=training_format))
    return [[cell for batch in batches for cell in batch.cells[name]] for name in names]


@pytest.mark.parametrize("block", [5, 1 << 20])
@pytest.mark.parametrize(
    ("content", "trained_on"),
    [
        *((TOWNS.encode(each), "cp1250") for each in ("cp1250", "utf-8", "utf-8-sig", "utf-16", "utf-32")),
        (TOWNS.encode("utf-16-be"), "utf-16-be"),
        (TOWNS.encode(), "utf-16-be"),
        (TOWNS.replace("\n", "\r").encode("utf-8-sig") + b"\r\r\x1a", "utf-8"),
        (TOWNS.encode() + b'Cheb,"a \\"big\\", old one"\n', "utf-8"),
        (TOWNS.encode() + b'Cheb,"two\r\n\r\nlines"\r\n"Kolin,c\r\nTabor,d', "utf-8"),
        ("town,note\nPlzeň,'a, b'\nBrno,'c, d'\n".encode(), "utf-8"),
    ],
)
def test_both_readers_give_the_same_cells(tmp_path, monkeypatch, block, content, trained_on):
    monkeypatch.setattr(csv_reader, "_BLOCK", block)
    (path := tmp_path / "new.csv").write_bytes(content)
    arguments = path, ["town", "note"], {"encoding": trained_on}
    assert by_export(*arguments) == by_app(*arguments)
    assert by_export(*arguments)[0][:2] == ["Plzeň", "Brno"]


def test_without_a_header_the_training_delimiter_settles_the_columns(tmp_path):
    (path := tmp_path / "new.csv").write_bytes(b"1,5;2,5\n3,5;4,5\n")
    names = ["column 1", "column 2"]
    assert by_export(path, names, {"header_row": 0, "delimiter": ";"}) == [["1,5", "3,5"], ["2,5", "4,5"]]
    with pytest.raises(ValueError, match="more than one delimiter"):
        by_export(path, names, {"header_row": 0, "delimiter": ","})
    path.write_bytes(b"1;a\n2;b\n")
    assert by_export(path, names, {"header_row": 0, "delimiter": ","}) == [["1", "2"], ["a", "b"]]


@pytest.mark.parametrize(
    ("content", "trained_on", "cause"),
    [
        (TOWNS.encode("cp1250"), "utf-8", "is not UTF-8 text"),
        (TOWNS.encode() + "Třebíč,c\n".encode("cp1250"), "cp1250", "is not UTF-8 text"),
        (TOWNS.encode("cp1250"), "cp932", "is not CP932 text"),
        (TOWNS.encode("utf-16")[:-1], "utf-8", "is not UTF-16 text"),
    ],
)
def test_the_export_refuses_what_it_would_misread(tmp_path, content, trained_on, cause):
    (path := tmp_path / "new.csv").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        by_export(path, ["town", "note"], {"encoding": trained_on})
