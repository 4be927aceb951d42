"""The table's task, with a set of labels in place of one."""

from dataclasses import dataclass
from pkgutil import resolve_name

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.engine.task import CheckedData
from modelbuilder.features.pooling import plan_pooling
from modelbuilder.project.dependence import Answer, Question
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.multilabel.checks import LabelSetChecks, LabelSetExamples
from modelbuilder.tasks.multilabel.reading.label_column import read_labels
from modelbuilder.tasks.multilabel.scenarios import MULTI_LABEL, blank_patch
from modelbuilder.tasks.table.task import CheckedTable, TableTask, described


@dataclass
class CheckedLabels(CheckedTable):
    about_blanks: list[Question]

    def questions(self) -> list[Question]:
        return [*super().questions(), *self.about_blanks]


class MultiLabelTask(TableTask):
    def warm_up(self) -> None:
        resolve_name(MULTI_LABEL.target)
        import modelbuilder.tasks.table.prepare  # noqa: F401

    def examples(self, dataset: Dataset, settings: Settings, thorough: bool = True) -> LabelSetExamples:
        data = read_labels(dataset, settings)
        with_one_column = settings.patched({"roles": {"label": data.label.name}})
        examples = prepare_examples(data.dataset, with_one_column, thorough, LabelSetChecks(data))
        return LabelSetExamples(**vars(examples), as_read=data)

    def check_dataset(self, dataset: Dataset, settings: Settings) -> CheckedData:
        examples = self.examples(dataset, settings)
        data, pooling = examples.as_read, plan_pooling(examples)
        description = described(examples, settings, pooling, details={"mark": data.mark})
        description.data_columns = [column.name for column in dataset.columns]  # Not the one that gathers the labels.
        blank = int(data.blank.sum() if dataset.kept is None else data.blank[dataset.kept].sum())
        return CheckedLabels(description, examples, pooling, [_about_blanks(blank, settings)] if blank else [])


def _about_blanks(rows: int, settings: Settings) -> Question:
    none = settings.options.get("blank_labels") == "none"
    answers = [
        Answer(label=label, remark=remark, chosen=chosen, patch=blank_patch(meaning))
        for label, remark, chosen, meaning in (
            ("Not labelled yet", "These rows are left out.", not none, "unlabelled"),
            ("No label applies", "The model learns to give such rows no label.", none, "none"),
        )
    ]
    reason = f"{rows:,} {'row has' if rows == 1 else 'rows have'} blank labels."
    return Question(text="What does a blank mean?", reason=reason, answers=answers)
