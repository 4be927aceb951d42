"""The rows behind a chart."""

import numpy as np

from modelbuilder.analysis.evidence import Evidence
from modelbuilder.features.words import words
from modelbuilder.scenarios.figures import Heading, Selection, Table
from modelbuilder.scenarios.views import View
from modelbuilder.scenarios.wording import counted, shorten

MAX_ROWS_SHOWN = 200
MAX_COLUMNS_SHOWN = 100
MAX_CELL_LENGTH = 400


def rows_behind(evidence: Evidence, selection: Selection) -> View:
    positions = np.flatnonzero(_matches(evidence, selection))
    if selection.word is not None:
        texts = [column.values(evidence.rows[positions]) for column in evidence.inputs() if column.kind == "text"]
        positions = positions[[selection.word in words(" ".join(parts)) for parts in zip(*texts, strict=True)]]
    losses = evidence.losses(evidence.predicted[positions], positions)
    shown = positions[np.argsort(-losses, kind="stable")[:MAX_ROWS_SHOWN]]
    note = counted(len(positions), "row") + (", the worst predictions first." if len(positions) > 1 else ".")
    if len(shown) < len(positions):
        note += f" The first {len(shown)} are shown."
    table = row_table(evidence, shown, selection.title)
    return View(words=selection.title, note=note, table=table, diagnostics=evidence.data_problems())


def outcome_columns(evidence: Evidence, positions: np.ndarray) -> list[tuple[Heading, np.ndarray | list[str]]]:
    """Each row's number, truth and prediction: all of it kept in the project, so there without the data file."""
    row = Heading(title="Row", style="count", explanation="The row's number as a spreadsheet shows it.")
    if not evidence.classes:
        return [
            (row, evidence.row_numbers[positions]),
            (Heading(title="Actual", style="number"), evidence.target[positions]),
            (Heading(title="Predicted", style="number"), evidence.predicted[positions]),
            (Heading(title="Error", style="number", explanation="Predicted − actual."), evidence.errors[positions]),
        ]
    return [
        (row, evidence.row_numbers[positions]),
        (Heading(title="Actual"), [evidence.classes[code] for code in evidence.target[positions]]),
        (Heading(title="Predicted"), [evidence.classes[code] for code in evidence.decided[positions]]),
        (Heading(title="Confidence", style="percent"), evidence.confidence[positions]),
    ]


def row_table(evidence: Evidence, positions: np.ndarray, title: str) -> Table:
    columns = outcome_columns(evidence, positions)
    for column in evidence.inputs_if_readable()[:MAX_COLUMNS_SHOWN]:
        cells = [shorten(cell, MAX_CELL_LENGTH) for cell in column.cells(evidence.rows[positions])]
        columns.append((Heading(title=column.name), cells))
    values = [cells.tolist() if isinstance(cells, np.ndarray) else cells for _, cells in columns]
    return Table(
        title=title, headings=[heading for heading, _ in columns], rows=[list(row) for row in zip(*values, strict=True)]
    )


def _matches(evidence: Evidence, selection: Selection) -> np.ndarray:
    keep = np.ones(len(evidence.target), bool)
    if selection.position is not None:
        keep &= np.arange(len(keep)) == selection.position
    if selection.actual is not None:
        keep &= evidence.target == selection.actual
    if selection.predicted is not None:
        keep &= evidence.decided == selection.predicted
    if selection.error:
        keep &= _within(evidence.errors, selection.error)
    if selection.confidence:
        keep &= _within(evidence.confidence, selection.confidence)
    if selection.estimate:
        keep &= _within(evidence.estimates, selection.estimate)
    if selection.column is not None:
        column = next(each for each in evidence.inputs() if each.name == selection.column)
        if selection.between:
            keep &= _within(column.numbers(evidence.rows), selection.between)
        elif selection.level:
            keep &= column.codes(evidence.rows) == column.levels.index(selection.level)
        else:
            keep &= column.is_missing(evidence.rows)
    return keep


def _within(values: np.ndarray, ends: tuple[float | None, float | None]) -> np.ndarray:
    low, high = ends
    return (values >= (-np.inf if low is None else low)) & (values < (np.inf if high is None else high))
