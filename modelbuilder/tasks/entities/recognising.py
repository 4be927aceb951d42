"""Tells at a glance whether a file holds texts with entities. The front ends import this, so it stays light."""

import csv
import io
import re
from contextlib import suppress
from pathlib import Path

_GLANCE = 100_000
_Q = rb"""["']{1,2}"""  # In a CSV file, the quotes within a cell are doubled.
_KEY = rb"%s(?:%%s)%s\s*:\s*" % (_Q, _Q)
_TRIPLE = rb"[\[(]\s*\d+,\s*\d+,\s*%s\w[^\"'\n]*%s\s*[\])]" % (_Q, _Q)
_START_AND_END = _KEY % rb"start(?:_offset)?" + rb"\d+\s*,\s*" + _KEY % rb"end(?:_offset)?" + rb"\d+\s*[,}]"
# A file holds entities if it has all of any set of these patterns. A table's rows in JSON may be triples too.
_SIGNS = (
    (rb'(?:%s|[,;\t]")\[\s*%s' % (_KEY % rb"labels?|entities|spans|ents|annotations", _TRIPLE),),
    (_START_AND_END, _KEY % rb"labels?", rb"\b(?:text|content)\b"),
    (rb"[ \t,;]O\r?\n.*[ \t,;]O\r?\n.*[ \t,;][BIUS]-[A-Za-z]{3}",),
    (rb"%sO%s,?\s*%s[BIUS]-[A-Za-z]{3}" % (_Q, _Q, _Q), rb"(?i)tokens|words|tags"),
    (rb"\btokens\b", rb"\bner_tags\b"),  # Hugging Face may number the tags, which only this scenario can explain.
)
_LIST = r"""\[\s*(?:[\[({]|["'](?:O["']|[BIUS]-))"""  # It holds lists, objects or tags, and not names of classes.


def holds_entities(path: Path) -> bool:
    start = _start_of(path)
    return any(all(re.search(sign, start) for sign in signs) for signs in _SIGNS)


def is_column_of_entities(path: Path, name: str) -> bool:
    """A column with one tag in each row is not, since its tags can be predicted as classes."""
    start, name = _start_of(path).decode("utf-8", "ignore").lstrip("\ufeff"), name.strip().casefold()
    # Tagged words get the column "entities" once they are joined.
    if name == "ner_tags" or (name == "entities" and name not in start.casefold()):
        return True
    if re.search(rf'"(?i:{re.escape(name.rpartition(".")[2])})"\s*:\s*{_LIST}', start):
        return True
    for delimiter in ",;\t":
        place = None
        with suppress(csv.Error):
            for row in csv.reader(io.StringIO(start, newline=""), delimiter=delimiter):
                if place is None:
                    place = next((at for at, cell in enumerate(row) if cell.strip().casefold() == name), None)
                elif place < len(row) and re.match(_LIST, row[place].strip()):
                    return True
    return False


def _start_of(path: Path) -> bytes:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_GLANCE).replace(b"\0", b"")  # That is enough to read UTF-16 for this.
    return b""
