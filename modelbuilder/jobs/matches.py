"""What the Use page asks about the tables that are to be matched."""

from pathlib import Path
from typing import Any

from modelbuilder.data.reading.table import TableReader
from modelbuilder.data.writers.columns import as_plain, with_blanks
from modelbuilder.engine.answerer import AnswerTable
from modelbuilder.jobs.answering import answer_for_file, write_answer
from modelbuilder.jobs.data import parts
from modelbuilder.jobs.results.matches import MatchesResult, TableOutline
from modelbuilder.presentation.figures import Cell, Heading, Table
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.source import Source
from modelbuilder.worker.job import Job

_LINES_SHOWN, _CHARACTERS_SHOWN = 100, 200
_STYLES: dict[str, Any] = {"row": "count", "rank": "count", "match row": "count", "probability": "percent"}


def outline(job: Job, source: Source) -> TableOutline:
    return TableOutline(parts=parts(job, source).parts, columns=TableReader(source).names)


def find(
    job: Job, project: Path, out: Path, tables: dict[str, Source], options: dict[str, Any], run: int | None = None
) -> MatchesResult:
    """Write the matches, and return the first of them. The window has asked whether to replace the file."""
    answer, record = answer_for_file(job, project, "match", out, True, run, tables, options)
    return MatchesResult(**dict(write_answer(job, answer, out, True, record)), preview=_preview(answer))


def _preview(answer: AnswerTable) -> Table:
    headings, columns = [], list[list[Cell]]()
    for name in answer.main_columns:
        cells = as_plain(answer.columns[name])[:_LINES_SHOWN]
        if isinstance(cells, list):
            headings.append(Heading(title=name))
            columns.append([shorten(cell, _CHARACTERS_SHOWN) for cell in cells])
        else:
            headings.append(Heading(title=name, style=_STYLES.get(name, "text" if cells.dtype == object else "number")))
            columns.append(with_blanks(cells))
    return Table(title="The first matches", headings=headings, rows=[list(row) for row in zip(*columns, strict=True)])
