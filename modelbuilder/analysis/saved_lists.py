"""The columns of a list of rows that is saved as a file."""

from contextlib import closing

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel, ListedRows
from modelbuilder.data import arrow
from modelbuilder.data.reading.stored import StoredCells, StoredColumn
from modelbuilder.data.reading.table import TableReader
from modelbuilder.data.writers.columns import SHARE, Cells, StyledColumn

_LIKE_THE_LABEL = ("Actual", "Predicted", "Error")


def listed_columns(evaluated: EvaluatedModel, listed: ListedRows, output: str, with_data: bool) -> dict[str, Cells]:
    """Return each row's outcome and then its cells, for a file of the format `output`."""
    columns: dict[str, Cells] = {}
    for heading, cells in listed.outcomes:
        values = cells if isinstance(cells, np.ndarray) else np.array(cells, object)
        if heading.title in _LIKE_THE_LABEL:
            columns[heading.title] = StyledColumn(values, evaluated.record.label_style)
        else:
            columns[heading.title] = StyledColumn(values, SHARE) if heading.style == "percent" else values
    if with_data and evaluated.record.columns:
        for title, column in _data_columns(evaluated, listed.rows, output).items():
            while title in columns:
                title += " (input)"
            columns[title] = column
    return columns


def _data_columns(evaluated: EvaluatedModel, rows: np.ndarray, output: str) -> dict[str, Cells]:
    dataset = evaluated.dataset()
    columns: dict[str, Cells] = {column.name: column.cells(rows) for column in dataset.columns}
    if dataset.parts or not dataset.contents.stored.has_types:
        return columns
    rising, order = np.unique(rows, return_inverse=True)  # The source can be read only from the top down.
    texts, table = {column.name: column.cells(rising) for column in dataset.columns}, TableReader(evaluated.source)
    if dataset.file_labels:  # The source does not have the project's labels.
        del texts[evaluated.record.label]
    with table.unchanged(), closing(StoredCells.of(table)) as stored:
        for name, (cells, values) in stored.take(texts, dataset.row_numbers[rising], output).items():
            listed = [values[at] for at in order] if isinstance(values, list) else arrow.take(values, order)
            columns[name] = StoredColumn([cells[at] for at in order], listed)
    return columns
