"""The options of the command line and the API, and where each lies in `Settings`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict
from urllib.parse import unquote

from pydantic import ValidationError

from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.passwords import without_password
from modelbuilder.project.settings import SPLIT_ROLES, Settings
from modelbuilder.project.source import Cleaning
from modelbuilder.scenarios.registry import METRICS, SCENARIOS, TRAINERS

Location = str | os.PathLike[str]
Names = str | Iterable[str]


class Options(TypedDict, total=False):
    encoding: str
    delimiter: str
    quote: str
    decimal: str
    date_order: str
    header_row: int
    keep_totals: bool
    sheet: str
    table: str
    query: str
    scenario: str
    text: Names
    ignore: Names
    keep: Names
    keep_apart: Names
    merge_spellings: Names
    as_written: Names
    keep_missing_words: Names
    kind: Mapping[str, str]
    column_decimal: Mapping[str, str]
    column_date_order: Mapping[str, str]
    drop_outliers: Names
    drop_blanks: Names
    drop_duplicates: bool
    drop_conflicts: bool
    drop_rare_classes: bool
    drop_overlong_rows: bool
    validation: str
    group: str
    time_column: str
    folds: int
    holdout_share: float
    test_share: float
    time: float
    trainers: Names
    metric: str
    seed: int
    max_trials: int
    cores: int
    memory_limit: int
    weight: str
    balance_classes: bool
    encoder: Location
    offline: bool


OPTION_NAMES = {*Options.__annotations__, "label", "test"}
_DIALECT = ("encoding", "delimiter", "quote", "decimal", "date_order", "header_row")
_PLACES: dict[str, tuple[str, ...]] = {
    **{name: ("source", name) for name in (*_DIALECT, "keep_totals", "sheet", "table", "query")},
    **{name: ("validation", name) for name in ("folds", "holdout_share", "test_share")},
    **{name: ("training", name) for name in ("metric", "seed", "max_trials", "cores", "balance_classes", "offline")},
    **{name: ("cleaning", name) for name in Cleaning.model_fields},
    "label": ("roles", "label"),
    "scenario": ("scenario",),
    "validation": ("validation", "method"),
    "time": ("training", "seconds"),
    "trainers": ("training", "trainers"),
    "memory_limit": ("training", "memory_limit_mb"),
    "weight": ("roles", "weight"),
    "encoder": ("training", "encoder"),
}
_COLUMN_CHOICES: dict[str, dict[str, Any]] = {
    "text": {"kind": "text", "role": "input"},
    "keep": {"role": "input"},
    "ignore": {"role": "ignore"},
    "keep_apart": {"merge_values": False},
    "merge_spellings": {"merge_values": True},
    **{name: {name: True} for name in ("as_written", "keep_missing_words", "drop_outliers", "drop_blanks")},
}
_COLUMN_VALUES = {"kind": "kind", "column_decimal": "decimal", "column_date_order": "date_order"}
_SPLIT_COLUMNS = {"group": "group", "time_column": "time"}
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
# A password runs to the last "@", unless that is part of a password that is given as an option.
_PASSWORD = r"(?P<password>(?:(?![?&;](?i:\w*(?:password|passwd|pwd))=).)*)"
_URL = re.compile(rf"(?P<start>[a-z][\w+]+://)(?:(?P<user>[^:/]*):{_PASSWORD}(?=@))?(?P<rest>.*)", re.DOTALL)


def absolute(path: Location) -> Path:
    """A database's address that is given in place of a path will be quoted as not found, so it loses its password."""
    name = without_password(os.fspath(path))
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (pathlib raises on Excel's "~$book.xlsx")


def password_in(data: Location) -> str | None:
    url = _URL.fullmatch(os.fspath(data))
    return unquote(url["password"]) if url and url["password"] else None


def settings_from(options: Mapping[str, Any], data: Location | None = None, base: Settings | None = None) -> Settings:
    """`base` with the options that are not None. Raises setting-invalid."""
    if unknown := options.keys() - OPTION_NAMES:
        raise TypeError(f"unknown option {min(unknown)!r}")
    given = _normalised({name: value for name, value in options.items() if value is not None})
    settings = base or Settings()
    try:
        for patch in _patches(given, data):
            settings = settings.patched(patch)
    except ValidationError as error:
        fault = error.errors()[0]
        option = next((name for name, place in _PLACES.items() if place == fault["loc"]), str(fault["loc"][-1]))
        advice = fault["msg"].replace("Input should", "It must") + "."
        raise SETTING_INVALID.error(value=fault["input"], setting=_in_words(option), advice=advice) from None
    return settings


def columns_named(options: Mapping[str, Any]) -> list[str]:
    """The columns about which the options make a choice."""
    return list(settings_from({name: options.get(name) for name in (*_COLUMN_CHOICES, *_COLUMN_VALUES)}).columns)


def options_for(patch: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """The options that do what a fix's patch does. Empty if some part of it has no option."""
    found: list[tuple[str | None, Any]] = []
    for place, value in _leaves(patch):
        match place:
            case ("columns", column, field) if value and field in _COLUMN_VALUES.values():
                found.append((_key_of(_COLUMN_VALUES, field), f"{column}={value}"))
            case ("columns", column, field):
                found.append((_key_of(_COLUMN_CHOICES, {field: value}), column))
            case ("roles", role) if role in _SPLIT_COLUMNS:
                found += [(role, value)] if value else []
            case ("validation", "method") if patch.get("roles", {}).get(SPLIT_ROLES.get(value)):
                pass
            case _:
                found.append((None if value is None else _key_of(_PLACES, place), value))
    options = [(name, value) for name, value in found if name]
    return options if len(options) == len(found) else []


def _normalised(given: dict[str, Any]) -> dict[str, Any]:
    for name in _COLUMN_CHOICES.keys() & given.keys():
        given[name] = [given[name]] if isinstance(given[name], str) else [str(column) for column in given[name]]
    if "label" in given:
        given["label"] = str(given["label"])  # A DataFrame's columns may be numbers.
    if "delimiter" in given:
        given["delimiter"] = _DELIMITER_NAMES.get(given["delimiter"], given["delimiter"])
    if "encoder" in given:
        encoder = os.fspath(given["encoder"])
        given["encoder"] = str(absolute(encoder)) if absolute(encoder).is_dir() else encoder
    if "trainers" in given:
        named = given["trainers"].split(",") if isinstance(given["trainers"], str) else given["trainers"]
        given["trainers"] = list(dict.fromkeys(name.strip() for name in named))
        for name in given["trainers"] or [""]:
            _require_among(TRAINERS, name, "a trainer")
    for name, choices in (("scenario", SCENARIOS), ("metric", METRICS)):
        if name in given:
            _require_among(choices, given[name], _in_words(name))
    for column in set(given.get("ignore", ())) & {*given.get("keep", ()), *given.get("text", ())}:
        raise SETTING_INVALID.error(value=column, setting="an input while it is ignored", advice="Name it only once.")
    if _SPLIT_COLUMNS.keys() <= given.keys():
        advice = "Rows are split by group or by time, not by both."
        raise SETTING_INVALID.error(value=given["time_column"], setting="the time column", advice=advice)
    return given


def _patches(given: dict[str, Any], data: Location | None) -> Iterator[dict[str, Any]]:
    if data is not None:
        yield {"source": _source(data)}
    for name, value in given.items():
        if name in _COLUMN_CHOICES:
            yield {"columns": dict.fromkeys(value, _COLUMN_CHOICES[name])}
        elif name in _SPLIT_COLUMNS:
            yield {
                "validation": {"method": _SPLIT_COLUMNS[name]},
                "roles": dict.fromkeys(_SPLIT_COLUMNS) | {name: value},
            }
        elif name in _COLUMN_VALUES:
            yield {"columns": {str(column): {_COLUMN_VALUES[name]: each} for column, each in dict(value).items()}}
        elif name == "test":
            alike = data is not None and Path(data).suffix == Path(value).suffix
            dialect = {option: given.get(option) for option in _DIALECT if alike}
            yield {"sources": {"test": {"path": str(absolute(value)), **dialect}}}
        else:
            for key in reversed(_PLACES[name]):
                value = {key: value}
            yield value


def _source(data: Location) -> dict[str, str]:
    if url := _URL.fullmatch(os.fspath(data)):
        return {"database": url["start"] + (url["user"] or "") + url["rest"]}
    return {"path": str(absolute(data))}


def _require_among(choices: Iterable[str], value: str, setting: str) -> None:
    if value not in choices:
        raise SETTING_INVALID.error(value=value, setting=setting, advice=f"Choose one of: {', '.join(choices)}.")


def _in_words(option: str) -> str:
    return f"the {option.replace('_', ' ')}"


def _key_of(table: Mapping[str, Any], value: Any) -> str | None:
    return next((key for key, each in table.items() if each == value), None)


def _leaves(tree: Mapping[str, Any], place: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, (*place, key))
        else:
            yield (*place, key), value
