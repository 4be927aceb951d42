"""Compares predicted spans with true ones. A span is right only with the true one's start, end and kind."""

import numpy as np

from modelbuilder.tasks.entities.spans import END, KIND, START
from modelbuilder.trainers.ragged import Ragged, owners

# ALONE means that no span of the other side touches it: a true one is missed, and a predicted one is false.
FOUND, WRONG_KIND, WRONG_EDGES, ALONE = range(4)


def outcomes(true: Ragged, predicted: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """Return the outcome of each true span, and of each predicted one."""
    return outcomes_of(true, predicted), outcomes_of(predicted, true)


def outcomes_of(spans: Ragged, others: Ragged) -> np.ndarray:
    if not len(others.items):
        return np.full(len(spans.items), ALONE)
    (starts, ends), (other_starts, other_ends) = _on_one_line(spans), _on_one_line(others)
    nearest = np.minimum(np.searchsorted(other_ends, starts, "right"), len(other_ends) - 1)
    same_place = (other_starts[nearest] == starts) & (other_ends[nearest] == ends)
    same_kind = others.items[nearest, KIND] == spans.items[:, KIND]
    touches = (other_starts[nearest] < ends) & (other_ends[nearest] > starts)
    return np.select([same_place & same_kind, same_place, touches], [FOUND, WRONG_KIND, WRONG_EDGES], ALONE)


def by_kind(true: Ragged, predicted: Ragged, kinds: int) -> np.ndarray:
    """Return for each kind how many spans are true, how many are predicted, and how many of those are right."""
    right = predicted.items[outcomes_of(predicted, true) == FOUND]
    counted = (each[:, KIND].astype(np.int64) for each in (true.items, predicted.items, right))
    return np.column_stack([np.bincount(each, minlength=kinds)[:kinds] for each in counted])


def _on_one_line(spans: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and ends as if the texts lay far apart on one line, so that one search serves them all."""
    before = owners(spans).astype(np.int64) << 32
    return before + spans.items[:, START].astype(np.int64), before + spans.items[:, END].astype(np.int64)
