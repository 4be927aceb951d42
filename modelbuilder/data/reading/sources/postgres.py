"""Connects to PostgreSQL through psycopg, so that its values read alike whatever the server's settings."""

from typing import Any

import psycopg
import sqlalchemy as sql
from psycopg.adapt import Loader

from modelbuilder.data.reading.sources.stored_text import RawText, TextDecoder

_TIME_TYPES = ("date", "timestamp", "timestamptz", "time", "timetz", "interval")


def connect(url: Any, encoding: str | None) -> Any:
    """Return an SQLAlchemy connection. Its `info` has "raw_text" if the server does not know its text's encoding."""
    options = {"connect_timeout": "10", **url.query, "client_encoding": "utf8"}
    engine = sql.create_engine(url.set(drivername="postgresql+psycopg", query=options), poolclass=sql.NullPool)
    connection = engine.connect()
    driver = connection.connection.driver_connection
    for name in _TIME_TYPES:
        driver.adapters.register_loader(name, _forgiving(driver.adapters, name))
    # psycopg parses only these styles. The order of day and month in a query's own dates stays the server's.
    driver.execute("SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3")
    if driver.info.parameter_status("server_encoding") == "SQL_ASCII":
        driver.execute("SET client_encoding = LATIN1")
        connection.info["raw_text"] = RawText(TextDecoder(encoding))
    return connection


def _forgiving(adapters: Any, name: str) -> type[Loader]:
    """Return a loader for which infinity is no date at all, and what else Python cannot hold stays text."""
    strict = adapters.get_loader(adapters.types[name].oid, psycopg.pq.Format.TEXT)

    class ForgivingLoader(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._load = strict(oid, context).load

        def load(self, data: Any) -> Any:
            try:
                return self._load(data)
            except (psycopg.DataError, OverflowError):
                text = bytes(data).decode()
                return None if text.endswith("infinity") else text

    return ForgivingLoader
