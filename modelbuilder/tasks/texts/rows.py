"""Rows of texts with their labels, and how such rows are told apart."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from modelbuilder.data.selecting.dependence.linking import joined
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.trainers.ragged import PerRow

Cells = Mapping[str, list[str]]  # By column, exactly as the file has them. Trimming would move every offset.


class Labels(NamedTuple):
    """What a task makes of some rows' label cells."""

    values: PerRow  # One for every row, in the form that the target takes. Those of unusable rows mean nothing.
    usable: np.ndarray
    findings: list[Diagnostic]  # They name each unusable row.


@dataclass(frozen=True)
class TextRows:
    texts: Cells  # The model's inputs, in the order of its schema.
    labels: PerRow
    rows: np.ndarray  # Indices into the dataset.
    row_numbers: np.ndarray  # As a spreadsheet shows them.

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: np.ndarray) -> "TextRows":
        return TextRows(taken(self.texts, places), self.labels[places], self.rows[places], self.row_numbers[places])


def taken(cells: Cells, places: np.ndarray) -> dict[str, list[str]]:
    """Return the rows at these positions."""
    return {name: [column[place] for place in places.tolist()] for name, column in cells.items()}


def characters_in(texts: Cells) -> np.ndarray:
    """Return how long each row's texts are together."""
    return np.sum([list(map(len, column)) for column in texts.values()], axis=0)


def is_blank(texts: Sequence[str]) -> np.ndarray:
    return np.array([not text or text.isspace() for text in texts], bool)


def text_hashes(texts: Sequence[str]) -> np.ndarray:
    """Return a number for each text, which is the same in every file, whatever the text's case and spacing."""
    known = {text: _digest("".join(text.casefold().split())) for text in set(texts)}
    return np.array([known[text] for text in texts], np.uint64)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def linked(keys: Iterable[np.ndarray]) -> np.ndarray:
    """Return for each row the first row that a chain of equal keys leads to. Each array has a key for each row."""
    firsts = []
    for each in keys:
        _, first, key_of = np.unique(each, return_index=True, return_inverse=True)
        firsts.append(first[key_of])
    count = len(firsts[0])
    return joined(count, np.tile(np.arange(count), len(firsts)), np.concatenate(firsts))
