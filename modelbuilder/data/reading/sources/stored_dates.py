"""Spells the dates of Stata, SPSS and SAS, which store a count from a day of their own and a format that names it.

pyreadstat converts only some of these formats, and wraps a duration round at 24 hours.
"""

import datetime
import re
from collections.abc import Callable
from functools import partial

from modelbuilder.runtime.parsing.cells import cell_text

_1960, _1582 = datetime.datetime(1960, 1, 1), datetime.datetime(1582, 10, 14)
_DAY = 86_400


def _moment(origin: datetime.datetime, seconds_each: float, count: float) -> str:
    return cell_text(origin + datetime.timedelta(milliseconds=round(count * seconds_each * 1000)))


def _clock(seconds_each: float, count: float) -> str:
    """Spell a time of day."""
    return str((_1960 + datetime.timedelta(seconds=count * seconds_each % _DAY)).time())


def _period(in_year: int, count: float) -> str:
    """Spell the first day of one of Stata's weeks, months, quarters or half years."""
    years, place = divmod(int(count), in_year)
    if in_year == 52:
        return str(datetime.date(1960 + years, 1, 1) + datetime.timedelta(weeks=place))
    return str(datetime.date(1960 + years, 1 + place * 12 // in_year, 1))


_SAS_DATES = (
    "DATE|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|JULIAN|WEEKDAT[EX]|WORDDAT[EX]|WEEK[UVW]|YEAR|"
    "MONNAME|MONTH|QTRR?|DOWNAME|WEEKDAY|DAY|[BE]8601DA|IS8601DA|NLDATE[A-Z]*|[A-Z]{3}DF(?:DD|DE|MY|WDX|WKX)"
)
_SAS_MOMENTS = "DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|(?:[BE]|IS)8601(?:D[NTXZ]|LX)|NLDATM[A-Z]*"
_SAS_TIMES = "TIME|TIMEAMPM|TOD|HHMM|(?:[BE]|IS)8601T[MZ]"
_WIDTH = r"\d*\.?\d*"
_FORMATS: dict[str, dict[str, Callable[[float], str]]] = {
    "Stata": {
        "%-?t?d.*": partial(_moment, _1960, _DAY),
        "%-?t[cC][Hh]{2}[:_.Mmsa AS]*": partial(_clock, 0.001),
        "%-?t[cC].*": partial(_moment, _1960, 0.001),
        **{f"%-?t{unit}.*": partial(_period, count) for unit, count in (("w", 52), ("m", 12), ("q", 4), ("h", 2))},
    },
    "SPSS": {
        f"(?:[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR){_WIDTH}": partial(_moment, _1582, 1),
        f"TIME{_WIDTH}": partial(_clock, 1),
    },
    "SAS": {
        f"(?:{_SAS_DATES}){_WIDTH}": partial(_moment, _1960, _DAY),
        f"(?:{_SAS_MOMENTS}){_WIDTH}": partial(_moment, _1960, 1),
        f"(?:{_SAS_TIMES}){_WIDTH}": partial(_clock, 1),
    },
}


def date_spelling(program: str, format: str, least: float, most: float) -> Callable[[float], str] | None:
    """Return a function that spells a column's counts, or None if they are plain numbers or durations."""
    format = format.upper() if program == "SAS" else format
    spell = next((spell for pattern, spell in _FORMATS[program].items() if re.fullmatch(pattern, format)), None)
    is_duration = program != "Stata" and getattr(spell, "func", None) is _clock and not 0 <= least <= most < _DAY
    if spell is None or is_duration:
        return None

    def spell_or_blank(count: float) -> str:
        try:
            return spell(count)
        except (OverflowError, ValueError):  # No calendar has it.
            return ""

    return spell_or_blank
