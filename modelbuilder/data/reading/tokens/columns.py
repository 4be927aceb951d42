"""Finds the columns of a table that has a row for each token."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from modelbuilder.data.reading.tokens.tags import OUTSIDE, are_tags, read_tag

DOCUMENT_START = "-DOCSTART-"
TOKEN_NAME = re.compile(r"(?i)(?:word|token)s?(?:[ _]?text)?|text|form|char(?:acter)?s?")
DOCUMENT_NAME = re.compile(r"(?i)(?:doc|document|article|file)[\W_]*(?:id|idx|index|no|nr|number|name)?")
_SENTENCE_NAME = re.compile(r"(?i)(?:sent|sentence|seq|sequence|text|tweet)[\W_]*(?:id|idx|index|no|nr|num|number)?|id")
_NAMED_TAG = re.compile(r"""(?:^|['" ])[BIUS]-[A-Za-z]{3}""")
_PHRASES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "INTJ", "CONJP", "LST", "UCP"}  # CoNLL tags these too.

Rows = Sequence[Sequence[str]]


class TokenColumns(NamedTuple):
    token: int
    tag: int
    sentence: int | None
    document: int | None


def is_remark(row: Sequence[str]) -> bool:
    """Say whether a row is blank or starts a document."""
    return not any(map(str.strip, row)) or DOCUMENT_START in row


def find_token_columns(names: Sequence[str], rows: Rows) -> TokenColumns | None:
    """Return None unless the rows are plainly running text with tags. Without a header, `names` is empty."""
    tokens = [row for row in rows if not is_remark(row)]
    width = max(map(len, tokens), default=0)
    columns = [[row[place].strip() if place < len(row) else "" for row in tokens] for place in range(width)]
    named = next((place for place, name in enumerate(names[:width]) if TOKEN_NAME.fullmatch(name.strip())), None)
    # Blood groups and grades look like tags too, so a table must also name its words, or have breaks between sentences.
    has_breaks = any(is_remark(first) and not is_remark(second) for first, second in pairwise(rows))
    tagging = [place for place in range(width) if place != named and are_tags(columns[place], plain_too=True)]
    tagging = [place for place in tagging if not {*_kinds(columns[place])} & _PHRASES]
    if not tagging:
        return None
    tag = max(tagging, key=lambda place: (are_tags(columns[place], False), len(_kinds(columns[place]))))
    token = next((at for at in (named, *range(width)) if at not in (None, tag) and _are_words(columns[at or 0])), None)
    goes_on = any(read.position == "I" and read.kind != "entity" for read in map(read_tag, columns[tag]) if read)
    if token is None or not (token == named or (has_breaks and not names) or (goes_on and _has_stops(columns[token]))):
        return None

    def place_of(pattern: re.Pattern[str]) -> int | None:
        fitting = (at for at, name in enumerate(names[:width]) if at != token and pattern.fullmatch(name.strip()))
        return next((at for at in fitting if any(columns[at]) and _changes(columns[at]) <= 0.5), None)

    return TokenColumns(token, tag, place_of(_SENTENCE_NAME), place_of(DOCUMENT_NAME))


def has_outside_tags(rows: Rows) -> bool:
    """A quick look, which spares other tables the search."""
    return any(OUTSIDE in row or f" {OUTSIDE}" in row for row in rows)


def has_named_tags(rows: Rows) -> bool:
    """Say whether any tag is like "B-PER", which a grade such as "B-1" or a blood group is not."""
    return any(_NAMED_TAG.search(cell) for row in rows for cell in row)


def _kinds(cells: Sequence[str]) -> list[str]:
    return [tag.kind for tag in map(read_tag, cells) if tag and tag.kind]


def _changes(cells: Sequence[str]) -> float:
    """Return the share of the cells that are filled, and differ from the one above."""
    return sum(bool(second) and first != second for first, second in pairwise(cells)) / max(len(cells) - 1, 1)


def _are_words(cells: Sequence[str]) -> bool:
    with_letters = sum(any(map(str.isalpha, cell)) for cell in cells)
    single = sum(len(cell.split()) <= 1 for cell in cells)
    return _changes(cells) > 0.6 and with_letters >= 0.3 * len(cells) and single >= 0.8 * len(cells)


def _has_stops(tokens: Sequence[str]) -> bool:
    return not {".", "。"}.isdisjoint(tokens)
