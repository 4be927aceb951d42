"""The rows behind a chart."""

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.features.words import words
from modelbuilder.presentation.figures import Heading, RowSelection, Table
from modelbuilder.presentation.views import View
from modelbuilder.presentation.wording import counted, shorten

MAX_ROWS_SHOWN = 200
MAX_COLUMNS_SHOWN = 100
MAX_CELL_LENGTH = 400


def rows_behind(evaluated: EvaluatedModel, selection: RowSelection) -> View:
    positions = np.flatnonzero(_matches(evaluated, selection))
    if selection.word is not None:
        texts = [column.values(evaluated.rows[positions]) for column in evaluated.inputs() if column.kind == "text"]
        positions = positions[[selection.word in words(" ".join(parts)) for parts in zip(*texts, strict=True)]]
    losses = evaluated.losses(evaluated.predicted[positions], positions)
    shown = positions[np.argsort(-losses, kind="stable")[:MAX_ROWS_SHOWN]]
    note = counted(len(positions), "row") + (", the worst predictions first." if len(positions) > 1 else ".")
    if len(shown) < len(positions):
        note += f" The first {len(shown)} are shown."
    table = row_table(evaluated, shown, selection.title)
    return View(words=selection.title, note=note, table=table, diagnostics=evaluated.data_problems())


def outcome_columns(evaluated: EvaluatedModel, positions: np.ndarray) -> list[tuple[Heading, np.ndarray | list[str]]]:
    """Each row's number, truth and prediction: all of it kept in the project, so there without the data file."""
    row = Heading(title="Row", style="count", explanation="The row's number as a spreadsheet shows it.")
    if not evaluated.classes:
        return [
            (row, evaluated.row_numbers[positions]),
            (Heading(title="Actual", style="number"), evaluated.target[positions]),
            (Heading(title="Predicted", style="number"), evaluated.predicted[positions]),
            (Heading(title="Error", style="number", explanation="Predicted − actual."), evaluated.errors[positions]),
        ]
    return [
        (row, evaluated.row_numbers[positions]),
        (Heading(title="Actual"), [evaluated.classes[code] for code in evaluated.target[positions]]),
        (Heading(title="Predicted"), [evaluated.classes[code] for code in evaluated.decided[positions]]),
        (Heading(title="Confidence", style="percent"), evaluated.confidence[positions]),
    ]


def row_table(evaluated: EvaluatedModel, positions: np.ndarray, title: str) -> Table:
    columns = outcome_columns(evaluated, positions)
    for column in evaluated.inputs_if_readable()[:MAX_COLUMNS_SHOWN]:
        cells = [shorten(cell, MAX_CELL_LENGTH) for cell in column.cells(evaluated.rows[positions])]
        columns.append((Heading(title=column.name), cells))
    values = [cells.tolist() if isinstance(cells, np.ndarray) else cells for _, cells in columns]
    return Table(
        title=title, headings=[heading for heading, _ in columns], rows=[list(row) for row in zip(*values, strict=True)]
    )


def _matches(evaluated: EvaluatedModel, selection: RowSelection) -> np.ndarray:
    keep = np.ones(len(evaluated.target), bool)
    if selection.position is not None:
        keep &= np.arange(len(keep)) == selection.position
    if selection.actual is not None:
        keep &= evaluated.target == selection.actual
    if selection.predicted is not None:
        keep &= evaluated.decided == selection.predicted
    if selection.error:
        keep &= _within(evaluated.errors, selection.error)
    if selection.confidence:
        keep &= _within(evaluated.confidence, selection.confidence)
    if selection.estimate:
        keep &= _within(evaluated.estimates, selection.estimate)
    if selection.column is not None:
        column = next(each for each in evaluated.inputs() if each.name == selection.column)
        if selection.between:
            keep &= _within(column.numbers(evaluated.rows), selection.between)
        elif selection.level:
            keep &= column.codes(evaluated.rows) == column.levels.index(selection.level)
        else:
            keep &= column.is_missing(evaluated.rows)
    return keep


def _within(values: np.ndarray, ends: tuple[float | None, float | None]) -> np.ndarray:
    low, high = ends
    return (values >= (-np.inf if low is None else low)) & (values < (np.inf if high is None else high))
