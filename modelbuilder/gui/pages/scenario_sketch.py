"""The part of the Scenario page for a scenario that suggests its own columns, and draws the data as it reads it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtWidgets import QSizePolicy

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.charts.chart import Chart
from modelbuilder.gui.data_watcher import DataWatcher, LiveQuery
from modelbuilder.gui.pages.scenario_form import ScenarioForm
from modelbuilder.gui.scenario_needs import main_options, main_roles, with_scenario
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.spans.text_list import TextList
from modelbuilder.gui.state import fingerprint
from modelbuilder.gui.widgets import GRID, STRETCH, button, column, group, panel, row
from modelbuilder.gui.widgets.fields import BoundSetting, RoleField, ValueMenu
from modelbuilder.gui.widgets.forms import field_grid, option_field
from modelbuilder.gui.widgets.result_table import ResultTable
from modelbuilder.gui.widgets.states import ProgressLine
from modelbuilder.jobs.results.sketches import SketchResult
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios import Scenario


@dataclass(kw_only=True)
class _SuggestedSetting(BoundSetting):
    """Shows what was suggested until the user chooses. A choice also settles the scenario and the other columns."""

    form: "SketchForm"

    def get(self) -> Any:
        section, name = self.path.split(".")
        suggested = getattr(self.form.sketch, section, {}).get(name)
        return suggested if (value := super().get()) is None else value

    def set(self, value: Any) -> None:
        section, name = self.path.split(".")
        patch = {section: {name: value}}
        if name in self.form.dispensable and (column := value or self.get()):
            # A column that is only taken out of its role would be suggested for it again.
            patch["columns"] = {column: {"role": None if value else "ignore"}}
        self.session.edit(self.form.settled().patched(patch), f"Change {self.title.lower()}")


class SketchForm(ScenarioForm):
    own_roles: tuple[str, ...] = ()  # Those that a subclass asks for in its own way.

    def __init__(self, session: WindowSession, data: DataWatcher, scenario: Scenario) -> None:
        super().__init__(session, data, scenario)
        self._shown = 0
        self._drawn: SketchResult | None = None
        self.dispensable = {role.name for role in scenario.roles if role.dispensable}
        self.query = LiveQuery(session, "data.sketch", SketchResult, self)
        kept_by: Any = partial(_SuggestedSetting, form=self)
        roles = [role for role in main_roles(scenario) if role.name not in self.own_roles]
        self.fields = {role.name: RoleField(session, data, role, kept_by=kept_by) for role in roles}
        self.fields |= {option.name: option_field(session, option, kept_by) for option in main_options(scenario)}
        advanced = [self.fields[option.name] for option in scenario.options if option.advanced]
        self._advanced = group(column(field_grid(advanced, per_line=3)))
        self.more = button("More options", self.refresh, "mdi6.tune-variant", toggles=True)
        self.more.setChecked(
            any(session.state.settings.options.get(each.name) for each in scenario.options if each.advanced)
        )
        self.tools = [self.more] if advanced else []
        self.texts, self.table = TextList("The data as it is read"), ResultTable()
        self.chart, self._busy = Chart(session), ProgressLine()
        self.chart.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.menu = ValueMenu("What to draw", self._show)
        self.menu.setMinimumWidth(30 * GRID)
        self._picture = panel(self.chart, row(self.menu, STRETCH))
        main = field_grid([each for each in self.fields.values() if each not in advanced], per_line=3)
        # The chart's room is kept while there is none, so that the fields stay where they are.
        room = group(column(self._picture, self.texts, self.table))
        self.setLayout(column(main, self._advanced, self._busy, room, spacing=12, grow=room))

    @property
    def sketch(self) -> SketchResult | None:
        return self.query.result

    @property
    def words(self) -> str:
        return self.sketch.words if self.sketch else ""

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.query.diagnostics

    def forget(self) -> None:
        self.query.forget()

    def _asked(self) -> Settings:
        return with_scenario(self._session.state.settings, self._scenario)

    def settled(self) -> Settings:
        if not self.sketch or self.query.busy:
            return self._asked()
        return self._asked().patched({"roles": self.sketch.roles | self._asked().roles})

    def refresh(self) -> None:
        settings, state = self._asked(), self._session.state
        key = fingerprint(settings), state.data_hash, self._shown
        self.query.follow(key, state.data_hash is not None, settings=settings, shown=self._shown)
        self._advanced.setVisible(self.more.isChecked())
        self._busy.track(self.query.busy and not self.sketch, "Drawing the data", self.query.progress)
        self._picture.setVisible(bool(self.sketch and self.sketch.figure))
        self.texts.setVisible(bool(self.sketch and self.sketch.texts))
        self.table.setVisible(bool(self.sketch and self.sketch.table))
        for name, field in self.fields.items():
            field.setEnabled(not self.sketch or name not in self.sketch.needless or name in settings.roles)
        if sketch := self.sketch:
            if sketch is not self._drawn:
                self._draw(sketch)
            self.menu.offer(list(enumerate(sketch.titles)), self._shown if self._shown < len(sketch.titles) else 0)
            self.menu.setVisible(len(sketch.titles) > 1)

    def _draw(self, sketch: SketchResult) -> None:
        self._drawn = sketch
        self.texts.show_texts(sketch.texts)
        if sketch.figure:
            self.chart.show_figure(sketch.figure)
        if sketch.table:
            self.table.show_table(sketch.table)

    def _show(self, place: int) -> None:
        self._shown = place
        self.refresh()
