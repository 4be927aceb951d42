"""What a page shows while it is busy, or has nothing to show."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from modelbuilder.gui.bridge import Event
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, Glyph, Part, button, column, label, row

_BAR_STEPS = 1000
_VERDICT_ICONS = {
    "success": "mdi6.check-circle-outline",
    "warning": "mdi6.alert-outline",
    "error": "mdi6.alert-octagon-outline",
    "note": "mdi6.trophy-outline",
}


class Busy(QWidget):
    """A line of words over a progress bar, hidden until `start`."""

    def __init__(self, cancel: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.activity = label(look="muted")
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.bar.setAccessibleName("Progress")
        layout = row(column(self.activity, self.bar), spacing=2 * GRID)
        if cancel:
            layout.addWidget(button("Cancel", cancel))
        self.setLayout(layout)
        self.hide()

    def start(self, activity: str, fraction: float | None = None) -> None:
        self.activity.setText(activity[:1].upper() + activity[1:])
        self.bar.setMaximum(0 if fraction is None else _BAR_STEPS)
        self.bar.setValue(round(min(fraction or 0, 1) * _BAR_STEPS))
        self.show()

    def track(self, busy: bool, activity: str, progress: Event | None) -> None:
        """Show a job's latest progress, or `activity` until there is some."""
        if not busy:
            self.hide()
        elif progress:
            self.follow(progress)
        else:
            self.start(activity)

    def follow(self, event: Event) -> None:
        """Can serve as a job's `on_event`."""
        if event["type"] == "progress":
            self.start(event["activity"], event["fraction"])


class Empty(QWidget):
    """A large icon, a heading and a line of advice, in the middle of the space that content will fill."""

    def __init__(self, icon: str, heading: str, advice: str, *below: Part) -> None:
        super().__init__()
        self.heading, self.advice = label(heading, "heading"), label(advice, "muted")
        for words in (self.heading, self.advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        glyph = row(STRETCH, Glyph(icon, "accent", 6 * GRID), STRETCH)
        layout = column(STRETCH, glyph, self.heading, self.advice, *below, STRETCH)
        layout.setContentsMargins(2 * GRID, 2 * GRID, 2 * GRID, 2 * GRID)
        self.setLayout(layout)


class Unread(QWidget):
    """Takes up the room of a page's content while there is none, and says so if the data is out of reach."""

    def __init__(self) -> None:
        super().__init__()
        advice = "This page fills in once it can be read. Trained models still work without it."
        self.notice = Empty("mdi6.link-variant-off", "The data is out of reach", advice)
        self.setLayout(column(self.notice))

    def refresh(self, has_content: bool, out_of_reach: bool) -> None:
        self.setVisible(not has_content)
        self.notice.setVisible(out_of_reach)


class Verdict(QFrame):
    """The answer in words, ahead of any picture or table."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("look", "panel")
        self._glyph = Glyph(_VERDICT_ICONS["note"], "note", 4 * GRID)
        self.headline, self.detail = label(look="heading"), label(look="muted")
        layout = row(self._glyph, column(self.headline, self.detail, spacing=2), spacing=2 * GRID)
        layout.setContentsMargins(2 * GRID, 12, 2 * GRID, 12)
        self.setLayout(layout)

    def say(self, tone: str, headline: str, detail: str) -> None:
        self._glyph.change(_VERDICT_ICONS[tone], tone)
        self.headline.setText(headline)
        self.detail.setText(detail)
