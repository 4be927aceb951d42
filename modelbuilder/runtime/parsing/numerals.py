"""Reads numbers as countries and accountants write them."""

import math
import re
import unicodedata
from typing import NamedTuple

import numpy as np

# This ends the text of a number that its source stored as a number, so that 1.234 is never taken for a thousand.
STORED_NUMBER = "\u2060"
NINES = str.maketrans("012345678", "9" * 9)  # This gives the shape of a text, whatever its digits are.

_CURRENCY = (
    r"[A-Z]{0,3}[$¢£¤¥฿֏؋৳៛\u20a0-\u20c0]|[円元원]|(?:kr|Kr|zł|Kč|Ft|lei|лв|руб|грн|р|Rs|Rp|RM|S?Fr|TL)\.?|[Ee]uros?|"
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RUB|UAH|TRY|INR|PKR|BRL|MXN|ARS|CLP|"
    "COP|ZAR|NGN|KES|EGP|AED|SAR|ILS|KRW|HKD|TWD|SGD|MYR|THB|IDR|PHP|VND"
)
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
# Shift-JIS puts the yen sign where ASCII has the backslash.
_PARTS = re.compile(
    rf"(?P<before>(?:{_CURRENCY}|R(?= |[\d, ]+[.,]\d\d$)|\\(?=\d)|[-+(% ]){{0,6}})"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?|(?<=[^-+(])-)(?:(?:[.,]-{0,2}|:-)(?!\d))?"
    r"(?P<exponent>[eE][+-]?\d{1,3})?(?P<after>\D{0,16}[23]?)"
)
_AFTER = re.compile(rf"(?:{_CURRENCY}|[-)% ]|CR|DR|Cr|Dr)*")
_UNIT = re.compile(r"°|°?[^\W\d_][^\W\d_]*(?:[/ ][^\W\d_]+)?[23.]?")
_CURRENCIES = re.compile(_CURRENCY)
_DIGITS = {
    decimal: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<mark>[{other}' ])(?:\d{{3}}(?P=mark))*\d{{3}}|[1-9]\d?(?:,\d\d)+,\d{{3}})"
        rf"(?:[{decimal}](?P<fraction>\d+))?"
    )
    for decimal, other in (".,", ",.")
}
_SIGNS = str.maketrans("−–—‒‐△▲’‘`٬٫٪", "-------'''',%", "\u200e\u200f\u200b\ufeff")
_INFINITE = re.compile(r"[+-]?(?:inf|infinity|∞)", re.IGNORECASE)
_GUARDED = re.compile(r'="([^"]*)"')  # How exports stop a spreadsheet from dropping leading zeros.
_LONGEST = 400


class ParsedNumber(NamedTuple):
    """What a cell's digits mean with a decimal point and with a decimal comma, or NaN, and the signs around them."""

    with_point: float
    with_comma: float
    divisor: int = 1  # Negative for a minus, 100 for a percent.
    currency: str = ""
    unit: str = ""

    def value(self, decimal: str, unit: str = "") -> float:
        """Return the number, or NaN if it has another unit. The mark only breaks a tie: 12,5 can mean one thing."""
        if self.unit not in ("", unit):
            return math.nan
        first, second = (self.with_point, self.with_comma) if decimal == "." else (self.with_comma, self.with_point)
        return (second if math.isnan(first) else first) / self.divisor

    @property
    def is_percent(self) -> bool:
        return abs(self.divisor) == 100

    @property
    def proves(self) -> str:
        """Return the decimal mark without which this cell is no number, if any."""
        if math.isnan(self.with_point) == math.isnan(self.with_comma):
            return ""
        return "," if math.isnan(self.with_point) else "."

    @property
    def ambiguous(self) -> bool:
        return abs(self.with_point - self.with_comma) > 0


_NOT_A_NUMBER = ParsedNumber(math.nan, math.nan)


def plain_digits(text: str) -> str:
    """Return the text with full-width and other scripts' digits as 0-9, and every kind of space as one plain space."""
    if not text.isascii():
        text = "".join(str(unicodedata.decimal(each, each)) for each in unicodedata.normalize("NFKC", text))
    return " ".join(text.split())


def unguarded(text: str) -> str:
    guarded = _GUARDED.fullmatch(text) if text.startswith("=") else None
    return guarded[1] if guarded else text


def is_plain(text: str) -> bool:
    """Return whether this is a number as programs write it."""
    return _PLAIN.fullmatch(text) is not None


def read_number(text: str) -> ParsedNumber:
    if len(text) > _LONGEST:
        return _NOT_A_NUMBER
    if text.endswith(STORED_NUMBER) and is_plain(text[:-1]):
        return ParsedNumber(float(text[:-1]), float(text[:-1]))
    text = plain_digits(unguarded(text)).translate(_SIGNS).strip().removeprefix("'")
    if _INFINITE.fullmatch(text):
        return ParsedNumber(math.inf, math.inf, -1 if text[0] == "-" else 1)
    parts = _PARTS.fullmatch(text)
    if parts is None:
        return _NOT_A_NUMBER
    before, digits, after, unit = parts["before"], parts["digits"], parts["after"], ""
    if not _AFTER.fullmatch(after):
        after, unit = "", after.strip()
        if not _UNIT.fullmatch(unit):
            return _NOT_A_NUMBER
    marks = before + " " + after
    currency = _CURRENCIES.search(marks)
    minuses = marks.count("-") + marks.count("(") + after.upper().count("CR")
    if minuses > 1 or marks.count("(") != marks.count(")") or (digits == "-" and (unit or not currency)):
        return _NOT_A_NUMBER
    if digits == "-":  # An accountant's zero.
        digits = "0"
    exponent = parts["exponent"] or ""
    return ParsedNumber(
        _magnitude(digits, ".", exponent),
        _magnitude(digits, ",", exponent) if not (exponent and "." in digits) else math.nan,
        (-1 if minuses else 1) * (100 if "%" in marks else 1),
        currency[0] if currency else "",
        unit,
    )


def _magnitude(digits: str, decimal: str, exponent: str) -> float:
    found = _DIGITS[decimal].fullmatch(digits)
    if found is None or decimal in found["whole"] or (exponent and found["mark"]):
        return math.nan
    whole = "".join(filter(str.isdigit, found["whole"]))
    return float(f"{whole or 0}.{found['fraction'] or 0}{exponent}")


def are_whole(numbers: np.ndarray) -> bool:
    return bool(np.all(numbers == np.round(numbers)))


def number_text(value: float) -> str:
    """Return the shortest text that reads back as this number."""
    return repr(float(value)).removesuffix(".0")


def rounded_text(value: float) -> str:
    """Write a calculated number for the eye, or "" for NaN. One that ends within ten digits is not rounded."""
    if math.isnan(value):
        return ""
    if (exact := float(f"{value:.10g}")) == float(f"{value:.14g}"):
        return number_text(exact)
    return number_text(round(value, 2) if abs(value) >= 1e4 else float(f"{value:.6g}"))
