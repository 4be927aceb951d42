"""Puts the labels that the project keeps into the label's column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.interpreter import ColumnInterpreter
from modelbuilder.data.preparing.row_keys import NOT_FOUND, RowKeys, meaning
from modelbuilder.data.preparing.successors import Successors
from modelbuilder.data.reading.cells import Cells
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue import labelling
from modelbuilder.project.labels import GivenLabel, LabelBatch
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.parsing.numerals import STORED_NUMBER

_SAVE = Fix(label="Save table…", action="save-labelled")


@dataclass
class PlacedLabels:
    """The project's labels, by their rows in one dataset."""

    by_row: dict[int, tuple[GivenLabel, LabelBatch]] = field(default_factory=dict)
    kept: set[int] = field(default_factory=set)  # The rows whose doubtful label the user stands by.
    lost: set[str] = field(default_factory=set)  # The keys that find no row.
    overruled: set[int] = field(default_factory=set)  # The rows to which the file has since given another label.


def placed_labels(dataset: Dataset, batches: Sequence[LabelBatch]) -> PlacedLabels:
    placed, finders = PlacedLabels(), dict[str, RowKeys]()
    successors: dict[str, Successors] = {}
    astray: dict[str, tuple[GivenLabel, LabelBatch, RowKeys]] = {}
    for batch in batches:
        if (columns := repr(batch.key_columns)) not in finders:
            finders[columns] = RowKeys(dataset, batch.column, batch.key_columns)
            successors[columns] = Successors(dataset, batch.column, batch.key_columns)
        for given in batch.labels:
            row = finders[columns].find(given.row)
            if given.how == "kept":
                placed.kept.add(row)
            elif row == NOT_FOUND and (row := successors[columns].find(given.row)) == NOT_FOUND:
                astray[given.row] = given, batch, finders[columns]
            else:
                placed.by_row[row] = given, batch
                placed.kept.discard(row)
    for given, batch, keys in astray.values():
        rows, column = keys.relabelled(given.row).tolist(), dataset.find(batch.column)
        rows = rows or successors[repr(batch.key_columns)].relabelled(given.row)
        if not (rows and column):
            placed.lost.add(given.row)
        elif meaning(given.label) not in {meaning((dataset.file_labels or column.raw).text(row)) for row in rows}:
            placed.overruled.add(rows[0])
    placed.overruled -= placed.by_row.keys()
    return placed


def with_labels(dataset: Dataset, settings: Settings) -> Dataset:
    """Return the dataset with the project's labels in the label's column, which is added if the file lacks it."""
    if not (settings.label and (batches := settings.label_batches)) or settings.is_derived(settings.label):
        return dataset
    placed, old = placed_labels(dataset, batches), dataset.find(settings.label)
    name = old.name if old else settings.label
    in_file = old.raw if old else Cells(np.zeros(dataset.rows, np.int32), arrow.strings([""]))
    choice = dataset.choices.get(name) or settings.columns.get(name, ColumnChoice())
    # The column is read again, because a few labels may change what it seems to be.
    alone = replace(dataset.contents, cells={name: _filled_in(in_file, placed)})
    decimal = old.rule.decimal if old and old.kind == "number" and old.distinct else dataset.format["decimal"]
    source = (settings.source or Source()).model_copy(update={"decimal": decimal})
    (column,), findings = ColumnInterpreter(alone).interpret(source, {name: choice}, lambda fraction, activity: None)
    findings += [] if old or placed.by_row else [labelling.LABEL_COLUMN_NEW(column=name)]
    skipped = {number: row + [""] * (old is None) for number, row in dataset.contents.skipped.items()}
    others = [each for each in dataset.diagnostics if each.column != name]
    return replace(
        dataset,
        contents=replace(dataset.contents, skipped=skipped),
        columns=[column if each is old else each for each in dataset.columns] + [column] * (old is None),
        choices=dataset.choices | {name: choice},
        diagnostics=[*others, *findings, *_findings(placed, name, dataset.row_numbers)],
        file_labels=in_file,
    )


def _filled_in(cells: Cells, placed: PlacedLabels) -> Cells:
    given = [each.label + STORED_NUMBER * batch.numbers for each, batch in placed.by_row.values()]
    places, texts = arrow.encode(pa.concat_arrays([cells.texts, arrow.strings(given)]))
    codes = places[cells.codes]
    codes[list(placed.by_row)] = places[len(cells.texts) :]
    return Cells(codes, texts).only(np.arange(len(codes)))


def _findings(placed: PlacedLabels, column: str, row_numbers: np.ndarray) -> Iterator[Diagnostic]:
    given = placed.by_row.items()
    for entry, rows in (
        (labelling.LABELS_GIVEN, placed.by_row),
        (labelling.LABELS_OF_HARD_ROWS, [row for row, (each, _) in given if each.hard]),
        (labelling.LABELS_ACCEPTED, [row for row, (each, _) in given if each.how == "accepted"]),
        (labelling.LABELS_OVERRULED, placed.overruled),
    ):
        if rows:
            fixes = [_SAVE] if entry is labelling.LABELS_GIVEN else []
            yield entry(column=column, count=len(rows), rows=row_numbers[sorted(rows)], fixes=fixes)
    if placed.lost:
        yield labelling.LABELS_LOST(column=column, count=len(placed.lost))
