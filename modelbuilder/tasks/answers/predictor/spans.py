"""Picks the best run of a passage's pieces, and says how far to trust it.

A run's score is its first piece's score as a start, plus its last piece's as an end, plus its length's.
"No answer" scores 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RIVAL_STARTS = 8  # If all counted, a long passage's countless poor runs would outweigh a clear answer.
_RUNS_AT_ONCE = 1_000_000
_SUREST_MARGIN, _LEAST_LOG_SHARE = 20.0, -6.0  # Beyond these, more of the same says nothing new.


class Candidate(NamedTuple):
    """The best answer in a passage, before it is decided whether to give it."""

    start: int
    end: int
    margin: float  # Its score, which is its lead over "no answer".
    log_share: float  # The logarithm of its probability among the runs from the best few starts.


NOTHING = Candidate(0, 0, -np.inf, -np.inf)  # For a passage without a word.


def run_scores(starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the scores [starts, lengths] of all runs. One that goes past the last of the ends scores -inf."""
    padded = np.append(ends, np.full(len(lengths), -np.inf, ends.dtype))
    return starts[:, None] + sliding_window_view(padded, len(lengths))[: len(starts)] + lengths


def best_run(pieces: np.ndarray, starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray) -> Candidate:
    """`lengths` has a score for a run of one piece, of two, and so on up to the longest answer."""
    lengths = lengths[: len(pieces)]
    step = max(1, _RUNS_AT_ONCE // len(lengths))
    tops, further, totals = np.empty(len(pieces)), np.empty(len(pieces), int), np.empty(len(pieces))
    for first in range(0, len(pieces), step):
        part = slice(first, first + step)
        scores = run_scores(starts[part], ends[first : part.stop + len(lengths)], lengths)
        tops[part], further[part] = scores.max(axis=1), scores.argmax(axis=1)
        totals[part] = tops[part] + np.log(np.exp(scores - tops[part, None]).sum(axis=1))
    best, total = tops.argmax(), np.logaddexp.reduce(totals[np.argsort(-tops)[:RIVAL_STARTS]])
    start, end = int(pieces[best, 0]), int(pieces[best + further[best], 1])
    return Candidate(start, end, float(tops[best]), float(tops[best] - total))


def evidence(candidates: Sequence[Candidate]) -> np.ndarray:
    """Return the terms [candidates, 3] of a logistic regression that gives their confidences."""
    _, _, margins, log_shares = np.array(candidates, np.float64).reshape(-1, 4).T
    margins = margins.clip(-_SUREST_MARGIN, _SUREST_MARGIN) / 10
    return np.column_stack([np.ones(len(margins)), margins, log_shares.clip(_LEAST_LOG_SHARE)])


def confidences(terms: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-terms @ calibration))
