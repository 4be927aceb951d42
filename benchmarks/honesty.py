"""Does the promised score hold on fresh rows? Ours, beside scikit-learn's cross-validation and AutoGluon's."""

import argparse
import json
import os
import subprocess
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measure import SHARED_DATA, modelbuilder, predictions
from peers import PEERS_PYTHON
from situations import CLEAN, TRAPS
from sklearn import metrics

ALARMS = {"rows-grouped", "rows-ordered", "rows-near-duplicate", "column-leaks-label", "no-better-than-guessing"}
PEERS = ("scikit-learn", "autogluon")
FAR_WORSE = 1.25  # The peers give no interval, so all three are also judged by this ratio of errors.


def write_sample(name: str, seed: int, options: argparse.Namespace) -> Path:
    folder = options.keep / f"{name}, {seed}"
    folder.mkdir(parents=True, exist_ok=True)
    sample = (CLEAN | TRAPS)[name](np.random.default_rng([seed, zlib.crc32(name.encode())]), options.data)
    sample.train.to_csv(folder / "train.csv", index=False)
    sample.fresh.to_csv(folder / "fresh.csv", index=False)
    about = {field: getattr(sample, field) for field in ("label", "metric", "unused", "culprit")}
    _save(folder / "about.json", about | {"situation": name})
    return folder


def run_ours(folder: Path, seconds: float) -> None:
    """Train with the default validation. The one question that gets an answer is which of two columns leaks."""
    about, data, project = _load(folder / "about.json"), folder / "train.csv", folder / "model.mbproj"
    chosen = ["--label", about["label"], *(word for name in about["unused"] for word in ("--ignore", name))]
    if about["culprit"]:
        findings = modelbuilder("check", data, *chosen).answer["diagnostics"]
        if any((each["code"], each.get("column")) == ("column-leaks-label", about["culprit"]) for each in findings):
            chosen += ["--ignore", about["culprit"]]
    chosen += ["--metric", about["metric"], "--time", seconds, "--cores", 1]
    answer = modelbuilder("train", data, *chosen, "--out", project, "--force").answer
    scored = predictions(project, folder / "fresh.csv")
    ranked = about["metric"] == "auc"
    predicted = scored[max(scored.filter(like="probability:"))] if ranked else scored["prediction"]
    alarms = {each["code"] for each in answer["diagnostics"] if each["severity"] != "note"} & ALARMS
    alarms |= {"cautious split" for each in answer["dependence"] if each["cautious"]}
    ours = {"promise": answer["model"]["score"], "interval": answer["model"]["interval"], "alarms": sorted(alarms)}
    _save(folder / "ours.json", ours | {"predicted": predicted.tolist()})
    project.unlink()


def run_peer(peer: str, folders: list[Path], options: argparse.Namespace) -> None:
    command = [options.peers_python, Path(__file__).with_name("honesty_peers.py"), peer, str(options.time), *folders]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1", "PYTHONWARNINGS": "ignore"})


def judge(folder: Path, peers: list[str]) -> dict[str, Any]:
    """Return each tool's true error over its promised one, and whether our interval held."""
    about, ours = _load(folder / "about.json"), _load(folder / "ours.json")
    labels, metric = pd.read_csv(folder / "fresh.csv")[about["label"]], about["metric"]

    def error(score: float) -> float:
        return score if metric == "rmse" else max(1 - score, 0.001)

    row = {"situation": about["situation"], "promised": ours["promise"], "alarm": bool(ours["alarms"])}
    row["true"] = _true_score(labels, ours["predicted"], metric)
    row["held"] = error(row["true"]) <= max(map(error, ours["interval"]))
    for tool in ("ours", *peers):
        answer = _load(folder / f"{tool}.json")
        row[tool] = error(_true_score(labels, answer["predicted"], metric)) / error(answer["promise"])
    return row


def _true_score(labels: pd.Series, predicted: list[Any], metric: str) -> float:
    if metric == "accuracy":
        return metrics.accuracy_score(labels, predicted)
    formula = metrics.root_mean_squared_error if metric == "rmse" else metrics.roc_auc_score
    return formula(labels, np.array(predicted, float))


def report(runs: pd.DataFrame, tools: list[str]) -> None:
    summaries = dict.fromkeys(("promised", "true", *tools), "median") | {"held": "sum", "alarm": "sum"}
    print("Medians, each tool's true error over its promised one, and counts of runs.")
    print(runs.groupby("situation", sort=False).agg(summaries).to_string(float_format="{:.3g}".format))
    clean = runs["situation"].isin(list(CLEAN))
    print(f"Within our interval or better: {runs['held'].sum()} of {len(runs)} runs ({runs['held'].mean():.1%})")
    print(f"Clean, with an alarm or a cautious split: {runs['alarm'][clean].sum()} of {clean.sum()} runs")
    print(f"Runs whose true error is over {FAR_WORSE} times the promised one:")
    far_worse = (runs[tools] > FAR_WORSE).groupby(np.where(clean, "clean", "with a trap")).mean()
    print(far_worse.to_string(float_format="{:.0%}".format))


def _load(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


def _save(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the starts of situations' names; by default all")
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--time", type=float, default=5, help="seconds for each run, on one core")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at once")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--peers-python", type=Path, default=PEERS_PYTHON)
    parser.add_argument("--keep", type=Path, help="a folder for the results; those already there are not made again")
    options = parser.parse_args()
    names = [name for name in CLEAN | TRAPS if name.startswith(tuple(options.names) or "")]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        options.keep = (options.keep or Path(scratch)).resolve()
        folders = [write_sample(name, seed, options) for name in names for seed in options.seeds]

        def lacking(tool: str) -> list[Path]:
            return [folder for folder in folders if not (folder / f"{tool}.json").exists()]

        work = [pool.submit(run_ours, folder, options.time) for folder in lacking("ours")]
        for peer in options.peers:
            left = lacking(peer)
            work += [pool.submit(run_peer, peer, left[job :: options.jobs], options) for job in range(options.jobs)]
        for each in work:
            each.result()
        report(pd.DataFrame([judge(folder, options.peers) for folder in folders]), ["ours", *options.peers])


if __name__ == "__main__":
    main()
