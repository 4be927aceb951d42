"""Shows the Scenario page some of the questions, with their answers marked in their passages."""

import numpy as np

from modelbuilder.engine.task import stoppable_progress
from modelbuilder.presentation.sketch import DataSketch
from modelbuilder.presentation.spans import MarkedText, Span
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.answers.reading.guessing import ROLES
from modelbuilder.tasks.answers.reading.questions import read_answers
from modelbuilder.worker.job import Job

_SHOWN = 12


def sketch(job: Job, settings: Settings, shown: int) -> DataSketch:
    read = read_answers(settings, stoppable_progress(job))
    rows = np.unique(np.linspace(0, len(read.rows) - 1, min(_SHOWN, len(read.rows))).astype(int))
    texts = [
        MarkedText(
            text=read.passages[row],
            spans=[Span(start=start, end=end) for start, end in spans[:1].tolist()],
            title=shorten(read.questions[row], 200),
            remark="" if len(spans) else "No answer",
            row=int(read.row_numbers[row]),
        ).excerpt(300)
        for row, spans in zip(rows.tolist(), read.labels[rows].rows(), strict=True)
    ]
    words = f"Learn from {counted(len(read.rows), 'question')} about {counted(len(set(read.passages)), 'passage')}"
    return DataSketch(words=words, texts=texts, roles={role: read.roles.get(role) for role in ROLES})
