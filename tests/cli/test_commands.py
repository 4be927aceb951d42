import json
import math
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.cli import command
from tests.cli.command import QUICK, run, screen
from tests.support import found


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_training_tells_the_result_in_words_and_its_progress_on_stderr(trained):
    assert "when large misses count extra" in trained.out
    assert "modelbuilder predict" in trained.out
    assert "Reading the data" in trained.err
    assert "Reading the data" not in trained.out


def test_show(trained):
    answer = run("show", trained.project)
    assert (answer["scenario"], answer["rows_used"], answer["metric"]) == ("regression", 150, "rmse")
    model = answer["model"]
    assert model["interval"][0] < model["score"] < model["interval"][1] < model["baseline"]
    assert [(trial["trainer"], trial["status"]) for trial in answer["trials"]] == [("sdca", "done")] * 2
    assert "--trainers sdca --max-trials 2" in screen("show", trained.project)


def test_predict_replaces_a_file_only_when_forced(here):
    (here / "out.csv").write_text("mine", encoding="utf-8")
    words = ("predict", "homes.mbproj", "homes.csv", "--out", "out.csv")
    found(run(*words, status=1)["diagnostics"], "output-exists")
    assert "Wrote 150 predictions" in screen(*words, "--force")
    rows = command.read_table(here / "out.csv")
    assert list(rows[0]) == ["city", "area", "price", "prediction", "lower", "upper"]
    assert math.isclose(float(rows[0]["prediction"]), float(rows[0]["price"]), abs_tol=800)


def test_export_and_report(here):
    assert "model.onnx" in screen("export", "homes.mbproj", "--format", "onnx", "--out", "model")
    assert (here / "model" / "schema.json").is_file()
    screen("report", "homes.mbproj", "--out", "report.html")
    assert "when large misses count extra" in (here / "report.html").read_text(encoding="utf-8")


def test_force_loses_no_file_of_the_users_and_no_project(here):
    words = ("export", "homes.mbproj", "--out", "package", "--force")
    run(*words, "--format", "service")
    (here / "package/homes_model/rules.py").write_bytes(b"mine")
    assert run(*words, "--format", "onnx")["diagnostics"] == []
    assert names_in(here / "package/homes_model") == ["rules.py"]

    other = shutil.copy("homes.mbproj", here / "other.html")
    for out in (other, "homes.csv"):
        found(run("report", "homes.mbproj", "--out", out, "--force", status=1)["diagnostics"], "output-unsuitable")
    assert other.read_bytes() == (here / "homes.mbproj").read_bytes()


@pytest.mark.parametrize(
    "words",
    [
        ("relink", "homes.mbproj", "sqlite://ann:s3@cret@/a.db"),
        ("show", "sqlite:///a.db?password=s3cret", "--json"),
        ("train", "homes.csv", "--label", "price", "--out", "new.mbproj", "--test=sqlite://ann:s3cret@/a.db"),
        ("inspect", "homes.csv", "sqlite://ann:s3cret@/a.db"),
        ("inspect", "nosuchdriver://ann:s3cret@/a?pwd=s3cret", "--json"),
    ],
    ids=lambda words: words[0],
)
def test_a_password_is_never_echoed(here, words):
    shown = screen(*words, status=(1, 2))
    assert "error" in shown
    assert "cret" not in shown


def test_names_and_cells_are_printed_as_they_are(tmp_path):
    rows = [["[bold]a[/b] :smile:", "\x1b[31mid", "y"]]
    rows += [[["[/red]", "[link=x]"][row % 2], f"ORD-{7000 + row}", row % 7 + 0.5] for row in range(60)]
    data = command.write_table(tmp_path / "odd.csv", rows)
    shown = screen("inspect", data) + screen("check", data, "--label", "y")
    assert all(text in shown for text in ("[bold]a[/b] :smile:", "[/red]", "[link=x]", "[column-is-id]", "--keep "))
    assert "\x1b" not in shown


def test_reading_options_reach_the_reader(tmp_path):
    data = command.write_table(tmp_path / "a.txt", [["n", "code"], *[[f"1,{n}00", n] for n in range(1, 9)]], "\t")
    answer = run("inspect", data, "--delimiter", "tab", "--decimal", ",", "--kind", "code=category")
    assert [(each["kind"], each.get("max")) for each in answer["columns"]] == [("number", 1.8), ("category", None)]


