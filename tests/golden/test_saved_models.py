"""`show`, `predict`, `choose` and `report` on released projects, whose weights are the same on every machine."""

import json
import re
from functools import partial

import pandas as pd
import pytest

from tests.cli.command import run
from tests.fixtures.made_up import PROJECTS, made_up_rows
from tests.golden.surface import new_rows, printed, released_project, report_text, scored_file, write_rows

# These sections of a report take as many rows as there is time for.
TITLES = "What matters|Column effect|Telling words"
TIMED_SECTIONS = re.compile(rf"^({TITLES})\n.*?(?=^(?:{TITLES}|Models tried)$)", re.MULTILINE | re.DOTALL)


def labelled_rows(scenario):
    label, inputs, _ = PROJECTS[scenario]
    rows = [{name: row[name] for name in [*inputs, label]} for row in made_up_rows(24, seed=3)]
    return write_rows("labelled.csv", rows, delimiter=";")


@pytest.mark.parametrize("scenario", PROJECTS)
def test_show(scenario, golden):
    project = released_project(scenario)
    golden(f"{scenario}/show.json", run("show", project))
    golden(f"{scenario}/show.txt", printed("show", project))


@pytest.mark.parametrize("scenario", PROJECTS)
def test_quick_predict(scenario, golden):
    project = released_project(scenario, with_data=False)
    golden(f"{scenario}/predict.json", run("predict", project, new_rows(scenario), "--probabilities", "--out", "o.csv"))
    golden(f"{scenario}/predictions.json", scored_file("o.csv"))


@pytest.mark.parametrize(
    ("scenario", "out"), [("regression", "o.parquet"), ("classification", "o.xlsx"), ("text-classification", "o.csv")]
)
def test_predict_a_labelled_file_into_each_type_of_file(scenario, out, golden):
    answer = run("predict", released_project(scenario), labelled_rows(scenario), "--out", out)
    readers = {"o.parquet": pd.read_parquet, "o.xlsx": partial(pd.read_excel, engine="openpyxl"), "o.csv": pd.read_csv}
    table = readers[out](out)
    answer["file"] = json.loads(table.head(6).to_json(orient="split", index=False, date_format="iso"))
    golden(f"{scenario}/predict-labelled.json", answer)


def test_choose_a_model_a_class_of_interest_and_a_threshold(golden):
    project = released_project("classification")
    golden("classification/choose.json", run("choose", project, "--model", "trial-2", "--positive", "no"))
    golden("classification/choose.txt", printed("choose", project, "--threshold", 0.8))
    golden("classification/chosen.txt", printed("predict", project, labelled_rows("classification"), "--out", "o.csv"))
    golden("classification/chosen-predictions.json", scored_file("o.csv"))


@pytest.mark.parametrize("scenario", PROJECTS)
def test_report(scenario, golden):
    assert run("report", released_project(scenario), "--out", "report.html")["diagnostics"] == []
    page = report_text("report.html")
    golden(f"{scenario}/report.txt", TIMED_SECTIONS.sub(r"\1\n", page))
    timed = "".join(section[0] for section in TIMED_SECTIONS.finditer(page))
    if any(int(rows) < 150 for rows in re.findall(r"From (\d+) rows, each put", timed)):
        pytest.skip("this machine is too busy to put every row to the model, as was done for the recorded charts")
    golden(f"{scenario}/report-timed.txt", timed)
