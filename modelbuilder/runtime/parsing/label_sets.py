"""Reads the cells that hold several labels: lists as programs write them, or names with a mark between them.

Once parsed, such a cell is a JSON list of its labels in sorted order, or "" if its row is not labelled.
"""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

import numpy as np

from .folding import folded

# An item is quoted or bare. numpy parts them by spaces, which Python's own parser would join into one string.
_QUOTED = r"""(?:u?"(?:[^"\\]|\\.)*"|u?'(?:[^'\\]|\\.)*')"""
_ITEM = re.compile(rf"""{_QUOTED}|[^\s,"'\[\](){{}}][^,\[\](){{}}]*""", re.DOTALL)
_IN_BRACKETS = re.compile(r"\[(.*)\]|\{(.*)\}|c\((.*)\)|\((['\"].*|[\d\s,]*)\)|set\(()\)", re.DOTALL)
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_QUOTED}|[\w.]+)\)")  # numpy 2 writes [np.str_('a'), np.int64(3)].
_NUMPY_ARRAY = re.compile(r"array\((\[.*\])(?:,\s+dtype=[^,]+)?\)", re.DOTALL)
_SPACED_NUMBERS = re.compile(r"[\d\s.]+")
_IN_ANGLES = re.compile(r"(?:<[^<>]+>)+")  # Stack Exchange writes <python><pandas>.
_CODES_AS_DECIMAL = re.compile(r"\d\d?\.[1-9]\d?")  # A spreadsheet with decimal commas stores 1,4 as 1.4.
_USUAL_MARKS = re.compile(r"[,;|\n、；，،]")
_ONES, _ZEROS = {"1", "1.0", "True", "true"}, {"0", "0.0", "False", "false"}
_HASH_BEFORE_A_NAME = re.compile(r"#(?=[^#])")  # The first of the two in C##Java belongs to C#.
_LISTING_KEYS = ("choices", "taxonomy", "labels", "label", "result", "value", "name")
_LONGEST_LITERAL = 100_000


def label_set(names: Iterable[str]) -> str:
    return json.dumps(sorted(names), ensure_ascii=False)


def labels_in(parsed: str) -> list[str]:
    return json.loads(parsed) if parsed else []


