"""How fast a CSV file is read and profiled, beside `pandas.read_csv` reading it as strings.

    python benchmarks/reading.py [--rows 100000 1000000] [--columns 15] [--style plain|german|quoted]
    python benchmarks/reading.py --dialects FOLDER

Each measurement runs in a new process, after its imports, and the best of `--repeat` is reported. "First rows" is the
round trip of the preview job to a warm worker, as the window makes it.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

_BLOCK_ROWS = 100_000
_WORDS = ["red", "green", "blue", "small", "large", "old", "new", "fast", "slow", "north", "south", "order"]
_WORDS += ["late", "early", "price", "store", "item", "paid"]


def write_table(path: Path, rows: int, columns: int, style: str) -> None:
    """Prices, counts, measurements, categories, dates, an id and a short text, as in a sales export."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    rng = np.random.default_rng(0)

    def decimals(values: np.ndarray) -> pa.Array:
        text = pa.array(values).cast(pa.string())
        return pc.replace_substring(text, ".", ",") if style == "german" else text

    def dates(count: int) -> pa.Array:
        days = pa.array(rng.integers(18_000, 20_000, count).astype("datetime64[D]"))
        return pc.strftime(days, "%d.%m.%Y" if style == "german" else "%Y-%m-%d")

    def words(count: int) -> pa.Array:
        return pa.array(_WORDS).take(rng.integers(0, len(_WORDS), count))

    kinds: list[Callable[[int], pa.Array]] = [
        lambda count: decimals(rng.lognormal(4, 1, count).round(2)),
        words,
        lambda count: pa.array(rng.poisson(20, count)),
        lambda count: decimals(rng.normal(0, 1, count).round(6)),
        dates,
        lambda count: pc.binary_join_element_wise(words(count), words(count), "-"),
    ]
    options = pyarrow.csv.WriteOptions(
        delimiter=";" if style == "german" else ",", quoting_style="all_valid" if style == "quoted" else "none"
    )
    with path.open("wb") as file:
        for start in range(0, rows, _BLOCK_ROWS):
            count = min(_BLOCK_ROWS, rows - start)
            table = {"id": pa.array(np.arange(start, start + count))}
            table["note"] = pc.binary_join_element_wise(*(words(count) for _ in range(5)), " ")
            table |= {f"c{place}": kinds[place % len(kinds)](count) for place in range(columns - 2)}
            options.include_header = start == 0
            pyarrow.csv.write_csv(pa.table(table), file, options)


def _work(task: str, path: str, style: str) -> Callable[[], object]:
    if task == "pandas":
        import pandas as pd

        return lambda: pd.read_csv(path, dtype=str, sep=";" if style == "german" else ",")
    from modelbuilder.data.interpreting.batches import BatchReader
    from modelbuilder.data.interpreting.dataset import load_dataset
    from modelbuilder.data.interpreting.profile import describe
    from modelbuilder.data.selecting.examples import prepare_examples
    from modelbuilder.project.settings import Settings
    from modelbuilder.project.source import Source
    from modelbuilder.runtime.parsing.cells import ColumnRule
    from modelbuilder.worker.client import Worker

    source = Source(path=path)
    if task == "first rows":
        worker = Worker()
        worker.run("data.warm")
        return lambda: worker.run("data.preview", source=source)["result"]["cells"]
    if task == "profile":
        return lambda: [describe(column) for column in load_dataset(source).columns]
    if task == "read and check":
        return lambda: prepare_examples(load_dataset(source), Settings(roles={"label": "c0"}))
    rules = [ColumnRule("c0", "number"), ColumnRule("c1", "category"), ColumnRule("c4", "date")]
    return lambda: sum(len(batch.cells["id"]) for batch in BatchReader(source, rules))


def measure(task: str, path: str, style: str) -> dict[str, float]:
    work, process, done = _work(task, path, style), psutil.Process(), threading.Event()
    memory = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            memory.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    done.set()
    return {"seconds": seconds, "peak": max(memory) / 1e6, "growth": (max(memory) - memory[0]) / 1e6}


def count_right_delimiters(folder: Path) -> str:
    """Read each file that the folder's expected.json lists with its delimiter. A refusal counts as wrong."""
    from modelbuilder.data.reading.table import TableReader
    from modelbuilder.diagnostics import Error
    from modelbuilder.project.source import Source

    expected, wrong = json.loads((folder / "expected.json").read_text(encoding="utf-8")), []
    for name, dialect in expected.items():
        try:
            found = TableReader(Source(path=str(folder / name))).format["delimiter"]
        except Error:
            found = None
        if found != dialect["delimiter"]:
            wrong.append(f"{name}: {found!r} for {dialect['delimiter']!r}")
    return "\n".join([f"The delimiter is right on {len(expected) - len(wrong)} of {len(expected)} files.", *wrong])


def main() -> None:
    tasks = ["pandas", "profile", "first rows", "read and check", "batches"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--columns", type=int, default=15)
    parser.add_argument("--style", choices=["plain", "german", "quoted"], default="plain")
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=tasks)
    parser.add_argument("--repeat", type=int, default=2)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--dialects", type=Path, metavar="FOLDER", help="count the delimiters that are found instead")
    args = parser.parse_args()
    if args.dialects:
        print(count_right_delimiters(args.dialects))
        return
    if args.measure:
        print(json.dumps(measure(*args.measure, args.style)))
        return
    print("| Table | Task | Seconds | Against pandas | Peak MB | MB above imports |\n|---|---|---|---|---|---|")
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as folder:
            path, pandas_seconds = Path(folder, "table.csv"), None
            write_table(path, rows, args.columns, args.style)
            table = f"{rows:,} x {args.columns}, {args.style}, {path.stat().st_size / 1e6:,.0f} MB"
            for task in args.tasks:
                command = [sys.executable, __file__, "--style", args.style, "--measure", task, str(path)]
                runs = [json.loads(subprocess.check_output(command)) for _ in range(args.repeat)]
                best = min(runs, key=lambda run: run["seconds"])
                pandas_seconds = best["seconds"] if task == "pandas" else pandas_seconds
                ratio = f"{best['seconds'] / pandas_seconds:.2f}" if pandas_seconds else ""
                memory = f"{best['peak']:.0f} | {best['growth']:.0f}"
                print(f"| {table} | {task} | {best['seconds']:.2f} | {ratio} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
