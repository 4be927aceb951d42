"""Reads one cell of spans, whichever tool wrote it. It gives what the cell says, and judges no offset."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from modelbuilder.data.reading.tokens.lists import literal
from modelbuilder.data.reading.tokens.tags import are_tags, places_in, read_tag, tagged_spans
from modelbuilder.project.marks import UNREAD

_STARTS = ("start", "start_offset", "startOffset", "start_char", "start_pos", "begin", "BeginOffset")
_ENDS = ("end", "end_offset", "endOffset", "end_char", "end_pos", "EndOffset")
_KINDS = ("kind", "label", "labels", "entity_group", "entity_type", "entity", "tag", "type", "Type", "category")
_WORDS = ("text", "word", "Text")
_LISTS = ("entities", "spans", "ents", "tags")  # An object may hold the list under one of these keys.
_WORD = re.compile(r"\S+")


class Mark(NamedTuple):
    start: int
    end: int
    kind: str
    words: str | None = None  # What the tool says stands there.
    is_exact: bool = False  # Its places were counted here, so they tell nothing of how the file counts.


class BadCell(Exception):
    """Its text follows "because", and is the same for every cell with this fault."""


NOT_A_LIST = "the cell is not a list of entities"
NO_PLACE = "an entity has no start and end in characters"
NO_KIND = "an entity has no kind"
TAG_COUNT = "there is not one tag for each word"
TAG_UNKNOWN = 'a tag is missing, or is not like "O", "B-NAME" or "I-NAME"'
TAG_NUMBERS = 'the tags are numbers, and not names such as "B-NAME"'


def value_of(cell: str) -> Any:
    """Return a cell's list, which may be of tags that lie apart by spaces. None if it has none."""
    if (value := literal(cell)) is None:
        tags = cell.replace(",", " ").split()
        return tags if tags and all((tag := read_tag(each)) and tag.position for each in tags) else None
    return next((value[key] for key in _LISTS if key in value), [value]) if isinstance(value, dict) else value


def are_annotations(value: Any) -> bool:
    """Say whether this is what Label Studio's full export has for a task."""
    return (
        isinstance(value, list) and bool(value) and all(isinstance(each, dict) and "result" in each for each in value)
    )


def shows_entities(value: Any) -> bool:
    """Say whether a cell's value could hardly be anything but entities."""
    if not isinstance(value, list | tuple) or not value:
        return False
    if all(isinstance(each, str) for each in value):
        return any((tag := read_tag(each)) and tag.position == "B" for each in value) or are_tags(value, plain_too=True)
    try:
        return bool(marks_in(value, "", None))
    except BadCell:
        return False


def marks_in(value: Any, text: str, tokens: Sequence[str] | None) -> list[Mark] | None:
    """Return None if nobody has labelled the text. A list of tags goes by `tokens`, or else by the text's words."""
    if not isinstance(value, list | tuple):
        raise BadCell(NOT_A_LIST)
    if are_annotations(value):
        done = [each for each in value if not (each.get("was_cancelled") or each.get("skipped"))]
        if not done:
            return None
        chosen = max(reversed(done), key=lambda each: (bool(each.get("ground_truth")), str(each.get("updated_at", ""))))
        return marks_in(chosen["result"] or [], text, tokens)
    if value and all(isinstance(each, str) for each in value):
        return _from_tags(value, text, tokens)
    if value and all(isinstance(each, int) for each in value):
        raise BadCell(TAG_NUMBERS)
    if len(value) == 3 and isinstance(value[0], int):  # One span, without the brackets around the list.
        value = [value]
    return [mark for each in value for mark in (_from_object(each) if isinstance(each, dict) else [_from_list(each)])]


def _from_tags(tags: Sequence[str], text: str, tokens: Sequence[str] | None) -> list[Mark]:
    if not all(map(read_tag, tags)):
        raise BadCell(TAG_UNKNOWN)
    places = [found.span() for found in _WORD.finditer(text)] if tokens is None else places_in(text, tokens)
    if places is None or len(places) != len(tags):
        raise BadCell(TAG_COUNT)
    return [Mark(*span, is_exact=True) for span in tagged_spans(places, tags) or [] if span[0] < span[1]]


def _from_list(item: Any) -> Mark:
    """The usual order is start, end, kind. The kind may come first, and the words before or after them all."""
    if not isinstance(item, list | tuple):
        raise BadCell(NOT_A_LIST)
    at = next((place for place in range(len(item) - 1) if _place(item[place]) is not None), 0)
    start, end = (_place(each) for each in [*item[at : at + 2], None, None][:2])
    if start is None or end is None:
        raise BadCell(NO_PLACE)
    before, after = item[:at], item[at + 2 :]
    has_kind_after = bool(after) and not isinstance(after[0], float)
    kind, others = (
        (after[0], [*before, *after[1:]]) if has_kind_after else (before[-1] if before else None, before[:-1])
    )
    return Mark(start, end, _kind(kind), next((each for each in others if isinstance(each, str)), None))


def _from_object(item: dict[str, Any]) -> Iterator[Mark]:
    if "from_name" in item or item.get("type") == "relation" or isinstance(item.get("value"), dict):
        # Label Studio lists relations, choices and comments among the spans.
        if not isinstance(value := item.get("value"), dict) or "labels" not in value:
            return
        item = value
    if UNREAD in item or item.get("answer") in ("reject", "ignore"):  # Prodigy may judge each span.
        return
    kind = _kind(_first(item, _KINDS))
    is_dataturks = isinstance(item.get("points"), list)  # Its ends are inclusive.
    for each in item["points"] if is_dataturks else [item]:
        start, end = (_place(_first(each, keys)) if isinstance(each, dict) else None for keys in (_STARTS, _ENDS))
        if start is None or end is None:
            raise BadCell(NO_PLACE)
        words = words if isinstance(words := _first(each, _WORDS), str) and words.strip() else None
        yield Mark(start, end + is_dataturks, kind, words, is_exact="kind" in item and words is not None)


def _first(item: dict[str, Any], keys: Sequence[str]) -> Any:
    return next((item[key] for key in keys if key in item), None)


def _place(value: Any) -> int | None:
    if isinstance(value, str):
        return int(value) if value.isdecimal() and len(value) < 10 else None
    is_whole = type(value) is int or (isinstance(value, float) and value.is_integer())
    return int(value) if is_whole and abs(value) < 1e9 else None


def _kind(value: Any) -> str:
    """Early versions of doccano give a kind's number, which then serves as its name."""
    value = value[0] if isinstance(value, list) and value else value
    if type(value) not in (str, int) or not (kind := " ".join(str(value).split())):
        raise BadCell(NO_KIND)
    return kind.encode(errors="replace").decode()
