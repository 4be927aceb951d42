"""Asks a model what it would have said about altered rows. It is only ever run, so any trainer will do."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from modelbuilder.analysis.row_model import EvaluatedRowModel, Values, as_array, take
from modelbuilder.runtime.graph_runner import GraphRunner
from modelbuilder.worker.job import Job

ENOUGH_ROWS, ENOUGH_CELLS = 3_000, 500_000  # Further folds are assembled only while there are fewer than both.
MAX_FOLDS = 3
PACE_ROWS = 48
SECONDS_BETWEEN_CHECKS = 0.03


def answers_in_steps(job: Job, model: GraphRunner, output: str, values: Values, step: int = 16) -> np.ndarray:
    """Return one of the model's outputs. It runs in steps that grow or shrink, so that a stop is soon noticed."""
    least = max(8, len(values) // 10)  # Each run of a very wide model has a high fixed cost.
    step = max(step, least)
    parts: list[np.ndarray] = []
    start, count = 0, len(next(iter(values.values())))
    while start < count or not parts:
        job.check_stop()
        began = time.perf_counter()
        parts.append(model.run(take(values, slice(start, start + step)))[output])
        start += step
        step = max(least, int(step * min(4, SECONDS_BETWEEN_CHECKS / (time.perf_counter() - began + 1e-6))))
    return np.concatenate(parts)


@dataclass(frozen=True)
class FoldProbe:
    """Held-out rows of one fold, with the model that did not train on them."""

    job: Job
    model: GraphRunner
    output: str
    positions: np.ndarray
    values: Values

    def ask(self, changes: Values | None = None, rows: np.ndarray | None = None) -> np.ndarray:
        """Return the answers for these of its rows (by default all), with some columns replaced."""
        values = self.values if rows is None else take(self.values, rows)
        return answers_in_steps(self.job, self.model, self.output, values | (changes or {}), step=128)


class FoldProbes:
    """The folds whose own models are at hand, and how many rows they can answer in a given time."""

    def __init__(self, job: Job, evaluated: EvaluatedRowModel) -> None:
        self._job, self._evaluated = job, evaluated
        job.progress(None, "Reading the data")
        self._inputs = evaluated.inputs()
        job.progress(None, "Assembling the model")
        self._folds: list[int] = []
        enough = min(ENOUGH_ROWS, ENOUGH_CELLS / len(self._inputs))
        for fold in evaluated.own_folds[:MAX_FOLDS]:
            if np.isin(evaluated.held_out.folds, self._folds).sum() < enough:
                self._folds.append(fold)
        in_these_folds = np.flatnonzero(np.isin(evaluated.held_out.folds, self._folds))
        self.positions = np.random.default_rng(0).permutation(in_these_folds)

    def affordable(self, seconds: float) -> int:
        probe = next(self.probes(self.positions[: PACE_ROWS * len(self._folds)]))
        probe.ask(rows=np.arange(1))  # The first run of a graph is slow.
        began = time.perf_counter()
        probe.ask()
        return int(seconds * len(probe.positions) / (time.perf_counter() - began + 1e-6))

    def probes(self, positions: np.ndarray) -> Iterator[FoldProbe]:
        for fold in self._folds:
            own = positions[self._evaluated.held_out.folds[positions] == fold]
            if len(own):
                self._job.check_stop()
                rows = self._evaluated.rows[own]
                values = {column.name: as_array(column.values(rows)) for column in self._inputs}
                yield FoldProbe(self._job, self._evaluated.graph(fold), self._evaluated.predicted_output, own, values)


def provenance(rows: int) -> str:
    return f"From {rows:,} rows, each put to a model that had not trained on it."
