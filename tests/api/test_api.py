import gc
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modelbuilder
from modelbuilder.scenarios.registry import options_of
from tests.cli import command
from tests.faults.inject import Faults, wait_until
from tests.faults.trial_run import HOLD
from tests.support import found, refused

QUICK = {"trainers": "sdca", "max_trials": 1}


@pytest.fixture(scope="module")
def frame():
    header, *rows = command.homes()
    frame = pd.DataFrame(rows, columns=header, index=[f"home {n // 2}" for n in range(len(rows))])
    frame["sold"] = pd.date_range("2024-01-01", periods=len(frame), freq="37h").to_numpy()[::-1]
    frame[7] = pd.array([None if n % 9 == 0 else n % 4 for n in range(len(frame))], dtype="Int64")
    frame["mixed"] = [[1, "two", 3.5, None, True][n % 5] for n in range(len(frame))]
    return frame.astype({"city": "category", "area": "float32"})


@pytest.fixture(scope="module")
def project(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    with Faults(folder):
        return modelbuilder.train(frame, label="price", out=folder / "homes.mbproj", **QUICK)


def test_check_finds_a_leak_without_training(frame):
    checked = modelbuilder.check(frame.assign(gross=frame["price"] * 1.2), "price", ignore=["mixed"])
    assert checked["rows_used"] == len(frame) and "area" in checked["inputs"]
    assert not {"gross", "mixed"} & set(checked["inputs"])
    assert [each["column"] for each in checked["diagnostics"] if each["code"] == "column-leaks-label"] == ["gross"]


def test_predict_keeps_the_frames_columns_types_and_index(project, frame):
    given = frame.drop(columns="price").assign(prediction="old").iloc[:, ::-1]
    untouched = given.copy()
    predicted = modelbuilder.load(project.path).predict(given)
    pd.testing.assert_frame_equal(given, untouched)
    pd.testing.assert_frame_equal(predicted.iloc[:, :-3], given.rename(columns={"prediction": "prediction (input)"}))
    assert list(predicted.columns[-3:]) == ["prediction", "lower", "upper"]
    assert np.corrcoef(predicted["prediction"], frame["price"])[0, 1] > 0.95
    assert project.predict(frame.iloc[:0]).shape == (0, frame.shape[1] + 3)


def test_a_frame_records_and_a_file_get_the_same_predictions(project, frame, tmp_path):
    expected = project.predict(frame)["prediction"].to_numpy()
    np.testing.assert_allclose(project.predict(frame.to_dict("records"))["prediction"], expected, rtol=1e-5)
    frame.to_csv(tmp_path / "new.csv", index=False)
    written = pd.read_csv(project.predict_file(tmp_path / "new.csv", tmp_path / "out.csv"))
    np.testing.assert_allclose(written["prediction"], expected, rtol=1e-5)


def test_predict_names_a_missing_column_and_an_unreadable_cell(project, frame):
    with refused("column-not-found") as problem:
        project.predict(frame.drop(columns="area"))
    assert problem[0].column == "area"
    project.predict(frame.iloc[:3].assign(area=[50, "large", None]).rename(columns={"city": " City"}))
    assert found(project.diagnostics, "value-unreadable").rows == [3]


def test_the_frame_lives_on_in_the_project_and_a_new_run_is_picked_up(project, frame, tmp_path):
    copy = project.save(tmp_path / "copy.mbproj")
    before = copy.predict(frame)["prediction"]
    copy.train(ignore=["area"])
    assert len(copy.runs) == len(copy.summary()["runs"]) == 2
    assert copy.model.score > 2 * project.model.score
    assert not np.allclose(copy.predict(frame)["prediction"], before)


def test_without_out_the_project_lasts_as_long_as_its_object(tmp_path):
    header, *rows = command.messages()
    with Faults(tmp_path):
        project = modelbuilder.train(pd.DataFrame(rows, columns=header), "topic", **QUICK)
        predicted = project.predict([{"message": "please refund my invoice"}], probabilities=True)
        del project
        gc.collect()
    assert list(predicted)[1:] == ["prediction", "confidence", "probability:access", "probability:money"]
    assert predicted["prediction"].tolist() == ["money"]


PASSED_AROUND = """
import copy, multiprocessing, os, pickle, sys
from concurrent.futures import ProcessPoolExecutor
import modelbuilder, pandas as pd

def made():
    global kept
    kept = modelbuilder.train(pd.read_csv("homes.csv"), "price", test="homes.csv", trainers="sdca", max_trials=1)
    kept.predict([{"city": "Oslo", "area": 50}])
    return kept

with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
    project = pool.submit(made).result()
project.predict([{"city": "Oslo", "area": 50}])  # The child inherits a loaded model, but not its threads.
if not os.fork():
    sys.exit()
os.wait()
copies = [copy.copy(project), copy.deepcopy(project), pickle.loads(pickle.dumps(project))]
del project
while copies:
    each = copies.pop()
    assert each.model.score > 0 and os.path.exists(each.settings.source.path)
    assert os.path.samefile(each.settings.sources.get("test").path, "homes.csv")
"""


def test_an_unnamed_project_survives_pools_forks_and_copies_and_leaves_nothing(tmp_path, monkeypatch):
    command.write_table(tmp_path / "homes.csv", command.homes())
    monkeypatch.setenv("PYTHONPATH", str(Path(modelbuilder.__file__).parents[1]))
    monkeypatch.setenv("MODELBUILDER_HOME", str(tmp_path / "home"))
    with Faults(tmp_path):
        subprocess.run([sys.executable, "-c", PASSED_AROUND], cwd=tmp_path, check=True, timeout=240)
    assert not list(tmp_path.glob("home/embedded/*"))


def test_a_frame_stays_out_of_the_project_when_told(project, frame, tmp_path):
    plain = modelbuilder.train(frame, "price", out=tmp_path / "p.mbproj", embed=False, **QUICK)
    assert b"PAR1" in project.path.read_bytes()
    assert b"PAR1" not in plain.path.read_bytes()
    assert len(plain.predict(frame)) == len(frame)


def test_failures_raise_error_with_diagnostics(tmp_path):
    with refused("file-not-found"):
        modelbuilder.load(tmp_path / "none.mbproj")
    with pytest.raises(modelbuilder.Error, match="file-not-found"):
        modelbuilder.train(tmp_path / "none.csv", label="a", out=tmp_path / "p.mbproj", **QUICK)
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_is_raised_once_the_best_model_is_saved(frame, tmp_path):
    with Faults(tmp_path, HOLD) as faults:
        presser = threading.Thread(target=lambda: wait_until(faults.fired) and os.kill(os.getpid(), signal.SIGINT))
        presser.start()
        with pytest.raises(KeyboardInterrupt):
            modelbuilder.train(frame, label="price", out=tmp_path / "p.mbproj", trainers=["sdca"], max_trials=2)
        presser.join()
    model = modelbuilder.load(tmp_path / "p.mbproj").model
    assert model.score < model.baseline


def test_the_docstring_of_train_lists_every_option():
    declared = [*options_of("train"), *options_of("train", for_job=True)]
    assert {"max_trials", "positive"} <= set(declared)
    assert [name for name in declared if f"\n{name} : " not in modelbuilder.train.__doc__] == []


def test_the_estimators_are_public():
    fitted = modelbuilder.SdcaRegressor().fit(np.arange(20.0)[:, None], 2 * np.arange(20.0))
    assert fitted.coef_[0] == pytest.approx(2, rel=0.05)
    assert modelbuilder.SdcaClassifier.__name__ == "SdcaClassifier"