def label_matrix(cells: Sequence[str] | np.ndarray, labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return a 1 for each of the labels that each parsed cell holds, and a mask of the rows that are labelled.

    A last column counts the cell's other labels, so that a score can count them as missed.
    """
    places = {name: place for place, name in enumerate(labels)}
    names = {cell: labels_in(cell) for cell in set(cells)}
    held = {cell: [places[name] for name in each if name in places] for cell, each in names.items()}
    matrix = np.zeros((len(cells), len(labels) + 1), np.uint8)
    matrix[:, -1] = np.minimum([len(names[cell]) - len(held[cell]) for cell in cells], 255)
    rows = np.repeat(np.arange(len(cells)), [len(held[cell]) for cell in cells])
    matrix[rows, np.array([place for cell in cells for place in held[cell]], np.int64)] = 1
    return matrix, np.array([cell != "" for cell in cells], bool)


def first_unknown(cells: Sequence[str] | np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """Return a label of each parsed cell that is not among these, or else an empty text."""
    known = set(labels)
    unknown = {cell: min(set(labels_in(cell)) - known, default="") for cell in set(cells)}
    return np.array([unknown[cell] for cell in cells], object)


def listed_labels(text: str) -> list[str] | None:
    """Return the labels of a list as JSON, Python, numpy, R, PostgreSQL or Label Studio write it, or else None."""
    if _IN_ANGLES.fullmatch(text) and text != "<NA>":
        return text[1:-1].split("><")
    text = _NUMPY_SCALAR.sub(r"\1", array[1] if (array := _NUMPY_ARRAY.fullmatch(text)) else text)
    if not (brackets := _IN_BRACKETS.fullmatch(text)):
        return None
    try:
        names = list(_names_in(_literal(text, "".join(brackets.groups("")))))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return _places_if_ticks(names)


def are_ticks(names: Iterable[str]) -> bool:
    return all(name in _ONES or name in _ZEROS for name in names)


def _places_if_ticks(names: list[str]) -> list[str]:
    """A list such as [0, 1, 1] has a yes or a no for each label's number. [0, 1] could also be two labels."""
    if len(names) > 2 and are_ticks(names):
        return [str(place) for place, name in enumerate(names) if name in _ONES]
    return names


def _literal(text: str, inside: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if text.startswith(("{'", "[{'")) and "':" in text and len(text) < _LONGEST_LITERAL:
            return ast.literal_eval(text)
    if _SPACED_NUMBERS.fullmatch(inside):
        return [number.removesuffix(".") for number in inside.split()]
    if _ITEM.sub("", inside).strip(", \r\n"):
        raise ValueError("not a list")
    return [ast.literal_eval(item) if re.fullmatch(_QUOTED, item) else item for item in _ITEM.findall(inside)]


def _names_in(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict):
        if key := next((key for key in _LISTING_KEYS if key in value), None):
            yield from _names_in(value[key])
        elif set(value.values()) <= {0, 1}:
            yield from (str(name) for name, applies in value.items() if applies)
        else:
            raise ValueError("not a list of labels")
    elif isinstance(value, list) and depth:  # This is a path through a tree of labels, which only names can be.
        yield " > ".join(value)
    elif isinstance(value, list):
        yield from (name for each in value for name in _names_in(each, depth + 1))
    elif value is not None:
        yield str(value).strip()


def pieces_of(text: str, mark: str) -> list[str]:
    """Split at every mark, keeping the spaces beside it."""
    return _HASH_BEFORE_A_NAME.split(text) if mark == "#" else text.split(mark) if mark else [text]


def known_parts(name: str, known: Set[str]) -> list[str]:
    """Split a name at any usual mark, if that gives several labels whose folded names are all known."""
    pieces = name.split(".") if _CODES_AS_DECIMAL.fullmatch(name) else _USUAL_MARKS.split(name)
    parts = list(filter(None, map(str.strip, pieces)))
    return parts if len(parts) > 1 and all(folded(part) in known for part in parts) else [name]


class LabelSplitter:
    """Splits a cell into its labels.

    Those of the `known` ones that hold the mark themselves stay whole. Between known ones another mark will do too,
    since people who type labels do not keep to one.
    """

    def __init__(self, mark: str, known: Sequence[str] = ()) -> None:
        self._mark, self._known = mark, set(map(folded, known))
        self._whole = {key for name in known if len(key := _key(pieces_of(name, mark))) > 1}
        self._longest = max(map(len, self._whole), default=1)

    def __call__(self, text: str) -> list[str] | None:
        """Return the labels as they are written, or None for a blank."""
        if not text:
            return None
        if (listed := listed_labels(text)) is not None:
            return listed
        pieces, names, start = pieces_of(text, self._mark), [], 0
        keys = _key(pieces) if self._whole else ()
        while start < len(pieces):
            sizes = range(min(self._longest, len(pieces) - start), 1, -1)
            size = next((size for size in sizes if keys[start : start + size] in self._whole), 1)
            name = _unquoted(self._mark.join(pieces[start : start + size]))
            names += known_parts(name, self._known) if self._known and folded(name) not in self._known else [name]
            start += size
        return _places_if_ticks(names) if (names := list(filter(None, names))) else None


def _key(pieces: list[str]) -> tuple[str, ...]:
    return tuple(folded(piece).strip('"') for piece in pieces)


def _unquoted(name: str) -> str:
    """Google Sheets quotes an option that holds a comma, and a list that has lost its brackets quotes them all."""
    name = name.strip()
    return name[1:-1] if name.startswith(("'", '"')) and name[-1] == name[0] and name.count(name[0]) == 2 else name
