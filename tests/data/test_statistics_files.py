"""ARFF, and the files of Stata, SPSS and SAS."""

import datetime
import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from modelbuilder.data.interpreting.batches import BatchReader
from modelbuilder.data.reading.sources import is_kept_as_extract, statistics
from modelbuilder.data.reading.sources.stored_dates import date_spelling
from modelbuilder.project.source import Source
from tests.data.tables import alarms, contents, flats, read, respelt
from tests.support import refused

FRAME = pd.DataFrame(respelt(flats(), 2, datetime.date.fromisoformat)[1:], columns=flats()[0])
ARFF = """% Flats, to let

@RELATION 'flats to let'
@attribute 'the town'\t{'St. Gallen',Köln} % where
@attribute floor{1,2,3}
@ATTRIBUTE size\tINTEGER [0,500]
@attribute listed date "MM/dd/yyyy"
@attribute note string
@data
Köln, 2, 1.234, 03/04/2024, 'it\\'s 100%, "new"'
% a comment
'St. Gallen',?,7,?,'a\\nb' % another
{1 3, 4 "?"}, {0.5}
Köln\t1\t8\t"12/01/2024"\tplain"""


def cells(dataset):
    return {column.name: column.cells() for column in dataset.columns}


def test_arff(save):
    dataset = read(save(ARFF.replace("\n", "\r\n")), decimal=",")
    assert cells(dataset) == {
        "the town": ["Köln", "St. Gallen", "St. Gallen", "Köln"],
        "floor": ["2", "", "3", "1"],
        "size": ["1.234", "7", "0", "8"],
        "listed": ["2024-03-04", "", "", "2024-12-01"],
        "note": ['it\'s 100%, "new"', "a\nb", "?", "plain"],
    }
    assert (dataset.column("floor").kind, dataset.column("size").numbers()[0]) == ("category", 1.234)


@pytest.mark.parametrize(
    ("old", "new", "line"), [("note string", "bag relational", 8), ("7,?,", "7,", 12), ("{1 3", "{9 3", 13)]
)
def test_broken_arff_names_its_line(save, old, new, line):
    with refused("file-not-a-table") as caught:
        read(save(ARFF.replace(old, new)))
    assert f"line {line}." in caught[0].message


@pytest.mark.parametrize(
    "write",
    [
        pyreadstat.write_sav,
        lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
        pyreadstat.write_dta,
        lambda frame, path: pyreadstat.write_dta(frame, path, version=15),
        lambda frame, path: frame.astype({"listed": "M8[s]", "size": "float32"}).to_stata(path, write_index=False),
        pyreadstat.write_xport,
        lambda frame, path: pyreadstat.write_xport(frame, path, file_format_version=5),
    ],
)
def test_each_format_under_any_name(tmp_path, save, monkeypatch, write):
    write(FRAME, path := tmp_path / "flats.csv")
    assert (contents(read(path)), alarms(read(path))) == (flats(), [])
    monkeypatch.setattr(statistics, "_CELLS_AT_ONCE", 150)
    assert contents(read(save(gzip.compress(path.read_bytes())))) == flats()
    with refused("file-not-a-table"):
        read(save(path.read_bytes()[:300]))


LABELS = {
    "sex": {1: "male", 2: "female", 9: "Refused"},
    "age": {18: "18 or under", 98: "98. Don't know/Not sure", 99: "Refused"},
    "trust": {1: "none", 2: "2", 3: "3", 4: "complete"},
    "gaps": {0: "No missing teeth"},
}
SURVEY = pd.DataFrame(
    {"sex": [1, 2, 9, 2] * 9, "age": [98, 99, *range(18, 52)], "trust": [1, 2, 3, 4] * 9, "gaps": [0, 0, 0, 2] * 9}
)


