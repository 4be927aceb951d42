"""The field that chooses a related table: another sheet of the data's file, or a table of any other."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from modelbuilder.gui import files
from modelbuilder.gui.dialogs.database import DatabaseDialog
from modelbuilder.gui.services import Services
from modelbuilder.gui.source_commands import source_name
from modelbuilder.gui.widgets import button, row
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.gui.workers import Reply
from modelbuilder.jobs.results import PartsResult
from modelbuilder.project.source import Source


def table_title(source: Source) -> str:
    part = source.table or source.sheet
    return f"{part}, in {source_name(source)}" if part and source.path else part or source_name(source)


class RelatedTableField(QWidget):
    def __init__(self, services: Services, chosen: Source | None, on_choice: Callable[[Source], None]) -> None:
        super().__init__()
        self._session, self._on_choice = services.session, on_choice
        self._lister = services.session.runner(self)
        self.menu = ValueMenu("Related table", self.choose)
        self.menu.setPlaceholderText("Choose a file or a database")
        file = button("Another file…", self._ask_for_file, "mdi6.folder-open-outline")
        database = button("Database…", self._ask_for_database, "mdi6.database-outline")
        self.setLayout(row(self.menu, file, database, grow=self.menu))

        data, parts, profile = self._session.state.settings.source, services.data.parts, services.data.profile
        format = profile.result.format if profile.result else {}
        self.own_sheet: str | None = format.get("sheet")
        in_use = (self.own_sheet, format.get("table"), data and (data.sheet or data.table))
        others = [name for name in (parts.result.parts if parts.result else ()) if name not in in_use]
        self.offered = _parts_of(data, others) if data else []
        self._offer([chosen] if chosen else [], chosen)

    def choose(self, source: Source) -> None:
        self._offer([source], source)
        self._session.state.trust(source)
        self._on_choice(source)

    def _offer(self, further: list[Source], chosen: Source | None) -> None:
        self.offered = list(dict.fromkeys([*self.offered, *further]))
        self.menu.offer([(each, table_title(each)) for each in self.offered], chosen)

    def _ask_for_file(self) -> None:
        if path := files.choose_file(self, "Choose the related table", files.DATA_FILES):
            file = Source(path=str(path))
            self._lister.ask("data.parts", lambda reply: self._listed(file, reply), source=file)

    def _listed(self, file: Source, reply: Reply) -> None:
        parts = (reply.result(PartsResult) or PartsResult(parts=[])).parts
        tables = _parts_of(file, parts) if len(parts) > 1 else [file]
        self._offer(tables, None)
        self.choose(tables[0])

    def _ask_for_database(self) -> None:
        DatabaseDialog(self, self._session, self.choose, Source()).open()


def _parts_of(whole: Source, names: list[str]) -> list[Source]:
    return [Source(path=whole.path, database=whole.database, sheet=name) for name in names]
