"""What the checks measured about rows that depend on each other."""

from typing import Any, Literal

from pydantic import BaseModel

# Rows that share a column's value; near twins, with no such column; drift along a column; drift along the rows.
DependenceKind = Literal["groups", "twins", "time", "order"]


class Suspect(BaseModel):
    """A way in which rows might depend on each other."""

    kind: DependenceKind
    column: str | None = None


class Dependence(Suspect):
    """A suspect under whose split a quick model scored clearly worse than under a random one."""

    units: int  # The groups, the sets of twins, or the different moments.
    measure: Literal["accuracy", "auc", "mae"]
    random_score: float
    cautious_score: float
    cautious: bool  # Whether validation takes the cautious split. If not, the user chose another.

    @property
    def is_drift(self) -> bool:
        return self.kind in ("time", "order")


class Answer(BaseModel):
    label: str
    figure: str = ""  # What a quick model gets for such rows, in words, if that was measured.
    remark: str  # What else the answer changes, if anything.
    chosen: bool
    patch: dict[str, Any]  # For `Settings.patched`.


class Question(BaseModel):
    """Only the user knows which rows the model will meet. The cautious answer comes first."""

    text: str
    reason: str
    answers: list[Answer]
