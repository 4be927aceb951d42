"""The tab that highlights what the model finds in a text, as the user types."""

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtWidgets import QWidget

from modelbuilder.gui.fix_targets import RunData
from modelbuilder.gui.model_in_use import data_args, model_key, run_args
from modelbuilder.gui.pages.use.form import FieldBox
from modelbuilder.gui.project_file import ProjectFile
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.spans.places import QtPlaces
from modelbuilder.gui.spans.text import SpanText
from modelbuilder.gui.widgets import GRID, STRETCH, button, clear, column, group, label, panel, row, scrolling
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.states import ProgressLine
from modelbuilder.gui.workers import Reply
from modelbuilder.presentation.try_it import Answer, Form
from modelbuilder.presentation.wording import shorten

LONGEST_TEXT = 20_000  # Qt lays out a whole paragraph again at each keystroke.
_CUT = f'Only the first {LONGEST_TEXT:,} characters are tried here. "Score a file" takes texts of any length.'


class TypedText(SpanText):
    """A text that can be edited. Its highlights move with their words until new ones come."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__("Text")
        self.was_cut = False
        self.setReadOnly(False)
        self.setPlaceholderText("Type or paste some text")
        self.document().contentsChange.connect(self._shift)

    def fill(self, text: str) -> None:
        self.show_text(text[:LONGEST_TEXT])
        self.was_cut = len(text) > LONGEST_TEXT

    def insertFromMimeData(self, source: QMimeData) -> None:
        text, cursor = source.text(), self.textCursor()
        room = max(LONGEST_TEXT - len(self.toPlainText()) + len(cursor.selectedText()), 0)
        self.was_cut = len(text) > room
        cursor.insertText(QtPlaces(text[:room]).shown)
        self.edited.emit()

    def _shift(self, position: int, removed: int, added: int) -> None:
        after = [each for each in self.highlights if each.start >= position + removed]
        moved = [each._replace(start=each.start + added - removed, end=each.end + added - removed) for each in after]
        self.highlights = [each for each in self.highlights if each.end <= position] + moved
        self.was_cut = self.was_cut and added >= removed


class TrySpansTab(QWidget):
    def __init__(self, session: WindowSession, project: ProjectFile) -> None:
        super().__init__()
        self._session, self._form_job, self._answer_job = session, session.runner(self), session.runner(self)
        self._key: object = None  # The model that the answer is from.
        self._rows_drawn, self._is_own = 0, False
        self._cells: dict[str, str] = {}  # The first is the text.
        self._asked: dict[str, str] = {}
        self.boxes: dict[str, FieldBox] = {}

        self.cards, self.busy = Cards(session, about=RunData(session)), ProgressLine()
        self.origin, self._name, self.note = label(look="muted"), label(look="muted"), label(look="small")
        self.another = button("Another row", self._draw_another, "mdi6.shuffle-variant", "quiet")
        self.text, self._others = TypedText(), column()
        self.text.textChanged.connect(self._typed)
        self.text.edited.connect(self._typed)
        self.prediction, self.detail, self.caution = label("…", "verdict"), label(), label(look="small")
        side = scrolling(column(panel(self.prediction, self.detail, self.caution, STRETCH)))
        side.setMaximumWidth(42 * GRID)
        header = row(self.origin, self.another, grow=self.origin)
        inputs = column(header, self._others, self._name, self.text, self.note, spacing=4, grow=self.text)
        self._main = group(row(inputs, side, spacing=2 * GRID, grow={inputs: 5, side: 2}))
        self.setLayout(column(self.cards, self.busy, self._main, STRETCH, grow={self._main: 1000}))
        self._main.hide()

    def refresh(self) -> None:
        if (key := model_key(self._session)) != self._key:
            self._key = key
            self.busy.start("Loading the model")
            self._main.hide()
            self._ask_for_form()

    def _draw_another(self) -> None:
        self._rows_drawn, self._is_own = self._rows_drawn + 1, False
        self._ask_for_form()

    def _ask_for_form(self) -> None:
        self._form_job.ask("analysis.form", self._fill, draw=self._rows_drawn, **data_args(self._session))

    def _fill(self, reply: Reply) -> None:
        self.busy.hide()
        self.cards.show_diagnostics(reply.diagnostics)
        if (form := reply.result(Form)) is None:
            self._key = None
            return
        typed, (first, *others) = self._cells if self._is_own else {}, form.fields
        self._cells = {}  # Filling the fields is then not taken for typing.
        self.text.kinds[:] = form.kinds
        self.text.fill(typed.get(first.name, first.value))
        self.text.setAccessibleName(first.name)
        self._name.setText(shorten(first.name, 40))
        self._cells = {each.name: typed.get(each.name, each.value) for each in form.fields}
        self._cells[first.name] = self.text.toPlainText()
        clear(self._others)
        self.boxes = {
            each.name: FieldBox(each.model_copy(update={"kind": ""}), self._cells[each.name]) for each in others
        }
        for name, box in self.boxes.items():
            box.edited.connect(lambda value, name=name: self._edit(name, value))
            self._others.addWidget(box)
        self.origin.setText("Your own text." if typed else form.origin)
        self.another.setVisible(form.real)
        self.note.show_or_hide(_CUT * self.text.was_cut)
        self._main.show()
        self._answer_job.cancel()
        self._ask_for_answer()

    def _typed(self) -> None:
        self.note.show_or_hide(_CUT * self.text.was_cut)
        if self._cells:
            self._edit(next(iter(self._cells)), self.text.toPlainText())

    def _edit(self, name: str, value: str) -> None:
        if value != self._cells[name]:
            self._cells[name], self._is_own = value, True
            self.origin.setText("Your own text.")
            self._ask_for_answer()

    def _ask_for_answer(self) -> None:
        """One under way is left to finish, so that answers come however fast one types."""
        if not self._answer_job.busy:
            self._asked = dict(self._cells)
            self._answer_job.ask("analysis.answer", self._answered, cells=self._asked, **run_args(self._session))

    def _answered(self, reply: Reply) -> None:
        self.cards.show_diagnostics(reply.diagnostics)
        answer = reply.result(Answer) or Answer(prediction="No prediction", detail="")
        self.prediction.setText(shorten(answer.prediction, 300))
        self.detail.show_or_hide(answer.detail)
        self.caution.show_or_hide(answer.caution)
        if self._asked != self._cells:
            self._ask_for_answer()
            return
        self.text.places = QtPlaces(self.text.toPlainText())
        self.text.show_spans(answer.spans)
        if len(self.text.highlights) == 1 and not self.text.hasFocus():  # An answer may lie far down its passage.
            self.text.setTextCursor(self.text.selecting(*[self.text.highlights[0].end] * 2))
