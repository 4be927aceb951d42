"""Splits delimited text into rows as forgivingly as a person reads it. The app and exports both use it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from .stray_quotes import SURELY_ROWS, count_lines, likeness_to_rows, usual_lines

# "stray": a quote opens a cell and nothing closes it. "swallowing": it met another, some rows further down, and both
# were kept as text. "doubtful": a quoted cell was kept whole, though its lines might be rows.
QuoteFault = Literal["stray", "swallowing", "doubtful"]

_ROWS_FOR_A_HABIT, _ROWS_COMPARED = 200, 20
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")


def cells_beyond(row: list[str], width: int) -> list[str]:
    """Return a row's cells past the table's width, up to the last that is not blank."""
    end = len(row)
    while end > width and not row[end - 1].strip():
        end -= 1
    return row[width:end]


def _cut_up(line: str, cuts: tuple[int, ...]) -> list[str]:
    """Cut a line of fixed width. A word that lies across a cut goes whole to the side that has more of it."""
    across = {cut for cut in cuts if cut < len(line) and line[cut - 1] != " " != line[cut]}
    # A title or a footnote has few wide gaps, if any.
    if len(across) > 1 and 6 * len(re.findall("  +", line.strip())) < len(line.split()):
        return [line.strip()]
    cells, start = [], 0
    for cut in cuts:
        if cut in across:
            before, after = line.rfind(" ", 0, cut) + 1, f"{line} ".find(" ", cut)
            cut = before if cut - before <= after - cut and before > start else after
        cells.append(line[start:cut].strip())
        start = max(start, cut)
    return [*cells, line[start:].strip()]


@dataclass
class SplitRows:
    """The rows that were found in a text."""

    rows: list[list[str]] = field(default_factory=list)
    end: int = 0  # How much of the text the rows cover.
    faults: dict[int, QuoteFault] = field(default_factory=dict)  # By position in `rows`.


@dataclass(frozen=True)
class Dialect:
    """How a file parts and quotes its cells."""

    delimiter: str  # "": there is one column. " ": any run of spaces and tabs.
    quote: str = '"'
    backslash: bool = False  # A quote inside a cell is written \" and not "".
    trusted: bool = False  # Quotes in pairs always make one cell, even of lines that look like rows.
    usual_lines: int = 0  # A quoted cell of up to this many lines is trusted too, since the file has many such.
    cuts: tuple[int, ...] = ()  # In a file of fixed width, where each column but the first starts.

    @staticmethod
    def of(start: str, delimiter: str, quote: str | None = None) -> "Dialect":
        """Return the dialect with this delimiter, and the quotes and escapes that the start of a file shows."""
        edge = {"": r"[\r\n]", " ": r"\s"}.get(delimiter, rf"{re.escape(delimiter)}|[\r\n]")
        if quote is None and "'" in start:
            singles, doubles = (len(re.findall(rf"(?:^|{edge}) ?{q}[^{q}\r\n]*{q}(?={edge}|$)", start)) for q in "'\"")
            quote = "'" if singles > max(doubles, 1, 0.35 * start.count("'")) else None
        quote = '"' if quote is None else quote
        if not quote or f"\\{quote}" not in start:
            return Dialect(delimiter, quote)
        # Where doubling is the rule, a quote after a backslash is doubled too, or ends its cell.
        alone = re.findall(rf"\\{quote}(?!{quote}|{edge}|$)", start)
        doubled = re.findall(rf"[^\\{quote}\r\n{re.escape(delimiter)}]{quote}{quote}", start)
        return Dialect(delimiter, quote, backslash=len(alone) > len(doubled))

    def fitted_to(self, start: str) -> "Dialect":
        """Return the dialect for a file that starts with this text, whose cells may often have several lines."""
        if not self.quote or self.quote not in start or not self.delimiter.strip(" "):
            return self
        rows = replace(self, trusted=True).split(start, most_rows=_ROWS_FOR_A_HABIT).rows
        return replace(self, usual_lines=usual_lines(rows, self.delimiter))

    def split(self, text: str, final: bool = True, most_rows: int | None = None, width: int = 0) -> SplitRows:
        """Split the text. Unless it is `final`, stop before a row whose quoted cell may go on in text still to come.

        `width` is the table's. Where it is not known yet, that of the row above stands in for it.
        """
        found = SplitRows()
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
        if self.cuts:
            return _cut_up(line, self.cuts)
        if self.delimiter == " ":
            return line.split() or [""]
        return line.split(self.delimiter) if self.delimiter else [line]

    def _add_quoted_row(self, text: str, found: SplitRows, final: bool, width: int) -> bool:
        """Add the next row to `found`. Return False if it may go on past the end of the text."""
        row: list[str] = []
        position, stray = found.end, False
        multiline: tuple[int, int] | None = None  # The first cell of several lines: its place, and where it starts.
        while True:
            cell = self._cell.match(text, position)
            assert cell
            if cell["quoted"] is not None:
                if multiline is None and ("\n" in cell["quoted"] or "\r" in cell["quoted"]):
                    multiline = len(row), position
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
        likeness = self.likeness_to_rows(row, multiline[0], width, found.rows[-_ROWS_COMPARED:]) if multiline else 0
        if multiline and likeness >= SURELY_ROWS:
            rest = _LINE.match(text, multiline[1])
            assert rest
            row, position = row[: multiline[0]] + self._plain_row(rest[1]), rest.end()
            found.faults[len(found.rows)] = "swallowing"
        elif likeness > 0 or stray:
            found.faults[len(found.rows)] = "doubtful" if likeness > 0 else "stray"
        found.rows.append(row)
        found.end = position
        return True

    def _unescaped(self, inside: str) -> str:
        if self.backslash:
            return re.sub(rf"\\([\\{self.quote}])", r"\1", inside)
        return inside.replace(self.quote * 2, self.quote)

    @cached_property
    def _quoted_text(self) -> str:
        q = self.quote
        # Before Python 3.11.5, "*+" matches too much after a plain group. After an atomic one it is right.
        return rf"(?>[^{q}\\]++|\\[\s\S])*+" if self.backslash else rf"(?>[^{q}]++|{q}{q})*+"

    @cached_property
    def _open_to_the_end(self) -> re.Pattern[str]:
        return re.compile(rf" *{self.quote}{self._quoted_text}\Z")

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        q = self.quote
        mark = {" ": r"[ \t]++(?![\r\n]|\Z)", "": "(?!)"}.get(self.delimiter, re.escape(self.delimiter))
        spaced = self.delimiter == " "
        pad, margin = ("", r"[ \t]*+") if spaced else (" *", " *")
        plain = rf"[^{mark}\r\n]*+" if len(self.delimiter) == 1 else rf"(?>(?!{mark})[^\r\n])*+"
        plain, indent = (r"[^ \t\r\n]*+", margin) if spaced else (plain, "")
        unquoted = rf"[^{q}\r\n]*+"
        # Quotes inside a quoted cell that nobody doubled, in pairs, as in "a "big" one".
        not_after_mark = f"(?<!{re.escape(self.delimiter or chr(10))})"
        sloppy = rf"{unquoted}(?:{q}(?!{mark}){unquoted}{not_after_mark}{q}{unquoted}){{1,20}}?"
        return re.compile(
            rf"{indent}(?: *{q}(?P<quoted>{self._quoted_text}){q}{pad}|{q}(?P<sloppy>{sloppy}){q}|(?P<plain>{plain}))"
            rf"(?:(?P<more>{mark})|{margin}(?:\r\n|\r|\n|\Z))"
        )
