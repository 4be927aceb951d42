"""The three formats of export: their files, their descriptions, and what their examples print."""

import ast
import json
import re
from pathlib import Path

import onnxruntime
import pytest

from tests.cli.command import run
from tests.fixtures.made_up import PROJECTS
from tests.golden.surface import new_rows, python, released_project, scored_file, text_of

CALL_THE_SERVICE = """
import json
from fastapi.testclient import TestClient
from regression_model.service import app

client, rows = TestClient(app), json.load(open("request.json", encoding="utf-8"))
answers = [client.get("/health"), *(client.post("/predict", json=body) for body in (rows, [{"area": "wide"}]))]
print(json.dumps([[answer.status_code, answer.json()] for answer in answers]))
"""


def export(scenario, format):
    """Export to the folder `out`, and return the answer. What the package's runtime is made of is left open."""
    answer = run("export", released_project(scenario), "--format", format, "--out", "out")
    on_disk = [path.relative_to("out").as_posix() for path in Path("out").rglob("*") if path.is_file()]
    assert sorted(answer["files"]) == sorted(on_disk)
    answer["files"] = sorted({re.sub(r"/runtime/.*", "/runtime/", name) for name in on_disk})
    answer["verification"]["summary"] = answer["verification"]["summary"].partition("as the app does")[0]
    return answer


@pytest.mark.parametrize("scenario", PROJECTS)
def test_onnx(scenario, golden):
    answer = export(scenario, "onnx")
    session = onnxruntime.InferenceSession("out/model.onnx")
    answer["graph"] = [[each.name, each.type, len(each.shape)] for each in session.get_inputs() + session.get_outputs()]
    answer["example.py"] = ast.literal_eval(python("example.py", folder="out"))
    golden(f"{scenario}/onnx.json", answer)
    for name in ("schema.json", "check_rows.json"):
        golden(f"{scenario}/onnx-{name}", json.loads(text_of(f"out/{name}")))
    for name in ("MODEL_CARD.md", "README.md"):
        golden(f"{scenario}/onnx-{name}.txt", text_of(f"out/{name}"))


def test_quick_python_package(golden):
    golden("classification/python.json", export("classification", "python"))
    golden("classification/python-README.md.txt", text_of("out/README.md"))
    python("-c", "import classification_model; classification_model.check()", folder="out")
    python("out/predict.py", new_rows("classification"), "o.csv", "--probabilities")
    golden("classification/predictions.json", scored_file("o.csv"))


def test_service(golden):
    answer = export("regression", "service")
    answer["responses"] = json.loads(python("-c", CALL_THE_SERVICE, folder="out"))
    golden("regression/service.json", answer)
    golden("regression/service-README.md.txt", text_of("out/README.md"))
