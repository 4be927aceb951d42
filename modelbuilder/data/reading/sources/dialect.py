"""Finds the delimiter and quote that make the most regular table of a text's first lines."""

import re
from collections import Counter
from collections.abc import Collection
from functools import partial
from itertools import groupby

from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.runtime.layout.fixed_width import fixed_width_dialect
from modelbuilder.runtime.parsing.cells import is_value
from modelbuilder.runtime.parsing.folding import folded
from modelbuilder.runtime.parsing.numerals import is_plain
from modelbuilder.runtime.splitting import Dialect, SplitRows

_USUAL = {",": 1.0, ";": 1.02, "\t": 1.04, "|": 0.98}  # Commas also occur inside cells, so they lose ties.
_UNUSUAL = ("||", "::", "\x01", "\x1f", "^", "~", "¦", "§", "*", "#", ":", " ")
_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|", "none": ""}
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
# Signs that a cell is several cells stuck together, and how much each tells.
_LEFT_OVER = ((re.compile(r'[;\t]|^\s*"|"\s*$'), 1.0), (re.compile(r"\|"), 0.5), (re.compile(",(?! )"), 0.3))
_COMMENTS = re.compile(r"(?:(?:#|%|//)[^\r\n]*\r?\n(?=#|%|//))+")
_SPACED_NUMBERS = re.compile(r"(?:^|\s)[-+]?[\d.]+ +[-+]?[\d.]+(?:\s|$)|\S  +[-+$]?[\d.]+(?:\s|$)")
_SAMPLE_ROWS = 150
_CELLS_JUDGED = 600


class WrappedDialect(Dialect):
    """Each line is one quoted cell, as a spreadsheet saves a file that it failed to split."""

    def split(self, text: str, final: bool = True, most_rows: int | None = None, width: int = 0) -> SplitRows:
        found, inner = Dialect("").split(text, final, most_rows), Dialect(self.delimiter)
        found.rows = [(inner.split(line).rows or [[""]])[0] for (line,) in found.rows]
        return found


