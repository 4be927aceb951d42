"""Lists with reasons: the time for 10,000 rows, and how often the top reason is that of the true Shapley values.

    python benchmarks/reasons.py [--name telco-churn] [--project FILE] [--rows 400] [--real-rows]

Without --project, it trains one for 30 s. A sum over all subsets of 19 columns takes a minute for each row and each
typical row that it is compared with. So the true values are sampled, without the app's surrogate and without bias,
until the leader is four standard errors ahead or each contender has had 1,600 draws.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from measure import SHARED_DATA, modelbuilder, suite

from modelbuilder.analysis.row_model import Values, as_array, take
from modelbuilder.engine.stored_run import open_run
from modelbuilder.features.profile import Profile
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.graph_runner import GraphRunner
from modelbuilder.runtime.parsing.cells import parse_cells
from modelbuilder.targets.summed import summed_target
from modelbuilder.tasks.table.reasons.explainer import Explainer

TIMED_ROWS = 10_000
FIRST_DRAWS, DRAWS, FEWEST_BLOCKS, MOST_BLOCKS, ERRORS_AHEAD = 20, 40, 3, 40, 4


def true_top(model: Callable[[Values], np.ndarray], row: Values, typical: Callable[[int], Values], sign: int) -> str:
    """Race the columns: each draw is what one adds to a random subset of the others, as Shapley weighs the subsets."""
    names, random = list(row), np.random.default_rng(0)

    def gains(contenders: list[str], count: int) -> np.ndarray:
        others, own = typical(count), random.random((len(names), count)) < (np.arange(count) + random.random()) / count
        mixed = {name: np.where(mask, row[name], others[name]) for name, mask in zip(names, own, strict=True)}
        sides = [mixed | {name: side} for name in contenders for side in (row[name].repeat(count), others[name])]
        answers = model({name: np.concatenate([side[name] for side in sides]) for name in names}).reshape(-1, 2, count)
        return sign * (answers[:, 0] - answers[:, 1])

    def still_close(drawn: np.ndarray) -> np.ndarray:
        behind = drawn[drawn.mean(axis=1).argmax()] - drawn
        return np.flatnonzero(
            behind.mean(axis=1) <= ERRORS_AHEAD * behind.std(axis=1, ddof=1) / np.sqrt(drawn.shape[1])
        )

    contenders = [names[at] for at in still_close(gains(names, FIRST_DRAWS))]
    blocks = np.zeros((len(contenders), 0))  # A block has each typical value in its share, so its mean is steady.
    while len(contenders) > 1 and blocks.shape[1] < MOST_BLOCKS:
        blocks = np.column_stack([blocks, gains(contenders, DRAWS).mean(axis=1)])
        if blocks.shape[1] >= FEWEST_BLOCKS:
            close = still_close(blocks)
            contenders, blocks = [contenders[at] for at in close], blocks[close]
    return contenders[int(blocks.sum(axis=1).argmax())]


def agreement(project: Path, listed: pd.DataFrame, train: pd.DataFrame | None) -> float:
    """Compare with the values as the app defines them or, given `train`, with the prediction's against real rows."""
    with ProjectStore.open(project) as store:
        run = open_run(store)
        graph, output, record = GraphRunner(run.bundle()), summed_target(run).predicted_output, run.record
        explainer = Explainer(graph, output, Profile.from_arrays(run.arrays("profile")))
    which, random = record.classes.index(record.positive) if record.classes else 0, np.random.default_rng(1)

    def parsed(rows: pd.DataFrame) -> Values:
        return {rule.name: as_array(parse_cells(rule, rows[rule.name].tolist())) for rule in graph.rules}

    def model(values: Values) -> np.ndarray:
        answers = explainer.answers(values)[:, which]
        return 1 / (1 + np.exp(-answers)) if real and record.classes else answers

    def typical(count: int) -> Values:
        if real:
            return take(real, random.integers(len(next(iter(real.values()))), size=count))
        return {each.rule.name: each.values[each.draw(count, random)] for each in explainer.estimator.columns}

    values, real, agreed = parsed(listed), None if train is None else parsed(train), []
    for at, reason in enumerate(listed["reason 1"]):
        top = true_top(model, take(values, slice(at, at + 1)), typical, -1 if reason.endswith("lowers it") else 1)
        agreed.append(reason.startswith(f"{top} is "))
    return 100 * float(np.mean(agreed))


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--name", default="telco-churn", help="a table with two classes or a number, and no text")
    parser.add_argument("--project", type=Path)
    parser.add_argument("--rows", type=int, default=400, help="how many to compare")
    parser.add_argument("--real-rows", action="store_true", help="also compare with values against real training rows")
    options = parser.parse_args()
    folder = options.data / options.name
    with tempfile.TemporaryDirectory() as scratch:
        project, data, out = (
            options.project or Path(scratch, "p.mbproj"),
            Path(scratch, "a.csv"),
            Path(scratch, "b.csv"),
        )
        if not options.project:
            label = suite(options.data, ("classification", "regression"), [options.name])[0]["label"]
            modelbuilder("train", folder / "train.csv", "--label", label, "--time", 30, "--out", project)
        read(folder / "test.csv").sample(TIMED_ROWS, replace=True, random_state=0).to_csv(data, index=False)
        for title, more in (("Predictions", ()), ("With 3 reasons", ("--reasons", 3))):
            before = sum(os.times()[2:4])
            wall = modelbuilder("predict", project, data, "--out", out, "--force", *more).wall
            busy = sum(os.times()[2:4]) - before
            print(f"{title}, for {TIMED_ROWS:,} rows: {wall:.1f} s, {busy:.1f} processor seconds", flush=True)
        listed = read(out).drop_duplicates()[: options.rows]
        print(f"The top reason agrees in {agreement(project, listed, None):.1f}% of {len(listed)} rows", flush=True)
        if options.real_rows:
            print(f"Against real rows: {agreement(project, listed, read(folder / 'train.csv')):.1f}%")


if __name__ == "__main__":
    main()
