"""Tells at a glance whether a file holds texts with entities. The front ends import this, so it stays light."""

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
)


def holds_entities(path: Path) -> bool:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(_GLANCE).replace(b"\0", b"")  # That is enough to read UTF-16 for this.
            return any(all(re.search(sign, start) for sign in signs) for signs in _SIGNS)
    return False
