"""Reads a table or a query through SQLAlchemy, on a connection that cannot write."""

import os
import re
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, islice
from typing import Any

import sqlalchemy as sql

from modelbuilder.data.reading.sources import sqlite
from modelbuilder.data.reading.sources.grid import FIRST_STORED_ROWS, Chunk, Grid, StoredRow, chunks_of
from modelbuilder.diagnostics import Error, Fix
from modelbuilder.diagnostics.catalogue import reading
from modelbuilder.project.passwords import split_address, without_password
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import cell_text

PASSWORD_VARIABLE = "MODELBUILDER_DB_PASSWORD"

_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "START TRANSACTION READ ONLY",
    "mariadb": "START TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
}
# The package with each database's driver, and the start of an address that uses it.
_DRIVERS = {
    "postgresql": ("psycopg[binary]", "postgresql"),
    "mysql": ("PyMySQL", "mysql+pymysql"),
    "mariadb": ("PyMySQL", "mariadb+pymysql"),
    "mssql": ("pyodbc", "mssql+pyodbc"),
    "oracle": ("oracledb", "oracle+oracledb"),
}
_COMMENT = r"--[^\n]*+|/\*.*?(?:\*/|\Z)"
# Quotes and comments are matched only to be passed over.
_FINAL_SEMICOLON = re.compile(rf"""'[^']*'|"[^"]*"|{_COMMENT}|(?P<end>;(?>[\s;]|{_COMMENT})*+\Z)""", re.DOTALL)
_SECRET = re.compile("password|passwd|pwd|odbc_connect", re.IGNORECASE)  # Among the options of an address.
_ROWS_FETCHED = 5_000
_passwords: dict[str, str] = {}
_whole_addresses: dict[str, str] = {}  # By what a project keeps of each.


def remember_password(database: str, password: str) -> None:
    """Keep a database's password, and any in the options of its address, for as long as this process lives."""
    _passwords[database] = password
    _whole_addresses[without_password(database)] = database


def list_parts(source: Source) -> list[str]:
    with _connected(source) as connection:
        return list(_tables(connection))


def open_grid(source: Source, expected: Collection[str]) -> Grid:
    with _connected(source) as connection:
        table = None if source.query else _chosen_table(source, connection)
        with _result(connection, source, table) as result:
            names = list(_decoded(connection, result.keys()))
            first_rows = list(islice(_rows(connection, result), FIRST_STORED_ROWS))

    def chunks(width: int) -> Iterator[Chunk]:
        with _connected(source) as connection, _result(connection, source, table) as result:
            yield from chunks_of(([cell_text(cell) for cell in row] for row in _rows(connection, result)), width, 2)

    def stored_rows() -> Generator[StoredRow, None, None]:
        yield from map(_stored_row, count(2), first_rows)  # Training needs no more, and so asks no further query.
        if len(first_rows) == FIRST_STORED_ROWS:
            with _connected(source) as connection, _result(connection, source, table) as result:
                later = islice(_rows(connection, result), FIRST_STORED_ROWS, None)
                yield from map(_stored_row, count(2 + FIRST_STORED_ROWS), later)

    return Grid(table or "the query", {"type": "database", "table": table}, chunks, names, stored_rows=stored_rows)


def _rows(connection: Any, result: Any) -> Iterable[Sequence[Any]]:
    return (_decoded(connection, row) for row in result) if "raw_text" in connection.info else result


def _decoded(connection: Any, values: Iterable[Any]) -> list[Any]:
    """Return the values with their text as it was meant, where the server does not know its encoding."""
    raw_text = connection.info.get("raw_text")
    return list(map(raw_text.from_server, values) if raw_text else values)


def _stored_row(number: int, row: Sequence[Any]) -> StoredRow:
    return StoredRow(number, [cell_text(cell) for cell in row], row)


