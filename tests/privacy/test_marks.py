"""No marked cell gets into any byte of a report or an export."""

import html
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from modelbuilder.engine.stored_run import open_run
from modelbuilder.export.exported_model import ExportedModel
from modelbuilder.export.formats import FORMATS, export_files
from modelbuilder.jobs import report
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.row_predictor import RowPredictor
from modelbuilder.worker.client import Worker
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.privacy.planted import LABELS, UNMARKED, planted_settings, save_planted
from tests.support import found

# Regression on the planted table, by the release that named every value. It knows the table by its fingerprint.
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "planted-format-1.mbproj"


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


def handed_over(path):
    """The bytes of the report and of every export, by name."""
    out = path.with_name("report.html")
    report.write(Job(1, lambda event: None, Workspace(path.parent / "workspace")), path, out)
    with ProjectStore.open(path) as project:
        exported = ExportedModel(open_run(project))
        exports = {
            f"{each}/{name}": content for each in FORMATS for name, content in export_files(exported, each).items()
        }
    return exports | {out.name: out.read_bytes()}


def leaks(files):
    """Marks are plain letters, which no escaping changes. Numbers are also looked for as a graph stores them."""
    patterns = [b"zq[a-z]{2,}", *(rb"(?<![\d.])" + re.escape(each.encode()) + rb"(?!\d)" for each in UNMARKED)]
    stored = [re.escape(kind(each).tobytes()) for each in UNMARKED if each.isdigit() for kind in (np.single, np.double)]
    pattern = re.compile(b"|".join([b"(?i:%s)" % b"|".join(patterns), *stored]))
    everything = {name: name.encode() + content for name, content in files.items()}
    return {name: sorted(set(marks)) for name, content in everything.items() if (marks := pattern.findall(content))}


@pytest.mark.parametrize("scenario", LABELS)
def test_no_mark_is_handed_over(worker, tmp_path, scenario):
    (folder := tmp_path / "zqfolder").mkdir()
    settings = planted_settings(folder, scenario)
    if scenario == "regression":
        settings["training"] |= {"trainers": ["sdca", "boosting"], "max_trials": 2}
    ProjectStore.create(folder / "p.mbproj", Settings.model_validate(settings)).close()
    final = worker.run("training.train", project=folder / "p.mbproj", started_at=time.time())
    assert final["ok"], final["diagnostics"]
    assert "Zqunreadable" in found(final["diagnostics"], "value-unreadable").message  # The user still sees their own.

    files = handed_over(folder / "p.mbproj")
    assert leaks(files) == {}
    page = html.unescape(files["report.html"].decode())
    assert '2 cells in "area" could not be read as a number, and count as missing.' in page
    assert "Köln" in page and "Köln".encode() in files["onnx/model.onnx"]
    assert scenario != "text-classification" or "invoice" in page


@pytest.mark.parametrize("with_data", [True, False], ids=["with its data", "without"])
def test_a_project_of_format_1_hands_over_no_mark_and_predicts_as_it_did(tmp_path, with_data):
    path = Path(shutil.copy(FORMAT_1, tmp_path / "p.mbproj"))
    if with_data:
        save_planted(tmp_path / "zqfile.csv", "price")
    files = handed_over(path)
    # That model's alphabet and thresholds are part of what it learnt. Only the data shows which rows are copies.
    allowed = {"龘".encode(), np.single(731_943).tobytes(), *(() if with_data else [b"Zqcopied"])}
    assert {mark for marks in leaks(files).values() for mark in marks} <= allowed
    assert '2 cells in "area" could not be read as a number' in html.unescape(files["report.html"].decode())

    with ProjectStore.open(path) as project:
        app, exported = RowPredictor(open_run(project).bundle()), ExportedModel(open_run(project))
    assert '"served by"' in found(exported.contents.findings, "values-withheld").message
    assert b"differs from the app" in files["onnx/MODEL_CARD.md"]
    common = exported.check_rows.records[0]
    personal = common | {"served by": "Omar Zqnameb"}
    assert (
        exported.predictor.predict([common, personal])
        == app.predict([common, common])
        != app.predict([common, personal])
    )
