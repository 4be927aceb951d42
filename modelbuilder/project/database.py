"""The SQLite file under a project: how it is recognised, opened and copied, and what its errors mean."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue import projects as problems
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND, WRITE_FAILED
from modelbuilder.diagnostics.catalogue.outputs import OUTPUT_IS_INPUT
from modelbuilder.diagnostics.catalogue.reading import FILE_UNREADABLE
from modelbuilder.project import embedded, tables
from modelbuilder.project.outputs import SQLITE_SIGNATURE, Inputs, Staging, check_free, is_among, whole_file
from modelbuilder.project.side_files import hidden_sibling, journal_of, journalling, remove
from modelbuilder.project.tables import APPLICATION_ID, DamageError, format_version

BUSY_SECONDS = 30

_WRITE_REASONS = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full, or its drive has gone",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only, or the file has been moved",
    sqlite3.SQLITE_CANTOPEN: "its folder is read-only or missing",
    sqlite3.SQLITE_PERM: "permission denied",
}
_BROKEN = "part of it is missing or overwritten"


class Database:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self.connection = connection
        self.backup: Path | None = None  # The original, if opening converted the file.

    @classmethod
    def in_memory(cls, path: Path) -> "Database":
        """An empty project, to be copied to `path`."""
        return cls(path, tables.empty(format_version()))

    @classmethod
    def open(cls, path: Path, write: bool) -> "Database":
        _check_header(path)
        with _translated(path, writing=False):
            database = cls(path, _connect(path))
        try:
            database._prepare(write)
        except BaseException:
            database.close()
            raise
        return database

    def _prepare(self, write: bool) -> None:
        with self.transaction() as sql:
            version = sql.execute("PRAGMA user_version").fetchone()[0]
            _check_version(self.path, version)
            tables.check(sql, version)
        _clear_stale_journal(self.path)
        if write:
            self._check_pages()
        if version < format_version():
            self._upgrade(version, write)
        if write:
            self._check_records()
        else:
            self.connection.execute("PRAGMA query_only = ON")

    def _upgrade(self, version: int, write: bool) -> None:
        if write:
            names = (f"{self.path.stem}.format-{version}{f'-{n}' if n > 1 else ''}{self.path.suffix}" for n in count(1))
            self.backup = next(path for path in map(self.path.with_name, names) if not os.path.lexists(path))
            self.copy_to(self.backup, original=self.path)
        else:
            with closing(self.connection):
                self.connection = self.temporary_copy(self.path).connection
        try:
            with self.transaction(write=True) as sql:
                tables.migrate(sql, version, format_version())
        except Error:
            if self.backup:  # The original is as it was, and each further attempt would leave another copy.
                remove(self.backup)
            raise

    def check(self) -> None:
        """Reads the whole file. Opening for writing does this too."""
        self._check_pages()
        self._check_records()

    def _check_records(self) -> None:
        with self.transaction() as sql:
            tables.stored_settings(sql)
            tables.stored_runs(sql)

    def _check_pages(self) -> None:
        with self.transaction() as sql:
            if sql.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise DamageError(_BROKEN)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All of the block or none of it, with failures as diagnostics. An inner block joins the outer one."""
        if self.connection.in_transaction:
            yield self.connection
            return
        guard = journalling if write else nullcontext()
        with guard, _translated(self.path, write), _mended(self.connection), self.connection:
            self.connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self.connection

    def temporary_copy(self, path: Path) -> "Database":
        """A copy to change freely, which goes by the name `path` and vanishes when closed."""
        copy = Database(path, _connect(None))
        with _translated(path, writing=True):
            self.connection.backup(copy.connection)
        return copy

    def copy_to(
        self, path: Path, force: bool = False, staging: Staging = hidden_sibling, original: Path | None = None
    ) -> None:
        """With `force` a sound project is replaced, in one transaction, so that locks and readers stay valid.

        A new file is open to nobody who may not read the `original`.
        """
        if check_destination(path, force):
            forget_unpacked(path)
            self._back_up(path, path)
            return
        mode = original.stat().st_mode & 0o666 | 0o600 if original else 0o666
        with whole_file(path, force, staging, mode, is_project=True) as draft:
            self._back_up(draft, path)
            # SQLite would play back the journal of an earlier file of this name into the new one.
            journal_of(path).unlink(missing_ok=True)

    def _back_up(self, path: Path, shown_as: Path) -> None:
        def refuse_to_wait(status: int, *_: int) -> None:
            if status == sqlite3.SQLITE_BUSY:
                raise problems.PROJECT_IN_USE.error(path=shown_as)

        with journalling, _translated(shown_as, writing=True), closing(_connect(path)) as target, _mended(target):
            if path != shown_as:
                target.execute("PRAGMA journal_mode = OFF")  # A draft that fails is thrown away.
            self.connection.backup(target, progress=refuse_to_wait)

    def close(self) -> None:
        self.connection.close()


