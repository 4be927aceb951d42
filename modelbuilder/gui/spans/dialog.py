"""The dialog that shows one text at a time, to mark its entities, correct them, or accept a model's."""

import json
from bisect import bisect_right
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPushButton, QWidget

from modelbuilder.gui.boxing.class_list import KEYED_CLASSES, ClassList
from modelbuilder.gui.labelling.base import SittingDialog
from modelbuilder.gui.model_in_use import run_args
from modelbuilder.gui.scenario_needs import with_scenario
from modelbuilder.gui.services import Services
from modelbuilder.gui.spans.canvas import SpanCanvas
from modelbuilder.gui.spans.words import parts_of
from modelbuilder.gui.widgets import GRID, Action, ElidedLabel, add, button, column, group, label, row
from modelbuilder.gui.workers import Reply
from modelbuilder.jobs.results.labelling import OfferedRow, OfferedRows
from modelbuilder.presentation.spans import Span
from modelbuilder.presentation.try_it import Answer
from modelbuilder.presentation.wording import counted
from modelbuilder.project.labels import How
from modelbuilder.project.marks import Mark, Stretch, marks_in, marks_label, outside, unread_in

_MOUSE = "Drag over words, or double-click one, to mark them. With Alt, a drag may end within a word."
_KEYS = "Arrows: select a word, with Shift more  ·  1–9: mark as that kind  ·  Space: select the next mark"
_IN_PARTS = 'This text is long. The model learns only from the parts that you mark, or say have "Nothing here".'
_NO_MODEL = "Mark thirty texts or so, and train. The model then suggests marks for the rest."