def test_value_labels_and_declared_missing_values(tmp_path):
    pyreadstat.write_sav(SURVEY, tmp_path / "a", variable_value_labels=LABELS, missing_ranges={"sex": [9]})
    tagged = SURVEY.astype({"sex": object}).replace({"sex": {9: "a"}})
    pyreadstat.write_dta(tagged, tmp_path / "b", variable_value_labels=LABELS, missing_user_values={"sex": ["a"]})
    for name in "ab":
        assert {name: column[:4] for name, column in cells(read(tmp_path / name)).items()} == {
            "sex": ["male", "female", "", "female"],
            "age": ["", "", "18", "19"],
            "trust": ["1", "2", "3", "4"],
            "gaps": ["0", "0", "0", "2"],
        }


def test_a_labelled_column_that_is_made_a_number_gives_its_codes(tmp_path):
    pyreadstat.write_sav(SURVEY, path := tmp_path / "a", variable_value_labels=LABELS)
    assert read(path).column("sex").cells()[:3] == ["male", "female", "Refused"]
    assert read(path, {"sex": {"kind": "number"}}).column("sex").cells()[:3] == ["1", "2", ""]


def test_sas_takes_its_labels_from_the_catalogue_beside_it(tmp_path):
    packed = Path(__file__).with_name("files") / "sas.zip"  # The ReadStat library wrote these. pyreadstat cannot.
    with zipfile.ZipFile(packed) as archive:
        archive.extractall(tmp_path)
    people = tmp_path / "people.sas7bdat"
    assert (
        cells(read(packed))
        == cells(read(people))
        == {
            "sex": ["male", "female", "male", ""],
            "town": ["Köln", "Bern", "Chur", "Bern"],
            "born": ["2024-01-31", "1960-01-01", "1959-12-31", ""],
        }
    )
    assert is_kept_as_extract(Source(path=str(people)))
    with refused("file-not-a-table"):
        read(tmp_path / "formats.sas7bcat")
    (tmp_path / "formats.sas7bcat").unlink()
    assert cells(read(people.rename(tmp_path / "alone")))["sex"] == ["1", "2", "1", ""]


def test_a_few_new_rows_are_read_as_the_training_data_was(tmp_path):
    pyreadstat.write_sav(SURVEY, tmp_path / "all", variable_value_labels=LABELS)
    few = pd.DataFrame({"sex": [2, 5], "age": [18, 18], "trust": [1, 4], "gaps": [0, 0]})
    pyreadstat.write_sav(few, tmp_path / "few", variable_value_labels=LABELS)
    rules = [column.rule for column in read(tmp_path / "all", {"trust": {"kind": "category"}}).columns]
    values = next(iter(BatchReader(Source(path=str(tmp_path / "few")), rules))).values
    assert [list(each) for each in values.values()] == [["female", "5"], [18, 18], ["1", "4"], [0, 0]]


@pytest.mark.parametrize(
    ("program", "format", "count", "text"),
    [
        ("Stata", "%tdDD/NN/CCYY", 23406, "2024-01-31"),
        ("Stata", "%tm", 769, "2024-02-01"),
        ("Stata", "%tq", -1, "1959-10-01"),
        ("Stata", "%tw", 53, "1961-01-08"),
        ("Stata", "%tc", 90_000_000, "1960-01-02 01:00:00"),
        ("Stata", "%tcHH:MM", 90_000_000, "01:00:00"),
        ("Stata", "%td", 1e30, ""),
        ("Stata", "%9.0g", 5, None),
        ("SPSS", "MOYR8", 13_923_446_400, "2024-01-01"),
        ("SPSS", "TIME8", 3600, "01:00:00"),
        ("SPSS", "TIME8", 90_000, None),
        ("SAS", "monyy7.", 23406, "2024-01-31"),
        ("SAS", "E8601DT19", 90_000, "1960-01-02 01:00:00"),
        ("SAS", "DATEFMT", 1, None),
    ],
)
def test_stored_dates(program, format, count, text):
    spell = date_spelling(program, format, count, count)
    assert (spell and spell(count)) == text
    assert spell is None or spell(np.nan) == ""
