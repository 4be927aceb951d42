"""The Python export reads files and records as the app does."""

import csv
import datetime
import importlib
import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.export.conftest import AREA, CITY, save_rows

# A warning that no test catches goes to xdist's own process, which cannot import the export that defines its class.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def package(bench):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(bench.export("price", "service"))
        yield importlib.import_module("price_model")
    for name in [name for name in sys.modules if name.startswith("price_model")]:
        del sys.modules[name]


def as_text(rows, delimiter=";", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def in_english(rows):
    swap = str.maketrans(",.", ".,")
    return [rows[0], *([row[0].translate(swap), *row[1:]] for row in rows[1:])]


FILES = {
    "commas and decimal points": lambda rows: as_text(in_english(rows), ",").encode("utf-8-sig"),
    "tabs in UTF-16": lambda rows: as_text(rows, "\t").encode("utf-16"),
    "a title and blank lines": lambda rows: f"Homes\n\n{as_text(rows[:9])}\n{as_text(rows[9:])}\n\n".encode(),
    "pasted together": lambda rows: (as_text(rows) + as_text(rows[:4]) + as_text(row[::-1] for row in rows)).encode(),
    "other names and order": lambda rows: as_text(
        [[f" {name.upper()}".replace("SS", "ß") for name in rows[0][::-1]], *(row[::-1] for row in rows[1:])]
    ).encode(),
    "ragged and unnamed": lambda rows: as_text(
        [[*rows[0], "", ""], rows[5][:2], *([*r, "", "x"] for r in rows[1:])]
    ).encode(),
    "row names as R writes them": lambda rows: as_text([rows[0], *([i, *rows[i]] for i in range(1, 4))]).encode(),
    "one row that settles nothing": lambda rows: as_text([rows[0], rows[2]], lineterminator="\n").strip().encode(),
    "slipped rows": lambda rows: as_text(
        [*rows[:6], ["1", *rows[6], *"abcdefghijklmnopqrstuvwxyz"], rows[7][1:], [*rows[8], "", ""], *rows[9:]]
    ).encode(),
    "two stray quotes": lambda rows: "\n".join(
        f"{note};{line}"
        for note, line in zip(
            ["note", "ok", '"big', "ok", 'TV 55"', "ok"], as_text([rows[0], *rows[5:]]).splitlines(), strict=False
        )
    ).encode(),
    "single quotes": lambda rows: as_text(rows, quotechar="'", quoting=csv.QUOTE_ALL).encode(),
    "joined with their marks": lambda rows: as_text(rows).encode("utf-8-sig") * 2,
    "dates in both orders": lambda rows: as_text(
        [rows[0], *([*rows[5][:2], day, *rows[5][3:]] for day in ("13/04/2025", "04/13/2025", "03/04/2025"))]
    ).encode(),
    "longer than a block": lambda rows: as_text(
        [[*rows[0], "pad"], *([*r, "a\n" * 240] for r in rows[1:] * 75)]
    ).encode(),
}


def run_script(package, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["predict.py", *map(str, arguments)])
    package.main()


@pytest.mark.parametrize("kind", FILES)
def test_the_script_writes_what_the_app_writes(bench, package, tmp_path, monkeypatch, kind):
    data = tmp_path / "data.csv"
    data.write_bytes(FILES[kind]([list(bench.new_rows[0]), *(list(row.values()) for row in bench.new_rows)]))
    run_script(package, monkeypatch, data, tmp_path / "out.csv")
    app = bench.app_predicts(bench.project("price"), data, tmp_path / "app.csv")
    assert (tmp_path / "out.csv").read_bytes().splitlines() == app.read_bytes().splitlines()


@pytest.mark.parametrize(
    ("content", "out", "complaint"),
    [
        (b"a,b\n1,2\n", "out.csv", "lacks these columns"),
        (b"", "out.csv", "lacks these columns"),
        (b"K\xf6ln\n", "out.csv", "is not UTF-8"),
        (b"a\n", "data.csv", "already exists"),
    ],
)
def test_the_script_says_what_is_wrong(package, tmp_path, monkeypatch, capsys, content, out, complaint):
    (tmp_path / "data.csv").write_bytes(content)
    with pytest.raises(SystemExit, match="1"):
        run_script(package, monkeypatch, tmp_path / "data.csv", tmp_path / out)
    assert complaint in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


def test_records_may_hold_text_or_values(bench, package):
    area, city, sold = list(bench.new_rows[1])[:3]
    spelt = bench.new_rows[1]
    typed = spelt | {area: 1250, city: "Köln", sold: datetime.date(2025, 4, 3)}
    expected = package.predict([spelt])
    assert package.predict([typed]) == package.predict(pd.DataFrame([typed])) == expected
    assert package.predict([{f"{name} ": cell for name, cell in spelt.items()}]) == expected
    assert package.predict([typed | {area: 1.25}]) != expected
    assert package.predict([]) == []
    # Batches are compared with others of their size, on which the last bit of a network's answer depends.
    padded = {f"{name} ": cell for name, cell in typed.items()}
    assert package.predict([typed, padded]) == package.predict([spelt, spelt])
    assert package.predict([typed, {}]) == package.predict([typed, dict.fromkeys(spelt)])
    with pytest.raises(ValueError, match="no record has these columns: 'prediction'"):
        package.predict([{name: cell for name, cell in spelt.items() if name != "prediction"}])


def test_the_caller_hears_of_unreadable_and_ambiguous_cells(bench, package):
    area, _, sold = list(row := bench.new_rows[5])[:3]
    with pytest.warns(package.ReadingWarning) as caught:
        answers = package.predict([row, row | {area: "large"}, row | {area: "n/a"}])
    assert [(each.message.code, each.message.column, each.message.rows) for each in caught] == [
        ("value-unreadable", area, [1])
    ]
    assert answers[1] == answers[2]
    mixed = [row | {sold: day} for day in ("13/04/2025", "04/13/2025", "03/04/2025")]
    with pytest.warns(package.ReadingWarning, match="row 2 .*no prediction.*date_order"):
        assert package.predict(mixed)[2] == {"prediction": None, "lower": None, "upper": None}
    assert package.predict(mixed[2:], date_order="mdy") == package.predict([row | {sold: "2025-03-04"}])
    with pytest.raises(ValueError, match="date_order should be"):
        package.predict(mixed, date_order="day")


def test_the_script_names_rows_takes_options_and_keeps_a_file_private(bench, package, tmp_path, monkeypatch, capsys):
    data, out = tmp_path / "data.csv", tmp_path / "out.csv"
    data.write_bytes(
        FILES["dates in both orders"]([list(bench.new_rows[0]), *(list(row.values()) for row in bench.new_rows)])
    )
    out.touch(0o600)
    mode = out.stat().st_mode
    run_script(package, monkeypatch, data, out, "--force")
    assert "warning[date-ambiguous]: row 4 of" in capsys.readouterr().err
    assert (out.read_bytes().splitlines()[-1].endswith(b",,,"), out.stat().st_mode) == (True, mode)
    run_script(package, monkeypatch, data, out, "--force", "--date-order", "dmy")
    assert not out.read_bytes().splitlines()[-1].endswith(b",") and not capsys.readouterr().err


@pytest.mark.parametrize("name", ["other.mbproj", "renamed.csv"])
def test_the_script_never_replaces_a_project(bench, package, tmp_path, monkeypatch, capsys, name):
    project = (Path(__file__).parents[1] / "fixtures" / "format-1" / "regression.mbproj").read_bytes()
    (tmp_path / name).write_bytes(project)
    with pytest.raises(SystemExit, match="1"):
        run_script(package, monkeypatch, bench.new_data, tmp_path / name, "--force")
    assert (tmp_path / name).read_bytes() == project and "replace a project" in capsys.readouterr().err


def test_the_script_refuses_a_file_that_changes(bench, package, tmp_path, monkeypatch, capsys):
    data, run = tmp_path / "data.csv", package.load().graph.run
    data.write_bytes(bench.new_data.read_bytes())
    monkeypatch.setattr(package.load().graph, "run", lambda *batch: os.truncate(data, 900) or run(*batch))
    with pytest.raises(SystemExit, match="1"):
        run_script(package, monkeypatch, data, tmp_path / "out.csv")
    assert "changed while it was being read" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [data]


def test_unfamiliar_cells_and_unknown_classes_are_named(bench, package, tmp_path, recwarn):
    package.check()
    package.predict(bench.rows)
    assert not [each for each in recwarn if each.category is package.UnfamiliarWarning]
    rows = [bench.rows[1], bench.rows[1] | {CITY: "Oslo"}, bench.rows[1] | {AREA: "950.000,00 €"}]
    with pytest.warns(package.UnfamiliarWarning) as caught:
        package.predict(rows)
    given = {(each.message.code, each.message.column, *each.message.rows) for each in caught}
    assert given >= {("input-unfamiliar", CITY, 1), ("input-unfamiliar", AREA, 2)}
    assert not issubclass(package.UnfamiliarWarning, package.ReadingWarning), "programs may turn those into errors"

    data = save_rows(tmp_path / "new.csv", [*rows, bench.rows[1] | {"topic": "perhaps"}])
    command = [sys.executable, "predict.py", data, tmp_path / "out.csv"]
    printed = subprocess.run(command, cwd=bench.export("topic", "python"), capture_output=True, check=True).stderr
    assert b"warning[input-unfamiliar]: row 3 of" in printed and b"warning[label-unknown]: row 5 of 'topic'" in printed
