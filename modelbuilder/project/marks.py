"""How the spans that people mark in a text are written as its label, which the project keeps like any other."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

Stretch = tuple[int, int]
UNREAD = "unread"  # The key of an entry that is no mark, but a stretch of a long text that nobody has marked yet.


class Mark(NamedTuple):
    start: int  # In code points of the text as it is in the data.
    end: int
    kind: str

    def overlaps(self, other: "Mark") -> bool:
        return self.start < other.end and other.start < self.end


def marks_label(text: str, marks: Iterable[Mark], unread: Iterable[Stretch] = ()) -> str:
    """Each mark has its words too, which find their place again if the file is saved with other line ends."""
    entries = [
        {"start": start, "end": end, "kind": kind, "text": text[start:end]} for start, end, kind in sorted(marks)
    ]
    return json.dumps([*entries, *({UNREAD: each} for each in unread)], ensure_ascii=False)


def marks_in(label: str) -> list[Mark]:
    """Read a label that `marks_label` wrote. A blank one has no marks."""
    return [Mark(each["start"], each["end"], each["kind"]) for each in json.loads(label or "[]") if UNREAD not in each]


def unread_in(entries: Any) -> list[Stretch]:
    """Return the stretches that a label's list leaves open. The list may come from a file, and hold anything."""
    given = (each.get(UNREAD) for each in entries if isinstance(each, dict)) if isinstance(entries, list) else ()
    return [(each[0], each[1]) for each in given if isinstance(each, list) and list(map(type, each)) == [int, int]]


def outside(stretches: Iterable[Stretch], taken: Stretch) -> list[Stretch]:
    """Return what is left of the stretches without the one that is taken."""
    pieces = (each for start, end in stretches for each in ((start, min(end, taken[0])), (max(start, taken[1]), end)))
    return [(start, end) for start, end in pieces if start < end]
