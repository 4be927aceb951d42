"""The SQLite file under a project: how it is recognised, opened and copied, and what its errors mean."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from urllib.parse import quote

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue import projects as problems
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND, TOO_LONG_TO_WRITE, WRITE_FAILED
from modelbuilder.diagnostics.catalogue.outputs import OUTPUT_IS_INPUT
from modelbuilder.diagnostics.catalogue.reading import FILE_UNREADABLE, TOO_LONG_TO_READ
from modelbuilder.project import data_links, embedded, file_format
from modelbuilder.project.file_format import APPLICATION_ID, DamageError, UnknownNameError, format_version
from modelbuilder.project.outputs.files import SQLITE_SIGNATURE, Inputs, Staging, check_free, is_among, whole_file
from modelbuilder.project.path_problems import is_too_long_for_sqlite, read_failed
from modelbuilder.project.side_files import hidden_sibling, journal_of, journalling, remove, unused_name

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
    """A connection to a project's file. A file of an older format is read through a converted, temporary copy."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self.folder = Path(os.path.realpath(path)).parent
        self.connection = connection
        self.backup: Path | None = None  # The original, once a change has converted the file.
        self._converts_on_change = False

    @classmethod
    def new(cls, path: Path) -> "Database":
        """Return an empty project in a temporary database, to be copied to `path`."""
        return cls(path, file_format.create(_connect(None), format_version()))

    @classmethod
    def open(cls, path: Path, write: bool) -> "Database":
        _check_header(path)
        with _as_diagnostics(path, writing=False), ExitStack() as on_failure:
            database = cls(path, _connect(path))
            on_failure.callback(database.close)
            database._prepare(write)
            on_failure.pop_all()
        return database

    def _prepare(self, write: bool) -> None:
        with self.transaction() as sql:
            version = _checked_version(self.path, sql.execute("PRAGMA user_version").fetchone()[0])
            file_format.check_tables(sql, version)
            if write:
                self.check()
        _clear_stale_journal(self.path)
        is_old = version < format_version()
        if is_old:
            with closing(self.connection):
                self.connection = self.temporary_copy(self.path).connection
            with self.transaction(write=True) as sql:
                file_format.migrate(sql, version, self.folder)
        try:
            with self.transaction() as sql:
                file_format.check_records(sql)
        except UnknownNameError as error:
            if is_old:  # No later version writes an older format.
                raise DamageError("a record in it cannot be read") from error
            raise problems.PROJECT_HAS_UNKNOWN.error(path=self.path, what=error.args[0], name=error.args[1]) from error
        self._converts_on_change = is_old and write
        self.connection.execute(f"PRAGMA query_only = {not write}")

    def check(self) -> None:
        """Read every page of the file, to find damage that opening it for reading does not."""
        with self.transaction() as sql:
            if sql.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise DamageError(_BROKEN)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Do all of the block or none of it, with failures as diagnostics. An inner block joins the outer one."""
        if self.connection.in_transaction:
            yield self.connection
        elif write and self._converts_on_change:
            with _as_diagnostics(self.path, writing=True):
                yield from self._converting_transaction()
        else:
            guard = journalling if write else nullcontext()
            with guard, _as_diagnostics(self.path, write, self.connection), self.connection:
                self.connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self.connection

    def _converting_transaction(self) -> Iterator[sqlite3.Connection]:
        """Convert the file along with a change to it. If there turns out to be no change, leave the file as it is."""
        spare, self.connection, self._converts_on_change = self.connection, _connect(self.path), False
        backup, committed = None, False
        try:
            self.connection.execute("PRAGMA cache_spill = OFF")  # Nothing reaches the file before the commit.
            with self.transaction(write=True) as sql:
                version = _checked_version(self.path, sql.execute("PRAGMA user_version").fetchone()[0])
                file_format.migrate(sql, version, self.folder)
                before = self._users_work()
                yield sql
                if version < format_version():  # Another of the window's workers may have converted it meanwhile.
                    if self._users_work() == before:
                        sql.rollback()
                        return
                    with closing(Database(self.path, _connect(self.path))) as original:
                        name = unused_name(self.path, f"{self.path.stem}.format-{version}", self.path.suffix)
                        original.copy_to(name, original=self.path)
                    backup = name
            self.backup, committed = backup, True
        finally:
            if not committed:
                spare, self.connection, self._converts_on_change = self.connection, spare, True
                if backup:  # The original is as it was, and each further attempt would leave another copy.
                    remove(backup)
            spare.close()

    def _users_work(self) -> list[object]:
        """Return all that the project holds except the window's state, in a form that saving it again leaves equal."""
        sql, found = self.connection, lambda stored: str(data_links.found_path(stored, self.folder))
        documents = "documents WHERE name NOT IN ('settings', 'view') AND json != 'false'"  # An absent flag is false.
        return [
            data_links.with_paths(file_format.stored_settings(sql), found),
            [data_links.run_with_paths(run, found) for run in file_format.stored_runs(sql)],
            *(set(sql.execute(f"SELECT * FROM {rows}")) for rows in (documents, "arrays", "embedded")),
        ]

    def temporary_copy(self, path: Path) -> "Database":
        """Return a copy to change freely, which goes by the name `path` and vanishes when closed."""
        copy = Database(path, _connect(None))
        with _as_diagnostics(path, writing=True):
            self.connection.backup(copy.connection)
        return copy

    def copy_to(
        self, path: Path, force: bool = False, staging: Staging = hidden_sibling, original: Path | None = None
    ) -> None:
        """Write a copy. With `force` it replaces a sound project in one transaction, so locks and readers stay valid.

        A new file is open to nobody who may not read the `original`.
        """
        if check_destination(path, force):
            forget_unpacked(path)
            self._write_pages(path, path)
            return
        mode = original.stat().st_mode & 0o666 | 0o600 if original else 0o666
        with whole_file(path, force, staging, mode, is_project=True) as draft:
            self._write_pages(draft, path)
            # SQLite would play back the journal of an earlier file of this name into the new one.
            journal_of(path).unlink(missing_ok=True)

    def _write_pages(self, path: Path, shown_as: Path) -> None:
        def refuse_to_wait(status: int, *_: int) -> None:
            if status == sqlite3.SQLITE_BUSY:
                raise problems.PROJECT_IN_USE.error(path=shown_as)

        with (
            journalling,
            _as_diagnostics(shown_as, writing=True),
            closing(_connect(path)) as target,
            _as_diagnostics(shown_as, writing=True, connection=target),
        ):
            if path != shown_as:
                target.execute("PRAGMA journal_mode = OFF")  # A draft that fails is thrown away.
            self.connection.backup(target, progress=refuse_to_wait)

    def close(self) -> None:
        self.connection.close()


