"""The step from project format 1 to format 2. It works on plain JSON, so that changes to the records leave it true."""

import hashlib
import json
import os
import sqlite3
from pathlib import Path
from typing import Any

_Json = dict[str, Any]
# The window's fingerprint of the settings leaves out these, and whatever is None, False or empty.
_DEFAULTS = {"method": "auto", "folds": 5, "holdout_share": 0.2, "test_share": 0, "seed": 0}
_DEFAULTS |= {"merge_values": True, "drop_overlong_rows": True}
_EFFORT = ("seconds", "max_trials", "cores", "memory_limit_mb", "offline")


def upgrade(sql: sqlite3.Connection, folder: Path) -> None:
    documents = {name: json.loads(text) for name, text in sql.execute("SELECT name, json FROM documents")}
    settings, view = documents["settings"], documents.get("view", {})
    was_checked = view.get("done", {}).get("Check") == _fingerprint(settings, folder)
    _forget_mistyped_names(settings, settings["training"])
    _upgrade_settings(settings)
    if was_checked:
        view["done"]["Check"] = _fingerprint(settings, folder)
    for fix in view.get("fixes", ()):
        if "column" in fix["undo"].get("validation", {}):  # Format 1 had one column for both ways of splitting.
            fix["undo"]["roles"] = {"group": None, "time_column": None}
        _upgrade_patch(fix["patch"])
        _upgrade_patch(fix["undo"])
    for name, document in documents.items():
        sql.execute("UPDATE documents SET json = ? WHERE name = ?", (json.dumps(document), name))
    for run_id, text in sql.execute("SELECT id, json FROM runs").fetchall():
        _upgrade_run(run := json.loads(text))
        sql.execute("UPDATE runs SET json = ? WHERE id = ?", (json.dumps(run), run_id))


def _forget_mistyped_names(settings: _Json, training: _Json) -> None:
    """Drop a name that a command had saved, and was about to refuse, when it was interrupted."""
    if settings["scenario"] not in ("regression", "classification", "text-classification"):
        settings["scenario"] = None
    if training["metric"] not in ("rmse", "mae", "r2", "accuracy", "log-loss", "macro-f1", "auc"):
        training["metric"] = None
    if set(training["trainers"] or ()) - {"sdca", "boosting", "network", "encoder"}:
        training["trainers"] = None


def _upgrade_run(run: _Json) -> None:
    _upgrade_settings(run["settings"])
    for finding in run["findings"]:
        for fix in finding["fixes"]:
            _upgrade_patch(fix["patch"] or {})
    if len(run["classes"] or ()) == 2:  # The threshold and the curves were about the second class.
        run |= {"positive": run["classes"][1], "scores_ignore_threshold": run["threshold"] is not None}
        for model in run["models"]:
            model["test_score_at_half"] = model["test_score"]


def _upgrade_settings(settings: _Json) -> None:
    _upgrade_patch(settings)
    settings["options"] = {}
    for group in ("roles", "sources"):
        settings[group] = {name: value for name, value in settings[group].items() if value is not None}


def _upgrade_patch(patch: _Json) -> None:
    """Move the columns that have a role to "roles", and the test data to "sources"."""
    validation, training = patch.get("validation", {}), patch.get("training", {})
    for holder, old_name, group, new_name in (
        (patch, "label", "roles", "label"),
        (training, "weight_column", "roles", "weight"),
        (validation, "column", "roles", "time_column" if validation.get("method") == "time" else "group"),
        (validation, "test_source", "sources", "test"),
    ):
        if old_name in holder:
            patch.setdefault(group, {})[new_name] = holder.pop(old_name)
    if not training:
        patch.pop("training", None)
    for choice in filter(None, patch.get("columns", {}).values()):
        if choice.get("merge_values"):  # Format 1 stored this default as if the user had chosen it.
            choice["merge_values"] = None


def _fingerprint(settings: _Json, folder: Path) -> str:
    """Return the token with which the window marks these settings as checked. It is made alike in both formats."""

    def chosen(fields: _Json) -> _Json:
        kept = {}
        for name, value in fields.items():
            if isinstance(value, dict):
                value = chosen(value) or None
            elif name in ("path", "encoder") and str(value).startswith(("./", "../")):
                value = os.path.normpath(folder / value)
            is_default = value == _DEFAULTS[name] if name in _DEFAULTS else value is False or name in _EFFORT
            if isinstance(value, dict) or not (value is None or is_default):
                kept[name] = value
        return kept

    choices = chosen(settings | {"source": (settings["source"] or {}) | {"path": None}})
    return hashlib.sha256(json.dumps(choices, sort_keys=True).encode()).hexdigest()[:16]
