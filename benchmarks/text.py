"""Text classification: test accuracy, wall time and peak memory beside simple baselines, and scoring speed."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from measure import SHARED_DATA, error_of, modelbuilder, predictions, suite
from peers import PEERS_PYTHON, run_peer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from modelbuilder.engine.stored_run import open_run
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.graph_runner import GraphRunner
from modelbuilder.trainers.encoder.language import ENGLISH_ENCODER

NGRAM_TEXTS, ENCODER_TEXTS = 20_000, 1000


@cache
def transformers_encoder() -> Callable[[list[str]], np.ndarray]:
    """As sentence-transformers runs it: sorted by length, 32 texts at once, on every core."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(ENGLISH_ENCODER), AutoModel.from_pretrained(ENGLISH_ENCODER).eval()

    @torch.inference_mode()
    def embed(texts: list[str]) -> np.ndarray:
        order, parts = np.argsort([len(text) for text in texts]), []
        for start in range(0, len(texts), 32):
            chosen = [texts[at] for at in order[start : start + 32]]
            batch = tokenizer(chosen, padding=True, truncation=True, max_length=256, return_tensors="pt")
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
        project = self.scratch / f"{self.name}-{seconds:g}.mbproj"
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

    def scoring_speeds(self) -> dict[str, float]:
        """Texts a second, from strings to answers, with the model loaded. The best of three."""
        many, few = (self.test.sample(count, replace=True, random_state=0) for count in (NGRAM_TEXTS, ENCODER_TEXTS))
        first_trial = ["--max-trials", 1, "--time", 600, "--trainers"]
        runs = {"n-grams": (many, [*first_trial, "sdca"]), "frozen encoder": (few, [*first_trial, "encoder"])}
        runs["winner"] = (few, ["--time", self._longest_time])
        speeds = {}
        for title, (rows, options) in runs.items():
            path = self.scratch / f"{self.name}-{title}.mbproj"
            self._train(path, *options)
            with ProjectStore.open(path) as project:
                model = GraphRunner(open_run(project).bundle())
            speeds[title] = len(rows) / _quickest(model.run, {name: list(rows[name]) for name in self.columns})
        return speeds | {"transformers": len(few) / _quickest(transformers_encoder(), self._joined(few))}

    def _train(self, project: Path, *options: Any) -> Any:
        chosen = ["--label", self.label, "--scenario", "text-classification", "--out", project, "--force"]
        return modelbuilder("train", self.folder / "train.csv", *chosen, *options)

    def _joined(self, rows: pd.DataFrame) -> list[str]:
        return [" ".join(cells) for cells in rows[self.columns].itertuples(index=False)]

    def _row(self, tool: str, predicted: pd.DataFrame, wall: float) -> dict[str, Any]:
        accuracy = 100 * (1 - error_of(predicted, self.test[self.label], "accuracy"))
        return {"tool": tool, "data": self.name, "accuracy": accuracy, "wall": wall}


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
    parser.add_argument("--keep", type=Path, help="a folder for the projects")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = suite(options.data, ("text-classification",), options.names)
        sets = [DataSet(about, options, options.keep or Path(scratch)) for about in found]
        if options.scoring:
            print(pd.DataFrame({each.name: each.scoring_speeds() for each in sets}).round().to_string())
            return
        rows = [each.ours(seconds) for seconds in options.time for each in sets]
        table = pd.DataFrame(rows + [each.peer(name) for name in options.peers for each in sets])
    print(table.to_string(index=False, float_format="{:.1f}".format, na_rep=""))
    print(table.groupby("tool", sort=False)["accuracy"].mean().to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
