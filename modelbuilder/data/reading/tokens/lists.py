"""Reads a cell that holds a list, as JSON, Python or numpy writes one."""

import ast
import json
import re
import warnings
from typing import Any

_STRING = r"""'(?>[^'\\]|\\.)*+'|"(?>[^"\\]|\\.)*+\""""
# numpy prints no commas, and Python would read such strings as one.
_NUMPY_STRINGS = re.compile(rf"\[(?:{_STRING})(?>\s+(?:{_STRING}))++\]")
_NUMPY_NUMBER = re.compile(r"\bnp\.(?:int|float)\d+\(([-\d.e]+)\)")
_DECODER = json.JSONDecoder(strict=False)


def literal(cell: str) -> Any:
    """Return the list, tuple or mapping in a cell, or None if it holds none. No code is run."""
    if not (cell := cell.strip()).startswith(("[", "{", "(")):
        return None
    try:
        return _DECODER.decode(cell)
    except (ValueError, RecursionError):
        if _NUMPY_STRINGS.fullmatch(cell):
            cell = f"[{','.join(re.findall(_STRING, cell))}]"
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of odd backslashes.
            value = ast.literal_eval(_NUMPY_NUMBER.sub(r"\1", cell))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, list | tuple | dict) else None


def strings_in(cell: str) -> list[str] | None:
    """Return the list of strings in a cell, if that is what it holds."""
    value = literal(cell)
    return value if isinstance(value, list) and all(isinstance(each, str) for each in value) else None
