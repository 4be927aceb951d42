"""The dialogs for a calculated column and for a filter. Both show what the formula gives while it is typed."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from PySide6.QtWidgets import QHeaderView, QLineEdit, QTabWidget, QWidget

from modelbuilder.formulas.conditions import KnownColumn, conditions_in
from modelbuilder.formulas.syntax import with_column_renamed
from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.services import Services
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.steps.condition_list import ConditionList
from modelbuilder.gui.steps.formula_box import FormulaEditor
from modelbuilder.gui.widgets import GRID, ElidedLabel, Icon, add, button, column, group, label, named, row, single_shot
from modelbuilder.gui.widgets.forms import titled
from modelbuilder.gui.widgets.text_table import TextTable
from modelbuilder.gui.workers import Reply
from modelbuilder.jobs.results.formulas import FormulaColumns, FormulaPreview
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.settings import Settings
from modelbuilder.project.steps import Compute, Filter
from modelbuilder.runtime.parsing.folding import folded

_PAUSE_MILLISECONDS = 250  # In typing, after which the formula is tried.
_MARKS = {
    "muted": "mdi6.pencil-outline",
    "success": "mdi6.check-circle",
    "warning": "mdi6.alert-outline",
    "error": "mdi6.alert-octagon-outline",
}
_KINDS = {"number": "a number", "text": "a text", "date": "a date", "truth": "TRUE or FALSE"}
Verdict = tuple[str, str]  # A key of _MARKS, and the words. Only "success" and "warning" can be saved.


class FormulaJobs(NamedTuple):
    """The module whose jobs `columns` and `preview` serve a dialog, and the arguments that tell them which rows."""

    module: str
    args: Mapping[str, Any]


def _for_step(services: Services, place: int | None) -> tuple[WindowSession, FormulaJobs, str]:
    """Return the session, the jobs and the present formula, for the step at this place or for a new one."""
    settings = services.session.state.settings
    step = None if place is None else settings.steps[place]
    formula = step.formula if isinstance(step, Compute | Filter) else ""
    return services.session, FormulaJobs("formulas", {"settings": settings, "place": place}), formula


class _FormulaDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: WindowSession, jobs: FormulaJobs, formula: str, title: str, example: str
    ) -> None:
        super().__init__(parent, title, 92 * GRID)
        self.resize(92 * GRID, 76 * GRID)
        self._session, self._jobs = session, jobs
        self._columns: dict[str, KnownColumn] = {}
        self.preview: FormulaPreview | None = None  # Of the formula as it stands.
        self.editor = FormulaEditor(formula, example)
        self.verdict, self._mark, self.table = label(), Icon(_MARKS["muted"]), TextTable("The first rows")
        self.verdict.setMinimumHeight(5 * GRID)
        self.table.setMinimumHeight(20 * GRID)
        self.save = button("Save" if formula else "Add", self._finish, look="primary")
        add(self.buttons, button("Cancel", self.reject), self.save)

        self._runner, self._lister = self._session.runner(self), self._session.runner(self)
        self._pause = single_shot(self, _PAUSE_MILLISECONDS, self._try)
        self._lister.ask(f"{jobs.module}.columns", self._listed, **jobs.args)
        self.editor.box.textChanged.connect(self._edited)
        self.editor.box.popup.closed.connect(self._offers_closed)
        self.finished.connect(lambda: self._runner.cancel())
        self._session.replaced.connect(self.reject)

    @property
    def _settings(self) -> Settings:
        return self._session.state.settings

    @property
    def formula(self) -> str:
        return self.editor.box.toPlainText()

    def _lay_out(self, *parts: QWidget) -> None:
        add(self.body, *parts, row(self._mark, self.verdict, grow=self.verdict), self.table, grow=self.table)
        self._edited()

    def _listed(self, reply: Reply) -> None:
        if result := reply.result(FormulaColumns):
            self._columns = {each.name: each for each in result.columns}
            self.editor.offer_columns(list(self._columns))
        elif reply.diagnostics:
            self._say("error", f"{reply.diagnostics[0].message} {reply.diagnostics[0].help}")

    def _edited(self) -> None:
        self._runner.cancel()
        self.preview = None
        self.save.setEnabled(False)
        self.editor.box.mark()
        if self.formula.strip():
            self._pause.start()
        else:
            self._pause.stop()
            self.table.show_lines(["Result"], [])
            self._say("muted", self._invitation())

    def _offers_closed(self) -> None:
        if self.preview is None and self.isVisible():
            self._edited()

    def _try(self) -> None:
        module, args = self._jobs
        self._runner.ask(f"{module}.preview", self._tried, formula=self.formula, name=self._name(), **args)

    def _tried(self, reply: Reply) -> None:
        preview = reply.result(FormulaPreview) or FormulaPreview(mistake=next(iter(reply.diagnostics), None))
        if preview.mistake and self.editor.box.popup.isVisible():  # A name that is half typed is no mistake yet.
            self._say("muted", "Press Tab to take the marked name, or go on typing.")
        elif preview.mistake:
            self.editor.box.mark(*preview.span)
            self._say("error", f"{preview.mistake.message} {preview.mistake.help}")
        elif reply.ok:
            self.preview = preview
            headings = ["Row", self._name() or "Filter", *preview.reads][: max(map(len, preview.lines), default=2)]
            self.table.show_lines(headings, preview.lines, evenly=True)
            self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
            self.table.setColumnWidth(0, 8 * GRID)
            self._say(*self._judged(preview))

    def _say(self, tone: str, words: str) -> None:
        self._mark.change(_MARKS[tone], tone)
        self.verdict.setText(words)
        self.save.setEnabled(tone in ("success", "warning"))
        self.table.setEnabled(self.preview is not None)  # Otherwise it shows an earlier formula's rows.

    def _name(self) -> str:
        return ""

    def _invitation(self) -> str:
        return "The first rows appear here as you type."

    def _judged(self, preview: FormulaPreview) -> Verdict:
        raise NotImplementedError

    def _finish(self) -> None:
        raise NotImplementedError


class ComputeDialog(_FormulaDialog):
    def __init__(self, parent: QWidget, services: Services, place: int | None) -> None:
        super().__init__(parent, *_for_step(services, place), "Calculated column", 'IF([kind] = "Rush", 9, 2) * [days]')
        self._place, step = place, None if place is None else self._settings.steps[place]
        self._old_name = step.name if isinstance(step, Compute) else ""
        self.name = named(QLineEdit(self._old_name), "Name")
        self.name.textChanged.connect(self._edited)
        self.name.returnPressed.connect(self.editor.setFocus)
        self._lay_out(group(titled(self.name)), group(titled(self.editor)))
        (self.editor.box if self._old_name else self.name).setFocus()

    def _name(self) -> str:
        return self.name.text().strip() or "New column"

    def _judged(self, preview: FormulaPreview) -> Verdict:
        name, steps = self.name.text().strip(), self._settings.steps
        if not name:
            return "muted", "Give the column a name."
        is_made = any(step.makes(name) for place, step in enumerate(steps) if place != self._place)
        if is_made or folded(name) in map(folded, self._columns):
            return "error", f'There is a column "{shorten(name, 60)}" already. Choose another name.'
        notes = []
        if preview.failed:
            notes.append(f"It has no result in {counted(preview.failed, 'row')}. IFERROR can give those one.")
        if preview.blank_as_zero:
            notes.append(f"A blank counts as 0 in {counted(preview.blank_as_zero, 'row')}.")
        if preview.uses_label:
            notes.append("It uses the column to predict, so it cannot be an input. You may predict it instead.")
        return "warning" if notes else "success", " ".join([f"It gives {_KINDS[preview.kind]}.", *notes])

    def _finish(self) -> None:
        step = Compute(name=self._name(), formula=self.formula.strip())
        settings = _renamed(self._settings, self._old_name, step.name) if self._old_name else self._settings
        self.accept()
        self._session.edit(settings.with_step(step, self._place), f"Calculate {shorten(step.name, 40)}")


def _renamed(settings: Settings, old: str, new: str) -> Settings:
    """Let the other formulas, the roles and the choices follow a calculated column to its new name."""
    if old == new:
        return settings
    steps = [
        step.model_copy(update={"formula": with_column_renamed(step.formula, old, new)})
        if isinstance(step, Compute | Filter)
        else step
        for step in settings.steps
    ]

    def follow(name: str) -> str:
        return new if folded(name) == folded(old) else name

    roles = {
        role: follow(named) if isinstance(named, str) else list(map(follow, named))
        for role, named in settings.roles.items()
    }
    columns = {follow(name): choice for name, choice in settings.columns.items()}
    return settings.model_copy(update={"steps": steps, "roles": roles, "columns": columns})


class ConditionDialog(_FormulaDialog):
    """For a formula that keeps some rows, which can also be built by clicking."""

    def __init__(self, parent: QWidget, session: WindowSession, jobs: FormulaJobs, formula: str, title: str) -> None:
        super().__init__(parent, session, jobs, formula, title, 'AND([price] < 3000, [kind] = "Rush")')
        self.conditions, self.tabs, self.written = ConditionList(), QTabWidget(), ElidedLabel("muted")
        self.tabs.addTab(group(column(self.conditions, self.written)), "Conditions")
        self.tabs.addTab(self.editor, "Formula")
        self.tabs.tabBar().setAccessibleName("How to write the filter")
        self.editor.setFixedHeight(24 * GRID)
        self.tabs.setCurrentIndex(int(bool(formula)))
        self.tabs.tabBarClicked.connect(lambda: single_shot(self, 0, self._focus_the_tab).start())
        self.conditions.setEnabled(False)
        self.conditions.changed.connect(lambda: self.editor.box.setPlainText(self.conditions.formula()))
        self._lay_out(self.tabs)

    def _listed(self, reply: Reply) -> None:
        super()._listed(reply)
        self.conditions.setEnabled(reply.ok)
        if self._show_as_conditions() and not self.editor.box.document().isModified():
            self.tabs.setCurrentIndex(0)
        self._focus_the_tab()

    def _focus_the_tab(self) -> None:
        is_clicked = self.tabs.currentIndex() == 0 and self.conditions.lines
        (self.conditions.lines[0].column_menu if is_clicked else self.editor).setFocus()

    def _edited(self) -> None:
        self.written.show_text(self.formula)
        if self.tabs.currentWidget() is self.editor and self._columns:
            self._show_as_conditions()
        super()._edited()

    def _show_as_conditions(self) -> bool:
        """Show the formula on the first tab, or shut that tab if clicking could not have made the formula."""
        found = conditions_in(self.formula, self._columns) if self.formula.strip() else ([], True)
        if found:
            self.conditions.show_conditions(self._columns, *found)
        self.tabs.setTabEnabled(0, found is not None)
        self.tabs.setTabToolTip(0, "" if found else "Clear the formula to choose conditions instead.")
        return found is not None

    def _invitation(self) -> str:
        return super()._invitation() if self.tabs.currentWidget() is self.editor else self.conditions.advice()


class FilterDialog(ConditionDialog):
    def __init__(self, parent: QWidget, services: Services, place: int | None) -> None:
        super().__init__(parent, *_for_step(services, place), "Filter the training rows")
        self._place = place

    def _judged(self, preview: FormulaPreview) -> Verdict:
        if not preview.kept:
            return "error", f"It keeps none of the {counted(preview.rows, 'row')}."
        words = f"It keeps {preview.kept:,} of {counted(preview.rows, 'row')} for training. Scoring drops no row."
        if preview.failed:
            return "warning", f"{words} It has no result in {counted(preview.failed, 'row')}, and leaves those out."
        return "success", words

    def _finish(self) -> None:
        settings = self._settings.with_step(Filter(formula=self.formula.strip()), self._place)
        self.accept()
        self._session.edit(settings, "Filter the training rows")
