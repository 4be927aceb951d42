"""Finds the runs of tokens that most texts of one class share, and that other classes' texts all but lack."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from modelbuilder.runtime.parsing.tags import ANY_NUMBER, EDGE, TOKEN

LEAST_SHARE = 0.4
_FEWEST_TEXTS = 3
_MOST_TOKENS = 60
_WHOLE = 0.985  # A phrase is only part of a longer one if that one is in this share of its texts.
_MOST_STRAYS = 0.12
_LEAST_PURITY = 0.75


@dataclass(frozen=True)
class Phrase:
    tokens: tuple[str, ...]  # Folded. The first or the last may be `EDGE`.
    outcome: int
    places: np.ndarray  # Where it starts in `TokenStream.tokens`, once for each text of its class that has it.
    share: float  # Of its class's texts.
    strays: int  # The texts that have it in classes where it is not common.
    shared: bool  # It is common in further classes.


class TokenStream:
    """Some texts as one run of tokens, with an `EDGE` before and after each text."""

    def __init__(self, texts: list[str], outcomes: np.ndarray) -> None:
        split = [[EDGE, *TOKEN.findall(text), EDGE] for text in texts]
        self.tokens = list(chain.from_iterable(split))
        self.outcomes, self.sizes = outcomes, np.bincount(outcomes)
        self.text_at = np.repeat(np.arange(len(texts)), list(map(len, split)))
        words = {ANY_NUMBER: 0}
        code_of = {token: words.setdefault(token.casefold(), len(words)) for token in dict.fromkeys(self.tokens)}
        self._words, self._codes = list(words), np.fromiter(map(code_of.__getitem__, self.tokens), np.int64)
        self._by_code = np.argsort(self._codes, kind="stable")
        self._starts = np.searchsorted(self._codes[self._by_code], np.arange(len(words) + 1))
        # A number that most texts of a class share may be a code. Any other is a serial number, or part of the message.
        self._is_number = np.array([word.isdecimal() for word in words])[self._codes]
        numbers = np.flatnonzero(self._is_number)
        groups, _, counts = self._grouped(numbers, self._codes[numbers])
        self._general = self._codes.copy()
        self._general[numbers[~self._common(counts[groups], numbers)]] = 0

    def telling_phrases(self) -> Iterator[Phrase]:
        """Yield the telling phrases that are not just parts of longer ones. Each round tries them one token longer."""
        places = np.arange(len(self.tokens))
        groups, _, counts = self._grouped(places, self._general)
        for length in range(1, _MOST_TOKENS + 1):
            common = self._common(counts[groups], places)
            places, groups = places[common], groups[common]
            if not len(places):
                return
            group_at = np.full(len(self.tokens) + 1, -1)
            group_at[places] = groups
            longer = places[group_at[places + 1] >= 0]
            longer = longer[self.text_at[longer] == self.text_at[longer + length]]
            keys = group_at[longer] * len(self._words) + self._general[longer + length]
            longer_groups, firsts, longer_counts = self._grouped(longer, keys)
            in_longer = np.zeros(len(counts))
            for shift in (0, 1):
                np.maximum.at(in_longer, group_at[firsts + shift], longer_counts)
            whole = (in_longer < _WHOLE * counts) | (length == _MOST_TOKENS)
            chosen = np.flatnonzero(whole[groups])
            chosen = chosen[np.argsort(groups[chosen], kind="stable")]
            for own in np.split(places[chosen], np.flatnonzero(np.diff(groups[chosen], prepend=-1)))[1:]:
                yield from self._if_telling(own, length)
            places, groups, counts = longer, longer_groups, longer_counts

    def _grouped(self, places: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Group the places by key and class. Return each place's group, and each group's first place and texts."""
        texts = self.text_at[places]
        keys = keys * len(self.sizes) + self.outcomes[texts]
        order = np.argsort(keys, kind="stable")
        new_group = np.diff(keys[order], prepend=-1) != 0
        groups = np.empty(len(places), np.int64)
        groups[order] = np.cumsum(new_group) - 1
        new_text = new_group | (np.diff(texts[order], prepend=-1) != 0)
        return groups, places[order[new_group]], np.bincount(groups[order[new_text]])

    def _common(self, counts: np.ndarray, places: np.ndarray) -> np.ndarray:
        return counts >= np.maximum(LEAST_SHARE * self.sizes, _FEWEST_TEXTS)[self.outcomes[self.text_at[places]]]

    def _if_telling(self, places: np.ndarray, length: int) -> Iterator[Phrase]:
        codes, outcome = self._general[places[0] : places[0] + length], int(self.outcomes[self.text_at[places[0]]])
        hits = np.bincount(self.outcomes[np.unique(self.text_at[self._places_of(codes)])], minlength=len(self.sizes))
        sharing = hits >= np.maximum(LEAST_SHARE * self.sizes, _FEWEST_TEXTS)
        strays, lacking = int(hits[~sharing].sum()), int(self.sizes[~sharing].sum())
        if lacking >= _FEWEST_TEXTS and strays <= min(_MOST_STRAYS * lacking, (1 - _LEAST_PURITY) * hits.sum()):
            places = places[np.diff(self.text_at[places], prepend=-1) != 0]
            tokens = tuple(self._words[code] for code in codes.tolist())
            yield Phrase(tokens, outcome, places, len(places) / self.sizes[outcome], strays, sharing.sum() > 1)

    def _places_of(self, codes: np.ndarray) -> np.ndarray:
        """Return where a phrase starts in the texts of any class. The search begins at its rarest token."""
        rarest = int(np.argmin(np.where(codes > 0, self._starts[codes + 1] - self._starts[codes], len(self.tokens))))
        code = codes[rarest]
        places = self._by_code[self._starts[code] : self._starts[code + 1]] if code else np.flatnonzero(self._is_number)
        places = places[(places >= rarest) & (places - rarest + len(codes) <= len(self.tokens))] - rarest
        for step, code in enumerate(codes.tolist()):
            places = places[self._codes[places + step] == code if code else self._is_number[places + step]]
        return places

    def share_elsewhere(self, token: str, outcome: int) -> float:
        """Return the share of the other classes' texts that have this token."""
        texts = np.unique(self.text_at[self._places_of(np.array([self._words.index(token)]))])
        return np.count_nonzero(self.outcomes[texts] != outcome) / (len(self.outcomes) - self.sizes[outcome])
