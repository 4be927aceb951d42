"""The project format: its tables, the steps between its versions, and the checksum on every row."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from modelbuilder.project import format_2
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings

APPLICATION_ID = int.from_bytes(b"MBPJ")


# The statements and functions of step N turn format N into format N + 1. A released step is never edited.
MIGRATIONS: list[tuple[str | Callable[[sqlite3.Connection], None], ...]] = [
    (
        "CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL, checksum INTEGER) STRICT",
        "CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, json TEXT NOT NULL, checksum INTEGER) STRICT",
        "CREATE TABLE arrays (run INTEGER, collection TEXT, name TEXT, dtype TEXT NOT NULL, shape TEXT NOT NULL, "
        "hash TEXT NOT NULL, checksum INTEGER, PRIMARY KEY (run, collection, name)) STRICT",
        "CREATE TABLE embedded (source TEXT, name TEXT, hash TEXT NOT NULL, checksum INTEGER, "
        "PRIMARY KEY (source, name)) STRICT",
        "CREATE TABLE chunks (hash TEXT, position INTEGER, bytes BLOB NOT NULL, PRIMARY KEY (hash, position)) STRICT",
    ),
    (format_2.upgrade,),
]
_CHECKED_TABLES = ("documents", "runs", "arrays", "embedded")  # Chunks are checked against their hash.


class DamageError(Exception):
    """SQLite reads the file, but what it holds is not what we wrote."""


def format_version() -> int:
    return len(MIGRATIONS)


def empty(version: int) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    connection.execute("PRAGMA auto_vacuum = FULL")  # Deleting shrinks the file, with no need of room for a copy.
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    migrate(connection, 0, version)
    return connection


def migrate(sql: sqlite3.Connection, start: int, end: int) -> None:
    for step in MIGRATIONS[start:end]:
        for statement in step:
            if isinstance(statement, str):
                sql.execute(statement)
            else:
                statement(sql)
    for table in _CHECKED_TABLES:
        for rowid, *values, _ in sql.execute(f"SELECT rowid, * FROM {table}").fetchall():
            sql.execute(f"UPDATE {table} SET checksum = ? WHERE rowid = ?", (_checksum(values), rowid))
    sql.execute(f"PRAGMA user_version = {end}")


def check(sql: sqlite3.Connection, version: int) -> None:
    """SQLite itself would not notice a changed digit in a blend's weights."""
    definitions = "SELECT name, sql FROM sqlite_master"
    # Views and triggers are code of a kind, so a file may hold exactly our tables and nothing else.
    with closing(empty(version)) as expected:
        if set(sql.execute(definitions)) != set(expected.execute(definitions)):
            raise DamageError("its tables are not those of a project")
    for table in _CHECKED_TABLES:
        if any(_checksum(values) != checksum for *values, checksum in sql.execute(f"SELECT * FROM {table}")):
            raise DamageError("a record does not match its checksum")


def put(sql: sqlite3.Connection, table: str, *values: str | int) -> None:
    sql.execute(f"INSERT OR REPLACE INTO {table} VALUES ({'?, ' * len(values)}?)", (*values, _checksum(values)))


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise DamageError("a record in it cannot be read") from error


def stored_settings(sql: sqlite3.Connection) -> Settings:
    row = sql.execute("SELECT json FROM documents WHERE name = 'settings'").fetchone()
    return Settings.model_validate(row and parsed(row[0]))


def stored_runs(sql: sqlite3.Connection) -> list[RunRecord]:
    return [RunRecord.model_validate(parsed(text)) for (text,) in sql.execute("SELECT json FROM runs ORDER BY id")]


def _checksum(values: Sequence[Any]) -> int:
    return zlib.crc32("\0".join(map(str, values)).encode())
