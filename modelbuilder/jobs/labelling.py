"""Jobs that offer rows to label, keep labels in a project, and save them out."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.rows import MAX_COLUMNS_SHOWN
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.writers import check_table_output, table_writer
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue import labelling
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.catalogue.projects import DATA_MISSING
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.jobs import projects
from modelbuilder.jobs.results.labelling import LabellingResult, OfferedRow, OfferedRows
from modelbuilder.labelling.label_files import batch_from_file, columns_to_fill_in, shown_columns
from modelbuilder.labelling.table import LabelTable, Offer, ranked
from modelbuilder.project.data_status import out_of_reach
from modelbuilder.project.labels import LabelBatch
from modelbuilder.project.outputs.files import check_output
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.registry import scenario_or_default
from modelbuilder.targets.classes.doubts import open_doubts
from modelbuilder.targets.classes.evaluated import EvaluatedClasses
from modelbuilder.worker.job import Job

_LONGEST_CELL = 5_000
_ROWS_AT_ONCE = 50_000


def start(job: Job, project: Path, settings: Settings, embed: bool = False) -> LabellingResult:
    """Make a project that has no run yet. The label may be a column that the data lacks."""
    if settings.label and not prepared_dataset(settings, stoppable_progress(job)).find(settings.label):
        settings = settings.with_labels(LabelBatch(column=settings.label))
    table = _table(job, settings)
    projects.create(job, project, settings)
    if embed:
        projects.embed(job, project, embedded=True)
    return _result(job, table)


def status(job: Job, project: Path) -> LabellingResult:
    return _result(job, _table(job, _saved_settings(project)))


def offer(job: Job, settings: Settings, count: int, passed_over: list[int], project: Path | None = None) -> OfferedRows:
    table = _table(job, settings, project)
    job.progress(None, "Choosing the rows")
    return _offered(table, table.offer(count, passed_over))


def chosen(job: Job, settings: Settings, row_numbers: list[int], project: Path | None = None) -> OfferedRows:
    """Offer the rows that the user picked, whether or not they have a label."""
    table = _table(job, settings, project)
    rows = np.flatnonzero(np.isin(table.dataset.row_numbers, row_numbers))
    rows = np.array(sorted(rows, key=lambda row: row_numbers.index(table.dataset.row_numbers[row])), np.int64)
    return _offered(table, table.offer_these(rows), unsure=False)


def doubts(
    job: Job, project: Path, settings: Settings, count: int, run: int | None = None, connect: bool = False
) -> OfferedRows:
    table, offered = _doubts(job, project, settings, run, connect)
    return _offered(table, Offer(offered.rows[:count], offered.ranked[:count]))


def write_next(job: Job, project: Path, count: int, out: Path, force: bool = False) -> LabellingResult:
    """Write the unlabelled rows that are most worth labelling, to be filled in."""
    if count < 1:
        raise SETTING_INVALID.error(value=count, setting="the number of rows", advice="Ask for at least one.")
    _check_output(project, out, force)
    table = _table(job, _saved_settings(project), project)
    if not len(table.unlabelled):
        raise labelling.NOTHING_TO_LABEL.error(column=table.label.name)
    job.progress(None, "Choosing the rows")
    return _write_offer(job, table, table.offer(count), out, force, doubtful=False)


def write_doubtful(job: Job, project: Path, out: Path, force: bool = False) -> LabellingResult:
    _check_output(project, out, force)
    return _write_offer(job, *_doubts(job, project, _saved_settings(project)), out, force, doubtful=True)


def write_all(
    job: Job, project: Path, out: Path, force: bool = False, settings: Settings | None = None
) -> LabellingResult:
    """Write the whole table with its labels. The window gives its `settings`, which may not be saved yet."""
    settings = settings or _saved_settings(project)
    if save_boxes := scenario_or_default(settings.scenario).save_boxes:
        with ProjectStore.open(project) as store:
            check_output(out, force, store.own_files())
        labelled, unlabelled = resolve_name(save_boxes)(job, settings, out, force)
        return LabellingResult(label="", labelled=labelled, unlabelled=unlabelled, out=out, rows=labelled)
    _check_output(project, out, force)
    table = _table(job, settings)
    dataset, label, mark = table.dataset, table.label, table.dataset.format["decimal"]
    names = [column.name for column in dataset.columns]
    with table_writer(job, out, names, force, mark) as writer:
        for rows in np.array_split(np.arange(dataset.rows), 1 + dataset.rows // _ROWS_AT_ONCE):
            job.check_stop()
            columns = {column.name: column.cells(rows) for column in dataset.columns}
            if not table.labels_are_names:  # The file and the project may have them in different forms.
                columns[label.name] = [
                    own or cell for own, cell in zip(table.labels(rows), columns[label.name], strict=True)
                ]
            elif label.rule.renamed_from:
                columns[label.name] = table.labels(rows)
            elif table.numbers:  # The project's own numbers have a point, whatever the data's mark.
                pairs = zip(columns[label.name], table.labels(rows), strict=True)
                columns[label.name] = [cell.replace(".", mark) if cell == number else cell for cell, number in pairs]
            writer.write(list(columns.values()))
    return _result(job, table, out=out, rows=dataset.rows)


def apply(job: Job, project: Path, source: Source) -> LabellingResult:
    """Keep a file's labels in the project."""
    settings = _saved_settings(project)
    batch = batch_from_file(_table(job, settings), source, stoppable_progress(job), job.diagnose)
    return _saving(job, project, settings.with_labels(batch) if batch.labels else settings, applied=len(batch.labels))


