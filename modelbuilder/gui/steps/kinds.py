"""The kinds of step that the list offers."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QDialog, QWidget

from modelbuilder.gui.services import Services
from modelbuilder.gui.steps.append import AppendDialog
from modelbuilder.gui.steps.formula_dialogs import ComputeDialog, FilterDialog
from modelbuilder.gui.steps.join_dialog import JoinDialog


class StepKind(NamedTuple):
    title: str  # On the button that adds one. Empty for a kind that is added elsewhere.
    icon: str
    # It is given the place of the step to edit, or None to add one, and changes the settings itself.
    dialog: Callable[[QWidget, Services, int | None], QDialog]


KINDS: dict[str, StepKind] = {
    "compute": StepKind("Calculated column…", "mdi6.function-variant", ComputeDialog),
    "filter": StepKind("Filter…", "mdi6.filter-outline", FilterDialog),
    "join": StepKind("Join a table…", "mdi6.table-plus", JoinDialog),
    "append": StepKind("Add rows…", "mdi6.table-row-plus-after", AppendDialog),
}
