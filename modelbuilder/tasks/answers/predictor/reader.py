"""Finds answers with an encoder, which reads the question beside each window of the passage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ....runtime.windows import Window, WindowCutter
from .pieces import covering, pieces_of
from .spans import NOTHING, Candidate, best_run

OVERLAP = 128
# One token may hold several pieces, such as "%," or two Chinese characters, and gives them all the same scores.
_INSIDE_A_TOKEN, _AT_A_SEPARATOR, _SEPARATORS = 1.0, 2.0, frozenset(".,;:!?、。，；：！？")


@dataclass
class Reader:
    cutter: WindowCutter
    run: Callable[[Sequence[Window]], list[np.ndarray]]  # It gives each window's logits [ids, 2]: start and end.
    longest: int  # The most pieces in an answer.

    def candidates(self, passages: Sequence[str], questions: Sequence[str]) -> list[Candidate]:
        windows, found = self.cutter.cut(passages, questions), [NOTHING] * len(passages)
        for row, read in groupby(zip(windows, self.run(windows), strict=True), lambda pair: pair[0].text):
            tokens, scores = zip(*(_own_scores(*pair) for pair in read), strict=True)
            found[row] = self._best(passages[row], np.concatenate(tokens), np.concatenate(scores))
        return found

    def _best(self, passage: str, tokens: np.ndarray, scores: np.ndarray) -> Candidate:
        """Search the whole passage at once, so that an answer may start in one window and end in another."""
        if not len(pieces := pieces_of(passage)):
            return NOTHING
        first, last = covering(tokens, *pieces.T)
        separators = _AT_A_SEPARATOR * np.array([passage[start] in _SEPARATORS for start in pieces[:, 0].tolist()])
        starts = scores[first, 0] - separators - _INSIDE_A_TOKEN * (tokens[first, 0] < pieces[:, 0])
        ends = scores[last, 1] - separators - _INSIDE_A_TOKEN * (tokens[last, 1] > pieces[:, 1])
        return best_run(pieces, starts, ends, np.zeros(self.longest))


def _own_scores(window: Window, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the places and scores of the tokens that this window sees best.

    A window's first id stands for "not here". Measured against that, the scores of all windows can be compared.
    """
    return window.offsets[window.own], logits[window.first :][window.own] - logits[0]
