"""Reads a project's texts with their spans."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.preparing.labels import placed_labels
from modelbuilder.data.reading.contents import Progress
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.project.marks import Stretch
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.entities.reading.kinds import find_kinds, numbered
from modelbuilder.tasks.entities.reading.marks import FileMarks
from modelbuilder.tasks.entities.reading.roles import find_columns, helper_columns
from modelbuilder.tasks.entities.reading.standing import Marks
from modelbuilder.tasks.entities.scenarios import WITHOUT_ENTITIES
from modelbuilder.tasks.texts.checking import TextDraft
from modelbuilder.tasks.texts.rows import Cells, taken
from modelbuilder.trainers.ragged import Ragged


@dataclass
class EntityTexts:
    """Every row that has a text, whether it is labelled or not."""

    draft: TextDraft
    spans: Ragged
    kinds: list[str]
    labelled: np.ndarray  # A row with a bad span is not.
    findings: list[Diagnostic]  # Those on the spans.
    unread: dict[int, list[Stretch]]  # By a text's place: the stretches of it that nobody has marked yet.
    bad_rows: int = 0
    cut_spans: int = 0  # They start or end inside a word.

    @property
    def text_column(self) -> str:
        return self.draft.inputs[0]

    @property
    def label_column(self) -> str | None:
        return next(iter(self.draft.label_columns), None)

    @property
    def texts(self) -> list[str]:
        return self.draft.cells[self.text_column]

    @property
    def rows(self) -> np.ndarray:
        """Each text's index in the dataset."""
        return self.draft.rows

    @property
    def row_numbers(self) -> np.ndarray:
        return self.draft.row_numbers


def read_texts(
    settings: Settings, progress: Progress = lambda fraction, activity: None, fresh: bool = False
) -> EntityTexts:
    dataset = prepared_dataset(settings, progress, fresh)
    text, label = find_columns(dataset, settings)
    if label and label != settings.label and settings.labels:  # The project's labels need their column's name.
        settings = settings.patched({"roles": {"label": label}})
        dataset = prepared_dataset(settings, progress)
    helpers = helper_columns([each.name for each in dataset.columns], (text, label))
    draft = TextDraft(dataset, settings, [text], [label, *helpers] if label else [])
    draft.leave_out_blank(text)
    progress(None, "Reading the entities")
    files = _read_each_file(dataset, settings, draft.cells, draft.rows) if label else []
    marks: Marks = [row for each in files for row in each.marks] or [None] * len(draft.rows)
    kinds, findings = find_kinds(marks)
    firsts = accumulate((len(each.marks) for each in files), initial=0)
    return EntityTexts(
        draft,
        numbered(marks, kinds),
        kinds,
        np.array([row is not None for row in marks], bool),
        [*(finding for each in files for finding in each.findings), *findings],
        {
            first + row: unread
            for each, first in zip(files, firsts, strict=False)
            for row, unread in each.unread.items()
        },
        bad_rows=sum(len(rows) for each in files for rows in each.bad.values()),
        cut_spans=sum(each.cut for each in files),
    )


def _read_each_file(dataset: Dataset, settings: Settings, cells: Cells, rows: np.ndarray) -> list[FileMarks]:
    """An appended file may come from another tool, which counts in another way."""
    numbers, without = dataset.row_numbers[rows], settings.options.get(WITHOUT_ENTITIES.name)
    own = np.isin(rows, list(placed_labels(dataset, settings.label_batches).by_row))
    ends = numbers.searchsorted([part.offset for part in dataset.parts], "right")
    files = np.split(np.arange(len(rows)), ends)
    return [FileMarks(taken(cells, each), numbers[each], without).read(own[each]) for each in files if len(each)]
