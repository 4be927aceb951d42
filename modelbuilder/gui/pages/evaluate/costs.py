"""The form in which the user says what acting on a row costs and gains."""

from typing import Any

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QLineEdit, QWidget

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.money import CLASS_MISSING, TERMS_MISSING
from modelbuilder.gui.choices import CostsChoice, choose_costs, costs_in_use
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, Part, button, column, label, named, panel, row, tooltip
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.money import MoneyRule
from modelbuilder.project.runs import RunRecord

# Each field's title, what it shows while it is empty, and its tooltip.
_FIELDS = {
    "cost": ("Acting on a row costs", "such as 10", "What one call, letter or check costs, whatever comes of it."),
    "gain": ("It gains", "such as 200", "What acting brings when it works, before its cost is taken off."),
    "success_rate": ("It works (%)", "100", "How often acting on a row of the class of interest brings the gain."),
    "capacity": ("Rows you can handle", "No limit", "Only the best so many are acted on."),
    "out_of": ("Out of", "", "How many rows you choose from at a time. Profits are for so many rows."),
}


class CostsForm(QWidget):
    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._shown: object = None  # The run and the rule that the fields were last filled from.
        self.fields = {name: self._field(*words) for name, words in _FIELDS.items()}
        self._titles = {name: label(words[0], "small", wrap=False) for name, words in _FIELDS.items()}
        self.gain_column = ValueMenu("Times a column", lambda name: None)
        self.gain_column.setToolTip(tooltip("For a gain that differs from row to row, such as 12 times a monthly fee."))
        self.apply = button("Decide by money", self._apply)
        self.clear = button("Clear", lambda: self._use(None), look="quiet")
        self.cards = Cards(session)
        parts = [column(self._titles[name], field, spacing=GRID // 2) for name, field in self.fields.items()]
        self._column_title = label("Times a column", "small", wrap=False)
        parts.insert(2, column(self._column_title, self.gain_column, spacing=GRID // 2))
        buttons = column(label(" ", "small", wrap=False), row(self.apply, self.clear), spacing=GRID // 2)
        shares: dict[Part, int] = {part: 3 if part is parts[2] else 2 for part in parts}
        self.setLayout(column(panel(row(*parts, buttons, spacing=12, grow=shares)), self.cards))

    def refresh(self) -> None:
        state = self._session.state
        if state.run is None or (costs := costs_in_use(state)) is None:
            return
        self.setEnabled(not state.training)
        self._titles["gain"].setText(f'If "{shorten(costs.positive, 12)}", it gains' if costs.positive else "It gains")
        self.apply.setText("Update" if costs.rule else "Decide by money")
        self.clear.setVisible(costs.rule is not None)
        if (shown := (state.project, state.run.id, costs.rule)) != self._shown:
            self._shown = shown
            self._fill(state.run, costs.rule)

    def _field(self, title: str, placeholder: str, help: str) -> QLineEdit:
        field = named(QLineEdit(placeholderText=placeholder), title)
        field.setToolTip(tooltip(help))
        field.setMinimumWidth(8 * GRID)
        field.returnPressed.connect(self._apply)
        return field

    def _fill(self, run: RunRecord, rule: MoneyRule | None) -> None:
        values = rule.model_dump() | {"success_rate": 100 * rule.success_rate} if rule else {}
        for name, field in self.fields.items():
            field.setText("" if values.get(name) is None else QLocale().toString(float(values[name]), "g", 15))
        self.fields["out_of"].setPlaceholderText(QLocale().toString(run.rows_used))
        self.gain_column.offer(
            [(None, "None"), *((each, each) for each in run.number_inputs)], values.get("gain_column")
        )
        for part in (self.gain_column, self._column_title):
            part.setVisible(bool(run.number_inputs))
        self.cards.show_diagnostics([])

    def _apply(self) -> None:
        run, costs = self._session.state.run, costs_in_use(self._session.state)
        if run is None or costs is None:
            return
        try:
            if costs.positive is None:
                raise CLASS_MISSING.error(column=run.label)
            rule = self._typed_rule(run)
        except Error as error:
            self.cards.show_diagnostics(error.diagnostics)
        else:
            self._use(rule)

    def _use(self, rule: MoneyRule | None) -> None:
        self.cards.show_diagnostics([])
        if costs := costs_in_use(self._session.state):
            choose_costs(self._session, CostsChoice(costs.positive, rule))

    def _typed_rule(self, run: RunRecord) -> MoneyRule:
        terms: dict[str, Any] = {"success_rate": 100, "out_of": run.rows_used}
        if name := self.gain_column.value:
            terms |= {"gain": 1, "gain_column": name}
        terms |= {name: self._number(name) for name, field in self.fields.items() if field.text().strip()}
        if missing := [name for name in ("cost", "gain") if name not in terms]:
            self.fields[missing[0]].setFocus()
            raise TERMS_MISSING.error(missing=" and the ".join(missing))
        terms |= {"success_rate": round(terms["success_rate"] / 100, 14), "capacity": terms.get("capacity") or None}
        return MoneyRule(**terms).checked(run.number_inputs)

    def _number(self, name: str) -> float:
        """Read a field as the user's own country writes numbers."""
        field = self.fields[name]
        value, is_number = QLocale().toDouble(field.text().strip(" %$€£¥"))
        fits, advice = 0 <= value < 1e15, f"Write a sum such as {QLocale().toString(12.5)}."
        if name == "success_rate":
            fits, advice = 0 < value <= 100, "Write a percentage above 0, up to 100."
        elif name in ("capacity", "out_of"):
            fits, advice = fits and value.is_integer(), "Write a whole number of rows."
        if not (is_number and fits):
            field.setFocus()
            raise SETTING_INVALID.error(value=field.text(), setting=f'"{field.accessibleName()}"', advice=advice)
        return value
