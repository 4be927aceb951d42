"""The classes that boxes or marks can have, and the field that adds one."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.pictures.box_painting import class_swatch
from modelbuilder.gui.widgets import STRETCH, add, button, column, label, named, row, tooltip
from modelbuilder.presentation.wording import shorten

KEYED_CLASSES = 9


class ClassList(QWidget):
    chosen = Signal(int)
    named = Signal(str)
    renamed = Signal(str)  # The chosen class has this name now.

    def __init__(self, noun: str = "class", title: str = "Classes", renames: bool = True) -> None:
        super().__init__()
        self.list = named(QListWidget(), title)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The keys stay with the picture. A class can be typed too.
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.clicked.connect(lambda index: self.chosen.emit(index.row()))
        self.entry = named(
            QLineEdit(placeholderText=f"Type a {noun} to add it (C)", maxLength=100),
            f"{noun.capitalize()} to add or choose",
        )
        self.entry.returnPressed.connect(self._take_name)
        self._shown: list[str] = []
        self._renames = renames
        self.rename = button("Rename…", self._ask_for_name, look="link")
        heading = row(label(noun.capitalize(), "strong", wrap=False), STRETCH, self.rename)
        self.setLayout(column(heading, self.list, self.entry, grow=self.list))

    def show_classes(self, classes: Sequence[str], current: int) -> None:
        if classes != self._shown:
            self._shown = list(classes)
            self.list.clear()
            for place, name in enumerate(classes):
                words = (f"{place + 1}   " if place < KEYED_CLASSES else "") + shorten(name, 60)
                QListWidgetItem(class_swatch(place), words, self.list).setToolTip(tooltip(name))
        self.list.setCurrentRow(current)
        self.rename.setVisible(bool(classes) and self._renames)

    def _take_name(self) -> None:
        if name := self.entry.text().strip():
            self.entry.clear()
            self.named.emit(name)

    def _ask_for_name(self) -> None:
        old = self._shown[self.list.currentRow()]
        dialog, field = Dialog(self, f'Rename "{shorten(old, 40)}"'), named(QLineEdit(old, maxLength=100), "New name")
        add(
            dialog.body,
            field,
            label("It changes in every picture. Give the name of another class to merge the two.", "muted"),
        )
        add(dialog.buttons, button("Cancel", dialog.reject), button("Rename", dialog.accept, look="primary"))
        field.returnPressed.connect(dialog.accept)
        dialog.accepted.connect(lambda: self.renamed.emit(field.text().strip() or old))
        field.selectAll()
        dialog.open()
