"""The platform's file pickers, which start in the folder that was used last, and other dealings with files."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from modelbuilder.gui import preferences
from modelbuilder.gui.dialogs.question import ask

DATA_FILES = (
    "Tables (*.csv *.tsv *.txt *.tab *.dat *.data *.gz *.zip *.xlsx *.xlsm *.xlsb *.xls *.ods *.htm *.html *.xml "
    "*.parquet *.pq *.json *.jsonl *.ndjson *.geojson *.arff *.dta *.sav *.zsav *.por *.sas7bdat *.xpt "
    "*.conll *.conllu *.bio *.iob *.iob2 *.db *.sqlite *.sqlite3);;All files (*)"
)
TABLE_FILES = "CSV (*.csv *.txt);;Excel (*.xlsx);;Parquet (*.parquet *.pq)"
PICTURE_FILES = "Pictures (*.jpg *.jpeg *.png *.heic *.heif *.webp *.avif *.tif *.tiff *.bmp *.gif);;All files (*)"
COCO_FILES = "COCO (*.json)"
_ENDING = re.compile(r"\*(\.\w+)")
_NOT_IN_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]')  # What Windows forbids. A name can come from a database's table.


def choose_file(parent: QWidget, title: str, filters: str) -> Path | None:
    return _remember_folder(QFileDialog.getOpenFileName(parent, title, str(preferences.last_folder()), filters)[0])


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _remember_folder(QFileDialog.getExistingDirectory(parent, title, str(preferences.last_folder())))


def save(parent: QWidget, title: str, name: str, filters: str, write: Callable[[Path], object]) -> None:
    """Ask where to save. `write` gets a name with one of the filters' endings, which it may replace.

    Pickers differ in when they add an ending, and some add it after asking about another name, so it is added here.
    """
    picker = QFileDialog(parent, title, str(preferences.last_folder() / _NOT_IN_NAMES.sub("-", name)), filters)
    picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    picker.selectNameFilter(next(each for each in picker.nameFilters() if Path(name).suffix in _ENDING.findall(each)))
    typed = choose_destination(picker)
    endings = _ENDING.findall(picker.selectedNameFilter()) + _ENDING.findall(filters)
    picker.deleteLater()
    if typed is None:
        return
    path = typed if typed.suffix.lower() in endings else typed.parent / (typed.name.rstrip(".") + endings[0])
    if path != typed and os.path.lexists(path):
        text = f'"{path.name}" already exists in "{path.parent}". If you replace it, what it holds is lost.'
        ask(parent, "Replace the file?", text, {"Replace": lambda: write(path)})
    else:
        write(path)


def choose_destination(picker: QFileDialog) -> Path | None:
    """Return the name as it was typed. The picker itself asks before it lets an existing file be chosen."""
    return _remember_folder(picker.selectedFiles()[0] if picker.exec() else "")


def show(path: Path) -> None:
    """Open a folder in the file manager, or a file in the program that goes with it."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def stamp(path: Path | str) -> tuple[int, int] | None:
    """Return the file's time and size, which change whenever it is written. A missing file has none."""
    try:
        facts = Path(path).stat()
    except OSError:
        return None
    return facts.st_mtime_ns, facts.st_size


def as_on_disk(chosen: str) -> Path:
    """Return the path that Qt means. For each byte of a name that is not UTF-8, it gives a replacement character."""
    path = Path(chosen)
    if "\ufffd" not in chosen or os.path.lexists(path):
        return path
    folder = as_on_disk(str(path.parent))
    with suppress(OSError):
        fitting = [each for each in folder.iterdir() if os.fsencode(each.name).decode(errors="replace") == path.name]
        if len(fitting) == 1:
            return fitting[0]
    return folder / path.name


def _remember_folder(chosen: str) -> Path | None:
    if not chosen:
        return None
    preferences.store().setValue("folder", str(Path(chosen).parent))
    return as_on_disk(chosen)
