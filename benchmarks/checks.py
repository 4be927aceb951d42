"""How long do all the checks take on 100,000 rows, those for dependence and leaks among them?"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import SHARED_DATA

from modelbuilder.api.options import settings_from
from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.selecting.examples import prepare_examples


def tables(rows: int, data: Path) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """Yield each table with its name and its label."""
    random = np.random.default_rng(0)
    measures = pd.DataFrame(random.normal(size=(rows, 100)).round(3)).add_prefix("x")
    amount = (measures["x0"] + measures["x1"] * measures["x2"] + random.normal(size=rows)).round(2)
    few = measures.iloc[:, :15]
    yield "15 numbers", few.assign(y=amount), "y"
    yield "100 numbers, two classes", measures.assign(y=amount > 0), "y"

    customer, day = random.integers(rows // 8, size=rows), random.integers(900, size=rows)
    habits = random.normal(size=rows // 8)[customer] + random.normal(0, 0.1, 900).cumsum()[day]
    dates = np.datetime64("2021-01-01") + day
    yield "Repeated customers and drift", few.assign(customer=customer, date=dates, y=(amount + habits).round(2)), "y"
    yield "Near twins", (few.iloc[customer] + random.normal(0, 0.01, few.shape)).round(3).assign(y=customer % 2), "y"

    yield "taxi-fare", pd.read_csv(data / "taxi-fare" / "train.csv")[:rows], "fare_amount"
    texts = pd.read_csv(data / "banking77" / "train.csv")
    first, second = (texts.sample(rows, replace=True, random_state=seed, ignore_index=True) for seed in (0, 1))
    yield "Pairs of banking77's texts", first.assign(text=first["text"] + " " + second["text"]), "category"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, table, label) in enumerate(tables(options.rows, options.data)):
            table.to_csv(path := Path(scratch, f"{number}.csv"), index=False)
            settings = settings_from({"label": label}, path)
            began = time.perf_counter()
            dataset = load_dataset(settings.source)
            read = time.perf_counter()
            prepare_examples(dataset, settings)
            print(f"{name}: reading {read - began:.2f} s, checks {time.perf_counter() - read:.2f} s", flush=True)


if __name__ == "__main__":
    main()
