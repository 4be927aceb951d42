"""What the window remembers between projects: its size, the theme, recent projects and the last folder."""

import json
from pathlib import Path

from PySide6.QtCore import QSettings

from modelbuilder.gui.theme import Mode
from modelbuilder.locations import user_folder

_RECENT_KEPT = 8


def store() -> QSettings:
    return QSettings(str(user_folder("window") / "preferences.ini"), QSettings.Format.IniFormat)


def theme_mode() -> Mode:
    chosen = store().value("theme")
    return "light" if chosen == "light" else "dark" if chosen == "dark" else "system"


def last_folder() -> Path:
    return Path(str(store().value("folder", str(Path.home()))))


def recent_projects() -> list[Path]:
    try:
        return [Path(path) for path in json.loads(str(store().value("recent", "[]")))]
    except (ValueError, TypeError):
        return []


def note_recent(project: Path, exists: bool = True) -> None:
    """Put the project first among the recent ones or, if it no longer exists, take it off the list."""
    projects = ([project] if exists else []) + [path for path in recent_projects() if path != project]
    store().setValue("recent", json.dumps([str(path) for path in projects[:_RECENT_KEPT]]))
