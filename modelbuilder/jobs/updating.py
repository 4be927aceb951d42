"""Jobs for next month: what new files change in the data, and whether one run is better than another."""

from itertools import takewhile
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from modelbuilder.analysis.evaluated import open_evaluated
from modelbuilder.analysis.run_comparison import FairRows, judge
from modelbuilder.data.interpreting.dataset import Dataset, load_dataset
from modelbuilder.data.preparing.appending.added_file import unmatched_columns
from modelbuilder.data.preparing.dataset import as_the_scenario_reads, choices_for_the_source, prepared_dataset
from modelbuilder.data.writers import check_table_output, table_writer
from modelbuilder.diagnostics.catalogue.updating import NOT_FOR_SCENARIO, TWO_RUNS_NEEDED
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.features.profile import Profile
from modelbuilder.jobs.results.updating import Comparison, DataChanges, KeysResult, RunScore, UnmatchedColumns
from modelbuilder.presentation.figures import Heading, Table
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.project.appending import same_table
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.description import list_some
from modelbuilder.scenarios.registry import SCENARIOS, scenario_or_default
from modelbuilder.tasks.table.changes import label_change, new_values, shifted_columns
from modelbuilder.worker.job import Job

ROWS_SHOWN, COLUMNS_SHOWN = 200, 40
VALUES_LISTED, COLUMNS_NAMED = 20, 4


def keys(job: Job, settings: Settings) -> KeysResult:
    """List the columns that rows can be replaced by."""
    dataset = prepared_dataset(settings, stoppable_progress(job))
    columns = [each for each in dataset.columns if each.name != settings.label and not settings.is_derived(each.name)]
    unique = {each.name for each in columns if each.distinct + each.missing == dataset.rows > 2 * each.missing}
    columns.sort(key=lambda each: (each.kind != "id", each.name not in unique))
    return KeysResult(columns=[each.name for each in columns])


def unmatched(job: Job, settings: Settings, source: Source) -> UnmatchedColumns:
    """List the columns of the data and of a file to be added that have no partner by name. The label comes first."""
    own = as_the_scenario_reads(settings).source
    data = load_dataset(own, choices_for_the_source(settings), stoppable_progress(job))
    earlier = takewhile(lambda step: not same_table(source, settings.sources[step.table]), settings.appends)
    source = source.in_sentences() if own and own.as_sentences else source
    absent, extra = unmatched_columns(source, data, dict(pair for step in earlier for pair in step.columns.items()))
    return UnmatchedColumns(absent=sorted(absent, key=lambda name: name != settings.label), extra=extra)


def changes(
    job: Job, project: Path, settings: Settings, tables: list[str], run: int | None = None, findings: bool = False
) -> DataChanges:
    """Say what the added files with these keys change, against a run. With `findings`, give those about the files."""
    dataset = prepared_dataset(settings, stoppable_progress(job))
    parts = [part for part in dataset.parts if part.table in tables]
    for finding in dataset.diagnostics if findings else ():
        if finding.files and {each.offset for each in finding.files} <= {part.offset for part in parts}:
            job.diagnose(finding)
    profile, label = Profile(), dataset.find(settings.label or "")
    scenario = scenario_or_default(settings.scenario)
    if scenario.several_labels or scenario.has_spans:
        label = None  # Its cells are combinations or places, of which nearly any file has new ones.
    has_classes = label is not None and label.kind == "category"
    if run is not None:
        with ProjectStore.open(project) as store:
            stored = StoredRun(store, store.run(run))
            profile, has_classes = Profile.from_arrays(stored.arrays("profile")), bool(stored.record.classes)
    categories = {name: new_values(dataset, parts, dataset.column(name)) for name in _categories(dataset, settings)}
    result = DataChanges(
        added=sum(part.added for part in parts),
        replaced=sum(part.replaced for part in parts),
        repeated=sum(part.repeated for part in parts),
        new_classes=new_values(dataset, parts, label, always=True) if label and has_classes else [],
        label=label_change(dataset, parts, label, has_classes) if label else "",
        new_categories={name: values[:VALUES_LISTED] for name, values in categories.items() if values},
        shifted=shifted_columns(dataset, parts, profile),
        words=[],
    )
    result.words = _in_words(result, dataset.rows, {name: len(values) for name, values in categories.items()})
    return result


