"""Decides how often training draws each picture, so that rare classes are seen, also among many blank pictures."""

from collections.abc import Iterator

import numpy as np

from modelbuilder.tasks.detection.predictor.boxes import KIND
from modelbuilder.trainers.ragged import Ragged, owners

_RARE = 0.25  # A class is rare if it is in less than this share of the pictures.


def repeats_of(boxes: Ragged) -> np.ndarray:
    """Return how often each picture comes up in a round, on average."""
    pictures, kinds = np.unique(np.stack([owners(boxes), boxes.items[:, KIND].astype(int)]), axis=1)
    repeats = np.ones(len(boxes))
    np.maximum.at(repeats, pictures, np.sqrt(_RARE * len(boxes) / np.bincount(kinds)[kinds]))
    return repeats


def batches_of(rows: np.ndarray, boxes: Ragged, size: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield batches of these rows for ever."""
    repeats, waiting = repeats_of(boxes[rows]), rows[:0]
    while True:
        while len(waiting) < size:
            drawn = np.repeat(rows, (repeats + random.random(len(rows))).astype(int))
            waiting = np.append(waiting, random.permutation(drawn))
        batch, waiting = waiting[:size], waiting[size:]
        yield batch
