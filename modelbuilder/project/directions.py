"""Rules of direction: as a column rises, and all else stays, the prediction may move only one way."""

from collections.abc import Iterable

from pydantic import BaseModel

from modelbuilder.project.source import Direction


class DirectionRule(BaseModel, frozen=True):
    column: str
    direction: Direction
    about: str | None = None  # The class whose probability it holds for. None: the label is a number.

    @property
    def sign(self) -> int:
        return 1 if self.direction == "increasing" else -1

    def as_before(self, earlier: Iterable["DirectionRule"]) -> "DirectionRule":
        """Return the rule with the class that it had in an earlier run, or a new class of interest would reverse it."""
        return next((each for each in earlier if (each.column, each.sign) == (self.column, self.sign)), self)

    def in_words(self) -> str:
        outcome = "the prediction" if self.about is None else f'the probability of "{self.about}"'
        return f'A higher "{self.column}" never {"lowers" if self.sign > 0 else "raises"} {outcome}'
