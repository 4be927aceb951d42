"""Test accuracy with labels chosen by `label --next`, from none at all, beside that with 1,000 random ones.

The jobs of `label` run in this process, which saves starting it for each batch. Unknown options go to `train`.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from measure import SHARED_DATA, error_of, modelbuilder, predictions, suite

from modelbuilder.jobs import labelling
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace

RANDOM_LABELS = 1_000
POOL_SHARE = 0.9  # Each seed draws another pool, since the choice itself has no chance in it.
FIRST_ROW = 2


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def accuracies(
    about: dict[str, Any], seed: int, options: argparse.Namespace, training: list[str], scratch: Path
) -> Iterator[tuple[str, float]]:
    label, folder = about["label"], options.data / about["name"]
    pool = read(folder / "train.csv").sample(frac=POOL_SHARE, random_state=seed)
    data, todo, project = scratch / "data.csv", scratch / "todo.csv", scratch / "chosen.mbproj"

    def accuracy(trained: Path) -> float:
        predicted = predictions(trained, folder / "test.csv")
        return 100 * (1 - error_of(predicted, read(folder / "test.csv")[label], "accuracy"))

    pool[:RANDOM_LABELS].to_csv(data, index=False)
    modelbuilder("train", data, "--label", label, "--out", scratch / "random.mbproj", *training)
    yield f"{RANDOM_LABELS:,} random", accuracy(scratch / "random.mbproj")

    pool.drop(columns=label).to_csv(data, index=False)
    job = Job(1, lambda event: None, Workspace(scratch / "workspace"))
    labelling.start(job, project, Settings(source=Source(path=str(data)), roles={"label": label}))
    for count in range(options.batch, max(options.counts) + 1, options.batch):
        started = time.process_time()
        labelling.write_next(job, project, options.batch, todo, force=True)
        yield "processor seconds a batch", time.process_time() - started
        lines = read(todo)
        lines[label] = pool[label].to_numpy()[lines["row"].astype(int) - FIRST_ROW]
        lines.to_csv(todo, index=False)
        labelling.apply(job, project, Source(path=str(todo)))
        if count in options.counts:
            modelbuilder("train", project, *training)
            yield f"{count} chosen", accuracy(project)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--batch", type=int, default=100)
    parser.add_argument("--counts", type=int, nargs="+", default=[600, 800])
    options, training = parser.parse_known_args()
    for about in suite(options.data, ("text-classification", "classification"), options.names):
        figures: list[tuple[str, float]] = []
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as scratch:
                figures += accuracies(about, seed, options, training, Path(scratch))
        table = pd.DataFrame(figures, columns=[about["name"], "value"]).groupby(about["name"], sort=False)["value"]
        print(table.agg(["mean", "min", "max"]).to_string(float_format="{:.1f}".format), flush=True)


if __name__ == "__main__":
    main()
