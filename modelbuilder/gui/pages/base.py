"""What every page has: a title, a line that says what it is for, a body, and one primary button."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QWidget

from modelbuilder.gui.fix_targets import FixTarget, RunData
from modelbuilder.gui.model_in_use import in_use
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import GRID, RIGHT, Action, ElidedLabel, button, column, frame, label, row, scrolling
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.project.runs import RunRecord
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import SCENARIOS

MARGIN = 4 * GRID


class Page(QWidget):
    """A step's page, made anew for each project. A subclass puts `cards` and its own parts into `body`, once."""

    def __init__(self, services: Services, title: str, purpose: str, about: FixTarget | None = None) -> None:
        super().__init__()
        self.session = session = services.session
        self.data, self.project_file = services.data, services.file
        self.setAccessibleName(title)
        self.purpose = label(purpose, "muted")
        self.tools = row()  # Beside the title, for secondary buttons.
        self.cards = Cards(session, about=about)
        self.body = column(spacing=2 * GRID, margins=(MARGIN, 0, MARGIN, 2 * GRID))
        self.hint = label(look="muted")  # Beside the primary button.
        self.hint.setAlignment(RIGHT)
        self.back = button("Back", self._go_back, "mdi6.chevron-left")
        self.primary = button("Next", lambda: self._primary_action(), look="primary")
        self.secondary = row()  # Just before the primary button.
        self._primary_action: Action = session.advance

        words = column(label(title, "title"), self.purpose, spacing=2)
        header = row(words, self.tools, spacing=2 * GRID, grow=words, margins=(MARGIN, 2 * GRID + 4, MARGIN, 2 * GRID))
        parts = self.back, self.hint, self.secondary, self.primary
        self._footer = row(*parts, spacing=2 * GRID, grow=self.hint, margins=(MARGIN, 12, MARGIN, 12))
        self.scroller = scrolling(self.body)
        self.sections = column(header, self.scroller, frame(self._footer, "footer"), spacing=0)
        self.setLayout(self.sections)
        session.changed.connect(self._refresh_if_shown)

    def refresh(self) -> None:
        """Show the state. This is called when the page comes into view, and on every change while it is in view."""

    def take_drop(self, path: Path) -> bool:
        """Use a file that was dropped on the window. Return False to have it become the project's data."""
        return False

    def set_primary(self, text: str, action: Action | None = None, enabled: bool = True) -> None:
        """Set the primary button. With no action, it marks the step done and opens the next."""
        self.primary.setText(text)
        self.primary.setEnabled(enabled)
        self._primary_action = action or self.session.advance

    def unfold_button(self, text: str, key: str) -> QPushButton:
        """Return a button that shows or hides further settings. `state.view` remembers which, under `key`."""
        made = button(text, self.refresh, "mdi6.tune-variant", toggles=True)
        made.toggled.connect(lambda unfolded: self.session.remember(key, unfolded))
        return made

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.refresh()

    def _refresh_if_shown(self) -> None:
        if self.isVisible():
            self.refresh()

    def _go_back(self) -> None:
        state = self.session.state
        if state.step and (previous := state.step.neighbour(-1)):
            self.session.go_to(state.nearest_open(previous))


class ResultPage(Page):
    """A page about the model in use, which its footer names."""

    def __init__(self, services: Services, title: str, purpose: str) -> None:
        super().__init__(services, title, purpose, RunData(services.session))
        self.model_in_use = ElidedLabel("muted")
        self._footer.insertWidget(1, self.model_in_use, 1)
        self.update_data = button(
            "Update with new data…", lambda: self.session.action_wanted.emit("update"), "mdi6.update", "quiet"
        )
        self.secondary.addWidget(self.update_data)

    def refresh(self) -> None:
        if run := self.session.state.run:
            self.model_in_use.show_text(in_use(run))
            self.update_data.setVisible(SCENARIOS[run.scenario].takes("append") and not self.session.state.training)
            self.show_run(run, SCENARIOS[run.scenario])

    def show_run(self, run: RunRecord, scenario: Scenario) -> None:
        raise NotImplementedError
