"""A model with a join, from Python: scored frames and workbooks, try-it, and the exports with their related tables."""

import csv
import json
import runpy
import sys

import pandas as pd
import pytest
from fastapi.testclient import TestClient

import modelbuilder
from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.tasks.table import try_it
from tests.preparing.accounts import accounts, save, save_workbook
from tests.support import found

NEW_CUSTOMERS, NEW_TICKETS = accounts(60, seed=1, first=7000)


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, (customers, tickets) = tmp_path_factory.mktemp("joined"), accounts(300, first=881_000)
    options = {"trainers": "sdca", "max_trials": 1, "metric": "accuracy", "out": folder / "churn.mbproj"}
    return modelbuilder.train(frame(customers), "churn", join={"tickets": frame(tickets)}, **options)


@pytest.fixture(scope="module")
def expected(project):
    return project.predict(frame(NEW_CUSTOMERS), join=frame(NEW_TICKETS))


def test_fresh_tables_give_what_was_promised_and_stale_ones_a_warning(project, expected):
    assert 0.75 < project.model.score < 0.92
    assert (expected["prediction"] == expected["churn"]).mean() > 0.75
    project.predict(frame(NEW_CUSTOMERS))
    assert (found(project.diagnostics, "join-unmatched").severity, len(project.predict(expected[:0]))) == ("warning", 0)


def test_a_new_workbook_is_scored_with_its_own_sheet(project, expected, tmp_path):
    book = save_workbook(tmp_path / "june.xlsx", Tickets=NEW_TICKETS, Customers=NEW_CUSTOMERS)
    scored = pd.read_csv(project.predict_file(book, tmp_path / "out.csv"))
    assert scored["confidence"].tolist() == pytest.approx(expected["confidence"].tolist(), abs=1e-4)
    assert "june.xlsx, Tickets" in found(project.diagnostics, "join-table-used").message


def test_try_it_takes_the_key_and_shows_the_summaries(project):
    evaluated = open_evaluated(project.path)
    cells = {field.name: field.value for field in try_it.form(evaluated).fields}
    assert "tickets count" not in cells
    assert try_it.answer(evaluated, cells | {"id": "881001"}).derived["tickets count"] == "6"
    assert "Not a key" in try_it.answer(evaluated, cells | {"id": "nobody"}).notes["id"]


@pytest.mark.filterwarnings("ignore::UserWarning")  # xdist could not import the class of the export's warnings.
def test_the_package_its_script_and_the_service_are_given_the_table(project, expected, tmp_path, monkeypatch):
    folder = project.export(tmp_path / "out", "service")
    assert not any(
        b"8810" in (folder / "churn_model" / name).read_bytes() for name in ("schema.json", "check_rows.json")
    )
    assert len(json.loads((folder / "churn_model" / "check_rows.json").read_text())["join"][0]["opened"]) > 5
    data, tickets = save(tmp_path / "new.csv", NEW_CUSTOMERS), save(tmp_path / "tickets.csv", NEW_TICKETS, ";")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setattr(sys, "argv", ["predict.py", str(data), str(tmp_path / "out.csv"), "--join", str(tickets)])
    runpy.run_path(folder / "predict.py", run_name="__main__")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["prediction"] for row in csv.DictReader(file)] == expected["prediction"].tolist()
    package = sys.modules["churn_model"]
    package.check()
    with pytest.raises(ValueError, match="needs the related table 'tickets'"):
        package.predict(data)
    with pytest.warns(package.UnfamiliarWarning, match="not a key of the related table"):
        answers = package.predict(frame(NEW_CUSTOMERS), join=frame(NEW_TICKETS))
    assert [each["confidence"] for each in answers] == pytest.approx(expected["confidence"].tolist())

    monkeypatch.setattr(sys, "argv", ["serve.py", "--join", str(tickets)])
    monkeypatch.setattr("uvicorn.run", lambda app, **address: served.append(TestClient(app)))
    served = []
    runpy.run_path(folder / "serve.py", run_name="__main__")
    row = dict(zip(NEW_CUSTOMERS[0], map(str, NEW_CUSTOMERS[1]), strict=True))
    known, unknown = served[0].post("/predict", json=[row, row | {"id": 1}]).json()
    assert known["confidence"] == pytest.approx(expected["confidence"][0])
    assert "join-unmatched" in [each["code"] for each in unknown["warnings"]]
