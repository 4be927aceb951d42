"""The table that a project's settings describe: its source, with its steps carried out."""

from dataclasses import replace

from modelbuilder.data.interpreting.dataset import Dataset, load_dataset
from modelbuilder.data.interpreting.parts import with_files_named
from modelbuilder.data.preparing.appending.table import with_appended_rows
from modelbuilder.data.preparing.class_names import with_renamed_classes
from modelbuilder.data.preparing.formulas import with_calculated, with_filters
from modelbuilder.data.preparing.hashes import hash_with_steps
from modelbuilder.data.preparing.joins.training import columns_needed, derived_among_choices, with_join
from modelbuilder.data.preparing.labels import with_labels
from modelbuilder.data.reading.contents import Progress
from modelbuilder.formulas.syntax import written_names
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice
from modelbuilder.project.steps import Compute, Join
from modelbuilder.scenarios.registry import SCENARIOS

MakesColumns = Compute | Join


def prepared_dataset(
    settings: Settings, progress: Progress = lambda fraction, activity: None, fresh: bool = False
) -> Dataset:
    """Read the data and carry out the steps. A database is asked again only if `fresh`."""
    settings = as_the_scenario_reads(settings)
    dataset = load_dataset(settings.source, choices_for_the_source(settings), progress, fresh)
    dataset = with_appended_rows(dataset, settings, choices_for_the_source(settings), progress)
    dataset = with_renamed_classes(with_labels(dataset, settings), settings)
    if not settings.steps:
        return dataset
    dataset = _with_derived_columns(dataset, settings, progress, fresh)
    if settings.is_derived(settings.label or ""):
        dataset = with_renamed_classes(dataset, settings)
    dataset = with_filters(dataset, settings)
    findings = with_files_named(dataset.diagnostics, dataset.parts)
    return replace(dataset, hash=hash_with_steps(dataset.hash, settings), diagnostics=findings)


def as_the_scenario_reads(settings: Settings) -> Settings:
    """Only a scenario that finds spans joins tagged words into sentences. To any other, they are rows of a table."""
    if not (settings.source and (scenario := SCENARIOS.get(settings.scenario or "")) and scenario.has_spans):
        return settings
    appended = {step.table: settings.sources[step.table].in_sentences() for step in settings.appends}
    return settings.model_copy(
        update={"source": settings.source.in_sentences(), "sources": settings.sources | appended}
    )


def choices_for_the_source(settings: Settings) -> dict[str, ColumnChoice]:
    """Leave out the choices about derived columns, which would pass for those of source columns with like names."""
    derived = derived_among_choices(settings) if settings.joins else set(filter(settings.is_derived, settings.columns))
    return {name: each for name, each in settings.columns.items() if name not in derived}


def _with_derived_columns(dataset: Dataset, settings: Settings, progress: Progress, fresh: bool) -> Dataset:
    """Carry out joins and formulas in their order, except that each waits for the columns that it reads."""
    waiting = [step for step in settings.steps if isinstance(step, MakesColumns)]
    while waiting:
        step = next((each for each in waiting if all(map(dataset.find, _reads(each)))), waiting[0])
        waiting.remove(step)
        progress(None, "Preparing the data")
        if isinstance(step, Compute):
            dataset = with_calculated(dataset, step, settings)
        else:
            dataset = with_join(dataset, step, settings, progress, fresh)
    return dataset


def _reads(step: MakesColumns) -> list[str]:
    """Return the names of the columns that a step needs."""
    return written_names(step.formula) if isinstance(step, Compute) else columns_needed(step)
