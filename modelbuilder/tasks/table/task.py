"""The task of the scenarios in which each row of a table gets one answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.selecting.examples import Examples, prepare_examples
from modelbuilder.data.writers.label_styles import label_style
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.export_contents import CheckRows, ExportContents
from modelbuilder.engine.file_scorer import FileScorer
from modelbuilder.engine.task import CheckedData, PreparedData, Task, stoppable_progress
from modelbuilder.features.pooling import PoolingPlan, plan_pooling
from modelbuilder.project.dependence import Question
from modelbuilder.project.directions import DirectionRule
from modelbuilder.project.runs import DataDescription, ModelRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.runtime.predictor import Predictions, Predictor
from modelbuilder.runtime.schema import Bundle
from modelbuilder.runtime.steps import steps_for
from modelbuilder.tasks.table.scenarios import SCENARIOS
from modelbuilder.worker.job import Job

if TYPE_CHECKING:
    from modelbuilder.engine.list_maker import ListMaker
    from modelbuilder.engine.stored_run import StoredRun
    from modelbuilder.export.calculation import Calculation
    from modelbuilder.runtime.row_predictor import RowPredictor

FAR_FROM_ZERO = 4  # Standard deviations of the label.


@dataclass
class CheckedTable(CheckedData):
    examples: Examples
    pooling: PoolingPlan

    def questions(self) -> list[Question]:
        return self.examples.structure.questions

    def prepare(self, settings: Settings, folder: Path) -> PreparedData:
        from modelbuilder.tasks.table.prepare import prepare_arrays

        return prepare_arrays(self.examples, settings, folder, self.pooling)


class TableTask(Task):
    """Each method imports what it needs, so that a check, or a prediction, waits for nothing else."""

    def warm_up(self) -> None:
        for scenario in SCENARIOS:
            resolve_name(scenario.target)
        import modelbuilder.tasks.table.prepare  # noqa: F401

    def check(self, job: Job, settings: Settings, for_training: bool) -> CheckedData:
        report = stoppable_progress(job)
        dataset = prepared_dataset(settings, report, fresh=for_training)
        report(None, "Checking the data")
        return self.check_dataset(dataset, settings)

    def examples(self, dataset: Dataset, settings: Settings, thorough: bool = True) -> Examples:
        return prepare_examples(dataset, settings, thorough)

    def check_dataset(self, dataset: Dataset, settings: Settings) -> CheckedData:
        examples = self.examples(dataset, settings)
        pooling = plan_pooling(examples)
        description = described(
            examples,
            settings,
            pooling,
            label_style=label_style(examples.dataset, examples.label, examples.classes),
            positive=_rarer_of_two(examples),
            floor=_floor(examples),
            directions=_directions(examples),
        )
        return CheckedTable(description, examples, pooling)

    def bundle(self, run: "StoredRun", model: ModelRecord, fold: int | None) -> Bundle:
        from modelbuilder.tasks.table.assembly import assemble

        return assemble(run, model, fold)

    def loaded_predictor(self, run: "StoredRun") -> Predictor:
        from modelbuilder.tasks.table.cautions import ProjectPredictor

        return ProjectPredictor(run)

    def predict(
        self, source: Source, predictor: Predictor, options: Mapping[str, Any]
    ) -> tuple[Predictions, list[Diagnostic]]:
        from modelbuilder.data.interpreting.batches import BatchReader
        from modelbuilder.data.preparing.joins.scoring import give_tables
        from modelbuilder.tasks.table.cautions import Cautions, ProjectPredictor

        assert isinstance(predictor, ProjectPredictor)
        label = [predictor.label_rule] if predictor.schema.classes else []
        batches = BatchReader(
            source, predictor.rules, label, training_format=predictor.schema.dialect, replays=[predictor.replay]
        )
        batches.about_related = give_tables(predictor.replay, predictor.settings, source, options.get("join", ()))
        cautions, parts = Cautions(predictor, judged=False), []
        for batch in batches:
            parts.append(predictor.run_parsed(batch.values, batch.scored, options.get("probabilities", False)))
            cautions.add(batch)
        findings = [*batches.diagnostics, *cautions.findings(batches.diagnostics)]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, findings

    def file_scorer(self, run: "StoredRun") -> FileScorer:
        from modelbuilder.tasks.table.scorer import TableScorer

        return TableScorer(self, run)

    def list_maker(self, run: "StoredRun", predictor: Predictor) -> "ListMaker":
        from modelbuilder.tasks.table.lists.maker import TableListMaker

        return TableListMaker(run, cast("RowPredictor", predictor))

    def export_contents(self, run: "StoredRun", model: ModelRecord) -> ExportContents:
        from modelbuilder.tasks.table.export.contents import table_contents

        return table_contents(run, model)

    def calculations(self, run: "StoredRun", model: ModelRecord, room: int) -> Iterator["Calculation"]:
        from modelbuilder.tasks.table.export.calculation.assembly import calculations

        return calculations(run, model, room)

    def real_rows(self, source: Source, predictor: Predictor, options: Mapping[str, Any], parsed: bool) -> CheckRows:
        from modelbuilder.tasks.table.export.real_rows import first_rows

        return first_rows(source, cast("RowPredictor", predictor), self.rows_to_verify, parsed)


def described(examples: Examples, settings: Settings, pooling: PoolingPlan, **of_the_label: Any) -> DataDescription:
    """Describe the examples. The keywords are the fields that depend on the kind of label."""
    dataset, structure = examples.dataset, examples.structure
    used = [column.name for column in (examples.label, *examples.inputs)]
    used += [dataset.column(name).name for name in settings.columns_for("weight")]
    return DataDescription(
        scenario=examples.scenario.name,
        rows_used=len(examples.rows),
        data_hash=dataset.hash,
        data_columns=[column.name for column in dataset.columns],
        data_format=dataset.format,
        columns=[column.rule.to_dict() for column in examples.inputs],
        steps=steps_for(dataset.steps, used),
        joins=dataset.joins,
        label=examples.label.name,
        label_rule=examples.label.rule.to_dict(),
        classes=examples.classes,
        dependence=structure.found,
        cleared=structure.cleared,
        time_column=structure.time_column.name if structure.time_column else None,
        by_time=structure.by_time,
        findings=[*examples.diagnostics, *pooling.findings],
        **of_the_label,
    )


def _directions(examples: Examples) -> list[DirectionRule]:
    choices = examples.dataset.choices.items()
    return [
        DirectionRule(column=name, direction=each.direction, about=each.direction_about)
        for name, each in choices
        if each.direction
    ]


def _floor(examples: Examples) -> float | None:
    """Return 0 for a label like a count or a price. One that stays far above zero shows no sign of stopping there."""
    if examples.classes is not None or (least := examples.target.min()) < 0:
        return None
    return 0.0 if least <= FAR_FROM_ZERO * examples.target.std() or examples.label.rule.currency else None


def _rarer_of_two(examples: Examples) -> str | None:
    """Return the default class of interest. A tie goes to the second class."""
    if examples.classes is None or len(examples.classes) != 2:
        return None
    return examples.classes[0 if examples.target.mean() > 0.5 else 1]
