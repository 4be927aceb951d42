"""Copies of the data inside a project. They stand in when the original is out of reach."""

import hashlib
import json
import os
import re
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from sqlite3 import Connection

from modelbuilder.locations import user_folder
from modelbuilder.project import side_files
from modelbuilder.project.blobs import CHUNK_BYTES, put_blob, read_blob
from modelbuilder.project.file_format import DamageError, put_row
from modelbuilder.project.outputs.folders import whole_folder
from modelbuilder.project.source import Source

UNPACKED_LIFE_SECONDS = 30 * 24 * 3600
EXTRACT_SUFFIX = ".mbpart"
Files = Mapping[str, Path | None]  # By their names in the copy. None stands for a file that the copy already holds.


def sources(sql: Connection) -> list[str]:
    return [_loaded(source) for (source,) in sql.execute("SELECT DISTINCT source FROM embedded")]


def names(sql: Connection, source: str) -> list[str]:
    return [name for name, _ in _listing(sql, source)]


def extract_key(source: Source) -> str:
    """Return the key that tells apart the sheets, tables and queries that are kept of one file."""
    choice = [source.sheet, source.table, (source.query or "").strip()]
    return hashlib.sha256(json.dumps(choice).encode()).hexdigest()[:12]


def extracts_in(names: Collection[str]) -> dict[str, list[str]]:
    """Return the names of each extract's files, by its key. A copy of a whole file or folder has no extracts."""
    stems = [name.removesuffix(EXTRACT_SUFFIX) for name in names if name.endswith(EXTRACT_SUFFIX) and "/" in name]
    return {Path(stem).name.partition(".")[0]: [name for name in names if name.startswith(stem)] for stem in stems}


def embed(sql: Connection, folder: Path, source: str, files: Files) -> None:
    """Make these files the stand-in for the stored path `source`, of a project in `folder`. With none, it has none."""
    held = dict(_listing(sql, source))
    listing = {name: _put_file(sql, file) if file else held[name] for name, file in files.items()}
    if listing != held:
        forget_unpacked(sql, folder, source)
        sql.execute("DELETE FROM embedded WHERE source = ?", (_stored(source),))
        for name, digest in listing.items():
            put_row(sql, "embedded", _stored(source), _stored(name), digest)


def rename(sql: Connection, new_sources: Mapping[str, str]) -> None:
    """Give the copies new stored paths all at once, since one copy's new path may be another's old one."""
    rows = sql.execute("SELECT source, name, hash FROM embedded").fetchall()
    sql.execute("DELETE FROM embedded")
    for source, name, digest in rows:
        put_row(sql, "embedded", _stored(new_sources[_loaded(source)]), name, digest)


def unpacked_path(sql: Connection, folder: Path, source: str) -> Path:
    """Return where `unpack` puts this copy, under a name made from its content.

    That is in the user's profile, but for a temporary project, which takes its unpacked copies along when it goes.
    """
    listing = _listing(sql, source)
    key = hashlib.sha256(json.dumps(listing).encode()).hexdigest()[:24]
    cache = folder / "embedded" if side_files.TEMPORARY_FOLDER.fullmatch(folder.name) else user_folder("embedded")
    return cache / key / listing[0][0].split("/")[0]


def is_unpacked(path: Path) -> bool:
    with suppress(OSError):
        return path.parent.parent == user_folder("embedded")
    return False


def forget_unpacked(sql: Connection, folder: Path, source: str) -> None:
    """Delete what was unpacked of this copy, if any. Another project with the same content unpacks it again."""
    with suppress(OSError, DamageError):
        if names(sql, source):
            side_files.remove(unpacked_path(sql, folder, source).parent)


def unpack(sql: Connection, folder: Path, source: str) -> Path:
    path = unpacked_path(sql, folder, source)
    if not path.exists():
        _delete_long_unused(path.parents[1])
        with whole_folder(path.parent, force=True) as draft:
            for name, digest in _listing(sql, source):
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                with (draft / name).open("wb") as file:
                    file.writelines(read_blob(sql, digest))
    with suppress(OSError):
        os.utime(path.parent)
    return path


def _listing(sql: Connection, source: str) -> list[tuple[str, str]]:
    rows = sql.execute("SELECT name, hash FROM embedded WHERE source = ? ORDER BY name", (_stored(source),))
    listing = [(_loaded(name), digest) for name, digest in rows]
    for name, _ in listing:
        strictest = PureWindowsPath(name)
        if strictest.root or Path(name).anchor or ".." in strictest.parts or not strictest.parts or "\0" in name:
            raise DamageError("a copy of the data has an unsafe name")
    return listing


def _stored(name: str) -> str:
    """Return a name as SQLite can hold it. Python marks each byte of it that is not UTF-8 with half a character."""
    return name.encode("utf-8", "backslashreplace").decode("utf-8")


def _loaded(stored: str) -> str:
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda escape: chr(int(escape[1], 16)), stored)


def _put_file(sql: Connection, path: Path) -> str:
    before = path.stat()
    digest = put_blob(sql, partial(_chunks, path))
    after = path.stat()
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise OSError("it changed meanwhile")  # What was stored might not match its checksum.
    return digest


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _delete_long_unused(cache: Path) -> None:
    for folder in cache.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > UNPACKED_LIFE_SECONDS:
                side_files.remove(folder)
