"""Turns the scores of each piece's tags into entities.

Tag 0 is outside any entity. For the kind k, tag 1 + 2k begins an entity and tag 2 + 2k carries it on.
"""

from itertools import pairwise

import numpy as np

OUTSIDE, BEGINS, CARRIES_ON = 0, slice(1, None, 2), slice(2, None, 2)
_HOPELESS = 4.0  # A piece whose best tag of an entity scores so far below "outside" is not even considered.


def decode(pieces: np.ndarray, logits: np.ndarray, eagerness: float) -> np.ndarray:
    """Return each entity's start, end, kind and confidence. More `eagerness` finds more, true and false."""
    gains = logits - logits[:, :1] + eagerness
    gains[:, OUTSIDE] = 0
    hopeful = np.concatenate([[False], gains[:, 1:].max(axis=1) > -_HOPELESS, [False]])
    tags = np.zeros(len(pieces) + 1, np.int64)
    for first, end in np.flatnonzero(hopeful[1:] != hopeful[:-1]).reshape(-1, 2).tolist():
        if gains[first:end].max() > 0:
            tags[first:end] = _best_tags(gains[first:end])
    firsts, breaks = np.flatnonzero(tags % 2), np.flatnonzero(tags % 2 | (tags == OUTSIDE))
    entities = []
    for first, end in zip(firsts.tolist(), breaks[breaks.searchsorted(firsts, "right")].tolist(), strict=True):
        odds = np.exp(logits[first:end] - logits[first:end].max(axis=1, keepdims=True))
        confidence = np.mean(odds[np.arange(end - first), tags[first:end]] / odds.sum(axis=1))
        entities.append((pieces[first, 0], pieces[end - 1, 1], tags[first] // 2, confidence))
    return np.array(entities, np.float64).reshape(-1, 4)


def _best_tags(gains: np.ndarray) -> list[int]:
    """Return the best tags in which an entity only carries on after one of its own kind, by Viterbi's method."""
    totals = gains.copy()
    totals[0, CARRIES_ON] = -np.inf
    for before, now in pairwise(totals):
        now[OUTSIDE] += (best := before.max())
        now[BEGINS] += best
        now[CARRIES_ON] += np.maximum(before[BEGINS], before[CARRIES_ON])
    tags = [OUTSIDE]
    for row in totals[::-1]:
        after = tags[-1]
        carries_on = after != OUTSIDE and not after % 2
        tags.append(after - int(row[after - 1] >= row[after]) if carries_on else int(row.argmax()))
    return tags[:0:-1]
