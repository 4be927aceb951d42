"""How the spans that people mark in a text are written as its label, which the project keeps like any other."""

import json
from collections.abc import Iterable
from typing import NamedTuple


class Mark(NamedTuple):
    start: int  # In code points of the text as it is in the data.
    end: int
    kind: str

    def overlaps(self, other: "Mark") -> bool:
        return self.start < other.end and other.start < self.end


def marks_label(text: str, marks: Iterable[Mark]) -> str:
    """Each mark has its words too, which find their place again if the file is saved with other line ends."""
    return json.dumps(
        [{"start": start, "end": end, "kind": kind, "text": text[start:end]} for start, end, kind in sorted(marks)],
        ensure_ascii=False,
    )


def marks_in(label: str) -> list[Mark]:
    """Read a label that `marks_label` wrote. A blank one has no marks."""
    return [Mark(each["start"], each["end"], each["kind"]) for each in json.loads(label or "[]")]
