"""The Evaluate page, whose tabs show where the model is right, where it is wrong, and why."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QShortcut
from PySide6.QtWidgets import QFrame

from modelbuilder.gui import files
from modelbuilder.gui.model_in_use import data_args, lacks_data, model_key, not_on_banner, prediction_key
from modelbuilder.gui.pages.base import MARGIN, ResultPage
from modelbuilder.gui.pages.evaluate.automate import AutomateTab
from modelbuilder.gui.pages.evaluate.boxes import BoxesTab
from modelbuilder.gui.pages.evaluate.models import ModelsTab
from modelbuilder.gui.pages.evaluate.report_groups import ReportGroups
from modelbuilder.gui.pages.evaluate.spans import SpansTab
from modelbuilder.gui.pages.evaluate.view import ViewTab
from modelbuilder.gui.pictures.looking import CLICK_TO_LOOK, JudgedPictures
from modelbuilder.gui.services import Services
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, add, button, column, label, row
from modelbuilder.gui.widgets.fields import tab_bar
from modelbuilder.gui.widgets.result_table import ResultTable
from modelbuilder.gui.widgets.states import JobLine
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import WrittenFile
from modelbuilder.presentation.figures import RowSelection, Table
from modelbuilder.presentation.views import View
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.runs import RunRecord
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.scenarios.views import SUMMARY, ViewKind

MODELS = ViewKind("models", "Models", clickable=False)
REMEMBERED_TAB = "evaluate_tab"
_REPORT_FILES = "Web page (*.html *.htm);;PDF (*.pdf)"


class RowsDrawer(QFrame):
    """The rows behind whatever was clicked. It opens under the page, so that the chart stays where it is."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session, self._runner = session, session.runner(self)
        self.title, self.note = label(look="strong", wrap=False), label(look="muted")
        self.table, self.pictures = ResultTable(), JudgedPictures(session, "Pictures behind the chart")
        close = button("Close", self.dismiss, "mdi6.close", "quiet")
        header = row(self.title, self.note, close, spacing=12, grow=self.note)
        self.setLayout(column(header, self.table, self.pictures, spacing=4, margins=(MARGIN, 4, MARGIN, GRID)))
        self.setProperty("look", "footer")
        self.hide()

    def open(self, selection: RowSelection) -> None:
        self.title.setText(shorten(selection.title, 80))
        self.note.setText("Finding them…")
        self.table.show_table(Table(title=selection.title, headings=[], rows=[]))
        self.pictures.show_pictures([])
        run = self._session.state.run
        self._make_room(bool(run and SCENARIOS[run.scenario].gallery))
        self.show()
        self._runner.ask("analysis.rows", self._answered, selection=selection, **data_args(self._session))

    def dismiss(self) -> None:
        self._runner.cancel()
        self.hide()

    def _answered(self, reply: Reply) -> None:
        view = reply.result(View)
        if view is None:
            self.hide()
            self._session.problems_found.emit(reply.diagnostics)
            return
        self.note.setText(view.note + (" Their cells need the training data." if lacks_data(view.diagnostics) else ""))
        self._make_room(bool(view.pictures))
        if view.pictures:
            self.note.setText(f"{view.note} {CLICK_TO_LOOK}")
            self.pictures.show_pictures(view.pictures)
        elif view.table:
            self.table.show_table(view.table)

    def _make_room(self, for_pictures: bool) -> None:
        self.table.setVisible(not for_pictures)
        self.pictures.setVisible(for_pictures)
        self.setFixedHeight(max(27 * GRID, for_pictures * self.window().height() // 3))


class EvaluatePage(ResultPage):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Evaluate", "See where the model is right and where it is wrong.")
        self._services = services
        self.kinds: list[ViewKind] = []
        self.tab: ViewTab | ModelsTab | None = None
        self._tabs: dict[ViewKind, ViewTab | ModelsTab] = {}
        self._key: object = None
        self._noun = "row"
        self._report = Path()  # The one that was saved last.

        self.bar = tab_bar("Views")
        self.bar.currentChanged.connect(self._open_tab)
        self.drawer = RowsDrawer(self.session)
        QShortcut(Qt.Key.Key_Escape, self, self.drawer.dismiss, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.reporting = JobLine(self.session, JobQueue.FRESH, lambda: self._reported(Reply(ok=False)))
        self.open_report = button("Open report", lambda: files.show(self._report), "mdi6.open-in-new", "quiet")
        self.open_report.hide()
        ask = partial(files.save, self, "Save report", "report.html", _REPORT_FILES, self._write_report)
        self.save_report = button("Save report…", ask, "mdi6.file-document-outline")
        self.report_groups = ReportGroups(self.session)
        add(self.tools, self.open_report, self.report_groups, self.save_report)
        add(self.body, self.cards)
        above = column(self.reporting, self.bar, margins=(MARGIN, 0, MARGIN, 12))
        self.sections.insertLayout(self.sections.indexOf(self.scroller), above)
        self.sections.insertWidget(self.sections.indexOf(self.scroller) + 1, self.drawer)

    def show_run(self, run: RunRecord, scenario: Scenario) -> None:
        kinds, self._noun = [SUMMARY, MODELS, *scenario.views_for(run)], scenario.row_noun
        self.report_groups.show_run(run, scenario)
        if (key := (model_key(self.session), prediction_key(self.session))) != self._key:
            self._key = key
            self.open_report.hide()
            self.drawer.dismiss()
        if kinds != self.kinds:
            self._list_tabs(kinds)
        elif self.tab:
            self.tab.refresh()

    def show_view(self, name: str) -> None:
        self.bar.setCurrentIndex([kind.name for kind in self.kinds].index(name))

    def hideEvent(self, event: QHideEvent) -> None:
        if self.tab and not event.spontaneous():
            self.tab.pause()

    def _list_tabs(self, kinds: list[ViewKind]) -> None:
        self.kinds, names = kinds, [kind.name for kind in kinds]
        remembered = self.session.state.view.get(REMEMBERED_TAB)
        with QSignalBlocker(self.bar):
            while self.bar.count():
                self.bar.removeTab(0)
            for kind in kinds:
                self.bar.addTab(kind.title)
            self.bar.setCurrentIndex(names.index(remembered) if remembered in names else 0)
        self._open_tab(self.bar.currentIndex())

    def _open_tab(self, place: int) -> None:
        kind = self.kinds[place]
        if self.tab:
            self.tab.pause()
            self.tab.hide()
        self.drawer.dismiss()
        if kind not in self._tabs:
            self._tabs[kind] = self._new_tab(kind)
            self.body.addWidget(self._tabs[kind], 1)
        self.tab = self._tabs[kind]
        self.tab.show()
        self.tab.refresh()
        self.hint.setText(f"Click a point, bar or cell to see its {self._noun}s." if kind.clickable else "")
        self.scroller.verticalScrollBar().setValue(0)
        if self.session.state.view.get(REMEMBERED_TAB, SUMMARY.name) != kind.name:
            self.session.remember(REMEMBERED_TAB, kind.name)

    def _new_tab(self, kind: ViewKind) -> ViewTab | ModelsTab:
        if kind is MODELS:
            return ModelsTab(self.session)
        if kind.corrects_spans:
            return SpansTab(self._services, kind, self.drawer.open)
        tab_type = AutomateTab if kind.sets_review else BoxesTab if kind.sets_confidence else ViewTab
        return tab_type(self.session, kind, self.drawer.open)

    def _write_report(self, out: Path) -> None:
        if self.session.state.unsaved_choices:  # The report must be of the threshold that was only just set.
            self.project_file.flush(lambda saved: self._write_report(out))
            return
        self.save_report.setEnabled(False)
        args = {"out": out, "force": True, "by": self.report_groups.chosen, **data_args(self.session)}
        self.reporting.run("Writing the report", "report.write", self._reported, **args)

    def _reported(self, reply: Reply) -> None:
        self.save_report.setEnabled(True)
        self.cards.show_diagnostics(not_on_banner(reply.diagnostics))
        if written := reply.result(WrittenFile):
            self._report = written.out
            self.open_report.show()
            self.session.announced.emit("Report saved")
