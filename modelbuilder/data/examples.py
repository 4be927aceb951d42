"""The rows and columns that training uses, with the label checked."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from modelbuilder.data.checks import columns as column_checks
from modelbuilder.data.checks import labels
from modelbuilder.data.checks.copies import Copies
from modelbuilder.data.checks.duplicates import check_duplicates, drop_duplicates
from modelbuilder.data.checks.leaks import Leaks, find_leaks
from modelbuilder.data.checks.order import check_order
from modelbuilder.data.checks.outliers import leave_out_wild_rows, report_wild_values
from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.checks.slips import leave_out_slipped_rows
from modelbuilder.data.checks.spellings import separate_inputs, separate_label
from modelbuilder.data.checks.sums import check_sums
from modelbuilder.data.column import Column
from modelbuilder.data.dataset import Dataset, choices_by_column, condensed
from modelbuilder.data.kinds import mean_words
from modelbuilder.data.suggest import role_of, suggest_scenario
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import SCENARIOS


@dataclass
class Examples:
    dataset: Dataset
    scenario: Scenario
    label: Column
    inputs: list[Column]
    rows: np.ndarray  # Indices into the dataset. The arrays below have an entry for each.
    target: np.ndarray
    classes: list[str] | None
    weights: np.ndarray | None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    copies: Copies = field(default_factory=Copies)


def prepare_examples(dataset: Dataset, settings: Settings, thorough: bool = True) -> Examples:
    """Without `thorough`, the checks that only advise are skipped. The rows and columns are the same either way."""
    return _examples(dataset, settings, thorough, None)


def scenario_to_suggest(dataset: Dataset, settings: Settings, label: Column) -> tuple[Scenario, str]:
    """Return the scenario that training would take if none were chosen, and why."""
    inputs = choose_inputs(dataset, settings, label)
    if any(column.kind == "text" for column in inputs):  # The text may give the label away, and be left out.
        with suppress(Error):
            inputs = prepare_examples(
                dataset, settings.patched({"roles": {"label": label.name}, "scenario": None}), False
            ).inputs
    return suggest_scenario(label, inputs)


def choose_inputs(dataset: Dataset, settings: Settings, label: Column) -> list[Column]:
    choices = _choices(dataset, settings)
    reserved = {label.name}
    if weight := settings.column_for("weight"):
        reserved.add(dataset.column(weight).name)
    if settings.split_column and settings.validation.method == "group":
        group = dataset.column(settings.split_column).name
        reserved |= {group} if choices[group].role is None else set()  # New rows will be of new groups.
    others = [column for column in dataset.columns if column.name not in reserved]
    inputs = [column.as_kind(column.holds) for column in others if role_of(column, choices[column.name]) == "input"]
    # With nothing else to learn from, what looked like an id must be the data: x beside y, or single words.
    ids = [each for each in others if each.kind == "id" and choices[each.name].role is choices[each.name].kind is None]
    if dataset.format["type"] == "folder":
        return inputs
    return inputs or [column.as_kind("number" if column.holds == "number" else "text") for column in ids]


def _choices(dataset: Dataset, settings: Settings) -> dict[str, ColumnChoice]:
    return choices_by_column((column.name for column in dataset.columns), settings.columns)


def _examples(dataset: Dataset, settings: Settings, thorough: bool, leaks: Leaks | None) -> Examples:
    """`leaks` is None until they have been sought."""
    label = dataset.find(settings.label or "")
    ignored = {name for name, choice in _choices(dataset, settings).items() if choice.role == "ignore"}
    relevant = [
        each for each in dataset.diagnostics if each.column not in ignored or (label and each.column == label.name)
    ]
    selection = Selection(dataset, np.arange(dataset.rows), relevant + (leaks.findings if leaks else []))
    try:
        examples = _select(selection, settings)
    except Error as problem:
        raise Error(*problem.diagnostics, *condensed(selection.diagnostics)) from None
    choices = _choices(dataset, settings)
    if leaks is None:
        leaks = find_leaks(selection, examples.label, examples.inputs, examples.target, choices)
        if leaks.left_out:
            # The scenario and the rows depend on the inputs, so all is done again as if the user had ignored them.
            without = settings.patched({"columns": {name: {"role": "ignore"} for name in leaks.left_out}})
            return _examples(dataset, without, thorough, leaks)
        selection.diagnostics += leaks.findings
    if thorough:
        label, inputs, leaking = examples.label, examples.inputs, {finding.column for finding in leaks.findings}
        report_wild_values(selection, [label, *inputs], choices)
        column_checks.report_empty_texts(selection, inputs, examples.scenario)
        check_sums(selection, label, [each for each in inputs if each.name not in leaking], examples.target)
        check_order(selection, label, inputs, examples.target, settings.validation)
    copies = check_duplicates(selection, examples.label, examples.inputs)
    return replace(examples, diagnostics=condensed(selection.diagnostics), copies=copies)


def _select(selection: Selection, settings: Settings) -> Examples:
    """Choose the rows and columns, leaks aside. The findings go to the selection."""
    dataset = selection.dataset
    if settings.label is None:
        raise checks.LABEL_NOT_CHOSEN.error(fixes=[Fix(label="Choose the label", action="choose-label")])
    label, choices = dataset.column(settings.label), _choices(dataset, settings)
    column_checks.check_choices(selection, settings, choices)
    inputs = choose_inputs(dataset, settings, label)
    scenario = _scenario(settings.scenario) if settings.scenario else suggest_scenario(label, inputs)[0]
    if settings.cleaning.drop_overlong_rows:
        leave_out_slipped_rows(selection)
    label = labels.usable_label(selection, label, scenario)
    label = separate_label(selection, label, inputs, choices)
    separate_inputs(selection, label, choices)
    if selection.dataset.columns != dataset.columns:  # One that was constant while it was merged is an input now.
        inputs = choose_inputs(selection.dataset, settings, label)
    if scenario.needs_text:
        inputs = _with_text(inputs, choices)
    weight = column_checks.usable_weights(selection, settings)
    column_checks.leave_out_blank_rows(selection, [label, *inputs], choices)
    leave_out_wild_rows(selection, label, inputs, choices)
    drop_duplicates(selection, label, inputs, settings.cleaning)
    target, classes = labels.encode_label(selection, label, settings)
    column_checks.report_left_out(selection, label, inputs, choices)
    if not inputs:
        raise checks.NO_INPUTS.error(label=label.name)
    weights = None if weight is None else weight.numbers(selection.rows)
    return Examples(selection.dataset, scenario, label, inputs, selection.rows, target, classes, weights)


def _scenario(name: str) -> Scenario:
    if name not in SCENARIOS:
        raise SETTING_INVALID.error(value=name, setting="a scenario", advice=f"Choose one of: {', '.join(SCENARIOS)}.")
    return SCENARIOS[name]


def _with_text(inputs: list[Column], choices: dict[str, ColumnChoice]) -> list[Column]:
    """Short or much repeated texts pass for categories, until the user says that there is text to sort."""
    if not inputs or any(column.kind == "text" for column in inputs):
        return inputs
    words = {each: mean_words(each.raw) for each in inputs if each.kind == "category" and not choices[each.name].kind}
    if not any(words.values()):
        raise checks.NO_TEXT.error(fixes=[Fix(label="Use the suggested scenario", patch={"scenario": None})])
    wordiest = max(words, key=lambda column: (words[column], column.distinct))
    return [column.as_kind("text") if column is wordiest else column for column in inputs]
