"""Bytes of any size, stored once under their SHA-256, and arrays stored as such bytes."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from sqlite3 import Connection
from typing import TYPE_CHECKING

from modelbuilder.project.file_format import DamageError, put_row

if TYPE_CHECKING:
    import numpy as np

CHUNK_BYTES = 8 << 20
_PLAIN_DTYPE = re.compile(r"[<|][biuf][1248]")


def put_blob(sql: Connection, chunks: Callable[[], Iterable[bytes | memoryview]]) -> str:
    """Store the bytes that `chunks` gives, and return their hash. It is called a second time if they are new."""
    hasher = hashlib.sha256()
    for chunk in chunks():
        hasher.update(chunk)
    digest = hasher.hexdigest()
    if not sql.execute("SELECT 1 FROM chunks WHERE hash = ?", (digest,)).fetchone():
        sql.executemany("INSERT INTO chunks VALUES (?, ?, ?)", ((digest, *each) for each in enumerate(chunks())))
    return digest


def read_blob(sql: Connection, digest: str) -> Iterator[bytes]:
    hasher = hashlib.sha256()
    for (chunk,) in sql.execute("SELECT CAST(bytes AS BLOB) FROM chunks WHERE hash = ? ORDER BY position", (digest,)):
        hasher.update(chunk or b"")
        yield chunk or b""
    if hasher.hexdigest() != digest:
        raise DamageError("stored data does not match its checksum")


def drop_unused_blobs(sql: Connection) -> None:
    sql.execute("DELETE FROM chunks WHERE hash NOT IN (SELECT hash FROM arrays UNION SELECT hash FROM embedded)")


def put_arrays(sql: Connection, run_id: int, group: str, arrays: Mapping[str, "np.ndarray"]) -> None:
    for name, array in arrays.items():
        dtype = array.dtype.newbyteorder("<")
        if not _PLAIN_DTYPE.fullmatch(dtype.str):
            raise TypeError(f"{group}/{name} holds {array.dtype}, and only numbers can be stored")
        flat = array.astype(dtype, copy=False).ravel().view("u1").data
        pieces = [flat[start : start + CHUNK_BYTES] for start in range(0, len(flat), CHUNK_BYTES)]
        put_row(sql, "arrays", run_id, group, name, dtype.str, json.dumps(array.shape), put_blob(sql, pieces.copy))


def read_arrays(sql: Connection, run_id: int, group: str) -> dict[str, "np.ndarray"]:
    import numpy as np  # Opening a project for its settings and scores does without it.

    arrays = {}
    query = "SELECT name, dtype, shape, hash FROM arrays WHERE run = ? AND collection = ? ORDER BY rowid"
    for name, dtype, shape, digest in sql.execute(query, (run_id, group)).fetchall():
        content = bytearray()  # It grows in place, where joining the chunks would take twice the memory.
        for chunk in read_blob(sql, digest):
            content += chunk
        try:
            if not _PLAIN_DTYPE.fullmatch(dtype):
                raise ValueError(dtype)
            arrays[name] = np.frombuffer(content, dtype).reshape(json.loads(shape))
        except (TypeError, ValueError) as error:
            raise DamageError("an array does not match its description") from error
    return arrays
