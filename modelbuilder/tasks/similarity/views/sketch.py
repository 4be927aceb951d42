"""Shows some of the pairs on the Scenario page, before any training."""

import numpy as np

from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.presentation.figures import Cell, Heading, Table
from modelbuilder.presentation.sketch import DataSketch
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.similarity.checking import labelled_draft
from modelbuilder.tasks.similarity.labels import LIKENESS
from modelbuilder.worker.job import Job

_PAIRS_SHOWN, _CHARACTERS_SHOWN = 12, 200


def sketch(job: Job, settings: Settings, shown: int) -> DataSketch:
    """Return pairs from all along the scale, the most alike first."""
    draft = labelled_draft(prepared_dataset(settings, stoppable_progress(job)), settings)[0]
    order, names = np.argsort(-draft.labels[:, LIKENESS], kind="stable"), [*draft.label_columns, *draft.inputs]
    places = order[np.linspace(0, len(order) - 1, min(len(order), _PAIRS_SHOWN)).astype(int)].tolist()
    rows: list[list[Cell]] = [[shorten(draft.cells[name][at], _CHARACTERS_SHOWN) for name in names] for at in places]
    return DataSketch(
        words=f"Learn how alike two texts are from {counted(len(order), 'pair')}",
        table=Table(title="Some of the pairs", headings=[Heading(title=name) for name in names], rows=rows),
        roles={"text": draft.inputs, "label": next(iter(draft.label_columns), None)},
    )