@contextmanager
def _connected(source: Source) -> Iterator[Any]:
    address, password = split_address(source.database or "")
    address = _whole_addresses.get(address or "", address)
    password = password or _passwords.get(address or "") or os.environ.get(PASSWORD_VARIABLE)
    try:
        url = sql.make_url(address or "") if source.database else sql.URL.create("sqlite", database=source.path)
    except (sql.exc.ArgumentError, ValueError):
        raise reading.DATABASE_UNREACHABLE.error(reason="its address is not a database URL") from None
    options = url.normalized_query.items()
    secrets = [password, *(each for name, values in options if _SECRET.search(name) for each in values)]
    try:
        connection = _connect(url.set(password=password), source.encoding)
    except (ImportError, sql.exc.NoSuchModuleError) as problem:
        raise _driver_missing(url, problem) from None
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


def _connect(url: Any, encoding: str | None) -> Any:
    if url.get_backend_name() == "sqlite":
        return sqlite.connect(url, encoding)
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        from modelbuilder.data.reading.sources import postgres  # Its driver is slow to import.

        return postgres.connect(url, encoding)
    return sql.create_engine(url, poolclass=sql.NullPool).connect()


def _driver_missing(url: Any, problem: Exception) -> Error:
    backend = "postgresql" if url.drivername == "postgres" else url.get_backend_name()
    if backend not in _DRIVERS:
        return reading.DATABASE_KIND_UNKNOWN.error(kind=backend)
    package, scheme = _DRIVERS[backend]
    driver = (getattr(problem, "name", None) or url.drivername).partition(".")[0]
    return reading.DATABASE_DRIVER_MISSING.error(driver=driver, package=package, scheme=scheme)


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
        ".".join(_decoded(connection, filter(None, (schema, name)))): (schema, name)
        for schema in schemas
        for name in sorted(_names_in(connection, inspector, schema))
    }


def _names_in(connection: Any, inspector: Any, schema: str | None) -> set[str]:
    names = {*inspector.get_table_names(schema), *inspector.get_view_names(schema)}
    if connection.dialect.name == "postgresql":
        return names.union(inspector.get_materialized_view_names(schema), inspector.get_foreign_table_names(schema))
    return names - sqlite.index_tables(connection) if connection.dialect.name == "sqlite" else names


def _chosen_table(source: Source, connection: Any) -> str:
    tables, wanted = list(_tables(connection)), source.table or source.sheet
    if wanted in tables:
        return wanted
    if wanted is None and len(unrelated := [name for name in tables if name not in source.related_sheets]) == 1:
        return unrelated[0]
    fixes = [Fix(label=f'Read "{name}"', patch={"source": {"table": name}}) for name in tables[:3]]
    entry = reading.TABLE_NOT_FOUND if wanted else reading.TABLE_NOT_CHOSEN
    raise entry.error(table=wanted, tables=tables or ["(none)"], fixes=fixes)


def _result(connection: Any, source: Source, table: str | None) -> Any:
    options = {"stream_results": True, "max_row_buffer": _ROWS_FETCHED}
    if table is None:
        query = _FINAL_SEMICOLON.sub(lambda found: "" if found["end"] else found[0], source.query or "")
        query = f"SELECT * FROM (\n{query}\n) chosen"  # As a subquery it can be nothing but one SELECT.
        if raw_text := connection.info.get("raw_text"):
            query = raw_text.to_server(query)
        return connection.exec_driver_sql(query, execution_options={**options, "no_parameters": True})
    schema, name = _tables(connection)[table]
    keys = sql.inspect(connection).get_pk_constraint(name, schema)["constrained_columns"]
    quoted = sql.table(sql.quoted_name(name, True), schema=schema and sql.quoted_name(schema, True))
    # In key order, so that row numbers and the hash stay the same from one reading to the next.
    order = [sql.column(sql.quoted_name(key, True)) for key in keys]
    return connection.execute(sql.select(sql.text("*")).select_from(quoted).order_by(*order), execution_options=options)
