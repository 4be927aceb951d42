"""The exported service, running as its README says."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from tests.export.conftest import CITY


@pytest.fixture(scope="module")
def folder(bench):
    return bench.export("price", "service")


@contextmanager
def serving(folder):
    command = [sys.executable, "serve.py", "--port", "0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, **pipes, encoding="utf-8") as server:
        try:
            started = next(filter(None, (re.search(r"running on (\S+)", line) for line in server.stderr)))
            assert started[1].startswith("http://127.0.0.1:")
            with httpx.Client(base_url=started[1], trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.kill()


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder) as client:
        yield client


@pytest.fixture
def row(folder):
    return json.loads((folder / "request.json").read_bytes())[0]


def test_it_is_healthy_and_describes_itself(client, row):
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/docs").status_code == 200
    described = client.get("/openapi.json").json()
    assert "5,000,000 bytes" in described["info"]["description"]
    fields = described["components"]["schemas"]["Row"]
    assert fields["required"] == list(row)
    assert {"type": "number"} in fields["properties"]["prediction"]["anyOf"]


def test_it_predicts_the_check_rows(client, folder):
    checks = json.loads((folder / "price_model" / "check_rows.json").read_bytes())
    answers = client.post("/predict", json=[each["input"] for each in checks["rows"]]).json()
    assert [bool(answer.pop("warnings", None)) for answer in answers[:7]] == [False] * 6 + [True]
    assert answers == [pytest.approx(each["expected"], rel=0, abs=checks["tolerance"]) for each in checks["rows"]]
    assert client.post("/predict", json=[]).json() == []


def test_it_takes_cells_as_the_file_spells_them(client, bench, tmp_path):
    app = bench.app_predicts(bench.project("price"), bench.new_data, tmp_path / "app.csv")
    last = [float(cell) for cell in app.read_text(encoding="utf-8").splitlines()[-1].split(",")[-3:]]
    assert list(client.post("/predict", json=bench.new_rows).json()[-1].values()) == pytest.approx(last)


def test_a_rows_answer_does_not_depend_on_the_other_rows(client, row):
    area, _, sold, *_ = row
    changes = [{area: "1.250"}, {area: "80.5"}, {sold: "03/04/2025"}, {sold: "04/13/2025"}, {"prediction": "1,250"}]
    rows = [row | change for change in [*changes, {area: "1.250", "prediction": "2.5"}]]
    alone = [client.post("/predict", json=[each]).json()[0] for each in rows]
    assert client.post("/predict", json=rows).json() == [pytest.approx(each) for each in alone]
    typed = client.post("/predict", json=[row | {area: 1250}, row | {sold: "2025-04-03"}]).json()
    assert [alone[0], alone[2]] == [pytest.approx(each) for each in typed]


def test_names_match_as_in_the_app_and_options_settle_cells(client, row):
    sold = list(row)[2]
    respelt = {f" {name.upper()}": cell for name, cell in (row | {sold: "03/04/2025"}).items()}
    expected = client.post("/predict", json=[row | {sold: "2025-03-04"}]).json()
    assert client.post("/predict?date_order=mdy", json=[respelt]).json() == expected


def test_a_row_that_stays_ambiguous_gets_no_prediction_and_the_rest_do(folder, row, tmp_path):
    schema_file = shutil.copytree(folder, tmp_path / "service") / "price_model" / "schema.json"
    schema, sold = json.loads(schema_file.read_bytes()), list(row)[2]
    schema["columns"][2]["basis"] = "none"  # As if it had been trained on ISO dates.
    schema_file.write_text(json.dumps(schema), encoding="utf-8")
    with serving(tmp_path / "service") as client:
        rows = [row | {sold: day} for day in ("25/04/2025", "03/04/2025", "03.04.2025", "2025-04-03")]
        proven, ambiguous, dotted, iso = client.post("/predict", json=rows).json()
    assert sold in ambiguous.pop("problem") and ambiguous == {"prediction": None, "lower": None, "upper": None}
    assert dotted == pytest.approx(iso) and list(proven) == ["prediction", "lower", "upper"]


def test_errors_name_the_row_and_the_field(client, row):
    area, city, sold, *_ = row
    without_city = {name: cell for name, cell in row.items() if name != city}
    rows = [row, row | {area: "large"}, without_city, row | {sold: "soon"}, row | {city: ["Köln"]}]
    response = client.post("/predict", json=rows)
    assert response.status_code == 422
    places = [(each["row"], each["field"]) for each in response.json()["detail"]]
    assert places == [(1, area), (2, city), (3, sold), (4, city)]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[NaN]", b'{"a": 1}', b"\xff", b"[" * 100_000, b"[" + b"{}," * 10_000 + b"{}]"],
    ids=lambda body: str(len(body)),
)
def test_a_malformed_request_is_the_callers_error(client, body):
    assert client.post("/predict", content=body, headers={"Content-Type": "application/json"}).status_code in (400, 422)


def test_half_a_surrogate_pair_is_just_unfamiliar_text(client, row):
    odd = row | dict.fromkeys((list(row)[1], list(row)[-1]), "�")
    headers = {"Content-Type": "application/json"}
    assert client.post("/predict", content=json.dumps([odd]), headers=headers).status_code == 200


def test_a_large_request_is_refused_with_or_without_a_stated_length(client):
    for content in (b" " * 5_000_001, (b" " * 1_000_001 for _ in range(5))):
        response = client.post("/predict", content=content, headers={"Content-Type": "application/json"})
        assert (response.status_code, "5,000,000" in response.text) == (413, True)


def test_a_row_with_an_unfamiliar_cell_gets_a_warning_and_a_wider_range(client, row):
    usual, odd = client.post("/predict", json=[row, row | {CITY: "Oslo"}]).json()
    assert "warnings" not in usual and odd["upper"] - odd["lower"] > usual["upper"] - usual["lower"]
    assert [(each["code"], each["column"]) for each in odd["warnings"]] == [("input-unfamiliar", CITY)]
