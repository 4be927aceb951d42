"""Try-it: a form made from the columns, an answer for what is typed into it, and the reasons for that answer."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from modelbuilder.analysis.row_model import EvaluatedRowModel, Values, as_array, typical_cell
from modelbuilder.analysis.segments import show_value
from modelbuilder.features.profile import ColumnProfile
from modelbuilder.presentation.try_it import Answer, Field, Form, Reason
from modelbuilder.presentation.wording import shorten
from modelbuilder.runtime.joins.step import noting
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.adapting import AdaptedRule, FormatHints, adapt_rules
from modelbuilder.runtime.parsing.cells import ColumnRule, means_missing, parse_cells
from modelbuilder.runtime.parsing.columns import HOW_READ
from modelbuilder.runtime.parsing.mends import mended_number
from modelbuilder.runtime.parsing.numerals import number_text, rounded_text
from modelbuilder.runtime.unfamiliar import Cause, column_watches
from modelbuilder.tasks.table.reasons.explainer import LEAST_SHARE, Explainer
from modelbuilder.tasks.table.seen_rows import SeenRows
from modelbuilder.worker.job import Job

FILE_ORDER_UP_TO = 12  # A longer form puts the columns that matter first.
MAX_REASONS = 7
_NOTES = {
    "blank": "Blank, which it never was in training.",
    "far": "Far outside the training range, {}.",
    "unseen": "Not seen in training.",
    "words": "Hardly a word of this is common in training.",
}


def form(evaluated: EvaluatedRowModel, draw: int = 0) -> Form:
    """Return the form, filled from another real row for each `draw` or, with no data, from typical values."""
    rules, profiles = evaluated.replay.rules, evaluated.profile.with_sources
    if evaluated.data_problems():
        values = {rule.name: typical_cell(rule, profiles.get(rule.name)) for rule in rules}
        origin = "Filled with typical values, because the training data is not at hand."
    else:
        row = evaluated.rows[[drawn(evaluated, draw)]]
        dataset, label = evaluated.dataset(), evaluated.record.label
        values = {rule.name: _cell_of(evaluated, rule, row) for rule in rules}
        truth = shorten(dataset.column(label).shown(row)[0], 40) or "blank"
        origin = f"Filled from training row {dataset.row_numbers[row[0]]:,}, whose {label} is {truth}."
        if len(rules) > FILE_ORDER_UP_TO:
            rank = {column.name: place for place, column in enumerate(evaluated.inputs_by_influence)}
            rules = sorted(rules, key=lambda rule: rank.get(rule.name, -1))
    keys = {name for step in evaluated.replay.joins for name in step.plan.keys}  # Read as text, but one line long.
    rules = [replace(rule, kind="id") if rule.name in keys and rule.kind == "text" else rule for rule in rules]
    fields = [_field(rule, profiles.get(rule.name), values[rule.name]) for rule in rules]
    return Form(fields=fields, origin=origin, real=not evaluated.data_problems())


def drawn(evaluated: EvaluatedRowModel, draw: int) -> int:
    """Return a place among the held-out rows."""
    return int(np.random.default_rng(draw).integers(len(evaluated.rows)))


def answer(evaluated: EvaluatedRowModel, cells: Mapping[str, str], beside: Values | None = None) -> Answer:
    """`beside` holds the model's inputs that are not typed."""
    model, (values, adapted) = evaluated.graph(), _parsed(evaluated, cells, unjoined := Notices())
    profiles, notes, causes = evaluated.profile.with_sources, {}, _unfamiliar(evaluated, values)
    for rule in evaluated.replay.rules:
        cell, cause = cells.get(rule.name, ""), causes.get(rule.name)
        unusual = _note(rule, profiles.get(rule.name), cell, values[rule.name], cause)
        unusual = _mend_note(adapted[rule.name].rule, cell, unusual)
        if note := _reading_note(adapted[rule.name], unusual):
            notes[rule.name] = note
    notes |= {str(each.column): f"{each.what[0].upper()}{each.what[1:]}." for each in unjoined}
    if doubted := [name for name, each in adapted.items() if each.doubted_marks]:
        detail = f'"{shorten(doubted[0], 40)}" can be read in two ways.'
        return Answer(prediction="No prediction", detail=detail, notes=notes)
    outputs = {name: output[0] for name, output in model.run(values | (beside or {})).items()}
    remarks = {"notes": notes, "derived": _derived(evaluated, values), "caution": _caution(evaluated, values, causes)}
    return evaluated.answer(outputs).model_copy(update=remarks)


def reasons(job: Job, evaluated: EvaluatedRowModel, cells: Mapping[str, str]) -> tuple[list[Reason], str]:
    """Return the reasons that a list would give, with those that point the other way, and how they add up."""
    model, (values, adapted) = evaluated.graph(), _parsed(evaluated, cells)
    if any(each.doubted_marks for each in adapted.values()):
        return [], ""

    def load() -> Explainer:
        with evaluated.stored() as stored:
            return Explainer(model, evaluated.predicted_output, evaluated.profile, stored.arrays("background"))

    explainer = evaluated.remember("explainer", load)
    which, predicted, subject = evaluated.to_explain({name: each[0] for name, each in model.run(values).items()})
    own, written = (
        {rule.name: values[rule.name] for rule in model.rules},
        {name: [cell] for name, cell in cells.items()},
    )
    row = np.array([predicted]), np.array([which])
    (found,) = explainer.explain(own, written, *row, MAX_REASONS, job.check_stop, both_ways=True)
    lines = found.reasons
    if lines and abs(found.rest) > LEAST_SHARE * abs(lines[0][1]):
        lines = [*lines, ("All the rest", found.rest)]
    shown = [
        Reason(cause=cause, effect=effect, shown=("+" if effect > 0 else "−") + evaluated.show_effect(abs(effect)))
        for cause, effect in lines
    ]
    start = "an empty text" if {rule.kind for rule in model.rules} == {"text"} else "an average row"
    base, total = evaluated.show_estimate(found.base), evaluated.show_estimate(predicted)
    return shown, f"For {start}, {subject} is {base}. These take it to {total}."


