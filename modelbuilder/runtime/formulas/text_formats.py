"""The formats of the function TEXT, such as "0.00" and "yyyy-mm"."""

import datetime
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial

from ..parsing.dates import DAY
from .dates import FIRST_DAY, LAST_DAY
from .values import number_as_text

# They are English on every computer, so that a model scores alike everywhere.
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_LITERAL = r'"[^"]*"|\\.|[-+$€£¥/():\' ]'
_NUMBER_FORMAT = re.compile(
    rf"(?P<before>(?:{_LITERAL})*)(?P<whole>[#0]+(?:,[#0]+)*)?(?P<decimals>\.0*#*)?(?P<after>(?:{_LITERAL}|%)*)"
)
_DATE_PART = re.compile(rf"am/pm|y+|m+|d+|h+|s+|{_LITERAL}|[.,]", re.IGNORECASE)
_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)(?=(?:\d{3})+$)")
_LONGEST_FORMAT = 255
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


@lru_cache(maxsize=256)
def writer(text_format: str) -> Callable[[float], str | None] | None:
    """Return what writes a number in this format, or None if the format is not known."""
    if len(text_format) > _LONGEST_FORMAT:
        return None
    if text_format.lower() in ("general", "@"):
        return number_as_text
    if (found := _NUMBER_FORMAT.fullmatch(text_format)) and (found["whole"] or found["decimals"]):
        return _number_writer(*found.groups(""))
    parts = _DATE_PART.findall(text_format)
    return partial(_write_date, _with_minutes(parts)) if "".join(parts) == text_format else None


def shows_only_the_day(text_format: str) -> bool:
    return _NUMBER_FORMAT.fullmatch(text_format) is None and not re.search(r"[hs@]|general|am/pm", text_format.lower())


def _unquoted(literals: str) -> str:
    return re.sub(r'"([^"]*)"|\\(.)', r"\1\2", literals)


def _number_writer(before: str, whole: str, decimals: str, after: str) -> Callable[[float], str]:
    percent_digits, last_place = 2 * re.sub(_LITERAL, "", after).count("%"), Decimal(1).scaleb(-len(decimals[1:]))
    fewest_digits, fewest_decimals = len(whole.replace(",", "").lstrip("#")), decimals.count("0")
    before, point, after = _unquoted(before), decimals[:1], _unquoted(after)

    def write(number: float) -> str:
        size = _EXACT.quantize(Decimal(f"{abs(number):.15g}").scaleb(percent_digits), last_place)
        digits, _, fraction = f"{size:f}".partition(".")
        digits, fraction = digits.lstrip("0").zfill(fewest_digits), fraction.rstrip("0").ljust(fewest_decimals, "0")
        if "," in whole:
            digits = _BETWEEN_THOUSANDS.sub(",", digits)
        return f"{'-' if number < 0 and size else ''}{before}{digits}{point}{fraction}{after}"

    return write


def _with_minutes(parts: list[str]) -> list[str]:
    """Lower the codes' case, and write "n" for an "m" that means minutes: one after hours or before seconds."""
    parts = [part.lower() if part[0].isalpha() else part for part in parts]
    codes = [place for place, part in enumerate(parts) if part[0].isalpha()]
    letters = ["", *(parts[place][0] for place in codes), ""]
    for order, place in enumerate(codes):
        if parts[place] in ("m", "mm") and (letters[order] == "h" or letters[order + 2] == "s"):
            parts[place] = parts[place].replace("m", "n")
    return parts


def _write_date(parts: list[str], days: float) -> str | None:
    if not FIRST_DAY <= days < LAST_DAY + 1 - 1 / DAY:
        return None
    moment = datetime.datetime(1899, 12, 30) + datetime.timedelta(seconds=round(days * DAY))
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in parts else moment.hour
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "n": moment.minute, "s": moment.second}
    written = []
    for part in parts:
        if part == "am/pm":
            written.append("AM" if moment.hour < 12 else "PM")
        elif part[0] == "y":
            written.append(f"{moment.year:04}"[2 if len(part) <= 2 else 0 :])
        elif part[0] in "md" and len(part) > 2:
            name = _MONTHS.split()[moment.month - 1] if part[0] == "m" else _WEEKDAYS.split()[moment.weekday()]
            written.append(name[0] if part == "mmmmm" else name[:3] if len(part) == 3 else name)
        else:
            written.append(str(numbers[part[0]]).zfill(min(len(part), 2)) if part[0] in numbers else _unquoted(part))
    return "".join(written)
