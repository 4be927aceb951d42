"""One run, from a project's settings to its saved model."""

import time
from datetime import UTC, datetime
from typing import Any

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue import training as codes
from modelbuilder.diagnostics.catalogue.directions import TRAINER_SITS_OUT
from modelbuilder.diagnostics.catalogue.projects import RUN_NOT_CONTINUED
from modelbuilder.diagnostics.catalogue.simple import ANY_MODEL, TRAINERS_OVERRULED
from modelbuilder.engine import choices
from modelbuilder.engine.budget import Budget
from modelbuilder.engine.costs import load_amounts
from modelbuilder.engine.executor import Executor, Files, RunNeeds
from modelbuilder.engine.recorder import RunRecorder
from modelbuilder.engine.search import Search
from modelbuilder.engine.simplifying import require_simple
from modelbuilder.engine.stored_run import StoredRun, open_run
from modelbuilder.engine.task import CheckedData, PreparedData, checked_settings, same_arrays, task_for
from modelbuilder.engine.trainer_state import TrainerState
from modelbuilder.engine.trials import RunningTrials
from modelbuilder.project.runs import DataDescription, RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.checking import require_among
from modelbuilder.scenarios.registry import SCENARIOS, TRAINERS
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.hub.travelling import noting_models
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker.job import Cancelled, Job

OVERRUN_TOLERATED = 1.1


def train(
    job: Job,
    pool: Executor,
    project: ProjectStore,
    started_at: float,
    resume: bool,
    **rule: Any,
) -> RunRecord:
    """Train and save a run. `rule` holds the user's choices about its rule of decision."""
    settings = project.settings()
    checked = checked_settings(settings)
    data = _checked_data(job, checked)
    budget = Budget.of(settings.training, started_at, SCENARIOS[data.description.scenario].default_seconds)
    job.progress(None, "Preparing the columns")
    prepared = data.prepare(checked, job.scratch / "arrays")
    run = StoredRun(project, _new_record(project.next_run_id(), settings, data.description, prepared), prepared.held)
    if test := prepared.final_test(run.record):
        budget.closing_seconds += test.seconds_needed(budget.seconds)
        _diagnose(job, test.findings)
    job.check_stop()

    groups = {"rows": prepared.held.to_arrays(), **prepared.stored}
    earlier, outdated = choices.earlier_run(project, run.record.label), False
    if earlier:
        run.target_type.inherit_choices(run.record, earlier)
    run.target_type.choose(run.record, choices.given(rule))
    run.target_type(run.record, run.held).suit_the_labels()
    if run.record.directions:  # They wait for the class of interest. To name it anew also turns them to that class.
        kept = earlier.directions if earlier and not rule.get("positive") else []
        _diagnose(job, prepared.apply_directions(run.record, kept))
    if earlier and resume and _can_continue(StoredRun(project, earlier), run.record, prepared):
        changes = {"status": "running", "settings": settings, "columns": run.record.columns, "floor": run.record.floor}
        project.save_document("current_run", earlier.id)
        run.record, groups = open_run(project, earlier.id).record.model_copy(update=changes), {}
        outdated = run.target_type.choose(run.record, choices.given(rule))
        prepared.carry_on(run)
    groups |= load_amounts(run, lambda record, column, rows: prepared.numbers(column, rows))
    if outdated:
        run.rescore()
    record = run.record

    trainers = _trainers(job, pool, run, prepared.arrays, budget)
    recorder = RunRecorder(job, run, prepared.arrays.summary.outputs, budget.started_at)
    recorder.save(groups)
    Search(RunningTrials(pool, recorder, trainers, prepared.arrays, budget)).run()
    if not record.models:
        project.delete_run(record.id)
        raise Cancelled if job.stop_requested() else codes.NO_TRAINER_FINISHED.error()
    _close(recorder, prepared, budget)

    if test and not job.stop_requested():
        job.progress(None, "Scoring the test rows")
        groups, findings = test.judge(run)
        _diagnose(job, findings)
        record.findings += findings
        recorder.save(groups)
    if earlier and resume and record.id != earlier.id:
        job.diagnose(RUN_NOT_CONTINUED(earlier=earlier.name, number=earlier.id, run=record.name))
    if earlier:  # These notes are not kept among the findings, where the next choice would outdate them.
        _diagnose(job, list(choices.what_became_of_choices(record, earlier)))
    return record


def _diagnose(job: Job, findings: list[Diagnostic]) -> None:
    for finding in findings:
        job.diagnose(finding)


def _checked_data(job: Job, settings: Settings) -> CheckedData:
    if settings.source is None:
        raise codes.NOTHING_TO_TRAIN_ON.error()
    job.progress(None, "Reading the data")
    data = task_for(settings.scenario).check(job, settings, for_training=True)
    _diagnose(job, data.description.findings)
    scenario, metric = SCENARIOS[data.description.scenario], settings.training.metric
    if settings.training.simple:
        require_simple(scenario)
    for name in settings.training.trainers or ():
        require_among(scenario.trainers, name, "a trainer")
    if metric is not None:
        require_among(scenario.metric_names, metric, f"the metric for {scenario.name}")
    job.check_stop()
    return data


