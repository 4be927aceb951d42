"""Reads a cell that is not written like the rest of its number column, such as 12 among percents, 5k or <0.5."""

import math
import re
from typing import TYPE_CHECKING, Literal, NamedTuple

from .dates import DAY, SERIAL_OF_1970, find_date_format, read_dates
from .durations import duration_seconds
from .marks import FLAGS, SUPERSCRIPT_AFTER_A_DIGIT, split_magnitude, without_footnotes
from .numerals import NINES, ParsedNumber, is_plain, plain_digits, read_number
from .sentinels import is_sentinel
from .truths import TRUTHS
from .units import conversion, currencies_differ

if TYPE_CHECKING:
    from .cells import ColumnRule

Mend = Literal["", "percent", "converted", "limit", "currency", "sentinel", "footnote", "magnitude", "duration"]

RECENT_DAY_COUNTS = (36_526, 49_310)  # 2000 to 2035, as spreadsheets count.

_LIMIT = r"(?:the )?(?:[lum]?l\.?o\.?[dq]\.?|[mr]?[dqr]\.?l\.?|(?:detection |reporting )?limit(?: of \w+)?|detection)"
_LOW_WORD = re.compile(
    rf"(?:<=?|≤|below|less than) ?{_LIMIT}|l?lo[dq]|b\.?[dq]\.?l\.?|bl?(?:od|oq)|blq|traces?|tr\.?|"
    r"(?:not|non|none|un)[- ]?detect(?:s|ed|able)?",
    re.IGNORECASE,
)
_HIGH_WORD = re.compile(rf"(?:>=?|≥|above|over) ?(?:{_LIMIT}|range|max)|tntc|alq", re.IGNORECASE)
NOT_DETECTED = re.compile(r"n\.? ?d\.?", re.IGNORECASE)  # The rule says if it means "no data" instead.
_BELOW = re.compile(r"(?:<=?|≤|less than|under|below) ?(?P<bound>.+)", re.IGNORECASE)
_ABOVE = re.compile(r"(?:>=?|≥|more than|over|above) ?(?P<bound>.+)|(?P<before>.+?) ?(?:\+|or more)", re.IGNORECASE)
_NO_MULTIPLE = re.compile(r"\d+ ?[BT]|[\d.,]+ [KMT]")  # More likely a house number, kelvins, a molarity or tonnes.
_LONGEST = 64


class MendedNumber(NamedTuple):
    value: float
    how: Mend = ""


def mended_number(rule: "ColumnRule", text: str) -> MendedNumber:
    """Return the number that a cell stands for, or NaN, and how it was mended if it was."""
    number = read_number(text)
    value = number.value(rule.decimal, rule.unit)
    if not rule.mend:
        return MendedNumber(value)
    if not text.isascii() and (raised := SUPERSCRIPT_AFTER_A_DIGIT.search(text)):  # 526¹ would pass for 5261.
        return _footnoted(rule, text[: raised.start()])
    if not math.isnan(value):
        return MendedNumber(math.nan, "sentinel") if is_sentinel(rule, value) else _on_scale(rule, number)
    text = plain_digits(text)
    if len(text) > _LONGEST:
        return MendedNumber(math.nan)
    if rule.clock and math.isfinite(value := duration_seconds(text, rule.clock)):
        return MendedNumber(value, "duration")
    if rule.multiples and (scaled := _scaled(rule, text)).how:  # Most of such a column's cells end here.
        return scaled
    if math.isfinite(value := _beyond_limit(rule, text)):
        return MendedNumber(value, "limit")
    if math.isfinite(value := _stored_as_number(rule, text)):
        return MendedNumber(value, "converted")
    if (scaled := _scaled(rule, text)).how:
        return scaled
    # Where the column has a real unit, a letter is another unit.
    bare = without_footnotes(text, letters=not rule.unit or (rule.unit != "s" and bool(FLAGS.fullmatch(rule.unit))))
    return scaled if bare == text else _footnoted(rule, bare)


def is_code_for_no_reading(rule: "ColumnRule", text: str) -> bool:
    return bool(rule.sentinels or rule.sentinel_limits) and mended_number(rule, text).how == "sentinel"


def time_of_day_from_duration(text: str) -> float:
    """Return the seconds of a cell among times of day that is a duration, or stored as one. Any other gives NaN."""
    if is_plain(text):
        seconds = float(text) * (DAY if 0 < float(text) < 1 else 1)  # A spreadsheet counts in days.
    else:
        seconds = duration_seconds(plain_digits(text)) if len(text) <= _LONGEST else math.nan
    return seconds // 1 if abs(seconds) < 1000 * DAY else math.nan


