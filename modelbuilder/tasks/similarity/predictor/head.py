"""The small network that turns a pair's measures into how alike it is, from 0 to 1."""

from collections.abc import Mapping

import numpy as np

LEARNT = ("into_hidden", "hidden_bias", "from_hidden", "direct", "bias")  # The rest is "centre" and "spread".
FARTHEST = 6.0  # In standard deviations. A measure far beyond those of training must not decide alone.


def standardised(head: Mapping[str, np.ndarray], measures: np.ndarray) -> np.ndarray:
    return np.clip((measures.astype(np.float64) - head["centre"]) / head["spread"], -FARTHEST, FARTHEST)


def likeness(head: Mapping[str, np.ndarray], measures: np.ndarray) -> np.ndarray:
    """A head that was trained without the encoder reads only the first measures."""
    inputs = standardised(head, measures[:, : len(head["centre"])])
    hidden = np.tanh(inputs @ head["into_hidden"] + head["hidden_bias"])
    return logistic(hidden @ head["from_hidden"] + inputs @ head["direct"] + head["bias"])


def logistic(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
