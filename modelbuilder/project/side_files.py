"""What lies beside a file while it is written: a draft, or SQLite's journal. It is quick to import."""

import os
import re
import shutil
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

DRAFT_SUFFIX = ".partial"
TEMPORARY_FOLDER = re.compile(r"modelbuilder-(\d+)-[0-9a-f]{16}")  # With the id of the process that it belongs to.
# This is held while this process has a journal or a half-swapped folder, so that it can finish before it ends itself.
journalling = threading.RLock()


def hidden_sibling(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}{DRAFT_SUFFIX}")


def unused_name(beside: Path, stem: str, suffix: str = "") -> Path:
    """Return the first of STEM, STEM-2, STEM-3... that is free in the folder of `beside`."""
    paths = (beside.with_name(f"{stem}{f'-{number}' if number > 1 else ''}{suffix}") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def journal_of(path: Path) -> Path:
    return Path(f"{os.path.realpath(path)}-journal")


def remove(path: Path) -> None:
    """Delete a file or a folder, as far as can be done."""
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
