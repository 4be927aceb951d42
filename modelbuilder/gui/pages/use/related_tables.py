"""The lines that say which related tables a file will be scored with, and take fresh ones."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from modelbuilder.gui import files
from modelbuilder.gui.steps.join_table import table_title
from modelbuilder.gui.widgets import STRETCH, Action, Icon, button, clear, column, label, row
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.joins import sheet_for
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source


class RelatedTables(QWidget):
    def __init__(self, on_change: Action) -> None:
        super().__init__()
        self._on_change, self._lines = on_change, column()
        self._fresh: dict[str, Source] = {}  # By the joins' names.
        self._shown: object = None
        self.setLayout(self._lines)

    def fresh_for(self, run: RunRecord | None) -> list[Source | None]:
        return [self._fresh.get(step.name) for step in run.settings.joins] if run else []

    def show_for(self, run: RunRecord, sheets: Sequence[str]) -> None:
        """Show a line for each table that the model reads. `sheets` are the other ones of the file to be scored."""
        lines = {}
        for plan in (step for step in run.steps if step["kind"] == "join"):
            name, saved = plan["name"], run.settings.sources[run.settings.joins[plan["place"]].table]
            if name in self._fresh:
                lines[name] = table_title(self._fresh[name])
            elif plan["is_the_data"]:
                lines[name] = "the rows of this file"
            elif sheet := sheet_for(name, sheets):
                lines[name] = f'the sheet "{sheet}" of this file'
            else:
                lines[name] = f"{table_title(saved)}, as in training"
        self.setVisible(bool(lines))
        if lines != self._shown:
            self._shown = lines
            clear(self._lines)
            for name, place in lines.items():
                words = label(f'"{shorten(name, 30)}" is read from {shorten(place, 70)}.', wrap=False)
                choose = button("Choose another…", partial(self._ask, name), look="link")
                back = (
                    [button("Use the usual one", partial(self._use, name, None), look="link")]
                    if name in self._fresh
                    else []
                )
                self._lines.addLayout(row(Icon("mdi6.table-plus"), words, choose, *back, STRETCH, spacing=12))

    def _ask(self, name: str) -> None:
        if path := files.choose_file(self, f"Choose the table for {name}", files.DATA_FILES):
            self._use(name, Source(path=str(path)))

    def _use(self, name: str, source: Source | None) -> None:
        if source:
            self._fresh[name] = source
        else:
            del self._fresh[name]
        self._on_change()
