"""The main window: the step rail beside a stack of pages."""

import pkgutil

from PySide6.QtCore import QByteArray, QEvent, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from modelbuilder.diagnostics import Fix
from modelbuilder.gui import files, preferences
from modelbuilder.gui.boxing.dialog import BoxingDialog
from modelbuilder.gui.boxing.saving import save_boxes
from modelbuilder.gui.labelling.column_choice import ColumnToLabel
from modelbuilder.gui.labelling.dialog import LabellingDialog
from modelbuilder.gui.labelling.rename import RenameDialog
from modelbuilder.gui.labelling.saving import save_labelled_table
from modelbuilder.gui.menus import Menus
from modelbuilder.gui.pages import PAGES
from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.pages.start import StartPage
from modelbuilder.gui.project_commands import ProjectCommands
from modelbuilder.gui.services import Services
from modelbuilder.gui.spans.dialog import MarkingDialog
from modelbuilder.gui.state import Step
from modelbuilder.gui.steps.step_list import StepList
from modelbuilder.gui.tab_order import tab_in_reading_order
from modelbuilder.gui.updating import Updater
from modelbuilder.gui.widgets import Action, column, group, row, single_shot
from modelbuilder.gui.widgets.notices import Banner, ProblemPanel, Toast
from modelbuilder.gui.widgets.rail import StepRail
from modelbuilder.gui.workers import JobQueue
from modelbuilder.scenarios.simple import WHOLE_MODEL_VIEW

