"""Several labels, similarity, entities and answers: test scores, wall time and peak memory, beside simple peers.

python benchmarks/text_scenarios.py [NAME ...] [--peers] [--time SECONDS] [--rows N]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import text_peers
from measure import SHARED_DATA, modelbuilder
from scipy.stats import spearmanr
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from modelbuilder.tasks.answers.matching import answer_f1, is_exact

Figures = dict[str, float]


def label_scores(test: pd.DataFrame, said: list[str]) -> Figures:
    binarizer = MultiLabelBinarizer()
    true, given = ([set(cell.split("|")) - {""} for cell in cells] for cells in (test["labels"], said))
    true, given = binarizer.fit(true + given).transform(true), binarizer.transform(given)
    present = true.any(axis=0).nonzero()[0]
    return {
        "micro F1": f1_score(true, given, average="micro"),
        "macro F1": f1_score(true, given, average="macro", labels=present),
    }


def similarity_scores(test: pd.DataFrame, said: list[Any]) -> Figures:
    return {"Spearman": spearmanr(test["score"].astype(float), [float(each) for each in said]).statistic}


def entity_scores(test: pd.DataFrame, said: list[str]) -> Figures:
    true, given = (
        {(row, tuple(span[:3])) for row, spans in enumerate(column) for span in spans}
        for column in (test["spans"], map(json.loads, said))
    )
    right = len(true & given)
    return {"F1": 2 * right / len([*true, *given]), "precision": right / (len(given) or 1), "recall": right / len(true)}


def answer_scores(test: pd.DataFrame, said: list[str]) -> Figures:
    pairs = [(each, [answer]) for each, answer in zip(said, test["answer"], strict=True)]
    rules = {"F1": answer_f1, "exact": is_exact, "blank": lambda each, accepted: not each}
    return {name: sum(rule(*pair) for pair in pairs) / len(pairs) for name, rule in rules.items()}


class DataSet(NamedTuple):
    seconds: float
    options: str
    hidden: list[str]  # The test's columns that no model is shown.
    scores: Callable[[pd.DataFrame, list[Any]], Figures]
    peer: Callable[[pd.DataFrame, pd.DataFrame], list[Any]]


SETS = {
    "goemotions": DataSet(120, "multi-label --label labels", ["labels"], label_scores, text_peers.tf_idf_with_svms),
    "sts-benchmark": DataSet(
        120,
        "sentence-similarity --text text_a --text text_b --label score",
        ["score"],
        similarity_scores,
        text_peers.frozen_minilm_cosine,
    ),
    "wnut17": DataSet(
        180, "entity-recognition --text text --label spans", ["spans"], entity_scores, text_peers.names_from_training
    ),
    "squad-sample": DataSet(
        180,
        "question-answering --text context --question question --label answer --answer-start answer_start",
        ["answer", "answer_start"],
        answer_scores,
        text_peers.untuned_reader,
    ),
}


def read(file: Path) -> pd.DataFrame:
    if file.suffix == ".jsonl":
        return pd.read_json(file, lines=True, dtype=False)
    return pd.read_csv(file, dtype=str, keep_default_na=False, skip_blank_lines=False, encoding="utf-8-sig")


def shown(figures: Figures) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in figures.items())


def report(name: str, arguments: argparse.Namespace, scratch: Path) -> None:
    about, folder = SETS[name], arguments.data / name
    (data,), (test_file,) = folder.glob("train.*"), folder.glob("test.*")
    test, seconds = read(test_file)[: arguments.rows], arguments.time or about.seconds
    project, new, out = scratch / "model.mbproj", scratch / "new.jsonl", scratch / "out.csv"
    (inputs := test.drop(columns=about.hidden)).to_json(new, orient="records", lines=True)
    trained = modelbuilder("train", data, "--scenario", *about.options.split(), "--time", seconds, "--out", project)
    used, model = modelbuilder("predict", project, new, "--out", out), trained.answer["model"]
    print(
        f"{name}: {shown(about.scores(test, read(out)['prediction'].tolist()))}; validation {model['score']:.3f}, "
        f"{model['name']}; {trained.wall:.0f} of {seconds:.0f} s, {trained.peak_mb:,.0f} MB; project "
        f"{project.stat().st_size / 1e6:,.0f} MB; {len(test):,} rows in {used.wall:.1f} s, {used.peak_mb:,.0f} MB"
    )
    for trial in trained.answer["trials"]:
        print(f"    {trial['name']}: {trial['status']}, {trial['seconds']:.1f} s, {trial['score']}", flush=True)
    if arguments.peers:
        began, said = time.perf_counter(), about.peer(read(data), inputs)
        print(f"  {about.peer.__name__}: {shown(about.scores(test, said))}; {time.perf_counter() - began:.1f} s in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SETS), help=f"some of {', '.join(SETS)}")
    parser.add_argument("--data", type=Path, default=SHARED_DATA, help="each set's folder has train.* and test.*")
    parser.add_argument("--peers", action="store_true", help="also run each set's simple peer")
    parser.add_argument("--time", type=float, help="default: as suits each set")
    parser.add_argument("--rows", type=int, help="score only the first so many test rows")
    arguments = parser.parse_args()
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            report(name, arguments, Path(scratch))


if __name__ == "__main__":
    main()
