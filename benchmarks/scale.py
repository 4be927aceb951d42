"""Rows trained on, test error, wall time and memory, on made-up data that is long, wide, or has many values."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import long_tables
import numpy as np
import pandas as pd
import pyarrow as pa
from long_tables import Columns
from measure import error_of, measure, modelbuilder, predictions
from pyarrow import csv

from modelbuilder.project.store import ProjectStore

CHUNK_ROWS = 500_000
TEST_ROWS = 100_000
Maker = Callable[[int, np.random.Generator], Columns]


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


def texts(classes: int) -> Maker:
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
    "million": (long_tables.smooth, 1_000_000, 60),
    "million-rules": (long_tables.rules, 1_000_000, 60),
    "million-classes": (long_tables.classes, 1_000_000, 60),
    "million-drifting": (long_tables.drifting, 1_000_000, 60),
    "ten-million": (mixed, 10_000_000, 300),
    "wide": (wide, 2_000, 30),
    "many-values": (many_values, 500_000, 30),
    "many-texts": (texts(20), 200_000, 60),
    "many-classes": (texts(1000), 20_000, 60),
}
TESTED = [name for name in CASES if "million" in name]


def write(make: Maker, rows: int, seed: int, path: Path) -> Path:
    if not path.exists():
        random = np.random.default_rng(seed)
        with path.open("wb") as file:
            for start in range(0, rows, CHUNK_ROWS):
                columns = make(min(CHUNK_ROWS, rows - start), random)
                table = pa.table({name: pa.array(values, from_pandas=True) for name, values in columns.items()})
                csv.write_csv(table, file, csv.WriteOptions(include_header=start == 0, quoting_style="none"))
    return path


def report_ours(name: str, data: Path, test: Path | None, seconds: float) -> None:
    out = data.with_suffix(".mbproj")
    run = modelbuilder("train", data, "--label", "label", "--time", seconds, "--out", out, "--force")
    with ProjectStore.open(out) as project:
        record = project.run()
    model, codes = run.answer["model"], [each["code"] for each in run.answer["diagnostics"]]
    sampled = "rows-sampled" in codes
    trained_on = record.rows_trained_on(record.model()) if sampled else record.rows_used
    line = f"{name}: {run.wall:.1f} s of {seconds:g}, {run.peak_mb:,.0f} MB, trained on {trained_on:,} rows, "
    line += f"{run.answer['metric']} {model['score']:.4g} against {model['baseline']:.4g} by guessing"
    if test:
        metric = "log-loss" if record.classes else "rmse"
        line += f", test {metric} {error_of(predictions(out, test), pd.read_csv(test)['label'], metric):.5g}"
    print(f"{line}; {', '.join(codes)}", flush=True)


def report_lightgbm(title: str, *arguments: object) -> None:
    run = measure([sys.executable, Path(__file__).with_name("scale_peer.py"), *arguments])
    took, error = run.answer["seconds"], run.answer["error"]
    print(f"  {title} LightGBM: {took:.1f} s, {run.peak_mb:,.0f} MB, test error {error:.5g}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(CASES)}; by default all")
    parser.add_argument("--keep", type=Path, help="a folder for the data and the projects; data there is reused")
    parser.add_argument("--peers", action="store_true", help="also run LightGBM: plain, and tuned in twice our time")
    parser.add_argument("--share", type=float, default=1.0, help="rehearse with this share of the rows and the time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names or CASES:
            make, rows, seconds = CASES[name]
            folder, rows, seconds = options.keep or Path(scratch), round(rows * options.share), seconds * options.share
            data, test = write(make, rows, 1, folder / f"{name}-{rows}.csv"), None
            if name in TESTED:
                later = long_tables.drifted if make is long_tables.drifting else make
                test = write(later, TEST_ROWS, 2, folder / f"{name}-test.csv")
            report_ours(name, data, test, seconds)
            if test and options.peers:
                report_lightgbm("plain", data, test)
                report_lightgbm("tuned", data, test, 2 * seconds)


if __name__ == "__main__":
    main()
