"""The model that a run uses, and what can be known about it. Each part is loaded when first asked for, and kept."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from modelbuilder.data.column import Column
from modelbuilder.data.dataset import Dataset, load_dataset
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.projects import NO_MODEL
from modelbuilder.engine.held_out import HeldOutRows, Truth
from modelbuilder.engine.records import up_to_date
from modelbuilder.engine.stored_run import HeldOutPredictions, StoredRun, open_run
from modelbuilder.features.profile import Profile
from modelbuilder.project.freshness import data_changed, out_of_reach
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.runtime.model import Model

SETTLED_SECONDS = 2.5  # File systems keep times as coarsely as 2 s, so a younger file could change unseen.
Kept = TypeVar("Kept")
SMALLEST_PROBABILITY = 1e-6


class EvaluatedModel:
    """Arrays cover the held-out rows: those that were predicted by a model that had not trained on them.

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
        self.classes = run.classes or []
        self.may_connect = False  # Whether the user has agreed to contact the server that the data comes from.
        self._kept: dict[object, Any] = {}
        self._dataset: Dataset | None = None

    @property
    def own_files(self) -> list[Path]:
        """No output may replace these. They are looked up each time, since other runs come and go."""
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

    def graph(self, fold: int | None = None) -> Model:
        """The model as it ships, or only the part of it that did not train on `fold`."""

        def assemble() -> Model:
            with self.stored() as stored:
                return Model(stored.bundle(self.model.id, fold))

        return self.remember(("graph", fold), assemble)

    @cached_property
    def profile(self) -> Profile:
        with ProjectStore.open(self.path) as project:
            return Profile.from_arrays(project.arrays(self.record.id, "profile"))

    @cached_property
    def held_out(self) -> HeldOutPredictions:
        with self.stored() as stored:
            return stored.held_out(self.model.id)

    @cached_property
    def own_folds(self) -> list[int]:
        with self.stored() as stored:
            return stored.own_folds(self.model.id)

    @cached_property
    def _held(self) -> HeldOutRows:
        with self.stored() as stored:
            return stored.held

    @cached_property
    def target(self) -> np.ndarray:
        return self._held.labels[self.held_out.positions]

    @cached_property
    def rows(self) -> np.ndarray:
        """Indices into the dataset."""
        return self._held.rows[self.held_out.positions]

    @cached_property
    def row_numbers(self) -> np.ndarray:
        return self._held.row_numbers[self.held_out.positions]

    @cached_property
    def truth(self) -> Truth:
        return self._held.truth(self.held_out.positions)

    @cached_property
    def scoring(self) -> Any:
        with self.stored() as stored:
            return stored.target

    @property
    def positive(self) -> int:
        """The code of the class of interest or, where there is none, of the last class."""
        return self.classes.index(self.record.positive or self.classes[-1])

    @property
    def predicted(self) -> np.ndarray:
        """Numbers, or a probability for each class."""
        return self.held_out.predicted

    @cached_property
    def errors(self) -> np.ndarray:
        return self.predicted - self.target

    @cached_property
    def estimates(self) -> np.ndarray:
        """One figure for each row: the number, or the probability of the class of interest."""
        return (self.predicted[:, self.positive] if self.classes else self.predicted).astype(np.float64)

    @cached_property
    def decided(self) -> np.ndarray:
        return self.scoring.decide(self.predicted, self.scoring.decision)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.predicted[np.arange(len(self.decided)), self.decided].astype(np.float64)

    @property
    def covers_all(self) -> bool:
        """A costly model may have been judged on only some of the run's folds."""
        return len(self.target) == len(self._held.labels)

    @property
    def provenance(self) -> str:
        return f"From {len(self.target):,} rows, each predicted by a model that had not trained on it."

    @property
    def weighted_provenance(self) -> str:
        """The same, for the views that count rows as the scores do."""
        column = self.record.settings.column_for("weight")
        return self.provenance + (f' Rows count by their weight in "{column}".' if column else "")

    def losses(self, predicted: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Squared error, or log loss, for each of these rows."""
        if not self.classes:
            return (predicted - self.target[positions]) ** 2
        own = predicted[np.arange(len(positions)), self.target[positions]]
        return -np.log(np.maximum(own, SMALLEST_PROBABILITY), dtype=np.float64)

    def dataset(self) -> Dataset:
        """The data that the run was trained on. Raises if it is gone or has changed."""
        if self._dataset is None:
            problem = out_of_reach(self.source, self._folder)
            if problem and not (self.may_connect and problem.code == "data-unconfirmed"):
                raise Error(problem)
            dataset = load_dataset(self.source, self.record.settings.columns)
            if problem := data_changed(self.record, dataset.hash, [column.name for column in dataset.columns]):
                raise Error(problem)
            self._dataset = dataset
        return self._dataset

    def inputs(self) -> list[Column]:
        dataset, rules = self.dataset(), map(ColumnRule.from_dict, self.record.columns)
        return self.remember("inputs", lambda: [_as_trained(dataset.column(rule.name), rule) for rule in rules])

    def data_problems(self) -> list[Diagnostic]:
        try:
            self.dataset()
        except Error as error:
            return [each.model_copy(update={"severity": "note"}) for each in error.diagnostics]
        return []

    def inputs_if_readable(self) -> list[Column]:
        return [] if self.data_problems() else self.inputs()


def _as_trained(column: Column, rule: ColumnRule) -> Column:
    """Training may have kept spellings apart, by their labels, that reading alone merges."""
    return Column(column.raw, rule) if rule.kind == "category" else column.as_kind(rule.kind)


@dataclass
class _Opened:
    evaluated: EvaluatedModel
    run: RunRecord  # As it is stored.
    stamp: object


_latest: dict[Path, _Opened] = {}


def open_evaluated(path: Path, run: int | None = None, connect: bool = False) -> EvaluatedModel:
    """The last one opened is reused for as long as its run stays the same."""
    opened, stamp = _latest.get(path), _stamp(path, run)
    if opened is None or stamp is None or stamp != opened.stamp:
        with ProjectStore.open(path) as project:
            record = project.run(run)
            if opened is None or record != opened.run:
                _latest.clear()
                opened = _latest[path] = _Opened(EvaluatedModel(project, record), record, stamp)
        opened.stamp = stamp
    opened.evaluated.may_connect = connect
    return opened.evaluated


def _stamp(path: Path, run: int | None) -> object:
    """Spares each keystroke the reading of a run with thousands of columns or categories. None: there is no telling."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return (run, stat.st_ino, stat.st_size, stat.st_mtime_ns) if time.time() - stat.st_mtime > SETTLED_SECONDS else None
