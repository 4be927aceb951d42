"""The steps down the left side, each marked done, current, stale or locked."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from modelbuilder.gui import theme
from modelbuilder.gui.session import Session
from modelbuilder.gui.state import Status, Step
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, ElidedLabel, Logo, button, column, label, row

_MARKS = {
    Status.DONE: ("mdi6.check-circle", "success", "Done"),
    Status.STALE: ("mdi6.update", "warning", "Out of date: the data or settings have changed"),
    Status.LOCKED: ("mdi6.lock-outline", "faint", ""),
}


class Rail(QFrame):
    def __init__(self, session: Session, show_history: Callable[[], object], go_home: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("rail")
        self.setAccessibleName("Steps")
        self.setFixedWidth(25 * GRID)
        self.name, self.saved = ElidedLabel("strong"), label(look="small", wrap=False)
        self.steps = {step: _entry(step.value, partial(self._open, step)) for step in Step}
        for entry in self.steps.values():
            entry.setCheckable(True)
        self.history = _entry("History", show_history, "mdi6.history")
        home = _entry("Close project", go_home, "mdi6.home-outline")

        heading = row(Logo(4 * GRID), column(self.name, self.saved, spacing=0), spacing=10)
        heading.setContentsMargins(GRID, GRID, 0, 2 * GRID)
        layout = column(heading, *self.steps.values(), STRETCH, self.history, home, spacing=2)
        layout.setContentsMargins(12, 2 * GRID, 12, 12)
        self.setLayout(layout)

    def refresh(self, name: str, saved: str, training: bool) -> None:
        state = self._session.state
        self.name.show_text(name)
        self.saved.setText(saved)
        self.history.setEnabled(bool(state.runs))
        for number, (step, entry) in enumerate(self.steps.items(), 1):
            status, current = state.status(step), step is state.step
            icon, tone, words = _MARKS.get(status, (f"mdi6.numeric-{number}-circle-outline", "muted", "To do"))
            if training and step is Step.TRAIN:
                icon, tone, words = "mdi6.progress-clock", "accent", "Training"
            elif current and status is Status.READY:
                icon, tone = f"mdi6.numeric-{number}-circle", "accent"
            theme.set_icon(entry, icon, tone)
            entry.setChecked(current)
            entry.setEnabled(status is not Status.LOCKED)
            entry.setToolTip(state.lock_reason(step) or words)
            entry.setAccessibleName(f"Step {number}, {step}")
            entry.setAccessibleDescription(entry.toolTip())

    def _open(self, step: Step) -> None:
        self._session.go_to(step)


def _entry(text: str, action: Callable[[], object], icon: str | None = None) -> QPushButton:
    entry = button(f" {text}", action, icon, "step")
    entry.setIconSize(QSize(20, 20))
    entry.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return entry
