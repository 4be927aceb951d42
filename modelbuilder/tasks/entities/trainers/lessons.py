"""Cuts labelled texts into the windows that an encoder learns from."""

from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.runtime.windows import Window, WindowCutter
from modelbuilder.tasks.entities.predictor.tokens import by_text, piece_tokens
from modelbuilder.tasks.entities.trainers.examples import Examples
from modelbuilder.trainers.contract import TrialControl, check_stop

_TEXTS_AT_ONCE = 64
_EMPTY_SHARE, _LEAST_CHANCE = 0.5, 0.1


@dataclass(frozen=True)
class Lesson:
    """A window, whose `text` is its row. Each piece in it has its token's place among the ids, a slot and a tag."""

    window: Window
    places: np.ndarray
    slots: np.ndarray
    tags: np.ndarray


class Lessons:
    """The lessons of some rows, in order. Others refer to a lesson by its place in `each`."""

    def __init__(self, examples: Examples, rows: list[int], cutter: WindowCutter, control: TrialControl) -> None:
        self.each: list[Lesson] = []
        for first in range(0, len(rows), _TEXTS_AT_ONCE):
            batch = rows[first : first + _TEXTS_AT_ONCE]
            windows = cutter.cut([examples.texts[row] for row in batch])
            for text, places in by_text(windows).items():
                check_stop(control)
                self._add(examples, batch[text], [windows[at] for at in places])
        self.rows = np.array([lesson.window.text for lesson in self.each])
        self.lengths = np.array([len(lesson.window.ids) for lesson in self.each])
        self._has_entity = np.array([lesson.tags.any() for lesson in self.each])

    def of(self, rows: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(self.rows, rows))

    def chances(self, lessons: np.ndarray) -> np.ndarray:
        """Return each one's chance to be in an epoch. Those without an entity teach little, so they take turns."""
        has_entity = self._has_entity[lessons]
        chance = _EMPTY_SHARE * has_entity.sum() / max(1, np.count_nonzero(~has_entity))
        return np.where(has_entity, 1.0, np.clip(chance, _LEAST_CHANCE, 1.0))

    def _add(self, examples: Examples, row: int, windows: list[Window]) -> None:
        (tokens, slots), tags = piece_tokens(examples.pieces(row), windows), examples.tags(row)
        for window in windows:
            inside = slice(*tokens.searchsorted([window.start, window.start + len(window.offsets)]))
            places = window.first + tokens[inside] - window.start
            self.each.append(Lesson(replace(window, text=row), places, slots[inside], tags[inside]))
