"""Splitting delimited text into rows as forgivingly as a person reads it. Well-formed text takes a faster way."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from .quotes import SURELY_ROWS, count_lines, likeness_to_rows, usual_lines

_ROWS_FOR_A_HABIT, _ROWS_COMPARED = 200, 20
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's first bytes declare."""
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)


def cells_beyond(row: list[str], width: int) -> list[str]:
    """Return a row's cells past the table's width, up to the last that is not blank."""
    end = len(row)
    while end > width and not row[end - 1].strip():
        end -= 1
    return row[width:end]


@dataclass
class Split:
    rows: list[list[str]] = field(default_factory=list)
    end: int = 0  # How much of the text the rows cover.
    stray_quotes: list[int] = field(default_factory=list)  # Rows where a quote opens a cell and nothing closes it.
    swallowing: list[int] = field(default_factory=list)  # Rows where such a quote met another, some rows further down.
    doubtful: list[int] = field(default_factory=list)  # Rows with a quoted cell whose lines might be rows.


@dataclass(frozen=True)
class Dialect:
    delimiter: str  # "": there is one column. " ": any run of spaces.
    quote: str = '"'
    backslash: bool = False  # A quote inside a cell is written \" and not "".
    wrapped: bool = False  # Each line is one quoted cell, as a spreadsheet saves a file that it failed to split.
    trusted: bool = False  # Quotes in pairs always make one cell, even of lines that look like rows.
    usual_lines: int = 0  # So they do up to this many lines, in a file that is known to have such cells.

    def fitted_to(self, start: str) -> "Dialect":
        """Return the dialect for a file that starts with this text, whose cells may often have several lines."""
        if not self.quote or self.quote not in start or not self.delimiter.strip(" "):
            return self
        rows = replace(self, trusted=True).split(start, most_rows=_ROWS_FOR_A_HABIT).rows
        return replace(self, usual_lines=usual_lines(rows, self.delimiter))

    def split(self, text: str, final: bool = True, most_rows: int | None = None, width: int = 0) -> Split:
        """Unless `final`, stops before a row whose quoted cell may go on in text still to come.

        `width` is the table's. Where it is not known yet, that of the row above stands in for it.
        """
        if self.wrapped:
            found, inner = Dialect("").split(text, final, most_rows), Dialect(self.delimiter)
            found.rows = [(inner.split(line).rows or [[""]])[0] for (line,) in found.rows]
            return found
        found = Split()
        while found.end < len(text) and len(found.rows) != most_rows:
            line = _LINE.match(text, found.end)
            assert line
            if self.quote and self.quote in line[1]:
                if not self._add_quoted_row(text, found, final, width or len(found.rows[-1] if found.rows else ())):
                    break
            else:
                found.rows.append(self._plain_row(line[1]))
                found.end = line.end()
        return found

    def likeness_to_rows(self, row: list[str], place: int, width: int, above: Sequence[list[str]] = ()) -> float:
        """Score the lines of a quoted cell as rows that two stray quotes have swallowed."""
        if self.trusted or not self.delimiter.strip(" "):
            return 0
        if len(row) == width and count_lines(row[place]) <= self.usual_lines:
            return 0
        return likeness_to_rows(row, place, self.delimiter, width, above)

    def _plain_row(self, line: str) -> list[str]:
        if self.delimiter == " ":
            return line.split() or [""]
        return line.split(self.delimiter) if self.delimiter else [line]

    def _add_quoted_row(self, text: str, found: Split, final: bool, width: int) -> bool:
        row: list[str] = []
        position, stray = found.end, False
        broken: tuple[int, int] | None = None  # The first cell of several lines: its place, and where it starts.
        while True:
            cell = self._cell.match(text, position)
            assert cell
            if cell["quoted"] is not None:
                if broken is None and ("\n" in cell["quoted"] or "\r" in cell["quoted"]):
                    broken = len(row), position
                row.append(self._unescaped(cell["quoted"]))
            elif not final and self._open_to_the_end.match(text, position):
                return False
            elif cell["sloppy"] is not None:
                row.append(cell["sloppy"])
            else:
                row.append(cell["plain"])
                stray |= cell["plain"].startswith(self.quote) and cell["plain"].count(self.quote) == 1
            position = cell.end()
            if not cell["more"]:
                break
        likeness = self.likeness_to_rows(row, broken[0], width, found.rows[-_ROWS_COMPARED:]) if broken else 0
        if broken and likeness >= SURELY_ROWS:
            rest = _LINE.match(text, broken[1])
            assert rest
            row, position = row[: broken[0]] + self._plain_row(rest[1]), rest.end()
            found.swallowing.append(len(found.rows))
        elif likeness > 0:
            found.doubtful.append(len(found.rows))
        elif stray:
            found.stray_quotes.append(len(found.rows))
        found.rows.append(row)
        found.end = position
        return True

    def _unescaped(self, inside: str) -> str:
        if self.backslash:
            return re.sub(rf"\\([\\{self.quote}])", r"\1", inside)
        return inside.replace(self.quote * 2, self.quote)

    @cached_property
    def _inside(self) -> str:
        q = self.quote
        return rf"(?:[^{q}\\]++|\\[\s\S])*+" if self.backslash else rf"(?:[^{q}]++|{q}{q})*+"

    @cached_property
    def _open_to_the_end(self) -> re.Pattern[str]:
        return re.compile(rf" *{self.quote}{self._inside}\Z")

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        q = self.quote
        mark = {" ": r" ++(?![\r\n]|\Z)", "": "(?!)"}.get(self.delimiter, re.escape(self.delimiter))
        pad = "" if self.delimiter == " " else " *"
        plain = rf"[^{mark}\r\n]*+" if len(self.delimiter) == 1 and pad else rf"(?:(?!{mark})[^\r\n])*+"
        unquoted = rf"[^{q}\r\n]*+"
        # Quotes inside a quoted cell that nobody doubled, in pairs, as in "a "big" one".
        sloppy = (
            rf"{unquoted}(?:{q}(?!{mark}){unquoted}(?<!{re.escape(self.delimiter or chr(10))}){q}{unquoted}){{1,20}}?"
        )
        return re.compile(
            rf"(?: *{q}(?P<quoted>{self._inside}){q}{pad}|{q}(?P<sloppy>{sloppy}){q}|(?P<plain>{plain}))"
            rf"(?:(?P<more>{mark})| *(?:\r\n|\r|\n|\Z))"
        )
