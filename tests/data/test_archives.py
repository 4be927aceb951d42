"""Tables in zip archives."""

import gzip
import json
import zipfile

import pandas as pd
import pytest

from modelbuilder.data.reading.sources import is_kept_as_extract, list_parts, open_grid, source_hash
from modelbuilder.data.reading.sources.extract import write_extract
from modelbuilder.project.source import Source
from tests.data.tables import codes, contents, flats, messages, read, text_of
from tests.support import found, refused

FLATS = text_of(flats())
FRAME = pd.DataFrame(flats()[1:], columns=flats()[0])


@pytest.fixture
def pack(tmp_path):
    def pack(members, name="data.zip", method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(tmp_path / name, "w", method) as archive:
            for member, content in members.items():
                archive.writestr(member, content)
        return tmp_path / name

    return pack


@pytest.mark.parametrize(
    "content",
    [
        lambda: FLATS.encode("utf-16"),
        lambda: gzip.compress(FLATS.encode()),
        lambda: FRAME.to_parquet(),
        lambda: FRAME.to_html(index=False),
        lambda: json.dumps(FRAME.to_dict("records")),
    ],
)
def test_the_one_table_among_clutter(pack, content):
    clutter = ["__MACOSX/d/._flats", ".DS_Store", "d/README.txt", "LICENSE", "d/flats.names", "../up.csv", "map.png"]
    members = dict.fromkeys(clutter, "Some words, and more\n" * 999) | {"d/": "", "weights.bin": bytes(range(256)) * 99}
    path = pack(members | {"/d/flats": content()}, "download.xlsx")
    assert (contents(read(path)), codes(read(path))) == (flats(), [])
    assert list_parts(Source(path=str(path))) == ["d/flats"]


def test_one_of_several_tables(pack):
    members = {"mail.csv": text_of(messages(9)), "in/Train.csv": FLATS, "data_dictionary.csv": "name,meaning\n" * 999}
    path = pack(members)
    assert contents(read(path)) == flats()
    note = found(read(path).diagnostics, "sheet-chosen")
    assert contents(read(path, **note.fixes[0].patch["source"])) == contents(read(path, sheet="MAIL")) == messages(9)
    assert codes(read(path, sheet="train.csv")) == []
    assert open_grid(Source(path=str(path)), ["message"]).format["sheet"] == "mail.csv"
    with refused("sheet-not-found"):
        read(path, sheet="rents.csv")


def test_the_sheets_of_a_workbook_inside(pack, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        FRAME.to_excel(book, sheet_name="All", index=False)
        FRAME[:9].to_excel(book, sheet_name="Few", index=False)
    path = pack({"book.xlsx": (tmp_path / "book.xlsx").read_bytes()})
    assert list_parts(Source(path=str(path))) == ["book.xlsx/All", "book.xlsx/Few"]
    assert found(read(path).diagnostics, "sheet-chosen").fixes[0].patch == {"source": {"sheet": "book.xlsx/Few"}}
    assert read(path, sheet="book.xlsx/Few").rows == read(path, sheet="Few").rows == 9


def test_a_projects_copy_has_only_the_table_and_reads_alike(pack, tmp_path):
    path = pack({"flats.csv": FLATS + 'Bern,1,2,3,4\n"Bern,1\n', "secret.csv": "pin\n8642\n"})
    source, copy = Source(path=str(path)), tmp_path / "copy"
    copy.mkdir()
    assert is_kept_as_extract(source)
    written = write_extract(open_grid(source), source, source_hash(source), copy)
    assert not any(b"secret" in file.read_bytes() or b"8642" in file.read_bytes() for file in written)
    original, kept = read(path), read(copy)
    assert (str(contents(kept)), kept.hash, kept.format) == (str(contents(original)), original.hash, original.format)
    assert ["sheet-chosen", *codes(kept)] == codes(original)


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({}, "other files"),
        ({"README.txt": "Hello", "photo.csv": b"\x89PNG"}, "other files"),
        ({"README.txt": "Hello", "shop.db": b"SQLite format 3\0"}, "a database"),
        ({"inner.zip": b"PK\x05\x06" + bytes(18)}, "another archive"),
        ({f"{'ab'[i % 2]}/{i}.txt": "Dear team, hello" for i in range(30)}, "many files"),
    ],
)
def test_an_archive_without_a_table_says_what_it_holds(pack, members, words):
    with refused("file-not-a-table") as caught:
        read(pack(members))
    assert words in caught[0].message


@pytest.mark.parametrize(
    ("offset", "value", "code", "words"),
    [
        (8, b"\x01", "file-unreadable", "password"),
        (10, b"\x09", "file-not-a-table", "unusual way"),
        (16, b"\0\0\0\0", "file-not-a-table", "cannot be read"),
        (24, b"\0\0\0\x70", "limit-exceeded", "unpacked"),
    ],
)
def test_an_entry_that_cannot_be_read_is_not_passed_over(pack, offset, value, code, words):
    path = pack({"small.csv": "a,b\n1,2\n", "flats.csv": FLATS})
    content = bytearray(path.read_bytes())
    at = content.rindex(b"PK\x01\x02") + offset
    content[at : at + len(value)] = value
    path.write_bytes(content)
    with refused(code) as caught:
        read(path)
    assert words in caught[0].message


def test_an_archive_that_was_cut_short(pack):
    path = pack({"flats.csv": FLATS})
    path.write_bytes(path.read_bytes()[:-60])
    with refused("file-not-a-table") as caught:
        read(path)
    assert "packed file" in caught[0].message