_RESULT_STEPS = (Step.EVALUATE, Step.USE, Step.EXPORT)
_BUILD_AHEAD_MILLISECONDS = 500


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._services = services = Services(self)
        self.session = session = services.session
        self.file, self.data = services.file, services.data
        self.training, self.sources = services.training, services.sources
        self.commands, self.updater = ProjectCommands(self, services), Updater(self, services)

        self.rail = StepRail(session, self.show_history, self.commands.close)
        self.banner, self.problems = Banner(session), ProblemPanel(session)
        self.start_page = StartPage(session, self.commands, self.file)
        self._pages: dict[Step, Page] = {}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.start_page)
        pages = column(self.banner, self.problems, self._stack, spacing=0, grow=self._stack)
        self.setCentralWidget(group(row(self.rail, pages, spacing=0)))
        self.toast = Toast(self)
        self._menus = Menus(self)
        self._may_close = False
        self._ahead = single_shot(self, _BUILD_AHEAD_MILLISECONDS, self._build_ahead)
        self._ahead.start()

        session.replaced.connect(self._forget_project)
        session.changed.connect(self._refresh)
        session.problems_found.connect(self.problems.add)
        session.announced.connect(self.toast.announce)
        session.action_wanted.connect(self._do_action)
        self.file.changed.connect(self._refresh_rail)
        self.setAcceptDrops(True)
        self.setMinimumSize(900, 500)
        geometry = preferences.store().value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(self.screen().availableSize().boundedTo(QSize(1280, 800)))
        self._refresh()

    @property
    def page(self) -> Page | None:
        step = self.session.state.step
        return self._pages.get(step) if step else None

    def press_primary(self) -> None:
        if self.page:
            self.page.primary.setFocus()  # So that a field being edited takes effect first.
            self.page.primary.click()

    def show_history(self) -> None:
        from modelbuilder.gui.dialogs.history import HistoryDialog

        HistoryDialog(self, self._services).open()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._may_close or (self.session.state.project is None and not self.file.saving):
            preferences.store().setValue("geometry", self.saveGeometry())
            self.session.workers.close()
        else:
            event.ignore()
            self.commands.leave(self._close_when_saved)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.data.notice_changes()
        super().changeEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        tab_in_reading_order(self.centralWidget())
        return super().focusNextPrevChild(forwards)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(files.as_on_disk(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()
        if path.suffix.lower() in (".mbproj", ".mbconfig") or not (self.page and self.page.take_drop(path)):
            self.commands.open_path(path)

    def _close_when_saved(self) -> None:
        """Close the window once the close event that led here is over, and an unnamed project is deleted."""

        def close(saved: bool) -> None:
            self._may_close = True
            QTimer.singleShot(0, self, self.close)

        self.file.flush(close)

    def _refresh(self) -> None:
        step = self.session.state.step
        shown = self._page_for(step) if step else self.start_page
        if shown is not self._stack.currentWidget():
            self._stack.setCurrentWidget(shown)
            shown.setFocus()
            self._ahead.start()
        self.rail.setVisible(step is not None)
        self._refresh_rail()
        self._refresh_banner()
        self._menus.refresh()

    def _refresh_rail(self) -> None:
        state = self.session.state
        saved = "Not named yet" if state.unnamed else "Saving…" if self.file.saving else "All changes saved"
        self.rail.refresh(self.file.name, "Not saved" if self.file.save_failed else saved)
        self.setWindowTitle(f"{self.file.name} – Model Builder" if state.project else "Model Builder")

    def _refresh_banner(self) -> None:
        state, problem = self.session.state, self.data.problem()
        if problem and not self.training.busy:
            self.banner.show_notice(f"{problem.message} {problem.help}", problem.fixes)
        elif state.stale and state.step in _RESULT_STEPS and not self.training.busy:
            text = "The settings have changed since this model was trained, so these results describe the old ones."
            self.banner.show_notice(text, [Fix(label="Train again", action="retrain")])
        else:
            self.banner.show_notice("", [])

    def _build_ahead(self) -> None:
        """Make and style the next page in advance. With showing it, that is too much for one turn of the loop."""
        step = self.session.state.step
        following = step.neighbour(1) if step else Step.DATA
        if following and following not in (*_RESULT_STEPS, *self._pages):
            page = self._page_for(following)
            QTimer.singleShot(30, page, page.ensurePolished)
            QTimer.singleShot(120, page, page.grab)

    def _page_for(self, step: Step) -> Page:
        if step not in self._pages:
            self._pages[step] = pkgutil.resolve_name(PAGES[step])(self._services)
            self._stack.addWidget(self._pages[step])
        return self._pages[step]

    def _forget_project(self) -> None:
        used = self._stack.currentWidget() is not self.start_page  # Else the pages were only built ahead.
        self._stack.setCurrentWidget(self.start_page)
        self._ahead.start()
        while used and self._pages:
            page = self._pages.popitem()[1]
            self._stack.removeWidget(page)
            page.deleteLater()
        self.problems.dismiss()
        for queue in (JobQueue.TRAINING, JobQueue.ANALYSIS, JobQueue.FRESH):
            self.session.workers.retire(queue)

    def _do_action(self, action: str) -> None:
        """Do the action that a Fix names."""
        actions: dict[str, Action] = {
            "choose-label": lambda: self.session.go_to(Step.SCENARIO),
            "edit-steps": lambda: StepList(self, self._services).open(),
            "label-rows": lambda: LabellingDialog(self, self._services).open(),
            "draw-boxes": lambda: BoxingDialog(self, self.session).open(),
            "mark-entities": lambda: MarkingDialog(self, self._services).open(),
            "save-boxes": lambda: save_boxes(self, self.session, self.problems.add),
            "choose-column-to-label": lambda: ColumnToLabel(self, self._services).open(),
            "review-labels": lambda: LabellingDialog(self, self._services, doubtful=True).open(),
            "rename-classes": lambda: RenameDialog(self, self._services).open(),
            "save-labelled": self._save_labelled,
            "read-again": self.data.read_again,
            "relink": self.sources.relink,
            "connect": self.sources.confirm,
            "password": self.sources.connect_database,
            "retrain": self._retrain,
            "simplify": self._simplify,
            "see-simple": self._see_simple,
            "save-as": self.commands.save_as,
            "update": self.updater.start,
        }
        if action in actions:
            actions[action]()

    def _simplify(self) -> None:
        self.session.go_to(Step.TRAIN)
        self.training.simplify()

    def _see_simple(self) -> None:
        from modelbuilder.gui.pages.evaluate.page import EvaluatePage

        self.session.go_to(Step.EVALUATE)
        if isinstance(self.page, EvaluatePage):
            self.page.show_view(WHOLE_MODEL_VIEW)

    def _save_labelled(self) -> None:
        save_labelled_table(self, self.session, self.session.state.settings, self.problems.add)

    def _retrain(self) -> None:
        self.session.go_to(Step.TRAIN)
        if self.session.state.step is Step.TRAIN:
            self.press_primary()
