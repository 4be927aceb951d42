"""Reads a file's cells of spans, and says what was mended and which rows cannot be used."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from modelbuilder.data.reading.tokens.lists import strings_in
from modelbuilder.data.reading.tokens.tables import TOKENS_NAME
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.project.marks import Stretch, unread_in
from modelbuilder.tasks.entities import diagnostics
from modelbuilder.tasks.entities.reading import forms, standing, tidying
from modelbuilder.tasks.entities.reading.forms import BadCell
from modelbuilder.tasks.entities.reading.offsets import find_counting, fits, recounted
from modelbuilder.tasks.entities.scenarios import WITHOUT_ENTITIES
from modelbuilder.tasks.texts.rows import is_blank

_CHANGES = {
    tidying.MOVED: diagnostics.SPANS_MOVED,
    tidying.TRIMMED: diagnostics.SPANS_TRIMMED,
    tidying.OVERLAPPED: diagnostics.SPANS_OVERLAP,
    tidying.CUT: diagnostics.WORDS_CUT,
}
_AS_EMPTY = Fix(label="They have no entities", patch={"options": {WITHOUT_ENTITIES.name: "empty"}})


@dataclass
class FileMarks:
    """The spans of one file's rows. `cells` has the text's column first, then the label's and any helpers."""

    cells: Mapping[str, Sequence[str]]
    row_numbers: np.ndarray
    without_entities: object = None  # The user's word on the rows that have no span.
    marks: standing.Marks = field(default_factory=list)
    findings: list[Diagnostic] = field(default_factory=list)
    bad: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # The rows, by their fault.
    unread: dict[int, list[Stretch]] = field(default_factory=dict)  # Of the long texts that are marked only in part.
    cut: int = 0  # How many spans start or end inside a word.

    def read(self, own: np.ndarray | None = None) -> "FileMarks":
        """`own` marks the rows that were labelled in the project, which nothing in the file overrules."""
        self._label = list(self.cells)[1]
        self._texts, labels, *_ = self.cells.values()
        blank, own = is_blank(labels), np.zeros(len(labels), bool) if own is None else own
        self._tool_tells = self._parse(labels, own) or standing.tell_progress(self.cells)
        replaced = standing.follow_tool(self.marks, blank, self.cells, own)
        for row in np.flatnonzero(replaced).tolist():
            self.marks[row] = None
        self._report(diagnostics.LABELLED_AGAIN, replaced.nonzero()[0])
        self._settle_empty_rows(blank, own, replaced)
        self._recount()
        self._tidy()
        for why, rows in self.bad.items():
            self._report(diagnostics.SPAN_INVALID, sorted(rows), why=why, example=labels[min(rows)])
        return self

    def _parse(self, labels: Sequence[str], own: np.ndarray) -> bool:
        """Return whether the cells are Label Studio's annotations."""
        tokens = next((cells for name, cells in list(self.cells.items())[2:] if TOKENS_NAME.fullmatch(name)), None)
        has_annotations, empty = False, []
        for row, (text, cell) in enumerate(zip(self._texts, labels, strict=True)):
            marks = None
            if cell and not cell.isspace():
                value = forms.value_of(cell)
                has_annotations = has_annotations or forms.are_annotations(value)
                empty += [row] * (value == [] and not own[row])
                if unread := unread_in(value):
                    self.unread[row] = unread
                are_tags = tokens is not None and isinstance(value, list) and value and isinstance(value[0], str)
                try:
                    marks = forms.marks_in(value, text, strings_in(tokens[row]) if tokens and are_tags else None)
                except BadCell as problem:
                    self.bad[str(problem)].append(row)
            self.marks.append(marks)
        for row in empty if has_annotations else ():  # In Label Studio, such a task has no annotation yet.
            self.marks[row] = None
        return has_annotations

    def _settle_empty_rows(self, blank: np.ndarray, own: np.ndarray, replaced: np.ndarray) -> None:
        is_empty = np.array([each == [] for each in self.marks], bool) & ~own
        is_empty[list(self.unread)] = False
        is_open = np.array([each is None for each in self.marks], bool) & ~replaced
        is_open[[row for rows in self.bad.values() for row in rows]] = False
        unreached = np.zeros(len(blank), bool)
        if self.without_entities == "empty":
            for row in np.flatnonzero(is_open & blank).tolist():
                self.marks[row], is_open[row] = [], False
        elif self.without_entities == "unlabelled":
            is_open |= is_empty
        elif not self._tool_tells:
            judged = np.flatnonzero(~is_open & ~own)
            unreached[judged] = standing.never_reached(is_empty[judged])
            if not standing.is_doccano(self.cells):  # People also add texts with nothing to find at a file's end.
                self._report(diagnostics.END_WITHOUT_ENTITIES, unreached.nonzero()[0])
                unreached[:] = False
        for row in np.flatnonzero(is_open | unreached).tolist():
            self.marks[row] = None
        self._report(diagnostics.NOT_LABELLED, is_open.nonzero()[0], fixes=[_AS_EMPTY] * bool(blank[is_open].any()))
        self._report(diagnostics.END_NOT_LABELLED, unreached.nonzero()[0], fixes=[_AS_EMPTY])

    def _recount(self) -> None:
        rows = {row: (self._texts[row], marks) for row, marks in enumerate(self.marks) if marks}
        if way := find_counting(list(rows.values())):
            moved = Counter[int]()
            for row, (text, marks) in rows.items():
                new = recounted(text, marks, way)
                # A span whose words are at its place is right, whatever the others do.
                new = [old if old.words and fits(text, old) else each for old, each in zip(marks, new, strict=True)]
                self.marks[row], moved[row] = new, sum(old != each for old, each in zip(marks, new, strict=True))
            self._report(diagnostics.OFFSETS_RECOUNTED, list(+moved), count=moved.total(), how=way.in_words())

    def _tidy(self) -> None:
        changed = {change: Counter[int]() for change in _CHANGES}
        for row, marks in enumerate(self.marks):
            if marks:
                try:
                    self.marks[row], changes = tidying.tidied(self._texts[row], marks)
                except BadCell as problem:
                    self.marks[row] = None
                    self.bad[str(problem)].append(row)
                else:
                    for change, count in changes.items():
                        changed[change][row] = count
        self.cut = changed[tidying.CUT].total()
        for change, rows in changed.items():
            self._report(_CHANGES[change], list(rows), count=rows.total())

    def _report(self, entry: Entry, rows: Any, count: int | None = None, **wording: Any) -> None:
        if len(rows):
            numbers = self.row_numbers[rows]
            self.findings.append(entry(rows=numbers, count=count or len(rows), column=self._label, **wording))
