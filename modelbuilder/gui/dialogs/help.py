"""The Help menu's dialogs."""

from PySide6.QtWidgets import QApplication, QGridLayout, QWidget

from modelbuilder import __version__
from modelbuilder.gui.dialogs.question import Dialog, ask
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, STRETCH, Icon, add, button, column, label, scrolling
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.states import JobLine
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import DoctorCheck, DoctorResult
from modelbuilder.worker.logs import details


class DoctorDialog(Dialog):
    def __init__(self, parent: QWidget, session: WindowSession) -> None:
        super().__init__(parent, "Check this computer", 80 * GRID)
        self.checks: list[DoctorCheck] = []
        self._busy, self._cards, self._grid = JobLine(session, JobQueue.FRESH), Cards(session), QGridLayout()
        self._grid.setSpacing(12)
        self._grid.setColumnStretch(2, 1)
        scroller = scrolling(column(self._busy, self._grid, self._cards, STRETCH, spacing=2 * GRID))
        scroller.setMinimumHeight(40 * GRID)
        self.body.addWidget(scroller, 1)
        add(self.buttons, button("Copy details", self._copy), button("Close", self.accept, look="primary"))

        self._busy.run("Trying each trainer, the GPU, the model cache and the disk", "doctor.check", self._show)
        self.finished.connect(self._busy.cancel)

    def _show(self, reply: Reply) -> None:
        self.checks = result.checks if (result := reply.result(DoctorResult)) else []
        for place, check in enumerate(self.checks):
            mark = ("mdi6.check-circle", "success") if check.ok else ("mdi6.alert-outline", "warning")
            name = label(check.name, "strong", wrap=False)
            name.setAccessibleDescription("Works" if check.ok else "Has a problem")
            for section, part in enumerate((Icon(*mark), name, label(check.detail, "muted"))):
                self._grid.addWidget(part, place, section)
        self._cards.show_diagnostics(reply.diagnostics)

    def _copy(self) -> None:
        lines = [f"{check.name}: {check.detail}" for check in self.checks]
        QApplication.clipboard().setText("\n".join([details(), *lines]))


def show_about(parent: QWidget) -> None:
    text = (
        "From a spreadsheet to a trained, understood, exported model. Your data stays on this computer.\n\n"
        "Free software under the MIT licence. It uses Qt through PySide6, under the LGPL 3, and Material Design "
        "Icons, under the Apache License 2.0."
    )
    ask(parent, f"Model Builder {__version__}", text, {}, cancel="Close")
