"""One run, from a project's settings to its saved model."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime

import numpy as np

from modelbuilder.data.column import Column
from modelbuilder.data.dataset import load_dataset
from modelbuilder.data.examples import Examples, prepare_examples
from modelbuilder.data.hashes import row_hashes
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue import training as codes
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.projects import RUN_NOT_CONTINUED
from modelbuilder.engine import choices
from modelbuilder.engine.budget import Budget
from modelbuilder.engine.final_test import FinalTest
from modelbuilder.engine.lanes import TrainerState
from modelbuilder.engine.models import StoredRun, open_run
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.engine.prepare import Prepared, prepare_arrays
from modelbuilder.engine.ranges import ErrorScale
from modelbuilder.engine.recorder import RunRecorder
from modelbuilder.engine.search import Search
from modelbuilder.features.profile import profile_arrays
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.scenarios.registry import TRAINERS
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker.job import Cancelled, Job

OVERRUN_TOLERATED = 1.1
_Groups = dict[str, dict[str, np.ndarray]]


def train(
    job: Job, pool: TrainerPool, project: ProjectStore, started_at: float, resume: bool, positive: str | None = None
) -> RunRecord:
    settings = project.settings()
    examples = _read_examples(job, settings)
    budget = Budget.of(settings.training, started_at, examples.scenario.default_seconds)
    job.progress(None, "Preparing the columns")
    prepared = prepare_arrays(examples, settings, job.scratch / "arrays")
    for finding in prepared.pooling.findings:
        job.diagnose(finding)
    record, groups = _new_record(project, settings, examples, prepared)
    test = FinalTest.of(record, examples, prepared.test)
    if test:
        budget.closing_seconds += test.seconds_needed(budget.seconds)
        for finding in test.findings:
            job.diagnose(finding)
    job.check_stop()
    earlier = choices.earlier_run(project, record.label)
    if earlier and resume and _resumable(project, earlier, record, groups, examples):
        changes = {"status": "running", "settings": settings, "columns": record.columns}
        project.save_document("current_run", earlier.id)
        record, groups = open_run(project, earlier.id).record.model_copy(update=changes), {}
    elif earlier:
        choices.inherit_rule(record, earlier)
    if positive is not None:
        choices.name_positive(record, positive)
    lanes = _lanes(job, pool, record, prepared, budget)
    recorder = RunRecorder(job, project, record, prepared.held_rows, budget.started_at)
    recorder.save(groups)
    Search(pool, recorder, lanes, prepared.arrays, budget).run()
    winner = record.model(record.winner) if record.models else None
    if winner is None:
        project.delete_run(record.id)
        raise Cancelled if job.stop_requested() else codes.NO_TRAINER_FINISHED.error()
    _close(job, recorder, winner, prepared, budget, len(examples.rows) - len(prepared.test))
    if test and not job.stop_requested():
        job.progress(None, "Scoring the test rows")
        groups, findings = test.judge(StoredRun(project, record))
        for finding in findings:
            job.diagnose(finding)
        record.findings += findings
        recorder.save(groups)
    if earlier and resume and record.id != earlier.id:
        job.diagnose(RUN_NOT_CONTINUED(earlier=earlier.name, number=earlier.id, run=record.name))
    for note in choices.what_became_of_choices(record, earlier) if earlier else ():
        job.diagnose(note)  # These are not kept among the findings, where the next choice would outdate them.
    return record


def _read_examples(job: Job, settings: Settings) -> Examples:
    for name in settings.training.trainers or ():
        if name not in TRAINERS:
            raise SETTING_INVALID.error(value=name, setting="a trainer", advice=f"Choose from: {', '.join(TRAINERS)}.")
    if settings.source is None:
        raise codes.NOTHING_TO_TRAIN_ON.error()
    job.progress(None, "Reading the data")
    dataset = load_dataset(settings.source, settings.columns, job.progress, fresh=True)
    job.check_stop()
    examples = prepare_examples(dataset, settings)
    for finding in examples.diagnostics:
        job.diagnose(finding)
    scenario, metric = examples.scenario, settings.training.metric
    if metric is not None and metric not in scenario.metric_names:
        advice = f"Choose one of: {', '.join(scenario.metric_names)}."
        raise SETTING_INVALID.error(value=metric, setting=f"the metric for {scenario.name}", advice=advice)
    job.check_stop()
    return examples


def _new_record(
    project: ProjectStore, settings: Settings, examples: Examples, prepared: Prepared
) -> tuple[RunRecord, _Groups]:
    run_id, dataset = project.next_run_id(), examples.dataset
    record = RunRecord(
        id=run_id,
        name=f"Run {run_id}",
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        status="running",
        settings=settings,
        scenario=examples.scenario.name,
        metric=settings.training.metric or examples.scenario.metrics[0].name,
        label=examples.label.name,
        classes=examples.classes,
        columns=[column.rule.to_dict() for column in examples.inputs],
        label_rule=examples.label.rule.to_dict(),
        data_hash=dataset.hash,
        data_columns=[column.name for column in dataset.columns],
        data_format=dataset.format,
        rows_used=len(examples.rows),
        validation=prepared.validation,
        findings=[*examples.diagnostics, *prepared.pooling.findings],
        positive=choices.rarer_of_two(examples.classes, examples.target),
    )
    groups = {"rows": prepared.held_rows.to_arrays(), "features": prepared.features.to_arrays()}
    profile = profile_arrays(examples, prepared.pooling.naming)
    return record, groups | {"profile": profile, "seen": vars(prepared.seen)}


def _resumable(project: ProjectStore, run: RunRecord, fresh: RunRecord, groups: _Groups, examples: Examples) -> bool:
    """Whether the run's trials were fitted to the very same features and folds as the fresh one's would be."""
    return (
        all(getattr(run, field) == getattr(fresh, field) for field in ("data_hash", "metric", "label"))
        and all(_equal(project.arrays(run.id, name), groups[name]) for name in ("rows", "features"))
        and all(map(_reads_alike, map(ColumnRule.from_dict, run.columns), examples.inputs))
    )


def _reads_alike(rule: ColumnRule, column: Column) -> bool:
    """Two rules may differ only about cells that this data does not have."""
    if rule == column.rule:
        return True
    rows = np.arange(len(column.raw.codes))
    return np.array_equal(row_hashes([Column(column.raw, rule)], rows), row_hashes([column], rows))


def _equal(first: Mapping[str, np.ndarray], second: Mapping[str, np.ndarray]) -> bool:
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def _lanes(job: Job, pool: TrainerPool, record: RunRecord, prepared: Prepared, budget: Budget) -> list[TrainerState]:
    training, summary = record.settings.training, prepared.arrays.summary
    all_rows = max(len(prepared.arrays.split(fold)[0]) for fold in range(summary.folds))
    lanes = []
    for spec in map(trainer_spec, TRAINERS):
        named = spec.name in (training.trainers or ())
        if named and not spec.suits(summary):
            job.diagnose(codes.TRAINER_UNSUITED(trainer=spec.name))
        elif named or (not training.trainers and spec.suits(summary) and spec.by_default(summary, budget.seconds)):
            earlier = [trial for trial in record.trials if trial.trainer == spec.name]
            lanes.append(TrainerState(spec, summary, all_rows, named, earlier))
    for name in set(TRAINERS) - {lane.spec.name for lane in lanes}:
        pool.retire(name)
    for lane in list(lanes):
        try:
            budget.started_at += lane.spec.prepare(summary, training, prepared.texts, job)
        except Error as error:
            lanes.remove(lane)
            pool.retire(lane.spec.name)
            for diagnostic in error.diagnostics:
                job.diagnose(diagnostic.model_copy(update={"severity": "warning"}))
    return lanes


def _close(
    job: Job, recorder: RunRecorder, winner: ModelRecord, prepared: Prepared, budget: Budget, usable_rows: int
) -> None:
    record, selector, held = recorder.record, recorder.selector, prepared.held_rows
    groups: _Groups = {}
    if not record.classes:
        folds = selector.folds(winner)
        positions, arrays = held.positions(folds), prepared.arrays
        inputs = arrays.numbers[prepared.held_at], arrays.categories[prepared.held_at]
        groups["spread"] = vars(
            ErrorScale.fit(*inputs, positions, selector.predictions(winner, folds), held.target[positions])
        )
    if not selector.beats_guessing(winner):
        job.diagnose(codes.NO_BETTER_THAN_GUESSING())
    trained_on = max(record.trial(member).rows for member in winner.members)
    if trained_on < len(prepared.arrays.split(0)[0]) * 0.8 or prepared.arrays.summary.rows < usable_rows:
        job.diagnose(codes.ROWS_SAMPLED(count=trained_on, total=usable_rows))
    used = time.time() - budget.started_at
    if used > budget.seconds * OVERRUN_TOLERATED:
        job.diagnose(codes.TIME_OVERRUN(used=used, given=budget.seconds))
    record.status = "stopped" if job.stop_requested() else "done"
    record.findings = list(job.diagnostics)
    recorder.save(groups)