def check_destination(path: Path, force: bool, inputs: Inputs = ()) -> bool:
    """Refuse a name that a project may not take, and return whether a sound project has it now."""
    check_free(path, force)
    if os.path.isfile(path) and path.stat().st_size:  # noqa: PTH113 (Path.is_file raises in a closed folder)
        with closing(Database.open(path, write=False)) as existing:
            existing.check()
        return True
    if is_among(path, inputs):
        raise OUTPUT_IS_INPUT.error(path=path)
    return False


def forget_unpacked(path: Path) -> None:
    """Delete the unpacked copies of the data of a project that is about to go."""
    with suppress(Error), closing(Database.open(path, write=False)) as database, database.transaction() as sql:
        embedded.forget_unpacked(sql, Path(os.path.realpath(path)).parent)


def _connect(path: Path | None) -> sqlite3.Connection:
    """Readers too open for writing where they may, so that they can roll back what a killed writer left half done."""
    address = "file:"  # A temporary database.
    if path is not None:
        absolute = path.absolute().as_posix()
        address = f"file://{'' if absolute.startswith('/') else '/'}{quote(os.fsencode(absolute), safe='/:')}?mode=rw"
    connection = sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS, isolation_level=None)
    connection.execute("PRAGMA trusted_schema = OFF")
    connection.execute("PRAGMA cell_size_check = ON")
    connection.execute("PRAGMA secure_delete = ON")  # Deleted data must not linger in a file that is passed on.
    return connection


def _clear_stale_journal(path: Path) -> None:
    """SQLite ignores, and leaves, the journal of a writer that died before it reached the file. Any write ends it."""
    if os.path.lexists(journal_of(path)):
        with journalling, suppress(sqlite3.Error), closing(_connect(path)) as sql:
            sql.execute("PRAGMA busy_timeout = 0")  # The writer may be alive.
            sql.execute("BEGIN IMMEDIATE")
            sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            sql.execute("ROLLBACK")


def _check_header(path: Path) -> None:
    """Read without SQLite, which may write to a file merely by opening it."""
    try:
        if not path.exists():
            raise FILE_NOT_FOUND.error(path=path)
        if not path.is_file():
            raise problems.PROJECT_FOREIGN.error(path=path)
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise FILE_UNREADABLE.error(path=path, reason=(error.strerror or "").lower()) from error
    if not header.startswith(SQLITE_SIGNATURE) or int.from_bytes(header[68:72]) != APPLICATION_ID:
        raise problems.PROJECT_FOREIGN.error(path=path)
    _check_version(path, int.from_bytes(header[60:64]))


def _check_version(path: Path, version: int) -> None:
    if version > format_version():
        raise problems.PROJECT_NEWER.error(path=path, found=version, supported=format_version())
    if version < 1:
        raise problems.PROJECT_DAMAGED.error(path=path, reason="it names no format")


@contextmanager
def _mended(connection: sqlite3.Connection) -> Iterator[None]:
    """After a disk error SQLite rolls back only at the next read. Until then the file alone would be a broken copy."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if _code(error) in _WRITE_REASONS:
            with suppress(sqlite3.Error):
                connection.execute("PRAGMA user_version")
        raise


@contextmanager
def _translated(path: Path, writing: bool) -> Iterator[None]:
    try:
        yield
    except DamageError as error:
        raise problems.PROJECT_DAMAGED.error(path=path, reason=error) from error
    except (ValidationError, UnicodeDecodeError) as error:
        raise problems.PROJECT_DAMAGED.error(path=path, reason="a record in it cannot be read") from error
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise  # Our fault, not the file's.
    except sqlite3.DatabaseError as error:
        raise _explained(error, path, writing) from error


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _explained(error: sqlite3.DatabaseError, path: Path, writing: bool) -> Error:
    code = _code(error)
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return problems.PROJECT_IN_USE.error(path=path)
    if code not in _WRITE_REASONS:
        return problems.PROJECT_DAMAGED.error(path=path, reason=_BROKEN)
    if writing:
        return WRITE_FAILED.error(path=path, reason=_WRITE_REASONS[code])
    return FILE_UNREADABLE.error(path=path, reason=error)
