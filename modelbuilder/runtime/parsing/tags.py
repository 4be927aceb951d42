"""Takes out of a text the tags that gave the label away in training, such as "[billing]" or a desk's signature.

A tag is a run of tokens. It is kept as their hashes, since it may be someone's name.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

EDGE = ""  # The token before a text's first, and after its last.
ANY_NUMBER = "any number"  # In a tag, it stands for any run of digits. No token of a text has a space.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # These scripts are taken a character at a time.
TOKEN = re.compile(rf"[^\W\d{_UNSPACED}]+|\d+|\S")


@lru_cache(maxsize=1 << 16)
def token_hash(token: str) -> str:
    return f"{zlib.crc32(token.casefold().encode('utf-8', 'replace')):08x}"


def tag_of(tokens: Sequence[str]) -> str:
    """Return a tag as a column's rule holds it."""
    return " ".join(map(token_hash, tokens))


class TagRemover:
    def __init__(self, tags: Sequence[str]) -> None:
        self._tree: dict[str | None, dict] = {}  # Each hash leads to those that may follow. None ends a tag.
        for tag in tags:
            node = self._tree
            for each in (*tag.split(), None):
                node = node.setdefault(each, {})

    def __call__(self, text: str) -> str:
        """Return the text without its tags, and with one space where a tag stood between words."""
        if not self._tree:
            return text
        tokens = [EDGE, *TOKEN.findall(text), EDGE]
        if not (tagged := self._tagged(tokens)):
            return text
        pieces, kept_from, reached = [], 0, 0
        for at, token in enumerate(tokens[: max(tagged) + 1]):
            reached = text.index(token, reached) + len(token)
            if at in tagged:
                pieces.append(text[kept_from : reached - len(token)].strip())
                kept_from = reached
        return " ".join(filter(None, (*pieces, text[kept_from:].strip())))

    def _tagged(self, tokens: list[str]) -> set[int]:
        """Return the places of the tokens that are in a tag. Under one tag there may be another."""
        tokens, hashes, places = list(tokens), list(map(token_hash, tokens)), list(range(len(tokens)))
        tree, tagged = self._tree, set[int]()
        by_number = token_hash(ANY_NUMBER) in tree
        while True:
            starts = [
                at for at, each in enumerate(hashes[:-1]) if each in tree or (by_number and tokens[at].isdecimal())
            ]
            found = {at for start in starts for at in range(start, self._end_of_tag(tokens, hashes, start))}
            if not (found := found - {0, len(tokens) - 1}):
                return tagged
            for at in sorted(found, reverse=True):
                tagged.add(places.pop(at))
                del tokens[at], hashes[at]

    def _end_of_tag(self, tokens: list[str], hashes: list[str], start: int) -> int:
        """Return the place after the longest tag that begins at `start`, or `start` if none does."""
        nodes, end, number = [self._tree], start, token_hash(ANY_NUMBER)
        for at in range(start, len(tokens)):
            keys = (hashes[at], number) if tokens[at].isdecimal() else (hashes[at],)
            if not (nodes := [node[key] for node in nodes for key in keys if key in node]):
                break
            if any(None in node for node in nodes):
                end = at + 1
        return end
