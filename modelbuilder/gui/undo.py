"""The steps that Undo and Redo walk through. This module does not use Qt."""

from collections.abc import Callable
from typing import Any, NamedTuple

from modelbuilder.project.settings import Settings


class SideEffect(NamedTuple):
    """A change to something other than the settings. Undo calls `use` with the old value, and Redo with the new."""

    use: Callable[[Any], object]
    old: Any
    new: Any
    possible: Callable[[], object] = lambda: True  # What it needs, such as a run, may have been deleted since.


# A deletion is a step too, so that Undo says that it is final and does not reach past it unnoticed.
IRREVERSIBLE = SideEffect(lambda value: None, None, None, possible=lambda: False)


class UndoStep(NamedTuple):
    title: str
    before: Settings
    after: Settings
    effect: SideEffect | None = None

    @property
    def possible(self) -> bool:
        return self.effect is None or bool(self.effect.possible())
