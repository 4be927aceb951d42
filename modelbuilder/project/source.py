"""The user's choices about the data: where it is, how it reads, and what to do with its columns and rows."""

from typing import Literal

from pydantic import BaseModel

Kind = Literal["number", "category", "text", "date", "id"]
Role = Literal["input", "ignore"]


class Source(BaseModel, frozen=True, extra="forbid"):
    """A file, a folder or a database. An option left as None is detected."""

    path: str | None = None  # Absolute in memory; the project file stores it relative to itself.
    database: str | None = None  # An SQLAlchemy URL, without its password.
    table: str | None = None
    query: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    header_row: int | None = None  # As a spreadsheet numbers it; 0 means that there is no header.


class ColumnChoice(BaseModel, frozen=True, extra="forbid"):
    kind: Kind | None = None
    role: Role | None = None  # None: an input, unless it is an id or a constant.
    merge_values: bool = True


class Cleaning(BaseModel, frozen=True, extra="forbid"):
    """Fixes that leave rows out of training. The file itself is never changed."""

    drop_duplicates: bool = False
