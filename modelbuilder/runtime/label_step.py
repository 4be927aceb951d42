"""The step that gathers a row's labels from several columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .parsing.cells import means_missing
from .parsing.folding import folded
from .parsing.label_sets import LabelSplitter, label_set
from .parsing.numerals import unguarded
from .parsing.truths import TRUTHS
from .step_values import Values

NO, YES, BLANK, UNREADABLE = range(4)
_TICKS = TRUTHS | dict.fromkeys(("x", "1.0", "1,0", "checked", "selected", "☑"), True)
_TICKS |= dict.fromkeys(("0.0", "0,0", "unchecked", "not checked", "not selected", "☐"), False)


def tick_of(text: str, column: str) -> int:
    """Return what a cell of a label's own column says. Survey tools tick it by repeating the column's name."""
    word = folded(unguarded(text))
    if word in _TICKS:
        return YES if _TICKS[word] else NO
    return YES if word == folded(column) else BLANK if means_missing(word) else UNREADABLE


class LabelStep:
    """Either each column is a label and holds a yes or a no, or the columns hold the "names" of labels.

    A blank is a no in the columns that are "only_ticked", unless the whole row is blank. Any other blank leaves its
    row unlabelled, unless "blank_is_none".
    """

    def __init__(self, fields: Mapping[str, Any]) -> None:
        (self._name,), self._hold_names = fields["makes"], bool(fields["names"])
        self._only_ticked, self._blank_is_none = set(fields["only_ticked"]), bool(fields["blank_is_none"])
        self._split = LabelSplitter(fields["mark"], fields["known"])  # For a cell that has several names.

    def run(self, columns: Mapping[str, Values], rows: int) -> dict[str, Values]:
        cells = {name: each.array.tolist() for name, each in columns.items()}
        if self._hold_names:
            return {self._name: Values("text", self.from_names(list(cells.values())))}
        ticks = np.empty((rows, len(cells)), np.int8)
        for place, (name, texts) in enumerate(cells.items()):
            known = {text: tick_of(text, name) for text in set(texts)}
            ticks[:, place] = [known[text] for text in texts]
        return {self._name: Values("text", self.from_ticks(ticks, list(cells)))}

    def from_names(self, columns: list[list[str]]) -> np.ndarray:
        def gathered(cells: tuple[str, ...]) -> str:
            filled = [cell for cell in cells if not means_missing(cell)]
            names = {name for cell in filled for name in self._split(cell) or ()}
            return label_set(names) if filled or self._blank_is_none else ""

        return np.array(list(map(gathered, zip(*columns, strict=True))), object)

    def from_ticks(self, ticks: np.ndarray, names: list[str]) -> np.ndarray:
        unlabelled = (ticks == UNREADABLE).any(axis=1) | (self.blank_rows(ticks, names) & (not self._blank_is_none))
        labels = np.array(names, object)
        return np.array(
            ["" if skip else label_set(labels[row]) for row, skip in zip(ticks == YES, unlabelled, strict=True)], object
        )

    def blank_rows(self, ticks: np.ndarray, names: list[str]) -> np.ndarray:
        """Mark the rows whose blanks could mean either no or not labelled."""
        blank = ticks == BLANK
        return blank.all(axis=1) | blank[:, [name not in self._only_ticked for name in names]].any(axis=1)