def check_destination(path: Path, force: bool, inputs: Inputs = ()) -> bool:
    """Refuse a name that a project may not take, and return whether a sound project has it now."""
    check_free(path, force)
    if is_too_long_for_sqlite(path) or is_too_long_for_sqlite(hidden_sibling(path)):
        raise TOO_LONG_TO_WRITE.error(path=path)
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
        for source in embedded.sources(sql):
            embedded.forget_unpacked(sql, database.folder, source)


def _connect(path: Path | None) -> sqlite3.Connection:
    """Open a file for writing where that is allowed, so that even a reader can roll back a killed writer's work."""
    address = "file:"  # With no path, SQLite makes a temporary database.
    if path is not None:
        absolute = path.absolute().as_posix()
        address = f"file://{'' if absolute.startswith('/') else '/'}{quote(os.fsencode(absolute), safe='/:')}?mode=rw"
    connection = sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS, isolation_level=None)
    if not file_format.knows_strict_tables():
        connection.execute("PRAGMA writable_schema = ON")  # It then passes over the word STRICT, and reads the table.
    connection.execute("PRAGMA trusted_schema = OFF")
    connection.execute("PRAGMA cell_size_check = ON")
    connection.execute("PRAGMA secure_delete = ON")  # Deleted data must not linger in a file that is passed on.
    return connection


def _clear_stale_journal(path: Path) -> None:
    """Remove the journal of a writer that died before it reached the file. SQLite leaves it until the next write."""
    if os.path.lexists(journal_of(path)):
        with journalling, suppress(sqlite3.Error), closing(_connect(path)) as sql:
            sql.execute("PRAGMA busy_timeout = 0")  # The writer may be alive.
            sql.execute("BEGIN IMMEDIATE")
            sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            sql.execute("ROLLBACK")


def _check_header(path: Path) -> None:
    """Refuse what is no project of a known format. This avoids SQLite, which may write to a file by opening it."""
    try:
        if not path.exists():
            raise FILE_NOT_FOUND.error(path=path)
        if not path.is_file():
            raise problems.PROJECT_FOREIGN.error(path=path)
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise read_failed(path, error) from error
    if not header.startswith(SQLITE_SIGNATURE) or int.from_bytes(header[68:72]) != APPLICATION_ID:
        raise problems.PROJECT_FOREIGN.error(path=path)
    _checked_version(path, int.from_bytes(header[60:64]))


def _checked_version(path: Path, version: int) -> int:
    if version > format_version():
        raise problems.PROJECT_NEWER.error(path=path, found=version, supported=format_version())
    if version < 1:
        raise problems.PROJECT_DAMAGED.error(path=path, reason="it names no format")
    return version


@contextmanager
def _as_diagnostics(path: Path, writing: bool, connection: sqlite3.Connection | None = None) -> Iterator[None]:
    """Turn the block's errors into diagnostics, and after a disk error see that `connection` is rolled back."""
    try:
        yield
    except DamageError as error:
        raise problems.PROJECT_DAMAGED.error(path=path, reason=error) from error
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise  # These are our fault, not the file's.
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise problems.PROJECT_IN_USE.error(path=path) from error
        if code not in _WRITE_REASONS:
            raise problems.PROJECT_DAMAGED.error(path=path, reason=_BROKEN) from error
        if code == sqlite3.SQLITE_CANTOPEN and is_too_long_for_sqlite(path):
            raise (TOO_LONG_TO_WRITE if writing else TOO_LONG_TO_READ).error(path=path) from error
        if connection:  # SQLite rolls back only at the next read. Until then the file alone would be a broken copy.
            with suppress(sqlite3.Error):
                connection.execute("PRAGMA user_version")
        if writing:
            raise WRITE_FAILED.error(path=path, reason=_WRITE_REASONS[code]) from error
        raise FILE_UNREADABLE.error(path=path, reason=error) from error
