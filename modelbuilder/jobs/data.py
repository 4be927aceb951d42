"""Jobs that look at the data."""

from pkgutil import resolve_name

import numpy as np

from modelbuilder.data.interpreting import profile
from modelbuilder.data.interpreting.dataset import Dataset, forget_dataset, load_dataset
from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.reading.contents import NoRows
from modelbuilder.data.reading.raw_rows import raw_rows
from modelbuilder.data.reading.sources import list_parts
from modelbuilder.data.selecting.examples import scenario_to_suggest
from modelbuilder.data.selecting.suggest import other_fits, role_of, suggest_label
from modelbuilder.diagnostics import Error
from modelbuilder.engine.task import checked_settings, stoppable_progress, task_for
from modelbuilder.jobs.results import (
    CheckResult,
    ColumnSummary,
    InspectResult,
    LayoutResult,
    PartsResult,
    RowsResult,
    ScenarioOffer,
    SuggestResult,
)
from modelbuilder.jobs.results.sketches import SketchResult
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.scenarios.registry import SCENARIOS, scenario_or_default
from modelbuilder.worker.job import Job


def warm(job: Job) -> None:
    """Load the readers ahead of their use. Importing this module is the work."""


def preview(job: Job, source: Source) -> RowsResult:
    """Return the first rows at once, without reading the rest."""
    if source.database:
        forget_dataset()  # Choosing a table again is the way to see what has changed in it.
    return RowsResult(**profile.first_rows(source))


def layout(job: Job, source: Source) -> LayoutResult:
    """Return the rows around the table's ends as they are written, even if no table can be made of them."""
    try:
        dataset = load_dataset(source, progress=stoppable_progress(job))
        format, data = dataset.format, dataset.row_numbers
    except Error as problem:
        format, data = problem.format if isinstance(problem, NoRows) else {}, np.zeros(0, np.int64)
    first = format.get("header_row") or 0
    header = range(first, first + format.get("header_rows", 1)) if first else range(0)
    page = raw_rows(source, [first, int(data[-1]) if len(data) else 0])
    numbered = zip(page["row_numbers"], np.isin(page["row_numbers"], data), strict=True)
    parts = ["header" if number in header else "data" if is_data else "other" for number, is_data in numbered]
    return LayoutResult(**page, parts=parts, table_columns=format.get("table_columns", ""))


def parts(job: Job, source: Source) -> PartsResult:
    """List a workbook's sheets, or a database's tables."""
    return PartsResult(parts=list_parts(source))


def remember_password(job: Job, database: str, password: str) -> None:
    from modelbuilder.data.reading.sources.database import remember_password  # SQLAlchemy is slow to import.

    remember_password(database, password)


def inspect(job: Job, settings: Settings) -> InspectResult:
    """Describe the format and each column. A header without rows gives its format, together with an error."""
    if own_way := scenario_or_default(settings.scenario).inspect:
        return InspectResult(**resolve_name(own_way)(job, settings))
    try:
        dataset = _load(job, settings)
    except NoRows as problem:
        job.diagnose(problem.diagnostics[0])
        return InspectResult(rows=0, hash=None, format=problem.format, columns=[])
    for diagnostic in dataset.diagnostics:
        job.diagnose(diagnostic)
    choices = dataset.choices
    columns = [
        ColumnSummary(**profile.describe(each), role=role_of(each, choices[each.name])) for each in dataset.columns
    ]
    return InspectResult(rows=dataset.rows, hash=dataset.hash, format=dataset.format, columns=columns)


def require_columns(job: Job, settings: Settings, names: list[str]) -> None:
    """Raise column-not-found for an unknown name, whereas a saved choice about an absent column is only warned of."""
    dataset = _load(job, settings)
    for name in names:
        dataset.column(name)


def rows(
    job: Job, settings: Settings, start: int = 0, count: int = 100, row_numbers: list[int] | None = None
) -> RowsResult:
    """Return some rows, by position or by the numbers that findings give."""
    dataset = _load(job, settings)
    if row_numbers is None:
        return RowsResult(**profile.some_rows(dataset, np.arange(max(start, 0), min(start + count, dataset.rows))))
    return RowsResult(**profile.numbered_rows(dataset, row_numbers))


def suggest(job: Job, settings: Settings) -> SuggestResult:
    """Suggest a label unless one is chosen, and the scenario for it."""
    dataset = _load(job, settings)
    label = dataset.column(settings.label) if settings.label is not None else suggest_label(dataset)
    scenario, why = scenario_to_suggest(dataset, settings, label)
    best, offers = scenario.name, {scenario.name: ScenarioOffer(why=why)}
    for other in (each for each in SCENARIOS.values() if each.hint):
        if hint := resolve_name(other.hint or "")(dataset, settings):
            offers[other.name] = ScenarioOffer(why=hint.why, goal=hint.goal, roles=dict(hint.roles))
            # Whoever has chosen a label and no such scenario is not moved to it. A later scenario is more particular.
            may_move = settings.label is None and (best == scenario.name or best != settings.scenario)
            if hint.is_sure and (may_move or settings.scenario == other.name):
                best = other.name
    if label.kind in ("number", "category") and not SCENARIOS[best].has_spans:
        for other, reason in other_fits(dataset, label):
            offers.setdefault(other.name, ScenarioOffer(why=reason))
    elif best != scenario.name:
        del offers[scenario.name]  # It was only suggested for want of another.
    return SuggestResult(label=label.name, scenario=best, why=offers[best].why, offers={best: offers[best]} | offers)


def sketch(job: Job, settings: Settings, shown: int = 0) -> SketchResult:
    """Draw the data as the scenario reads it."""
    settings = checked_settings(settings)
    draw = resolve_name(scenario_or_default(settings.scenario).sketch or "")
    return SketchResult(**dict(draw(job, settings, shown)))


def check(job: Job, settings: Settings) -> CheckResult:
    settings = checked_settings(settings)
    checked = task_for(settings.scenario).check(job, settings, for_training=False)
    found = checked.description
    for diagnostic in found.findings:
        job.diagnose(diagnostic)
    return CheckResult(
        scenario=found.scenario,
        label=found.label or None,
        rows_used=found.rows_used,
        inputs=checked.input_names(),
        data_hash=found.data_hash,
        positive=found.positive,
        joins=found.joins,
        dependence=found.dependence,
        questions=checked.questions(),
        **SCENARIOS[found.scenario].describe_data(found).as_fields(),
    )


def _load(job: Job, settings: Settings) -> Dataset:
    return prepared_dataset(settings, stoppable_progress(job))
