"""The platform's file pickers, each starting in the folder that was used last, and its way to open a file."""

import re
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from modelbuilder.gui import preferences

DATA_FILES = (
    "Tables (*.csv *.tsv *.txt *.dat *.gz *.xlsx *.xlsm *.xls *.ods *.parquet *.json *.jsonl *.ndjson "
    "*.db *.sqlite *.sqlite3);;All files (*)"
)
_NOT_IN_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]')  # What Windows forbids. A name can come from a database's table.


def choose_file(parent: QWidget, title: str, filters: str) -> Path | None:
    return _noted(QFileDialog.getOpenFileName(parent, title, str(preferences.last_folder()), filters)[0])


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _noted(QFileDialog.getExistingDirectory(parent, title, str(preferences.last_folder())))


def choose_destination(parent: QWidget, title: str, name: str, filters: str) -> Path | None:
    """The picker itself asks before it lets an existing file be chosen."""
    dialog = QFileDialog(parent, title, str(preferences.last_folder() / _NOT_IN_NAMES.sub("-", name)), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix.lstrip("."))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(chosen.rpartition("*.")[2].rstrip(")")))
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _noted(chosen)


def show(path: Path) -> None:
    """A folder in the file manager, or a file in the program that goes with it."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def _noted(chosen: str) -> Path | None:
    if not chosen:
        return None
    preferences.store().setValue("folder", str(Path(chosen).parent))
    return Path(chosen)
