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
    compute: str = ""  # The function that makes its `View`, as "module:function", unless the window draws it.
    slow: bool = False  # It runs the model again and again, on the data file's rows.
    listed_rows: str | None = None  # If its rows can be saved as a file: the function that gives its `ListedRows`.
    action: tuple[str, str] | None = None  # A button that acts on it: its words, and an action as a `Fix` names it.
    sets_threshold: bool = False  # It holds the slider that sets the threshold, and the form for the costs.
    sets_label_threshold: bool = False  # It holds the slider for the threshold of the label that is chosen.
    sets_review: bool = False  # It holds the fields that say which rows go to review.
    sets_confidence: bool = False  # Its view has `boxes`, which the window judges at its slider's confidence.
    corrects_spans: bool = False  # Its view has `filters`, and `texts` whose marks can be corrected.
    ranks_columns: bool = False  # Its view has a `ranking`.
    clickable: bool = True  # Its marks have rows behind them.
    applies: Callable[["RunRecord"], bool] = lambda run: True  # Whether it has something to say about a run.
    reported: Callable[["RunRecord"], bool] = lambda run: True  # Whether the report has it too.

    @property
    def savable(self) -> bool:
        return self.listed_rows is not None


SUMMARY = ViewKind("summary", "Can I trust this?", "modelbuilder.analysis.summary:summary", clickable=False)
