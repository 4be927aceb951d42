"""Opens the window. Qt is imported late, so that a machine without a display gets a message and not an abort."""

import os
import sys

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.general import NO_STATE_FOLDER
from modelbuilder.diagnostics.catalogue.window import DISPLAY_UNUSABLE, NO_DISPLAY
from modelbuilder.diagnostics.render import render
from modelbuilder.locations import NoStateFolderError, user_folder
from modelbuilder.worker import logs


def main(project: str | None) -> int:
    """Run the wizard until it is closed, and return the exit status. `project` may also be data or an .mbconfig."""
    if problem := missing_display():
        return _refuse(problem)
    try:
        user_folder("window")
    except NoStateFolderError as error:  # It would have nowhere to keep an unnamed project.
        return _refuse(NO_STATE_FOLDER(path=error.filename))
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401 (it loads the display's libraries)
    except ImportError as error:
        return _refuse(DISPLAY_UNUSABLE(reason=error))
    from modelbuilder.gui.startup import Application, open_window

    def while_starting(kind: QtCore.QtMsgType, context: object, message: str) -> None:
        logs.write(message)
        if kind == QtCore.QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns.
            reason = "it does not answer, or a library such as libxcb-cursor0 is missing"
            os._exit(_refuse(DISPLAY_UNUSABLE(reason=reason)))

    QtCore.qInstallMessageHandler(while_starting)
    app = Application(sys.argv)  # On macOS, a file that Qt does not see here is opened twice.
    QtCore.qInstallMessageHandler(lambda *_: None)  # Qt's warnings can quote what is on screen, so none is logged.
    window = open_window(app, project)
    status = app.exec()
    window.session.workers.close()
    return status


def missing_display() -> Diagnostic | None:
    plugin = os.environ.get("QT_QPA_PLATFORM") or "xcb"
    needs_one = sys.platform not in ("win32", "darwin") and plugin.startswith(("xcb", "wayland"))
    return NO_DISPLAY() if needs_one and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")) else None


def _refuse(problem: Diagnostic) -> int:
    print(render(problem), file=sys.stderr, flush=True)
    return 1
