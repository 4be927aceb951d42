"""Opens the table in a source that a trained model is to read."""

from collections.abc import Mapping, Sequence
from typing import Any

from modelbuilder.data.reading.table import TableReader
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.scoring import COLUMNS_BY_PLACE
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import match_columns
from modelbuilder.runtime.headerless import names_by_place
from modelbuilder.runtime.parsing.cells import ColumnRule


def open_new_table(
    source: Source, rules: Sequence[ColumnRule], dialect: Mapping[str, Any] | None, any_encoding: bool = False
) -> tuple[TableReader, list[Diagnostic]]:
    """Open it as the training file's `dialect` suggests. Without a header, its columns are named by their places.

    With `any_encoding`, a file that is not in Unicode as the training file was has its encoding detected.
    """
    encoding = (dialect.get("encoding") or "utf-8") if dialect else None
    encoding = None if any_encoding and encoding and encoding.startswith("utf") else encoding
    expected = {rule.name: rule.kind for rule in rules}
    table = TableReader(source, expected, trained_on=encoding)
    if not dialect or table.grid.names is not None or source.header_row:
        return table, []
    if table.header.row and match_columns(expected, table.names):
        return table, []
    delimiters = [source.delimiter]
    if table.format["type"] == "text" and source.delimiter is None and dialect.get("delimiter"):
        delimiters.append(dialect["delimiter"])  # One row may be too little to tell it by.
    for delimiter in delimiters:
        bare = source.model_copy(update={"header_row": 0, "delimiter": delimiter})
        is_open = not table.header.row and not dialect.get("header_row") and delimiter == source.delimiter
        placed = table if is_open else TableReader(bare, expected, trained_on=encoding)
        head = placed.grid.head[placed.header.first_data_row - 1 :]
        if names := names_by_place(head, len(placed.names), rules, dialect):
            renamed, placed.names = names != placed.names, names
            return placed, [COLUMNS_BY_PLACE(names=names, rows=[placed.header.first_data_row])] * renamed
    return table, []
