"""Reads the files of Stata, SPSS and SAS through pyreadstat, with their value labels, missing values and dates."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from modelbuilder.data import arrow, limits
from modelbuilder.data.reading.sources import STATISTICS_SIGNATURES, files
from modelbuilder.data.reading.sources.grid import CHUNK_CELLS, Chunk, Grid
from modelbuilder.data.reading.sources.stored_dates import date_spelling
from modelbuilder.data.reading.sources.typed_columns import as_text
from modelbuilder.data.reading.sources.value_labels import LabelledColumn
from modelbuilder.diagnostics.catalogue.reading import FILE_DAMAGED
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import ColumnRule, cell_text
from modelbuilder.runtime.parsing.folding import folded

_PROGRAMS = {"dta": "Stata", "sav": "SPSS", "por": "SPSS", "sas7bdat": "SAS", "xport": "SAS", "sas7bcat": "SAS"}
# pyreadstat makes a Python object of each cell, so a large file is read some columns at a time.
_CELLS_AT_ONCE, _MOST_PASSES = 5_000_000, 12


@dataclass
class _File:
    path: Path
    kind: str  # As pyreadstat's functions name it.
    encoding: str | None  # With None, the file's own.

    def read(self, **options: Any) -> tuple[dict[str, list[Any]], Any]:
        """Return the values by column, with None for every kind of missing one, and the file's metadata."""
        read: Callable[..., Any] = getattr(pyreadstat, f"read_{self.kind}")
        if self.kind != "sas7bcat":
            options["disable_datetime_conversion"] = True
        if self.kind != "por":
            options["encoding"] = self.encoding
        try:
            with files.seekable(self.path) as file:
                return read(file, output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, LookupError) as problem:
            # Older files declare no encoding, or not the one that they were written in.
            if self.encoding or not (isinstance(problem, UnicodeError) or "encoding" in str(problem)):
                raise FILE_DAMAGED.error(name=self.path.name, kind=f"a file of {_PROGRAMS[self.kind]}") from None
        self.encoding = "cp1252"
        return self.read(**options)


def catalogues(path: Path) -> list[Path]:
    """Return the catalogues beside a SAS file, which hold its value labels. One of its own name comes last."""
    if _PROGRAMS[_kind(path)] != "SAS":
        return []
    found = [each for each in files.beside(path) if each.suffix.lower() == ".sas7bcat" and each.name[0] != "."]
    named = [each for each in found if each.stem.lower() in ("formats", path.name.lower().partition(".")[0])]
    return sorted(named, key=lambda each: each.stem.lower() != "formats") or (found if len(found) == 1 else [])


def open_grid(source: Source, expected: Collection[str]) -> Grid:
    path = Path(source.path or "")
    file = _File(path, _kind(path), source.encoding)
    columns = dict(_columns(file))
    labelled = {folded(name): column for name, column in columns.items() if isinstance(column, LabelledColumn)}

    def follow_rules(rules: Sequence[ColumnRule]) -> None:
        for rule in rules:
            if column := labelled.get(folded(rule.name)):
                column.follow(rule)

    def chunks(width: int) -> Iterator[Chunk]:
        texts = [each.texts() if isinstance(each, LabelledColumn) else each for each in columns.values()]
        count, size = len(texts[0]), max(CHUNK_CELLS // len(texts), 2_000)
        for start in range(0, count, size):
            end = min(start + size, count)
            yield Chunk([each[start:end] for each in texts], np.arange(start, end) + 2, end / count)

    format = {"type": _PROGRAMS[file.kind].lower(), "encoding": file.encoding}
    return Grid(path.name, format, chunks, names=list(columns), follow_rules=follow_rules)


def _kind(path: Path) -> str:
    start = files.first_block(path)
    return next(kind for kind, signature in STATISTICS_SIGNATURES.items() if re.match(signature, start))


def _columns(file: _File) -> Iterator[tuple[str, pa.StringArray | LabelledColumn]]:
    facts = file.read(metadataonly=True)[1]
    names, count = facts.column_names, facts.number_rows or 0  # Not every file says how many rows it has.
    limits.COLUMNS.check(len(names))
    limits.ROWS.check(count)
    catalogue: dict[str, Any] = {}
    for path in catalogues(file.path):
        label_sets = _File(path, "sas7bcat", file.encoding).read()[1].value_labels
        catalogue |= {_bare(format): labels for format, labels in label_sets.items()}
    step = max(_CELLS_AT_ONCE // max(count, 1), math.ceil(len(names) / _MOST_PASSES))
    for start in range(0, len(names), step):
        values, facts = file.read(usecols=names[start : start + step] if step < len(names) else None)
        for name in list(values):
            format, stored_as = facts.original_variable_types[name] or "", facts.readstat_variable_types[name]
            labels = facts.variable_value_labels.get(name) or catalogue.get(_bare(format), {})
            yield name or "", _column(values.pop(name), _PROGRAMS[file.kind], format, stored_as, labels)


def _bare(format: str) -> str:
    """Return the name of a SAS format without the width that may follow it."""
    return format.rstrip("0123456789.").upper()


def _column(
    values: list[Any], program: str, format: str, stored_as: str, labels: dict[Any, str]
) -> pa.StringArray | LabelledColumn:
    if stored_as == "string":
        texts = arrow.strings([value or "" for value in values])
    else:
        numbers = np.array(values, np.float32 if stored_as == "float" else np.float64)
        least, most = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)
        if spell := date_spelling(program, format, least, most):
            counts, rows = np.unique(numbers, return_inverse=True)
            return arrow.take(arrow.strings(list(map(spell, counts.tolist()))), rows)
        array = pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])
        texts = as_text(array, pa.field("", array.type))
    if not labels:
        return texts
    rows, codes = arrow.encode(texts)
    column = LabelledColumn(codes, rows, {text: label for code, label in labels.items() if (text := cell_text(code))})
    column.choose()
    return column
