"""The names that the manual gives for Python."""

import inspect
import json
from pathlib import Path

import pandas as pd
import pytest

import modelbuilder
from tests.fixtures.made_up import PROJECTS
from tests.golden.surface import FORMAT_1, released_project
from tests.golden.tables import orders

METHODS = ["predict", "predict_file", "export", "report", "choose", "train", "save", "summary"]


def parameters(function):
    """Return a function's signature without its annotations."""
    bare = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(bare))


def described(project):
    model = {name: getattr(project.model, name) for name in ("name", "score", "interval", "baseline")}
    runs = [[run.id, run.name] for run in project.runs]
    return {"model": model, "runs": runs, "diagnostics": [each.code for each in project.diagnostics]}


def test_names_and_parameters(golden):
    functions = {name: getattr(modelbuilder, name) for name in ("train", "load", "SdcaClassifier", "SdcaRegressor")}
    functions |= {f"Project.{name}": getattr(modelbuilder.Project, name) for name in METHODS}
    golden("api/names.json", {"names": modelbuilder.__all__} | {name: parameters(f) for name, f in functions.items()})


@pytest.mark.parametrize("scenario", PROJECTS)
def test_quick_predict_a_frame(scenario, golden):
    project = modelbuilder.load(released_project(scenario, with_data=False))
    records = json.loads((FORMAT_1 / f"{scenario}.json").read_bytes())["records"][-4:]
    predicted = project.predict(pd.DataFrame(records, index=[7, 7, 3, 1]), probabilities=True)
    table = json.loads(predicted.to_json(orient="split")) | {"types": list(map(str, predicted.dtypes))}
    plain_columns = list(project.predict(records))
    golden(f"api/{scenario}.json", described(project) | {"predicted": table, "plain columns": plain_columns})


def test_train_on_a_frame_and_use_the_project(golden):
    frame = pd.DataFrame(orders(150, 1, "customer region items distance late"))
    plan = {"trainers": ["sdca"], "max_trials": 1, "cores": 1, "time": 600, "metric": "log-loss"}
    project = modelbuilder.train(frame, label="late", ignore=["customer"], kind={"items": "category"}, **plan)
    steps = {"train": described(project)}
    project.choose(threshold=0.25, positive="yes")
    project = project.save("late.mbproj")
    assert project.settings is not None and project.path == Path("late.mbproj").resolve()
    steps["summary"] = {name: value for name, value in project.summary().items() if name not in ("model", "trials")}
    steps["predicted"] = project.predict(frame.drop(columns="late").head(4)).to_dict("list")
    with pytest.raises(modelbuilder.Error) as raised:
        modelbuilder.train(frame, label="lat")
    fields = ("code", "severity", "title", "message", "help", "column", "rows", "count")
    steps["error"] = {name: getattr(raised.value.diagnostics[-1], name) for name in fields}
    golden("api/train.json", steps, freshly_trained=True)
