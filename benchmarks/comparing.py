"""How often Compare names a winner, on made-up data: `python -m benchmarks.comparing [files] [updates]`."""

import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.run_comparison import FairRows, Side, judge
from modelbuilder.api.options import settings_from
from modelbuilder.engine.held_out import Truth
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.tasks.table.comparing.rows import fair_rows_for
from modelbuilder.worker.client import Worker

METRICS = {"amount": ("rmse", "mae", "r2"), "sold": ("accuracy", "log-loss", "auc"), "failed": ("f1", "macro-f1")}
SIZES, SAMPLES, UPDATES = (30, 200, 1000), 1000, 50


def cases(seed: int, count: int, effect_of_b: float = 1) -> pd.DataFrame:
    """The inputs a and b tell equally much. About a tenth of the cases fail."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, count)).round(5)
    amount = 2 * (a + effect_of_b * b) + random.logistic(size=count)
    sold, failed = (np.where(amount > limit, "yes", "no") for limit in (0, 4.3))
    return pd.DataFrame({"a": a, "b": b, "amount": amount.round(4), "sold": sold, "failed": failed})


def with_runs(worker: Worker, data: Path, label: str, runs: list[dict[str, Any]]) -> Path:
    project = Path(tempfile.mkdtemp(dir=data.parent)) / "p.mbproj"
    base = settings_from({"label": label, "trainers": "sdca", "max_trials": 1, "time": 200}, data)
    ProjectStore.create(project, base).close()
    for options in runs:
        settings = settings_from(options, base=base)
        assert worker.run("training.train", project=project, settings=settings, started_at=time.time())["ok"]
    return project


def share_with_a_winner(pool: FairRows, size: int) -> float:
    random, named = np.random.default_rng(size), 0
    differs = np.isin(np.arange(len(pool.sides[0].predicted)), pool.differing)
    for _ in range(SAMPLES):
        rows = random.choice(len(differs), size)
        first, second = (Side(each.target, each.predicted[rows], Truth(each.truth.labels[rows])) for each in pool.sides)
        named += judge(replace(pool, sides=(first, second), differing=np.flatnonzero(differs[rows]))).better is not None
    return named / SAMPLES


def on_files(worker: Worker, folder: Path) -> None:
    """Run 1 reads a, run 2 reads b, and run 3 both. Each row has a mirror image, so the first two are equally good."""
    for name, rows in (("train.csv", cases(0, 1000)), ("pool.csv", cases(1, 25_000))):
        pd.concat([rows, rows.rename(columns={"a": "b", "b": "a"})]).to_csv(folder / name, index=False)
    for label, metrics in METRICS.items():
        others = [name for name in METRICS if name != label]
        runs = [{"ignore": others + ignored, "metric": metrics[0]} for ignored in (["b"], ["a"], [])]
        project = with_runs(worker, folder / "train.csv", label, runs)
        for run, case in ((2, "equally good"), (3, "one is better")):
            both = open_evaluated(project, 1), open_evaluated(project, run)
            pool = fair_rows_for(*both, Source(path=str(folder / "pool.csv")), lambda *_: None)
            for metric in metrics:
                pool.sides[1].run.metric = metric
                print(case, metric, {size: share_with_a_winner(pool, size) for size in SIZES}, flush=True)


def on_updates(worker: Worker, folder: Path) -> None:
    """300 rows are appended to 600, and the runs are compared without a file."""
    for case, effect, updates in (("nothing changes", 1, UPDATES), ("an effect turns round", -1, UPDATES // 5)):
        winners: Counter[int | None] = Counter()
        for seed in range(updates):
            old, new = (folder / f"{name} {effect} {seed}.csv" for name in ("old", "new"))
            for path, rows in ((old, cases(2 * seed, 600)), (new, cases(2 * seed + 1, 300, effect))):
                rows[["a", "b", "sold"]].to_csv(path, index=False)
            project = with_runs(worker, old, "sold", [{}, {"append": new}])
            winners[worker.run("updating.compare", project=project)["result"]["better"]] += 1
        print(case, dict(winners), flush=True)


if __name__ == "__main__":
    with Worker() as worker, tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ("files", "updates"):
            {"files": on_files, "updates": on_updates}[name](worker, Path(folder))
