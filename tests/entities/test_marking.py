"""Marking entities in a file that is filled in."""

import json

import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.jobs import labelling
from modelbuilder.project.marks import Mark
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.tasks.entities.marking.written import read_marks, written_marks
from modelbuilder.tasks.entities.reading.labelled import read_texts
from tests.cli.command import read_table, write_table
from tests.project import conftest as project
from tests.support import found

job = project.job
TEXT = "😀 Ann met Anna\r\nBerg in York, New York; at 10:30 在東京."


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("WHO: Ann; who: anna berg", [("Ann", "who"), ("Anna\r\nBerg", "who")]),
        ("town: York\ntown: New York;", [("York", "town"), ("New York", "town")]),
        ("when: 10:30; town: 東京", [("10:30", "when"), ("東京", "town")]),
        ('[[2, 5, "who"]]', [("Ann", "who")]),
        ("Nothing", []),
        ("[]", []),
        *((cell, None) for cell in ("who: An", "Ann", "who: Ann; town: Ann", ";", "[[2, 5]]", '[[2, 500, "who"]]')),
        *((cell, None) for cell in ('[[2, 9, "a"], [6, 14, "b"]]', '[[2.5, 5, "a"]]', "[[2, 5, 1]]", '[[-3, 5, "a"]]')),
    ],
)
def test_marks_as_people_write_them(cell, expected):
    marks = read_marks(TEXT, cell, ["who"])
    assert (marks and [(TEXT[start:end], kind) for start, end, kind in marks]) == expected


def test_a_suggestion_has_offsets_only_where_its_words_would_mislead():
    assert written_marks("Ann met Ann", [Mark(0, 3, "who"), Mark(8, 11, "who")]) == "who: Ann"
    assert written_marks("Ann met Ann", [Mark(8, 11, "who")]) == '[[8, 11, "who"]]'


def marked_words(path):
    with ProjectStore.open(path) as store:
        read = read_texts(store.settings())
    rows = zip(read.texts, read.spans.rows(), read.labelled, strict=True)
    return {text.split()[1]: [text[a:b] for a, b, _ in spans] for text, spans, is_labelled in rows if is_labelled}


def test_marks_from_a_file_outlast_sorting_and_other_line_ends(job, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "diagnose", (said := []).append)
    notes = [f"😀 {number} went\nto see Anna Berg at the station" for number in range(12)]
    data, path = write_table(tmp_path / "notes.csv", [["note"], *zip(notes)]), tmp_path / "notes.mbproj"
    before = data.read_bytes()
    labelling.start(job, path, settings_from({"scenario": "entity-recognition", "label": "names"}, data))
    labelling.write_next(job, path, 4, tmp_path / "todo.csv")
    lines = read_table(tmp_path / "todo.csv")
    assert list(lines[0]) == ["row", "note", "names", "suggestion"]
    cells = ["who: Anna Berg", "nothing", "who: Bob", ""]
    filled = [[line["row"], line["note"], cell] for line, cell in zip(lines, cells, strict=True)]
    done = write_table(tmp_path / "done.csv", [["row", "note", "names"], *filled])
    result = labelling.apply(job, path, Source(path=str(done)))
    assert (result.applied, result.labelled, result.unlabelled) == (2, 2, 10) and data.read_bytes() == before
    assert found(said, "labels-unusable").rows == [4]
    expected = {lines[0]["note"].split()[1]: ["Anna Berg"], lines[1]["note"].split()[1]: []}
    assert marked_words(path) == expected

    write_table(data, [["note"], *([note.replace("\n", "\r\n")] for note in reversed(notes))])
    assert marked_words(path) == expected
    labelling.write_all(job, path, tmp_path / "all.csv")
    (saved,) = (json.loads(row["names"]) for row in read_table(tmp_path / "all.csv") if len(row["names"]) > 2)
    assert saved[0]["text"] == "Anna Berg" and saved[0]["kind"] == "who"
