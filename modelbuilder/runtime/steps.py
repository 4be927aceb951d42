"""Makes a model's derived columns for new rows, by the steps that its schema carries as plain data.

Each step has a "kind", the rules of the columns that it "reads", and the names of those that it "makes".
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

from .formula_step import FormulaStep
from .joins.step import JoinStep, OnJoin
from .label_step import LabelStep
from .parsing.cells import ColumnRule, parse_cells
from .step_values import Values

StepFields = Mapping[str, Any]


class InvalidStep(ValueError):
    """A stored step is not one that training could have written."""


class Step(Protocol):
    def run(self, columns: Mapping[str, Values], rows: int) -> Mapping[str, Values]:
        """Return the columns that it makes, given those that it reads."""


# Each is made from a step's fields, and raises ValueError if they are not valid.
_KINDS: dict[str, Callable[[StepFields], Step]] = {"compute": FormulaStep, "join": JoinStep, "labels": LabelStep}


def steps_for(steps: Sequence[StepFields], names: Iterable[str]) -> list[dict[str, Any]]:
    """Return the steps that it takes to make the columns of these names, in order."""
    wanted, needed = set(names), []
    for step in reversed(steps):
        if makes := [name for name in step["makes"] if name in wanted]:
            needed.append({**step, "makes": makes})
            wanted.update(rule["name"] for rule in step["reads"])
    return needed[::-1]


def columns_read(steps: Sequence[StepFields], names: Iterable[str]) -> set[str]:
    """Return the names of all the columns from which these are made, however indirectly."""
    return {rule["name"] for step in steps_for(steps, names) for rule in step["reads"]}


def check_steps(steps: Sequence[StepFields]) -> None:
    """Raise InvalidStep unless each step is valid, and reads nothing that it or a later one makes."""
    try:
        later: set[str] = set()
        for step in reversed(steps):
            _KINDS[step["kind"]](step)
            later.update(step["makes"])
            if later.intersection(ColumnRule.from_dict(rule).name for rule in step["reads"]):
                raise ValueError("a column is read before it is made")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as problem:
        raise InvalidStep("a step that prepares the data is not valid") from problem


def source_columns(columns: Sequence[Mapping[str, Any]], steps: Sequence[StepFields]) -> list[dict[str, Any]]:
    """Return the rules of the columns that a file must have, for the steps to make all of `columns` from them."""
    made = {name for step in steps for name in step["makes"]}
    rules: dict[str, dict[str, Any]] = {}
    for rule in (*columns, *(rule for step in steps for rule in step["reads"])):
        if rule["name"] not in made:
            rules.setdefault(rule["name"], dict(rule))
    return list(rules.values())


class Replay:
    """The steps that some columns need, checked and ready to run."""

    def __init__(self, columns: Sequence[Mapping[str, Any]], steps: Sequence[StepFields]) -> None:
        check_steps(steps)
        steps = steps_for(steps, (rule["name"] for rule in columns))
        self.steps = [_KINDS[step["kind"]](step) for step in steps]
        self.joins = [step for step in self.steps if isinstance(step, JoinStep)]  # Each must be given its table.
        self._reads = [list(map(ColumnRule.from_dict, step["reads"])) for step in steps]
        self.rules = list(map(ColumnRule.from_dict, source_columns(columns, steps)))  # What a file must have.
        self._kinds = {rule.name: rule.kind for rule in self.rules}
        self.derived = [ColumnRule.from_dict(rule) for rule in columns if rule["name"] not in self._kinds]
        from_file = [rule for reads in self._reads for rule in reads if rule.name in self._kinds]
        self.read_as_cells = {rule.name for rule in from_file if not self._is_parsed(rule)}

    def add_derived(
        self, values: Mapping[str, Any], cells: Mapping[str, Sequence[Any]], rows: int, on_join: OnJoin | None = None
    ) -> dict[str, Any]:
        """Return the `values` that were parsed from the `cells` of `rules`, together with the derived ones."""
        made: dict[str, Values] = {}
        for step, reads in zip(self.steps, self._reads, strict=True):
            columns = {rule.name: self._read(rule, made, values, cells) for rule in reads}
            made |= step.run(columns, rows)
            if on_join and rows and isinstance(step, JoinStep):
                on_join(step, columns)
        return {**values, **{rule.name: made[rule.name].parsed(rule) for rule in self.derived}}

    def _read(
        self, rule: ColumnRule, made: Mapping[str, Values], values: Mapping[str, Any], cells: Mapping[str, Any]
    ) -> Values:
        if rule.name in made:
            return Values.of_parsed(rule, made[rule.name].parsed(rule))
        return Values.of_parsed(
            rule, values[rule.name] if self._is_parsed(rule) else parse_cells(rule, cells[rule.name])
        )

    def _is_parsed(self, rule: ColumnRule) -> bool:
        """Return whether a step takes a column as it was parsed, which was by the new file's own conventions."""
        return bool(rule.convention) and rule.kind == self._kinds[rule.name]
