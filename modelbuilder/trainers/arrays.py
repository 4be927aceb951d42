"""A run's arrays, shared with trainers as memory-mapped files, and the checks before a trainer reads them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from modelbuilder.diagnostics.catalogue.training import ARRAYS_MALFORMED, LABEL_OUT_OF_RANGE
from modelbuilder.trainers.contract import ALL_ROWS, EACH_LABEL, SHARED_OBJECTIVES, DataSummary
from modelbuilder.trainers.ragged import PerRow, Ragged, to_plain_arrays

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Split = tuple[np.ndarray, np.ndarray]
WITH_OWN_TREND = "with-own-trend"  # A folder inside that of the arrays.


def write_arrays(
    folder: Path,
    summary: DataSummary,
    *,
    splits: Sequence[Split],
    ngrams: csr_matrix | None = None,
    texts: Mapping[str, Sequence[str]] | None = None,
    **named: PerRow,
) -> TrainingArrays:
    """Write a run's arrays. The shared trainers need `numbers`, `categories`, `target` and `weights` among them."""
    by_fold = dict(enumerate(splits))
    if summary.has_all_rows:
        by_fold[ALL_ROWS] = np.random.default_rng(0).permutation(summary.own_rows), np.empty(0, np.int64)
    for fold, (training, validation) in by_fold.items():
        named |= {f"training-{fold}": training, f"validation-{fold}": validation}
    if ngrams is not None:
        named |= {"ngram-values": ngrams.data, "ngram-indices": ngrams.indices, "ngram-starts": ngrams.indptr}
    for position, column in enumerate(summary.text_columns):
        encoded = [text.encode("utf-8", "replace") for text in (texts or {})[column]]
        named[f"text-{position}"] = np.frombuffer(b"".join(encoded), np.uint8)
        named[f"text-starts-{position}"] = np.cumsum([0, *map(len, encoded)])
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in to_plain_arrays(named).items():
        np.save(folder / f"{name.replace('/', '-')}.npy", array, allow_pickle=False)
    (folder / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")
    return TrainingArrays(folder)


@dataclass
class TrainingArrays:
    """The arrays that `write_arrays` wrote into a folder, each as a read-only view of its file."""

    folder: Path
    row_limit: int | None = None

    @cached_property
    def summary(self) -> DataSummary:
        return DataSummary.model_validate_json((self.folder / "summary.json").read_bytes())

    @cached_property
    def numbers(self) -> np.ndarray:
        """The numbers as float32 [rows, numbers], unscaled and within ±1e30, with NaN where missing."""
        return self.load("numbers")

    @cached_property
    def categories(self) -> np.ndarray:
        """The codes as int32 [rows, categories]. Code 0 is a blank, a very rare value or, later, an unseen one."""
        return self.load("categories")

    @cached_property
    def target(self) -> np.ndarray:
        """The labels as float64, class codes as int32, or uint8 [rows, labels] of 0 and 1. A fold may lack a class."""
        return self.load("target")

    @cached_property
    def weights(self) -> np.ndarray:
        """The row weights as float32, with mean 1."""
        return self.load("weights")

    @cached_property
    def ngrams(self) -> csr_matrix | None:
        """The TF-IDF of the text columns as float32, or None without text."""
        from scipy.sparse import csr_matrix

        if not self.summary.ngrams:
            return None
        parts = (self.load("ngram-values"), self.load("ngram-indices"), self.load("ngram-starts"))
        return csr_matrix(parts, shape=(self.summary.rows, self.summary.ngrams), copy=False)

    def with_directions(self, directions: dict[int, int]) -> TrainingArrays:
        """Add the rules of direction to the stored summary. No trial may have started."""
        summary = self.summary.model_copy(update={"directions": directions})
        (self.folder / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")
        return TrainingArrays(self.folder, self.row_limit)

    def all_texts(self) -> dict[str, list[str]]:
        texts = {}
        for position, column in enumerate(self.summary.text_columns):
            content, starts = self.load(f"text-{position}").tobytes(), self.load(f"text-starts-{position}").tolist()
            texts[column] = [content[start:end].decode() for start, end in pairwise(starts)]
        return texts

    def split(self, fold: int) -> Split:
        """Return the training and validation rows, ascending."""
        return np.sort(self.shuffled(fold)), self.validation(fold)

    def shuffled(self, fold: int) -> np.ndarray:
        """Return the training rows in their stored order, which is random, so that a limit samples."""
        return self.load(f"training-{fold}")[: self.row_limit]

    def validation(self, fold: int) -> np.ndarray:
        return self.load(f"validation-{fold}")

    def rows_in(self, folds: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return a mask of the rows that these folds use, and each row's position among those."""
        used = np.zeros(self.summary.rows, bool)
        for training, validation in map(self.split, folds):
            used[training] = used[validation] = True
        return used, np.cumsum(used) - 1

    def with_trend(self, scores: Mapping[int, PerRow]) -> dict[int, PerRow]:
        """Put back into the folds' scores the trend that the task took out of the labels, if it did."""
        if not self.summary.copied_rows:
            return dict(scores)
        levels = {fold: self.load("trend")[self.validation(fold)] for fold in scores}
        return {fold: (own[:, :1] + own[:, 1:] * scores[fold]).astype(np.float32) for fold, own in levels.items()}

    def with_own_trend(self) -> TrainingArrays:
        """Return the arrays as they were before any trend was taken out, for a trainer that stands alone."""
        return TrainingArrays(self.folder / WITH_OWN_TREND, self.row_limit) if self.summary.copied_rows else self

    def check(self) -> None:
        """Refuse what a kernel would crash on, or silently learn nonsense from."""
        if self.summary.objective not in SHARED_OBJECTIVES:
            return  # Only the task's own trainers know the layout.
        fault = self._fault()
        if fault:
            raise ARRAYS_MALFORMED.error(fault=fault)
        classes, target = 2 if self.summary.objective == EACH_LABEL else self.summary.classes, self.target
        bad = (target < 0) | (target >= classes) if classes else ~np.isfinite(target)
        if bad.any():
            expected = f"a class from 0 to {classes - 1}" if classes else "a finite number"
            raise LABEL_OUT_OF_RANGE.error(count=bad.sum(), value=target[bad][0], expected=expected)

    def _fault(self) -> str | None:
        summary = self.summary
        of_one = np.int32 if summary.classes else np.float64, (summary.rows,)
        of_several = np.uint8, (summary.rows, summary.classes)
        layouts = {
            "numbers": (self.numbers, np.float32, (summary.rows, summary.numbers)),
            "categories": (self.categories, np.int32, (summary.rows, len(summary.cardinalities))),
            "labels": (self.target, *(of_several if summary.objective == EACH_LABEL else of_one)),
            "row weights": (self.weights, np.float32, (summary.rows,)),
        }
        for name, (array, dtype, size) in layouts.items():
            if array.dtype != dtype or array.shape != size:
                return f"the {name} have the wrong size or type"
        if np.isinf([extreme.reduce(self.numbers, None, initial=0) for extreme in (np.fmin, np.fmax)]).any():
            return "a number is infinite"
        if not all(_within(self.categories[:, at], size) for at, size in enumerate(summary.cardinalities)):
            return "a category code is out of range"
        if not (np.isfinite(self.weights).all() and self.weights.min() >= 0):
            return "a row weight is negative or not a number"
        sides = (rows for fold in range(summary.folds) for rows in (self.shuffled(fold), self.validation(fold)))
        if not all(len(rows) and _within(rows, summary.rows) for rows in sides):
            return "a fold is empty or names a row that does not exist"
        return self._ngram_fault() if summary.ngrams else None

    def _ngram_fault(self) -> str | None:
        values, indices, starts = (self.load(f"ngram-{part}") for part in ("values", "indices", "starts"))
        sized = len(starts) == self.summary.rows + 1 and starts[0] == 0 and starts[-1] == len(values) == len(indices)
        if not sized or (np.diff(starts) < 0).any():
            return "the n-gram rows have the wrong size"
        if not _within(indices, self.summary.ngrams):
            return "an n-gram index is out of range"
        return None if np.isfinite(values).all() else "an n-gram value is not a number"

    def ragged(self, name: str) -> Ragged:
        return Ragged(self.load(name), self.load(f"{name}-offsets"))

    def load(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r", allow_pickle=False))


def _within(indices: np.ndarray, size: int) -> bool:
    return not indices.size or (indices.min() >= 0 and indices.max() < size)
