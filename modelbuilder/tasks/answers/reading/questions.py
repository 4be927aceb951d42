"""Reads a project's data as questions about passages, and chooses the rows to learn from."""

import numpy as np

from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.reading.contents import Progress
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue.checks import LABEL_EMPTY
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.answers import diagnostics as codes
from modelbuilder.tasks.answers.reading.guessing import ROLES, guess_roles
from modelbuilder.tasks.answers.reading.labels import read_spans
from modelbuilder.tasks.texts.checking import TextDraft
from modelbuilder.tasks.texts.rows import is_blank

_NEEDED = {"text": "passages", "question": "questions", "label": "answers"}


class Questions(TextDraft):
    """The rows that have a passage, a question, and an answer that is in the passage or is none."""

    def __init__(self, settings: Settings, progress: Progress, fresh: bool) -> None:
        dataset = prepared_dataset(settings, progress, fresh)
        progress(None, "Checking the data")
        self.roles = guess_roles(dataset, settings).roles
        for role in (role for role in _NEEDED if role not in self.roles):
            raise codes.COLUMN_UNCLEAR.error(what=_NEEDED[role], option=f"--{role}")
        names = [self.roles[role] for role in ROLES if role in self.roles]
        super().__init__(dataset, settings, names[:2], names[2:])
        if guessed := [f'{_NEEDED[role]} in "{self.roles[role]}"' for role in _NEEDED if not settings.column_for(role)]:
            self.findings.append(codes.COLUMNS_SUGGESTED(found=", ".join(guessed)))
        self.leave_out_blank(*self.inputs)
        self._read_answers(progress)

    @property
    def passages(self) -> list[str]:
        return self.cells[self.roles["text"]]

    @property
    def questions(self) -> list[str]:
        return self.cells[self.roles["question"]]

    @property
    def unanswerable(self) -> np.ndarray:
        return np.diff(self.labels.offsets) == 0

    def _read_answers(self, progress: Progress) -> None:
        column = self.roles["label"]
        if self.dataset.choices[column].drop_blanks:
            keep = Fix(label="Keep them", patch={"columns": {column: {"drop_blanks": False}}})
            self.leave_out(is_blank(self.cells[column]), why=f'no value in "{column}"', column=column, fixes=[keep])
        starts = self.cells.get(self.roles.get("answer_start", ""))
        cells = self.passages, self.questions, self.cells[column], starts
        labels = read_spans(*cells, self.row_numbers, column, progress)
        lost = self.row_numbers[~labels.usable]
        self.take_labels(labels)
        if len(lost) > (answered := int((~self.unanswerable).sum())):
            self.findings = [each for each in self.findings if each.code != codes.NOT_IN_PASSAGE.code]
            total, passages = len(lost) + answered, self.roles["text"]
            raise self.refusal(
                codes.NOT_QUOTED(column=column, count=len(lost), total=total, passages=passages, rows=lost)
            )
        if len(self.rows) and not answered:
            raise self.refusal(LABEL_EMPTY(column=column))
        drop = Fix(label="They are not answered yet", patch={"columns": {column: {"drop_blanks": True}}})
        fixes = [drop] * bool(is_blank(self.cells[column]).any())
        self.report(self.unanswerable, codes.UNANSWERABLE, column=column, fixes=fixes)


def read_answers(settings: Settings, progress: Progress = lambda fraction, activity: None) -> Questions:
    return Questions(settings, progress, fresh=False)
