import re
from collections import Counter
from pathlib import Path

from modelbuilder import tasks
from modelbuilder.diagnostics.catalogue import entries
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.diagnostics.render import render
from tests.diagnostics import remake

TESTS = Path(__file__).resolve().parents[1]
REMAKE = "Run `python -m tests.diagnostics.remake`, and read the difference."


def test_every_code_is_explained():
    for code, wordings in entries().items():
        assert re.fullmatch(r"[a-z]+(-[a-z]+)*", code)
        assert len(wordings[0].explanation) > 40, code
        for entry in wordings:
            example = entry(**entry.example)
            assert example.title and example.message and example.help, code


def test_every_wording_is_used():
    package = TESTS.parent / "modelbuilder"
    source = "".join(path.read_text(encoding="utf-8") for path in package.rglob("*.py"))
    declared = re.findall(r"^([A-Z_]+) = (?:error|warning|note|[\w.]+\.variant)\(", source, re.MULTILINE)
    assert len(declared) >= len(entries())
    mentions = Counter(re.findall(r"\w+", source))
    assert [name for name in declared if mentions[name] < 2] == []


def test_the_rendered_text_is_as_in_the_snapshot():
    assert remake.snapshot() == remake.SNAPSHOT.read_text(encoding="utf-8"), REMAKE


def test_the_manual_is_made_from_the_catalogue():
    assert remake.page() == remake.PAGE.read_text(encoding="utf-8"), REMAKE


def test_users_text_cannot_steer_a_terminal():
    text = render(FILE_NOT_FOUND(path="a\x1b[2J\nerror: b\u202e.csv", rows=range(2, 40)))
    assert text.splitlines()[:2] == [
        'error[file-not-found]: There is no file at "a\ufffd[2J error: b\ufffd.csv".',
        "  rows: 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, …",
    ]


def test_a_task_brings_its_own_diagnostics(tmp_path, monkeypatch):
    (tmp_path / "tides").mkdir()
    (tmp_path / "tides" / "__init__.py").touch()
    (tmp_path / "tides" / "diagnostics.py").write_text(
        "from modelbuilder.diagnostics.entry import note\n"
        'GAP = note("tide-gap", "A gap", "A tide is missing.", "Add it.", "Tides come twice a day.")\n'
    )
    monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
    assert [entry.title for entry in entries()["tide-gap"]] == ["A gap"]
