"""The labels that the user gave in the project. They are in `Settings`, so each run records those that it used."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from modelbuilder.presentation.wording import counted

# "accepted" is a label that was suggested. "kept" is a doubtful one that the user stands by.
How = Literal["typed", "accepted", "kept"]
# How a column's cells are compared. A "counter" numbers the rows, and may number them anew after sorting.
KeyKind = Literal["number", "date", "text", "counter"]
_ROW_NAME = r"[0-9a-f]{1,16}\.[0-9a-f]{1,8}\.[0-9]{1,12}"


class GivenLabel(BaseModel, frozen=True, extra="forbid"):
    row: str = Field(pattern=f"^{_ROW_NAME} {_ROW_NAME}$")  # It finds the row by its cells, wherever that has moved.
    label: str
    how: How = "typed"
    hard: bool = False  # The row was offered because a model was unsure of it.


class LabelBatch(BaseModel, frozen=True, extra="forbid"):
    """The labels of one file, or of one sitting in the window. A later batch overrules an earlier one."""

    column: str  # It is added to the data if the file lacks it, even by a batch with no labels.
    key_columns: dict[str, KeyKind] = {}  # Those that the rows' keys were made from.
    numbers: bool = False  # The labels are numbers as programs write them.
    labels: list[GivenLabel] = []


def labels_in_words(batches: Sequence[LabelBatch]) -> str:
    """Return how many labels the project holds, or nothing if it holds none."""
    rows = {(batch.column, each.row) for batch in batches for each in batch.labels}
    return f"{counted(len(rows), 'row')} labelled in the project" if rows else ""
