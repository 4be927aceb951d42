"""The platform's file pickers, each starting in the folder that was used last."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from modelbuilder.gui import preferences

DATA_FILES = (
    "Tables (*.csv *.tsv *.txt *.dat *.gz *.xlsx *.xlsm *.xls *.ods *.parquet *.json *.jsonl *.ndjson "
    "*.db *.sqlite *.sqlite3);;All files (*)"
)


def choose_file(parent: QWidget, title: str, filters: str) -> Path | None:
    return _noted(QFileDialog.getOpenFileName(parent, title, str(preferences.last_folder()), filters)[0])


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _noted(QFileDialog.getExistingDirectory(parent, title, str(preferences.last_folder())))


def choose_destination(parent: QWidget, title: str, name: str, filters: str) -> Path | None:
    """The picker itself asks before it lets an existing file be chosen."""
    dialog = QFileDialog(parent, title, str(preferences.last_folder() / name), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix.lstrip("."))
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _noted(chosen)


def _noted(chosen: str) -> Path | None:
    if not chosen:
        return None
    preferences.store().setValue("folder", str(Path(chosen).parent))
    return Path(chosen)
