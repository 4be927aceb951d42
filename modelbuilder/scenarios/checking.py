"""Checks the values that are given to options. Unlike the declarations, this module loads pydantic."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.registry import SCENARIOS


def checked_options(scenario: Scenario, declared: Iterable[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the value or the default of each declared option. Raise setting-invalid for what does not fit."""
    values = {option.name: checked_value(option, given.get(option.name)) for option in declared}
    refuse_other_options(scenario, (name for name in given.keys() - values.keys() if given[name] is not None))
    return values


def checked_value(option: Option, value: Any) -> Any:
    if value is None and not option.required:
        return option.default
    limits = Field(ge=option.minimum, le=option.maximum)
    kind: Any = Literal[tuple(option.choices)] if option.choices else Annotated[option.type, limits]
    adapter = TypeAdapter(list[kind] if option.repeats else kind, config=ConfigDict(allow_inf_nan=False))
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        raise invalid_value(option.name, error) from None


def refuse_other_options(scenario: Scenario, names: Iterable[str]) -> None:
    """Raise setting-invalid for options that the scenario does not have, unless it ignores them."""
    if name := min(set(names) - set(scenario.ignores), default=None):
        takers = [each.name for each in SCENARIOS.values() if each.takes(name) and each is not scenario]
        advice = f"It goes with the scenario {' or '.join(takers)}." if takers else "Leave it out."
        setting = f"an option of {scenario.name}"
        raise SETTING_INVALID.error(value=name.replace("_", "-"), setting=setting, advice=advice)


def require_among(choices: Collection[str], value: str, setting: str) -> None:
    if value not in choices:
        raise SETTING_INVALID.error(value=value, setting=setting, advice=f"Choose one of: {', '.join(choices)}.")


def invalid_value(option: str, error: ValidationError) -> Error:
    fault = error.errors()[0]
    advice = fault["msg"].replace("Input should", "It must") + "."
    return SETTING_INVALID.error(value=fault["input"], setting=f"the {option.replace('_', ' ')}", advice=advice)
