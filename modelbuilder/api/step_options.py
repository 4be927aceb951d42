"""Turns the options that add steps into a project's list of them."""

from collections.abc import Mapping
from typing import Any

from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.settings import Settings
from modelbuilder.project.steps import Compute, DataStep, Filter


def with_step_options(settings: Settings, given: Mapping[str, list[Any]]) -> Settings:
    """Return the settings as changed by the options whose place is "steps". Each has a list of values."""
    settings = _with_formulas(settings, given.get("compute", []), given.get("filter", []))
    return settings


def _with_formulas(settings: Settings, computed: list[str], filters: list[str]) -> Settings:
    """A formula takes the place of the one with its name, and a filter that is there already is not repeated."""
    steps: list[DataStep] = list(settings.steps)
    for text in computed:
        name, equals, formula = (part.strip() for part in str(text).partition("="))
        if not (name and equals):
            advice = 'Write it as "NAME=FORMULA", such as "area=[width] * [depth]".'
            raise SETTING_INVALID.error(value=text, setting="a calculated column", advice=advice)
        place = next(
            (at for at, step in enumerate(steps) if isinstance(step, Compute) and step.makes(name)), len(steps)
        )
        steps[place : place + 1] = [Compute(name=name, formula=formula)]
    for step in (Filter(formula=str(text).strip()) for text in filters):
        steps += [step] * (step not in steps)
    return settings.with_steps(steps)
