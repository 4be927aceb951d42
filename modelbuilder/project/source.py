"""The user's choices about the data: where it is, how it reads, and what to do with its columns and rows."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

Direction = Literal["increasing", "decreasing"]
Kind = Literal["number", "category", "text", "date", "id"]
ColumnRole = Literal["input", "ignore"]
Decimal = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]


class Source(BaseModel, frozen=True, extra="forbid"):
    """Where a table is read from: a file, a folder or a database. An option left as None is detected."""

    path: str | None = None  # Absolute in memory; the project file stores it relative to itself.
    database: str | None = None  # An SQLAlchemy URL, without its password.
    table: str | None = None
    query: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quote: Literal['"', "'", ""] | None = None  # "": quotes are ordinary characters.
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    header_row: int | None = Field(default=None, ge=0)  # As a spreadsheet numbers it; 0 means that there is no header.
    header_rows: int | None = Field(default=None, ge=1, le=100)  # How many rows the header has. The data follows them.
    last_row: int | None = Field(default=None, ge=1)  # The table's last row.
    table_columns: str | None = Field(default=None, pattern=r"^[A-Za-z]{1,3}:[A-Za-z]{1,3}$")  # Such as "A:D".
    row_names: bool | None = None  # Under a header that is one name short, it is the first column that has none.
    keep_totals: bool = False  # Rows that look like totals or footnotes are data.
    related_sheets: tuple[str, ...] = ()  # They are joined to the data, so detection does not take one for the data.
    # Tagged words are joined into a row for each sentence. The scenario decides this, so no project stores it.
    as_sentences: bool = Field(default=False, exclude_if=lambda joined: not joined)

    def in_sentences(self) -> "Source":
        return self.model_copy(update={"as_sentences": True})

    @property
    def table_name(self) -> str:
        """What people call it: its sheet or table, or else its file's name without the suffixes."""
        return self.table or self.sheet or Path(self.path or "").name.partition(".")[0] or "related"


class ColumnChoice(BaseModel, frozen=True, extra="forbid"):
    """What the user chose about one column."""

    kind: Kind | None = None
    role: ColumnRole | None = None  # None: an input, unless it is an id or a constant.
    merge_values: bool | None = None  # None: spellings are merged, unless their rows differ in the label.
    as_written: bool = False  # Cells that look like slips, such as 12 among percents, are not mended.
    keep_tags: bool | None = None  # Words of a text that give the label away. None: those that are plainly tags go.
    keep_missing_words: bool = False  # "N/A" and the like are categories.
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    drop_outliers: bool = False  # Leave out the rows where this column holds a wild value.
    drop_blanks: bool = False  # Leave out the rows where this column is blank.
    # The only way in which the prediction may move as this column rises.
    direction: Direction | None = Field(default=None, exclude_if=lambda direction: direction is None)
    # The class that it is about. None: that of the same rule in the run before, or else the class of interest.
    direction_about: str | None = Field(default=None, exclude_if=lambda about: about is None)


class Cleaning(BaseModel, frozen=True, extra="forbid"):
    """Fixes that leave rows out of training. The file itself is never changed."""

    drop_duplicates: bool = False
    drop_conflicts: bool = False  # Rows with the same inputs and different labels.
    drop_rare_classes: bool = False
    drop_overlong_rows: bool = True  # Rows whose cells have slipped sideways, as overlong ones probably have.
