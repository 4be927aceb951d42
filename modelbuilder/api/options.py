"""Turns the options of the command line and the API into `Settings`, and a patch of the settings back into options."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from modelbuilder.api.join_options import place_and_sheet
from modelbuilder.api.step_options import with_step_options
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.passwords import split_address, without_password
from modelbuilder.project.path_problems import full_path
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.checking import checked_value, invalid_value, refuse_other_options, require_among
from modelbuilder.scenarios.options import COPY_TO, DIALECT, READING, SHARED, SPLIT_ROLES, Option
from modelbuilder.scenarios.registry import (
    METRICS,
    SCENARIOS,
    TRAINERS,
    named_or_implied,
    options_of,
    scenario_or_default,
)

Location = str | os.PathLike[str]

_SPLIT_METHODS = {role: method for method, role in SPLIT_ROLES.items()}
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


def absolute(path: Location) -> Path:
    """Return the full path. A database's address loses its password, since it will be quoted as not found."""
    name = without_password(os.fspath(path))
    return full_path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises on Excel's "~$book.xlsx")


def settings_from(options: Mapping[str, Any], data: Location | None = None, base: Settings | None = None) -> Settings:
    """Return `base` as changed by the options that are not None. Raise setting-invalid if one does not fit."""
    if unknown := options.keys() - options_of("train").keys():
        raise TypeError(f"unknown option {min(unknown)!r}")
    settings = base or Settings()
    if not settings.scenario:
        label = settings.label if options.get("label") is None else options["label"]
        options = {**options, "scenario": named_or_implied({**options, "label": label}, data)}
    given = {name: value for name, value in options.items() if value is not None}
    scenario = _scenario(given.get("scenario", settings.scenario))
    declared = scenario.setting_options
    refuse_other_options(scenario, given.keys() - declared.keys())
    given = {name: _normalised(declared[name], value) for name, value in given.items() if name in declared}
    for column in set(given.get("ignore", ())) & {*given.get("keep", ()), *given.get("text", ())}:
        raise SETTING_INVALID.error(value=column, setting="an input while it is ignored", advice="Name it only once.")
    for column in set(given.get("increasing", ())) & set(given.get("decreasing", ())):
        raise SETTING_INVALID.error(value=column, setting="both increasing and decreasing", advice="Name it only once.")
    if _SPLIT_METHODS.keys() <= given.keys() and scenario.takes("validation"):
        advice = "Rows are split by group or by time, not by both."
        raise SETTING_INVALID.error(value=given["time_column"], setting="the time column", advice=advice)
    appended = _appended_sources(given, data, settings)
    steps = {name: given.pop(name) for name in list(given) if declared[name].place == "steps"}
    try:
        for patch in _patches(settings, scenario, given, data):
            settings = settings.patched(patch)
        settings = with_step_options(settings, steps | {"append": list(map(Source.model_validate, appended))})
    except ValidationError as error:
        path = [str(key) for key in error.errors()[0]["loc"]]
        name = next((name for name, option in declared.items() if option.path.split(".") == path), path[-1])
        raise invalid_value(name, error) from None
    return settings


def missing_options(options: Mapping[str, Any], data: object = None) -> list[Option]:
    """Return the roles and options that the scenario needs for new data, and that are not given."""
    name = named_or_implied(options, data)
    declared = scenario_or_default(name if name in SCENARIOS else None).setting_options
    return [option for option in declared.values() if option.required and options.get(option.name) is None]


def take_job_options(command: str, options: dict[str, Any]) -> dict[str, Any]:
    """Remove the keywords that go straight to the command's job, and return those that have a value."""
    taken = {}
    for name, option in options_of(command, for_job=True).items():
        if (value := options.pop(name, None)) is None:
            continue
        if name == COPY_TO.name:
            value = str(absolute(value))
        if option.type is str:
            value = [*map(_as_text, _as_list(value))] if option.repeats else _as_text(value)
        taken[name] = checked_value(option, value)
    return taken


def _as_text(value: Any) -> str:
    """A class may be given as a frame holds it: 1, or True."""
    if isinstance(value, str):
        return value
    from modelbuilder.runtime.parsing.cells import cell_text  # Late, since it loads numpy.

    return cell_text(value)


def columns_named(options: Mapping[str, Any]) -> list[str]:
    """Return the columns about which the options make a choice."""
    choices = {name: options.get(name) for name, option in SHARED.items() if option.place.startswith("columns")}
    return list(settings_from(choices).columns)


