"""Shows the Scenario page some of the texts, with their entities as they were read."""

import numpy as np

from modelbuilder.engine.task import stoppable_progress
from modelbuilder.presentation.sketch import DataSketch
from modelbuilder.presentation.spans import MarkedText, Span
from modelbuilder.presentation.wording import counted
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.entities.reading.labelled import read_texts
from modelbuilder.tasks.entities.spans import KIND
from modelbuilder.worker.job import Job

_SHOWN, _LONGEST = 20, 400


def sketch(job: Job, settings: Settings, shown: int) -> DataSketch:
    """The texts come from all over the file, since offsets that are read wrongly may only show in some."""
    read = read_texts(settings, stoppable_progress(job))
    marked = np.flatnonzero(np.diff(read.spans.offsets))
    rows = marked if len(marked) else np.arange(len(read.texts))
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, min(_SHOWN, len(rows))).astype(int))]
    texts = [
        MarkedText(
            text=read.texts[row],
            spans=[
                Span(start=start, end=end, kind=read.kinds[kind]) for start, end, kind in spans[:, : KIND + 1].tolist()
            ],
            row=read.row_numbers[row],
        ).excerpt(_LONGEST)
        for row, spans in zip(rows.tolist(), read.spans[rows].rows(), strict=True)
    ]
    words = (
        f"Find {counted(len(read.kinds), 'kind')} of entity, as marked in {counted(int(read.labelled.sum()), 'text')}"
    )
    return DataSketch(
        words=words if len(marked) else 'Nothing is marked yet. Press "Mark entities…" to begin',
        texts=texts,
        roles={"text": read.text_column, "label": read.label_column},
    )
