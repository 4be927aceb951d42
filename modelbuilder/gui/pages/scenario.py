"""The Scenario page, where the user chooses the kind of model and whatever its declaration asks for."""

from functools import partial
from pkgutil import resolve_name

from PySide6.QtWidgets import QAbstractItemView, QWidget

from modelbuilder.gui import scenario_needs
from modelbuilder.gui.pages.base import Page
from modelbuilder.gui.pages.scenario_form import ScenarioForm
from modelbuilder.gui.pages.scenario_kinds import Roles, ScenarioKinds, why_not
from modelbuilder.gui.pages.scenario_sketch import SketchForm
from modelbuilder.gui.pictures.examples import ExamplesForm
from modelbuilder.gui.scenario_needs import main_options, main_roles, needs_label, needs_only_label, needs_table
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import GRID, STRETCH, add, button, clear, column, group, label, row
from modelbuilder.gui.widgets.columns import ColumnsTable, some_names
from modelbuilder.gui.widgets.fields import RoleField
from modelbuilder.gui.widgets.forms import field_grid, option_field, refresh_fields
from modelbuilder.gui.widgets.states import EmptyState, NoDataNotice, ProgressLine
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import scenario_or_default


class ScenarioPage(Page):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Scenario", "")
        self._filling_table = False
        self.table = ColumnsTable("Column to predict", ("Column", "Kind", "Values"))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(self._picked)
        self.kinds = ScenarioKinds(self.data, self._choose)
        self.tiles, self._busy, self._blank = self.kinds.tiles, ProgressLine(), NoDataNotice()
        self._label_title, self.left_out = label("Column to predict", "heading"), label(look="muted")
        self._label_part = group(column(self._label_title, self.table.search, self.table, self.left_out))
        self.fields: dict[str, QWidget] = {}  # For the scenario's other main roles, and its own options.
        self._fields_of: Scenario | None = None
        self._field_part = column()
        self.form: ScenarioForm | None = None  # In place of the list of columns and the plain fields.
        ask_for_column = partial(self.session.action_wanted.emit, "choose-column-to-label")
        self.label_rows = button("Label rows…", ask_for_column, "mdi6.tag-outline")
        self.label_rows.setToolTip("For data that has few of the answers, or none")
        self.draw = button(
            "Draw boxes…", partial(self.session.action_wanted.emit, "draw-boxes"), "mdi6.vector-square-edit"
        )
        self.mark = button("Mark entities…", self._mark, "mdi6.marker")
        add(self.tools, self.label_rows, self.draw, self.mark)

        choices = column(self._label_part, self._field_part, spacing=0, grow=self._label_part)
        self._choices = choices
        self._halves = row(choices, self.kinds, spacing=3 * GRID, grow={choices: 4, self.kinds: 3})
        self._content = group(self._halves)
        add(self.body, self.cards, self._busy, self._content, self._blank, grow={self._content: 1, self._blank: 1})

    def refresh(self) -> None:
        data, scenario, target = self.data, self.data.scenario, self._target()
        has_content = bool(data.columns) or (data.profile.reply is not None and data.may_be_usable)
        self._content.setVisible(has_content)
        self._blank.refresh(has_content, data.obstacle is not None)
        self._busy.track(data.profile.busy and not data.columns, "Reading the data", data.profile.progress)
        found = (data.suggestion.diagnostics or data.profile.diagnostics) if needs_table(scenario) else []
        from_columns = " It learns from the other columns." if needs_only_label(scenario) else ""
        self.purpose.setText(f"Say what the model should predict.{from_columns}")
        self.label_rows.setVisible(bool(data.columns) and needs_only_label(scenario))
        self.draw.setVisible(data.shows_boxes)
        self.mark.setVisible(data.has_spans)
        self._filling_table = True
        self.table.show_columns(data.columns, data.profile.result.rows if data.profile.result else 0, target)
        self.table.point_at(target)
        self._filling_table = False
        if (shown := scenario or scenario_or_default(None)) is not self._fields_of:
            self._make_fields(shown)
        self._label_part.setVisible(needs_label(scenario) and not self.form)
        if self.form:
            self.form.refresh()
        of_form = [each for each in self.form.diagnostics if each.severity == "error"] if self.form else []
        self.cards.show_diagnostics([each for each in found if each.severity == "error"] or of_form)
        refresh_fields(self)

        self.kinds.refresh(self._roles_for)
        self.kinds.why.show_or_hide(self._why(scenario))
        self.left_out.setText(f"Left out for giving the answer away: {some_names(data.leaks_left_out)}.")
        self.left_out.setVisible(bool(data.leaks_left_out))
        settings = self._settings_for(scenario) if scenario else self.session.state.settings
        missing = scenario_needs.still_to_choose(scenario, settings, target)
        ready = self.form.words if self.form else f'Predict "{shorten(target, 60)}"' if target else ""
        self.hint.setText(f"Choose {' and '.join(missing)}" if missing and not needs_only_label(scenario) else ready)
        self.set_primary(
            "Next", self._confirm, enabled=not (missing or (of_form and self.form and self.form.stops_next))
        )

    def _why(self, scenario: Scenario | None) -> str:
        """Say what speaks for the chosen kind of model, or against it."""
        data, suggestion = self.data, None if self.data.shows_boxes else self.data.suggestion.result
        if needs_only_label(scenario) and not self._has_answers():
            return 'No column seems to hold answers. If there are none yet, press "Label rows…" to give some.'
        offer = suggestion.offers.get(scenario.name) if suggestion and scenario else None
        return offer.why if offer else why_not(scenario, data) if scenario and suggestion else ""

    def _target(self) -> str | None:
        """Return the label that the user chose or, until there is one, the suggested column."""
        chosen, suggestion = self.session.state.settings.label, self.data.suggestion.result
        return suggestion.label if chosen is None and suggestion and needs_label(self.data.scenario) else chosen

    def _make_fields(self, scenario: Scenario) -> None:
        self._fields_of, self.fields = scenario, {}
        if self.form:
            self.form.forget()
        clear(self._field_part)
        usual = SketchForm if scenario.sketch else ExamplesForm if scenario.gallery else None
        form_type = resolve_name(scenario.form) if scenario.form else usual
        self.form = form_type(self.session, self.data, scenario) if form_type else None
        self._choices.setStretchFactor(self._field_part, bool(self.form))
        self._halves.setStretch(0, 6 if self.form else 4)
        if self.form:
            self.fields = self.form.fields
            self._field_part.addWidget(self.form)
            for tool in reversed(self.form.tools):
                self.tools.insertWidget(0, tool)
                self.form.destroyed.connect(tool.deleteLater)
            return
        for role in main_roles(scenario):
            if role.name == "label" and needs_label(scenario):
                self._label_title.setText(role.title)
            else:
                self.fields[role.name] = RoleField(self.session, self.data, role)
        self.fields |= {option.name: option_field(self.session, option) for option in main_options(scenario)}
        grid = field_grid(list(self.fields.values()), per_line=3)
        if self.fields and needs_label(scenario):
            self._field_part.addLayout(column(grid, margins=(0, 2 * GRID, 0, 0)))
        elif self.fields:
            self._field_part.addLayout(column(label("What to learn from", "heading"), grid, STRETCH))
        elif not needs_label(scenario):
            self._field_part.addWidget(EmptyState(scenario.icon, scenario.title, "There is nothing more to choose."))

    def _picked(self) -> None:
        chosen = self.table.chosen()
        if not self._filling_table and chosen and chosen[0].name != self._target():
            suggest_again = {"scenario": None, "training": {"metric": None}}
            patch = suggest_again if needs_only_label(self.session.state.scenario) else {}
            self.session.edit({"roles": {"label": chosen[0].name}, **patch}, "Choose what to predict")

    def _choose(self, scenario: Scenario) -> None:
        if self.data.scenario is scenario and not self.data.suggestion.busy:
            self.refresh()  # Nothing changes, so no result should turn stale.
        else:
            self._use(scenario, "Choose the kind of model")

    def _mark(self) -> None:
        self._use(self.data.scenario, "Choose what to mark")
        self.session.action_wanted.emit("mark-entities")

    def _confirm(self) -> None:
        self._use(None if needs_only_label(self.data.scenario) else self.data.scenario, "Choose what to predict")
        self.session.advance()

    def _use(self, scenario: Scenario | None, title: str) -> None:
        self.session.edit(self._settings_for(scenario), title)

    def _roles_for(self, scenario: Scenario) -> Roles:
        if needs_only_label(scenario) and not self._has_answers():
            return {}
        return self.data.suggested_roles(scenario) | self._settings_for(scenario).roles

    def _has_answers(self) -> bool:
        return any(each.kind in ("number", "category") and each.distinct for each in self.data.columns)

    def _settings_for(self, scenario: Scenario | None) -> Settings:
        """Return the settings as they would be with this scenario, and with the columns that are suggested for it."""
        if self.form and scenario is self._fields_of:
            return self.form.settled()
        settings, suggestion = self.session.state.settings, self.data.suggestion.result
        if settings.label is None and needs_label(scenario) and suggestion:
            settings = settings.patched({"roles": {"label": suggestion.label}})
        if scenario is None:
            return settings
        settings, suggested = scenario_needs.with_scenario(settings, scenario), self.data.suggested_roles(scenario)
        # The columns that were chosen for another scenario give way, and those chosen for this one stay.
        kept = self.session.state.settings.roles if scenario is self.data.scenario else {}
        if scenario is not self.data.scenario and (suggested or scenario.has_spans or self.data.has_spans):
            settings = settings.patched({"roles": {"label": None}})
        return settings.patched({"roles": {name: each for name, each in suggested.items() if name not in kept}})
