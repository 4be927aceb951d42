"""Test error and wall time on tables, beside the peers, and how often the 90% ranges hold."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measure import SHARED_DATA, error_of, modelbuilder, predictions, suite
from peers import PEERS_PYTHON, run_peer


def compare(data_set: dict[str, Any], seconds: float, options: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    folder, label = options.data / data_set["name"], data_set["label"]
    metric = "rmse" if data_set["scenario"] == "regression" else "log-loss"
    truth = pd.read_csv(folder / "test.csv", dtype=str, keep_default_na=False)[label]
    project = scratch / f"{data_set['name']}.mbproj"
    chosen = ["--label", label, "--scenario", data_set["scenario"], "--metric", metric, "--time", seconds]
    chosen += ["--trainers", options.trainers] if options.trainers else []
    trained = modelbuilder("train", folder / "train.csv", *chosen, "--out", project, "--force")
    predicted = predictions(project, folder / "test.csv")
    row = {
        "data": data_set["name"],
        "metric": metric,
        "given": seconds,
        "error": error_of(predicted, truth, metric),
        "wall": trained.wall,
    }
    if metric == "rmse":
        row["covered"] = (
            truth.astype(float).between(*(predicted[end].astype(float) for end in ("lower", "upper"))).mean()
        )
    for peer in options.peers:
        theirs, wall = run_peer(peer, folder, label, metric, options.peer_time or seconds, options.peers_python)
        row |= {peer: error_of(theirs, truth, metric), f"{peer} wall": wall}
        row[f"over {peer}"] = row["error"] / row[peer]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="data sets; by default every table of the suite")
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--time", type=float, nargs="+", default=[30], help="several show what more time gains")
    parser.add_argument("--trainers")
    parser.add_argument("--peers", nargs="*", choices=("autogluon", "autogluon-bagged", "flaml"), default=["autogluon"])
    parser.add_argument("--peer-time", type=float, help="by default, as much as ours")
    parser.add_argument("--peers-python", type=Path, default=PEERS_PYTHON)
    parser.add_argument("--keep", type=Path, help="a folder for the projects")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sets = suite(options.data, ("regression", "classification"), options.names)
        folder = options.keep or Path(scratch)
        table = pd.DataFrame([compare(each, seconds, options, folder) for each in sets for seconds in options.time])
    print(table.to_string(index=False, float_format="{:.5g}".format, na_rep=""))
    for peer in options.peers:
        print(f"Geometric mean of our error over {peer}'s: {np.exp(np.log(table[f'over {peer}']).mean()):.4f}")


if __name__ == "__main__":
    main()
