"""Jobs behind the formula editor. `place` is that of the step which is edited, or None for a new one."""

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.preparing.formulas import column_kinds, evaluated
from modelbuilder.data.preparing.label_formulas import with_sources
from modelbuilder.diagnostics import Error
from modelbuilder.engine.task import stoppable_progress
from modelbuilder.formulas.conditions import KnownColumn
from modelbuilder.formulas.parser import Mistake, parse
from modelbuilder.jobs.results.formulas import FormulaColumns, FormulaPreview
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.settings import Settings
from modelbuilder.project.steps import Compute, Filter
from modelbuilder.runtime.formulas.formula import Result
from modelbuilder.runtime.parsing.folding import folded
from modelbuilder.runtime.parsing.numerals import rounded_text
from modelbuilder.worker.job import Job

_ROWS_SHOWN, _COLUMNS_SHOWN, _VALUES_OFFERED, _LONGEST_SHOWN = 50, 6, 100, 200
_ROWS_GLANCED_AT, _STEPS_OFFERED = 20_000, 15


def columns(job: Job, settings: Settings, place: int | None) -> FormulaColumns:
    """List the columns that the formula may use."""
    return known_columns(_without_the_step(job, settings, place))


def known_columns(dataset: Dataset) -> FormulaColumns:
    kinds = column_kinds(dataset)
    known = [
        KnownColumn(
            name=each.name,
            kind=kinds[each.name],
            convention=each.rule.convention,
            has_blanks=each.missing > 0,
            common_values=_common_values(each) if kinds[each.name] == "text" else _spread_of_values(each),
        )
        for each in dataset.columns
    ]
    return FormulaColumns(columns=known)


def preview(job: Job, settings: Settings, place: int | None, formula: str, name: str) -> FormulaPreview:
    """Work out the formula of the column `name`, or without a name that of a filter, on all rows."""
    tried = preview_on(_without_the_step(job, settings, place), formula, name)
    tried.uses_label = folded(settings.label or "") in with_sources(tried.reads, settings)
    return tried


def preview_on(dataset: Dataset, formula: str, name: str) -> FormulaPreview:
    try:
        parsed = parse(formula, column_kinds(dataset), name)
    except Mistake as mistake:
        return FormulaPreview(mistake=mistake.diagnostics[0], span=(mistake.start, mistake.end))
    reads = [dataset.column(each) for each in parsed.columns]
    result, odd = evaluated(parsed, dataset, name)
    first = np.arange(min(dataset.rows, _ROWS_SHOWN))
    holds = np.zeros(0, bool) if name else result.holds()
    shown = _shown(result, first) if name else ["Kept" if each else "Left out" for each in holds[first]]
    cells = [each.shown(first) for each in reads[:_COLUMNS_SHOWN]]
    lines = zip(map(str, dataset.row_numbers[first]), shown, *cells, strict=True)
    return FormulaPreview(
        kind=parsed.kind,
        reads=list(parsed.columns),
        lines=[[shorten(text, _LONGEST_SHOWN) for text in line] for line in lines],
        rows=dataset.rows,
        kept=int(holds.sum()),
        failed=len(odd["failed"]),
        blank_as_zero=len(odd["blank"]),
    )


def _without_the_step(job: Job, settings: Settings, place: int | None) -> Dataset:
    """Prepare the data by all other steps, or if a later one needs this one or is broken too, by the earlier ones."""
    place = len(settings.steps) if place is None else place
    earlier, later = (
        [step for step in steps if not isinstance(step, Filter)]
        for steps in (settings.steps[:place], settings.steps[place + 1 :])
    )
    for kept in (later, [step for step in later if not isinstance(step, Compute)]) if later else ():
        try:
            return prepared_dataset(settings.with_steps(earlier + kept), stoppable_progress(job))
        except Error:
            continue
    return prepared_dataset(settings.with_steps(earlier), stoppable_progress(job))


def _common_values(column: Column) -> tuple[str, ...]:
    if column.kind != "category":
        return ()
    counts = np.bincount(column.codes() + 1)[1:]
    return tuple(column.spelled(np.argsort(-counts, kind="stable")[:_VALUES_OFFERED]))


def _spread_of_values(column: Column) -> tuple[str, ...]:
    """Return numbers or dates from the lowest to the highest, so that the user sees what there is to choose from."""
    if not column.is_ordered:
        return ()
    step = 1 + len(column.raw.codes) // _ROWS_GLANCED_AT
    values, firsts = np.unique(column.numbers(slice(None, None, step)), return_index=True)
    rows = firsts[~np.isnan(values)] * step
    return tuple(column.shown(rows[np.linspace(0, len(rows) - 1, min(len(rows), _STEPS_OFFERED)).round().astype(int)]))


def _shown(result: Result, rows: np.ndarray) -> list[str]:
    parsed = result.of_first(len(rows)).parsed()
    if isinstance(parsed, np.ndarray):
        parsed = list(map(rounded_text, parsed.tolist()))
    return ["No result" if failed else text for text, failed in zip(parsed, result.failed[rows], strict=True)]
