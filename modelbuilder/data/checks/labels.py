"""Whether the label can be learnt, and on which rows."""

from dataclasses import replace

import numpy as np

from modelbuilder.data import limits
from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.data.findings import category_findings
from modelbuilder.data.suggest import scenario_for
from modelbuilder.diagnostics import Error, Fix
from modelbuilder.diagnostics.catalogue import checks, values
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.cells import means_missing
from modelbuilder.scenarios import Scenario

FEWEST_ROWS = 5
RARE_BELOW = 5
_ROWS_FOR_A_FIRM_SCORE = 30
_LARGEST_LABEL = 1e30  # Its square must still fit a double many times over.
_OTHER_LABEL = Fix(label="Choose another label", action="choose-label")


def usable_label(selection: Selection, label: Column, scenario: Scenario) -> Column:
    """The label as numbers or as categories. Rows where it has no value are left out."""
    read = label.as_kind("number") if scenario.label_kind == "number" else _as_classes(label)
    # What was said of the column as an input doesn't hold for it as a label.
    replaced = (values.VALUE_UNREADABLE.code, values.MOSTLY_NUMBERS.code)
    selection.diagnostics = [d for d in selection.diagnostics if not (d.column == label.name and d.code in replaced)]
    if read.kind == "number":
        _leave_out_words(selection, read)
    elif read is not label and label.kind != "number":
        selection.diagnostics += [
            each.diagnostic(read, selection.dataset.row_numbers) for each in category_findings(read)
        ]
    missing = read.is_missing(selection.rows)
    if missing.all():
        raise Error(selection.finding(missing, checks.LABEL_EMPTY, column=label.name, fixes=[_OTHER_LABEL]))
    selection.leave_out(missing, checks.LABEL_MISSING, column=label.name)
    return read


def _as_classes(label: Column) -> Column:
    if label.kind != "category":
        limits.CLASSES.check(label.distinct)
    if label.kind not in ("number", "date"):
        return label.as_kind("category")
    words = tuple(
        sorted({text.strip() for text in label.raw.texts.to_pylist() if text.strip() and means_missing(text)})
    )
    return Column.of_categories(label.raw, replace(label.rule, missing_words=words))


def _leave_out_words(selection: Selection, label: Column) -> None:
    codes = label.raw.codes[selection.rows]
    words = (label.unreadable & ~label.infinite)[codes]
    examples = list(dict.fromkeys(label.cells(selection.rows[words][:50])))[:3]
    if words.sum() > (~label.is_missing(selection.rows)).sum():
        instead = scenario_for("category", mainly_text=False)
        fixes = [Fix(label=f"{instead.title} instead", patch={"scenario": instead.name}), _OTHER_LABEL]
        raise Error(
            selection.finding(words, checks.LABEL_NOT_NUMERIC, column=label.name, examples=examples, fixes=fixes)
        )
    selection.leave_out(words, checks.LABEL_PARTLY_NUMERIC, column=label.name, examples=examples)
    endless = label.infinite[label.raw.codes[selection.rows]] | (np.abs(label.numbers(selection.rows)) > _LARGEST_LABEL)
    selection.leave_out(endless, checks.LABEL_INFINITE, column=label.name)


def encode_label(selection: Selection, label: Column, settings: Settings) -> tuple[np.ndarray, list[str] | None]:
    """The target for each row in use, and the classes if there are any."""
    if label.kind == "category" and settings.cleaning.drop_rare_classes:
        codes = label.codes(selection.rows)
        keep = Fix(label="Keep them", patch={"cleaning": {"drop_rare_classes": False}})
        rare = np.bincount(codes)[codes] < RARE_BELOW
        selection.leave_out(rare, checks.ROWS_LEFT_OUT, why="a rare class", column=label.name, fixes=[keep])
    count = len(selection.rows)
    target = label.numbers(selection.rows) if label.kind == "number" else label.codes(selection.rows)
    if count >= FEWEST_ROWS and np.all(target == target[0]):
        raise checks.LABEL_CONSTANT.error(
            column=label.name, value=label.cells(selection.rows[:1])[0], fixes=[_OTHER_LABEL]
        )
    if count < FEWEST_ROWS:
        raise checks.TOO_FEW_ROWS.error(count=count, fewest=FEWEST_ROWS)
    if count < _ROWS_FOR_A_FIRM_SCORE:
        selection.diagnostics.append(checks.FEW_ROWS(count=count))
    if label.kind == "number":
        return target, None
    counts = np.bincount(target)
    used = np.flatnonzero(counts)
    limits.CLASSES.check(len(used))
    if len(used) == count:
        raise checks.LABEL_ALL_DIFFERENT.error(column=label.name, fixes=[_OTHER_LABEL])
    target, classes = (np.cumsum(counts > 0, dtype=np.int32) - 1)[target], label.spelled(used)
    _check_classes(selection, label.name, target, classes, settings.training.balance_classes)
    return target, classes


def _check_classes(selection: Selection, name: str, target: np.ndarray, classes: list[str], balanced: bool) -> None:
    counts = np.bincount(target)
    rare = counts < RARE_BELOW
    fixes = [Fix(label="Leave these rows out", patch={"cleaning": {"drop_rare_classes": True}})]
    selection.report(
        rare[target],
        checks.CLASS_RARE,
        column=name,
        classes=[classes[code] for code in np.flatnonzero(rare)],
        number=int(rare.sum()),
        fewest=RARE_BELOW,
        fixes=fixes if (~rare).sum() >= 2 else [],
    )
    share = counts.max() / len(target)
    if share >= 0.9 and not balanced:
        fix = Fix(label="Give all classes equal weight", patch={"training": {"balance_classes": True}})
        commonest = int(counts.argmax())
        wording = {"column": name, "commonest": classes[commonest], "share": share, "fixes": [fix]}
        selection.diagnostics.append(selection.finding(target != commonest, checks.CLASSES_IMBALANCED, **wording))
