"""What a page shows while it is busy, when it has nothing to show, and as its outcome in words."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.theme import SEVERITY_ICONS
from modelbuilder.gui.widgets import GRID, PADDING, STRETCH, Action, Icon, Part, button, column, label, named, row
from modelbuilder.gui.workers import Event, JobQueue, OnReply, Reply

_BAR_STEPS = 1000
_VERDICT_ICONS = SEVERITY_ICONS | {
    "success": "mdi6.check-circle-outline",
    "note": "mdi6.trophy-outline",
    "even": "mdi6.scale-balance",
}


class ProgressLine(QWidget):
    """A line of words over a progress bar, hidden until `start`."""

    def __init__(self) -> None:
        super().__init__()
        self.activity = label(look="muted")
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self._parts = row(column(self.activity, self.bar), spacing=2 * GRID)
        self.setLayout(self._parts)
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
        if event["type"] == "progress":
            self.start(event["activity"], event["fraction"])


class JobLine(ProgressLine):
    """A progress line that runs one job at a time, and shows while that lasts. `on_cancel` gives it a button."""

    def __init__(self, session: WindowSession, queue: JobQueue, on_cancel: Action | None = None) -> None:
        super().__init__()
        self.runner = session.runner(self, queue)
        if on_cancel:
            cancel = button("Cancel", self.cancel)
            cancel.clicked.connect(lambda: on_cancel())
            self._parts.addWidget(cancel)

    def run(self, activity: str, kind: str, on_done: OnReply, /, **args: Any) -> None:
        def finish(reply: Reply) -> None:
            self.hide()
            on_done(reply)

        self.start(activity)
        self.runner.ask(kind, finish, self.follow, **args)

    def cancel(self) -> None:
        self.runner.cancel()
        self.hide()


class EmptyState(QWidget):
    """A large icon, a heading and a line of advice, in the middle of the space that content will fill."""

    def __init__(self, icon: str, heading: str, advice: str, *below: Part) -> None:
        super().__init__()
        self.heading, self.advice = label(heading, "heading"), label(advice, "muted")
        for words in (self.heading, self.advice):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        picture = row(STRETCH, Icon(icon, "accent", 6 * GRID), STRETCH)
        self.setLayout(column(STRETCH, picture, self.heading, self.advice, *below, STRETCH, margins=PADDING))


class NoDataNotice(QWidget):
    """Takes up the room of a page's content while there is none, and says so if the data is out of reach."""

    def __init__(self) -> None:
        super().__init__()
        advice = "This page fills in once it can be read. Trained models still work without it."
        self.notice = EmptyState("mdi6.link-variant-off", "The data is out of reach", advice)
        self.setLayout(column(self.notice))

    def refresh(self, has_content: bool, out_of_reach: bool) -> None:
        self.setVisible(not has_content)
        self.notice.setVisible(out_of_reach)


class VerdictPanel(QFrame):
    """A page's outcome in words, which comes before any picture or table."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("look", "panel")
        self._icon = Icon(_VERDICT_ICONS["note"], "note", 4 * GRID)
        self.headline, self.detail = label(look="heading"), label(look="muted")
        words = column(self.headline, self.detail, spacing=2)
        self.setLayout(row(self._icon, words, spacing=2 * GRID, margins=(2 * GRID, 12, 2 * GRID, 12)))

    def say(self, tone: str, headline: str, detail: str) -> None:
        self._icon.change(_VERDICT_ICONS[tone], "note" if tone == "even" else tone)
        self.headline.setText(headline)
        self.detail.setText(detail)
