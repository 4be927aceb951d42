"""The steps down the left side, each marked done, current, stale or locked."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy

from modelbuilder.gui import theme
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.state import Step, StepStatus
from modelbuilder.gui.widgets import GRID, STRETCH, Action, ElidedLabel, Icon, button, column, label, row

_MARKS = {
    StepStatus.DONE: ("mdi6.check-circle", "success", "Done"),
    StepStatus.STALE: ("mdi6.update", "warning", "Out of date: the data or settings have changed"),
    StepStatus.LOCKED: ("mdi6.lock-outline", "faint", ""),
}


class StepRail(QFrame):
    def __init__(self, session: WindowSession, show_history: Action, go_home: Action) -> None:
        super().__init__()
        self._session = session
        self.setObjectName("rail")
        self.setAccessibleName("Steps")
        self.setFixedWidth(25 * GRID)
        self.name, self.saved = ElidedLabel("strong"), label(look="small", wrap=False)
        self.steps = {step: _entry(step.value, partial(session.go_to, step)) for step in Step}
        self.history = _entry("History", show_history, "mdi6.history")
        home = _entry("Close project", go_home, "mdi6.home-outline")

        project = column(self.name, self.saved, spacing=0)
        heading = row(Icon(theme.LOGO, size=4 * GRID), project, spacing=10, margins=(GRID, GRID, 0, 2 * GRID))
        entries = *self.steps.values(), STRETCH, self.history, home
        self.setLayout(column(heading, *entries, spacing=2, margins=(12, 2 * GRID, 12, 12)))

    def refresh(self, name: str, saved: str) -> None:
        state = self._session.state
        self.name.show_text(name)
        self.saved.setText(saved)
        self.history.setEnabled(bool(state.runs))
        for number, (step, entry) in enumerate(self.steps.items(), 1):
            status, current = state.status(step), step is state.step
            icon, tone, words = _MARKS.get(status, (f"mdi6.numeric-{number}-circle-outline", "muted", "To do"))
            if state.training and step is Step.TRAIN:
                icon, tone, words = "mdi6.progress-clock", "accent", "Training"
            elif current and status is StepStatus.READY:
                icon, tone = f"mdi6.numeric-{number}-circle", "accent"
            theme.set_icon(entry, icon, tone)
            entry.setChecked(current)
            entry.setEnabled(status is not StepStatus.LOCKED)
            entry.setToolTip(state.lock_reason(step) or words)
            entry.setAccessibleName(f"Step {number}, {step}")
            entry.setAccessibleDescription(entry.toolTip())


def _entry(text: str, action: Action, icon: str | None = None) -> QPushButton:
    entry = button(f" {text}", action, icon, "step", toggles=icon is None)
    entry.setIconSize(QSize(20, 20))
    entry.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return entry
