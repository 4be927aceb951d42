"""What belongs to the whole process and not to the window: hooks, signals and the theme."""

import signal
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QEvent, QLocale, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from modelbuilder import __version__
from modelbuilder.gui import preferences, theme
from modelbuilder.gui.session import Session
from modelbuilder.gui.warmup import warm_up
from modelbuilder.gui.window import MainWindow
from modelbuilder.locations import resource
from modelbuilder.worker import logs
from modelbuilder.worker.failures import diagnose_exception

INTERRUPTED = 130


def open_window(app: QApplication, project: str | None) -> MainWindow:
    app.setApplicationName("Model Builder")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("modelbuilder")
    app.setWindowIcon(QIcon(str(resource("icon.png"))))
    QLocale.setDefault(QLocale(QLocale.Language.English, QLocale.Country.UnitedStates))
    theme.apply_theme(preferences.theme_mode())
    app.styleHints().colorSchemeChanged.connect(lambda: theme.apply_theme(preferences.theme_mode()))

    window = MainWindow()
    logs.log_quietly()
    report_faults(window.session)
    if sys.platform == "darwin":
        app.installEventFilter(_FinderOpens(window))
    _leave_on_interrupt(window)
    window.show()
    if project:
        window.commands.open_path(Path(project).absolute())
    warm_up(window.session)
    return window


def report_faults(session: Session) -> None:
    """Show a bug in a slot or a thread as a card. The signal carries it to the window's thread."""

    def report(error: BaseException | None) -> None:
        if error is not None:
            session.troubled.emit(diagnose_exception(error, "running the window"))

    sys.excepthook = lambda kind, error, frames: report(error)
    threading.excepthook = lambda event: report(event.exc_value)


def _leave_on_interrupt(window: MainWindow) -> None:
    """Ctrl-C in the terminal asks no questions: an unnamed project stays to be recovered."""

    def leave() -> None:
        window.training.stop(lambda: window.file.flush(lambda saved: QApplication.exit(INTERRUPTED)))

    signal.signal(signal.SIGINT, lambda number, frame: QTimer.singleShot(0, window, leave))
    heartbeat = QTimer(window)  # Python handles a signal only while it runs, and an idle window runs none.
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(250)


class _FinderOpens(QObject):
    """macOS sends a double-clicked file as an event, and not as an argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.commands.open_path(Path(event.file()))
            return True
        return False
