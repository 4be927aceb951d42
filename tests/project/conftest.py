import numpy as np
import pytest

from modelbuilder.engine.held_out import HeldOutRows
from modelbuilder.project.runs import ModelRecord, RunRecord, TrialRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace


@pytest.fixture
def job(tmp_path_factory):
    return Job(1, lambda event: None, Workspace(tmp_path_factory.mktemp("job") / "workspace"))


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "work" / "data" / "homes.csv"
    path.parent.mkdir(parents=True)
    path.write_text("area,city,price\n" + "".join(f"{n},c{n % 3},{n * 9}\n" for n in range(40)), encoding="utf-8")
    return path


def _add_run(store, classes=None, data_hash="0", status="done"):
    """Three trials with weights of their own; the first two make the winning blend."""
    run_id = store.next_run_id()
    facts = {"score": 1.0, "interval": (0.5, 1.5), "baseline": 3.0, "seconds": 1.0, "size_bytes": 1}
    timing = {"status": "done", "seconds": 1, "finished_at": 1, "score": 1.0, "has_weights": True, "folds": [0]}
    run = RunRecord(
        id=run_id,
        name=f"Run {run_id}",
        started="2026-01-01T00:00:00+00:00",
        status=status,
        settings=store.settings(),
        scenario="classification" if classes else "regression",
        metric="auc" if classes else "rmse",
        label="price",
        classes=classes,
        columns=[],
        label_rule={},
        data_hash=data_hash,
        data_columns=["area", "city", "price"],
        data_format={},
        rows_used=40,
        validation="5 folds",
        trials=[TrialRecord(id=n, trainer="sdca", name=f"Linear {n}", settings={}, **timing) for n in (1, 2, 3)],
        models=[ModelRecord(id="blend", name="Blend", members={1: 0.5, 2: 0.5}, crossfit=[{1: 0.5, 3: 0.5}], **facts)]
        + [ModelRecord(id=f"trial-{n}", name=f"Linear {n}", members={n: 1.0}, **facts) for n in (1, 2, 3)],
        winner="blend",
    )
    rng = np.random.default_rng(run_id)
    weights = {f"weights/{n}": {"w": rng.random(12_500)} for n in (1, 2, 3)}
    scores = {f"scores/{n}": {"0": rng.random((40, len(classes)) if classes else 40)} for n in (1, 2, 3)}
    rows, ones = np.arange(40), np.ones(40)
    held = HeldOutRows(rows, rows + 2, rows * 0, rows % 2, ones, ones, constants={"guess": np.full(2, 0.5)})
    store.save_run(run, weights | scores | ({"rows": held.to_arrays()} if classes else {}))
    return run


@pytest.fixture
def add_run():
    return _add_run


@pytest.fixture
def project(data):
    """The path of a project with one run, in the folder above its data."""
    path = data.parents[1] / "homes.mbproj"
    with ProjectStore.create(path, Settings(source=Source(path=str(data)), roles={"label": "price"})) as store:
        _add_run(store)
    return path
