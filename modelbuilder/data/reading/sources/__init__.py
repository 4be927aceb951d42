"""Opens every kind of source as a grid of text. A file's kind is told by its content, never by its name."""

import re
import zipfile
from collections.abc import Collection
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

from modelbuilder.data.reading.sources import files
from modelbuilder.data.reading.sources.conll import open_conll
from modelbuilder.data.reading.sources.delimited import open_delimited
from modelbuilder.data.reading.sources.encoding import detect_encoding, utf8_blocks
from modelbuilder.data.reading.sources.folder import folder_hash, list_files
from modelbuilder.data.reading.sources.grid import Grid, RowsHash
from modelbuilder.data.reading.sources.json_records import looks_like_json, open_json
from modelbuilder.diagnostics.catalogue.reading import FILE_EMPTY, NO_SOURCE, NOT_A_FILE, NOT_A_TABLE
from modelbuilder.project.embedded import EXTRACT_SUFFIX, is_unpacked
from modelbuilder.project.source import Source
from modelbuilder.runtime.picture_files import holds_pictures, walk
from modelbuilder.runtime.unicode import marked_encoding

# By the names that pyreadstat has for them.
STATISTICS_SIGNATURES = {
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00-\x1f]",
    "sav": rb"\$FL[23]@\(#\)",
    "por": rb"(?s:.{40})ASCII SPSS PORT FILE",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "workbook",
    rb"PAR1[\x00-\x1f]": "parquet",
    rb"SQLite format 3\x00": "database",
    b"|".join(STATISTICS_SIGNATURES.values()): "statistics",
}
_WAL_MODE = re.compile(rb"SQLite format 3\x00..\x02", re.DOTALL)
_NOT_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*": "a picture",
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "a formatted document",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar": "an archive to be unpacked first",
    rb"\x00{12}\xc2\xea\x81\x63": "the catalogue of labels for a SAS file",
    rb"\*\*COMPRESSED\*\* |LIB CONTROL ": "a SAS library that only PROC CIMPORT opens",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not downloaded",
}
_MARKUP = re.compile(
    r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){1,12}?Content-Type: multipart/related|"  # A web page saved as one file.
    r"\s*<(?:!doctype|html|\?xml|table|head|body|workbook)\b|"
    # Delimited text may start with a tag too, but its first line then has a delimiter, and ends in something else.
    r"\s*(?=<(?:!--|style|script)|<[a-z](?:[^,;\t\n]*\n|[^\n]*(?:>\s*\n|<table)))(?s:.*?)<table\b",
    re.IGNORECASE,
)
_ARFF = re.compile(r"(?>\s++|%[^\r\n]*+)*+@relation\s[^\r\n]*+(?>\s++|%[^\r\n]*+)*+@attribute\s", re.IGNORECASE)
_IN_OFFICE_FILES = {"[content_types].xml", "content.xml", "xl/workbook.xml"}
_WITH_PARTS = ("database", "workbook", "archive", "markup")


def source_type(source: Source) -> str:
    """Return "text", or the name of the module in this package that reads the source."""
    if source.database:
        return "database"
    if not source.path:
        raise NO_SOURCE.error()
    path = Path(source.path)
    with files.reading(path):
        if path.is_dir():
            if any(path.glob(f"*{EXTRACT_SUFFIX}")):
                return "extract"
            return "pictures" if holds_pictures(path) else "folder"
        if path.exists() and not path.is_file():  # It can be read only once, and opening it may never return.
            raise NOT_A_FILE.error(path=path)
    start = files.first_block(path)
    if not start:
        raise FILE_EMPTY.error(name=path.name)
    for signature, what in _NOT_TABLES.items():
        if re.match(signature, start):
            raise NOT_A_TABLE.error(name=path.name, what=what)
    if start.startswith(b"PK\x05\x06") or (start.startswith(b"PK\x03\x04") and not _is_office_file(path)):
        return "pictures" if not source.sheet and holds_pictures(path) else "archive"
    if kind := next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, start)), None):
        return kind
    text = start.decode(marked_encoding(start) or "latin-1", "replace")
    return "markup" if _MARKUP.match(text) else "arff_file" if _ARFF.match(text) else "text"


