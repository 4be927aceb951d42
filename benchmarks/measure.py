"""Run a command as a user would, and measure it from outside."""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SAMPLE_SECONDS = 0.25


@dataclass
class Measured:
    answer: dict[str, Any]  # The JSON that it printed.
    wall: float
    peak_mb: float  # Resident memory, summed over it and all its descendants.


def measure(command: list[Any]) -> Measured:
    with tempfile.TemporaryFile() as output:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen([str(word) for word in command], stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, _resident(process))
            pause = time.perf_counter() + SAMPLE_SECONDS
            while process.poll() is None and time.perf_counter() < pause:
                time.sleep(0.02)
        wall = time.perf_counter() - began
        output.seek(0)
        return Measured(json.loads(output.read()), wall, peak / 2**20)


def modelbuilder(*arguments: Any) -> Measured:
    measured = measure([sys.executable, "-m", "modelbuilder", *arguments, "--json"])
    if not measured.answer["ok"]:
        raise SystemExit(f"modelbuilder {arguments[0]} failed: {measured.answer['diagnostics']}")
    return measured


def predictions(project: Path, data: Path) -> pd.DataFrame:
    out = project.with_suffix(".predictions.csv")
    modelbuilder("predict", project, data, "--out", out, "--probabilities", "--force")
    return pd.read_csv(out, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def error_of(predicted: pd.DataFrame, truth: pd.Series, metric: str) -> float:
    """RMSE, log loss or error rate, worked out here and alike for every tool."""
    if metric == "rmse":
        return float(np.sqrt(np.mean((predicted["prediction"].astype(float) - truth.astype(float)) ** 2)))
    if metric == "accuracy":
        return float(np.mean(predicted["prediction"].astype(str) != truth.astype(str)))
    given = [float(predicted.at[row, f"probability:{label}"]) for row, label in enumerate(truth)]
    return float(-np.mean(np.log(np.maximum(given, 1e-15))))


def suite(folder: Path, scenarios: tuple[str, ...], names: list[str]) -> list[dict[str, Any]]:
    """The folder's suite.json lists each set's name, scenario and label; NAME/ holds train.csv and test.csv."""
    sets = json.loads((folder / "suite.json").read_text(encoding="utf-8"))
    return [each for each in sets if each["scenario"] in scenarios and (not names or each["name"] in names)]


def _resident(process: psutil.Process) -> int:
    total = 0
    try:
        for each in [process, *process.children(recursive=True)]:
            total += each.memory_info().rss
    except psutil.Error:  # One of them has just ended.
        pass
    return total
