"""The try-it form: one field for each of the model's columns."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from modelbuilder.gui.widgets import GRID, STRETCH, Icon, button, clear, column, group, label, row, single_shot, tooltip
from modelbuilder.gui.widgets.fields import DropDown, search_box
from modelbuilder.presentation.try_it import Field
from modelbuilder.presentation.wording import counted, shorten

FIELDS_AT_ONCE, FIELDS_PER_TURN = 24, 8
PER_ROW = 2
Editor = QLineEdit | QComboBox | QPlainTextEdit


class FieldBox(QWidget):
    edited = Signal(str)

    def __init__(self, field: Field, value: str) -> None:
        super().__init__()
        title = label(shorten(field.name, 40), "muted")
        title.setToolTip(tooltip(field.name))
        self.editor = self._editor(field, value)
        self.editor.setAccessibleName(field.name)
        self.note = label(look="small")
        self._remark = group(row(Icon("mdi6.alert-outline", "warning", 14), self.note, spacing=4, grow=self.note))
        self._remark.hide()
        self.setLayout(column(title, self.editor, self._remark, STRETCH, spacing=2))

    def show_note(self, note: str) -> None:
        if note != self.note.text():
            self.note.setText(note)
            self.editor.setAccessibleDescription(note)
            self._remark.setVisible(bool(note))

    def _editor(self, field: Field, value: str) -> Editor:
        if field.kind == "text":
            text = QPlainTextEdit(value, tabChangesFocus=True, placeholderText="Type or paste some text")
            text.setFixedHeight(14 * GRID)
            text.textChanged.connect(lambda: self.edited.emit(text.toPlainText()))
            return text
        if field.options:
            choices = DropDown()
            choices.setEditable(True)
            choices.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            choices.addItems(field.options)
            choices.setCurrentIndex(choices.findText(value))
            choices.setEditText(value)
            if (completer := choices.completer()) and (line := choices.lineEdit()):
                completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
                completer.setFilterMode(Qt.MatchFlag.MatchContains)
                line.setCursorPosition(0)
            choices.editTextChanged.connect(self.edited)
            return choices
        line = QLineEdit(value, placeholderText=field.hint)
        line.textChanged.connect(self.edited)
        return line


class TryItForm(QWidget):
    """A form with a value for every column. It makes widgets for only a screenful or two of them at a time."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cells: dict[str, str] = {}
        self.boxes: dict[str, FieldBox] = {}
        self._fields: list[Field] = []
        self._notes: dict[str, str] = {}
        self.search = search_box("Find a column", self._start_over)
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(2 * GRID)
        self._grid.setVerticalSpacing(GRID)
        for place in range(PER_ROW):
            self._grid.setColumnStretch(place, 1)
        self._found: list[Field] = []  # Those that the search lets through.
        self._slot = self._shown = 0  # The grid's next free place, and how many fields are to have a box.
        self._next_turn = single_shot(self, 2, self._add_boxes)
        self.more = button("", self._show_more, "mdi6.chevron-down", "quiet")
        self._made_names, self._made_values = label(look="muted", wrap=False), label(wrap=False)
        made = row(self._made_names, self._made_values, STRETCH, spacing=2 * GRID)
        self.derived = group(column(label("Worked out from these", "strong"), made, margins=(0, GRID, 0, 0)))
        self.derived.hide()
        self.setLayout(column(self.search, self._grid, self.more, self.derived))

    def fill(self, fields: list[Field], cells: dict[str, str]) -> None:
        self._fields, self._notes = fields, {}
        self.cells = {field.name: cells.get(field.name, field.value) for field in fields}
        self.search.setVisible(len(fields) > FIELDS_AT_ONCE)
        self.search.setPlaceholderText(f"Find one of the {len(fields):,} columns. Those that matter most come first.")
        self._start_over()

    def show_notes(self, notes: dict[str, str]) -> None:
        self._notes = notes
        for name, box in self.boxes.items():
            box.show_note(notes.get(name, ""))

    def show_derived(self, values: dict[str, str]) -> None:
        self._made_names.setText("\n".join(shorten(" ".join(name.split()), 32) for name in values))
        self._made_values.setText(
            "\n".join(shorten(" ".join(each.split()), 32) or "(blank)" for each in values.values())
        )
        self.derived.setVisible(bool(values))

    def _start_over(self) -> None:
        clear(self._grid)
        wanted = self.search.text().strip().casefold()
        self._found = [field for field in self._fields if wanted in field.name.casefold()]
        self.boxes, self._slot, self._shown = {}, 0, 0
        self._show_more()

    def _show_more(self) -> None:
        self._shown = min(self._shown + FIELDS_AT_ONCE, len(self._found))
        left = len(self._found) - self._shown
        self.more.setVisible(left > 0)
        self.more.setText(f"Show more ({counted(left, 'column')} left)")
        self._add_boxes()

    def _add_boxes(self) -> None:
        """Add a few boxes in each turn of the event loop, so that the window never stalls."""
        for field in self._found[len(self.boxes) : self._shown][:FIELDS_PER_TURN]:
            box = self.boxes[field.name] = FieldBox(field, self.cells[field.name])
            box.edited.connect(partial(self._edit, field.name))
            box.show_note(self._notes.get(field.name, ""))
            span = PER_ROW if field.kind == "text" else 1
            self._slot += -self._slot % span
            self._grid.addWidget(box, *divmod(self._slot, PER_ROW), 1, span)
            self._slot += span
        if len(self.boxes) < self._shown:
            self._next_turn.start()

    def _edit(self, name: str, value: str) -> None:
        self.cells[name] = value
        self.edited.emit()
