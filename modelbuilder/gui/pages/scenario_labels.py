"""The Scenario page's form for labels, which lie in one column or in several."""

from typing import cast

from PySide6.QtWidgets import QBoxLayout

from modelbuilder.gui.data_watcher import DataWatcher
from modelbuilder.gui.pages.scenario_sketch import SketchForm
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, column, label, row
from modelbuilder.gui.widgets.columns import ColumnsTable
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios import Scenario


class LabelsForm(SketchForm):
    own_roles = ("label",)

    def __init__(self, session: WindowSession, data: DataWatcher, scenario: Scenario) -> None:
        super().__init__(session, data, scenario)
        self._filling = False
        self.columns = ColumnsTable("Columns with the labels", ("Column", "Kind", "Values"))
        self.columns.setFixedHeight(21 * GRID)
        self.columns.selectionModel().selectionChanged.connect(self._picked)
        advice = label("For a yes/no column for each label, hold Ctrl or Shift.", "muted")
        title = row(label("Column with the labels", "heading", wrap=False), advice, spacing=2 * GRID, grow=advice)
        cast(QBoxLayout, self.layout()).insertLayout(0, column(title, self.columns))

    def _asked(self) -> Settings:
        settings, suggestion = super()._asked(), self._data.suggestion.result
        if settings.label is not None or suggestion is None:
            return settings
        return settings.patched({"roles": self._data.suggested_roles(self._scenario) or {"label": suggestion.label}})

    def refresh(self) -> None:
        super().refresh()
        profile, names = self._data.profile.result, self._asked().columns_for("label")
        self._filling = True
        self.columns.show_columns(self._data.columns, profile.rows if profile else 0, None)
        if {each.name for each in self.columns.chosen()} != set(names):
            self.columns.point_at(next(iter(names), None))
            self.columns.choose(set(names))
        self._filling = False

    def _picked(self) -> None:
        if not self._filling and (names := [each.name for each in self.columns.chosen()]):
            patch = {"roles": {"label": names}, "options": {"label_mark": None}}
            self._session.edit(self._asked().patched(patch), "Choose the labels")
