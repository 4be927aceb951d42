"""Reads a table or a query through SQLAlchemy, on a connection that cannot write."""

import os
import re
import sqlite3
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from modelbuilder.data.reading.sources.grid import FIRST_STORED_ROWS, Chunk, Grid, StoredRow, chunks_of
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import reading
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import cell_text

PASSWORD_VARIABLE = "MODELBUILDER_DB_PASSWORD"

_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "START TRANSACTION READ ONLY",
    "mariadb": "START TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}
_SQLITE_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_SECRET = re.compile("password|passwd|pwd|odbc_connect", re.IGNORECASE)  # Among the options of an address.
_ROWS_FETCHED = 5_000
_passwords: dict[str, str] = {}


def remember_password(database: str, password: str) -> None:
    """Keep a database's password for as long as this process lives."""
    _passwords[database] = password


def list_parts(source: Source) -> list[str]:
    with _connected(source) as connection:
        return list(_tables(connection))


def open_grid(source: Source, expected: Collection[str]) -> Grid:
    with _connected(source) as connection:
        table = None if source.query else _chosen_table(source, connection)
        with _result(connection, source, table) as result:
            names, first_rows = list(result.keys()), result.fetchmany(FIRST_STORED_ROWS)

    def chunks(width: int) -> Iterator[Chunk]:
        with _connected(source) as connection, _result(connection, source, table) as result:
            yield from chunks_of(([cell_text(cell) for cell in row] for row in result), width, 2)

    def stored_rows() -> Generator[StoredRow, None, None]:
        yield from map(_stored_row, count(2), first_rows)  # Training needs no more, and so asks no further query.
        if len(first_rows) == FIRST_STORED_ROWS:
            with _connected(source) as connection, _result(connection, source, table) as result:
                yield from map(_stored_row, count(2 + FIRST_STORED_ROWS), islice(result, FIRST_STORED_ROWS, None))

    return Grid(table or "the query", {"type": "database", "table": table}, chunks, names, stored_rows=stored_rows)


def _stored_row(number: int, row: Sequence[Any]) -> StoredRow:
    return StoredRow(number, [cell_text(cell) for cell in row], row)


@contextmanager
def _connected(source: Source) -> Iterator[Any]:
    password = _passwords.get(source.database or "") or os.environ.get(PASSWORD_VARIABLE)
    try:
        url = sql.make_url(source.database) if source.database else sql.URL.create("sqlite", database=source.path)
    except (sql.exc.ArgumentError, ValueError):
        raise reading.DATABASE_UNREACHABLE.error(reason="its address is not a database URL") from None
    password = url.password or password
    options = url.normalized_query.items()
    secrets = [password, *(each for name, values in options if _SECRET.search(name) for each in values)]
    try:
        connection = _engine(url, password).connect()
    except (ImportError, sql.exc.NoSuchModuleError):
        raise reading.DATABASE_DRIVER_MISSING.error(driver=url.drivername) from None
    except (sql.exc.SQLAlchemyError, TypeError, ValueError) as problem:
        reason = _reason_without_secrets(problem, secrets)
        fixes = [Fix(label="Enter the password", action="password")] if "password" in reason.lower() else []
        raise reading.DATABASE_UNREACHABLE.error(reason=reason, fixes=fixes) from None
    try:
        with connection:  # Nothing is ever committed.
            if statement := _READ_ONLY.get(url.get_backend_name()):
                connection.exec_driver_sql(statement)
            yield connection
    except (sql.exc.SQLAlchemyError, UnicodeError) as problem:
        raise reading.QUERY_FAILED.error(reason=_reason_without_secrets(problem, secrets)) from None


def _engine(url: Any, password: str | None) -> Any:
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").absolute()
        if not path.is_file():
            raise FILE_NOT_FOUND.error(path=path)
        # SQLite refuses a host in the address, so that of a Windows network share goes into the path.
        address = re.sub("^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"
        connect = partial(sqlite3.connect, address, uri=True)
        return sql.create_engine("sqlite://", creator=connect, poolclass=sql.NullPool)
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "postgresql" and "psycopg" in url.drivername and "connect_timeout" not in url.query:
        url = url.update_query_dict({"connect_timeout": "10"})
    return sql.create_engine(url.set(password=password), poolclass=sql.NullPool)


def _reason_without_secrets(problem: Exception, secrets: list[str | None]) -> str:
    text = str(getattr(problem, "orig", None) or problem)
    for secret in filter(None, secrets):
        text = text.replace(secret, "***")
    return (text.strip().splitlines() or [type(problem).__name__])[0].rstrip(".")


def _tables(connection: Any) -> dict[str, tuple[str | None, str]]:
    """Return the schema and name of each table and view, by the name that the user sees."""
    inspector = sql.inspect(connection)
    schemas: list[str | None] = [None]
    if connection.dialect.name == "postgresql":
        schemas += sorted(set(inspector.get_schema_names()) - {inspector.default_schema_name, "information_schema"})
    return {
        f"{schema}.{name}" if schema else name: (schema, name)
        for schema in schemas
        for name in sorted([*inspector.get_table_names(schema), *inspector.get_view_names(schema)])
    }


def _chosen_table(source: Source, connection: Any) -> str:
    tables, wanted = list(_tables(connection)), source.table or source.sheet
    if wanted in tables:
        return wanted
    if wanted is None and len(tables) == 1:
        return tables[0]
    fixes = [Fix(label=f'Read "{name}"', patch={"source": {"table": name}}) for name in tables[:3]]
    entry = reading.TABLE_NOT_FOUND if wanted else reading.TABLE_NOT_CHOSEN
    raise entry.error(table=wanted, tables=tables or ["(none)"], fixes=fixes)


def _result(connection: Any, source: Source, table: str | None) -> Any:
    options = {"stream_results": True, "max_row_buffer": _ROWS_FETCHED}
    if table is None:
        if connection.dialect.name == "sqlite":  # A read-only connection could still ATTACH or VACUUM INTO a file.
            connection.connection.driver_connection.set_authorizer(_only_reading)
        # As a subquery it can be nothing but one SELECT.
        query = f"SELECT * FROM (\n{(source.query or '').strip().rstrip(';')}\n) chosen"
        return connection.exec_driver_sql(query, execution_options={**options, "no_parameters": True})
    schema, name = _tables(connection)[table]
    keys = sql.inspect(connection).get_pk_constraint(name, schema)["constrained_columns"]
    quoted = sql.table(sql.quoted_name(name, True), schema=schema and sql.quoted_name(schema, True))
    # In key order, so that row numbers and the hash stay the same from one reading to the next.
    order = [sql.column(sql.quoted_name(key, True)) for key in keys]
    return connection.execute(sql.select(sql.text("*")).select_from(quoted).order_by(*order), execution_options=options)


def _only_reading(action: int, *_: object) -> int:
    return sqlite3.SQLITE_OK if action in _SQLITE_READING else sqlite3.SQLITE_DENY
