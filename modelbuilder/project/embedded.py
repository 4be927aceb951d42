"""Copies of the data inside a project. They stand in when the original is out of reach."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from sqlite3 import Connection

from modelbuilder.locations import user_folder
from modelbuilder.project.blobs import CHUNK_BYTES, put_blob, read_blob
from modelbuilder.project.outputs import whole_folder
from modelbuilder.project.tables import DamageError, put

UNPACKED_LIFE_SECONDS = 30 * 24 * 3600


def sources(sql: Connection) -> list[str]:
    return [source for (source,) in sql.execute("SELECT DISTINCT source FROM embedded")]


def embed(sql: Connection, source: str, path: Path) -> None:
    """Copy the file or folder at `path`, as the stand-in for the stored path `source`."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    remove(sql, source)
    for file in files:
        put(sql, "embedded", source, file.relative_to(path.parent).as_posix(), put_blob(sql, partial(_chunks, file)))


def remove(sql: Connection, source: str) -> None:
    sql.execute("DELETE FROM embedded WHERE source = ?", (source,))


def rename(sql: Connection, new_sources: Mapping[str, str]) -> None:
    """All at once, since one copy's new name may be another's old one."""
    for source, name, digest in sql.execute("DELETE FROM embedded RETURNING source, name, hash").fetchall():
        put(sql, "embedded", new_sources[source], name, digest)


def unpacked_path(sql: Connection, source: str) -> Path:
    """Where `unpack` puts this copy: in the user's profile, under a name made from its content."""
    listing = _listing(sql, source)
    key = hashlib.sha256(json.dumps(listing).encode()).hexdigest()[:24]
    return user_folder("embedded") / key / listing[0][0].split("/")[0]


def unpack(sql: Connection, source: str) -> Path:
    path = unpacked_path(sql, source)
    if not path.exists():
        _forget_unused(path.parents[1])
        with whole_folder(path.parent, force=True) as draft:
            for name, digest in _listing(sql, source):
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                with (draft / name).open("wb") as file:
                    file.writelines(read_blob(sql, digest))
    with suppress(OSError):
        os.utime(path.parent)
    return path


def _listing(sql: Connection, source: str) -> list[tuple[str, str]]:
    listing = sql.execute("SELECT name, hash FROM embedded WHERE source = ? ORDER BY name", (source,)).fetchall()
    for name, _ in listing:
        strictest = PureWindowsPath(name)
        if strictest.root or Path(name).anchor or ".." in strictest.parts or not strictest.parts or "\0" in name:
            raise DamageError("a copy of the data has an unsafe name")
    return listing


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _forget_unused(cache: Path) -> None:
    for folder in cache.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > UNPACKED_LIFE_SECONDS:
                shutil.rmtree(folder)
