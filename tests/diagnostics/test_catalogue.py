import ast
import re
from pathlib import Path

from modelbuilder.diagnostics.catalogue import entries
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.diagnostics.render import render
from tests.diagnostics import remake

TESTS = Path(__file__).resolve().parents[1]
REMAKE = "Run `python -m tests.diagnostics.remake`, and read the difference."


def calls(tree, names):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and getattr(node.func, "id", None) in names]


def constants(*trees):
    return {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}


def asserted_codes():
    """Those that a test gives to `found`, `refused` or `fixed`: directly, as its parameter, or through a helper."""
    codes = set()
    for path in TESTS.rglob("test_*.py"):
        module = ast.parse(path.read_bytes())
        for function in (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)):
            for call in calls(function, {"found", "refused", "fixed"}):
                direct = isinstance(call.args[-1], ast.Constant)
                codes |= constants(call.args[-1]) if direct else constants(function, *calls(module, {function.name}))
    return codes


def test_every_code_is_triggered_by_some_test():
    assert sorted(entries().keys() - asserted_codes()) == []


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
    declared = re.findall(r"^([A-Z_]+) = (?:Entry|[A-Z_]+\.variant)\(", source, re.MULTILINE)
    assert len(declared) >= len(entries())
    assert [name for name in declared if len(re.findall(rf"\b{name}\b", source)) < 2] == []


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
