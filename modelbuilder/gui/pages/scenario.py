"""Pick the column to predict, and the kind of model."""

from functools import partial

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtWidgets import QAbstractItemView

from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.services import Services
from modelbuilder.gui.theme import GRID
from modelbuilder.gui.widgets.basics import STRETCH, column, group, label, row
from modelbuilder.gui.widgets.columns import ColumnsTable, some_names
from modelbuilder.gui.widgets.states import NoDataNotice, ProgressLine
from modelbuilder.gui.widgets.tile import Tile
from modelbuilder.presentation.wording import shorten
from modelbuilder.scenarios.registry import SCENARIOS


class ScenarioPage(Page):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Scenario", "Say what the model should predict. It learns from the other columns.")
        self._showing = False
        self.table = ColumnsTable("Column to predict", ("Column", "Kind", "Values"))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(self._picked)
        self.tiles = {
            name: Tile(scenario.icon, scenario.title, scenario.summary, partial(self._choose_scenario, name))
            for name, scenario in SCENARIOS.items()
        }
        for tile in self.tiles.values():
            tile.setCheckable(True)
        self.why, self._busy, self._blank = label(look="muted"), ProgressLine(), NoDataNotice()
        self.left_out = label(look="muted")

        sides = row(spacing=3 * GRID)
        sides.addLayout(column(label("Column to predict", "heading"), self.table.search, self.table, self.left_out), 4)
        sides.addLayout(column(label("Kind of model", "heading"), *self.tiles.values(), self.why, STRETCH), 3)
        self._content = group(sides)
        self.body.addWidget(self._busy)
        self.body.addWidget(self._content, 1)
        self.body.addWidget(self._blank, 1)

    def refresh(self) -> None:
        data, target = self.data, self._target()
        self._content.setVisible(bool(data.columns))
        self._blank.refresh(bool(data.columns), data.obstacle is not None)
        self._busy.track(data.profile.busy and not data.columns, "Reading the data", data.profile.progress)
        found = data.suggestion.diagnostics or data.profile.diagnostics
        self.cards.show_diagnostics([each for each in found if each.severity == "error"])
        self._show_target(target)

        suggestion = {} if data.suggestion.busy else data.suggestion.result
        scenario = data.scenario
        for name, tile in self.tiles.items():
            tile.setChecked(scenario is not None and scenario.name == name)
            tile.show_badge("Suggested" if suggestion.get("scenario") == name else "")
        self.why.setText(suggestion.get("why", ""))
        self.left_out.setText(f"Left out for giving the answer away: {some_names(data.leaks_left_out)}.")
        self.left_out.setVisible(bool(data.leaks_left_out))
        self.hint.setText(f'Predict "{shorten(target, 60)}"' if target else "")
        self.set_primary("Next", self._confirm, enabled=target is not None)

    def _target(self) -> str | None:
        """The user's choice or, until there is one, the suggested column."""
        chosen = self.session.state.settings.label
        return chosen if chosen is not None else self.data.suggestion.result.get("label")

    def _show_target(self, target: str | None) -> None:
        self._showing = True
        self.table.show_columns(self.data.columns, self.data.profile.result.get("rows", 0), target)
        names = [column["name"] for column in self.table.listed.columns]
        if target not in names:
            self.table.clearSelection()
        elif [column["name"] for column in self.table.chosen()] != [target]:
            flags = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
            self.table.selectionModel().setCurrentIndex(self.table.listed.index(names.index(target), 0), flags)
            self.table.centre_on_current()
        self._showing = False

    def _picked(self) -> None:
        chosen = self.table.chosen()
        if not self._showing and chosen and chosen[0]["name"] != self._target():
            patch = {"roles": {"label": chosen[0]["name"]}, "scenario": None, "training": {"metric": None}}
            self.session.edit(patch, "Choose what to predict")

    def _choose_scenario(self, name: str) -> None:
        if self.data.scenario is SCENARIOS[name] and not self.data.suggestion.busy:
            self.refresh()  # Nothing changes, so no result should turn stale.
            return
        patch: dict[str, object] = {"scenario": name, "roles": {"label": self._target()}}
        if self.session.state.settings.training.metric not in SCENARIOS[name].metric_names:
            patch["training"] = {"metric": None}
        self.session.edit(patch, "Choose the kind of model")

    def _confirm(self) -> None:
        self.session.edit({"roles": {"label": self._target()}}, "Choose what to predict")
        self.session.advance()
