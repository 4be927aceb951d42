"""Reads lengths of time as seconds, however a spreadsheet, a database or a person wrote them."""

import math
import re

from .dates import DAY

_CLOCK = re.compile(
    r"(?:(?P<days>\d{1,9})(?:\.(?=.*:.*:)| ?d |(?: days?,?)? \+?))?(?P<first>\d{1,9}):(?P<second>\d\d)"
    r"(?::(?P<third>\d\d))?(?P<fraction>[.,]\d+)?(?: ?(?P<half>[ap])m| ?h)?"
)
# A workbook gives 36 hours in a plain time format as noon on the first day of its calendar.
_FROM_1900 = re.compile(r"1900-(?P<month>0[12])-(?P<day>\d\d)(?: (?P<time>\d\d:\d\d:[\d.]+))?")
_AMOUNT = r"(\d{1,9}(?:[.,]\d+)?)"
_ISO = re.compile(rf"p(?=t?\d)(?:{_AMOUNT}d)?(?:t(?:{_AMOUNT}h)?(?:{_AMOUNT}m)?(?:{_AMOUNT}s)?)?")
_WORDS = ("d|days?", "h|hrs?|hours?|std", "m|mins?|minutes?", "s|secs?|seconds?|sek")
_SPELT_OUT = re.compile("".join(rf"(?:{_AMOUNT} ?(?:{words})\.?,? ?)?" for words in _WORDS))
_SIZES = (DAY, 3600, 60, 1)


def duration_seconds(text: str, clock: str = "hours") -> float:
    """Return the seconds, or NaN. `clock` says what the 36 of 36:15 counts. The text has plain digits and spaces."""
    text = text.lower().replace("−", "-").removeprefix("'")  # A scored file guards a leading minus so.
    sign, text = -1 if text.startswith("-") else 1, text.removeprefix("-").removeprefix("+")
    if found := _CLOCK.fullmatch(text):
        days, within = int(found["days"] or 0) * DAY, _clock_seconds(found, clock)
        # Python and pandas write minus one hour as -1 day, 23:00:00.
        return float(sign * days + within if "day" in text else sign * (days + within))
    if found := _FROM_1900.fullmatch(text):
        return (31 * (found["month"] == "02") + int(found["day"])) * DAY + duration_seconds(found["time"] or "0:00")
    if (found := _ISO.fullmatch(text) or _SPELT_OUT.fullmatch(text)) and any(found.groups()):
        amounts = (float(amount.replace(",", ".")) for amount in found.groups("0"))
        return sign * sum(amount * size for amount, size in zip(amounts, _SIZES, strict=True))
    return math.nan


def _clock_seconds(found: re.Match[str], clock: str) -> float:
    first, second = int(found["first"]), int(found["second"])
    fraction = float("0." + (found["fraction"] or ".0")[1:])
    if found["half"]:
        first = first % 12 + 12 * (found["half"] == "p")
    elif not (found["third"] or found["days"]) and (found["fraction"] or clock == "minutes"):
        return first * 60 + second + fraction
    return first * 3600 + second * 60 + int(found["third"] or 0) + fraction
