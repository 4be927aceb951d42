"""The dialog that chooses a table or a query in a database. The password goes to the workers and nowhere else."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from modelbuilder.gui.dialogs.question import Dialog
from modelbuilder.gui.fix_targets import FixTarget
from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.widgets import GRID, add, button, column, label, named, row
from modelbuilder.gui.widgets.cards import Cards
from modelbuilder.gui.widgets.fields import ValueMenu
from modelbuilder.gui.widgets.forms import titled
from modelbuilder.gui.widgets.states import JobLine
from modelbuilder.gui.workers import JobQueue, Reply
from modelbuilder.jobs.results import PartsResult
from modelbuilder.project.passwords import split_address, without_password
from modelbuilder.project.source import Source


class DatabaseDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: WindowSession, use: Callable[[Source], None], known: Source | None = None
    ) -> None:
        super().__init__(parent, "Connect to a database", 76 * GRID)
        self._session, self._use = session, use
        known = known or session.state.settings.source or Source()
        self._file = known.path if known.query else None  # A query on an SQLite file.
        self._table = known.table or known.sheet

        example = self._file or "postgresql://user@server/database"
        self.address = named(QLineEdit(known.database or "", placeholderText=example), "Address")
        self.password = named(QLineEdit(echoMode=QLineEdit.EchoMode.Password), "Password")
        self.tables = ValueMenu("Table", self._choose_table)
        self.tables.setPlaceholderText("List the tables to choose one")
        self.tables.offer([], self._table)
        self.query = named(QPlainTextEdit(known.query or "", tabChangesFocus=True), "Or a query")
        self.query.setPlaceholderText("SELECT * FROM orders WHERE year >= 2020")
        self.query.setFixedHeight(9 * GRID)
        self.cards, self._busy = Cards(session, limit=1, about=FixTarget(session)), JobLine(session, JobQueue.FRESH)
        self._list = button("List tables", self._list_tables)
        self._accept = button("Use this data", self._finish, look="primary")

        address, password = titled(self.address), titled(self.password)
        account = row(address, password, grow={address: 2, password: 1})
        promise = label("The database is only read, and the password is never saved.", "muted")
        table = column(label("Table", "small"), row(self.tables, self._list), spacing=GRID // 2)
        add(self.body, promise, account, table, titled(self.query), self._busy, self.cards)
        add(self.buttons, button("Cancel", self.reject), self._accept)
        self.address.textChanged.connect(self._refresh)
        self.query.textChanged.connect(self._refresh)
        self.finished.connect(self._busy.cancel)
        self._refresh()

    def _refresh(self) -> None:
        placed = bool(self.address.text().strip() or self._file)
        self._list.setEnabled(placed)
        self._accept.setEnabled(placed and bool(self._table or self.query.toPlainText().strip()))

    def _database(self) -> Source:
        typed = self.address.text().strip()
        address, password = split_address(typed)
        address = address or without_password(typed)
        self.address.setText(address)
        if password:
            self.password.setText(password)
        if self.password.text():
            self._session.workers.remember_password(address, self.password.text())
        return Source(database=address) if address else Source(path=self._file)

    def _list_tables(self) -> None:
        self._busy.run("Connecting", "data.parts", self._listed, source=self._database())

    def _listed(self, reply: Reply) -> None:
        self.cards.show_diagnostics([each.model_copy(update={"fixes": []}) for each in reply.diagnostics])
        names = (reply.result(PartsResult) or PartsResult(parts=[])).parts
        self._table = self._table if self._table in names else next(iter(names), None)
        self.tables.offer([(name, name) for name in names], self._table)
        self._refresh()

    def _choose_table(self, name: str) -> None:
        self._table = name
        self.query.clear()

    def _finish(self) -> None:
        query = self.query.toPlainText().strip()
        source = self._database().model_copy(update={"query": query} if query else {"table": self._table})
        self.accept()
        self._use(source)
