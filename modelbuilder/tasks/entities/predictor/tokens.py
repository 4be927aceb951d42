"""Carries the scores that an encoder gives its tokens over to a text's pieces."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ....runtime.windows import Window

# One token may hold several pieces, such as Chinese characters. So it scores its first, its second and any later one.
SLOTS = 3


def by_text(windows: Sequence[Window]) -> dict[int, list[int]]:
    """Return the places of each text's windows."""
    return {text: list(places) for text, places in groupby(range(len(windows)), lambda at: windows[at].text)}


def piece_tokens(pieces: np.ndarray, windows: Sequence[Window]) -> tuple[np.ndarray, np.ndarray]:
    """Return the first token of each piece of one text, and the piece's slot in that token."""
    ends = np.concatenate([window.offsets[window.own, 1] for window in windows])
    tokens = np.minimum(np.maximum.accumulate(ends).searchsorted(pieces[:, 0], "right"), len(ends) - 1)
    return tokens, np.minimum(np.arange(len(tokens)) - tokens.searchsorted(tokens), SLOTS - 1)


def piece_logits(
    pieces: Sequence[np.ndarray], windows: Sequence[Window], outputs: Sequence[np.ndarray], tags: int
) -> list[np.ndarray]:
    """Return each text's [pieces, tags], given each window's [ids, slots times tags].

    Each token is judged by the window that sees most around it, so an entity is not parted at a window's edge.
    """
    # Where the tokenizer drops all of a text, nothing is found in it.
    logits = [np.full((len(own), tags), -np.inf, np.float32) for own in pieces]
    for own in logits:
        own[:, 0] = 0
    for text, places in by_text(windows).items():
        of_tokens = np.concatenate([outputs[at][windows[at].first :][windows[at].own] for at in places])
        logits[text] = of_tokens.reshape(-1, SLOTS, tags)[piece_tokens(pieces[text], [windows[at] for at in places])]
    return logits