class MarkingDialog(SittingDialog):
    def __init__(self, parent: QWidget, services: Services, chosen: list[int] | None = None) -> None:
        session, scenario = services.session, services.data.scenario
        if scenario and not session.state.scenario:  # It was only suggested so far.
            session.edit(with_scenario(session.state.settings, scenario), "Choose the kind of model")
        super().__init__(parent, services, "Mark entities", chosen)
        self.marks: list[Mark] = []  # Those of the whole text.
        self._unread: list[Stretch] = []  # Its parts that have had neither a mark nor "Nothing here".
        self._suggested: list[Mark] = []  # The model's for the part in view, less those that were turned down.
        self._row: OfferedRow | None = None
        self._parts, self._part = list[Stretch]([(0, 0)]), 0
        self._kind, self._finder = 0, session.runner(self)
        self._has_model = bool(session.state.run and session.state.run.scenario == session.state.settings.scenario)

        self.canvas, self.kinds = SpanCanvas(), ClassList("kind", "Kinds", renames=False)
        self.status, self.where = label(look="strong", wrap=False), ElidedLabel("muted")
        self.progress, self.in_parts = label(look="muted"), label(_IN_PARTS, "small")
        self._lay_out()
        for place in range(KEYED_CLASSES):
            self._on_key(str(place + 1), partial(self._choose_kind, place))
        self._on_key("C", self.kinds.entry.setFocus)
        self._on_key("Space", partial(self.canvas.select_next_span, 1))
        self._on_key("Shift+Space", partial(self.canvas.select_next_span, -1))
        self.canvas.swept.connect(lambda: self._choose_kind(self._kind))
        self.canvas.selected.connect(self._show_selection)
        self.kinds.chosen.connect(self._choose_kind)
        self.kinds.named.connect(self._name_kind)
        self.resize((parent.window().size() - QSize(6 * GRID, 5 * GRID)).boundedTo(QSize(136 * GRID, 76 * GRID)))
        self._show()

    def _tool(self, text: str, action: Action, *keys: str, icon: str | None = None, look: str = "") -> QPushButton:
        """Return a button that has these keys too, and leaves the keyboard with the text."""
        made = button(text, action, icon, look)
        made.clicked.connect(lambda: self.canvas.setFocus())
        made.setToolTip(f"Key: {QKeySequence(keys[0]).toString(QKeySequence.SequenceFormat.NativeText)}")
        for key in keys:
            self._on_key(key, made.click)
        return made

    def _on_key(self, key: str, action: Action) -> None:
        QShortcut(QKeySequence(key), self.canvas, action).setContext(Qt.ShortcutContext.WidgetShortcut)

    def _lay_out(self) -> None:
        tool = self._tool
        self.undo = tool("Undo", self._undo, "Ctrl+Z", icon="mdi6.undo", look="quiet")
        self.delete = tool("Delete", self._delete, "Del", "Backspace", icon="mdi6.delete-outline")
        self.empty = tool("Nothing here", self._mark_empty, "E", icon="mdi6.tag-off-outline")
        self.accept_marks = tool("Accept suggestions", self._accept, "A", icon="mdi6.check-all")
        suggesting = self.accept_marks if self._has_model else label(_NO_MODEL, "small")
        side = group(column(self.kinds, row(self.delete, self.empty), suggesting, grow=self.kinds))
        side.setFixedWidth(33 * GRID)
        above = row(self.status, self.where, self.undo, grow=self.where)
        hints = column(self.in_parts, label(_MOUSE, "small"), label(_KEYS, "small"), spacing=0)
        text = column(above, self.canvas, hints, spacing=4, grow=self.canvas)
        work = row(text, side, spacing=2 * GRID, grow=text)
        add(self.body, self.cards, work, grow=work)

        self.back = tool("Previous", partial(self._move, -1), "PgUp", "Shift+Return")
        self.next = tool("Next", partial(self._move, 1), "Return", "Enter", "PgDown", look="primary")
        self.next_text = tool("Next text", partial(self._move_text, 1), "N")
        self.buttons.takeAt(0)
        save = button("Save table…", self._save_table, "mdi6.tray-arrow-down", "quiet")
        moves = self.back, self.next, self.next_text
        add(self.buttons, save, self.progress, *moves, button("Done", self.accept), grow=self.progress)

    def _request(self) -> tuple[str, dict[str, Any]]:
        """Rows come without the model's suggestions, which are asked for one part at a time."""
        job, args = super()._request()
        return job, args | {"project": None}

    def _begin_with(self, offer: OfferedRows) -> None:
        self.canvas.kinds[:] = offer.choices
        self.sitting.before = self.sitting.before.patched({"roles": {"label": offer.batch.column}})  # It may be new.

    @property
    def _text(self) -> str:
        return (self._row and self._row.text) or ""

    def _in_view(self, marks: list[Mark]) -> list[Mark]:
        start, end = self._parts[self._part]
        return [each for each in marks if start <= each.start < end]

    def _show(self) -> None:
        """Show the sitting's row with its marks so far. After Undo, that is the part in which they have changed."""
        self._ask_for_rows()
        sitting, is_new = self.sitting, self.sitting.row is not self._row
        marks, unread = self.marks, set(filter(self._is_unread, range(len(self._parts))))
        self._row, answer = sitting.row, sitting.answers.get(sitting.place)
        given = answer.label if answer else self._row.label if self._row else ""
        self.marks, self._unread = marks_in(given), unread_in(json.loads(given)) if given else [(0, len(self._text))]
        if is_new:
            self._parts = parts_of(self._text, self.marks)
            self._go_to_part(next(filter(self._is_unread, range(len(self._parts))), 0))
        elif changed := set(marks).symmetric_difference(self.marks):
            self._go_to_part(bisect_right(self._parts, min(changed).start, key=lambda part: part[0]) - 1)
        elif reopened := [at for at in range(len(self._parts)) if self._is_unread(at) and at not in unread]:
            self._go_to_part(reopened[0])
        else:
            self._show_marks()

    def _is_unread(self, part: int) -> bool:
        return outside(self._unread, self._parts[part]) != self._unread

    def _move(self, step: int) -> None:
        if 0 <= self._part + step < len(self._parts):
            self._go_to_part(self._part + step)
        else:
            self._move_text(step)

    def _move_text(self, step: int) -> None:
        self.sitting.move(step)
        self._show()

    def _go_to_part(self, part: int) -> None:
        self._part, self._suggested = part, []
        shown = self._text[slice(*self._parts[part])]
        self.canvas.show_text(shown)
        self.canvas.setFocus()
        self._finder.cancel()
        if self._has_model and shown:
            self._finder.ask("analysis.answer", self._found, cells={"": shown}, **run_args(self._session))
        self._show_marks()

    def _found(self, reply: Reply) -> None:
        self.cards.show_diagnostics(reply.diagnostics)
        start, answer = self._parts[self._part][0], reply.result(Answer)
        self._suggested = (
            [Mark(start + each.start, start + each.end, each.kind) for each in answer.spans] if answer else []
        )
        self._show_marks()

    def _suggestions(self) -> list[Mark]:
        marks = self._in_view(self.marks)
        return [each for each in self._suggested if not any(map(each.overlaps, marks))]

    def _show_marks(self) -> None:
        sitting, current, (start, _) = self.sitting, self._row, self._parts[self._part]
        marks, suggestions = self._in_view(self.marks), self._suggestions()
        as_spans = (
            [Span(start=a - start, end=b - start, kind=kind) for a, b, kind in each] for each in (marks, suggestions)
        )
        self.canvas.show_spans(*as_spans)
        unmarked = "Not marked yet" if self._is_unread(self._part) else "Nothing here"
        status = counted(len(marks), "mark") if marks else unmarked
        status += f", {len(suggestions):,} suggested" if suggestions else ""
        waiting = (
            "No text is left. Press Done, and train to use your marks." if self._has_all else "Choosing the texts…"
        )
        has_failed = self._has_all and sitting.first_offer is None  # A card says why.
        self.status.setText(status if current else "" if has_failed else waiting)
        part = f"  ·  part {self._part + 1:,} of {len(self._parts):,}" * (len(self._parts) > 1)
        self.where.show_text(f"Row {current.number:,}{part}" if current else "")
        self.in_parts.setVisible(bool(part))
        self.next_text.setVisible(bool(part))
        if offer := sitting.first_offer:
            self.progress.setText("{:,} of {:,} texts are marked. Saved as you go.".format(*self._counts(offer)))
        self.back.setEnabled(sitting.place > 0 or self._part > 0)
        self.next.setEnabled(current is not None)
        self.empty.setEnabled(current is not None)
        self.undo.setEnabled(bool(sitting.answers))
        self.accept_marks.setEnabled(bool(suggestions))
        self._show_selection()

    def _selected(self, kind: str = "") -> Mark | None:
        """Return the selected words, as a mark in the whole text."""
        start, selection = self._parts[self._part][0], self.canvas.selection
        return Mark(start + selection[0], start + selection[1], kind) if selection else None

    def _touched(self, marks: list[Mark]) -> list[Mark]:
        selected = self._selected()
        return [each for each in marks if selected and each.overlaps(selected)]

    def _show_selection(self) -> None:
        kinds, suggested = self.canvas.kinds, self._touched(self._suggestions())
        touched = [*self._touched(self._in_view(self.marks)), *suggested]
        self.delete.setEnabled(bool(touched))
        self.accept_marks.setText("Accept this one" if suggested else "Accept suggestions")
        self.kinds.show_classes(
            kinds, kinds.index(touched[0].kind) if touched and touched[0].kind in kinds else self._kind
        )

    def _put(self, marks: list[Mark], how: How = "typed") -> None:
        left = outside(self._unread, self._parts[self._part])
        self.marks, self._unread = sorted(marks), [each for each in left if self._text[slice(*each)].strip()]
        self.sitting.put(marks_label(self._text, marks, self._unread), how)
        self._save_soon.start()
        self._show_marks()

    def _without(self, unwanted: list[Mark]) -> list[Mark]:
        return list(set(self.marks).difference(unwanted))

    def _choose_kind(self, place: int) -> None:
        """Mark the selected words as this kind, in place of any marks that they touch. Later drags get it too."""
        if not self.canvas.kinds:
            self.status.setText("Type what kind of thing this is, and press Enter")
            self.kinds.entry.setFocus()
        elif place < len(self.canvas.kinds):
            self._kind = place
            if (mark := self._selected(self.canvas.kinds[place])) and mark not in self.marks:
                self._put([*self._without(self._touched(self.marks)), mark])
            self._show_selection()

    def _name_kind(self, typed: str) -> None:
        kinds, name = self.canvas.kinds, " ".join(typed.split())
        if name.casefold() not in map(str.casefold, kinds):
            kinds.append(name)
        self.canvas.setFocus()
        self._choose_kind([each.casefold() for each in kinds].index(name.casefold()))

    def _delete(self) -> None:
        # The model's mark in the same place must not come forward in its stead.
        marks, suggested = self._touched(self.marks), self._touched(self._suggested)
        self._suggested = [each for each in self._suggested if each not in suggested]
        self.canvas.select(None)
        if marks:
            self._put(self._without(marks))
        self._show_marks()

    def _accept(self) -> None:
        suggestions = self._suggestions()
        self._put([*self.marks, *(self._touched(suggestions) or suggestions)], "accepted")

    def _mark_empty(self) -> None:
        self._put(self._without(self._in_view(self.marks)))
        self._move(1)
