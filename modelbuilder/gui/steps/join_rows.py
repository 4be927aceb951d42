"""The lines that take, with an appended file, the newer rows of each related table."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from modelbuilder.gui import files
from modelbuilder.gui.steps.join_table import table_title
from modelbuilder.gui.widgets import STRETCH, Action, Icon, button, clear, column, label, row
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.appending import same_table, with_related_rows
from modelbuilder.project.joins import sheet_for
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Append


class RelatedRows(QWidget):
    def __init__(self, settings: Settings, place: int | None, on_change: Action) -> None:
        super().__init__()
        self._on_change, self._lines = on_change, column()
        self._names = [
            each.name for each in settings.joins if not same_table(settings.sources[each.table], settings.source)
        ]
        step = None if place is None else settings.steps[place]
        saved = step.related if isinstance(step, Append) else {}
        self._chosen = {name: settings.sources[key] for name, key in saved.items()}
        self._sheets: Sequence[str] = ()
        self.setLayout(self._lines)
        self.hide()

    def added_to(self, settings: Settings, file: Source) -> Settings:
        for name, source in self._chosen.items():
            settings = with_related_rows(settings, file, name, source)
        return settings

    def show_for(self, sheets: Sequence[str]) -> None:
        """`sheets` are those of the appended file."""
        self._sheets = sheets
        clear(self._lines)
        for name in self._names:
            sheet = sheet_for(name, sheets) if len(sheets) > 1 else None
            place = table_title(self._chosen[name]) if name in self._chosen else sheet and f'the sheet "{sheet}"'
            words = f"gains the rows of {shorten(place, 60)}" if place else "gains no rows"
            line = label(f'The related table "{shorten(name, 30)}" {words}.', wrap=False)
            choose = button(
                "Choose another…" if place else "Choose its newer rows…", partial(self._ask, name), look="link"
            )
            self._lines.addLayout(row(Icon("mdi6.table-plus"), line, choose, STRETCH, spacing=12))
        self.setVisible(bool(self._names))

    def _ask(self, name: str) -> None:
        if path := files.choose_file(self, f"Choose the newer rows of {name}", files.DATA_FILES):
            self._chosen[name] = Source(path=str(path))
            self.show_for(self._sheets)
            self._on_change()