def test_a_database_url_is_data(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as sql, sql:
        sql.execute("CREATE TABLE homes (city, area, price)")
        sql.executemany("INSERT INTO homes VALUES (?, ?, ?)", command.homes()[1:])
    query = "SELECT * FROM homes WHERE city <> 'Oslo'"
    assert run("check", f"sqlite:///{tmp_path}/a.db", "--query", query, "--label", "price")["rows_used"] == 100


def test_a_failed_training_changes_nothing(here):
    before = (here / "homes.mbproj").read_bytes()
    words = ("train", "homes.csv", "--label", "prise", *QUICK, "--out")
    found(run(*words, "homes.mbproj", status=1)["diagnostics"], "output-exists")
    found(run(*words, "homes.mbproj", "--force", status=1)["diagnostics"], "column-not-found")
    found(run(*words, "new.mbproj", status=1)["diagnostics"], "column-not-found")
    found(run(*words, "homes.csv", "--force", status=1)["diagnostics"], "project-damaged")
    assert (here / "homes.mbproj").read_bytes() == before
    assert names_in(here) == ["homes.csv", "homes.mbproj"]

    found(run("train", "homes.mbproj", "--metric", "auc", status=1)["diagnostics"], "setting-invalid")
    assert run("show", "homes.mbproj")["settings"]["training"]["metric"] is None


@pytest.mark.parametrize(
    "words",
    [
        ("check", "homes.csv", "--label", "price"),
        ("train", "homes.csv", "--label", "price", "--out", "new.mbproj"),
        ("train", "homes.mbproj"),
    ],
)
def test_a_misspelt_column_in_an_option_is_an_error(here, words):
    before = (here / "homes.mbproj").read_bytes()
    problem = found(run(*words, "--keep", "CITY", "--ignore", "aera", status=1)["diagnostics"], "column-not-found")
    assert (problem.severity, problem.column) == ("error", "aera")
    assert (names_in(here), (here / "homes.mbproj").read_bytes()) == (["homes.csv", "homes.mbproj"], before)


def test_force_replaces_a_project_and_a_threshold_can_be_chosen(here):
    command.write_table(here / "messages.csv", command.messages())
    answer = run("train", "messages.csv", "--label", "topic", *QUICK, "--out", "homes.mbproj", "--force")
    assert (answer["scenario"], answer["classes"], len(answer["runs"])) == (
        "text-classification",
        ["access", "money"],
        1,
    )
    assert names_in(here) == ["homes.csv", "homes.mbproj", "messages.csv"]
    assert run("choose", "homes.mbproj", "--threshold", 0.8)["threshold"] == 0.8


def test_the_history_of_runs(here):
    assert run("train", "homes.mbproj", "--metric", "mae", "--max-trials", 1)["metric"] == "mae"
    assert "[first]" in screen("runs", "rename", "homes.mbproj", 1, "[first]")
    assert run("runs", "restore", "homes.mbproj", 1)["metric"] == "rmse"
    assert run("choose", "homes.mbproj", "--model", "trial-1")["model"]["id"] == "trial-1"
    assert [each["id"] for each in run("runs", "delete", "homes.mbproj", 2)["runs"]] == [1]
    compacted = run("runs", "compact", "homes.mbproj")
    assert compacted["bytes"] <= compacted["bytes_before"]


def test_data_can_be_relinked_and_embedded(here):
    (here / "homes.csv").rename("moved.csv")
    assert "data-missing" not in str(run("relink", "homes.mbproj", "moved.csv")["diagnostics"])
    assert run("embed", "homes.mbproj")["embedded"]
    run("copy", "homes.mbproj", "--out", "copy.mbproj")
    (here / "moved.csv").unlink()
    assert run("train", "copy.mbproj", "--max-trials", 1)["rows_used"] == 150


def test_import(here):
    config = {
        "Type": "TrainingConfig",
        "Version": 4,
        "Scenario": "Regression",
        "DataSource": {"Type": "TabularFile", "FilePath": "C:\\data\\homes.csv", "HasHeader": True},
        "TrainingOption": {"Type": "RegressionTrainingOption", "TrainingTime": 12, "LabelColumn": "price"},
    }
    (here / "old.mbconfig").write_text(json.dumps(config), encoding="utf-8")
    screen("import", "old.mbconfig", "--out", "new.mbproj")
    shown = screen("show", "new.mbproj")
    assert all(text in shown for text in ("--label price", "--time 12", str(here / "homes.csv"), "No runs yet"))
