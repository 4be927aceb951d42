"""Refuses the rules of direction that cannot apply, and leaves out the inputs that could break the others."""

from modelbuilder.data.interpreting.findings import column_fix
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.diagnostics import Fix
from modelbuilder.diagnostics.catalogue import directions
from modelbuilder.runtime.steps import columns_read


def remove_rule(column: str) -> Fix:
    return column_fix("Remove the rule", column, direction=None)


def leave_out_rule_breakers(draft: ExamplesDraft) -> None:
    ruled = {name for name, choice in draft.dataset.choices.items() if choice.direction}
    for column in list(draft.inputs) if ruled else ():
        if source := min(ruled & columns_read(draft.dataset.steps, [column.name]), default=None):
            draft.inputs.remove(column)
            draft.add(directions.DERIVED_LEFT_OUT, column=column.name, source=source, fixes=[remove_rule(source)])


def refuse_unfit_rules(draft: ExamplesDraft) -> None:
    inputs = {column.name: column for column in draft.inputs}
    for name in (name for name, choice in draft.dataset.choices.items() if choice.direction):
        fixes = [remove_rule(name)]
        if draft.classes and len(draft.classes) > 2:
            raise directions.TOO_MANY_CLASSES.error(column=name, classes=len(draft.classes), fixes=fixes)
        if name not in inputs:
            raise directions.NOT_AN_INPUT.error(column=name, fixes=fixes)
        if not inputs[name].is_ordered:
            kind = "text" if inputs[name].kind == "text" else "categories"
            raise directions.NOT_ORDERED.error(column=name, kind=kind, fixes=fixes)
