"""Suggests each column's role, the label and the scenario, for a user who has chosen none."""

import re
from collections.abc import Iterator
from typing import Literal

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.kinds import mean_words
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.source import ColumnChoice, ColumnRole
from modelbuilder.runtime.parsing.numerals import are_whole
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.registry import SCENARIOS

_LABEL_NAMES = (
    re.compile(r"(?i)^(?:labels?|target|class|y|outcome|response)$"),
    re.compile(
        r"(?i)(?:^|[\W_])(?:label|target|category|topic|intent|sentiment|churn(?:ed)?|survived|species|diagnosis|"
        r"fraud|spam|price|fare|sales|value|result|rating)(?:$|[\W_])"
    ),
)
_MOST_NUMBERED_CLASSES = 10
_MOST_OFFERED_CLASSES = 50


def role_of(column: Column, choice: ColumnChoice) -> ColumnRole:
    return choice.role or ("ignore" if column.kind == "id" or column.constant else "input")


def suggest_label(dataset: Dataset) -> Column:
    """Return a column that is named like a label, or else the class that goes with a text, or else the last."""
    usable = [column for column in dataset.columns if column.kind in ("number", "category") and not column.constant]
    joined = {name for join in dataset.joins for name in join.columns}  # These were brought in to predict from.
    usable = [column for column in usable if column.name not in joined] or usable
    names = {column.name.lower() for column in usable}
    for pattern in _LABEL_NAMES:
        named = [each for each in usable if pattern.search(each.name) and not (each.name in "yY" and "z" in names)]
        if named:
            return named[-1]
    categories = [column for column in usable if column.kind == "category"]
    if categories and is_mainly_text([column for column in dataset.columns if column.kind != "id"]):
        return categories[-1]
    return (usable or dataset.columns)[-1]


def suggest_scenario(label: Column, inputs: list[Column]) -> tuple[Scenario, str]:
    """Return the scenario that suits these columns, and a sentence that says why."""
    text = is_mainly_text(inputs)
    if label.value_kind == "number" and not _are_numbered_classes(label, text):
        return scenario_for("number", text), f'"{label.name}" holds numbers on a scale.'
    scenario = scenario_for("category", text)
    because = "and the other columns are mainly text" if scenario.needs_text else "which look like categories"
    return scenario, f'"{label.name}" has {label.distinct:,} different values, {because}.'


def other_fits(dataset: Dataset, label: Column) -> Iterator[tuple[Scenario, str]]:
    """Yield each scenario that a table and this label are enough for, with the reason."""
    kinds = {each.kind for each in dataset.columns if each is not label and each.kind != "id" and not each.constant}
    if label.value_kind == "number" and label.distinct > 2:
        yield scenario_for("number", False), f'"{label.name}" holds numbers, which may be on a scale.'
    if label.kind == "category" or (_are_numbered_classes(label, True) and label.distinct <= _MOST_OFFERED_CLASSES):
        reason = f'Each of the {label.distinct:,} values of "{label.name}" would be a category.'
        if kinds - {"text"}:
            yield scenario_for("category", False), reason
        if "text" in kinds:
            yield scenario_for("category", True), reason


def scenario_for(label_kind: Literal["number", "category"], mainly_text: bool) -> Scenario:
    """Return the first scenario for this kind of label, by preference one that is made for text if the inputs are.

    Only the task of the first scenario is considered: the others need more than a table and a label.
    """
    task = next(iter(SCENARIOS.values())).task
    fitting = [each for each in SCENARIOS.values() if each.task == task and each.label_kind == label_kind]
    return min(fitting, key=lambda scenario: scenario.needs_text != mainly_text)


def scenario_named(name: str) -> Scenario:
    if name not in SCENARIOS:
        raise SETTING_INVALID.error(value=name, setting="a scenario", advice=f"Choose one of: {', '.join(SCENARIOS)}.")
    return SCENARIOS[name]


def is_mainly_text(columns: list[Column]) -> bool:
    texts = [column for column in columns if column.kind == "text"]
    others = len(columns) - len(texts)
    return bool(texts) and (others <= len(texts) or (others <= 5 and any(mean_words(each.raw) >= 7 for each in texts)))


def _are_numbered_classes(label: Column, from_text: bool) -> bool:
    if label.kind != "number":
        return False
    values, counts = label.values_and_counts()
    if label.distinct <= 2:
        return counts.sum() > 2
    most = 200 if from_text else _MOST_NUMBERED_CLASSES
    return label.distinct <= min(most, counts.sum() / 4) and are_whole(values)
