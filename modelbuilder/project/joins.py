"""What a join came to on a project's data."""

from typing import Literal

from pydantic import BaseModel


class JoinOutcome(BaseModel):
    name: str  # The related table's.
    on: list[tuple[str, str]]  # Each part of the key: the data's column, and the related table's.
    before: tuple[str, str] | None  # The related table's date, and the data's.
    rows: Literal["one", "many"]  # How many rows the table has for a key.
    matched: int  # The rows whose key it has.
    matched_before: int  # Those of them that keep a partner under the cut-off.
    total: int
    columns: list[str]
