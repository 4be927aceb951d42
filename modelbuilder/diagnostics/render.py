"""Writes diagnostics, and the catalogue's explanations, as plain text."""

import re
from collections.abc import Sequence

from modelbuilder.diagnostics.entry import Entry
from modelbuilder.diagnostics.record import Diagnostic

_ROWS_SHOWN = 10
# Terminal escapes, marks that reverse the direction of what follows, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Return users' text on one line, with nothing in it that could steer a terminal."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(text))


def heading(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.severity}[{diagnostic.code}]"


def remarks(diagnostic: Diagnostic) -> list[tuple[str, str]]:
    """Return the labelled lines that go under the message."""
    lines = [("rows", diagnostic.rows_in_words(_ROWS_SHOWN)), ("help", diagnostic.help), ("log", diagnostic.log)]
    return [(label, printable(text)) for label, text in lines if text]


def render(diagnostic: Diagnostic) -> str:
    lines = [f"  {label}: {text}" for label, text in remarks(diagnostic)]
    return "\n".join([f"{heading(diagnostic)}: {printable(diagnostic.message)}", *lines])


def explained(wordings: Sequence[Entry]) -> dict[str, object]:
    """Return what `modelbuilder explain` says about a code, with an example of each of its wordings."""
    first = wordings[0]
    examples = [entry(**entry.example) for entry in wordings]
    return {
        "code": first.code,
        "severity": first.severity,
        "title": first.title,
        "explanation": first.explanation,
        "help": examples[0].help,
        "examples": [render(example) for example in examples],
    }
