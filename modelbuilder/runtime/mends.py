"""Reads a cell that is not written like the rest of its number column, such as 12 among percents, 5k or <0.5."""

import math
import re
from typing import TYPE_CHECKING, Literal, NamedTuple

from .dates import DAY, SERIAL_OF_1970, find_layout, read_dates
from .numerals import NINES, Reading, plain_digits, read_number
from .units import conversion, currencies_differ

if TYPE_CHECKING:
    from .cells import ColumnRule

Mend = Literal["", "percent", "converted", "limit", "currency"]

RECENT_DAY_COUNTS = (36_526, 49_310)  # 2000 to 2035, as spreadsheets count.

_LIMIT = r"(?:the )?(?:[lum]?l\.?o\.?[dq]\.?|[mr]?[dqr]\.?l\.?|(?:detection |reporting )?limit(?: of \w+)?|detection)"
_LOW_WORD = re.compile(
    rf"(?:<=?|≤|below|less than) ?{_LIMIT}|l?lo[dq]|b\.?[dq]\.?l\.?|bl?(?:od|oq)|blq|traces?|tr\.?|"
    r"(?:not|non|none|un)[- ]?detect(?:s|ed|able)?",
    re.IGNORECASE,
)
_HIGH_WORD = re.compile(rf"(?:>=?|≥|above|over) ?(?:{_LIMIT}|range|max)|tntc|alq", re.IGNORECASE)
NOT_DETECTED = re.compile(r"n\.? ?d\.?", re.IGNORECASE)  # Or "no data", which the rule has decided.
_BELOW = re.compile(r"(?:<=?|≤|less than|under|below) ?(?P<bound>.+)", re.IGNORECASE)
_ABOVE = re.compile(r"(?:>=?|≥|more than|over|above) ?(?P<bound>.+)|(?P<before>.+?) ?(?:\+|or more)", re.IGNORECASE)
_DURATION = re.compile(r"(-?\d{1,9}) days?,? \+?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")  # As Python and pandas write one.
_NO_MULTIPLE = re.compile(r"\d+ ?B|[\d.,]+ [KM]")  # More likely a house number, kelvins or a molarity.
_LONGEST = 64


class Mended(NamedTuple):
    value: float
    how: Mend = ""


def mended_number(rule: "ColumnRule", text: str) -> Mended:
    """The number that a cell stands for, or NaN, and how it was mended if it was."""
    reading = read_number(text)
    value = reading.value(rule.decimal, rule.unit)
    if not rule.mend:
        return Mended(value)
    if not math.isnan(value):
        return _on_scale(rule, reading)
    text = plain_digits(text)
    if len(text) > _LONGEST or (_NO_MULTIPLE.fullmatch(text) and not (rule.currency or rule.unit)):
        return Mended(math.nan)
    if math.isfinite(value := _limit(rule, text)):
        return Mended(value, "limit")
    if math.isfinite(value := _stored_as_number(rule, text)):
        return Mended(value, "converted")
    return _on_scale(rule, reading)


def _on_scale(rule: "ColumnRule", reading: Reading) -> Mended:
    """The number in the column's own unit and currency, and as a percent only if the column holds percents."""
    value = reading.value(rule.decimal, reading.unit)
    if not math.isfinite(value):
        return Mended(value if reading.unit in ("", rule.unit) else math.nan)
    if currencies_differ(reading.currency, rule.currency):
        return Mended(math.nan, "currency")
    if reading.unit not in ("", rule.unit):
        factor = conversion(reading.unit, rule.unit, is_money=bool(reading.currency or rule.currency))
        if factor >= 1000 and not (rule.unit or reading.currency or rule.currency) and _holds_small_numbers(rule):
            return Mended(math.nan)
        return Mended(_rounded(value * factor), "" if math.isnan(factor) else "converted")
    if rule.percent and not reading.is_percent and abs(value) > rule.percent_limit:
        return Mended(value / 100, "percent")
    if not rule.percent and reading.is_percent and 0 < abs(value) * 100 <= rule.percent_limit:
        return Mended(_rounded(value * 100), "percent")
    return Mended(value)


def _holds_small_numbers(rule: "ColumnRule") -> bool:
    """Beside 7 and 12, the M of 9M stands for months or a shoe's width, and not for millions."""
    return bool(rule.usual) and max(map(abs, rule.usual)) < 100


def _rounded(value: float) -> float:
    """Without the error of multiplying in binary, which makes 7.000000000000001 of 0.07."""
    return float(f"{value:.15g}")


def _limit(rule: "ColumnRule", text: str) -> float:
    """A number that stands for a value beyond what was measured. Half of a lower limit is what laboratories use."""
    low, high = rule.usual or (0, math.nan)
    if _LOW_WORD.fullmatch(text) or (rule.not_detected and NOT_DETECTED.fullmatch(text)):
        return min(low, 0)
    if _HIGH_WORD.fullmatch(text):
        return high
    if below := _BELOW.fullmatch(text):
        bound = _on_scale(rule, read_number(below["bound"])).value
        # Half would be far too little for "<1900" among years.
        return max(bound / 2, bound - (high - low)) if bound > 0 else bound
    above = _ABOVE.fullmatch(text)
    return _on_scale(rule, read_number(above["bound"] or above["before"])).value if above else math.nan


def _stored_as_number(rule: "ColumnRule", text: str) -> float:
    """A duration, a truth value or a date, as the number that a database or a spreadsheet would have stored."""
    if duration := _DURATION.fullmatch(text):
        days, hours, minutes, seconds = map(float, duration.groups())
        return math.nan if rule.unit else days * DAY + hours * 3600 + minutes * 60 + seconds
    if rule.usual and set(rule.usual) <= {0, 1}:
        return {"false": 0.0, "true": 1.0}.get(text.lower(), math.nan)
    if _holds_day_counts(rule) and (layout := find_layout(text.translate(NINES))) and not layout.needs_order:
        return read_dates([text], "ymd")[0] / DAY + SERIAL_OF_1970 if "day" in layout.spans else math.nan
    return math.nan


def _holds_day_counts(rule: "ColumnRule") -> bool:
    return bool(rule.usual) and RECENT_DAY_COUNTS[0] - 1000 < rule.usual[0] <= rule.usual[1] <= RECENT_DAY_COUNTS[1]
