"""Says what is wrong in a formula, where, and what was probably meant."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from lark import Token, UnexpectedInput, UnexpectedToken

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue import formulas as wordings
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.formulas.syntax import column_reference, masked
from modelbuilder.runtime.formulas.formula import FUNCTIONS
from modelbuilder.runtime.parsing.folding import folded

_CHANGING = re.compile(r"TODAY|NOW|RAND(BETWEEN|ARRAY)?")
_OF_OTHER_ROWS = re.compile(
    r"(COUNT|SUM|AVERAGE|MAX|MIN)IFS?|(STDEV|VAR|RANK|PERCENTILE|PERCENTRANK|QUARTILE|MODE)([.A-Z]{0,4})|"
    r"SUMPRODUCT|SUBTOTAL|LARGE|SMALL|ROWS?|OFFSET"
)
_LOOKUP = re.compile(r"[VHX]?LOOKUP|INDEX|X?MATCH")
_CELL = re.compile(r"\$?([A-Za-z]{1,3})(?:\$?\d+(?::.*)?|:.*)")
_BARE_DATE = re.compile(r"\d{1,4}([-/])\d{1,2}\1\d{1,4}")
_STAND_INS = {"IFNA": "IFERROR", "ISNA": "ISERROR", "NUMBERVALUE": "VALUE", "FIXED": "TEXT"}
# The first pattern that fits the text from the mistake on gives the advice.
_ADVICE = (
    (r'["“”„]', "Close the text with a double quote."),
    (r"['‘’]", 'Put a text in double quotes, as in "Rush".'),
    (r"\[", "Close the column's name with ]."),
    (r"!=", 'Write <> for "is not".'),
    (r"(?i)&|\||(and|or)\b", "Write AND(first, second) or OR(first, second)."),
    (r"\*", "Write ^ for a power."),
    (r"[=<>]", "Compare with one of =, <>, <, <=, > and >=."),
    (r",\d", "Write numbers without a mark for thousands. With decimal commas, put ; between arguments."),
    (r"[$€£¥]", "Write an amount without its currency."),
    (r"\)", "Check that each ) has its (, and that no value is missing before it."),
    (r"(?i)\{|in\b", "Write each value out, as in OR([size] = 1, [size] = 2)."),
    (r"", "Check for a missing operator, separator or bracket just before it."),
)


class Mistake(Error):
    """A formula is refused. The mistake lies between two places in its text."""

    def __init__(self, diagnostic: Diagnostic, start: int = 0, end: int = 0) -> None:
        super().__init__(diagnostic)
        self.start, self.end = start, end


@dataclass(frozen=True)
class Mistakes:
    text: str
    name: str
    columns: list[str]

    def whole(self, wording: Entry, **values: Any) -> Mistake:
        return Mistake(wording(subject=wordings.subject(self.name), **values), 0, len(self.text))

    def at(self, token: Token, wording: Entry, **values: Any) -> Mistake:
        return self._between(token.start_pos or 0, token.end_pos or 0, wording, **values)

    def _between(self, start: int, end: int, wording: Entry, **values: Any) -> Mistake:
        values.setdefault("found", self.text[start:end].strip('"') or self.text[start:end])
        values.setdefault("place", start + 1)
        return Mistake(wording(subject=wordings.subject(self.name), **values), start, end)

    def of_syntax(self, error: UnexpectedInput) -> Mistake:
        token = error.token if isinstance(error, UnexpectedToken) else None
        if token is not None and token.type == "$END":
            marks, end = masked(self.text), len(self.text.rstrip())
            lacking = "a value" if "NUMBER" in error.expected else "a closing bracket"  # type: ignore[attr-defined]
            if marks.count("(") > marks.count(")") and marks.rstrip()[-1] in "_)":
                lacking = "a closing bracket"
            return self._between(max(end - 1, 0), end, wordings.UNFINISHED, place=end, lacking=lacking)
        start = error.pos_in_stream or 0
        if mistake := self._unbracketed_name(start):
            return mistake
        advice = next(advice for pattern, advice in _ADVICE if re.match(pattern, self.text[start:]))
        if token is not None and token.type in ("TEXT", "COLUMN"):
            advice = _ADVICE[-1][1]
        return self._between(start, start + len(token or " "), wordings.UNEXPECTED, advice=advice)

    def _unbracketed_name(self, place: int) -> Mistake | None:
        """Find a column's name of several words that lies across this place."""
        marks = masked(self.text).lower()
        for name in sorted(self.columns, key=len, reverse=True):
            start = marks.find(name.lower(), max(place - len(name) + 1, 0), place + len(name) - 1)
            if start >= 0 and name[:1].isalpha():
                return self._between(start, start + len(name), wordings.BARE_NAME, meant=column_reference(name))
        return None

    def refuse_bare_date(self, sign: Token) -> None:
        """Raise if this sign is within a date such as 2024-01-31, which Excel would subtract or divide."""
        for found in _BARE_DATE.finditer(self.text):
            if found.start() < (sign.start_pos or 0) < found.end():
                advice = "It would be worked out as arithmetic. Write a date as DATE(2024, 1, 31)."
                raise self._between(*found.span(), wordings.UNEXPECTED, advice=advice)

    def of_column(self, name: str, token: Token) -> Mistake:
        nearest = _nearest(name, self.columns)
        return self.at(token, wordings.NO_COLUMN, found=name, meant=column_reference(nearest or "name"))

    def of_function(self, name: str, token: Token) -> Mistake:
        refused = (_CHANGING, wordings.CHANGING), (_OF_OTHER_ROWS, wordings.WHOLE_COLUMN), (_LOOKUP, wordings.LOOKUP)
        for pattern, wording in refused:
            if pattern.fullmatch(name):
                return self.at(token, wording)
        return self.at(token, wordings.NO_FUNCTION, meant=_STAND_INS.get(name) or _nearest(name, FUNCTIONS))

    def of_bare_name(self, token: Token) -> Mistake:
        is_column = folded(token) in map(folded, self.columns)
        if not is_column and (cell := _CELL.fullmatch(token)):
            place = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(cell[1].upper()[::-1])) - 1
            meant = self.columns[place] if place < len(self.columns) else _nearest(token, self.columns)
            return self.at(token, wordings.CELL, meant=column_reference(meant or "name"))
        if not is_column and (function := FUNCTIONS.get(token.upper())):
            return self.at(token, wordings.UNEXPECTED, advice=f"Write {token.upper()}({function.signature}).")
        return self.at(token, wordings.BARE_NAME, meant=column_reference(_nearest(token, self.columns) or "name"))


def _nearest(name: str, names: Iterable[str]) -> str:
    by_folded = {folded(each): each for each in names}
    return next((by_folded[each] for each in get_close_matches(folded(name)[:100], by_folded, n=1, cutoff=0)), "")
