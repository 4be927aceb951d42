"""A model with calculated inputs and a calculated label: scored files, try-it, exports, the report and its project."""

import csv
import json
import shutil
import time

import pytest

from modelbuilder.api.options import settings_from
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.client import Worker
from tests.preparing.orders import orders, save
from tests.support import found

OPTIONS = {
    "compute": {
        "days": "DAYS([came on], [sent on])",
        "fee": 'IF([kind] = "Rush", 9, 2) * [days]',
        "each": "[weight] / [boxes]",
        "depot": "LEFT([order], 1)",
        "gross": "[cost] * 2",
    },
    "filter": '[customer name] <> "Dara Murphy"',
    "ignore": ["customer name", "weight", "sent on", "came on", "days"],
    "label": "gross",
    "trainers": "sdca",
    "max_trials": 1,
}


@pytest.fixture(scope="module")
def worker():
    with Worker() as started:
        yield started


@pytest.fixture(scope="module")
def project(worker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    test = save(folder / "test.csv", orders(40, seed=1), german=True)
    settings = settings_from(OPTIONS | {"test": test}, save(folder / "orders.csv", orders(300)))
    assert worker.run("projects.create", path=folder / "p.mbproj", settings=settings)["ok"]
    assert worker.run("training.train", project=folder / "p.mbproj", started_at=time.time())["ok"]
    return folder / "p.mbproj"


@pytest.fixture
def ask(worker, project):
    def result_and_findings(job, **args):
        final = worker.run(job, project=project, **args)
        assert final["ok"], final["diagnostics"]
        return final["result"], final["diagnostics"]

    return result_and_findings


@pytest.fixture
def score(ask, tmp_path):
    def scored(rows, **saving):
        source, out = Source(path=str(save(tmp_path / "new.csv", rows, **saving))), tmp_path / "out.csv"
        result, findings = ask("scoring.score_file", source=source, out=out, force=True)
        with out.open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file)), result, findings

    return scored


def test_a_file_needs_only_source_columns_and_is_judged_if_it_has_the_labels(score, project):
    with ProjectStore.open(project) as store:
        model = store.run().model()
    assert model.test_score < 1.5 * model.score < model.baseline / 5
    rows, result, _ = score(orders(50, seed=2), without=["customer name"])
    assert len(rows) == 50
    assert sum(abs(float(row["prediction"]) - 2 * float(row["cost"])) for row in rows) / 50 < model.score
    assert "on its 50 labelled rows" in json.dumps(result)
    unpriced = score([row | {"cost": ""} for row in orders(50, seed=2)])
    assert "labelled rows" not in json.dumps(unpriced[1])
    assert [row["prediction"] for row in unpriced[0]] == [row["prediction"] for row in rows]


def test_scoring_knows_training_rows_and_blanks_that_a_formula_hides(score):
    found(score(orders(60), without=["cost"])[2], "rows-seen-in-training")
    rows = orders(5, seed=3)
    rows[1]["weight"] = ""
    finding = found(score(rows)[2], "input-unfamiliar")
    assert (finding.column, finding.rows) == ("weight", [3])


def test_a_test_file_needs_the_label_or_its_sources(worker, project, tmp_path):
    with ProjectStore.open(project) as store:
        test = save(tmp_path / "test.csv", orders(40, seed=1), without=["cost"])
        settings = settings_from({"test": test}, base=store.settings())
    final = worker.run("training.train", project=project, settings=settings, started_at=time.time())
    assert 'working it out takes "cost"' in found(final["diagnostics"], "column-not-found").message


def test_try_it_asks_for_sources_and_shows_what_it_calculates(ask):
    cells = {field["name"]: field["value"] for field in ask("analysis.form")[0]["fields"]}
    assert cells.keys() == {"order", "kind", "member", "weight", "boxes", "sent on", "came on"}
    cells |= {"order": "B-1", "kind": "rush", "weight": "100", "boxes": "8", "sent on": "2024-03-01"}
    cells["came on"] = "2024-03-21"
    answer = ask("analysis.answer", cells=cells)[0]
    assert answer["derived"] == {"fee": "180", "each": "12.5", "depot": "B"}
    assert float(answer["prediction"]) == pytest.approx(385, rel=0.1)
    assert "fee is 180" in [
        reason["cause"].partition(" (")[0] for reason in ask("analysis.reasons", cells=cells)[0]["reasons"]
    ]


@pytest.mark.parametrize(("format", "given", "absent"), [("service", "weight", "each"), ("onnx", "each", "weight")])
def test_exports_are_verified_and_hold_no_filter(ask, tmp_path, format, given, absent):
    out = tmp_path / "export"
    verification = ask("export.write", format=format, out=out)[0]["verification"]
    assert (verification["source"], verification["largest_difference"]) == ("data", 0)
    row = json.loads(next(out.rglob("check_rows.json")).read_text())["rows"][0]["input"]
    assert given in row and absent not in row
    assert not any(b"Murphy" in file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert "Train only on rows where" in (out / "MODEL_CARD.md").read_text("utf-8")
    assert ("DAYS" in (out / "README.md").read_text("utf-8")) == (format == "onnx")


def test_the_report_lists_the_steps_without_their_values(ask, tmp_path):
    ask("report.write", out=tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "[weight] / [boxes]" in report and "Train only on rows where" in report and "Murphy" not in report


@pytest.mark.parametrize(
    "change",
    [
        {"parsed": {"kind": "number", "tree": ["__import__", "os"]}},
        {"parsed": {"kind": "number", "tree": {"column": "elsewhere", "kind": "number"}}},
        {"kind": "os:system"},
        {"makes": ["sent on"]},
        {"reads": 7},
    ],
)
def test_a_project_with_a_hostile_step_is_refused(worker, project, tmp_path, change):
    copy = shutil.copy(project, tmp_path)
    with ProjectStore.open(tmp_path / project.name, write=True) as store:
        run = store.run()
        run.steps[0] |= change
        store.save_run(run)
    found(worker.run("projects.open", project=copy)["diagnostics"], "project-damaged")