def _footnoted(rule: "ColumnRule", bare: str) -> MendedNumber:
    value, how = mended_number(rule, bare)
    return MendedNumber(value, how or ("footnote" if math.isfinite(value) else ""))


def _scaled(rule: "ColumnRule", text: str) -> MendedNumber:
    """Read a number with any unit, or with a magnitude that signs may follow, as in ($1.2M) and 3 Mio. €."""
    if _NO_MULTIPLE.fullmatch(text) and not (rule.currency or rule.unit or rule.multiples):
        return MendedNumber(math.nan)
    bare, word = split_magnitude(text)
    number = read_number(bare)
    value, how = _on_scale(rule, number._replace(unit=word) if word and not number.unit else read_number(text))
    return MendedNumber(value, "magnitude" if how == "converted" and rule.multiples else how)


def _on_scale(rule: "ColumnRule", number: ParsedNumber) -> MendedNumber:
    """Return the number in the column's own unit and currency, and as a percent only if the column holds percents."""
    value = number.value(rule.decimal, number.unit)
    if not math.isfinite(value):
        return MendedNumber(value if number.unit in ("", rule.unit) else math.nan)
    if currencies_differ(number.currency, rule.currency):
        return MendedNumber(math.nan, "currency")
    if number.unit not in ("", rule.unit):
        is_money = bool(number.currency or rule.currency or rule.multiples)
        factor = conversion(number.unit, rule.unit, is_money)
        if factor >= 1000 and not (rule.unit or is_money) and rule.usual and rule.usual_size < 100:
            return MendedNumber(math.nan)  # Beside 7 and 12, the M of 9M stands for months or a shoe's width.
        return MendedNumber(rounded_product(value * factor), "" if math.isnan(factor) else "converted")
    if rule.percent and not number.is_percent and abs(value) > rule.percent_limit:
        return MendedNumber(value / 100, "percent")
    if not rule.percent and number.is_percent and 0 < abs(value) * 100 <= rule.percent_limit:
        return MendedNumber(rounded_product(value * 100), "percent")
    return MendedNumber(value)


def rounded_product(value: float) -> float:
    """Drop the error of multiplying in binary, which makes 7.000000000000001 of 0.07."""
    return float(f"{value:.15g}")


def _beyond_limit(rule: "ColumnRule", text: str) -> float:
    """Return a stand-in for a value beyond what was measured, or NaN. Laboratories use half of a lower limit."""
    low, high = rule.usual or (0, math.nan)
    if _LOW_WORD.fullmatch(text) or (rule.not_detected and NOT_DETECTED.fullmatch(text)):
        return min(low, 0)
    if _HIGH_WORD.fullmatch(text):
        return high
    if below := _BELOW.fullmatch(text):
        bound = _scaled(rule, below["bound"]).value
        # Half would be far too little for "<1900" among years.
        return max(bound / 2, bound - (high - low)) if bound > 0 else bound
    above = _ABOVE.fullmatch(text)
    return _scaled(rule, above["bound"] or above["before"]).value if above else math.nan


def _stored_as_number(rule: "ColumnRule", text: str) -> float:
    """Return a duration, a truth value or a date as the number that a database or a spreadsheet would have stored."""
    if not read_number(text).unit and math.isfinite(duration_seconds(text)):
        return _stored_duration(rule, text)
    if rule.usual and set(rule.usual) <= {0, 1}:
        return float(TRUTHS.get(text.casefold(), math.nan))
    day_counts = rule.usual and RECENT_DAY_COUNTS[0] - 1000 < rule.usual[0] <= rule.usual[1] <= RECENT_DAY_COUNTS[1]
    if day_counts and (date_format := find_date_format(text.translate(NINES))) and not date_format.needs_order:
        return read_dates([text], "ymd")[0] / DAY + SERIAL_OF_1970 if "day" in date_format.spans else math.nan
    return math.nan


def _stored_duration(rule: "ColumnRule", text: str) -> float:
    """Return a duration in the column's unit of time. With none, the column must be large enough to count seconds."""
    if rule.unit:
        return duration_seconds(text) * conversion("s", rule.unit, is_money=False)
    if "day" in text:  # No other kind of cell is written so.
        return duration_seconds(text)
    readings = (duration_seconds(text, clock) for clock in ("hours", "minutes"))
    fitting = (seconds for seconds in readings if max(abs(seconds) / 10, 60) <= rule.usual_size)
    return math.nan if rule.currency or rule.percent else next(fitting, math.nan)