def _new_record(run_id: int, settings: Settings, description: DataDescription, prepared: PreparedData) -> RunRecord:
    return RunRecord(
        **dict(description),
        id=run_id,
        name=f"Run {run_id}",
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        status="running",
        settings=settings,
        metric=settings.training.metric or SCENARIOS[description.scenario].metric_names[0],
        validation=prepared.validation,
    )


def _can_continue(earlier: StoredRun, fresh: RunRecord, prepared: PreparedData) -> bool:
    """Whether the earlier run's trials were fitted to the very same inputs and folds as the fresh one's would be."""
    neither_named = earlier.record.settings.training.metric is fresh.settings.training.metric is None
    return (
        (neither_named or earlier.record.metric == fresh.metric)
        and all(getattr(earlier.record, name) == getattr(fresh, name) for name in ("data_hash", "details", "steps"))
        and earlier.record.directions == fresh.directions
        and same_arrays(earlier.arrays("rows"), prepared.held.to_arrays())
        and prepared.can_continue(earlier)
    )


def _trainers(job: Job, pool: Executor, run: StoredRun, arrays: TrainingArrays, budget: Budget) -> list[TrainerState]:
    """Return the trainers that take part, with their downloads done, and end the processes of the others."""
    training, summary = run.record.settings.training, arrays.summary
    all_rows = max(len(arrays.shuffled(fold)) for fold in range(summary.folds))
    if training.simple:
        require_simple(run.scenario, summary)
        if overruled := [name for name in training.trainers or () if name not in training.named_trainers]:
            job.diagnose(TRAINERS_OVERRULED(names=overruled, fixes=[ANY_MODEL]))
    trainers, sitting_out = [], []
    for spec in map(trainer_spec, run.scenario.trainers):
        named = spec.is_named(training)
        suits = summary.objective in spec.objectives and spec.suits(summary)
        if named and not suits:
            job.diagnose(codes.TRAINER_UNSUITED(trainer=spec.name))
        elif named or (not training.named_trainers and suits and spec.by_default(summary, budget.seconds)):
            if summary.directions and not spec.keeps_directions:
                sitting_out.append(TRAINER_SITS_OUT(trainer=spec.name, severity="warning" if named else None))
                continue
            earlier = [trial for trial in run.record.trials if trial.trainer == spec.name]
            trainers.append(TrainerState(spec, summary, all_rows, named, earlier))
    if sitting_out and not trainers:
        raise Error(*(each.model_copy(update={"severity": "error"}) for each in sitting_out))
    _diagnose(job, sitting_out)
    for name in TRAINERS.keys() - {trainer.spec.name for trainer in trainers}:
        pool.retire(name)
    texts, pretrained = arrays.all_texts(), dict[str, Files]()
    for trainer in list(trainers):
        try:
            with noting_models() as files:
                budget.started_at += trainer.spec.prepare(summary, training, texts, job)
            pretrained[trainer.spec.name] = files
        except Error as error:
            trainers.remove(trainer)
            pool.retire(trainer.spec.name)
            for each in error.diagnostics:
                job.diagnose(each.model_copy(update={"severity": "warning"}) if each.severity == "error" else each)
    pool.begin(RunNeeds(arrays.folder, pretrained, budget.cores, training.cores))
    return trainers


def _close(recorder: RunRecorder, prepared: PreparedData, budget: Budget) -> None:
    job, run, record = recorder.job, recorder.run, recorder.record
    winner, arrays, groups = run.model(record.winner), prepared.arrays, prepared.closing_arrays(run)
    if not run.selector.beats_guessing(winner):
        job.diagnose(run.target.no_better_than_guessing())
    _diagnose(job, run.selector.findings())
    members = [record.trial(member) for member in winner.members]
    _diagnose(job, [note for member in members for note in trainer_spec(member.trainer).findings(member)])
    trained_on, most = record.rows_trained_on(winner), max(member.rows for member in members)
    enough = len(arrays.shuffled(0)) * (1 if arrays.summary.is_long else 0.8)
    if trained_on < min(enough, most):
        job.diagnose(codes.ROWS_MOSTLY_SAMPLED(count=trained_on, total=prepared.usable_rows))
    elif most < enough or arrays.summary.own_rows < prepared.usable_rows or all(each.misses_rows for each in members):
        job.diagnose(codes.ROWS_SAMPLED(count=most, total=prepared.usable_rows))
    used = time.time() - budget.started_at
    if used > budget.seconds * OVERRUN_TOLERATED:
        job.diagnose(codes.TIME_OVERRUN(used=used, given=budget.seconds))
    record.status = "stopped" if job.stop_requested() else "done"
    record.findings = list(job.diagnostics)
    recorder.save(groups)
