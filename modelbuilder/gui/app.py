"""Opens the window. Qt is imported late, so that a machine without a display gets a message and not an abort."""

import os
import sys

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.window import DISPLAY_UNUSABLE, NO_DISPLAY
from modelbuilder.worker import logs


def main(project: str | None) -> int:
    """Run the wizard until it is closed, and return the exit status. `project` may also be data or an .mbconfig."""
    if not _has_display():
        return _refuse(NO_DISPLAY())
    try:
        from PySide6 import QtCore, QtWidgets
    except ImportError as error:
        return _refuse(DISPLAY_UNUSABLE(reason=error))

    def while_starting(kind: QtCore.QtMsgType, context: object, message: str) -> None:
        logs.write(message)
        if kind == QtCore.QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns.
            reason = "it does not answer, or a library such as libxcb-cursor0 is missing"
            os._exit(_refuse(DISPLAY_UNUSABLE(reason=reason)))

    QtCore.qInstallMessageHandler(while_starting)
    app = QtWidgets.QApplication(sys.argv[:1])
    QtCore.qInstallMessageHandler(lambda *_: None)  # Qt's warnings can quote what is on screen, so none is logged.

    from modelbuilder.gui.startup import open_window

    window = open_window(app, project)
    status = app.exec()
    window.session.workers.close()
    return status


def _has_display() -> bool:
    if sys.platform in ("win32", "darwin"):
        return True
    needs_none = not os.environ.get("QT_QPA_PLATFORM", "xcb").startswith(("xcb", "wayland"))
    return needs_none or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))


def _refuse(problem: Diagnostic) -> int:
    print(f"{problem.severity}[{problem.code}]: {problem.message}\n{problem.help}", file=sys.stderr, flush=True)
    return 1
