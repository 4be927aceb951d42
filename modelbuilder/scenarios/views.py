"""How a tab of the Evaluate page, which is also a section of the report, is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from modelbuilder.project.runs import RunRecord


@dataclass(frozen=True)
class ViewKind:
    name: str
    title: str
    slow: bool = False  # It runs the model again and again, on the data file's rows.
    savable: bool = False  # Its rows can be saved as a file.
    sets_threshold: bool = False  # It holds the slider that sets the threshold.
    clickable: bool = True  # Its marks have rows behind them.
    applies: Callable[["RunRecord"], bool] = lambda run: True  # Whether it has something to say about a run.


SUMMARY = ViewKind("summary", "Summary", clickable=False)
