"""Turns the cells of answers into places in their passages, and says what was repaired or cannot be used."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from modelbuilder.data.reading.contents import Progress
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.tasks.answers import diagnostics as codes
from modelbuilder.tasks.answers.matching import words_of
from modelbuilder.tasks.answers.reading.cells import written_answers
from modelbuilder.tasks.answers.reading.placing import Span, place
from modelbuilder.tasks.texts.rows import Labels
from modelbuilder.trainers.ragged import Ragged

_MOST_ACCEPTED, _ROWS_BETWEEN_REPORTS = 20, 5_000
_WORDINGS = {
    "absent": codes.NOT_IN_PASSAGE,
    "scattered": codes.SCATTERED,
    "moved": codes.MOVED,
    "retyped": codes.RETYPED,
    "repeated": codes.REPEATED,
    "in-word": codes.IN_WORD,
}


def read_spans(
    passages: Sequence[str],
    questions: Sequence[str],
    cells: Sequence[str],
    starts: Sequence[str] | None,
    row_numbers: np.ndarray,
    column: str,
    progress: Progress = lambda fraction, activity: None,
) -> Labels:
    """Give each row the start and end of every accepted answer, with its own first. No answer is an empty list."""
    spans: list[list[Span]] = []
    usable, noted = np.ones(len(cells), bool), defaultdict[str, list[int]](list)
    examples: dict[str, str] = {}
    for row, (passage, question, cell) in enumerate(zip(passages, questions, cells, strict=True)):
        if row % _ROWS_BETWEEN_REPORTS == 0:
            progress(row / len(cells), "Finding the answers in their passages")
        written = written_answers(cell, starts[row] if starts else "", passage)
        placed = list(filter(None, (place(passage, question, *each) for each in written)))
        spans.append([each.span for each in placed])
        kinds: list[str] = sorted(placed[0].repairs) if placed else []
        if written and not placed:
            usable[row], words = False, words_of(written[0][0])
            lowered = passage.casefold()
            kinds = ["scattered" if len(words) > 1 and all(word in lowered for word in words) else "absent"]
        for kind in kinds:
            noted[kind].append(row)
            examples.setdefault(kind, written[0][0].strip())
    findings: list[Diagnostic] = [
        entry(column=column, count=len(noted[kind]), rows=row_numbers[noted[kind]], example=examples[kind])
        for kind, entry in _WORDINGS.items()
        if kind in noted
    ]
    return Labels(_ragged(_with_others_answers(passages, questions, spans)), usable, findings)


def _with_others_answers(
    passages: Sequence[str], questions: Sequence[str], spans: list[list[Span]]
) -> list[list[Span]]:
    """A question may have a row for each accepted answer. Each of those rows then accepts them all."""
    accepted = defaultdict[tuple[str, str], dict[Span, None]](dict)
    keys = list(zip(passages, questions, strict=True))
    for key, own in zip(keys, spans, strict=True):
        if len(accepted[key]) < _MOST_ACCEPTED:
            accepted[key] |= dict.fromkeys(own)
    return [own and list(dict.fromkeys(own) | accepted[key]) for key, own in zip(keys, spans, strict=True)]


def _ragged(spans: list[list[Span]]) -> Ragged:
    items = np.array([span for own in spans for span in own], np.int32).reshape(-1, 2)
    return Ragged(items, np.cumsum([0, *map(len, spans)]))