def _parsed(
    evaluated: EvaluatedRowModel, cells: Mapping[str, str], notices: Notices | None = None
) -> tuple[Values, dict[str, AdaptedRule]]:
    """Parse each field alone: a point typed into one must not change how the commas in the others read."""
    last: dict[str, tuple[str, np.ndarray, AdaptedRule]] = evaluated.remember("typed", dict)
    for rule in evaluated.replay.rules:
        cell = cells.get(rule.name, "")
        if rule.name not in last or last[rule.name][0] != cell:
            (adapted,) = adapt_rules([rule], {rule.name: [cell]}, FormatHints())
            last[rule.name] = cell, as_array(parse_cells(adapted.rule, [cell])), adapted
    parsed, typed = {name: each[1] for name, each in last.items()}, {name: [each[0]] for name, each in last.items()}
    derived = evaluated.replay_with_tables().add_derived(parsed, typed, 1, noting(np.zeros(1), notices or Notices()))
    values = {name: as_array(each) for name, each in derived.items()}
    return values, {name: each[2] for name, each in last.items()}


def _cell_of(evaluated: EvaluatedRowModel, rule: ColumnRule, row: np.ndarray) -> str:
    inputs = evaluated.remember("inputs by name", lambda: {column.name: column for column in evaluated.inputs()})
    return (inputs.get(rule.name) or evaluated.dataset().column(rule.name)).cells(row)[0]


def _derived(evaluated: EvaluatedRowModel, values: Values) -> dict[str, str]:
    """Return the derived inputs as text, which is empty for a blank."""
    cells = {rule.name: values[rule.name][0] for rule in evaluated.replay.derived}
    return {name: cell if isinstance(cell, str) else rounded_text(cell) for name, cell in cells.items()}


def _mend_note(rule: ColumnRule, cell: str, unusual: str) -> str:
    """Say what a number that was not taken at face value was read as."""
    value, how = mended_number(rule, cell) if rule.kind == "number" else (math.nan, "")
    if how == "sentinel":
        return "A code for no reading, so it counts as blank."
    if how == "currency":
        return f"Not in {rule.currency}, so it counts as blank."
    return f"Read as {number_text(value).replace('.', rule.decimal)}. {unusual}".strip() if how else unusual


def _reading_note(adapted: AdaptedRule, unusual: str) -> str:
    """Put how an ambiguous field was read before what is `unusual` about its value. Only dates can stay in doubt."""
    if adapted.doubted_marks:
        return "The day or the month could come first. Write it as year-month-day, such as 2025-01-31."
    return f"Read {HOW_READ[adapted.rule.convention]}. {unusual}".strip() if adapted.inferred else unusual


def _field(rule: ColumnRule, profile: ColumnProfile | None, value: str) -> Field:
    options = sorted(profile.levels) if profile and rule.kind == "category" else []
    return Field(name=rule.name, kind=rule.kind, value=value, options=options, hint=_range(rule, profile))


def _range(rule: ColumnRule, profile: ColumnProfile | None) -> str:
    if profile is None or profile.low is None or profile.high is None:
        return ""
    ends = " to ".join(show_value(rule.kind, end, profile.high - profile.low) for end in (profile.low, profile.high))
    return ends.translate(str.maketrans(",.", ".,")) if rule.kind == "number" and rule.decimal == "," else ends


def _unfamiliar(evaluated: EvaluatedRowModel, values: Values) -> dict[str, Cause]:
    graph = evaluated.graph()
    watches = evaluated.remember(
        "watches", lambda: column_watches(evaluated.replay.rules, graph.schema.familiar) | graph.watches
    )
    marked = ((name, cause) for name, watch in watches.items() for cause, _ in watch.marks(values[name]))
    return {name: cause for name, cause in marked if watches[name].is_finding(cause, 1, 1)}


def _caution(evaluated: EvaluatedRowModel, values: Values, causes: Mapping[str, Cause]) -> str:
    def load() -> SeenRows | None:
        with evaluated.stored() as stored:
            return SeenRows.stored(stored)

    if causes:
        which = f'"{shorten(next(iter(causes)), 40)}" is' if len(causes) == 1 else f"{len(causes):,} values are"
        return f"Trust this less: {which} unlike anything in training."
    seen = evaluated.remember("seen rows", load)
    if seen and seen.inputs_beyond_chance(1, 1) and seen.input_matches(evaluated.graph().rules, values)[0]:
        return "The model trained on this very row, and may do worse on new ones."
    return ""


def _note(rule: ColumnRule, profile: ColumnProfile | None, cell: str, value: np.ndarray, cause: Cause | None) -> str:
    blank = math.isnan(value[0]) if rule.kind == "number" else not value[0]
    if blank and rule.convention and not means_missing(cell):
        return f"Not a {rule.kind}, so it counts as blank."
    return _NOTES[cause].format(_range(rule, profile)) if cause else "Blank." if blank else ""
