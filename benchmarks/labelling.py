"""How many labels, chosen as `label --next` chooses them, are as good as 1,000 random ones.

    python benchmarks/labelling.py FOLDER...

Each folder has train.csv and test.csv, with a text and then its class. Labelling starts from no label at all. Both
sides end in the same model: a linear one with squared hinge loss, on the n-grams of the labelled texts.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.svm import LinearSVC

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset, load_dataset
from modelbuilder.data.reading.cells import Cells
from modelbuilder.features.ngrams.tfidf import Ngrams
from modelbuilder.labelling.table import LabelTable
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source

RANDOM_LABELS, BATCH, REPORTED = 1_000, 100, (500, 600, 700, 800)
POOL_SHARE = 0.9  # Each seed draws another pool, since the choice itself has no chance in it.


def accuracy(train: pd.DataFrame, test: pd.DataFrame) -> float:
    ngrams, matrix = Ngrams.fit({"text": train.iloc[:, 0].tolist()}, outputs=1)
    model = LinearSVC(dual=True, tol=0.05, random_state=0).fit(matrix, train.iloc[:, 1])
    return model.score(ngrams.transform({"text": test.iloc[:, 0].tolist()}), test.iloc[:, 1])


def with_labels_of(dataset: Dataset, rows: list[int], pool: np.ndarray) -> Dataset:
    """Return the dataset with every other row's label blank, and only the pool's rows on offer."""
    text, label = dataset.columns
    cells = np.where(np.isin(np.arange(dataset.rows), rows), label.cells(), "").tolist()
    known = Column.of_categories(Cells.of([arrow.strings(cells)]), label.rule)
    return replace(dataset, columns=[text, known], kept=pool)


def measure(folder: Path, seeds: int) -> None:
    dataset, test = load_dataset(Source(path=str(folder.absolute() / "train.csv"))), pd.read_csv(folder / "test.csv")
    train = pd.DataFrame({column.name: column.cells() for column in dataset.columns})
    settings = Settings(roles={"label": dataset.columns[1].name})
    at_random, by_count, seconds = [], {count: [] for count in REPORTED}, []
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        pool, chosen = random.random(dataset.rows) < POOL_SHARE, []
        for _ in range(2):
            at_random.append(accuracy(train.iloc[random.choice(np.flatnonzero(pool), RANDOM_LABELS, False)], test))
        while len(chosen) < max(REPORTED):
            started = time.process_time()
            chosen += LabelTable(with_labels_of(dataset, chosen, pool), settings).offer(BATCH).rows.tolist()
            seconds.append(time.process_time() - started)
            if len(chosen) in by_count:
                by_count[len(chosen)].append(accuracy(train.iloc[chosen], test))
    scores = ", ".join(f"{count}: {np.mean(each):.1%}" for count, each in by_count.items())
    print(f"{folder.name}: {RANDOM_LABELS:,} random: {np.mean(at_random):.1%}; chosen, {scores}")
    print(f"  {np.median(seconds):.1f} processor seconds to choose {BATCH}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    for each in arguments.folders:
        measure(each, arguments.seeds)
