"""Opens an SQLite file for reading only."""

import re
import sqlite3
from typing import Any

import sqlalchemy as sql

from modelbuilder.data.reading.sources import files
from modelbuilder.data.reading.sources.stored_text import TextDecoder
from modelbuilder.diagnostics.catalogue.reading import TOO_LONG_TO_READ
from modelbuilder.project.file_format import knows_strict_tables
from modelbuilder.project.path_problems import full_path, is_too_long_for_sqlite

# The endings of the tables in which full-text and spatial indexes keep their own records.
_INDEX_PARTS = ("config", "content", "data", "docsize", "idx", "node", "parent", "rowid", "segdir", "segments", "stat")


def connect(url: Any, encoding: str | None) -> Any:
    path, decode = full_path(url.database or ""), TextDecoder(encoding)
    with files.reading(path):
        if not path.is_file():
            raise FileNotFoundError(path)
    # SQLite refuses a host in the address, so that of a Windows network share goes into the path.
    address = re.sub("^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"

    def opened() -> sqlite3.Connection:
        try:
            connection = sqlite3.connect(address, uri=True)
        except sqlite3.OperationalError:
            if is_too_long_for_sqlite(path):
                raise TOO_LONG_TO_READ.error(path=path) from None
            raise
        connection.text_factory = decode
        if not knows_strict_tables():
            connection.execute("PRAGMA writable_schema = ON")  # Or one STRICT table would make them all unreadable.
        return connection

    return sql.create_engine("sqlite://", creator=opened, poolclass=sql.NullPool).connect()


def index_tables(connection: Any) -> set[str]:
    """Return the names that the indexes' own tables would have, which hold no examples."""
    virtual = connection.exec_driver_sql("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%'")
    return {f"{name}_{part}" for (name,) in virtual for part in _INDEX_PARTS}
