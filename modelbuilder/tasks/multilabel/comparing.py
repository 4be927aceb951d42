"""Compares two runs that give several labels."""

from dataclasses import replace

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.run_comparison import FairRows, Side
from modelbuilder.data.preparing.joins.scoring import FreshTables
from modelbuilder.data.reading.contents import Progress
from modelbuilder.diagnostics.catalogue.updating import LABELS_DIFFER
from modelbuilder.engine.held_out import Truth
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.label_sets import label_matrix, label_set, labels_in
from modelbuilder.tasks.table.comparing.contestant import Contestant
from modelbuilder.tasks.table.comparing.rows import rows_for_pair


class _LabelsContestant(Contestant):
    def __init__(self, evaluated: EvaluatedModel, other: EvaluatedModel) -> None:
        super().__init__(evaluated)
        self._own = np.array(self.run.classes, object)
        self._mark = max(evaluated.record, other.record, key=lambda run: run.id).details["mark"]

    def held_out_labels(self) -> np.ndarray:
        """The data also has the labels that only the other run has learnt."""
        if self.evaluated.data_problems():
            return self._as_cells(np.asarray(self.evaluated.labels)[:, :-1])
        return np.array(self.evaluated.dataset().column(self.run.label).values(self.evaluated.rows), object)

    def in_words(self, labels: np.ndarray) -> np.ndarray:
        return np.array([self._mark.join(labels_in(each)) for each in labels], object)

    def side(self, predicted: np.ndarray, truth: Truth) -> tuple[Side, np.ndarray, np.ndarray]:
        """A label that only the other run has counts as missed."""
        labels = label_matrix(np.asarray(truth.labels), self.run.classes or [])[0]
        given = np.asarray(self.target.decide(predicted, self.target.decision))
        mistakes = (given != labels[:, :-1]).sum(axis=1) + labels[:, -1]
        side = Side(self.target, predicted, replace(truth, labels=labels))
        return side, self.in_words(self._as_cells(given)), mistakes * 1.0

    def _as_cells(self, labels: object) -> np.ndarray:
        return np.array([label_set(self._own[row]) for row in np.asarray(labels, bool)], object)


def fair_rows_for(
    earlier: EvaluatedModel, later: EvaluatedModel, source: Source | None, progress: Progress, fresh: FreshTables = ()
) -> FairRows:
    first, second = earlier.record, later.record
    # Once labels are renamed or merged, the runs no longer answer in the same terms.
    alike = first.has_label_sets == second.has_label_sets and first.settings.renamings == second.settings.renamings
    if not (alike and set(first.classes or ()).intersection(second.classes or ())):
        raise LABELS_DIFFER.error(first=first.name, second=second.name)
    return rows_for_pair(
        (_LabelsContestant(earlier, later), _LabelsContestant(later, earlier)), source, progress, fresh
    )
