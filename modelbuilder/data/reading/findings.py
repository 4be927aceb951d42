"""Words what reading found out about a table's header, and about the rows that are no part of it."""

from collections.abc import Collection, Iterator
from typing import Any

from modelbuilder.data.reading.table_end import TableEnd
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue import reading, table_layout
from modelbuilder.project.source import Source
from modelbuilder.runtime.layout.table import Layout
from modelbuilder.runtime.parsing.cells import PADDING, tidy_text


def fix(label: str, **choices: Any) -> Fix:
    return Fix(label=label, patch={"source": choices})


KEEP_AS_DATA = fix("Keep them as data", keep_totals=True)


def above_the_data(layout: Layout, head: list[list[str]], source: Source) -> Iterator[Diagnostic]:
    header, first_row = layout.header, fix("Use the first row as the header", header_row=1)
    if not header.row and source.header_row is None:
        yield reading.HEADER_ABSENT(rows=[header.first_data_row], fixes=[first_row])
    used = [at + 1 for at, row in enumerate(head[: header.first_data_row - 1]) if "".join(row).strip(PADDING)]
    for block in layout.tables_above:
        rows = [number for number in used if block.start < number <= block.end]
        used = [number for number in used if number not in rows]
        chosen = fix("Read that table", header_row=0 if block.header is None else block.header + 1)
        yield table_layout.OTHER_TABLE(first=rows[0], last=rows[-1], count=len(rows), rows=rows, fixes=[chosen])
    if titles := [number for number in used if not header.row or number < header.row]:
        alone = fix(first_row.label, header_row=1, header_rows=1)  # Or the next row would complete a title.
        yield reading.TITLES_SKIPPED(count=len(titles), rows=titles, fixes=[alone] if header.row != 1 else [])
    if source.header_rows or not header.row:
        return
    as_data = fix("Read the rows below the names as data", header_row=layout.main_row, header_rows=1)
    if len(naming := layout.naming_rows) > 1:
        yield table_layout.HEADER_JOINED(
            count=len(naming), rows=naming, fixes=[as_data] * (naming[-1] > layout.main_row)
        )
    if further := [number for number in used if number > header.row and number not in naming]:
        yield table_layout.HEADER_ROWS_SKIPPED(count=len(further), rows=further, fixes=[as_data])


def about_names(layout: Layout, names: list[str], dropped: Collection[int], source: Source) -> Iterator[Diagnostic]:
    header, width = layout.header, len(names)
    moved = fix("Move the names one to the right", row_names=True)
    if header.shifted and source.row_names is None:
        yield reading.HEADER_SHORT(rows=[header.row], fixes=[fix("Leave the last column unnamed", row_names=False)])
    if any(place not in dropped for place in range(width - header.lacking, width)):
        fixes = [moved] * (header.lacking == 1)
        yield reading.ROWS_WIDER(rows=[header.row], width=width, named=width - header.lacking, fixes=fixes)
    elif layout.may_have_row_names and source.row_names is None:
        yield table_layout.LAST_COLUMN_UNNAMED(rows=[header.row], name=names[-1], fixes=[moved])
    written = [" ".join(tidy_text(cell).split()) for cell in header.cells]
    renamed = [name for place, name in enumerate(names) if name != written[place] and place not in dropped]
    if renamed and header.row:
        yield reading.COLUMNS_RENAMED(count=len(renamed), names=renamed)


def below_the_data(end: TableEnd, rows: list[int], totals: list[int]) -> Iterator[Diagnostic]:
    """Word the findings on the `rows` that `end` excludes, and on the `totals`."""
    other = [number for number in rows if end.next_table and number >= end.next_table]
    footnotes = [number for number in rows[: len(rows) - len(other)] if end.footer and number >= end.footer]
    if closing := totals + footnotes:
        yield reading.TOTALS_SKIPPED(count=len(closing), rows=closing, fixes=[KEEP_AS_DATA])
    if len(end.formula_rows):
        yield table_layout.FORMULA_ROWS_SKIPPED(
            count=len(end.formula_rows), rows=end.formula_rows, fixes=[KEEP_AS_DATA]
        )
    if other:
        fixes = [fix("Read that table", header_row=end.next_header, header_rows=None)]
        fixes.append(fix("Read all as one table", last_row=other[-1]))
        yield table_layout.OTHER_TABLE(first=other[0], last=other[-1], count=len(other), rows=other, fixes=fixes)
