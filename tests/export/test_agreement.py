"""An export predicts as the app does, for every trainer and for blends."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from tokenizers import Tokenizer

from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.output import guarded
from modelbuilder.runtime.parsing.cells import ColumnRule, parse_cells

CASES = [
    *(("price", trainer) for trainer in ("sdca", "boosting", "network", "blend")),
    *(("dear", trainer) for trainer in ("sdca", "boosting", "network", "blend")),
    *(("topic", trainer) for trainer in ("sdca", "network", "frozen", "tuned", "blend")),
]


def use_model(project, trainer):
    """A blend of them all is made here, since the search may have found no use for one."""
    with ProjectStore.open(project, write=True) as store:
        run = store.run()
        trials = {
            trial.settings["kind"] if trial.trainer == "encoder" else trial.trainer: trial.id
            for trial in run.trials
            if trial.has_weights
        }
        assert {*trials, "blend"} == {name for label, name in CASES if label == run.label}, run.findings
        members = dict.fromkeys(trials.values(), 1 / len(trials)) if trainer == "blend" else {trials[trainer]: 1.0}
        run.models.append(run.models[0].model_copy(update={"id": "chosen", "members": members, "crossfit": []}))
        run.chosen, run.threshold = "chosen", 0.2 if len(run.classes or ()) == 2 else None
        store.save_run(run)


def columns_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def plain_onnx(folder, rows):
    """As a caller would who follows schema.json."""
    schema = json.loads((folder / "schema.json").read_bytes())
    rules = map(ColumnRule.from_dict, schema["columns"])
    values = {rule.name: parse_cells(rule, [row[rule.name] for row in rows]) for rule in rules}
    feed = {}
    for each in schema["inputs"]:
        if tokens := each.get("tokens"):
            tokenizer = Tokenizer.from_file(str(folder / tokens["tokenizer"]))
            tokenizer.enable_padding(pad_id=tokens["pad_id"])
            texts = map(tokens["separator"].join, zip(*(values[name] for name in each["columns"]), strict=True))
            feed[each["name"]] = np.array([encoding.ids for encoding in tokenizer.encode_batch(list(texts))])
        else:
            feed[each["name"]] = np.array(values[each["columns"][0]], float if each["type"] == "double" else object)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    types = {each.name: each.type for each in session.get_outputs()}
    assert types == {each["name"]: f"tensor({each['type']})" for each in schema["outputs"]}
    outputs = dict(zip(types, session.run(None, feed), strict=True))
    for name, column in zip(schema["classes"] or (), outputs.pop("probabilities", np.zeros(0)).T, strict=True):
        outputs[f"probability:{name}"] = column
    return outputs


@pytest.mark.parametrize(("label", "trainer"), CASES)
def test_the_graph_and_the_package_agree_with_the_app(bench, tmp_path, label, trainer):
    project = shutil.copy(bench.project(label), bench.folder / f"{label} {trainer}.mbproj")
    use_model(project, trainer)
    app = columns_of(bench.app_predicts(project, bench.new_data, tmp_path / "app.csv"))

    folder = tmp_path / "export"
    verification = bench.run("export.write", project=project, format="python", out=folder)["verification"]
    assert (verification["source"], verification["rows"]) == ("data", 200)
    command = [sys.executable, "predict.py", bench.new_data, tmp_path / "export.csv", "--probabilities"]
    subprocess.run(command, cwd=folder, check=True)
    assert (tmp_path / "export.csv").read_bytes() == (tmp_path / "app.csv").read_bytes()

    graph = plain_onnx(folder / f"{label}_{trainer}_model", bench.new_rows)
    assert len(set(graph["prediction"])) > 1
    if label != "price":
        assert tuple(map(guarded, graph.pop("prediction"))) == app["prediction"]
    tolerance = 1e-5 * (np.std([float(row["price"]) for row in bench.rows]) if label == "price" else 1)
    for name, numbers in graph.items():
        np.testing.assert_allclose(numbers, np.array(app[name], float), rtol=0, atol=tolerance, equal_nan=False)
