"""The rows and columns that training uses, and the steps that choose and check them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.findings import limit_repeats
from modelbuilder.data.interpreting.parts import with_files_named
from modelbuilder.data.selecting.checks import (
    columns,
    dependence,
    derived,
    directions,
    duplicates,
    labels,
    leaks,
    outliers,
    slips,
    spellings,
)
from modelbuilder.data.selecting.checks.copies import Copies
from modelbuilder.data.selecting.checks.sums import report_sums
from modelbuilder.data.selecting.checks.text_leaks import leave_out_tags
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.data.selecting.structure import RowStructure
from modelbuilder.data.selecting.suggest import scenario_named, suggest_scenario
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue.checks import LABEL_NOT_CHOSEN
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios import Scenario


class LabelChecks:
    """The steps and checks that take each row to have one label. A task with another kind of label has its own."""

    def read(self, draft: ExamplesDraft) -> None:
        labels.read_label(draft)
        spellings.separate_label(draft)

    def encode(self, draft: ExamplesDraft) -> None:
        labels.leave_out_rare_classes(draft)
        labels.encode_label(draft)

    def find_leaks(self, draft: ExamplesDraft) -> tuple[list[str], list[Diagnostic]]:
        return leaks.find_leaks(draft)

    def leave_out_tags(self, draft: ExamplesDraft, known_leaks: set[str | None]) -> None:
        leave_out_tags(draft, known_leaks)

    def find_copies(self, draft: ExamplesDraft) -> Copies:
        return duplicates.report_duplicates(draft)


def _steps(checks: LabelChecks) -> tuple[Callable[[ExamplesDraft], None], ...]:
    """Each step works on the rows and columns that those before it have left."""
    return (
        derived.refuse_inputs_made_from_label,
        directions.leave_out_rule_breakers,
        slips.leave_out_slipped_rows,
        checks.read,
        spellings.separate_inputs,
        derived.forget_filtered_categories,
        columns.require_text,
        columns.read_weights,
        columns.leave_out_blank_rows,
        outliers.leave_out_wild_rows,
        duplicates.leave_out_duplicates,
        checks.encode,
        columns.report_unused,
    )


@dataclass
class Examples:
    dataset: Dataset
    scenario: Scenario
    label: Column
    inputs: list[Column]
    rows: np.ndarray  # Indices into the dataset. `target` and `weights` have an entry for each.
    target: np.ndarray  # Numbers, or positions in `classes`.
    classes: list[str] | None
    weights: np.ndarray | None
    diagnostics: list[Diagnostic]
    copies: Copies
    structure: RowStructure

    @property
    def text_first(self) -> bool:
        """Whether the models are those for text."""
        return self.scenario.needs_text

    def labels(self, positions: np.ndarray) -> np.ndarray:
        """Return what these examples are trained on and judged by."""
        return self.target[positions]


def prepare_examples(
    dataset: Dataset, settings: Settings, thorough: bool = True, checks: LabelChecks | None = None
) -> Examples:
    """Choose and check the rows and columns. Without `thorough`, dependence and mere advice are skipped.

    The user's choices for columns are those that the dataset was loaded with.
    """
    checks = checks or LabelChecks()
    label_sources, source_findings = derived.find_label_sources(dataset, settings)
    dataset = dataset.ignoring(label_sources)
    draft = _select(dataset, settings, checks, source_findings)
    left_out, leak_findings = checks.find_leaks(draft)
    if left_out:  # The scenario and the rows depend on the inputs, so they are chosen again.
        draft = _select(dataset.ignoring(left_out), settings, checks, source_findings + leak_findings)
    else:
        draft.diagnostics += leak_findings
    known_leaks = {finding.column for finding in leak_findings}
    checks.leave_out_tags(draft, known_leaks)
    if thorough:
        directions.refuse_unfit_rules(draft)
        outliers.report_wild_values(draft)
        columns.report_empty_texts(draft)
        report_sums(draft, known_leaks | leaks.ask_about_pairs(draft, known_leaks))
    copies = checks.find_copies(draft)
    structure = dependence.measured_structure(draft, copies) if thorough else dependence.named_structure(draft)
    weights = draft.weight.numbers(draft.rows) if draft.weight else None
    chosen = draft.dataset, draft.scenario, draft.label, draft.inputs, draft.rows
    findings = with_files_named(limit_repeats(draft.diagnostics), dataset.parts)
    return Examples(*chosen, draft.target, draft.classes, weights, findings, copies, structure)


def scenario_to_suggest(dataset: Dataset, settings: Settings, label: Column) -> tuple[Scenario, str]:
    """Return the scenario that training would take if none were chosen, and why."""
    inputs = columns.choose_inputs(dataset, settings, label)
    if any(column.kind == "text" for column in inputs):  # The text may give the label away, and be left out.
        with suppress(Error):
            undecided = settings.patched({"roles": {"label": label.name}, "scenario": None})
            inputs = prepare_examples(dataset, undecided, thorough=False).inputs
    return suggest_scenario(label, inputs)


def _select(
    dataset: Dataset, settings: Settings, checks: LabelChecks, leak_findings: Sequence[Diagnostic]
) -> ExamplesDraft:
    """Run the steps on all the rows. An error carries the findings that were made before it."""
    findings = [*columns.findings_on_used_columns(dataset, settings), *leak_findings]
    try:
        if settings.label is None:
            raise LABEL_NOT_CHOSEN.error(fixes=[Fix(label="Choose the label", action="choose-label")])
        label = dataset.column(settings.label)
        findings += columns.findings_on_saved_choices(dataset, settings)
        if settings.split_column:
            dataset.column(settings.split_column)  # Validation needs it, so its absence is an error already.
        inputs = columns.choose_inputs(dataset, settings, label)
        scenario = scenario_named(settings.scenario) if settings.scenario else suggest_scenario(label, inputs)[0]
        rows = np.arange(dataset.rows) if dataset.kept is None else np.flatnonzero(dataset.kept)
        draft = ExamplesDraft(dataset, settings, scenario, label, inputs, rows, findings)
        for step in _steps(checks):
            step(draft)
    except Error as problem:
        raise Error(*with_files_named([*problem.diagnostics, *limit_repeats(findings)], dataset.parts)) from None
    return draft
