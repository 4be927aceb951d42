"""Imports the settings of an ML.NET Model Builder `.mbconfig` file.

Its versions are told apart by the fields that are present. Nothing in it is trusted to have the type it should.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.diagnostics.catalogue.projects import MBCONFIG_NOT_IMPORTED, MBCONFIG_UNREADABLE
from modelbuilder.project.data_links import path_availability
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.scenarios.registry import SCENARIOS

_MAX_BYTES = 50_000_000
_MAX_SECONDS = 7 * 24 * 3600  # Deep learning jobs state 2,147,483,647, for "no limit".
_SCENARIOS = {"Regression": "regression", "Classification": "classification", "TextClassification": "classification"}
_SIMILARITY = _SCENARIOS["SentenceSimilarity"] = "sentence-similarity"
_SENTENCES = ("SourceSentence", "ComparisonSentence")  # Each is both an option and a purpose.
_FORECASTING = "forecasting"  # It is told by the type of its training option.
_RECOMMENDATION = "recommendation"
_ID_ROLES = {"user": ("UserIdColumn", "User"), "item": ("ItemIdColumn", "Item")}  # The option, and the purpose.
_METRICS = {
    "rsquared": "r2",
    "rootmeansquarederror": "rmse",
    "meansquarederror": "rmse",
    "meanabsoluteerror": "mae",
    "accuracy": "accuracy",
    "microaccuracy": "accuracy",
    "logloss": "log-loss",
    "areaunderroccurve": "auc",
}
_TRAINERS = {"sdca": "sdca", "lbfgs": "sdca", "lgbm": "boosting", "lightgbm": "boosting", "fast": "boosting"}
_NO_COUNTERPART = {
    "Tuner": "Model Builder plans its own search",
    "Subsampling": "Model Builder samples rows only when time or memory needs it",
    "UseDefaultIndex": "a forecast here needs a column of dates",
    "Epoch": "training is given time here, not a number of passes",
    "KeepDiacritics": "text features here always keep accents",
    "KeepPunctuations": "text features here always keep punctuation",
}
_FORMAT_FIELDS = {"Delimiter": ("delimiter", "delimiter"), "DecimalMarker": ("decimal", "decimal mark")}


class Mbconfig:
    """An `.mbconfig` file that has been read, and notes on whatever of it has no counterpart here."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[Diagnostic] = []
        self._root = _read(path)
        self._data = _field(self._root, "DataSource", dict) or {}
        self._options = _field(self._root, "TrainingOption", dict) or {}
        self._columns = [each for each in _objects(self._data, "ColumnProperties") if _field(each, "ColumnName", str)]
        named = _field(self._root, "Scenario", str) or _field(self._root.get("Scenario"), "ScenarioType", str)
        forecasts = self._options.get("Type") == "ForecastingTrainingOption"
        recommends = named == "Recommendation" or self._options.get("Type") == "RecommendationTrainingOption"
        if not (forecasts or recommends) and named not in _SCENARIOS:
            reason = f'there is no scenario like "{named}" here' if named else "it names no scenario"
            raise MBCONFIG_UNREADABLE.error(path=path, reason=reason)
        self._scenario = _FORECASTING if forecasts else _RECOMMENDATION if recommends else _SCENARIOS[named]

    def source(self) -> Source | None:
        """Find the data. Its path is often another machine's, so its last parts are also tried near the file."""
        written = PureWindowsPath(_field(self._data, "FilePath", str) or _field(self._data, "FileName", str) or "")
        kind = _field(self._data, "Type", str) or _field(self._data, "DataSourceType", str) or "TabularFile"
        if kind != "TabularFile" or not written.name or "\0" in str(written):
            self._note("The data source", "it names no table file, so choose the data again")
            return None
        folder = self.path.absolute().parent
        parts = written.parts[1:] if written.anchor else written.parts
        tails = [base.joinpath(*parts[-count:]) for base in (folder, folder.parent) for count in (1, 2, 3)]
        places = [folder / written.as_posix(), *tails]
        present = (place for place in places if path_availability(place, folder) == "present")
        found = next(present, folder / written.name)
        return Source(path=str(found), header_row=0 if self._data.get("HasHeader") is False else None)

    def settings(self, source: Source | None, kinds: Mapping[str, str] | None) -> Settings:
        """Return the settings. `kinds` gives the data's columns in order, as we read them, if the data is at hand."""
        names = self._column_names(kinds)
        marked_as_label = (each["ColumnName"] for each in self._columns if each.get("ColumnPurpose") == "Label")
        label = _field(self._options, "LabelColumn", str) or next(marked_as_label, None)
        choices: dict[str, dict[str, str]] = {}
        for column in self._columns:
            name = names.get(column["ColumnName"])
            if name is None:
                self._note(f'The column "{column["ColumnName"]}"', "the data has no such column")
            elif column["ColumnName"] != label and (choice := self._choice(column, (kinds or {}).get(name))):
                choices[name] = choice
        scenario = self._scenario
        if scenario == "classification" and any(choice.get("kind") == "text" for choice in choices.values()):
            scenario = "text-classification"
        for name, why in _NO_COUNTERPART.items():
            if self._options.get(name) or name in self._data:
                self._note(f"The setting {name}", why)
        self._note("The trained model", "the file holds no weights, so train again")
        training: dict[str, Any] = {"seconds": self._seconds(), "metric": self._metric(scenario)}
        roles = {"label": names[label]} if label in names else {}
        fields = {"source": source, "roles": roles, "scenario": scenario, "training": training}
        if scenario == _FORECASTING:  # ML.NET forecasts from the label alone, so its other columns say nothing.
            time = _field(self._options, "TimeColumn", str)
            roles |= {"time_column": names[time]} if time in names else {}
            return Settings.model_validate(fields | {"options": self._horizon()})
        if scenario == _RECOMMENDATION:
            roles |= {role: names[name] for role, name in self._id_columns().items() if name in names}
            if self._options.get("ValidationOption"):
                self._note("The way of validating", "some of each user's items are hidden instead, or the latest")
            return Settings.model_validate(fields)
        if scenario == _SIMILARITY:
            marked = {_field(each, "ColumnPurpose", str): each["ColumnName"] for each in self._columns}
            texts = [_field(self._options, each, str) or marked.get(each) for each in _SENTENCES]
            named = {"text": [names[each] for each in texts if each in names]}
            return Settings.model_validate(fields | {"roles": roles | named, "validation": self._validation()})
        training["trainers"] = self._trainers()
        return Settings.model_validate(fields | {"columns": choices, "validation": self._validation()})

    def compare_format(self, detected: Mapping[str, Any]) -> None:
        """Note where the stated format differs from the detected one. It is often wrong, so ours holds."""
        for field, (name, title) in _FORMAT_FIELDS.items():
            stated, actual = _field(self._data, field, str), detected.get(name)
            if stated and actual and stated not in (actual, "\0"):
                self._note(f"The {title} {json.dumps(stated)}", f"the data uses {json.dumps(actual)}")

    def earlier_result(self) -> dict[str, Any] | None:
        """Return the score of the file's best trial. Only errors and losses are better when lower."""
        history = _field(self._root, "RunHistory", dict) or {}
        trials = [trial for trial in _objects(history, "Trials") if _number(trial, "Score") is not None]
        metric = _field(history, "MetricName", str) or "score"
        pick = min if metric.endswith(("Error", "Loss")) else max
        if not (best := pick(trials, key=lambda trial: trial["Score"], default=None)):
            return None
        trainer = _field(best, "TrainerName", str)
        return {"file": self.path.name, "metric": metric, "score": best["Score"], "trainer": trainer}

    def _column_names(self, kinds: Mapping[str, str] | None) -> dict[str, str]:
        """Map the file's column names to ours. They are in order, and are col0, col1... where there is no header."""
        theirs = [column["ColumnName"] for column in self._columns]
        if kinds is None:
            headerless = self._data.get("HasHeader") is False
            return {name: f"column {place}" if headerless else name for place, name in enumerate(theirs, start=1)}
        by_place = zip(theirs, kinds, strict=True) if len(theirs) == len(kinds) else ()
        return {their: our for their, our in by_place if our not in theirs} | {name: name for name in kinds}

    def _choice(self, column: dict[str, Any], detected: str | None) -> dict[str, str]:
        if column.get("ColumnPurpose") == "Text" or column["ColumnName"] == self._options.get("TextColumn"):
            return {"kind": "text", "role": "input"}
        if column.get("ColumnPurpose") == "Ignore":
            return {"role": "ignore"}
        if column.get("IsCategorical") is True:
            return {"kind": "category"}
        # ML.NET also calls a column a string if it cannot read its numbers or dates.
        is_text = column.get("ColumnDataFormat") == "String" and detected not in ("number", "date")
        return {"kind": "text"} if is_text else {}

    def _seconds(self) -> float | None:
        seconds = _number(self._options, "TrainingTime") or _number(self._root, "TrainingTime")
        if seconds and not 0 < seconds <= _MAX_SECONDS:
            self._note("The training time", "it is not a usable limit")
            return None
        return seconds or None

    def _id_columns(self) -> dict[str, str]:
        """Return the columns of the users and the items. One that the file does not name is suggested later."""
        marked = {_field(each, "ColumnPurpose", str): each["ColumnName"] for each in self._columns}
        return {
            role: _field(self._options, option, str) or marked.get(purpose, "")
            for role, (option, purpose) in _ID_ROLES.items()
        }

    def _horizon(self) -> dict[str, int]:
        horizon, most = _number(self._options, "Horizon"), SCENARIOS[_FORECASTING].setting_options["horizon"].maximum
        if horizon in range(1, int(most or 0) + 1):
            return {"horizon": int(horizon or 0)}
        if horizon is not None:
            self._note("The horizon", "it is not a usable number of periods")
        return {}

    def _metric(self, scenario: str) -> str | None:
        wanted = _field(self._options, "OptimizeMetric", str)
        metric = _METRICS.get((wanted or "").lower())
        if metric in SCENARIOS[scenario].metric_names:
            return metric
        if wanted:
            self._note(f'The metric "{wanted}"', "it is not offered for this scenario")
        return None

    def _trainers(self) -> list[str] | None:
        """Return None, for all trainers, unless the user had allowed only linear models or only trees."""
        families = set()
        for name in map(str, _field(self._options, "AvailableTrainers", list) or ()):
            if family := next((ours for start, ours in _TRAINERS.items() if name.lower().startswith(start)), None):
                families.add(family)
            else:
                self._note(f'The trainer "{name}"', "Model Builder has none like it")
        return list(families) if len(families) == 1 else None

    def _validation(self) -> dict[str, Any]:
        option = _field(self._options, "ValidationOption", dict) or {}
        folds, share = _number(option, "NumberOfFolds"), _number(option, "SplitRatio")
        if folds in range(2, 21):
            return {"method": "cross-validation", "folds": folds}
        if share and 0 < share < 1:
            return {"method": "holdout", "holdout_share": share}
        if option:
            self._note("The way of validating", "Model Builder has none like it")
        return {}

    def _note(self, what: str, why: str) -> None:
        self.notes.append(MBCONFIG_NOT_IMPORTED(what=what, why=why))


def _read(path: Path) -> dict[str, Any]:
    try:
        if not path.is_file():
            raise FILE_NOT_FOUND.error(path=path)
        root = json.loads(path.read_bytes()) if path.stat().st_size <= _MAX_BYTES else None
    except OSError as error:
        raise MBCONFIG_UNREADABLE.error(path=path, reason=(error.strerror or "").lower()) from error
    except (ValueError, RecursionError) as error:
        raise MBCONFIG_UNREADABLE.error(path=path, reason="it is not valid JSON") from error
    if not isinstance(root, dict):
        raise MBCONFIG_UNREADABLE.error(path=path, reason="it is not an ML.NET training configuration")
    return root


def _field(parent: Any, name: str, wanted: Any) -> Any:
    value = parent.get(name) if isinstance(parent, dict) else None
    return value if isinstance(value, wanted) else None


def _number(parent: dict[str, Any], name: str) -> float | None:
    value = _field(parent, name, int | float)
    return value if value is not None and abs(value) < math.inf else None


def _objects(parent: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return [each for each in _field(parent, name, list) or () if isinstance(each, dict)]
