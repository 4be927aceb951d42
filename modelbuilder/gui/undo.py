"""The steps that Undo and Redo walk through. No Qt here."""

from collections.abc import Callable
from dataclasses import dataclass

from modelbuilder.project.settings import Settings


@dataclass(frozen=True)
class Effect:
    """How to take back, and to repeat, a change to something other than the settings."""

    undo: Callable[[], object]
    redo: Callable[[], object]
    possible: Callable[[], bool] = lambda: True  # What it needs, such as a run, may have been deleted since.


# A deletion is a step too, so that Undo says that it is final and does not reach past it unnoticed.
FINAL = Effect(lambda: None, lambda: None, lambda: False)


@dataclass(frozen=True)
class Edit:
    title: str
    before: Settings
    after: Settings
    effect: Effect | None = None

    @property
    def possible(self) -> bool:
        return self.effect is None or self.effect.possible()
