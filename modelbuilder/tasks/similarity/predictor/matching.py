"""Finds each text's best matches among others, or among its fellows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from .candidates import nearest, spellings
from .chances import in_a_search
from .model import PairModel

Progress = Callable[[float | None, str], None]
_ALL_PAIRS_UP_TO = 20_000
_SPARE_CANDIDATES, _MOST_CANDIDATES = 20, 40  # A large file gets the first, beyond twice the number that is asked for.
_PAIRS_TO_SPEND = 100_000  # A small file gets more candidates, as far as these go.
_TEXTS_AT_ONCE, _PAIRS_AT_ONCE = 1024, 2000


class Matches(NamedTuple):
    """Lines in the order of the rows, with each row's best match first."""

    rows: np.ndarray
    ranks: np.ndarray
    others: np.ndarray
    likeness: np.ndarray


def best_matches(
    model: PairModel, own: Sequence[str], others: Sequence[str] | None, top: int, least: float, progress: Progress
) -> Matches:
    """Without `others`, rows are matched with each other, and never with themselves. A blank text matches nothing."""
    texts = [text for text in dict.fromkeys([*own, *(others or ())]) if text]
    places = {text: place for place, text in enumerate(texts)}
    rows_of, other_rows_of = _rows_by_text(own, places), _rows_by_text(own if others is None else others, places)
    lines: list[np.ndarray] = [np.zeros((0, 4))]
    compared, scores = [np.zeros(0, int)], [np.zeros(0)]
    for place, near, alike in _ranked(model, texts, list(rows_of), list(other_rows_of), top, progress):
        differs = near != place
        compared.append((np.minimum(near, place) * len(texts) + np.maximum(near, place))[differs])
        scores.append(alike[differs])
        ranked = zip(near.tolist(), alike.tolist(), strict=True)
        found = ((row, likeness) for other, likeness in ranked if likeness >= least for row in other_rows_of[other])
        best = list(islice(found, top + 1))
        for row in rows_of[place]:
            kept = [each for each in best if others is not None or each[0] != row][:top]
            lines += [np.array([(row, rank, *each) for rank, each in enumerate(kept, 1)])] if kept else []
    table = np.concatenate(lines)
    once = np.unique(np.concatenate(compared), return_index=True)[1]  # A pair may be found from both of its texts.
    table[:, 3] = in_a_search(table[:, 3], np.concatenate(scores)[once], model.held_out_matches)
    table = table[table[:, 3] >= least]
    table = table[np.argsort(table[:, 0], kind="stable")]
    rows, ranks, matched = table[:, :3].astype(np.int64).T
    return Matches(rows, ranks, matched, table[:, 3])


def _rows_by_text(cells: Sequence[str], places: dict[str, int]) -> dict[int, list[int]]:
    rows: dict[int, list[int]] = {}
    for row, text in enumerate(cells):
        if text:
            rows.setdefault(places[text], []).append(row)
    return rows


def _ranked(
    model: PairModel, texts: list[str], own: list[int], others: list[int], top: int, progress: Progress
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield each of the `own` texts with its candidates among the `others` and their likeness, the best first."""
    if not (own and others):
        return
    meanings = model.meanings(texts, lambda fraction: progress(fraction, "Reading the texts"))
    count = 2 * top + int(np.clip(_PAIRS_TO_SPEND / len(own), _SPARE_CANDIDATES, _MOST_CANDIDATES))
    takes_all = len(own) * len(others) <= _ALL_PAIRS_UP_TO or len(others) <= count
    ways = [] if takes_all else [each for each in (spellings(texts), meanings) if each.size]
    at_once, done = max(1, _TEXTS_AT_ONCE // (1 + top // 20)), 0
    for block in np.split(np.array(own), range(at_once, len(own), at_once)):
        near = [nearest(vectors, block, np.array(others), count // len(ways)) for vectors in ways]
        candidates = np.hstack(near) if ways else np.tile(others, (len(block), 1))
        pairs = np.column_stack(np.divmod(np.unique(block[:, None] * len(texts) + candidates), len(texts)))
        likeness = np.empty(len(pairs))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            progress((done + len(block) * start / len(pairs)) / len(own), "Comparing the texts")
            part = slice(start, start + _PAIRS_AT_ONCE)
            likeness[part] = model.likeness(texts, meanings, pairs[part])
        likeness[pairs[:, 0] == pairs[:, 1]] = 1  # Nothing is more like a text than the same text.
        order = np.lexsort((-likeness, pairs[:, 0]))
        for lines in np.split(order, np.flatnonzero(np.diff(pairs[order, 0])) + 1):
            yield int(pairs[lines[0], 0]), pairs[lines, 1], likeness[lines]
        done += len(block)
