"""Tells at a glance whether a file is in SQuAD's form. The front ends import this, so it stays light."""

import re
from contextlib import suppress
from pathlib import Path

# What the passage, the question, the answer and its start are called, when a nested or a flat file has been read.
SQUAD_COLUMNS = (
    ("context",),
    ("question",),
    ("answer", "answers", "answers.text"),
    ("answer_start", "answers.answer_start"),
)
_GLANCE = 200_000
_SIGNS = (rb"^\W{0,9}[\[{]", rb'"context"\s*:', rb'"question"\s*:', rb'"(?:qas|answers)"\s*:\s*[\[{]')


def is_squad(path: Path) -> bool:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(_GLANCE).replace(b"\0", b"")  # That is enough to read UTF-16 for this.
            return all(re.search(sign, start) for sign in _SIGNS)
    return False


def is_column_of_answers(path: Path, label: str) -> bool:
    return label.casefold() in SQUAD_COLUMNS[2]
