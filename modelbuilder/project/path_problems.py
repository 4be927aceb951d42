"""Puts into words why a path cannot be used."""

import errno
import os
from pathlib import Path

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.general import WORKING_FOLDER_GONE
from modelbuilder.diagnostics.catalogue.reading import FILE_UNREADABLE, TOO_LONG_TO_READ
from modelbuilder.project.side_files import journal_of

_LONGEST_NAME, _LONGEST_SQLITE_PATH = 255, 512  # In bytes.


def full_path(path: str | Path) -> Path:
    try:
        return Path(path).absolute()
    except FileNotFoundError:
        raise WORKING_FOLDER_GONE.error() from None


def read_failed(path: Path, error: OSError) -> Error:
    if error.errno == errno.ENAMETOOLONG:
        return TOO_LONG_TO_READ.error(path=path)
    return FILE_UNREADABLE.error(path=path, reason=(error.strerror or "reading failed").lower())


def is_too_long_for_sqlite(path: Path) -> bool:
    """Return whether SQLite has no room for the name of the file's journal. It says only that it cannot open it."""
    journal = journal_of(path)
    return len(os.fsencode(journal)) > _LONGEST_SQLITE_PATH or len(os.fsencode(journal.name)) > _LONGEST_NAME
