"""Turns a model's scores into each label's logit, so that its probabilities mean what they say.

Each label gets a line of its own (Platt's scaling), which is drawn towards one line for all labels. So a rare label, or
one that the held-out rows lack, keeps the common line. Lines are fitted to counts of scores in bins, so that fitting
them again without each part of the rows costs next to nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modelbuilder.targets.blending import Rows

_BINS = 32
_MOST_STEPS = 60
_SETTLED = 1e-4  # A step that changes the log likelihood by less is the last.
_LEAST_SLOPE = 0.02  # Held-out rows of a useless model can suggest turning its scores round.
# How far a line is expected to lie from the one that it is drawn towards: in its slope, and in its logit.
_COMMON_SPREADS = np.array([10.0, 10.0])
_OWN_SLOPE_SPREAD, _OWN_LOGIT_SPREAD = 0.2, 0.7  # The first is a share of the common slope.


class Lines(NamedTuple):
    """A label's logit is its score times its slope, plus its offset."""

    slopes: np.ndarray
    offsets: np.ndarray

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return scores * self.slopes.astype(np.float32) + self.offsets.astype(np.float32)


class BinnedScores:
    """The weight of the rows in each bin of each label's scores, for each part of the rows."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, parts: Sequence[Rows]) -> None:
        count, low = scores.shape[1], scores.min(axis=0)
        width = np.maximum(scores.max(axis=0) - low, 1e-6) / (_BINS - 0.5)
        cells = ((scores - low) / width).astype(np.intp) + _BINS * np.arange(count)

        def sums(at: np.ndarray, values: np.ndarray) -> np.ndarray:
            return np.bincount(at.ravel(), values.ravel(), count * _BINS).reshape(count, _BINS)

        each = np.broadcast_to(weights[:, None].astype(np.float64), scores.shape)
        has = labels.astype(bool)
        self._sizes = np.array([sums(cells[part], each[part]) for part in parts])
        self._hits = np.array([sums(cells[part][has[part]], each[part][has[part]]) for part in parts], np.float64)
        self._scores = sums(cells, each * scores) / np.maximum(self._sizes.sum(axis=0), 1e-30)

    def lines(self, without: int | None = None) -> Lines:
        """Return the lines that suit all rows, or all but one part of them."""
        kept = np.arange(len(self._sizes)) != without
        sizes, hits = self._sizes[kept].sum(axis=0), self._hits[kept].sum(axis=0)
        # As if one more answer of each kind had been wrong, so that a perfect score does not become certainty.
        misses = sizes - hits
        hits = hits - hits / (hits.sum() + 2) + misses / (misses.sum() + 2)
        # A line turns about the usual score of a true label, which is where its probabilities matter.
        pivot = float(np.sum(hits * self._scores) / max(hits.sum(), 1e-30))
        counts = self._scores - pivot, sizes, hits
        pooled = (each[sizes > 0][None] for each in counts)
        (common,) = _fitted_lines(*pooled, centre=np.array([1.0, pivot]), spreads=_COMMON_SPREADS)
        spreads = np.array([_OWN_SLOPE_SPREAD * common[0], _OWN_LOGIT_SPREAD])
        slopes, at_pivot = _fitted_lines(*counts, centre=common, spreads=spreads).T
        return Lines(slopes, at_pivot - slopes * pivot)


def _fitted_lines(
    scores: np.ndarray, sizes: np.ndarray, hits: np.ndarray, *, centre: np.ndarray, spreads: np.ndarray
) -> np.ndarray:
    """Return the likeliest slope and offset for each row of bins, by Newton's method, given a normal prior on both."""
    stiffness = spreads**-2.0

    def costs(lines: np.ndarray, at: np.ndarray) -> np.ndarray:
        logits = lines[:, :1] * scores[at] + lines[:, 1:]
        of_rows = np.sum(sizes[at] * np.logaddexp(0, logits) - hits[at] * logits, axis=1)
        return of_rows + np.square(lines - centre) @ stiffness / 2

    def newton_steps(lines: np.ndarray, at: np.ndarray) -> np.ndarray:
        chances = sigmoid(lines[:, :1] * scores[at] + lines[:, 1:])
        terms = np.stack([scores[at], np.ones_like(chances)], axis=1)
        slope = np.einsum("ltb,lb->lt", terms, sizes[at] * chances - hits[at]) + stiffness * (lines - centre)
        curvature = np.einsum("ltb,lub->ltu", terms, terms * (sizes[at] * chances * (1 - chances))[:, None])
        return np.linalg.solve(curvature + np.diag(stiffness), slope[..., None])[..., 0]

    lines, moving = np.tile(centre, (len(scores), 1)), np.arange(len(scores))
    best, reach = costs(lines, moving), np.ones((len(scores), 1))
    for _ in range(_MOST_STEPS):
        tried = lines[moving] - reach[moving] * newton_steps(lines[moving], moving)
        tried[:, 0] = np.maximum(tried[:, 0], _LEAST_SLOPE)
        gains = best[moving] - costs(tried, moving)
        better = gains > 0
        lines[moving[better]], best[moving[better]] = tried[better], (best[moving] - gains)[better]
        reach[moving] = np.minimum(reach[moving] * np.where(better, 2.0, 0.25)[:, None], 1)  # A step may overshoot.
        if not len(moving := moving[np.abs(gains) > _SETTLED]):
            break
    return lines


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.maximum(logits, -80)))
