"""A loaded model, which says how alike pairs of texts are."""

import json
from collections.abc import Callable, Sequence

import numpy as np

from ....runtime.schema import Bundle
from .head import likeness
from .overlap import Overlap
from .scale import Scale

WORDS_FILE, HEAD_FILE = "words.json", "head-{}.npz"


class PairModel:
    """It takes texts that are `tidied`, and not blank."""

    def __init__(self, bundle: Bundle) -> None:
        details = bundle.schema.details
        self.scale, self._overlap = Scale.of(details), Overlap(json.loads(bundle.files[WORDS_FILE]))
        self._heads = [(share, bundle.arrays(HEAD_FILE.format(at))) for at, share in enumerate(details["shares"])]
        self.held_out_matches: list[float] = details.get("held_out_matches", [])  # Their likeness. Grades have none.
        self._reader = None
        if details["meaning_width"]:
            from .meanings import MeaningReader  # A model without an encoder does not need its libraries.

            self._reader = MeaningReader(bundle)

    def meanings(self, texts: Sequence[str], progress: Callable[[float], None] = lambda fraction: None) -> np.ndarray:
        """Return a vector for each text, which is empty if the model has no encoder."""
        return self._reader.read(texts, progress) if self._reader else np.zeros((len(texts), 0), np.float32)

    def likeness(self, texts: Sequence[str], meanings: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Return a number from 0 to 1 for each pair of positions among the texts."""
        overlap = self._overlap.measure((texts[first], texts[second]) for first, second in pairs.tolist())
        cosines = (meanings[pairs[:, 0]] * meanings[pairs[:, 1]]).sum(axis=1, dtype=np.float64)
        measures = np.column_stack([overlap, cosines])
        return np.sum([share * likeness(head, measures) for share, head in self._heads], axis=0).clip(0, 1)
