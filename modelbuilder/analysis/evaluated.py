"""The model that a run uses, and what can be known about it. Each part is loaded when first asked for, and kept."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.projects import NO_MODEL
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.records import up_to_date
from modelbuilder.engine.stored_run import HeldOutPredictions, StoredRun, open_run
from modelbuilder.engine.target import Target
from modelbuilder.features.naming import NamingRule
from modelbuilder.presentation.figures import Heading, RowSelection, Table
from modelbuilder.presentation.pictures import Picture
from modelbuilder.project.data_status import data_changed, out_of_reach, read_differently
from modelbuilder.project.review import ClassWorkload
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.scenarios.registry import SCENARIOS
from modelbuilder.trainers.ragged import PerRow

SETTLED_SECONDS = 2.5  # File systems keep times as coarsely as 2 s, so a younger file could change unseen.
Kept = TypeVar("Kept")
OutcomeColumns = list[tuple[Heading, np.ndarray | list[str]]]


@dataclass
class ListedRows:
    """Rows of the data, with each one's number, truth and prediction."""

    ROW = Heading(title="Row", style="count", explanation="The row's number as a spreadsheet shows it.")
    rows: np.ndarray
    outcomes: OutcomeColumns


class EvaluatedModel:
    """A run's model beside its held-out rows, which views are drawn from. A target adds to it in a subclass.

    The project is open only while something is read, so that it can be moved or deleted meanwhile.
    """

    def __init__(self, project: ProjectStore, run: RunRecord) -> None:
        self.path, self._folder = project.path, project.folder
        self.record = up_to_date(project, run)
        model = self.record.model()
        if model is None:
            raise NO_MODEL.error(path=self.path)
        self.model = model
        self.source = run.settings.source or Source()
        self.may_connect = False  # Whether the user has agreed to contact the server that the data comes from.
        self._kept: dict[object, Any] = {}
        self._dataset: Dataset | None = None

    @property
    def own_files(self) -> list[Path]:
        """The files that no output may replace. They are looked up each time, since other runs come and go."""
        with ProjectStore.open(self.path) as project:
            return project.own_files()

    def remember(self, key: object, compute: Callable[[], Kept]) -> Kept:
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    @contextmanager
    def stored(self) -> Iterator[StoredRun]:
        with ProjectStore.open(self.path) as project:
            yield open_run(project, self.record.id)

    @cached_property
    def held_out(self) -> HeldOutPredictions:
        with self.stored() as stored:
            return stored.held_out(self.model.id)

    @cached_property
    def own_folds(self) -> list[int]:
        with self.stored() as stored:
            return stored.own_folds(self.model.id)

    @cached_property
    def target(self) -> Target:
        with self.stored() as stored:
            return stored.target

    @cached_property
    def truth(self) -> Truth:
        return self.target.held.truth(self.held_out.positions)

    @property
    def labels(self) -> PerRow:
        return self.truth.labels

    @property
    def predicted(self) -> PerRow:
        return self.held_out.predicted

    @cached_property
    def rows(self) -> np.ndarray:
        """Indices into the data."""
        return self.target.held.rows[self.held_out.positions]

    @cached_property
    def row_numbers(self) -> np.ndarray:
        return self.target.held.row_numbers[self.held_out.positions]

    @cached_property
    def folds(self) -> np.ndarray:
        return self.target.held.folds[self.held_out.positions]

    @property
    def covers_all(self) -> bool:
        """Whether the model was judged on every fold, which a costly one may not have been."""
        return len(self.rows) == len(self.target.held.rows)

    @property
    def row_noun(self) -> str:
        return SCENARIOS[self.record.scenario].row_noun

    @property
    def guess_in_words(self) -> str:
        """What the summary compares the model with."""
        return "guessing"

    @property
    def provenance(self) -> str:
        return f"From {len(self.rows):,} {self.row_noun}s, each predicted by a model that had not trained on it."

    @property
    def weighted_provenance(self) -> str:
        """The provenance, for a view that counts rows by their weights as the scores do."""
        column = self.record.settings.column_for("weight")
        return self.provenance + (f' Rows count by their weight in "{column}".' if column else "")

    def remarks(self) -> list[str]:
        """Return further sentences for the summary."""
        return []

    def workload(self) -> list[ClassWorkload]:
        """Return what the run's rule of review does with each kind of answer."""
        return []

    def limits(self) -> list[str]:
        """Return the report's sentences on where this kind of model falls short."""
        return []

    def how_it_decides(self) -> list[str]:
        """Return the report's sentences on how a prediction becomes an answer."""
        return []

    def further_inputs(self) -> list[str]:
        """Return the data's columns that training used, though the model does not read them."""
        return []

    def about_the_data(self) -> tuple[str, Table | None]:
        """Return the report's words on the training data, and a table of it that quotes no cell."""
        return f"The model learned from {self.record.rows_used:,} rows.", None

    def rows_per_second(self, model_id: str) -> float | None:
        """Time one of the run's models, if its kind can be timed."""
        return None

    def matching(self, selection: RowSelection) -> np.ndarray:
        """Return the positions of the rows behind a mark of a chart, the worst predictions first."""
        return np.arange(len(self.rows)) if selection.position is None else np.array([selection.position])

    def outcome_columns(self, positions: np.ndarray) -> OutcomeColumns:
        """Return each row's number, truth and prediction. The project keeps them, so they outlive the data."""
        return [(ListedRows.ROW, self.row_numbers[positions])]

    def listed(self, positions: np.ndarray) -> ListedRows:
        return ListedRows(self.rows[positions], self.outcome_columns(positions))

    def pictures(self, listed: ListedRows) -> list[Picture]:
        """Return the rows as pictures, if that is what they are and their files are at hand."""
        return []

    def dataset(self) -> Dataset:
        """Return the table that the run was trained on. Raises if it is gone or has changed."""
        if self._dataset is None:
            self._require_reach()
            dataset = self._read_data()
            if problem := data_changed(self.record, dataset.hash, [column.name for column in dataset.columns]):
                raise Error(problem)
            if not self._is_read_as_in_training(dataset):
                raise Error(read_differently(self.record, [column.name for column in dataset.columns]))
            self._dataset = dataset
        return self._dataset

    def _read_data(self) -> Dataset:
        return prepared_dataset(self.record.settings)

    def _is_read_as_in_training(self, dataset: Dataset) -> bool:
        """Return whether the same bytes still give the same table. Another release may have found it elsewhere."""
        held, sheet = self.target.held, self.record.data_format.get("sheet")
        used = [self.record.label, *(rule["name"] for rule in self.record.columns)]
        if sheet not in (None, dataset.format.get("sheet")) or any(name and not dataset.find(name) for name in used):
            return False
        return held.rows.max(initial=0) < dataset.rows and np.array_equal(
            dataset.row_numbers[held.rows], held.row_numbers
        )

    def inputs(self) -> list[Column]:
        dataset, rules = self.dataset(), map(ColumnRule.from_dict, self.record.columns)
        return self.remember("inputs", lambda: [as_trained(dataset.column(rule.name), rule) for rule in rules])

    def data_problems(self) -> list[Diagnostic]:
        """Return why the training data cannot be read as it was, as notes."""
        try:
            if self.record.data_columns:
                self.dataset()
            else:
                self._require_reach()
        except Error as error:
            return [each.model_copy(update={"severity": "note"}) for each in error.diagnostics]
        return []

    def naming_rule(self) -> NamingRule | None:
        """Return which of the table's values others may see. Without a table at hand, no view has a cell to show."""
        return NamingRule(self.dataset()) if self.record.data_columns and not self.data_problems() else None

    def inputs_if_readable(self) -> list[Column]:
        return self.inputs() if self.record.data_columns and not self.data_problems() else []

    def _require_reach(self) -> None:
        settings = self.record.settings
        for source in (self.source, *(settings.sources[key] for key in settings.step_tables)):
            self.require_reach(source)

    def require_reach(self, source: Source) -> None:
        problem = out_of_reach(source, self._folder)
        if problem and not (self.may_connect and problem.code == "data-unconfirmed"):
            raise Error(problem)


