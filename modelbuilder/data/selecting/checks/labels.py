"""Reads the label as the scenario declares it, and checks on which rows it can be learnt."""

import numpy as np

from modelbuilder.data import limits
from modelbuilder.data.interpreting.findings import as_diagnostics, category_findings
from modelbuilder.data.interpreting.label_classes import as_classes
from modelbuilder.data.interpreting.label_marks import example_of_several
from modelbuilder.data.selecting.draft import ExamplesDraft, cleaning_fix
from modelbuilder.data.selecting.suggest import scenario_for
from modelbuilder.diagnostics import Error, Fix
from modelbuilder.diagnostics.catalogue import checks, values
from modelbuilder.scenarios.registry import SCENARIOS

_FEWEST_ROWS = 5
_RARE_BELOW = 5
_ROWS_FOR_A_FIRM_SCORE = 30
_LARGEST_LABEL = 1e30  # Its square must still fit a double many times over.
_OTHER_LABEL = Fix(label="Choose another label", action="choose-label")
_LABEL_ROWS = Fix(label="Label rows…", action="label-rows")


def read_label(draft: ExamplesDraft) -> None:
    """Read the label as numbers or as categories, and leave out the rows where it has no value."""
    original = draft.label
    if not (draft.predicts_number or original.is_ordered) and (example := example_of_several(original.raw)):
        instead = next(each for each in SCENARIOS.values() if each.several_labels)
        fix = Fix(label=f"{instead.title} instead", patch={"scenario": instead.name})
        draft.add(checks.LABEL_HOLDS_SEVERAL, column=original.name, example=example, fixes=[fix])
    draft.label = label = original.as_kind("number") if draft.predicts_number else as_classes(original)
    # These findings hold only for an input.
    draft.retract(label.name, values.VALUE_UNREADABLE, values.MOSTLY_NUMBERS, values.OPTIONS_TICKED)
    if draft.predicts_number:
        _leave_out_non_numbers(draft)
    elif original.kind not in ("category", "number"):
        draft.diagnostics += as_diagnostics(category_findings(label), label, draft.dataset.row_numbers)
    missing = label.is_missing(draft.rows)
    if missing.all():
        raise Error(draft.finding(missing, checks.LABEL_EMPTY, column=label.name, fixes=[_LABEL_ROWS, _OTHER_LABEL]))
    fixes = [] if draft.settings.is_derived(label.name) else [_LABEL_ROWS]
    draft.leave_out(missing, checks.LABEL_MISSING, column=label.name, fixes=fixes)


def _leave_out_non_numbers(draft: ExamplesDraft) -> None:
    label = draft.label
    words = (label.unreadable & ~label.infinite)[label.raw.codes[draft.rows]]
    examples = list(dict.fromkeys(label.cells(draft.rows[words][:50])))[:3]
    if words.sum() > (~label.is_missing(draft.rows)).sum():
        instead = scenario_for("category", mainly_text=False)
        fixes = [Fix(label=f"{instead.title} instead", patch={"scenario": instead.name}), _OTHER_LABEL]
        raise Error(draft.finding(words, checks.LABEL_NOT_NUMERIC, column=label.name, examples=examples, fixes=fixes))
    draft.leave_out(words, checks.LABEL_PARTLY_NUMERIC, column=label.name, examples=examples)
    endless = label.infinite[label.raw.codes[draft.rows]] | (np.abs(label.numbers(draft.rows)) > _LARGEST_LABEL)
    draft.leave_out(endless, checks.LABEL_INFINITE, column=label.name)


def leave_out_rare_classes(draft: ExamplesDraft) -> None:
    if draft.settings.cleaning.drop_rare_classes and not draft.predicts_number:
        codes, keep = draft.label.codes(draft.rows), cleaning_fix("Keep them", drop_rare_classes=False)
        rare = np.bincount(codes)[codes] < _RARE_BELOW
        draft.leave_out(rare, why="a rare class", column=draft.label.name, fixes=[keep])


def require_rows(draft: ExamplesDraft) -> None:
    if len(draft.rows) < _FEWEST_ROWS:
        raise checks.TOO_FEW_ROWS.error(count=len(draft.rows), fewest=_FEWEST_ROWS)


def report_few_rows(draft: ExamplesDraft) -> None:
    if len(draft.rows) < _ROWS_FOR_A_FIRM_SCORE:
        draft.add(checks.FEW_ROWS, count=len(draft.rows))


def encode_label(draft: ExamplesDraft) -> None:
    """Set the target of each row in use, and the classes if there are any. Refuse a label with too little to learn."""
    label, rows = draft.label, draft.rows
    require_rows(draft)
    draft.target = label.numbers(rows) if draft.predicts_number else label.codes(rows)
    if np.all(draft.target == draft.target[0]):
        raise checks.LABEL_CONSTANT.error(column=label.name, value=label.cells(rows[:1])[0], fixes=[_OTHER_LABEL])
    report_few_rows(draft)
    if not draft.predicts_number:
        used = np.bincount(draft.target) > 0
        limits.CLASSES.check(int(used.sum()))
        if used.sum() == len(rows):
            raise checks.LABEL_ALL_DIFFERENT.error(column=label.name, fixes=[_OTHER_LABEL])
        draft.target = (np.cumsum(used, dtype=np.int32) - 1)[draft.target]
        draft.classes = label.spelled(np.flatnonzero(used))
        _report_class_sizes(draft, draft.classes)


def _report_class_sizes(draft: ExamplesDraft, classes: list[str]) -> None:
    name, target, counts = draft.label.name, draft.target, np.bincount(draft.target)
    rare = counts < _RARE_BELOW
    fixes = [cleaning_fix("Leave these rows out", drop_rare_classes=True)] if (~rare).sum() >= 2 else []
    names = [classes[code] for code in np.flatnonzero(rare)]
    wording = {"classes": names, "number": len(names), "fewest": _RARE_BELOW}
    draft.report(rare[target], checks.CLASS_RARE, column=name, fixes=fixes, **wording)
    commonest, share = int(counts.argmax()), counts.max() / len(target)
    if share >= 0.9 and not draft.settings.training.balance_classes:
        fix = Fix(label="Give all classes equal weight", patch={"training": {"balance_classes": True}})
        wording = {"commonest": classes[commonest], "share": share}
        draft.report(target != commonest, checks.CLASSES_IMBALANCED, column=name, fixes=[fix], **wording)
