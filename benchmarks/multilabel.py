"""Gives several labels to the rows of a made-up table, beside one LightGBM model for each label.

python benchmarks/multilabel.py [--rows 5000] [--labels 12] [--no-peer] [OPTION OF TRAIN ...]
"""

import argparse
import tempfile
import time
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from measure import modelbuilder
from sklearn.metrics import f1_score

TEST_ROWS, NUMBERS, SHOPS = 5000, 12, 40


def made_up(rows: int, count: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Each label has its own mix of a slope, a step, a product and a shop's effect. Shares run from 35% to 1%."""
    random = np.random.default_rng(0)
    numbers, shop = random.normal(size=(rows, NUMBERS)), random.integers(SHOPS, size=rows)
    labels = np.empty((rows, count), bool)
    for at, share in enumerate(np.geomspace(0.35, 0.01, count)):
        a, b, c, d = numbers[:, random.choice(NUMBERS, 4, replace=False)].T
        effects = np.column_stack([a, 2.0 * (b > 0.5), c * d, random.normal(size=SHOPS)[shop]])
        signal = effects @ random.uniform(0, 3, 4) + random.logistic(size=rows)
        labels[:, at] = signal > np.quantile(signal, 1 - share)
    table = pd.DataFrame(numbers.round(3)).add_prefix("measure ")
    return table.assign(shop=pd.Categorical([f"shop {each}" for each in shop])), labels


def peer(table: pd.DataFrame, labels: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """Stop each label's model early on a fifth of the rows, choose its threshold there, and refit it on all rows."""
    cut, given = len(table) * 4 // 5, []
    for has in labels.T:
        model = lightgbm.LGBMClassifier(n_estimators=1000, learning_rate=0.05, num_leaves=15, verbosity=-1, n_jobs=1)
        stopping = [lightgbm.early_stopping(30, verbose=False)]
        model.fit(table[:cut], has[:cut], eval_X=table[cut:], eval_y=has[cut:], callbacks=stopping)
        chances = model.predict_proba(table[cut:])[:, 1]
        threshold = max(np.arange(0.05, 0.6, 0.05), key=lambda each: f1_score(has[cut:], chances >= each))
        model.set_params(n_estimators=model.best_iteration_).fit(table, has)
        given.append(model.predict_proba(new)[:, 1] >= threshold)
    return np.column_stack(given)


def shown(true: np.ndarray, given: np.ndarray) -> str:
    return ", ".join(f"{each} F1 {f1_score(true, given, average=each):.3f}" for each in ("micro", "macro"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--labels", type=int, default=12)
    parser.add_argument("--no-peer", action="store_true")
    arguments, options = parser.parse_known_args()
    rows, names = arguments.rows, np.array([f"label {at}" for at in range(arguments.labels)])
    table, labels = made_up(rows + TEST_ROWS, arguments.labels)
    with tempfile.TemporaryDirectory() as scratch:
        data, new, out, project = (Path(scratch, name) for name in ("data.csv", "new.csv", "out.csv", "p.mbproj"))
        table[:rows].assign(labels=["|".join(names[row]) for row in labels[:rows]]).to_csv(data, index=False)
        table[rows:].to_csv(new, index=False)
        plan = "--scenario", "multi-label", "--label", "labels", "--blank-labels", "none", *options
        trained = modelbuilder("train", data, *plan, "--out", project)
        used = modelbuilder("predict", project, new, "--out", out)
        said = pd.read_csv(out, keep_default_na=False)["prediction"].str.get_dummies("|")
    print(
        f"Ours: {shown(labels[rows:], said.reindex(columns=names, fill_value=0).to_numpy())}; validation "
        f"{trained.answer['model']['score']:.3f}; {trained.wall:.0f} s, {trained.peak_mb:,.0f} MB; "
        f"{TEST_ROWS:,} rows in {used.wall:.1f} s, {used.peak_mb:,.0f} MB"
    )
    for trial in trained.answer["trials"]:
        print(f"    {trial['name']}: {trial['status']}, {trial['seconds']:.1f} s, {trial['score']}", flush=True)
    if not arguments.no_peer:
        began, given = time.perf_counter(), peer(table[:rows], labels[:rows], table[rows:])
        print(f"LightGBM for each label: {shown(labels[rows:], given)}; {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
