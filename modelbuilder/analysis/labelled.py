"""A model's score on a scored file that has labels of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from modelbuilder.analysis.verdict import as_decided
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.scoring import LABELS_UNKNOWN
from modelbuilder.engine.scores import interval, score
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.scenarios.metrics import METRICS

MAX_ROWS, MAX_VALUES = 200_000, 4_000_000


class LabelledRows:
    """Keeps them all, or past a limit a fair sample of them, so that memory stays flat."""

    def __init__(self, run: RunRecord, model: ModelRecord) -> None:
        self._run, self._model = run, model
        self._codes = {name: code for code, name in enumerate(run.classes or ())}
        self._limit = min(MAX_ROWS, MAX_VALUES // max(1, len(self._codes)))
        self._random = np.random.default_rng(0)
        self._kept: list[tuple[np.ndarray, np.ndarray]] = []
        self._share = 1.0
        self._rows = self._unknown = 0
        self._unknown_rows: list[int] = []
        self._unknown_example = ""

    @property
    def rule(self) -> ColumnRule:
        return ColumnRule.from_dict(self._run.label_rule)

    def add(self, values: Mapping[str, Any], outputs: Mapping[str, np.ndarray], row_numbers: np.ndarray) -> None:
        labels = values.get(self._run.label)
        if labels is None:
            return
        if self._codes:
            target = np.array([self._codes.get(label, -1) if label else -2 for label in labels], np.int32)
            known, predicted = target >= 0, outputs["probabilities"]
            if len(unknown := np.flatnonzero(target == -1)):
                self._unknown += len(unknown)
                self._unknown_example = self._unknown_example or labels[unknown[0]]
                self._unknown_rows = [*self._unknown_rows, *np.asarray(row_numbers)[unknown].tolist()][:100]
        else:
            target, known, predicted = labels, np.isfinite(labels), outputs["prediction"]
        self._rows += int(known.sum())
        keep = known & (self._random.random(len(known)) < self._share)
        self._kept.append((target[keep], predicted[keep]))
        while sum(len(target) for target, _ in self._kept) > self._limit:
            self._share /= 2
            halves = [self._random.random(len(target)) < 0.5 for target, _ in self._kept]
            self._kept = [(t[half], p[half]) for (t, p), half in zip(self._kept, halves, strict=True)]

    def note(self) -> Diagnostic | None:
        if not self._unknown:
            return None
        example, rows = self._unknown_example, self._unknown_rows
        return LABELS_UNKNOWN(count=self._unknown, column=self._run.label, value=example, rows=rows)

    def result(self) -> dict[str, Any] | None:
        if not self._rows:
            return None
        metric = METRICS[self._run.metric]
        target, predicted = (np.concatenate(parts) for parts in zip(*self._kept, strict=True))
        judged = metric.name, target, as_decided(metric.name, predicted, self._run.threshold)
        value, (low, high) = score(*judged), interval(*judged)
        which = f"its {self._rows:,}" if self._share == 1 else f"a sample of {len(target):,} of its {self._rows:,}"
        words = (
            f"{metric.title} on {which} labelled rows: {metric.show(value)} ({metric.show(low)} to "
            f"{metric.show(high)}). In validation it was {metric.show(self._model.score)}."
        )
        return {"metric": metric.name, "score": value, "interval": [low, high], "rows": len(target), "words": words}
