"""The dialog that joins a related table. It shows what the join would come to before anything is changed."""

from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QWidget

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.fix_targets import FixTarget
from modelbuilder.gui.services import Services
from modelbuilder.gui.steps.join_table import RelatedTableField
from modelbuilder.gui.widgets import GRID, STRETCH, Action, Part, add, button, column, group, label, row, scrolling
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.gui.widgets.states import JobLine
from modelbuilder.gui.widgets.text_table import TextTable
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results.joins import JoinPreview
from modelbuilder.presentation.wording import counted
from modelbuilder.project.joins import JoinOutcome
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Join

_ROWS = [("one", "Its columns: it has one row for each key"), ("many", "Summaries: it has many rows for a key")]
_INVITATION = "Bring in a second table, such as each customer's tickets or each shop's details."


class JoinDialog(Dialog):
    def __init__(self, parent: QWidget, services: Services, place: int | None) -> None:
        super().__init__(parent, "Join a table", 96 * GRID)
        self._session, settings = services.session, services.session.state.settings
        self._place = len(settings.steps) if place is None else place
        self._saved = next((each for each in settings.steps[self._place :][:1] if isinstance(each, Join)), None)
        self._step = self._saved or Join(table=settings.new_table_key("join"), name="related")
        self._source, self._preview = settings.sources.get(self._step.table), JoinPreview()

        self.table = RelatedTableField(services, self._source, self._choose_table)
        self.keys = [self._menus("Key", self._choose_key), self._menus("Second key", self._choose_key)]
        self._more = button("Add a second column", self._add_key, look="link")
        self._second_key = group(_pair(self.keys[1], "with its"))
        self.rows = ValueMenu("What it brings", lambda rows: self._change(rows=rows))
        self.rows.setPlaceholderText("Whichever suits the table")
        self.cut_off = QCheckBox("Only where its")
        self.cut_off.clicked.connect(self._choose_dates)
        self.dates = self._menus("Date", self._choose_dates)
        self._no_dates = label("Every row is used, since the two tables do not both have dates.", "muted")
        self._date_line = group(row(self.cut_off, _pair(self.dates[::-1], "is before")))
        match = column(_pair(self.keys[0], "with its"), self._second_key, row(self._more, STRETCH), spacing=GRID // 2)
        self._fields = group(_form(Match=match, Bring=self.rows, Use=column(self._date_line, self._no_dates)))

        self.verdict, self.detail = label(look="heading"), label(_INVITATION, "muted")
        self.columns, self.busy = TextTable("New columns"), JobLine(self._session, JobQueue.QUICK)
        self.cards = Cards(self._session, about=FixTarget(self._session))
        words = column(self.verdict, self.detail, spacing=GRID // 2)
        outcome = scrolling(
            column(self.busy, words, self.cards, self.columns, STRETCH, spacing=12, margins=(0, GRID, 0, 0))
        )
        outcome.setMinimumHeight(41 * GRID)
        add(self.body, _form(Table=self.table), self._fields, outcome, grow=outcome)
        self.join = button("Save" if self._saved else "Join", self._finish, look="primary")
        add(self.buttons, button("Cancel", self.reject), self.join)
        self.finished.connect(self.busy.cancel)
        self._session.replaced.connect(self.reject)
        self._second_key.hide()
        self._show_preview([])
        if self._source:
            self._change()
        elif self.table.offered:
            self.table.choose(self.table.offered[0])

    @staticmethod
    def _menus(name: str, on_choice: Action) -> tuple[ValueMenu, ValueMenu]:
        """Return a menu of the data's columns, and one of the related table's."""
        menus = ValueMenu(name, lambda _: on_choice()), ValueMenu(f"Its {name.lower()}", lambda _: on_choice())
        for each in menus:
            each.setPlaceholderText("Choose a column")
        return menus

    def _choose_table(self, source: Source) -> None:
        """Start from the suggestions. A saved join keeps its name, which formulas and choices may rest on."""
        taken = [each.name for each in self._session.state.settings.joins]
        name = self._saved.name if self._saved else Join.free_name(source.table_name, taken)
        self._source, self._step, self._preview = source, Join(table=self._step.table, name=name), JoinPreview()
        self._second_key.hide()
        self._show_preview([])
        self._change()

    def _add_key(self) -> None:
        self._second_key.show()
        self._more.hide()

    def _choose_key(self) -> None:
        parts = [(own.value, its.value) for own, its in self.keys]
        if all(parts[0]):
            self._change(on=_as_one(list(filter(all, parts))))

    def _choose_dates(self) -> None:
        own, its = self.dates
        self._change(before=(its.value, own.value) if self.cut_off.isChecked() else "none")

    def _change(self, **choices: Any) -> None:
        self._step = self._step.model_copy(update=choices)
        self.join.setEnabled(False)
        self.busy.run("Matching", "joins.preview", self._answered, settings=self._settings(), place=self._place)

    def _settings(self) -> Settings:
        step, settings = self._step, self._session.state.settings
        return settings.with_step(step, self._place, {step.table: self._source or Source()})

    def _answered(self, reply: Reply) -> None:
        self._preview = reply.result(JoinPreview) or JoinPreview()
        self._show_preview([each for each in reply.diagnostics if each.severity != "note"])

    def _show_preview(self, findings: list[Diagnostic]) -> None:
        preview, outcome = self._preview, self._preview.outcome
        self._fields.setVisible(bool(preview.related.names))
        self._show_key(outcome)
        self._show_dates(outcome)
        self.rows.offer(_ROWS, outcome.rows if outcome else None)
        self.verdict.show_or_hide(
            f"{outcome.matched:,} of {counted(outcome.total, 'row')} found a partner" if outcome else ""
        )
        self.detail.show_or_hide(_detail(outcome) if outcome else "" if self._source else _INVITATION)
        self.cards.show_diagnostics([each.model_copy(update={"fixes": []}) for each in findings])
        lines = list(zip(outcome.columns, map(",  ".join, preview.examples), strict=True)) if outcome else []
        self.columns.show_lines(("New column", "Some of its values"), lines, evenly=True)
        self.columns.setVisible(bool(lines))
        self.columns.setFixedHeight(
            self.columns.horizontalHeader().height() + self.columns.verticalHeader().length() + 4
        )
        self.join.setEnabled(bool(outcome))

    def _show_key(self, outcome: JoinOutcome | None) -> None:
        """Show the key that was taken. One that failed stays as the user chose it."""
        chosen = [(own.value, its.value) if self._step.on else (None, None) for own, its in self.keys]
        parts = [outcome.on[0], _as_one(outcome.on[1:]) if outcome.on[1:] else (None, None)] if outcome else chosen
        for at, (menus, part) in enumerate(zip(self.keys, parts, strict=True)):
            for menu, table, name in zip(menus, (self._preview.data, self._preview.related), part, strict=True):
                menu.offer([*[(None, "None")] * at, *((each, each) for each in table.names)], name)
        self._second_key.setVisible(any(parts[1]) or not self._second_key.isHidden())
        self._more.setVisible(self._second_key.isHidden())

    def _show_dates(self, outcome: JoinOutcome | None) -> None:
        tables = self._preview.data, self._preview.related
        before = outcome.before if outcome else None if isinstance(self._step.before, str) else self._step.before
        self.cut_off.setChecked(before is not None)
        for menu, table, name in zip(self.dates, tables, before[::-1] if before else (None, None), strict=True):
            name = name or (menu.value if menu.value in table.dates else next(iter(table.dates), None))
            menu.offer([(each, each) for each in table.dates], name)
            menu.setEnabled(before is not None)
        self._date_line.setVisible(all(table.dates for table in tables))
        self._no_dates.setVisible(self._date_line.isHidden())

    def _finish(self) -> None:
        if outcome := self._preview.outcome:
            self._step = outcome.settle(self._step)
            settings = self._settings()
            if self.table.own_sheet and settings.source and not settings.source.sheet:  # It is no guess any more.
                settings = settings.patched({"source": {"sheet": self.table.own_sheet}})
            self.accept()
            self._session.edit(settings, f"Join {self._step.name}")


def _as_one(parts: list[Any]) -> tuple[str, str]:
    return "+".join(own for own, _ in parts), "+".join(its for _, its in parts)


def _detail(outcome: JoinOutcome) -> str:
    words = []
    if outcome.before and outcome.matched_before < outcome.matched:
        words.append(f"{outcome.matched_before:,} of them found one from before their own date.")
    if outcome.matched_before < outcome.total:
        words.append("The rest get blanks." if outcome.rows == "one" else "The rest get a count of 0.")
    lines = [" ".join(words)] * bool(words)
    if outcome.later:
        lines.append(f"Left out for coming too late: {counted(outcome.later, 'row')} of the related table.")
    return "\n".join([*lines, f"Every row of the data stays, and gains {counted(len(outcome.columns), 'column')}."])


def _pair(menus: tuple[ValueMenu, ...], between: str) -> QLayout:
    return row(menus[0], label(between, "muted", wrap=False), menus[1], grow=dict.fromkeys(menus, 1))


def _form(**lines: Part) -> QGridLayout:
    grid = QGridLayout()
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(12)
    grid.setColumnMinimumWidth(0, 6 * GRID)
    grid.setColumnStretch(1, 1)
    for place, (title, part) in enumerate(lines.items()):
        words = label(title, "strong", wrap=False)
        words.setFixedHeight(4 * GRID)
        grid.addLayout(column(words, STRETCH), place, 0)
        grid.addLayout(column(part), place, 1)
    return grid
