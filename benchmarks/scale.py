"""Wall time and memory, summed over all processes, on made-up data that is long, wide, or has many values."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from measure import modelbuilder
from pyarrow import csv

CHUNK_ROWS = 500_000
Columns = dict[str, np.ndarray]


def mixed(rows: int, random: np.random.Generator) -> Columns:
    """17 columns: numbers, counts, categories, a date and the label."""
    numbers = random.normal(size=(8, rows)).round(3)
    counts = random.poisson([[2], [10], [200]], size=(3, rows))
    codes = [random.integers(levels, size=rows) for levels in (3, 12, 50, 2000)]
    days = random.integers(1500, size=rows)
    label = 5 * numbers[0] * numbers[1] + np.abs(numbers[2]) + counts[0] + np.sin(codes[2]) + days % 7
    columns = {f"number{at}": values for at, values in enumerate([*numbers, *counts])}
    columns |= {f"category{at}": np.char.add("k", values.astype(str)) for at, values in enumerate(codes)}
    return columns | {"day": np.datetime64("2020-01-01") + days, "label": (label + random.normal(size=rows)).round(2)}


def wide(rows: int, random: np.random.Generator) -> Columns:
    numbers = random.normal(size=(5000, rows)).round(2)
    label = numbers[:10].sum(axis=0) + random.normal(size=rows)
    return {f"number{at}": values for at, values in enumerate(numbers)} | {"label": label.round(2)}


def many_values(rows: int, random: np.random.Generator) -> Columns:
    shops, size = random.integers(100_000, size=rows), random.normal(size=rows).round(2)
    label = 2 * np.sin(shops) + size + random.normal(size=rows)
    return {"shop": np.char.add("shop ", shops.astype(str)), "size": size, "label": label.round(2)}


def texts(classes: int) -> Callable[[int, np.random.Generator], Columns]:
    def make(rows: int, random: np.random.Generator) -> Columns:
        letters = np.random.default_rng(0).choice(list("abcdefghijklmnoprstuvw"), size=(30_000, 6))
        words = np.array(["".join(word) for word in letters])
        label = random.integers(classes, size=rows)
        chosen = random.zipf(1.3, size=(rows, 14)) % len(words)
        chosen[:, [2, 7]] = 5000 + label[:, None] * 20 + random.integers(40, size=(rows, 2))
        return {
            "text": np.array([" ".join(row) for row in words[chosen]]),
            "label": np.char.add("c", label.astype(str)),
        }

    return make


CASES = {
    "million": (mixed, 1_000_000, 60),
    "ten-million": (mixed, 10_000_000, 300),
    "wide": (wide, 2_000, 30),
    "many-values": (many_values, 500_000, 30),
    "many-texts": (texts(20), 200_000, 60),
    "many-classes": (texts(1000), 20_000, 60),
}


def chunks(name: str) -> Iterator[pa.Table]:
    make, rows, _ = CASES[name]
    random = np.random.default_rng(1)
    for start in range(0, rows, CHUNK_ROWS):
        yield pa.table(make(min(CHUNK_ROWS, rows - start), random))


def write(name: str, path: Path) -> None:
    with path.open("wb") as file:
        for position, table in enumerate(chunks(name)):
            csv.write_csv(table, file, csv.WriteOptions(include_header=position == 0, quoting_style="none"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(CASES)}; by default all")
    parser.add_argument("--keep", type=Path, help="a folder for the data and the projects; data there is reused")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names or CASES:
            data, seconds = (options.keep or Path(scratch)) / f"{name}.csv", CASES[name][2]
            if not data.exists():
                write(name, data)
            out = data.with_suffix(".mbproj")
            run = modelbuilder("train", data, "--label", "label", "--time", seconds, "--out", out, "--force")
            model, codes = run.answer["model"], [each["code"] for each in run.answer["diagnostics"]]
            print(
                f"{name}: {run.wall:.1f} s of {seconds}, {run.peak_mb:,.0f} MB, {run.answer['metric']} "
                f"{model['score']:.4g} against {model['baseline']:.4g} by guessing; {', '.join(codes)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
