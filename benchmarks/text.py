"""Text classification: test accuracy, wall time and peak memory beside simple baselines, and scoring speed."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from measure import SHARED_DATA, error_of, modelbuilder, predictions, suite
from peers import PEERS_PYTHON, run_peer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from modelbuilder.engine.stored_run import StoredRun, open_run
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.graph_runner import GraphRunner
from modelbuilder.trainers.encoder.language import ENGLISH_ENCODER
from modelbuilder.trainers.encoder.model import Encoder

NGRAM_TEXTS, NGRAM_CHARACTERS = 20_000, 1_500_000
ENCODER_TEXTS, ENCODER_CHARACTERS = 1000, 100_000


@cache
def transformers_encoder(name: str = ENGLISH_ENCODER, tokens: int = 256) -> Callable[[list[str]], np.ndarray]:
    """As sentence-transformers runs it: sorted by length, 32 texts at once, on every core."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()

    @torch.inference_mode()
    def embed(texts: list[str]) -> np.ndarray:
        order, parts = np.argsort([len(text) for text in texts]), []
        for start in range(0, len(texts), 32):
            chosen = [texts[at] for at in order[start : start + 32]]
            batch = tokenizer(chosen, padding=True, truncation=True, max_length=tokens, return_tensors="pt")
            pooled = (model(**batch).last_hidden_state * batch["attention_mask"][:, :, None]).sum(1)
            parts.append(torch.nn.functional.normalize(pooled).numpy())
        return np.concatenate(parts)[np.argsort(order)]

    return embed


def tf_idf(texts: list[str], labels: pd.Series) -> Callable[[list[str]], np.ndarray]:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    return make_pipeline(make_union(words, characters), LinearSVC(C=0.5, dual=True)).fit(texts, labels).predict


def frozen_minilm(texts: list[str], labels: pd.Series) -> Callable[[list[str]], np.ndarray]:
    embed = transformers_encoder()
    head = LogisticRegression(C=30, max_iter=300).fit(embed(texts), labels)
    return lambda new: head.predict(embed(new))


BASELINES = {"tf-idf": tf_idf, "minilm": frozen_minilm}