def _categories(dataset: Dataset, settings: Settings) -> list[str]:
    names = [column.name for column in dataset.columns if column.kind == "category"]
    return [name for name in names if name != settings.label and dataset.choices[name].role != "ignore"]


def _in_words(found: DataChanges, rows: int, new_counts: dict[str, int]) -> list[str]:
    counts = [f"{counted(found.added, 'row')} added"]
    counts += [f"{found.replaced:,} replaced"] * bool(found.replaced)
    counts += [f"{found.repeated:,} there already"] * bool(found.repeated)
    lines = [f"{', '.join(counts)}. The data has {counted(rows, 'row')}."]
    lines += [found.label] * bool(found.label)
    if classes := found.new_classes:
        lines.append(f"New {'class' if len(classes) == 1 else 'classes'}: {list_some(classes)}.")
    new = [f'New in "{name}": {list_some(values, new_counts[name])}.' for name, values in found.new_categories.items()]
    shifted = [f'"{name}" has shifted: {how}.' for name, how in found.shifted.items()]
    for each, what in ((new, "new values"), (shifted, "shifted")):
        more = len(each) - COLUMNS_NAMED
        lines += each[:COLUMNS_NAMED] + [f"Other columns that have {what}: {more:,}."] * (more > 0)
    return lines


def compare(
    job: Job,
    project: Path,
    runs: list[int] | None = None,
    source: Source | None = None,
    out: Path | None = None,
    force: bool = False,
    connect: bool = False,
    join: list[Source | None] | None = None,
) -> Comparison:
    """Compare two runs, by default the latest, on the rows of `source` or else on the project's own.

    `out` gets the rows where their answers differ. `join` has the related tables that go with `source`.
    """
    with ProjectStore.open(project) as store:
        runs = runs or [run.id for run in store.runs() if run.models][-2:]
    if len(runs) != 2 or runs[0] == runs[1]:
        raise TWO_RUNS_NEEDED.error()
    earlier, later = (open_evaluated(project, run, connect) for run in sorted(runs))
    if out:
        check_table_output(out, force, [*later.own_files, *(each.path for each in (source, *(join or ())) if each)])
    finders = {SCENARIOS[each.record.scenario].fair_rows for each in (earlier, later)}
    if len(finders) > 1 or not (finder := finders.pop()):
        raise NOT_FOR_SCENARIO.error()
    job.progress(None, "Comparing the models")
    rows: FairRows = resolve_name(finder)(earlier, later, source, stoppable_progress(job), join or ())
    judged = judge(rows)
    for finding in rows.findings:
        job.diagnose(finding)
    if out:
        with table_writer(job, out, list(rows.columns), force, later.record.data_format.get("decimal") or ".") as file:
            file.write([_as_cells(column[rows.differing]) for column in rows.columns.values()])
    scores = [
        RunScore(run=side.run.id, name=side.run.name, score=score.value, interval=list(score.interval))
        for side, score in zip(rows.sides, judged.scores, strict=True)
    ]
    return Comparison(
        better=judged.better.id if judged.better else None,
        suggested=judged.suggested.id if judged.suggested else None,
        rows=len(rows.sides[0].predicted),
        metric=judged.metric.name,
        scores=sorted(scores, key=lambda each: runs.index(each.run)),
        difference=list(judged.difference),
        verdict=judged.verdict,
        detail=judged.detail,
        basis=rows.basis,
        differing=len(rows.differing),
        table=_first_rows(rows),
        out=out,
    )


def _as_cells(column: np.ndarray) -> Any:
    return column.tolist() if column.dtype == object else column


def _first_rows(rows: FairRows) -> Table:
    headings, columns = [], []
    for title, column in list(rows.columns.items())[:COLUMNS_SHOWN]:
        cells, is_text = column[rows.differing[:ROWS_SHOWN]].tolist(), column.dtype == object
        headings.append(Heading(title=title, style="text" if is_text else "count" if title == "Row" else "number"))
        columns.append([shorten(cell, 200) for cell in cells] if is_text else cells)
    title = "The rows where the answers differ"
    return Table(title=title, headings=headings, rows=[list(row) for row in zip(*columns, strict=True)])
