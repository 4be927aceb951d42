"""Reads Weka's ARFF. liac-arff splits the rows. It cannot read the header, since it knows no dates."""

import datetime
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import arff

from modelbuilder.data import limits
from modelbuilder.data.reading.sources.encoding import TextEncoding, detect_encoding, utf8_blocks
from modelbuilder.data.reading.sources.grid import Chunk, Grid, chunks_of
from modelbuilder.diagnostics.catalogue.reading import ARFF_INVALID
from modelbuilder.project.source import Source
from modelbuilder.runtime.parsing.cells import cell_text

_QUOTED = r"""'(?>[^'\\]|\\.)*+'|"(?>[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*"
    r"(?:\{(?P<values>.*)\}|(?P<type>numeric|real|integer|string|date)\b\s*(?P<pattern>.*))",
    re.IGNORECASE,
)
_BEFORE_COMMENT = re.compile(rf"(?>{_QUOTED}|[^%])*+")
_WEIGHT = re.compile(r",\s*\{\s*[\d.eE+-]+\s*\}$")
# The parts of Java's patterns for dates, as strptime has them.
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}
_DATE_PARTS |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"}
_DATE_PARTS |= {"Z": "%z", "X": "%z", "XXX": "%z", "EEE": "%a"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    spell: Callable[[str], str] = str
    left_out: str = ""  # The value in a sparse row that does not mention it.
    is_nominal: bool = False


def open_grid(source: Source, expected: Collection[str]) -> Grid:
    path = Path(source.path or "")
    encoding = detect_encoding(path, source.encoding)
    attributes, header_lines = [], 0
    for number, line in _lines(path, encoding):
        header_lines += 1
        if line.lower().startswith("@data"):
            break
        if line.lower().startswith("@attribute"):
            try:
                attributes.append(_attribute(line))
            except (arff.ArffException, LookupError, ValueError):
                raise ARFF_INVALID.error(name=path.name, line=number) from None
            limits.COLUMNS.check(len(attributes))
    unmentioned = [each.left_out for each in attributes]

    def rows() -> Iterator[list[str]]:
        given = 0
        for count, (number, line) in enumerate(islice(_lines(path, encoding), header_lines, None), start=1):
            try:
                values, row = _values(_WEIGHT.sub("", line) if line[-1] == "}" else line), unmentioned.copy()
                if isinstance(values, list):
                    values = dict(zip(range(len(attributes)), values, strict=True))
                for place, value in values.items():
                    row[place] = "" if value is None else attributes[place].spell(value)
            except (arff.ArffException, LookupError, ValueError):
                raise ARFF_INVALID.error(name=path.name, line=number) from None
            given += len(values)
            limits.check_sparseness(count * len(row), given)
            yield row

    def chunks(width: int) -> Iterator[Chunk]:
        return chunks_of(rows(), width, 2)

    nominal = [each.name for each in attributes if each.is_nominal]
    format = {"type": "arff", "encoding": encoding.name, "nominal": nominal}
    names = [each.name for each in attributes]
    return Grid(path.name, format, chunks, names, diagnostics=list(encoding.diagnostics))


def _lines(path: Path, encoding: TextEncoding) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank once its comment is gone, with its number."""
    carried, number = b"", 0
    for block, _ in utf8_blocks(path, encoding):
        lines = (carried + block).splitlines(keepends=True)
        carried = lines.pop() if block and lines else b""  # The last block is empty.
        limits.LINE_BYTES.check(len(carried))
        for each in lines:
            number, line = number + 1, each.decode("utf-8")
            if line := (_BEFORE_COMMENT.findall(line)[0] if "%" in line else line).strip():
                yield number, line


def _values(line: str) -> list[str | None] | dict[int, str | None]:
    """Split a row, which may be sparse. Weka takes spaces and tabs between values for commas."""
    if "," not in line and line[0] != "{":
        line = ",".join(re.findall(rf"{_QUOTED}|\S+", line))
    return arff._parse_values(line.rstrip(","))


def _attribute(line: str) -> _Attribute:
    if not (found := _ATTRIBUTE.match(line)):
        raise ValueError("not an attribute")
    name = _unquoted(found["name"])
    if found["values"] is not None:
        first = re.search(rf"{_QUOTED}|[^\s,]+", found["values"])
        return _Attribute(name, left_out=_unquoted(first[0]) if first else "", is_nominal=True)
    if found["type"].lower() == "date":
        return _Attribute(name, _date_spelling(_unquoted(found["pattern"])))
    return _Attribute(name) if found["type"].lower() == "string" else _Attribute(name, _number, "0")


def _unquoted(text: str) -> str:
    return arff._parse_values(text)[0] if re.fullmatch(_QUOTED, text) else text


def _number(text: str) -> str:
    try:
        return text if text.isdigit() else cell_text(float(text))
    except ValueError:
        return text  # It is reported as any other cell that is no number.


def _date_spelling(pattern: str) -> Callable[[str], str]:
    """Return a function that reads dates by the declared pattern, which settles the order of day and month."""
    pattern = re.sub(r"'(.*?)'|([A-Za-z])\2*", lambda part: part[1] or _DATE_PARTS.get(part[0], "?"), pattern)

    def spell(text: str) -> str:
        try:
            return cell_text(datetime.datetime.strptime(text, pattern))
        except (ValueError, re.error):
            return text

    return spell
