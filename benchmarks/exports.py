"""How soon a project opens, and how soon its Python export answers, beside plain onnxruntime on the same graph."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import pandas as pd
from measure import SHARED_DATA, modelbuilder, suite

from modelbuilder.worker.client import Worker

STARTS = 3
ROWS = 200

# Each script is a new process. It reports its first prediction, then the seconds that each further row takes.
TIMING = f"""
predict(rows[:1])
print(flush=True)
seconds = []
for row in (rows * {ROWS})[:{ROWS}]:
    began = time.perf_counter()
    predict([row])
    seconds.append(time.perf_counter() - began)
print(json.dumps(seconds))
"""
PACKAGE = """
import csv, importlib, itertools, json, sys, time
predict = importlib.import_module(sys.argv[1]).predict
rows = list(itertools.islice(csv.DictReader(open(sys.argv[2], encoding="utf-8")), 200))
"""
PLAIN = """
import json, time
from example import predict
rows = [row["input"] for row in json.load(open("check_rows.json", encoding="utf-8"))["rows"]]
"""


def opening_seconds(project: Path) -> float:
    """As the window does it, and with the start of its worker process counted."""
    began = time.perf_counter()
    with Worker() as worker:
        final = worker.run("projects.open", project=project)
        seconds = time.perf_counter() - began
    assert final["ok"], final["diagnostics"]
    return seconds


def latency(folder: Path, script: str, *arguments: Any) -> tuple[float, float]:
    """Medians over several starts: seconds to the first prediction, and milliseconds for one row."""
    firsts, rows = [], []
    for _ in range(STARTS):
        began = time.perf_counter()
        command = [sys.executable, "-B", "-c", script + TIMING, *arguments]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            firsts.append(time.perf_counter() - began)
            rows += json.loads(process.stdout.read())
    return median(firsts), median(rows) * 1000


def figures(data_set: dict[str, Any], options: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    name = data_set["name"]
    data, project = options.data.absolute() / name, (options.keep or scratch).absolute() / f"{name}.mbproj"
    if not project.exists():
        chosen = ["--label", data_set["label"], "--scenario", data_set["scenario"], "--time", options.time]
        modelbuilder("train", data / "train.csv", *chosen, "--out", project)
    python, onnx = scratch / f"{name}-python", scratch / f"{name}-onnx"
    exported = modelbuilder("export", project, "--format", "python", "--out", python)
    modelbuilder("export", project, "--format", "onnx", "--out", onnx)
    package = next(python.glob("*/model.onnx")).parent.name
    return {
        "data": name,
        "project MB": project.stat().st_size / 1e6,
        "open s": median(opening_seconds(project) for _ in range(STARTS)),
        "export s": exported.wall,
        "graph MB": (onnx / "model.onnx").stat().st_size / 1e6,
        **dict(zip(("first s", "row ms"), latency(python, PACKAGE, package, data / "test.csv"), strict=True)),
        **dict(zip(("plain first s", "plain row ms"), latency(onnx, PLAIN), strict=True)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="data sets; by default every table of the suite")
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--time", type=float, default=30)
    parser.add_argument(
        "--keep", type=Path, help="a folder for the projects; those already in it are not trained again"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sets = suite(options.data, ("regression", "classification"), options.names)
        table = pd.DataFrame([figures(each, options, Path(scratch)) for each in sets])
    print(table.to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
