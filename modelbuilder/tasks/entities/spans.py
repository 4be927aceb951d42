"""Spans as arrays. Each text has a row of a `Ragged`, whose spans are in order and never overlap."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from modelbuilder.trainers.ragged import Ragged, kept

START, END, KIND = 0, 1, 2  # The places are in code points of the exact text, and the end is exclusive.
CONFIDENCE = 3  # Only predicted spans have this column.
IS_NEW = 3  # Only labels that judge a model have this one. It is 1 if training had no entity of these words.
LOOKED_UP = -1  # In that column, it marks a span that is no true one, but the baseline's answer.


def ragged_spans(rows: Iterable[Sequence[Sequence[int]]], width: int = 3) -> Ragged:
    items: list[Sequence[int]] = []
    offsets = [0]
    for row in rows:
        items += row
        offsets.append(len(items))
    return Ragged(np.array(items, np.int32).reshape(-1, width), np.array(offsets, np.int64))


def true_spans(labels: Ragged) -> Ragged:
    return kept(labels, labels.items[:, IS_NEW] != LOOKED_UP)


def from_cell(cell: str | None, kinds: Sequence[str]) -> list[tuple[int, int, int]]:
    """Return the spans in a cell of the output `prediction`."""
    return [(start, end, kinds.index(kind)) for start, end, kind in json.loads(cell or "[]")]
