"""Turns values into what a sheet can hold: a text, a boolean or a number, with its format."""

import datetime
import decimal
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from modelbuilder.data.reading.sources.cell_formats import Formatted, NumberFormat
from modelbuilder.data.reading.stored import StoredColumn, python_values
from modelbuilder.data.writers.columns import Cells, StyledColumn, with_blanks

SheetCell: TypeAlias = tuple[str | bool | float, NumberFormat]

DURATION_FORMAT = "[h]:mm:ss"
_DAY = datetime.timedelta(days=1)
_FIRST_DAY, _DAY_ZERO = datetime.datetime(1900, 1, 1), datetime.datetime(1899, 12, 30)
_AFTER_THE_FALSE_LEAP_DAY = 61  # Excel takes 1900 for a leap year.
_MOST_DIGITS = 15  # Excel keeps no more, which would spoil an id.
_MOST_DECIMALS_SHOWN = 6
_SHOWN_WITH_EXPONENT = 1e11  # Without a format, a barcode would show as 4.00638E+12.
_CODE = re.compile(rf"0[0-9]+|[0-9]{{{_MOST_DIGITS + 1},}}")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,3})?)?)?")
_BOOLEANS = {spell(str(value)): value for value in (True, False) for spell in (str, str.lower, str.upper)}


class SheetColumn:
    """Converts one column, batch after batch. `mark` is the decimal mark in cells of which only the text is known."""

    def __init__(self, mark: str) -> None:
        self._number = re.compile(rf"-?(?:0|[1-9][0-9]{{0,14}})(?:{re.escape(mark)}([0-9]+))?([eE][+-][0-9]{{1,2}})?")
        self._holds_codes = False  # Beside 01067, 50667 is no number either.

    def cells(self, column: Cells) -> Iterator[SheetCell]:
        if isinstance(column, StyledColumn):
            return _styled(column)
        if isinstance(column, np.ndarray):
            return (sheet_cell(value, str(value)) for value in with_blanks(column))
        if isinstance(column, StoredColumn):
            pairs = zip(python_values(column.values), column.texts, strict=True)
            return (self._guessed(text) if value is None else sheet_cell(value, text) for value, text in pairs)
        self._holds_codes = self._holds_codes or any(map(_CODE.fullmatch, column))
        return map(self._guessed, column)

    def _guessed(self, text: str) -> SheetCell:
        """Convert only what can be read in one way, and what will then look as it did."""
        if number := self._number.fullmatch(text):
            if self._holds_codes and text.isdigit():
                return text, ""
            value, fraction = float(text.replace(",", ".")), number[1] or ""
            if fraction.endswith("0") and len(fraction) <= _MOST_DIGITS and not number[2]:
                return value, "0." + "0" * len(fraction)
            return (value, "") if fraction or number[2] else sheet_cell(int(text), text)
        if _ISO_DATE.fullmatch(text):
            with suppress(ValueError):
                moment = datetime.datetime.fromisoformat(text)
                return sheet_cell(moment if ":" in text else moment.date(), text)
        return _BOOLEANS.get(text, text), ""


def _styled(column: StyledColumn) -> Iterator[SheetCell]:
    style = column.style
    if column.values.dtype.kind in "fiu":
        values = with_blanks(column.values / _DAY.total_seconds() if style.is_duration else column.values)
    else:
        values = ["" if each is None else each for each in column.classes()]
    for value in values:
        held, number_format = sheet_cell(value, str(value))
        yield held, style.number_format or number_format


def sheet_cell(value: Any, text: str) -> SheetCell:
    """Return a typed value as a sheet holds it. Where a sheet has nothing like it, return its text."""
    if isinstance(value, str | bool):
        return value, ""
    if isinstance(value, float):
        return (value if math.isfinite(value) else text), ""
    if isinstance(value, int):
        return (value, "0" * (abs(value) >= _SHOWN_WITH_EXPONENT)) if abs(value) < 10**_MOST_DIGITS else (text, "")
    if isinstance(value, Formatted):
        return sheet_cell(value.value, text)[0] if value.serial is None else value.serial, value.number_format
    if isinstance(value, decimal.Decimal):
        return _decimal(value, text)
    if isinstance(value, datetime.timedelta):
        return value / _DAY, DURATION_FORMAT + _fraction(value.microseconds)
    if not isinstance(value, datetime.date | datetime.time) or getattr(value, "tzinfo", None):  # Excel has no zones.
        return text, ""
    if isinstance(value, datetime.time):
        since_midnight = datetime.datetime.combine(_DAY_ZERO, value) - _DAY_ZERO
        return since_midnight / _DAY, "hh:mm:ss" + _fraction(value.microsecond)
    moment = value if isinstance(value, datetime.datetime) else datetime.datetime.combine(value, datetime.time())
    if moment < _FIRST_DAY:
        return text, ""
    days, time = (moment - _DAY_ZERO) / _DAY, " hh:mm:ss" + _fraction(moment.microsecond) if ":" in text else ""
    return days - (days < _AFTER_THE_FALSE_LEAP_DAY), "yyyy-mm-dd" + time


def _decimal(value: decimal.Decimal, text: str) -> SheetCell:
    if not value.is_finite():
        return text, ""
    places = -int(value.as_tuple().exponent)
    if 0 < places <= _MOST_DECIMALS_SHOWN and abs(value) < 10 ** (_MOST_DIGITS - places):
        return float(value), "0." + "0" * places
    return sheet_cell(int(value) if value == int(value) else float(value), text)


def _fraction(microseconds: int) -> str:
    return ".000" if microseconds else ""
