"""The tab that predicts as the user types. The answer comes first, and the reasons once the typing pauses."""

from PySide6.QtWidgets import QWidget

from modelbuilder.gui.fix_targets import RunData
from modelbuilder.gui.model_in_use import data_args, model_key, prediction_key, run_args
from modelbuilder.gui.pages.use.answer import AnswerPanel
from modelbuilder.gui.pages.use.form import TryItForm
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, STRETCH, button, column, group, label, row, scrolling, single_shot
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.states import ProgressLine
from modelbuilder.gui.workers import Reply, Result
from modelbuilder.jobs.results.analysis import ReasonsResult
from modelbuilder.presentation.try_it import Answer, Form

REASONS_DELAY_MS = 120


class TryItTab(QWidget):
    def __init__(self, session: WindowSession, project: ProjectFile) -> None:
        super().__init__()
        self._session = session
        self._form_job, self._answer_job, self._reasons_job = (session.runner(self) for _ in range(3))
        self._key: object = None  # The model that the form is for.
        self._predictions: object = None  # The model and the threshold that the answer is from.
        self._rows_drawn = 0
        self._typed: dict[str, str] = {}  # The form's values, once the user has changed any.
        self._outdated = False  # The form has changed since the answer under way was asked for.
        self._pause = single_shot(self, REASONS_DELAY_MS, self._ask_for_reasons)

        self.cards, self.busy = Cards(session, about=RunData(session)), ProgressLine()
        self.origin = label(look="muted")
        self.another = button("Another row", self._draw_another, "mdi6.shuffle-variant", "quiet")
        self.form, self.answer = TryItForm(), AnswerPanel()
        self.form.edited.connect(self._edited)
        fields = column(self.form, STRETCH, margins=(0, 0, GRID, 0))
        self._header, self._fields = row(self.origin, self.another, grow=self.origin), scrolling(fields)
        self._inputs = column(self._header, self._fields, spacing=4, grow=self._fields)
        self._main = group(row(self._inputs, self.answer, spacing=2 * GRID))
        self.setLayout(column(self.cards, self.busy, self._main, STRETCH, grow={self._main: 1000}))
        self._main.hide()

    def refresh(self) -> None:
        key, before = model_key(self._session), self._predictions
        self._predictions = prediction_key(self._session)
        if key != self._key:
            self._key = key
            self.busy.start("Loading the model")
            self._main.hide()
            self._ask_for_form()
        elif before != self._predictions and not self._main.isHidden():
            self._ask_for_answer()

    def _draw_another(self) -> None:
        self._rows_drawn, self._typed = self._rows_drawn + 1, {}
        self._ask_for_form()

    def _ask_for_form(self) -> None:
        self._form_job.ask("analysis.form", self._fill, draw=self._rows_drawn, **data_args(self._session))

    def _fill(self, reply: Reply) -> None:
        self.busy.hide()
        form = self._read(reply, Form)
        if form is None:
            self._key = None
            return
        self._show_form(form)
        self._main.show()
        self._ask_for_answer()

    def _show_form(self, form: Form) -> None:
        self.origin.setText("Your own values." if self._typed else form.origin)
        self.another.setVisible(form.real)
        self.form.fill(form.fields, self._typed)

    def _edited(self) -> None:
        self._typed = self.form.cells
        self.origin.setText("Your own values.")
        self._ask_for_answer()

    def _ask_for_answer(self) -> None:
        """Ask for a prediction. One under way is left to finish, so that answers come however fast one types."""
        self._pause.stop()
        self._reasons_job.cancel()
        self._outdated = self._answer_job.busy
        if not self._outdated:
            self._answer_job.ask("analysis.answer", self._answered, **self._row())

    def _answered(self, reply: Reply) -> None:
        run = self._session.state.run
        if run and (answer := self._read(reply, Answer)):
            self.answer.show_answer(answer, run.label or "answer")
            self.form.show_notes(answer.notes)
            self.form.show_derived(answer.derived)
            self._pause.start()
        if self._outdated:
            self._ask_for_answer()

    def _row(self) -> dict[str, object]:
        return {"cells": dict(self.form.cells), **run_args(self._session)}

    def _ask_for_reasons(self) -> None:
        self._reasons_job.ask("analysis.reasons", self._explained, **self._row())

    def _explained(self, reply: Reply) -> None:
        if result := self._read(reply, ReasonsResult):
            self.answer.show_reasons(result.reasons, result.how)

    def _read(self, reply: Reply, result_class: type[Result]) -> Result | None:
        self.cards.show_diagnostics(reply.diagnostics)
        return reply.result(result_class)