def options_for(patch: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Return the options that do what a fix's patch does, or none if some part of it has no option."""
    declared = [*options_of("train").values(), *(role.option for each in SCENARIOS.values() for role in each.roles)]
    by_path = {option.path: option for option in declared if option.place != "steps"}
    found: list[tuple[str, Any]] = []
    option: Option | None
    for path, value in _leaves(patch):
        match path:
            case ("columns", column, field) if value and f"columns.*.{field}" in by_path:
                option, value = by_path[f"columns.*.{field}"], f"{column}={value}"
            case ("columns", column, field):
                option, value = next((each for each in declared if each.column_choice == {field: value}), None), column
            case ("roles", role) if role in _SPLIT_METHODS and not value:
                continue
            case ("validation", "method") if patch.get("roles", {}).get(SPLIT_ROLES.get(value)):
                continue  # Naming the column chooses the method.
            case _:
                option = by_path.get(".".join(path))
        if option is None or value is None:
            return []
        found += [(option.name, each) for each in (_as_list(value) if option.repeats else [value])]
    return found


def _appended_sources(given: dict[str, Any], data: Location | None, base: Settings) -> list[dict[str, Any]]:
    """Return the fields of each appended file. With no other data named, the reading options are taken for these."""
    places = [place_and_sheet(each) for each in given.get("append", ())]
    own = bool(places and data is None and base.source)
    reading = {each.name: given.pop(each.name) for each in READING if each.name in given} if own else {}
    dialect = {each.name: given[each.name] for each in DIALECT if each.name in given}
    return [
        {"path": str(absolute(path)), "sheet": sheet, **reading}
        | (dialect if Path(data or "").suffix == Path(path).suffix else {})
        for path, sheet in places
    ]


def _scenario(name: str | None) -> Scenario:
    if name is not None:
        require_among(SCENARIOS, name, "the scenario")
    return scenario_or_default(name)


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _normalised(option: Option, value: Any) -> Any:
    """Return the value as the settings hold it. A DataFrame's columns may be numbers, so names are made text."""
    if option.takes_pairs:
        return {str(column): each for column, each in dict(value).items()}
    if option.place == "steps":
        return [value] if isinstance(value, Mapping | os.PathLike) else _as_list(value)
    if option.column_choice:
        return [str(column) for column in _as_list(value)]
    if option.path.startswith("roles."):
        columns = [str(column) for column in _as_list(value)]
        if not option.repeats and len(columns) != 1:
            setting = f"the {option.name.replace('_', ' ')}"
            raise SETTING_INVALID.error(value=", ".join(columns), setting=setting, advice="Name one column.")
        return columns if option.repeats else columns[0]
    if option.path.startswith("options."):
        return checked_value(option, _as_list(value) if option.repeats else value)
    match option.name:
        case "delimiter":
            return _DELIMITER_NAMES.get(value, value)
        case "encoder" | "forecaster" | "backbone":
            return str(absolute(value)) if os.path.isdir(os.path.expanduser(value)) else os.fspath(value)  # noqa: PTH111, PTH112
        case "metric":
            require_among(METRICS, value, "the metric")
        case "trainers":
            value = list(dict.fromkeys(map(str.strip, value.split(",") if isinstance(value, str) else value)))
            for name in value or [""]:
                require_among(TRAINERS, name, "a trainer")
    return value


def _patches(base: Settings, scenario: Scenario, given: dict[str, Any], data: Location | None) -> Iterator[Any]:
    declared = scenario.setting_options
    if "scenario" in given:  # What only the project's earlier scenario had is forgotten.
        for section, names in (("roles", base.roles), ("options", base.options), ("sources", base.sources)):
            yield {section: dict.fromkeys(name for name in names if name not in (*declared, *base.step_tables))}
    if data is not None:
        address, _ = split_address(os.fspath(data))
        yield {"source": {"database": address} if address else {"path": str(absolute(data))}}
    for name, value in given.items():
        option = declared[name]
        path = option.path.split(".")
        if name in _SPLIT_METHODS and scenario.takes("validation"):
            yield {"validation": {"method": _SPLIT_METHODS[name]}, "roles": dict.fromkeys(_SPLIT_METHODS)}
        if option.column_choice:
            value = dict.fromkeys(value, option.column_choice)
        elif option.takes_pairs:
            path, value = ["columns"], {column: {path[-1]: each} for column, each in value.items()}
        elif path[0] == "sources":
            alike = data is not None and Path(data).suffix == Path(value).suffix
            value = {"path": str(absolute(value)), **{each.name: given.get(each.name) for each in DIALECT if alike}}
        for key in reversed(path):
            value = {key: value}
        yield value


def _leaves(tree: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), value
