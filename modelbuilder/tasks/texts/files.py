"""Reads the texts of a file that a trained model is to answer, and runs the model a few rows at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.batches import Batch, BatchReader
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import match_columns
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.predictor import DATA, Predictions, Predictor
from modelbuilder.tasks.table.dialect import training_dialect
from modelbuilder.tasks.texts.rows import Cells, characters_in, is_blank, taken
from modelbuilder.tasks.texts.task import TextTask

ROWS_IN_BATCH = 2_048
CHARACTERS_IN_STEP = 12_000  # A pretrained model reads so many in about a second, which is how long Stop may take.


class TextFile:
    """A source that must have the `inputs`, and may have the `optional` columns. Every row of it is given."""

    def __init__(
        self, task: TextTask, source: Source, inputs: Sequence[str], dialect: Mapping[str, Any], optional: Sequence[str]
    ) -> None:
        source = source.in_sentences() if task.reads_sentences else source
        self._inputs, self._if_blank = inputs, task.if_blank
        self.blank_rows: dict[str, list[int]] = {name: [] for name in inputs}  # Only if the task reports them.
        self._names = {name: name for name in (*inputs, *optional)}  # What the source calls each.
        self._names |= task.names_in(source, list(self._names))
        rules = [ColumnRule(name, "text") for name in self._names.values()]
        self.batches = BatchReader(source, rules[: len(inputs)], rules[len(inputs) :], ROWS_IN_BATCH, dialect)

    @classmethod
    def for_run(cls, task: TextTask, source: Source, run: RunRecord) -> "TextFile":
        return cls(task, source, run.source_names, training_dialect(run), run.details["label_columns"])

    @classmethod
    def for_predictor(cls, task: TextTask, source: Source, predictor: Predictor) -> "TextFile":
        return cls(task, source, [rule.name for rule in predictor.rules], predictor.schema.dialect, ())

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The findings, which are complete once the inputs of every batch have been asked for."""
        entry, blank = self._if_blank, self.blank_rows.items()
        own = [entry(count=len(rows), column=name, rows=rows) for name, rows in blank if entry and rows]
        return self.batches.diagnostics + own

    def cells(self, batch: Batch) -> dict[str, list[str]]:
        """Return the exact cells of the wanted columns, by the model's names for them."""
        columns, places = list(batch.cells.values()), match_columns(list(self._names.values()), list(batch.cells))
        return {name: columns[places[own]] for name, own in self._names.items() if own in places}

    def inputs(self, batch: Batch) -> dict[str, list[str]]:
        """Return the model's texts. Those of a footnote or a slipped row are blank, and so get no answer."""
        cells = self.cells(batch)
        for name in self._inputs if self._if_blank else ():
            self.blank_rows[name] += batch.row_numbers[is_blank(cells[name]) & batch.scored].tolist()
        return {
            name: [text if scored else "" for text, scored in zip(cells[name], batch.scored, strict=True)]
            for name in self._inputs
        }


def steps(texts: Cells) -> Iterator[np.ndarray]:
    """Yield the positions of the rows, in order, in parts that take a model about equally long."""
    parts = np.cumsum(characters_in(texts) + 1) // CHARACTERS_IN_STEP
    yield from np.split(np.arange(len(parts)), np.flatnonzero(np.diff(parts)) + 1)


def predict_in_steps(
    predictor: Predictor, texts: Cells, options: Mapping[str, Any], done: Callable[[int], None] = lambda rows: None
) -> Predictions:
    """Return the predictions, and after each step tell `done` how many rows have theirs."""
    parts = []
    for places in steps(texts):
        parts.append(predictor.run({DATA: taken(texts, places)}, **options))
        done(int(places[-1]) + 1)
    return joined_predictions(parts)


def joined_predictions(parts: Sequence[Predictions]) -> Predictions:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
