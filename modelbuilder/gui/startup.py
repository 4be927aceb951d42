"""Opens the window, and sets up what belongs to the whole process: hooks, signals and the theme."""

import ctypes
import signal
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QEvent, QLocale, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from modelbuilder import __version__
from modelbuilder.diagnostics import Error
from modelbuilder.gui import preferences, theme
from modelbuilder.gui.collecting import collect_garbage_on_the_thread_of
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.warmup import warm_up
from modelbuilder.gui.window import MainWindow
from modelbuilder.project.path_problems import full_path
from modelbuilder.worker import logs
from modelbuilder.worker.failures import diagnose_exception

INTERRUPTED = 130


class Application(QApplication):
    """The Qt application, which passes on the files that macOS asks it to open."""

    file_opened = Signal(object)  # A Path. macOS sends a double-clicked file as an event, and not as an argument.

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def open_window(app: Application, project: str | None) -> MainWindow:
    collect_garbage_on_the_thread_of(app)
    app.setApplicationName("Model Builder")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("modelbuilder")
    if sys.platform == "win32":  # Else the taskbar files the window under Python, with Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("ModelBuilder.ModelBuilder")
    app.setWindowIcon(theme.icon(theme.LOGO))
    QLocale.setDefault(QLocale(QLocale.Language.English, QLocale.Country.UnitedStates))
    _follow_theme()
    app.styleHints().colorSchemeChanged.connect(lambda: QTimer.singleShot(0, _follow_theme))

    window = MainWindow()
    logs.log_quietly()
    report_faults(window.session)
    app.file_opened.connect(window.commands.open_path)
    _leave_on_interrupt(window)
    window.show()
    if project:
        try:
            window.commands.open_path(full_path(project))
        except Error as error:
            window.session.problems_found.emit(error.diagnostics)
    warm_up(window.session)
    return window


def _follow_theme() -> None:
    theme.apply_theme(preferences.theme_mode())


def report_faults(session: WindowSession) -> None:
    """Show a bug in a slot or a thread as a card. The signal carries it to the window's thread."""

    def report(error: BaseException | None) -> None:
        if error is not None:
            session.problems_found.emit(diagnose_exception(error, "running the window"))

    sys.excepthook = lambda kind, error, frames: report(error)
    threading.excepthook = lambda event: report(event.exc_value)


def _leave_on_interrupt(window: MainWindow) -> None:
    """Make Ctrl-C in the terminal quit without questions. An unnamed project stays, to be recovered."""

    def leave() -> None:
        window.training.stop(lambda: window.file.flush(lambda saved: QApplication.exit(INTERRUPTED)))

    signal.signal(signal.SIGINT, lambda number, frame: QTimer.singleShot(0, window, leave))
    heartbeat = QTimer(window)  # Python handles a signal only while it runs, and an idle window runs none.
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(250)
