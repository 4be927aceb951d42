"""The step from project format 1 to format 2. It works on plain JSON, which later records cannot change."""

import json
import sqlite3
from typing import Any

_Json = dict[str, Any]


def upgrade(sql: sqlite3.Connection) -> None:
    changes = {"settings": _upgrade_settings, "view": _upgrade_window_state}
    for name, text in sql.execute("SELECT name, json FROM documents").fetchall():
        if name in changes:
            changes[name](document := json.loads(text))
            sql.execute("UPDATE documents SET json = ? WHERE name = ?", (json.dumps(document), name))
    for run_id, text in sql.execute("SELECT id, json FROM runs").fetchall():
        _upgrade_run(run := json.loads(text))
        sql.execute("UPDATE runs SET json = ? WHERE id = ?", (json.dumps(run), run_id))


def _upgrade_run(run: _Json) -> None:
    _upgrade_settings(run["settings"])
    for finding in run["findings"]:
        for fix in finding.get("fixes", ()):
            _move_fields(fix.get("patch") or {})
    if len(run["classes"] or ()) == 2:  # The threshold and the curves were about the second class.
        run |= {"positive": run["classes"][1], "scores_ignore_threshold": run["threshold"] is not None}
        for model in run["models"]:
            model["test_score_at_half"] = model["test_score"]


def _upgrade_settings(settings: _Json) -> None:
    _move_fields(settings)
    for group in ("roles", "sources"):
        settings[group] = {name: value for name, value in settings.get(group, {}).items() if value is not None}
    for choice in settings.get("columns", {}).values():
        if choice.get("merge_values"):  # Format 1 stored this default as if the user had chosen it.
            del choice["merge_values"]


def _upgrade_window_state(view: _Json) -> None:
    for fix in view.get("fixes", ()):
        method = fix["patch"].get("validation", {}).get("method")
        _move_fields(fix["patch"])
        _move_fields(fix["undo"], method)


def _move_fields(settings: _Json, method: str | None = None) -> None:
    """Put the columns with a role under "roles", and the test data under "sources", in settings or a patch of them."""
    validation = settings.get("validation") or {}
    split_role = "time_column" if (method or validation.get("method")) == "time" else "group"
    for holder, old_name, group, new_name in (
        (settings, "label", "roles", "label"),
        (settings.get("training") or {}, "weight_column", "roles", "weight"),
        (validation, "column", "roles", split_role),
        (validation, "test_source", "sources", "test"),
    ):
        if old_name in holder:
            settings.setdefault(group, {})[new_name] = holder.pop(old_name)
