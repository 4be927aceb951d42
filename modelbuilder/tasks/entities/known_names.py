"""The names that were marked in training. They tell which entities are new, and looking them up is the baseline."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from modelbuilder.features.weights import text_array
from modelbuilder.tasks.entities.reading.edges import WORD
from modelbuilder.tasks.entities.spans import LOOKED_UP, ragged_spans
from modelbuilder.trainers.ragged import Ragged, owners

_MOST_WORDS = 8  # A longer entity seldom comes twice, and is not looked up.
_PIECE = re.compile(rf"{WORD}+|\S")


@dataclass
class KnownNames:
    kinds: dict[str, int] = field(default_factory=dict)  # Each name's commonest kind.

    @classmethod
    def of(cls, texts: Sequence[str], spans: Ragged) -> "KnownNames":
        counts = Counter((texts[row][start:end], kind) for row, (start, end, kind) in _each_span(spans))
        return cls(dict(reversed([pair for pair, _ in counts.most_common()])))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "KnownNames":
        return cls(json.loads(arrays["json"].tobytes()))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {"json": text_array(json.dumps(self.kinds, sort_keys=True))}

    def judging_labels(self, texts: Sequence[str], spans: Ragged) -> Ragged:
        """Return the true spans with the column `IS_NEW`, each text's followed by those that looking up finds."""
        rows: list[list[tuple[int, ...]]] = [[] for _ in texts]
        for row, (start, end, kind) in _each_span(spans):
            rows[row].append((start, end, kind, texts[row][start:end].casefold() not in self._folded))
        return ragged_spans(([*row, *self._looked_up(text)] for row, text in zip(rows, texts, strict=True)), width=4)

    @cached_property
    def _folded(self) -> set[str]:
        return {name.casefold() for name in self.kinds}

    @cached_property
    def _first_words(self) -> set[str]:
        return {found[0] for found in map(_PIECE.match, self.kinds) if found}

    def _looked_up(self, text: str) -> Iterator[tuple[int, int, int, int]]:
        """Yield the known names from left to right, the longest where several start at one word."""
        words, free_from = list(_PIECE.finditer(text)), 0
        for place, word in enumerate(words):
            if word[0] in self._first_words and (start := word.start()) >= free_from:
                for last in reversed(words[place : place + _MOST_WORDS]):
                    if (kind := self.kinds.get(text[start : last.end()])) is not None:
                        yield start, (free_from := last.end()), kind, LOOKED_UP
                        break


def _each_span(spans: Ragged) -> Iterator[tuple[int, list[int]]]:
    return zip(owners(spans).tolist(), spans.items.tolist(), strict=True)
