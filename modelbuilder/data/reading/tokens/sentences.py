"""Gathers rows of tokens into sentences."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from modelbuilder.data.reading.tokens.columns import DOCUMENT_START, TokenColumns
from modelbuilder.data.reading.tokens.tags import joined, read_tag, tagged_spans

_STOPS = {".", "!", "?", "。", "！", "？"}

NumberedRow = tuple[int, Sequence[str]]


class Sentence(NamedTuple):
    row_number: int  # That of its first token.
    document: str
    first_row: Sequence[str]
    tokens: list[str]
    tags: list[str]

    def cells(self) -> tuple[str, str]:
        """Return its text and its spans. Tags that cannot be decoded are passed on, for the checks to name."""
        text, places = joined(self.tokens)
        if not any(self.tags):
            return text, ""
        spans = tagged_spans(places, self.tags)
        found = {"tags": self.tags} if spans is None else [span for span in spans if span[0] < span[1]]
        return text, json.dumps(found, ensure_ascii=False)


def sentences(rows: Iterable[NumberedRow], columns: TokenColumns, ends_at_stops: bool) -> Iterator[Sentence]:
    """A sentence or document may be named in its first row only. `ends_at_stops` is for files with no breaks."""
    sentence: Sentence | None = None
    name, document, documents, ended = "", "", 0, True
    for number, row in rows:
        token, tag, in_sentence, in_document = ("" if place is None else row[place].strip() for place in columns)
        if DOCUMENT_START in row:
            documents += 1
            document, ended = str(documents), True
            continue
        if not (tag or token):
            ended = ended or columns.sentence is None
            continue
        if in_sentence not in ("", name):
            name, ended = in_sentence, True
        if in_document not in ("", document):
            document, ended = in_document, True
        if ended or sentence is None:
            if sentence:
                yield sentence
            sentence = Sentence(number, document, row, [], [])
        sentence.tokens.append(token)
        sentence.tags.append(tag)
        ended = ends_at_stops and token in _STOPS and not ((read := read_tag(tag)) and read.kind)
    if sentence:
        yield sentence