def detect_dialect(text: str, delimiter: str | None, quote: str | None, expected: Collection[str] = ()) -> Dialect:
    """Detect what was not chosen. `text` ends at a line end, and the header is likely to hold the `expected` names."""
    parted_by = partial(Dialect.of, text, quote=quote)
    if delimiter is not None and delimiter.lower() == "fixed":
        return fixed_width_dialect(text) or parted_by(" ")
    if delimiter is not None:
        return parted_by(_chosen_delimiter(delimiter))
    if declared := _DECLARED.match(text):
        return parted_by(declared[1])
    first_line = folded(re.split("[\r\n]", text.lstrip(), maxsplit=1)[0]).strip('"')
    if len(expected) == 1 and first_line in map(folded, expected):
        return parted_by("")
    text = _without_comments(text)
    parted_by = partial(Dialect.of, text, quote=quote)
    tables = {dialect: _rows(text, dialect) for dialect in (parted_by(mark) for mark in _USUAL if mark in text)}
    scores = {dialect: _regularity(rows) * _USUAL[dialect.delimiter] for dialect, rows in tables.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    if best and best.delimiter == "|" and "|" not in text.replace("||", ""):
        return parted_by("||")
    if best and scores[best] <= 0.6 and _holds_a_table(tables[best]):
        return best
    if best and (scores[best] <= 0 or _is_one_column(tables[best], best.delimiter)):
        best = None
    if (best is None or _parts_little(tables[best], best.delimiter)) and (spaced := _spaced(text, parted_by(" "))):
        return spaced
    if best and scores[best] > 0.5:
        return best
    for dialect in (parted_by(mark) for mark in _UNUSUAL if mark in text):
        if _is_unmistakable(_rows(text, dialect), dialect.delimiter):
            return dialect
    wrapped = [WrappedDialect(mark) for mark in _USUAL if mark in first_line and text.startswith('"')]
    return best or next((each for each in wrapped if _usual_width(_rows(text, each))[1] > 0.95), parted_by(""))


def _without_comments(text: str) -> str:
    """Return the text from the last of its opening comment lines, which can be many and may end with the header."""
    comments = _COMMENTS.match(text)
    return text[comments.end() :] if comments and text[comments.end() :].count("\n") > 1 else text


def _holds_a_table(rows: list[list[str]]) -> bool:
    """Return whether names stand above rows of as many cells with numbers, however many notes surround them."""
    rows = [row for row in rows if any(map(str.isalnum, "".join(row)))]  # A rule may lie below the names.
    runs = (list(run) for width, run in groupby(rows, len) if width > 2)
    return any(
        len(run) > 1
        and not any(map(is_value, run[0]))
        and all(any(map(is_value, row)) for row in run[1:])
        and not any(map(_untidiness, run[0]))
        and not _is_prose(run[0])
        for run in runs
    )


def _parts_little(rows: list[list[str]], delimiter: str) -> bool:
    """Return whether a delimiter may only occur by chance, in a table whose columns are apart by white space."""
    width, share = _usual_width(rows)
    if share < 0.95 and (delimiter == "\t" or len(rows[0]) == 1):
        return delimiter == "\t" or not _holds_a_table(rows)
    first, last = (delimiter.join(row) for row in (rows[0], rows[-1]))
    if len(rows[0]) == width and "  " not in first and not any(map(is_value, first.split())):
        # The header fits, and must have a name for each of the words below it too.
        return delimiter == "\t" and width < len(first.split()) == len(Dialect(" ").split(last).rows[0])
    later = [[cell for cell in row if not is_value(cell)] for row in rows[len(rows) // 2 :]]
    spaced = sum(any(map(_SPACED_NUMBERS.search, row)) and (delimiter == "\t" or "  " in "".join(row)) for row in later)
    return spaced > 0.8 * len(later)


def _spaced(text: str, by_spaces: Dialect) -> Dialect | None:
    """Return the dialect of a table whose columns are lined up, or apart by any white space, if this is one."""
    rows = _rows(text, by_spaces)
    width, share = _usual_width(rows)
    fixed = fixed_width_dialect(text) if by_spaces.quote not in "".join(text.splitlines()[-1:]) else None
    if fixed and _is_lined_up(cut := _rows(text, fixed)):
        alike = all(row == " ".join(row).split() for row in cut if sum(map(bool, row)) > 1)
        if not (alike and _is_unmistakable(rows, " ")):
            return fixed
    tabbed = [row for row in _rows(text, Dialect("\t", by_spaces.quote)) if len(row) > 1]
    header_fits = len(rows[0]) in (width, width - 1) or len(tabbed[0] if tabbed else ()) != _usual_width(tabbed)[0]
    return by_spaces if header_fits and len(rows[0]) > 1 and share > 0.95 and _is_unmistakable(rows, " ") else None


def _is_lined_up(rows: list[list[str]]) -> bool:
    """Return whether most rows have cells in several columns. Under a single name, they are one column after all."""
    several = [row for row in rows if sum(map(bool, row)) > 1]
    if several and several[0] is not rows[0] and all(any(map(is_value, row)) for row in several[:3]):
        return len(" ".join(rows[0]).split()) > 3 and len(several) > 0.5 * len(rows)
    return len(several) > max(2, 0.5 * len(rows)) or (len(several) > 1 and len(several) == len(rows))


def _chosen_delimiter(delimiter: str) -> str:
    delimiter = _NAMED.get(delimiter.lower(), delimiter)
    if len(delimiter) > 4 or re.search(r'["\r\n\x00\ud800-\udfff]', delimiter):
        advice = (
            "Give the character between cells, such as , or ; or |, or one of the words tab, space, fixed and none."
        )
        raise SETTING_INVALID.error(value=delimiter, setting="a delimiter", advice=advice)
    return delimiter


def _rows(text: str, dialect: Dialect) -> list[list[str]]:
    rows = dialect.split(text, most_rows=_SAMPLE_ROWS).rows
    filled = [row for row in rows if len(row) > 1 or row[0].strip()]
    return [row for row in filled if not row[0].startswith("#")] or filled


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """Return the commonest number of cells above one, and the share of rows that have it."""
    counts = Counter(len(row) for row in rows if len(row) > 1)
    width = max(counts, key=lambda each: (counts[each], each), default=1)
    return width, counts[width] / max(len(rows), 1)


def _regularity(rows: list[list[str]]) -> float:
    """Score from 0 to 1 how alike the rows are in length, and how few cells look like several stuck together."""
    width, share = _usual_width(rows)
    if width == 1:
        return 0.0
    split = sum(len(row) > 1 for row in rows) / len(rows)
    cells = [cell for row in rows for cell in row if cell]
    cells = cells[:: len(cells) // _CELLS_JUDGED + 1]
    some = rows[:: sum(map(len, rows)) // _CELLS_JUDGED + 1]
    faults = [[_untidiness(cell) for cell in row[:_CELLS_JUDGED]] for row in some]
    tidy = 1 - sum(max(row) + sum(row) / len(row) for row in faults) / len(faults) / 2
    # Commas in prose are followed by a space.
    prose = sum(cell.startswith(" ") and cell.count(" ") > 1 for cell in cells) / max(len(cells), 1)
    heads = len(rows[0]) == width
    # A clean header that fits every row outweighs lists inside the cells below it.
    if share > 0.95 and heads and not any(faults[0]) and not any(map(is_value, rows[0][:_SAMPLE_ROWS])):
        tidy = max(tidy, 0.9)
    return (0.65 * share + 0.2 * split + 0.15 * heads) * (0.6 + 0.4 * tidy) * (1 - 0.2 * prose) * (1 - 0.1 / width)


def _untidiness(cell: str) -> float:
    worst = min(sum(weight * len(sign.findall(cell)) for sign, weight in _LEFT_OVER), 1.0)
    return 0.0 if worst and is_value(cell) else worst


def _is_one_column(rows: list[list[str]], delimiter: str) -> bool:
    """Return whether the delimiter only occurs inside the cells of a single column, under a header that lacks it."""
    if len(rows[0]) > 1:
        return delimiter == "," and len(rows) > 3 and all(map(_is_prose, rows)) and _usual_width(rows)[1] < 0.7
    split = [row for row in rows if len(row) > 1]
    if delimiter == "," and sum(is_value(",".join(row)) for row in split) > 0.9 * len(split):
        return True
    if delimiter in ",;" and sum(_is_prose(row) for row in split) > 0.8 * len(split):
        return _usual_width(rows[1:])[1] < 0.9 or len(" ".join(split[0]).split()) > 2 * len(split[0])
    below_titles = rows[rows.index(split[0]) :]
    return len(split) < len(rows) / 2 and (len(split) == 1 or _usual_width(below_titles)[1] < 0.5)


def _is_prose(row: list[str]) -> bool:
    return all(cell.startswith(" ") for cell in row[1:]) and not any(is_value(cell) for cell in row[1:])


def _is_unmistakable(rows: list[list[str]], delimiter: str) -> bool:
    """Return whether a rare delimiter splits nearly every row alike. Spaces must also part more than words."""
    width, share = _usual_width(rows[len(rows) // 3 :])
    body = [row for row in rows if len(row) == width][1:]
    if not body or share < 0.9 or any(is_value(delimiter.join(row)) for row in body[:3] if delimiter in ": "):
        return False
    if delimiter != " ":
        return len(rows[0]) == width
    numeric = sum(all(is_plain(row[place]) for row in body) for place in range(width))
    return numeric >= 2 or (numeric == 1 and len(rows[0]) == width and len(body) > 3)
