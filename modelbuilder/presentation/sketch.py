"""What the Scenario page draws."""

from typing import Any

from pydantic import BaseModel

from modelbuilder.presentation.figures import Figure, Table
from modelbuilder.presentation.spans import MarkedText


class DataSketch(BaseModel):
    """The data as a scenario reads it, before any training."""

    words: str
    figure: Figure | None = None
    texts: list[MarkedText] = []
    table: Table | None = None
    titles: list[str] = []  # The figures that can be asked for, by their places here.
    roles: dict[str, str | list[str] | None]  # These and the options are the values in force, chosen or suggested.
    options: dict[str, Any] = {}
    needless: list[str] = []  # The roles and options that mean nothing for this data.
