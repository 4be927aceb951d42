"""Builds a filter by clicking: a line for each condition, with its column, its test and its value."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCompleter, QWidget

from modelbuilder.formulas.conditions import (
    EXAMPLES,
    TESTS,
    Condition,
    KnownColumn,
    condition_formula,
    joined,
    takes_value,
)
from modelbuilder.gui.widgets import GRID, STRETCH, Action, button, column, label, named, row, scrolling, single_shot
from modelbuilder.gui.widgets.fields import DropDown, ValueMenu


class ConditionLine(QWidget):
    def __init__(
        self,
        columns: Mapping[str, KnownColumn],
        condition: Condition | None,
        changed: Action,
        remove: Callable[["ConditionLine"], None],
    ) -> None:
        super().__init__()
        self._columns, self._changed = columns, changed
        self._column = columns[condition.column] if condition else None
        self._test = condition.test if condition else ""
        self.column_menu, self.test_menu = (
            ValueMenu("Column", self._choose_column),
            ValueMenu("Condition", self._choose),
        )
        self.column_menu.setPlaceholderText("Choose a column")
        self.column_menu.offer([(name, name) for name in columns], condition.column if condition else None)
        self.value = named(DropDown(), "Value")
        self.value.setEditable(True)
        self.value.setInsertPolicy(DropDown.InsertPolicy.NoInsert)
        self.value.setCompleter(QCompleter(self))  # The usual one would turn a typed "north" into "north east".
        self.remove = named(button("", lambda: remove(self), "mdi6.close", "quiet"), "Remove the condition")
        shares: dict = {self.column_menu: 3, self.test_menu: 2, self.value: 3}
        self.setLayout(row(*shares, self.remove, grow=shares))
        self._offer_values(condition.value if condition else "")
        self._show_tests()
        self.value.editTextChanged.connect(lambda: changed())

    @property
    def is_started(self) -> bool:
        return self._column is not None

    def formula(self) -> str | None:
        if self._column is None:
            return None
        return condition_formula(Condition(self._column.name, self._test, self.value.currentText()), self._column)

    def advice(self) -> str:
        return f'Give {EXAMPLES[self._column.kind]} for "{self._column.name}".' if self._column else "Choose a column."

    def _choose_column(self, name: str) -> None:
        self._column = self._columns[name]
        self._test = self._test if self._test in TESTS[self._column.kind] else next(iter(TESTS[self._column.kind]))
        self._offer_values(next(iter(self._column.common_values), "") if self._column.kind == "text" else "")
        self._choose(self._test)

    def _choose(self, test: str) -> None:
        self._test = test
        self._show_tests()
        self._changed()

    def _offer_values(self, chosen: str) -> None:
        self.value.clear()
        self.value.addItems(self._column.common_values if self._column else ())
        self.value.setEditText(chosen)
        if self._column and (field := self.value.lineEdit()):
            field.setPlaceholderText(EXAMPLES[self._column.kind])

    def _show_tests(self) -> None:
        tests = TESTS[self._column.kind] if self._column else {}
        self.test_menu.offer([(test, test) for test in tests], self._test or None)
        self.test_menu.setEnabled(self.is_started)
        self.value.setEnabled(self.is_started and takes_value(self._test))


class ConditionList(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[ConditionLine] = []
        self._columns: Mapping[str, KnownColumn] = {}
        self._needs_all = True
        self.match = ValueMenu("Conditions that must hold", self._choose_match)
        self.match.setMinimumContentsLength(14)
        self.more = button("Add a condition", self._add, "mdi6.plus", "quiet")
        self._stack = column()
        self._scroller = scrolling(column(self._stack, STRETCH))
        self._scroller.setFixedHeight(16 * GRID)
        heading = row(label("Keep the rows that meet", wrap=False), self.match, STRETCH, self.more)
        self.setLayout(column(heading, self._scroller))

    def show_conditions(
        self, columns: Mapping[str, KnownColumn], conditions: Sequence[Condition], needs_all: bool
    ) -> None:
        self._columns, self._needs_all = columns, needs_all
        self.match.offer([(True, "all conditions"), (False, "any condition")], needs_all)
        for line in list(self.lines):
            self._drop(line)
        for condition in conditions:
            self._add(condition)
        if not conditions:
            self._add()

    def formula(self) -> str:
        """Return the formula, or "" while a condition lacks its value."""
        formulas = [line.formula() or "" for line in self.lines if line.is_started]
        return joined(formulas, self._needs_all) if all(formulas) else ""

    def advice(self) -> str:
        """Say what is still missing."""
        unfinished = (line for line in self.lines if line.is_started and not line.formula())
        return next((line.advice() for line in unfinished), "Choose a column.")

    def _choose_match(self, needs_all: bool) -> None:
        self._needs_all = needs_all
        self.changed.emit()

    def _add(self, condition: Condition | None = None) -> None:
        self.lines.append(line := ConditionLine(self._columns, condition, self.changed.emit, self._remove))
        self._stack.addWidget(line)
        line.show()  # At once, or it could not take the focus.
        if condition is None and self.isVisible():
            line.column_menu.setFocus()
            single_shot(line, 0, lambda: self._scroller.ensureWidgetVisible(line)).start()

    def _remove(self, line: ConditionLine) -> None:
        self._drop(line)
        if not self.lines:
            self._add()
        self.changed.emit()

    def _drop(self, line: ConditionLine) -> None:
        self.lines.remove(line)
        line.hide()
        line.deleteLater()
