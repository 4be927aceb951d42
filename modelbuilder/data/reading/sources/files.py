"""Reads a file's bytes, unpacked if need be, and puts the operating system's failures into words.

A file in a zip archive has a path as if the archive were a folder: `sales.zip/2024/sales.csv`.
"""

import gzip
import hashlib
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from modelbuilder.data import limits
from modelbuilder.diagnostics.catalogue.general import FILE_NOT_FOUND
from modelbuilder.diagnostics.catalogue.reading import FILE_DAMAGED, FILE_PROTECTED, PACKED_INSIDE
from modelbuilder.project.path_problems import read_failed

BLOCK_BYTES = 4 << 20
FIRST_BLOCK_BYTES = 128 << 10

_GZIP = b"\x1f\x8b"
# zipfile raises the last two for a garbled name or version.
_DAMAGE = (
    gzip.BadGzipFile,
    zipfile.BadZipFile,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    UnicodeError,
    NotImplementedError,
)
_ENCRYPTED = 1  # Among the flags of an archive's entry.


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise FILE_NOT_FOUND.error(path=path) from None
    except _DAMAGE:
        raise FILE_DAMAGED.error(name=path.name, kind="a packed file") from None
    except OSError as problem:
        raise read_failed(path, problem) from None


def archive_of(path: Path) -> Path | None:
    """Return the archive that this path leads into, if it does."""
    return None if path.exists() else next(filter(zipfile.is_zipfile, filter(Path.is_file, path.parents)), None)


def entries(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return an archive's files by name, without the hidden ones that macOS and others leave in it."""
    found = {}
    for entry in archive.infolist():
        parts = [part for part in entry.filename.replace("\\", "/").split("/") if part not in ("", ".")]
        if parts and not entry.is_dir() and not any(part[0] == "." or part == "__MACOSX" for part in parts):
            found["/".join(parts)] = entry
    return found


def beside(path: Path) -> list[Path]:
    """List what lies in the same folder as this file, on the disk or in its archive."""
    with reading(path):
        if (packed := archive_of(path)) is None:
            return sorted(path.parent.iterdir())
        with zipfile.ZipFile(packed) as archive:
            return [each for name in entries(archive) if (each := Path(f"{packed}/{name}")).parent == path.parent]


@contextmanager
def _opened(path: Path) -> Iterator[tuple[IO[bytes], int]]:
    """Yield a file on the disk or in an archive, and its size."""
    if (packed := archive_of(path)) is None:
        with path.open("rb") as file:
            yield file, path.stat().st_size
        return
    with zipfile.ZipFile(packed) as archive:
        if (entry := entries(archive).get(path.relative_to(packed).as_posix())) is None:
            raise FileNotFoundError(path)
        if entry.flag_bits & _ENCRYPTED:
            raise FILE_PROTECTED.error(name=packed.name)
        limits.check_unpacking(entry.file_size, entry.compress_size)  # No more than the declared size is read.
        try:
            member = archive.open(entry)
        except NotImplementedError:  # Such as Deflate64, which Windows uses for large files.
            raise PACKED_INSIDE.error(name=packed.name, what="a file that is packed in an unusual way") from None
        with member:
            yield member, entry.file_size


def blocks(path: Path, size: int = BLOCK_BYTES) -> Iterator[tuple[bytes, float]]:
    """Yield the content, with the share of the file read so far. The first block is small, for a quick first look."""
    with reading(path), _opened(path) as (file, total):
        gzipped, unpacked = file.read(2) == _GZIP, 0
        file.seek(0)
        stream = gzip.GzipFile(fileobj=file, mode="rb") if gzipped else file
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


def seekable(path: Path) -> IO[bytes]:
    """Open the content for a reader that jumps about in it. What is packed is unpacked into memory."""
    with reading(path):
        with _opened(path) as (file, _):
            packed = isinstance(file, zipfile.ZipExtFile) or file.read(2) == _GZIP
        return io.BytesIO(all_bytes(path)) if packed else path.open("rb")


def file_hash(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
