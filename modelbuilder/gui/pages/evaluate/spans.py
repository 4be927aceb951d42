"""The tab of Evaluate that lists texts by a kind of entity and an outcome, and lets their marks be corrected."""

from collections.abc import Callable

from modelbuilder.gui.charts.chart import Chart
from modelbuilder.gui.pages.evaluate.view import ViewTab
from modelbuilder.gui.services import Services
from modelbuilder.gui.spans.dialog import MarkingDialog
from modelbuilder.gui.spans.text_list import TextList
from modelbuilder.gui.widgets import GRID, STRETCH, button, label, row
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.presentation.figures import RowSelection
from modelbuilder.presentation.views import View, ViewSubject
from modelbuilder.scenarios.views import ViewKind


class SpansTab(ViewTab):
    def __init__(self, services: Services, kind: ViewKind, show_rows: Callable[[RowSelection], None]) -> None:
        super().__init__(services.session, kind, show_rows)
        self._services = services
        self.menus: list[ValueMenu] = []
        self.texts: TextList | None = None

    def _show(self, view: View, charts: list[Chart]) -> None:
        focused = next((place for place, menu in enumerate(self.menus) if menu.hasFocus()), None)
        self.menus, self.texts = [], None
        super()._show(view, charts)
        line = row()
        for each in view.filters:
            self.menus.append(menu := ValueMenu(each.title, lambda _: self._filter(view.filters)))
            menu.offer(list(enumerate(each.options)), each.current)
            menu.setFixedWidth(19 * GRID)
            line.addLayout(row(label(each.title, "muted", wrap=False), menu, margins=(0, 0, GRID, 0)))
        rows = [each.row for each in view.texts if each.row is not None]
        correct = button("Correct these…", lambda: self._correct(rows), "mdi6.pencil-outline")
        line.addLayout(row(STRETCH, correct), 1)
        self._content.insertLayout(0, line)
        correct.setVisible(bool(rows) and self._can_correct())
        if focused is not None and self.menus:
            self.menus[focused].setFocus()

    def _filter(self, filters: list[ViewSubject]) -> None:
        option = 0
        for each, menu in zip(filters, self.menus, strict=True):
            option = option * len(each.options) + menu.value
        self._choose(option)

    def _text_list(self, view: View) -> TextList:
        self.texts = TextList(self._kind.title)
        self.texts.show_texts(view.texts, "Correct…" * self._can_correct())
        self.texts.followed.connect(lambda number: self._correct([number]))
        return self.texts

    def _can_correct(self) -> bool:
        """Row numbers only hold while the project has the data that the run was trained on."""
        state = self._session.state
        is_the_same = state.run and state.has_data_of(state.run.settings) and not state.data_changed
        return bool(is_the_same and state.scenario and state.scenario.has_spans)

    def _correct(self, rows: list[int]) -> None:
        MarkingDialog(self, self._services, rows).open()
