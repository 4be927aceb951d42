"""Turns the options that add steps into a project's list of them."""

import re
from collections.abc import Mapping
from typing import Any

from modelbuilder.api.join_options import with_joins
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.appending import with_column_names, with_file_appended
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.steps import Compute, DataStep, Filter, RenameClasses


def with_step_options(settings: Settings, given: Mapping[str, list[Any]]) -> Settings:
    """Return the settings as changed by the options whose place is "steps". Each has a list of values."""
    kept = _without(settings.steps, given.get("remove_step", []))
    settings = settings.with_steps(_with_formulas(kept, given.get("compute", []), given.get("filter", [])))
    key = [str(name) for name in given.get("replace_by", [])]
    names = _pairs(given.get("append_column", []), "a column of the appended file", '"COLUMN=ITS_NAME"')
    settings = _with_appended(settings, given.get("append", []), key, names)
    return _with_renamed(with_joins(settings, given), given.get("rename_class", []))


def _pairs(given: list[Any], setting: str, form: str) -> dict[str, str]:
    """Each is "A=B" or a mapping."""
    names = {}
    for each in given:
        for old, new in each.items() if isinstance(each, Mapping) else [str(each).rpartition("=")[::2]]:
            if not (str(old).strip() and str(new).strip()):
                raise SETTING_INVALID.error(value=each, setting=setting, advice=f"Write it as {form}.")
            names[str(old).strip()] = str(new).strip()
    return names


def _with_renamed(settings: Settings, given: list[Any]) -> Settings:
    """The new names make one step, unless the project has that one already."""
    names = _pairs(given, "a class to rename", '"OLD=NEW", such as "invoice=billing"')
    step = RenameClasses(column=settings.label or "", names=names)
    return settings.with_step(step, None) if names and step not in settings.steps else settings


def _with_appended(settings: Settings, sources: list[Source], key: list[str], names: dict[str, str]) -> Settings:
    if key and not sources:
        advice = "Name the file whose rows replace the earlier ones, with --append."
        raise SETTING_INVALID.error(value=", ".join(key), setting="the key to replace rows by", advice=advice)
    if names and not sources:
        advice = "Name the file that has this column, with --append."
        raise SETTING_INVALID.error(value=", ".join(names), setting="a column of the appended file", advice=advice)
    for source in sources:
        settings = with_file_appended(settings, source, key)
        settings = with_column_names(settings, source, names) if names else settings
    return settings


def _without(steps: list[DataStep], unwanted: list[Any]) -> list[DataStep]:
    """Remove steps by a calculated column's name, by their numbers in the saved list, or all."""
    numbered, gone = dict(enumerate(steps, 1)), set[int]()
    for word in (str(each).strip() for each in unwanted):
        named = {number for number, step in numbered.items() if isinstance(step, Compute) and step.makes(word)}
        named = named or {number for number in numbered if word in (str(number), "all")}
        if not named and word != "all":
            advice = f"Give a number from 1 to {len(numbered)}, the name of a calculated column, or all."
            advice = advice if numbered else "There are no steps."
            raise SETTING_INVALID.error(value=word, setting="a step to remove", advice=advice)
        gone |= named
    return [step for number, step in numbered.items() if number not in gone]


def _with_formulas(steps: list[DataStep], computed: list[Any], filters: list[Any]) -> list[DataStep]:
    """A formula takes the place of the one with its name, and a filter that is there already is not repeated."""
    steps = list(steps)
    for name, formula in (pair for each in computed for pair in _names_and_formulas(each)):
        place = next(
            (at for at, step in enumerate(steps) if isinstance(step, Compute) and step.makes(name)), len(steps)
        )
        steps[place : place + 1] = [Compute(name=name, formula=formula)]
    for step in (Filter(formula=str(text).strip()) for text in filters):
        steps += [step] * (step not in steps)
    return steps


def _names_and_formulas(given: Any) -> list[tuple[str, str]]:
    """Take "NAME=FORMULA" or, from Python, a dictionary of formulas by name."""
    pairs = given.items() if isinstance(given, Mapping) else [str(given).partition("=")[::2]]
    found = [(str(name).strip(), str(formula).strip()) for name, formula in pairs]
    if not all(name and formula for name, formula in found):
        advice = 'Write it as "NAME=FORMULA", such as "area=[width] * [depth]".'
        raise SETTING_INVALID.error(value=given, setting="a calculated column", advice=advice)
    return [(name[1:-1] if re.fullmatch(r"\[[^][]+\]", name) else name, formula) for name, formula in found]
