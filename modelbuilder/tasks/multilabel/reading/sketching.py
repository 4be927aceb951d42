"""Draws the labels for the Scenario page, as they were read."""

import numpy as np

from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.presentation.figures import Heading, Table
from modelbuilder.presentation.sketch import DataSketch
from modelbuilder.presentation.wording import counted
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.multilabel.reading.label_column import read_labels
from modelbuilder.tasks.multilabel.scenarios import FEWEST_ROWS, MARK_NAMES, MOST_LABELS
from modelbuilder.worker.job import Job


def sketch(job: Job, settings: Settings, shown: int) -> DataSketch:
    data = read_labels(prepared_dataset(settings, stoppable_progress(job)), settings)
    kept = True if data.dataset.kept is None else data.dataset.kept
    rows = np.flatnonzero(~data.label.is_missing() & kept)
    counts = data.counts(rows)
    learnt = min(sum(count >= FEWEST_ROWS for count in counts.values()), MOST_LABELS)
    headings = [
        Heading(title="Label found"),
        Heading(title="Rows", style="count"),
        Heading(title="Share", style="percent"),
    ]
    listed = list(counts.items())[:MOST_LABELS]
    mark = next((name for name, each in MARK_NAMES.items() if each == data.found_mark), data.found_mark)
    return DataSketch(
        words=f"Learn {counted(learnt, 'label')} from {counted(len(rows), 'row')}",
        table=Table(title="Labels", headings=headings, rows=[[name, each, each / len(rows)] for name, each in listed]),
        roles={"label": settings.columns_for("label")},
        options={"label_mark": mark} if data.found_mark else {},
        needless=["label_mark"] * (len(data.sources) > 1) + ["blank_labels"] * (not data.blank.any()),
    )