def undo(job: Job, project: Path) -> LabellingResult:
    """Take back the labels of the last file, or of the last sitting in the window."""
    settings = _saved_settings(project)
    place = next((at for at, batch in reversed(list(enumerate(settings.labels))) if batch.labels), None)
    if place is None:
        raise SETTING_INVALID.error(value=project.name, setting="a project to undo labels in", advice="It holds none.")
    batches, last = list(settings.labels), settings.labels[place]
    batches[place : place + 1] = [] if len(settings.label_batches) > 1 else [LabelBatch(column=last.column)]
    return _saving(job, project, settings.model_copy(update={"labels": batches}), undone=len(last.labels))


def _saved_settings(project: Path) -> Settings:
    with ProjectStore.open(project) as store:
        settings = store.settings()
        for source in filter(None, (settings.source, *map(settings.sources.get, settings.step_tables))):
            if (problem := out_of_reach(source, store.folder)) and problem.code == DATA_MISSING.code:
                raise Error(problem)
    return settings


def _check_output(project: Path, out: Path, force: bool) -> None:
    with ProjectStore.open(project) as store:
        check_table_output(out, force, store.own_files())


def _table(job: Job, settings: Settings, project: Path | None = None) -> LabelTable:
    """A scenario's own kind of table may take its suggestions from the project's model."""
    if scenario_or_default(settings.scenario).has_boxes:
        raise labelling.BOXES_NEED_WINDOW.error()
    if own := scenario_or_default(settings.scenario).label_table:
        return resolve_name(own)(job, settings, project)
    return LabelTable(prepared_dataset(settings, stoppable_progress(job)), settings)


def _doubts(
    job: Job, project: Path, settings: Settings, run: int | None = None, connect: bool = True
) -> tuple[LabelTable, Offer]:
    """Return the run's open doubts, with the classes by the names that they have in `settings`."""
    evaluated = open_evaluated(project, run, connect)
    if not isinstance(evaluated, EvaluatedClasses) or settings.label not in (
        evaluated.record.settings.label,
        evaluated.record.label,
    ):
        advice = "Only a model of this label's classes can doubt them. Train one first."
        raise SETTING_INVALID.error(value=settings.label, setting="a label to doubt", advice=advice)
    table = _table(job, settings, project)
    table.require_data_of(evaluated.record)
    found = open_doubts(evaluated, job, settings.labels)
    classes = evaluated.record.classes_under(settings)
    likeliest = [list(dict.fromkeys(each)) for each in ranked(found.probabilities, classes)]
    still = [at for at, label in enumerate(table.labels(found.rows)) if label not in ("", likeliest[at][0])]
    return table, Offer(found.rows[still], [likeliest[at] for at in still])


def _offered(table: LabelTable, offer: Offer, unsure: bool = True) -> OfferedRows:
    """`unsure` says that a row with a suggestion and no label was chosen because a model was unsure of it."""
    columns = {column.name: column.cells(offer.rows) for column in shown_columns(table)[:MAX_COLUMNS_SHOWN]}
    keys, labels = table.keys(offer.rows), table.labels(offer.rows)
    rows = [
        OfferedRow(
            key=keys[place],
            number=int(table.dataset.row_numbers[row]),
            cells=[(name, cells[place][:_LONGEST_CELL]) for name, cells in columns.items()],
            likeliest=offer.ranked[place],
            label=labels[place],
            hard=unsure and bool(offer.ranked[place]) and not (labels[place] or table.numbers),
            picture=table.picture(row),
            text=table.text(row),
        )
        for place, row in enumerate(offer.rows)
    ]
    return OfferedRows(
        rows=rows,
        batch=table.empty_batch,
        choices=table.classes,
        decimal=table.dataset.format["decimal"],
        labelled=len(table.labelled),
        unlabelled=len(table.unlabelled),
    )


def _write_offer(job: Job, table: LabelTable, offer: Offer, out: Path, force: bool, doubtful: bool) -> LabellingResult:
    columns = columns_to_fill_in(table, offer, doubtful)
    with table_writer(job, out, list(columns), force, table.dataset.format["decimal"]) as writer:
        writer.write(list(columns.values()))
    return _result(job, table, out=out, rows=len(offer.rows))


def _saving(job: Job, project: Path, settings: Settings, **counts: int) -> LabellingResult:
    table = _table(job, settings)
    projects.save(job, project, settings)
    return _result(job, table, **counts)


def _result(job: Job, table: LabelTable, **fields: Any) -> LabellingResult:
    for finding in table.dataset.diagnostics:
        if finding.code == labelling.LABELS_LOST.code or finding.title == labelling.LABEL_COLUMN_NEW.title:
            job.diagnose(finding)
    return LabellingResult(
        label=table.label.name, labelled=len(table.labelled), unlabelled=len(table.unlabelled), **fields
    )
