"""Functions of text. Each is written for one value, gives None for an error, and runs once for each different one."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from .arithmetic import whole
from .function import Function
from .text_formats import shows_only_the_day, writer
from .values import BLANK, TEXT, TRUTH, Coded, FormulaError, Values, for_each_different, numbers_in

LONGEST_TEXT = 32_767  # As in Excel, making a longer one is an error.
MOST_CHARACTERS = 250_000_000  # In all the different texts that one function makes.
_NOISE = 1e-9  # A position such as 0.3 / 0.1 is meant to be whole.


def _each(function: Callable[..., Any]) -> Callable[..., Coded]:
    return partial(for_each_different, function)


def _each_growing(function: Callable[..., str | None]) -> Callable[..., Coded]:
    """Run a function whose texts can be longer than its arguments, and stop before they fill the memory."""

    def run(*arguments: Any) -> Coded:
        room = MOST_CHARACTERS

        def within_limits(*values: Any) -> str | None:
            nonlocal room
            if (text := function(*values)) is None or len(text) > LONGEST_TEXT:
                return None
            if (room := room - len(text)) < 0:
                raise FormulaError(f"The formula makes more than {MOST_CHARACTERS:,} characters of text.")
            return text

        return for_each_different(within_limits, *arguments)

    return run


def _left(text: str, count: float = 1) -> str | None:
    return None if count < 0 else text[: int(count + _NOISE)]


def _right(text: str, count: float = 1) -> str | None:
    return None if count < 0 else text[max(len(text) - int(count + _NOISE), 0) :]


def _middle(text: str, start: float, count: float) -> str | None:
    return None if start < 1 else _left(text[int(start + _NOISE) - 1 :], count)


def _replace(text: str, start: float, count: float, replacement: str) -> str | None:
    place = int(start + _NOISE) - 1
    return None if place < 0 or count < 0 else text[:place] + replacement + text[place + int(count + _NOISE) :]


def _substitute(text: str, find: str, replacement: str, occurrence: float | None = None) -> str | None:
    if occurrence is not None and occurrence < 1:
        return None
    count = text.count(find) if find else 0
    if occurrence is None:
        too_long = len(text) + count * (len(replacement) - len(find)) > LONGEST_TEXT
        return None if too_long else text.replace(find, replacement, count)
    if int(occurrence) > count:
        return text
    *before, after = text.split(find, int(occurrence))
    return find.join(before) + replacement + after


def _repeat(text: str, count: float) -> str | None:
    return None if count < 0 or len(text) * int(count) > LONGEST_TEXT else text and text * int(count + _NOISE)


def _find(find: str, text: str, start: float = 1) -> int | None:
    return (text.find(find, int(start) - 1) + 1 or None) if 1 <= start < len(text) + 2 else None


@lru_cache(maxsize=256)
def _between_stars(find: str) -> list[re.Pattern[str]]:
    """Return the pieces that must be found in turn. One pattern with several stars could take very long."""
    pieces = [""]
    for part in re.findall(r"~[~*?]|.", find, re.DOTALL):
        if part == "*":
            pieces.append("")
        else:
            pieces[-1] += "." if part == "?" else re.escape(part[-1])
    return [re.compile(piece, re.IGNORECASE | re.DOTALL) for piece in pieces]


def _search(find: str, text: str, start: float = 1) -> int | None:
    if not 1 <= start < len(text) + 2:
        return None
    position, place = None, int(start) - 1
    for piece in _between_stars(find):
        if (found := piece.search(text, place)) is None:
            return None
        position, place = position or found.start() + 1, found.end()
    return position


def _beside(side: int, text: str, find: str, occurrence: float = 1) -> str | None:
    """Return the text before or after an occurrence, which counts from the end if it is negative."""
    count = int(occurrence)
    if not find or not 0 < abs(count) <= text.count(find):
        return None
    pieces = text.split(find, count) if count > 0 else text.rsplit(find, -count)
    cut = count if count > 0 else 1
    return find.join(pieces[cut:] if side else pieces[:cut])


def _join(separator: str, skip_blanks: float, *texts: str) -> str:
    return separator.join(filter(None, texts) if skip_blanks else texts)


def _value(values: Values) -> np.ndarray:
    return np.where(values.types == TRUTH, np.nan, values.with_texts_as(numbers_in(values.texts or ())))


def _formatted(values: Values, text_format: Coded) -> Values:
    """Write the numbers in a format. Any other value stays as it is."""
    numbers = values.as_numbers()
    stays = (values.has(TEXT) & np.isnan(numbers)) | values.has(TRUTH) | ((values.types == BLANK) & np.isnan(numbers))
    if all(map(shows_only_the_day, text_format.texts)):
        numbers = whole(numbers)  # Far fewer days differ than times.
    written = _each_growing(lambda n, how: write(n) if (write := writer(how)) else None)(numbers, text_format)
    if stays.any():
        own = values.as_texts()
        codes = np.where(stays & (text_format.codes >= 0), own.codes + len(written.texts), written.codes)
        written = Coded(codes, [*written.texts, *own.texts])
    return Values.of_texts(written.merged())


_concatenated = _each_growing(lambda *texts: "".join(texts))
OPERATORS = {"&": Function("text, text", "text", _concatenated)}
FUNCTIONS = {
    "LEN": Function("text", "number", _each(len), "How many characters it has"),
    "LEFT": Function("text, [count]", "text", _each(_left), "The first characters"),
    "RIGHT": Function("text, [count]", "text", _each(_right), "The last characters"),
    "MID": Function("text, position, count", "text", _each(_middle), "So many characters, from a position on"),
    "TEXTBEFORE": Function("text, find, [occurrence]", "text", _each(partial(_beside, 0)), "What comes before a text"),
    "TEXTAFTER": Function("text, find, [occurrence]", "text", _each(partial(_beside, 1)), "What comes after a text"),
    "LOWER": Function("text", "text", _each(str.lower), "In small letters"),
    "UPPER": Function("text", "text", _each(lambda t: "ß".join(map(str.upper, t.split("ß")))), "In capitals"),
    "PROPER": Function("text", "text", _each(str.title), "With a capital at the start of each word"),
    "TRIM": Function("text", "text", _each(lambda t: " ".join(filter(None, t.split(" ")))), "Without extra spaces"),
    "CLEAN": Function("text", "text", _each(partial(re.compile(r"[\0-\x1f]").sub, "")), "Without line breaks and tabs"),
    "SUBSTITUTE": Function(
        "text, find, replacement, [occurrence]", "text", _each_growing(_substitute), "Replaces one text by another"
    ),
    "REPLACE": Function(
        "text, position, count, replacement", "text", _each_growing(_replace), "Replaces the characters at a position"
    ),
    "REPT": Function("text, count", "text", _each_growing(_repeat), "The text, so many times"),
    "CONCAT": Function("text, …", "text", _concatenated, "Joins texts, as & does"),
    "CONCATENATE": Function("text, …", "text", _concatenated, "The same as CONCAT"),
    "TEXTJOIN": Function("separator, skip blanks, text, …", "text", _each_growing(_join), "Joins with a separator"),
    "SEARCH": Function(
        "find, text, [position]", "number", _each(_search), "Where a text is, in any case. ? and * stand for anything"
    ),
    "FIND": Function("find, text, [position]", "number", _each(_find), "Where a text is, in exactly that case"),
    "EXACT": Function("text, other text", "truth", _each(str.__eq__), "Whether two texts are the same, case and all"),
    "CHAR": Function(
        "number",
        "text",
        _each(lambda n: bytes([int(n)]).decode("cp1252", "replace") if 1 <= n < 256 else None),
        "The character with this code. CHAR(10) is a line break",
    ),
    "VALUE": Function("value", "number", _value, "The number that a text spells"),
    "TEXT": Function("value, format", "text", _formatted, 'A number or date in a format, such as "0.0" or "yyyy-mm"'),
}
