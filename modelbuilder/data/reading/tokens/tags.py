"""Decodes the tags of tokens. One rule covers IO, IOB1, IOB2, BIOES, BMES and BILOU."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from modelbuilder.runtime.parsing.numerals import STORED_NUMBER

OUTSIDE = "O"
Place = tuple[int, int]

_PREFIXED = re.compile(r"([BIEMSLU])(?:[-_](\w.*))?")
_SUFFIXED = re.compile(r"(\w\w.*)[-_]([BIE])")
_PLAIN = re.compile(r"[^\W\d_][\w./-]+")
_UNSPACED = "\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # Thai, Lao, Japanese and Chinese.
_NEEDS_NO_SPACE = re.compile(f"[{_UNSPACED}]")


class Tag(NamedTuple):
    position: str  # Its letter, such as "B". It is empty where the tag is only a kind.
    kind: str


@lru_cache(maxsize=4096)
def read_tag(tag: str) -> Tag | None:
    """Return None for what is no tag."""
    if (tag := tag.strip().removesuffix(STORED_NUMBER)) in (OUTSIDE, "o", "0"):
        return Tag(OUTSIDE, "")
    if found := _PREFIXED.fullmatch(tag):
        return Tag(found[1], found[2] or "entity")
    if found := _SUFFIXED.fullmatch(tag):
        return Tag(found[2], found[1])
    return Tag("", tag) if _PLAIN.fullmatch(tag) else None


def are_tags(cells: Sequence[str], plain_too: bool) -> bool:
    """Say whether a column tags entities. With `plain_too`, it may give their kinds without "B-" or "I-"."""
    tags = [tag for tag in map(read_tag, cells) if tag]
    outside, placed = sum(cell.strip() == OUTSIDE for cell in cells), sum(tag.position != "" for tag in tags)
    if not outside or len(tags) < 0.9 * len(cells):
        return False
    return placed >= 0.9 * len(cells) or (plain_too and outside >= 0.5 * len(cells))


def tagged_spans(places: Sequence[Place], cells: Sequence[str]) -> list[tuple[int, int, str]] | None:
    """Return the start, end and kind of each entity, given each token's place. None if a tag cannot be read."""
    spans: list[tuple[int, int, str]] = []
    open_kind = ""
    for (start, end), cell in zip(places, cells, strict=True):
        if (tag := read_tag(cell)) is None:
            return None
        if tag.kind and tag.kind == open_kind and tag.position not in ("B", "S", "U"):
            spans[-1] = spans[-1][0], end, tag.kind
        elif tag.kind:
            spans.append((start, end, tag.kind))
        open_kind = "" if tag.position in ("E", "L", "S", "U") else tag.kind
    return spans


def joined(tokens: Sequence[str]) -> tuple[str, list[Place]]:
    """Return the tokens as one text, and the place of each. Scripts that have no spaces are given none."""
    parts: list[str] = []
    places, end = [], 0
    for token in tokens:
        if token := token.strip():
            if parts and (
                token.isascii() or not (_NEEDS_NO_SPACE.match(token) and _NEEDS_NO_SPACE.match(parts[-1][-1]))
            ):
                parts.append(" ")
                end += 1
            parts.append(token)
        places.append((end, end := end + len(token)))
    return "".join(parts), places


def places_in(text: str, tokens: Sequence[str]) -> list[Place] | None:
    """Return where each token lies, or None unless the text is these tokens and white space."""
    places, end = [], 0
    for token in map(str.strip, tokens):
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return None
        places.append((start, end := start + len(token)))
    return None if text[end:].strip() else places
