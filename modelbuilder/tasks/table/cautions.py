"""Says when a model is out of its depth: for unfamiliar inputs, for classes that it lacks, and for its own rows."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.batches import Batch
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import scoring
from modelbuilder.diagnostics.catalogue.labelled import INPUTS_SEEN, LABELS_UNSCORED
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.runtime.notices import COUNTS_AS_BLANK
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.numerals import number_text
from modelbuilder.runtime.row_predictor import RowPredictor
from modelbuilder.runtime.unfamiliar import UnfamiliarCells
from modelbuilder.tasks.table.labelled import RowCount
from modelbuilder.tasks.table.seen_rows import SeenRows

_ENTRIES = {
    "blank": (scoring.INPUT_BLANK, "blanks, where training had none"),
    "far": (scoring.INPUT_FAR, "values far outside the training range"),
    "unseen": (scoring.INPUT_UNSEEN, "values that training never saw"),
    "words": (scoring.INPUT_WORDS_UNKNOWN, "texts with hardly a word that the model knows"),
}


class ProjectPredictor(RowPredictor):
    """A run's model in use, with what only its project may hold: the fingerprints of the training rows."""

    def __init__(self, run: StoredRun) -> None:
        super().__init__(run.bundle())
        self.seen, self.label_rule = SeenRows.stored(run), ColumnRule.from_dict(run.record.label_rule)
        self.settings = run.record.settings


class Cautions:
    """Watches the batches of one source. Where rows are `judged` by their labels, that speaks for those with one."""

    def __init__(self, predictor: ProjectPredictor, judged: bool) -> None:
        self._predictor, self._judged, self._inputs = predictor, judged, predictor.input_watch()
        self._seen, self._unknown, self._compared, self._first_unknown = RowCount(), RowCount(), 0, ""

    def add(self, batch: Batch) -> None:
        predictor, compared = self._predictor, batch.scored
        self._inputs.add(batch.values, batch.row_numbers, batch.scored)
        if (labels := batch.values.get(predictor.schema.label)) is not None:
            if self._judged:
                compared = compared & (np.asarray(labels) == "" if predictor.schema.classes else np.isnan(labels))
            elif unknown := predictor.unknown_labels(labels):
                self._first_unknown = self._first_unknown or labels[unknown[0]]
                self._unknown.add(batch.row_numbers[unknown])
        if predictor.seen and compared.any():
            self._compared += int(compared.sum())
            matching = predictor.seen.input_matches(predictor.graph.rules, batch.values)
            self._seen.add(batch.row_numbers[compared & matching])

    def findings(self, of_reading: list[Diagnostic]) -> list[Diagnostic]:
        """Return them, without the blanks that the findings of the reading explain."""
        unreadable: Counter[str | None] = Counter()
        for each in of_reading:
            unreadable[each.column] += (each.count or 0) * (each.code in COUNTS_AS_BLANK)
        found, seen, unknown = [*map(worded, self._inputs.findings(unreadable))], self._seen, self._unknown
        if unknown.count:
            column, value = self._predictor.schema.label, self._first_unknown
            found.append(LABELS_UNSCORED(count=unknown.count, column=column, value=value, rows=unknown.first_rows))
        if self._predictor.seen and self._predictor.seen.inputs_beyond_chance(seen.count, self._compared):
            found.append(INPUTS_SEEN(count=seen.count, rows=seen.first_rows))
        return found


def worded(cells: UnfamiliarCells) -> Diagnostic:
    entry, cause = _ENTRIES[cells.cause]
    place: Mapping[str, Any] = {"column": cells.columns[0], "rows": cells.rows, "count": cells.count}
    if len(cells.columns) > 1:
        return scoring.INPUTS_UNFAMILIAR(columns=len(cells.columns), names=cells.columns, cause=cause, **place)
    return entry(example=cells.example if isinstance(cells.example, str) else number_text(cells.example), **place)