def _is_office_file(path: Path) -> bool:
    """Tell a workbook from a zip archive, which it also is. Of one that is cut short, only the name can tell."""
    try:
        with files.seekable(path) as file, zipfile.ZipFile(file) as archive:
            return any(name.lower().replace("\\", "/") in _IN_OFFICE_FILES for name in archive.namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return path.suffix.lower() != ".zip"


def _reader(kind: str) -> ModuleType:
    """Import the module that reads a kind of source only now, because start-up counts against the time budget."""
    return import_module(f"{__name__}.{kind}")


def open_grid(
    source: Source, expected: Collection[str] = (), quick: bool = False, trained_on: str | None = None
) -> Grid:
    """Open a source. The `expected` column names help to find its table. For the rest, see `detect_encoding`."""
    if (kind := source_type(source)) in ("archive", "extract"):  # These hold other sources.
        return _reader(kind).open_grid(source, expected, quick, trained_on)
    if kind != "text":
        return _reader(kind).open_grid(source, expected)
    path = Path(source.path or "")
    encoding = detect_encoding(path, source.encoding, quick, trained_on)
    if source.delimiter is None:
        start = next(utf8_blocks(path, encoding))[0].decode("utf-8")
        if grid := open_conll(path, encoding, start, source.as_sentences):
            return grid
        if looks_like_json(start):
            return open_json(path, encoding, expected, quick)
    return open_delimited(path, source, encoding, expected, quick)


def list_parts(source: Source) -> list[str]:
    """Return the names of a workbook's sheets, or of the tables in a database, an archive or a web page."""
    kind = source_type(source)
    return _reader(kind).list_parts(source) if kind in (*_WITH_PARTS, "extract") else []


def is_kept_as_extract(source: Source) -> bool:
    """Return whether a project keeps the cells that were read, because the file holds more than those, or less."""
    kind = source_type(source)
    return kind in _WITH_PARTS or (kind == "statistics" and bool(_reader(kind).catalogues(Path(source.path or ""))))


def source_stamp(source: Source) -> object | None:
    """Return a quick sign that changes when the source does, or None where there is no telling."""
    if source.database or not source.path:
        return None
    path = Path(source.path)
    with files.reading(path):
        if path.is_dir() and source_type(source) == "pictures":
            return list(walk(path))  # Its table has only the names.
        paths = list_files(path) if path.is_dir() else [path]
        stamps = [(each, (stat := each.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for each in paths]
    with suppress(OSError):
        # SQLite keeps its log beside the real file. Merely reading makes an empty one, which is no change.
        if (log := Path(f"{path.resolve()}-wal").stat()).st_size:
            return stamps, log.st_size, log.st_mtime_ns
    return stamps


def is_hashed_by_rows(source: Source) -> bool:
    """Return whether it has no bytes to hash: a server has none, and an SQLite file in WAL mode lacks its log's."""
    if source.database or not source.path:
        return True
    path = Path(source.path)
    # A whole database that a project holds has no log, and its runs know it by its bytes.
    return not path.is_dir() and bool(_WAL_MODE.match(files.first_block(path))) and not is_unpacked(path)


def source_hash(source: Source) -> str:
    if is_hashed_by_rows(source):
        grid = open_grid(source)
        digest = RowsHash(grid)
        for chunk in grid.chunks(len(grid.names or [])):
            digest.add(chunk)
        return str(digest)
    path = Path(source.path or "")
    if not path.is_dir():
        return files.file_hash(path)
    if (kind := source_type(source)) == "pictures":
        return _reader(kind).names_hash(path)
    return folder_hash(path) if kind == "folder" else _reader("extract").original_hash(source)