class DataSet:
    def __init__(self, about: dict[str, Any], options: argparse.Namespace, scratch: Path) -> None:
        self.name, self.label, self.columns = about["name"], about["label"], about["text"]
        self.folder, self.options, self.scratch = options.data / self.name, options, scratch
        self.train, self.test = (
            pd.read_csv(self.folder / name, dtype=str, keep_default_na=False) for name in ("train.csv", "test.csv")
        )
        self._longest_time = max(options.time, default=120)

    def ours(self, seconds: float) -> dict[str, Any]:
        project = self._project(seconds)
        trainers = ["--trainers", self.options.trainers] if self.options.trainers else []
        trained = self._train(project, "--time", seconds, *trainers)
        row = self._row(f"--time {seconds:g}", predictions(project, self.folder / "test.csv"), trained.wall)
        return row | {"peak MB": trained.peak_mb}

    def peer(self, name: str) -> dict[str, Any]:
        if name not in BASELINES:
            arguments = (self.folder, self.label, "accuracy", self._longest_time, self.options.peers_python)
            return self._row(name, *run_peer(name, *arguments))
        began = time.perf_counter()
        predict = BASELINES[name](self._joined(self.train), self.train[self.label])
        wall = time.perf_counter() - began
        return self._row(name, pd.DataFrame({"prediction": predict(self._joined(self.test))}), wall)

    def scoring(self) -> list[dict[str, Any]]:
        """Texts a second, from strings to answers, with the model loaded. The best of three."""
        with ProjectStore.open(self._winner()) as project:
            run = open_run(project)
            trials = {trial.id: trial for trial in run.record.trials if trial.status == "done"}
            ngrams = next(trial for trial in trials.values() if trial.trainer == "sdca")
            many = self._sample(NGRAM_TEXTS, NGRAM_CHARACTERS)
            speeds = {"n-grams": self._speed(GraphRunner(run.bundle(f"trial-{ngrams.id}")), many)}
            about = next((trials[at].info for at in run.record.model().members if "encoder" in trials[at].info), None)
            few = self._sample(ENCODER_TEXTS, ENCODER_CHARACTERS)
            speeds |= {title: self._speed(model, few) for title, model in _in_both_precisions(run).items()}
        rows = [{"data": self.name, "model": title, "texts a second": speed} for title, speed in speeds.items()]
        if about is None:
            return rows
        # The peer has the winner's encoder, and reads as much of each text.
        name, tokens = about["encoder"], about["token_limit"]
        peer = len(few) / _quickest(transformers_encoder(name, tokens), self._joined(few))
        rows.append({"data": self.name, "model": f"transformers, {name}, {tokens} tokens", "texts a second": peer})
        return [row | {"over transformers": row["texts a second"] / peer} for row in rows]

    def rounding(self) -> list[dict[str, Any]]:
        """How far int8 moves the winner's answers on the test rows."""
        with ProjectStore.open(self._winner()) as project:
            models = _in_both_precisions(run := open_run(project))
            is_right = np.array(run.record.classes) == self.test[[self.label]].to_numpy()
        found = {title: model.run(self._cells(self.test))["probabilities"] for title, model in models.items()}
        precise = found["winner in float32"]
        return [
            {
                "data": self.name,
                "model": title,
                "accuracy": 100 * is_right[np.arange(len(each)), each.argmax(axis=1)].mean(),
                "log loss": -np.log(each[is_right]).mean(),
                "other class, %": 100 * np.mean(each.argmax(axis=1) != precise.argmax(axis=1)),
                "mean move": np.abs(each - precise).max(axis=1).mean(),
                "largest move": np.abs(each - precise).max(),
            }
            for title, each in found.items()
        ]

    def _winner(self) -> Path:
        """Return the project of a run of the longest time. One that was kept earlier is used again."""
        if not (project := self._project(self._longest_time)).exists():
            self._train(project, "--time", self._longest_time)
        return project

    def _project(self, seconds: float) -> Path:
        return self.scratch / f"{self.name}-{seconds:g}.mbproj"

    def _sample(self, texts: int, most_characters: int) -> pd.DataFrame:
        rows = self.test.sample(texts, replace=True, random_state=0)
        return rows[np.cumsum([*map(len, self._joined(rows))]) < most_characters]

    def _speed(self, model: GraphRunner, rows: pd.DataFrame) -> float:
        return len(rows) / _quickest(model.run, self._cells(rows))

    def _cells(self, rows: pd.DataFrame) -> dict[str, list[str]]:
        return {name: list(rows[name]) for name in self.columns}

    def _train(self, project: Path, *options: Any) -> Any:
        chosen = ["--label", self.label, "--scenario", "text-classification", "--out", project, "--force"]
        return modelbuilder("train", self.folder / "train.csv", *chosen, *options)

    def _joined(self, rows: pd.DataFrame) -> list[str]:
        return [" ".join(cells) for cells in rows[self.columns].itertuples(index=False)]

    def _row(self, tool: str, predicted: pd.DataFrame, wall: float) -> dict[str, Any]:
        accuracy = 100 * (1 - error_of(predicted, self.test[self.label], "accuracy"))
        return {"tool": tool, "data": self.name, "accuracy": accuracy, "wall": wall}


def _in_both_precisions(run: StoredRun) -> dict[str, GraphRunner]:
    as_it_ships = GraphRunner(run.bundle())
    with patch.object(Encoder, "is_int8", False):
        return {"winner": as_it_ships, "winner in float32": GraphRunner(run.bundle())}


def _quickest(score: Callable[[Any], Any], texts: Any) -> float:
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        score(texts)
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="data sets; by default every text set of the suite")
    parser.add_argument("--data", type=Path, default=SHARED_DATA)
    parser.add_argument("--time", type=float, nargs="*", default=[120, 10])
    parser.add_argument("--trainers")
    parser.add_argument("--peers", nargs="*", choices=(*BASELINES, "autogluon"), default=[*BASELINES, "autogluon"])
    parser.add_argument("--peers-python", type=Path, default=PEERS_PYTHON)
    parser.add_argument("--scoring", action="store_true", help="measure texts a second instead")
    parser.add_argument("--rounding", action="store_true", help="compare int8 with float32 instead")
    parser.add_argument("--keep", type=Path, help="a folder for the projects")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = suite(options.data, ("text-classification",), options.names)
        sets = [DataSet(about, options, options.keep or Path(scratch)) for about in found]
        if options.scoring or options.rounding:
            rows = [row for each in sets for row in (each.scoring() if options.scoring else each.rounding())]
            print(pd.DataFrame(rows).round(2 if options.scoring else 4).to_string(index=False))
            return
        rows = [each.ours(seconds) for seconds in options.time for each in sets]
        table = pd.DataFrame(rows + [each.peer(name) for name in options.peers for each in sets])
    print(table.to_string(index=False, float_format="{:.1f}".format, na_rep=""))
    print(table.groupby("tool", sort=False)["accuracy"].mean().to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
