"""How marks are written in a file to fill in: "person: Anna Berg; city: Oslo". Nobody can count offsets by eye."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from modelbuilder.project.marks import Mark

NOTHING = "nothing"


def written_marks(text: str, marks: Sequence[Mark]) -> str:
    """Return the marks by their words or, where those would be read back as other marks, by their offsets."""
    words = "; ".join(dict.fromkeys(f"{kind}: {text[start:end]}" for start, end, kind in marks)) or NOTHING
    is_plain = read_marks(text, words, [each.kind for each in marks]) == list(marks)
    return words if is_plain else json.dumps(marks, ensure_ascii=False)


def read_marks(text: str, cell: str, kinds: Sequence[str]) -> list[Mark] | None:
    """Return the marks that a cell describes, or None if it does not fit the text. Known kinds keep their spelling."""
    if cell.casefold() == NOTHING:
        return []
    marks = _by_offsets(text, cell) if cell.startswith("[") else _by_words(text, cell)
    spelling = {kind.casefold(): kind for kind in kinds} | {kind: kind for kind in kinds}
    return marks and sorted(
        Mark(start, end, spelling.get(kind) or spelling.get(kind.casefold(), kind)) for start, end, kind in marks
    )


def _by_offsets(text: str, cell: str) -> list[Mark] | None:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        listed = (Mark(e["start"], e["end"], e["kind"]) if isinstance(e, dict) else Mark(*e) for e in json.loads(cell))
        marks = sorted(listed)
        are_sound = all(text[start:end].strip() and kind.strip() for start, end, kind in marks if isinstance(kind, str))
        edges = [0, *(edge for mark in marks for edge in mark[:2]), len(text)]
        if are_sound and edges == sorted(edges) and all(isinstance(each.kind, str) for each in marks):
            return marks
    return None


def _by_words(text: str, cell: str) -> list[Mark] | None:
    """Words are marked wherever they stand, but not within longer words that are marked too."""
    entries = [entry.partition(":") for entry in re.split(r"[;\n]", cell) if entry.strip()]
    marks: list[Mark] = []
    for kind, _, words in sorted(dict.fromkeys(entries), key=lambda entry: -len(entry[2].strip())):
        found = [Mark(*place, kind.strip()) for place in _places(text, words)] if kind.strip() and words.strip() else []
        if not (free := [each for each in found if not any(map(each.overlaps, marks))]):
            return None
        marks += free
    return marks or None


def _places(text: str, words: str) -> list[tuple[int, int]]:
    """Prefer whole words in the same case. Where a script has no spaces, no words are whole."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    whole = rf"(?<!\w){pattern}(?!\w)"
    ways = whole, f"(?i){whole}", rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
    return next(filter(None, ([match.span() for match in re.finditer(way, text)] for way in ways)), [])
