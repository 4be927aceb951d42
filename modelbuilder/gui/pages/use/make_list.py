"""The tab that makes a list to act on from a file: its top rows, with their reasons."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QGridLayout, QSpinBox

from modelbuilder.gui.model_in_use import run_args
from modelbuilder.gui.pages.use.list_dialogs import ColumnsDialog, WhereDialog
from modelbuilder.gui.pages.use.score_file import ScoreFileTab
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, STRETCH, button, label, named, row, tooltip
from modelbuilder.gui.widgets.columns import some_names
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.jobs.results.analysis import ScoringResult
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.scenarios.registry import SCENARIOS

USUAL_ROWS, USUAL_REASONS, MOST_REASONS = 100, 3, 20
LONGEST_LINE = 70


class ListTab(ScoreFileTab):
    output_name = "list"

    def __init__(self, session: WindowSession, project: ProjectFile) -> None:
        super().__init__(session, project)
        self._columns: list[str] = []  # Empty for all.
        self._where = ""
        self._follows: object = None  # What the run says about lists, which the fields start from.
        self.top = self._count_box("Rows on the list", USUAL_ROWS, 10**9, "All")
        self.reasons = self._count_box("Reasons for each row", USUAL_REASONS, MOST_REASONS, "No")
        self.towards, self._order = ValueMenu("Class of the list", lambda _: self.refresh()), label(wrap=False)
        self.towards.setMinimumContentsLength(12)
        self.effects = QCheckBox("Add how far each moves the prediction")
        self.effects.clicked.connect(lambda: self.refresh())
        self.columns, self.condition = label(wrap=False), label(wrap=False)
        self._choose_columns = button("Choose columns…", self._ask_for_columns, look="link")
        self._choose_rows = button("Leave rows out…", self._ask_for_condition, look="link")
        self._all_rows = button("Keep all", lambda: self._set_condition(""), look="link")
        lines = {
            "Take": row(self.top, self._order, self.towards, STRETCH, spacing=12),
            "With": row(self.reasons, label("reasons for each row", wrap=False), self.effects, STRETCH, spacing=12),
            "Show": row(self.columns, self._choose_columns, STRETCH, spacing=12),
            "From": row(self.condition, self._choose_rows, self._all_rows, STRETCH, spacing=12),
        }
        grid = QGridLayout()
        grid.setHorizontalSpacing(12)
        for place, (title, line) in enumerate(lines.items()):
            grid.addWidget(label(title, "muted", wrap=False), place, 0)
            grid.addLayout(line, place, 1)
        grid.setColumnStretch(1, 1)
        grid.setColumnMinimumWidth(0, self._save_as.sizeHint().width())
        self._choices.insertLayout(0, grid)
        self.start.setText("Make the list…")
        self.format.setCurrentText("Excel")
        session.replaced.connect(self._start_afresh)

    def refresh(self) -> None:
        if run := self._session.state.run:
            candidates, capacity = SCENARIOS[run.scenario].list_candidates(run), run.money and run.money.capacity
            if (follows := (candidates, run.positive, capacity)) != self._follows:
                self._follows = follows
                self.towards.offer([(each, each) for each in candidates], run.positive or next(iter(candidates), None))
                self.top.setValue(min(capacity or self.top.value(), self.top.maximum()))
            self.towards.setVisible(bool(candidates))
            name = shorten(run.label, 40)
            order = f"where {name} is most likely" if candidates else f"with the highest {name}"
            if run.gain_column and self.towards.value == run.positive:
                order = f"with the highest expected profit from {name}"
            whole = f"rows, in the file's order{', with reasons for' * bool(candidates)}"
            self._order.setText(f"rows {order}" if self.top.value() else whole)
        self.effects.setEnabled(bool(self.reasons.value()))
        self.columns.setText(shorten(some_names(self._columns), LONGEST_LINE) or "all of the file's columns")
        where = shorten(f"the rows where {self._where}", LONGEST_LINE)
        self.condition.setText(where if self._where else "all of the file's rows")
        self.condition.setToolTip(tooltip(self._where) if self._where else "")
        self._choose_rows.setText("Change…" if self._where else "Leave rows out…")
        self._all_rows.setVisible(bool(self._where))
        for link in (self._choose_columns, self._choose_rows):
            link.setEnabled(bool(self._input.source.path))
        super().refresh()
        self.probabilities.hide()

    def take(self, path: Path) -> None:
        chosen = self.format.currentText()  # A list is for people, whatever the format of the file.
        super().take(path)
        self.format.setCurrentText(chosen)

    def _count_box(self, name: str, value: int, most: int, zero: str) -> QSpinBox:
        box = named(QSpinBox(maximum=most, value=value), name)
        box.setSpecialValueText(zero)
        box.setFixedWidth(12 * GRID)
        box.valueChanged.connect(lambda: self.refresh())
        return box

    def _options(self) -> dict[str, object]:
        reasons = self.reasons.value()
        return super()._options() | {
            "top": self.top.value() or None,
            "towards": self.towards.value,
            "reasons": reasons or None,
            "effects": bool(reasons) and self.effects.isChecked(),
            "column": self._columns or None,
            "where": self._where or None,
        }

    def _ask_for_columns(self) -> None:
        ColumnsDialog(self, self._session, self._chosen_part(), self._columns, self._set_columns).open()

    def _ask_for_condition(self) -> None:
        args = {"source": self._chosen_part(), "join": self._fresh_tables(), **run_args(self._session)}
        WhereDialog(self, self._session, args, self._where, self._set_condition).open()

    def _set_columns(self, columns: list[str]) -> None:
        self._columns = columns
        self.refresh()

    def _set_condition(self, formula: str) -> None:
        self._where = formula
        self.refresh()

    def _start_afresh(self) -> None:
        self._columns, self._where = [], ""

    def _show_result(self, scored: ScoringResult) -> None:
        super()._show_result(scored)
        if scored.listed:
            self.outcome.setText(f"Saved a list of {counted(scored.rows, 'row')} as {self._out.name}")
            self.score.show_or_hide(f"{scored.listed}\n{self.score.text()}".strip())
