"""Puts what was measured to the user: as a question with a figure for each answer, and as a finding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from modelbuilder.data.selecting.dependence import headings
from modelbuilder.data.selecting.dependence.keys import only_names_subjects
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import dependence as codes
from modelbuilder.presentation.wording import shorten, show_number
from modelbuilder.project.dependence import Answer, Dependence, Question
from modelbuilder.scenarios.options import SPLIT_ROLES

_FINDINGS = {"groups": codes.GROUPED, "twins": codes.TWIN_ROWS, "time": codes.DRIFTING, "order": codes.ORDERED}


def ask(draft: ExamplesDraft, found: Sequence[Dependence], units: np.ndarray | None) -> list[Question]:
    """Return a question for each dependence, and report those that the choice of validation has not answered."""
    questions, method = [], draft.settings.validation.method
    for each in found:
        wordings = _time_wordings(draft, each) if each.is_drift else _subject_wordings(each)
        text, cautious_label, lenient_label = wordings
        others = [other for other in found if other is not each and other.cautious]
        cautious = _answer(draft, each, cautious_label, True, _validation([*others, each], found))
        lenient = _answer(draft, each, lenient_label, False, _validation(others, found))
        entry = codes.TWIN_TEXTS if each.kind == "twins" and each.column else _FINDINGS[each.kind]
        scores = f"A quick model gets {lenient.figure} for {_lower(lenient_label)}, "
        scores += f"but {cautious.figure} for {_lower(cautious_label)}."
        values: dict[str, Any] = {"column": each.column, "groups": each.units, "scores": scores}
        shown = None if each.is_drift or units is None else _some_unit(draft, units)
        if method == "auto":
            fix = Fix(label=f"I will predict for {_lower(lenient_label)}", patch=lenient.patch)
            draft.add(entry, rows=shown, fixes=[fix], **values)
        elif method in SPLIT_ROLES and not each.cautious:
            fix = Fix(label=f"I will predict for {_lower(cautious_label)}", patch=cautious.patch)
            draft.add(codes.DRIFT_UNHEEDED if each.is_drift else codes.SUBJECTS_UNHEEDED, fixes=[fix], **values)
        reason = entry(**values).message.removesuffix(scores).strip()
        questions.append(Question(text=text, reason=reason, answers=[cautious, lenient]))
    return questions


def _subject_wordings(found: Dependence) -> tuple[str, str, str]:
    """Return the question, the cautious answer and the other."""
    if found.kind == "twins" and found.column:
        return "Will you predict for new texts, or for near copies of these?", "New texts", "Near copies of these texts"
    subjects = headings.subjects_named(found.column or "") or ("cases" if found.kind == "twins" else "groups")
    return f"Will you predict for the same {subjects}, or for new ones?", f"New {subjects}", f"The same {subjects}"


def _time_wordings(draft: ExamplesDraft, found: Dependence) -> tuple[str, str, str]:
    dated = found.column is not None and draft.dataset.column(found.column).kind == "date"
    steps = "days" if dated else "years" if headings.names_a_year(found.column or "", []) else "rows"
    text = f"Will you predict for later {steps}, or for {steps} in between?"
    return text, f"Later {steps}", f"{steps.capitalize()} in between"


def _answer(draft: ExamplesDraft, found: Dependence, label: str, cautious: bool, patch: dict[str, Any]) -> Answer:
    score, remark = found.cautious_score if cautious else found.random_score, ""
    if found.kind == "groups" and found.column:
        key, choice = draft.dataset.column(found.column), draft.dataset.choices[found.column]
        is_recast = choice.kind == "category" and choice.role == "input"
        if only_names_subjects(key) and choice.role != "ignore":
            name = shorten(key.name, 40)
            change: dict[str, str | None]
            if cautious:
                change = {"role": None, "kind": None} if is_recast else {"role": None} if choice.role else {}
                remark = "" if found.cautious and choice.role else f'The model does not use "{name}".'
            else:
                change = {"role": "input"} if key.kind == "category" else {"role": "input", "kind": "category"}
                remark = f'The model learns from "{name}", so exports name its values.'
            patch = patch | ({"columns": {key.name: change}} if change else {})
    figure = {
        "accuracy": f"{score:.0%} right",
        "auc": f"an AUC of {score:.2f}",
        "mae": f"an average error of {show_number(float(f'{score:.3g}'))}",
    }[found.measure]
    return Answer(label=label, figure=figure, remark=remark, chosen=cautious == found.cautious, patch=patch)


def _validation(cautious: Sequence[Dependence], found: Sequence[Dependence]) -> dict[str, Any]:
    """Return the patch by which validation allows for these of the dependences that were found, and no others."""
    roles: dict[str, str | None] = dict.fromkeys(SPLIT_ROLES.values())
    if len(cautious) in (0, len(found)):
        return {"validation": {"method": "auto" if cautious else "cross-validation"}, "roles": roles}
    (only,) = cautious
    method = "time" if only.is_drift else "group"
    roles[SPLIT_ROLES[method]] = None if only.kind == "twins" else only.column
    return {"validation": {"method": method}, "roles": roles}


def _some_unit(draft: ExamplesDraft, units: np.ndarray) -> np.ndarray:
    """Return the row numbers of the first unit that has several rows."""
    return draft.dataset.row_numbers[draft.rows[units == units[np.argmax(np.bincount(units)[units] > 1)]]]


def _lower(label: str) -> str:
    return label[0].lower() + label[1:]
