"""The project format: its tables and records, the steps between its versions, and the checksum on every row."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from modelbuilder.project import format_2
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Kind
from modelbuilder.scenarios.registry import METRICS, SCENARIOS, TRAINERS

APPLICATION_ID = int.from_bytes(b"MBPJ")
# Step N turns format N into N + 1. Its functions are also given the project's folder. A released step is never edited.
MIGRATIONS: list[tuple[str | Callable[[sqlite3.Connection, Path], None], ...]] = [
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
# The fields of the runtime's `ColumnRule`. Importing that would load numpy just to open a project.
COLUMN_RULE_FIELDS = {"name", "kind", "decimal", "date_order", "unit", "categories", "merge_values", "missing_words"}
COLUMN_RULE_FIELDS |= {"keep_missing_words", "basis", "usual", "mend", "percent", "percent_limit", "currency"}
COLUMN_RULE_FIELDS |= {"not_detected", "last_year", "swapped", "tags"}
COLUMN_RULE_FIELDS |= {"sentinels", "sentinel_limits", "multiples", "clock", "seasons", "list_mark"}
COLUMN_RULE_FIELDS |= {"renamed_from", "renamed_to", "holds_labels", "blank_is_none"}
_CHECKED_TABLES = ("documents", "runs", "arrays", "embedded")  # Chunks are checked against their hash.


class DamageError(Exception):
    """SQLite reads the file, but what it holds is not what we wrote."""


class UnknownNameError(Exception):
    """A sound record names something that this version lacks. The arguments are the kind of thing, and its name."""


def format_version() -> int:
    return len(MIGRATIONS)


def knows_strict_tables() -> bool:
    """Return whether this SQLite has STRICT tables. One that has not stores the same rows in plain tables."""
    return sqlite3.sqlite_version_info >= (3, 37)


def create(sql: sqlite3.Connection, version: int) -> sqlite3.Connection:
    """Make the tables of this format in an empty database, and return that."""
    sql.execute("PRAGMA auto_vacuum = FULL")  # Deleting shrinks the file, with no need of room for a copy.
    sql.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    sql.execute(f"PRAGMA user_version = {version}")
    for statement in (each for step in MIGRATIONS[:version] for each in step if isinstance(each, str)):
        sql.execute(statement if knows_strict_tables() else statement.removesuffix(" STRICT"))
    return sql


def migrate(sql: sqlite3.Connection, version: int, folder: Path) -> None:
    """Convert a project of this format, which lies in `folder`, to the current format."""
    with reading_records():
        for statement in (each for step in MIGRATIONS[version:] for each in step):
            if isinstance(statement, str):
                sql.execute(statement)
            else:
                statement(sql, folder)
    for table in _CHECKED_TABLES:
        for rowid, *values, _ in sql.execute(f"SELECT rowid, * FROM {table}").fetchall():
            sql.execute(f"UPDATE {table} SET checksum = ? WHERE rowid = ?", (_checksum(values), rowid))
    sql.execute(f"PRAGMA user_version = {format_version()}")


def check_tables(sql: sqlite3.Connection, version: int) -> None:
    """Check the tables' definitions and each row's checksum. SQLite would not notice a changed digit in a weight."""
    definitions = "SELECT name, replace(sql, ') STRICT', ')') FROM sqlite_master"
    # Views and triggers are code of a kind, so a file may hold exactly our tables and nothing else.
    with closing(create(sqlite3.connect(":memory:"), version)) as expected:
        if set(sql.execute(definitions)) != set(expected.execute(definitions)):
            raise DamageError("its tables are not those of a project")
    for table in _CHECKED_TABLES:
        if any(_checksum(values) != checksum for *values, checksum in sql.execute(f"SELECT * FROM {table}")):
            raise DamageError("a record does not match its checksum")


def check_records(sql: sqlite3.Connection) -> None:
    """Check that this version understands all of the settings and runs, so that saving them again loses nothing."""
    with reading_records():
        _check_settings(stored_settings(sql))
        for (text,) in sql.execute("SELECT json FROM runs").fetchall():
            _check_run(text)


@lru_cache(maxsize=64)  # A worker opens the same project for each job.
def _check_run(text: str) -> None:
    fields = json.loads(text)
    _require_known("scenario", [fields["scenario"]], SCENARIOS)  # First, as its runs may have another shape.
    run = RunRecord.model_validate(fields, extra="forbid")
    _check_settings(run.settings)
    _require_known("metric", [run.metric], METRICS)
    _require_known("trainer", (trial.trainer for trial in run.trials), TRAINERS)
    for rule in (*run.columns, run.label_rule):
        _require_known("field", rule, COLUMN_RULE_FIELDS)
        _require_known("kind of column", [rule.get("kind")], get_args(Kind))
    if {member for model in run.models for member in model.members} - {trial.id for trial in run.trials}:
        raise DamageError("a model is made of trials that are not in it")


def _check_settings(settings: Settings) -> None:
    declared = {option.path for each in SCENARIOS.values() for option in each.setting_options.values()}
    declared |= {f"sources.{key}" for key in settings.step_tables}
    if set(settings.step_tables) - settings.sources.keys():
        raise DamageError("a step reads a table that it does not name")
    _require_known("scenario", [settings.scenario], SCENARIOS)
    for what, group in (("role", "roles"), ("option", "options"), ("table", "sources")):
        _require_known(what, getattr(settings, group), {path.removeprefix(f"{group}.") for path in declared})
    _require_known("metric", [settings.training.metric], METRICS)
    _require_known("trainer", settings.training.trainers or (), TRAINERS)


def _require_known(what: str, names: Iterable[str | None], known: Collection[str]) -> None:
    for name in names:
        if isinstance(name, str) and name not in known:
            raise UnknownNameError(what, name)


@contextmanager
def reading_records() -> Iterator[None]:
    """Turn a failure to read stored JSON into `UnknownNameError` or `DamageError`."""
    try:
        yield
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        for problem in error.errors() if isinstance(error, ValidationError) else ():
            if problem["type"] == "extra_forbidden":
                raise UnknownNameError("field", problem["loc"][-1]) from error
            if problem["type"] == "literal_error" and isinstance(problem["input"], str):
                raise UnknownNameError(str(problem["loc"][-1]).replace("_", " "), problem["input"]) from error
        raise DamageError("a record in it cannot be read") from error


def put_row(sql: sqlite3.Connection, table: str, *values: str | int) -> None:
    """Insert or replace a row, along with its checksum."""
    sql.execute(f"INSERT OR REPLACE INTO {table} VALUES ({'?, ' * len(values)}?)", (*values, _checksum(values)))


@reading_records()
def stored_document(sql: sqlite3.Connection, name: str, default: Any = None) -> Any:
    row = sql.execute("SELECT json FROM documents WHERE name = ?", (name,)).fetchone()
    return default if row is None else json.loads(row[0])


@reading_records()
def stored_settings(sql: sqlite3.Connection) -> Settings:
    return Settings.model_validate(stored_document(sql, "settings"))


@reading_records()
def stored_runs(sql: sqlite3.Connection, clause: str = "ORDER BY id", *values: object) -> list[RunRecord]:
    rows = sql.execute(f"SELECT json FROM runs {clause}", values)
    return [RunRecord.model_validate(json.loads(text)) for (text,) in rows]


def _checksum(values: Sequence[Any]) -> int:
    return zlib.crc32("\0".join(map(str, values)).encode())
