"""What each folder holds, and that its code runs."""

import ast
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from modelbuilder.export.formats import package_name
from modelbuilder.export.templates import markdown, python_literal
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.client import Worker
from tests.support import found

NODE_MODULES = Path(__file__).with_name("node") / "node_modules"
MARKDOWN = MarkdownIt("commonmark").enable("table")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def output_of(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def first_check(folder):
    checks = json.loads((folder / "check_rows.json").read_bytes())
    return pytest.approx(checks["rows"][0]["expected"], abs=checks["tolerance"])


@pytest.mark.parametrize("label", ["price", "topic"])
def test_the_python_example_runs(bench, tmp_path, label):
    folder = bench.export(label, "onnx")
    assert ast.literal_eval(output_of(sys.executable, folder / "example.py", cwd=tmp_path)) == first_check(folder)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(
    not (os.environ.get("CI") or (shutil.which("node") and NODE_MODULES.exists())),
    reason="needs Node.js and the packages in tests/export/node",
)
@pytest.mark.parametrize("label", ["price", "topic"])
def test_the_javascript_example_runs(bench, tmp_path, label):
    folder = shutil.copytree(bench.export(label, "onnx"), tmp_path / "export")
    (folder / "node_modules").symlink_to(NODE_MODULES, target_is_directory=True)
    answer = json.loads(output_of("node", folder / "example.mjs"))
    classes = json.loads((folder / "schema.json").read_bytes())["classes"] or ()
    answer |= zip((f"probability:{name}" for name in classes), answer.pop("probabilities", ()), strict=True)
    assert answer == first_check(folder)


def test_the_package_installs_and_predicts_in_a_new_environment(bench, tmp_path):
    folder = shutil.copytree(bench.export("topic", "python"), tmp_path / "export")
    venv.create(tmp_path / "env")
    python = shutil.which("python", path=tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin"))
    output_of(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile", folder)
    readme = (folder / "README.md").read_text(encoding="utf-8")
    shutil.rmtree(folder)
    script = readme.split("```python\n")[1].split("\n```")[0].replace("print(predict([row]))", "")
    script += """
import importlib.util, json, topic_model
assert not any(map(importlib.util.find_spec, ["modelbuilder", "torch", "lightgbm", "pandas", "onnx"]))
topic_model.check()
print(json.dumps(predict([row], probabilities=True)[0]))
"""
    answer = json.loads(output_of(python, "-I", "-c", script))
    assert answer == first_check(bench.export("topic", "python") / "topic_model")

    # This environment has the newest libraries, which may not be those of the app.
    onnx = bench.export("topic", "onnx")
    assert ast.literal_eval(output_of(python, "-I", onnx / "example.py")) == first_check(onnx)


@pytest.mark.parametrize(("label", "format"), [("price", "onnx"), ("topic", "onnx"), ("price", "service")])
def test_an_export_holds_no_path_no_row_and_no_live_markup(bench, label, format):
    files = contents(bench.export(label, format))
    assert sorted(files) == sorted([*json.loads(files["export.json"])["files"], "export.json"])
    texts = {cell for row in bench.rows for cell in row.values() if len(cell.split()) == 6 or "€" in cell}
    private = [bench.folder.name, bench.data.name, str(Path.home() / "x")[:-1], str(Path(__file__).parents[2]), *texts]
    everything = b"".join(files.values())
    assert not [each for each in private if each.encode() in everything or json.dumps(each).encode() in everything]
    assert not [name for name in files if name.endswith((".pkl", ".pickle", ".pyc", ".pt"))]
    for name in ("MODEL_CARD.md", "README.md"):
        assert "<script" not in MARKDOWN.render(files[name].decode())
    assert all(content.isascii() for name, content in files.items() if name.lower().startswith("example."))


def test_the_card_gives_scores_data_limits_and_the_encoders_licence(bench, tmp_path):
    shown = bench.run("projects.show", project=bench.project("topic"))
    trial = next(trial for trial in shown["trials"] if trial["trainer"] == "encoder")
    bench.run("export.write", project=bench.project("topic"), format="onnx", out=tmp_path, model=f"trial-{trial['id']}")
    card = (tmp_path / "MODEL_CARD.md").read_text(encoding="utf-8")
    for fact in (
        f"{trial['score']:.1%}",
        "240 rows",
        "## Limits",
        "encoder encoder, whose licence (mit)",
        "embeddings of",
        "the vocabulary",
        "=1+1 🙂",
    ):
        assert fact in card
    assert bench.folder.name not in card


def test_the_bytes_do_not_depend_on_the_locale(bench, tmp_path, monkeypatch):
    expected = contents(bench.export("price", "service"))
    variables = {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONHASHSEED": "7",
        "TZ": "Asia/Tokyo",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with Worker() as worker:
        assert worker.run("export.write", project=bench.project("price"), format="service", out=tmp_path)["ok"]
    assert contents(tmp_path) == expected


def test_without_the_data_the_check_rows_are_used_and_force_replaces_an_export(bench, tmp_path):
    project = shutil.copy(bench.project("price"), tmp_path / "2025 Größe.mbproj")
    out = shutil.copytree(bench.export("price", "service"), tmp_path / "out")
    (out / "notes.txt").write_bytes(b"mine")
    arguments = {"project": project, "format": "onnx", "out": out}
    found(bench.worker.run("export.write", **arguments)["diagnostics"], "output-exists")
    result = bench.run("export.write", **arguments, force=True)
    assert result["verification"]["source"] == "check-rows"
    assert sorted(path.name for path in out.iterdir()) == sorted([*result["files"], "notes.txt"])


@pytest.mark.parametrize("dies", [True, False], ids=["dies", "is slightly off"])
def test_an_export_that_fails_its_check_leaves_nothing(bench, tmp_path, monkeypatch, dies):
    project = bench.project("price")
    (tmp_path / "sitecustomize.py").write_text(
        f"""
import os, runpy
def run_path(path, real=runpy.run_path):
    example = real(path)
    if {dies}:
        os._exit(3)
    return {{"predict": lambda rows: [each | {{"upper": each["upper"] + 0.1}} for each in example["predict"](rows)]}}
runpy.run_path = run_path
""",
        encoding="utf-8",
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "exports").mkdir()
    with Worker() as worker:
        final = worker.run("export.write", project=project, format="onnx", out=tmp_path / "exports" / "model")
    assert ("could not be loaded" in found(final["diagnostics"], "export-unverified").message) == dies
    assert list((tmp_path / "exports").iterdir()) == []


def test_a_killed_run_and_a_compacted_one_still_export(bench, tmp_path):
    project = shutil.copy(bench.project("price"), tmp_path / "price.mbproj")
    expected = first_check(bench.export("price", "onnx"))
    with ProjectStore.open(project, write=True) as store:
        done = store.run()
        singles = [model for model in done.models if len(model.members) == 1]
        store.save_run(done.model_copy(update={"status": "running", "models": singles, "winner": singles[0].id}))
    assert bench.run("projects.show", project=project)["model"]["id"] == done.winner
    bench.run("export.write", project=project, format="onnx", out=tmp_path / "killed")

    with ProjectStore.open(project, write=True) as store:
        store.save_run(done)
    bench.run("projects.drop_weights", project=project)
    bench.run("export.write", project=project, format="onnx", out=tmp_path / "compacted")
    for name in ("killed", "compacted"):
        assert json.loads((tmp_path / name / "check_rows.json").read_bytes())["rows"][0]["expected"] == expected


def test_damaged_weights_and_unknown_formats_are_refused(bench, tmp_path):
    project = shutil.copy(bench.project("price"), tmp_path / "p.mbproj")
    with closing(sqlite3.connect(project)) as sql, sql:
        sql.execute("UPDATE chunks SET bytes = zeroblob(length(bytes))")
    for format, code in (("onnx", "project-damaged"), ("docx", "setting-invalid")):
        final = bench.worker.run("export.write", project=project, format=format, out=tmp_path / "out")
        found(final["diagnostics"], code)
    assert list(tmp_path.iterdir()) == [project]


@given(st.text() | st.text("\\`*_[]()<>&|#!~:/ \"'ab\n"))
@example("__proto__ *a* http://example.com &amp; `a|b`")
def test_any_text_stays_text(text):
    assert ast.literal_eval(python_literal(text)) == text
    assert python_literal(text).isascii()
    assert package_name(text).isidentifier()
    tokens = MARKDOWN.parse(f"| x {markdown(text)} x |\n|---|\n")
    (cell,) = (token for token in tokens if token.type == "inline")
    assert [child.type for child in cell.children] == ["text"]
    assert cell.children[0].content == f"x {text} x" or not text.isprintable()
