"""The dialog that offers rows one at a time: those most worth labelling, or those whose label is in doubt."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QGridLayout, QProgressBar, QWidget

from modelbuilder.gui.labelling.base import AHEAD, BATCH, SittingDialog
from modelbuilder.gui.labelling.picker import LabelPicker
from modelbuilder.gui.model_in_use import data_args
from modelbuilder.gui.pictures.large import LargePicture
from modelbuilder.gui.scenario_needs import with_scenario
from modelbuilder.gui.services import Services
from modelbuilder.gui.widgets import (
    GRID,
    STRETCH,
    add,
    button,
    clear,
    column,
    label,
    named,
    panel,
    row,
    scrolling,
)
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results.labelling import OfferedRow, OfferedRows
from modelbuilder.presentation.wording import shorten

_MOST_DOUBTS = 1_000
_FLATTERY = "Accepted suggestions flatter the next score, since a model agrees with itself."
_HARD_ROWS = "The {}s offered are the hard ones, so the next score may be too low."


def _heading_of(row: OfferedRow) -> str:
    subject = f"Row {row.number:,}" if row.picture is None else "This picture"
    if not row.label:
        return subject if row.picture is None else "Which class is this?"
    doubt = f', but looks like "{shorten(row.likeliest[0], 40)}"' if row.likeliest else ""
    return f'{subject} is labelled "{shorten(row.label, 40)}"{doubt}'


class LabellingDialog(SittingDialog):
    def __init__(
        self, parent: QWidget, services: Services, doubtful: bool = False, chosen: list[int] | None = None
    ) -> None:
        """Offer the doubtful rows, or those with the `chosen` numbers, or else the unlabelled ones."""
        session = services.session
        scenario = services.data.scenario
        name = shorten(session.state.settings.label or "", 50)
        title = f'{"Review doubtful labels in" if doubtful else "Fill in"} "{name}"'
        if has_pictures := bool(scenario and scenario.gallery):
            title = "Review doubtful labels" if doubtful else "Sort pictures"
        if scenario and scenario.label_table and not session.state.scenario:  # It was only suggested so far.
            session.edit(with_scenario(session.state.settings, scenario), "Choose the kind of model")
        super().__init__(parent, services, title, chosen)
        self._doubtful = doubtful
        self._ahead = BATCH if has_pictures else AHEAD  # A picture is sorted in less time than a row is read.
        if doubtful:  # The doubts are in the quick worker's memory already.
            self._runner.queue = JobQueue.QUICK

        self.progress, self.heading = label(look="muted"), label(look="strong")
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self._cells, self.picker = QGridLayout(), LabelPicker()
        self._cells.setColumnStretch(1, 1)
        self._cells.setHorizontalSpacing(2 * GRID)
        self.picture = LargePicture(session) if has_pictures else None
        parts = (self.picture, self._cells) if self.picture else (self._cells, STRETCH)
        self._scroller = scrolling(column(panel(self.heading, *parts, spacing=12)))
        self.caution = label(
            _FLATTERY if doubtful or chosen else f"{_HARD_ROWS.format(self._noun)}\n{_FLATTERY}", "small"
        )
        if has_pictures and not session.state.run:
            self.caution.setText(
                "Sort ten or so of each class, and train. The model then suggests a class for the rest."
            )
        sides = row(self._scroller, self.picker, spacing=2 * GRID, grow={self._scroller: 3, self.picker: 2})
        add(self.body, column(self.progress, self.bar, spacing=4), self.cards, sides, self.caution, grow=sides)

        self.back, self.skip = button("Back", partial(self._move, -1)), button("Skip", partial(self._move, 1))
        self.keep = button("Keep its label", self._keep_label)
        self.accept_label = button("Accept", self.picker.accept, look="primary")
        self.buttons.insertWidget(0, button("Save table…", self._save_table, "mdi6.tray-arrow-down", "quiet"))
        self.undo = button("Undo", self._undo, "mdi6.undo", "quiet")
        keys = QKeySequence(QKeySequence.StandardKey.Undo).toString(QKeySequence.SequenceFormat.NativeText)
        self.undo.setToolTip(f"Take back the last answer ({keys})")
        add(self.buttons, self.undo, self.back, self.skip, self.keep, self.accept_label, button("Done", self.accept))
        self.keep.setVisible(doubtful)
        self.resize(116 * GRID, min(80 * GRID, self.screen().availableSize().height() - 6 * GRID))

        self.picker.chosen.connect(self._answer)
        self.picker.moved.connect(self._move)
        self.picker.undone.connect(self._undo)
        self.picker.list.currentRowChanged.connect(lambda place: self.accept_label.setEnabled(place >= 0))
        self._show()

    def _answer(self, name: str) -> None:
        if not (self.picker.decimal or name in self.picker.choices):
            self.picker.choices.append(name)
        self.sitting.answer(name)
        if not self._save_soon.isActive():
            self._save_soon.start()
        self._show()

    def _keep_label(self) -> None:
        if self.sitting.row:
            self._answer(self.sitting.row.label)

    def _move(self, step: int) -> None:
        self.sitting.move(step)
        self._show()

    def _request(self) -> tuple[str, dict[str, Any]]:
        if not self._doubtful:
            return super()._request()
        return "labelling.doubts", {"count": _MOST_DOUBTS, **data_args(self._session)}

    def _offered(self, reply: Reply) -> None:
        self._has_all = self._doubtful
        super()._offered(reply)

    def _begin_with(self, offer: OfferedRows) -> None:
        self.picker.choices, self.picker.decimal = offer.choices, offer.decimal if offer.batch.numbers else None

    def _show(self) -> None:
        self._ask_for_rows()
        sitting, current = self.sitting, self.sitting.row
        answer = sitting.answers.get(sitting.place)
        self.picker.show_row(current, answer.label if answer else "")
        self.picker.entry.setFocus()
        self._show_cells(current)
        self._show_progress()
        self.back.setEnabled(sitting.place > 0)
        self.undo.setEnabled(bool(sitting.answers))
        for each in (self.skip, self.keep):
            each.setEnabled(current is not None)
        self.accept_label.setEnabled(self.picker.list.currentRow() >= 0)

    def _show_cells(self, current: OfferedRow | None) -> None:
        clear(self._cells)
        self._scroller.verticalScrollBar().setValue(0)
        done = f"No {self._noun} is left. Press Done, and train to use your answers."
        waiting = done if self._has_all else f"Choosing the {self._noun}s…"
        if self.picture:
            upcoming = [each.picture or "" for each in self.sitting.rows[self.sitting.place + 1 :][:AHEAD]]
            self.picture.show_picture(current.picture if current else None, upcoming)
        self.heading.setText(_heading_of(current) if current else waiting)
        for place, (name, cell) in enumerate(current.cells if current else ()):
            self._cells.addWidget(label(shorten(name, 28), "muted", wrap=False), place, 0, Qt.AlignmentFlag.AlignTop)
            self._cells.addWidget(label(cell), place, 1)

    def _show_progress(self) -> None:
        sitting, offer, answered = self.sitting, self.sitting.first_offer, len(self.sitting.answers)
        if offer is None:
            done, total, words = 0, int(self._has_all), ""
        elif self._doubtful:
            done, total = answered, len(sitting.rows)
            words = f"{done:,} of {total:,} reviewed."
        else:
            done, total = self._counts(offer)
            words = f"{done:,} of {total:,} {self._noun}s have a label. "
            words += "Answers are saved as you go, so stop whenever you like."
        self.progress.setText(words)
        self.bar.setRange(0, total or int(offer is not None))
        self.bar.setValue(done)

    def _save_table(self) -> None:
        self.picker.entry.setFocus()
        super()._save_table()
