"""Reads a file's bytes, unpacked if it is gzipped, and puts the operating system's failures into words."""

import gzip
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from modelbuilder.data import limits
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.diagnostics.catalogue.reading import FILE_DAMAGED, FILE_UNREADABLE

BLOCK_BYTES = 4 << 20
FIRST_BLOCK_BYTES = 128 << 10


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise FILE_NOT_FOUND.error(path=path) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise FILE_DAMAGED.error(name=path.name, kind="a gzip file") from None
    except OSError as problem:
        raise FILE_UNREADABLE.error(path=path, reason=(problem.strerror or "reading failed").lower()) from None


def blocks(path: Path, size: int = BLOCK_BYTES) -> Iterator[tuple[bytes, float]]:
    """Yield the content, with the share of the file read so far. The first block is small, for a quick first look."""
    with reading(path), path.open("rb") as file:
        total, unpacked = path.stat().st_size, 0
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        while block := stream.read(size if unpacked else FIRST_BLOCK_BYTES):
            unpacked += len(block)
            limits.check_unpacking(unpacked, file.tell())
            yield block, file.tell() / max(total, file.tell())


def first_block(path: Path) -> bytes:
    return next(blocks(path), (b"", 1.0))[0]


def all_bytes(path: Path) -> bytes:
    content = bytearray()
    for block, _ in blocks(path):
        content += block
        limits.DOCUMENT_BYTES.check(len(content))
    return bytes(content)


def file_hash(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
