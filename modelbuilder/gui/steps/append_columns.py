"""The lines that ask whether an added file has a column under another name."""

from functools import partial

from PySide6.QtWidgets import QWidget

from modelbuilder.gui.widgets import GRID, STRETCH, Action, clear, column, label, row
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.jobs.results.updating import UnmatchedColumns
from modelbuilder.presentation.wording import shorten

MOST_ASKED = 20


class RenamedColumns(QWidget):
    def __init__(self, names: dict[str, str], on_change: Action) -> None:
        super().__init__()
        self.names = dict(names)  # The file's, by the data's.
        self.menus: dict[str, ValueMenu] = {}
        self._on_change, self._lines = on_change, column()
        self._extra: list[str] = []
        self.setLayout(self._lines)
        self.hide()

    def ask_about(self, found: UnmatchedColumns | None) -> None:
        clear(self._lines)
        self._extra = found.extra if found else []
        asked = found.absent[:MOST_ASKED] if found and found.extra else []
        self.menus = {name: ValueMenu(f"The file's name for {name}", partial(self._choose, name)) for name in asked}
        for name, menu in self.menus.items():
            menu.setMinimumWidth(28 * GRID)
            self._lines.addLayout(row(label(f'In this file, "{shorten(name, 40)}" is', wrap=False), menu, STRETCH))
        self._show_choices()
        self.setVisible(bool(asked))

    def _show_choices(self) -> None:
        for name, menu in self.menus.items():
            menu.offer([(None, "missing"), *((each, f'called "{each}"') for each in self._extra)], self.names.get(name))

    def _choose(self, name: str, spelt: str | None) -> None:
        self.names = {each: its for each, its in self.names.items() if each != name and its != spelt}
        self.names |= {name: spelt} if spelt else {}
        self._show_choices()
        self._on_change()