def as_trained(column: Column, rule: ColumnRule) -> Column:
    """Return the column as training saw it, which may have kept spellings apart that reading alone merges."""
    return Column(column.raw, rule) if rule.kind == "category" or rule.tags else column.as_kind(rule.kind)


@dataclass
class _Opened:
    evaluated: EvaluatedModel
    run: RunRecord  # As it is stored.
    stamp: object


_latest: dict[Path, _Opened] = {}


def open_evaluated(path: Path, run: int | None = None, connect: bool = False) -> EvaluatedModel:
    """Return a run's model, by default the current run's. The last one is reused while its run stays the same."""
    opened, stamp = _latest.get(path), _stamp(path, run)
    if opened is None or stamp is None or stamp != opened.stamp:
        with ProjectStore.open(path) as project:
            record = project.run(run)
            if opened is None or record != opened.run:
                _latest.clear()
                evaluated = resolve_name(SCENARIOS[record.scenario].evaluated)(project, record)
                opened = _latest[path] = _Opened(evaluated, record, stamp)
        opened.stamp = stamp
    opened.evaluated.may_connect = connect
    return opened.evaluated


def _stamp(path: Path, run: int | None) -> object:
    """Return what changes with the file, or None if there is no telling. It spares each keystroke reading the run."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return (run, stat.st_ino, stat.st_size, stat.st_mtime_ns) if time.time() - stat.st_mtime > SETTLED_SECONDS else None
