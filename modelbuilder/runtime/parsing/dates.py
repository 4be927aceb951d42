"""Reads dates and times in their usual spellings.

Cells that differ only in their digits share a `DateFormat`, which is found once and applied to all of them together.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .numerals import NINES, STORED_NUMBER, plain_digits, unguarded

DAY = 86_400
SERIAL_OF_1970 = 25_569
LAST_YEAR = 2049  # Unless a rule knows better, 49 is 2049 and 50 is 1950, as in Windows.

_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari января",
    "february februar fevrier febrero febbraio fevereiro februari февраля",
    "march marz maerz mrz mars marzo marco maart mrt марта",
    "april avril abril aprile апреля",
    "may mai mayo maggio maio mei maj мая",
    "june juni juin junio giugno junho июня",
    "july juli juillet julio luglio julho июля",
    "august aout agosto augustus augusti августа",
    "september septembre septiembre settembre setembro сентября",
    "october oktober octobre octubre ottobre outubro октября",
    "november novembre noviembre novembro ноября",
    "december dezember decembre diciembre dicembre dezembro декабря",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, 5, len(name))
    if name[:length] != "jui"
}
_WEEKDAY = re.compile(
    r"^(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|(?:mon|diens|donners|frei|sams|sonn)tag|"
    r"mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche)\.?,? "
)
_TIME = re.compile(
    r"(?:^|,? (?:at |um |a |a las |as |alle |om |- )?|(?<=9)[t_]|(?<=9999):|"
    r"(?<=9999[-/.]99[-/.]99)[-:]|(?<=9[-/.]9999)-)(?P<hour>99?)"
    r"(?::(?P<minute>99)(?::(?P<second>99)(?:[.,]9+)?)?|(?= ?[ap]\.? ?m))"
    r"(?: ?(?P<half>[ap])\.? ?m\.?| uhr)?(?: ?(?:z|utc|gmt))?"
    r"(?: ?(?P<sign>[+-])(?P<zone_hour>99|(?<=[tc].)9)(?::?(?P<zone_minute>99))?)?"
    r"(?: [a-z]{1,3}[sde]t| utc| [a-z]+/[a-z_/]+|\[[a-z_/]+\]| \([a-z ]+\))?(?=$| 9999$)"
)
_OTHER_CLOCKS = re.compile(r" ?99?[時时시] ?99[分분](?: ?99[秒초])?$|(?<=9999) 99?\.99(?:\.99)?$| 99? ?h ?99$")
# Databases and file names part the time with dots or dashes, or not at all.
_PARTED_OTHERWISE = re.compile(r"(?<=[9a-z][-/.]99)[-_ t]99([-._])99(?:\1(99)(\.9+)?)?(?=$|z$| [ap]m$)")
_UNPARTED = re.compile(r"(?:(?<=^9{8})[-_ t]?|(?<=9999-99-99)[-_ t])(9999(?:99)?)(?=z?$)")
_HOUR_ALONE = re.compile(r"(?<=^9999-99-99)[t ](?P<hour>99)z?$")
_TIME_FIRST = re.compile(r"(?P<hour>99?):(?P<minute>99)(?::(?P<second>99))?(?: ?(?P<half>[ap])m)?,? (?=.*9)")
# East Asian dates can have the weekday in brackets, and put the half of the day before the time.
_BRACKETED_WEEKDAY = re.compile(r" ?\([月火水木金土日월화수목금토일]\)")
_HALF_FIRST = re.compile(r" ?(?:(?P<am>上午|午前|오전)|下午|午後|오후) ?(?P<clock>[9:]+)$")
_NAME = r"(?P<name>[a-zа-я]{3,10})\.?"
# Quarters are also K in the north of Europe and T in the south.
_PERIOD = (
    r"m(?P<month>99?)(?:d(?P<day>99))?|[qkt](?P<quarter>9)|[hs](?P<half_year>9)|"
    r"(?:w|wk|cw|week) ?(?P<week>99?)(?:-(?P<weekday>9))?"
)
_DATES = (
    r"(?P<year>9999)(?P<mark>[-/.]) ?(?P<month>99?)(?P=mark) ?(?P<day>99?)\.?",
    r"(?P<first>99?)(?P<mark>[-/.]) ?(?P<middle>99?)(?P=mark) ?(?P<last>9999|99)",
    r"(?P<year>9999) ?[年년] ?(?P<month>99?) ?[月월](?: ?(?P<day>99?) ?[日일])?",
    rf"(?P<day>99?)(?:st|nd|rd|th|er|\.)?(?: de | of |[-/ ])?{_NAME}(?: de |, |[-/ ])?(?P<year>9999|99)",
    rf"{_NAME}[-/ ](?P<day>99?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(?P<year>9999|99)",
    rf"(?P<year>9999)[-/ ]{_NAME}(?:[-/ ](?P<day>99?))?",
    rf"{_NAME}(?: de |, |[-/ ])(?P<year>9999)",
    rf"{_NAME}-(?P<year>99)",
    r"(?P<year>9999):(?P<month>99):(?P<day>99)",
    r"(?P<year>9999)[-/](?P<month>99)",
    r"(?:fy ?)?(?P<year>9999) ?[-/–] ?(?P<next_year>9999|99)",
    r"(?P<month>99?)[-/](?P<year>9999)",
    rf"(?:fy ?)?(?P<year>9999)[-/.:_ ]?(?P<period>{_PERIOD})",
    r"(?P<period>q(?P<quarter>9)|h(?P<half_year>9))(?:[-/' ]| '| ?fy ?)(?P<year>99)",
    rf"(?P<period>{_PERIOD})(?:[-/:_ ]| ?fy ?)(?P<year>9999)",
    r"(?P<period>(?P<quarter>9)q|(?P<half_year>9)h)[-' ]?(?P<year>9999)",
    r"(?P<period>(?P<quarter>9)q)[-' ]?(?P<year>99)",
    r"(?P<period>fy) ?(?P<year>9999|99)",
    r"(?P<year>9999)(?P<month>99)(?P<day>99)",
    r"/date\((?P<unix>9{10})999(?:[-+]9999)?\)/",
    r"(?P<year>9999)",
    r"(?P<serial>9{5})(?:[.,](?P<fraction>9+))?",
    r"(?P<unix>9{10})(?:999)?",
)
_LONGEST = 80
_PERIOD_YEARS = (1800, 2199)  # In other years, 1042T3 and 4711-12 are codes.


@dataclass(frozen=True)
class DateFormat:
    """Where each field lies among a cell's digits, and what its words say."""

    spans: dict[str, tuple[int, int]]
    month: int = 1
    half: str = ""  # "a" or "p", if the time has am or pm.
    zone_sign: int = 0
    mark: str = ""
    bare: bool = False  # It could as well be a number: 2024, 45322.
    is_period: bool = False  # It is written as 2010M01, 2019-W01 or FY2020 is.

    @property
    def may_be_season(self) -> bool:
        """Return whether it is written as 2011-12 or 2011/2012 is."""
        year_first = self.spans == {"year": (0, 4), "month": (4, 6)} and not self.is_period
        return year_first or "next_year" in self.spans

    @property
    def is_time_alone(self) -> bool:
        return not self.spans.keys() & {"year", "first", "serial", "unix"}

    @property
    def needs_order(self) -> bool:
        return "first" in self.spans

    @property
    def has_fixed_day(self) -> bool:
        """Return whether it names a day, and leaves no doubt which number that is."""
        return "day" in self.spans or "serial" in self.spans

    @property
    def has_short_year(self) -> bool:
        start, end = self.spans.get("year") or self.spans.get("last", (0, 0))
        return end - start == 2

    def seconds(self, digits: np.ndarray, order: str, last_year: int = LAST_YEAR, swapped: bool = False) -> np.ndarray:
        """Return seconds since 1970 for rows of digits, or NaN. The order only breaks a tie: 31/01 has one meaning."""
        seconds = self.seconds_in_order(digits, order, last_year)
        for other in ("dmy", "mdy") if self.needs_order else ():
            if other != order and np.isnan(seconds).any():
                seconds = np.where(np.isnan(seconds), self.seconds_in_order(digits, other, last_year), seconds)
        return day_and_month_swapped(seconds) if swapped and self.has_fixed_day else seconds

    def seconds_in_order(self, digits: np.ndarray, order: str, last_year: int = LAST_YEAR) -> np.ndarray:
        spans = dict(self.spans)
        if self.needs_order:
            names = {"d": "day", "m": "month", "y": "year"}
            spans |= {names[a]: spans[b] for a, b in zip(order, ("first", "middle", "last"), strict=True)}

        def field(name: str, default: int = 0) -> np.ndarray:
            if name not in spans:
                return np.full(len(digits), default, np.int64)
            value = np.zeros(len(digits), np.int64)
            for place in range(*spans[name]):
                value = value * 10 + digits[:, place]
            return value

        def width(name: str) -> int:
            return len(range(*spans.get(name, (0, 0))))

        if "unix" in spans:
            return field("unix").astype(np.float64)
        if "serial" in spans:
            return np.round((field("serial") - SERIAL_OF_1970 + field("fraction") / 10 ** width("fraction")) * DAY)
        year, day = field("year", 1970), field("day", 1)
        if width("year") == 2:
            year = last_year - (last_year - year) % 100
        month = field("month", self.month) + 3 * (field("quarter", 1) - 1) + 6 * (field("half_year", 1) - 1)
        in_years = (year >= _PERIOD_YEARS[0]) & (year <= _PERIOD_YEARS[1])
        if self.may_be_season:  # The month wins where there is one: it takes the whole column to tell.
            end = field("next_year") if "next_year" in spans else month
            follows = in_years & (end == (year + 1) % 10 ** (width("next_year") or 2))
            month = np.where((month >= 1) & (month <= 12) & ("month" in spans), month, follows)
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        first, after = (each.astype("datetime64[D]").astype(np.int64) for each in (months, months + 1))
        hour, minute, second = field("hour"), field("minute"), field("second")
        valid = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= after - first) & (width("day") < 4)
        valid &= (hour * 60 + minute <= 24 * 60) & (minute < 60) & (second <= 60)
        valid &= in_years | (not self.is_period)
        if "week" in spans:
            first, in_the_year = _day_of_iso_week(first, after + 334, field("week"), field("weekday", 1))
            valid &= in_the_year
        if self.half:
            hour = np.where(hour > 12, hour, hour % 12 + 12 * (self.half == "p"))
        minute -= self.zone_sign * (field("zone_hour") * 60 + field("zone_minute"))
        seconds = (first + day - 1) * DAY + hour * 3600 + minute * 60 + second
        return np.where(valid & (seconds < 253_402_300_800), seconds, np.nan)  # The year 10000.


def _day_of_iso_week(
    new_year: np.ndarray, year_end: np.ndarray, week: np.ndarray, weekday: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return days since 1970, and whether each exists. The first week is the one that has 4 January."""
    monday = new_year + 3 - (new_year + 6) % 7 + 7 * (week - 1)
    return monday + weekday - 1, (week >= 1) & (monday <= year_end) & (weekday >= 1) & (weekday <= 7)


def year_starts(seconds: np.ndarray) -> np.ndarray:
    starts = seconds.copy()
    starts[~np.isnan(seconds)] = calendar_units(seconds, "Y").astype("datetime64[s]").astype(np.int64)
    return starts


def calendar_units(seconds: np.ndarray, unit: str) -> np.ndarray:
    """Return the day ("D"), month ("M") or year ("Y") of each date that is not NaN."""
    return seconds[~np.isnan(seconds)].astype(np.int64).astype("datetime64[s]").astype(f"datetime64[{unit}]")


def day_and_month_swapped(seconds: np.ndarray) -> np.ndarray:
    """Swap each date's day and month. Dates after the 12th stay as they are, and so does the time of day."""
    days = (np.nan_to_num(seconds) // DAY).astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    day, month = (days - months).astype(np.int64), months.astype(np.int64) % 12  # Both count from 0.
    swapped = (months.astype(np.int64) - month + day).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    return np.where(day < 12, (swapped + month) * DAY + seconds % DAY, seconds)


@lru_cache(maxsize=4096)
def find_date_format(shape: str) -> DateFormat | None:
    """Return the date format of a cell, whatever its digits are, or None if it is no date."""
    if len(shape) > _LONGEST:
        return None
    letters = unicodedata.normalize(
        "NFD", plain_digits(unguarded(shape)).lower().translate(NINES).rstrip(STORED_NUMBER)
    )
    text = _WEEKDAY.sub("", unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters)))
    text = _BRACKETED_WEEKDAY.sub("", text).removesuffix(" г.")
    bare = re.fullmatch(r"9+(?:[.,]9+)?", text) is not None
    text = _PARTED_OTHERWISE.sub(lambda clock: f" 99:99{':99' * bool(clock[2])}{clock[3] or ''}", text)
    text = _UNPARTED.sub(lambda clock: " 99:99" + ":99" * (len(clock[1]) > 4), text)
    text = _OTHER_CLOCKS.sub(lambda clock: " " + ":".join(re.findall("9+", clock[0])), text)
    text = _HALF_FIRST.sub(lambda time: f" {time['clock']} {'am' if time['am'] else 'pm'}", text)
    time = _TIME.search(text) or _TIME_FIRST.match(text) or _HOUR_ALONE.search(text)
    start, end = time.span() if time else (len(text), len(text))
    rest = text[:start] + text[end:]
    matches = filter(None, (re.fullmatch(pattern, rest) for pattern in _DATES))
    date = next((each for each in matches if each.groupdict().get("name", "jan") in _MONTHS), None)
    if date is None and (rest or time is None):
        return None
    spans: dict[str, tuple[int, int]] = {}
    words: dict[str, str] = {}
    for match in filter(None, (date, time)):
        for name, value in match.groupdict().items():
            if value and value[0] == "9" and name != "period":
                skipped = end - start if match is date and match.start(name) >= start else 0
                place = text.count("9", 0, match.start(name) + skipped)
                spans[name] = (place, place + min(len(value), 10))
            elif value:
                words[name] = value
    return DateFormat(
        spans,
        month=_MONTHS[words.get("name", "jan")],
        half=words.get("half", ""),
        zone_sign={"+": 1, "-": -1, "": 0}[words.get("sign", "")],
        mark=words.get("mark", ""),
        bare=bare,
        is_period="period" in words,
    )


def group_by_format(cells: Sequence[str]) -> Iterator[tuple[DateFormat, np.ndarray, np.ndarray]]:
    """Yield each date format with the positions of its cells, and with their digits, a row for each cell."""
    plain = [plain_digits(cell) for cell in cells]
    by_shape = defaultdict(list)
    for position, cell in enumerate(plain):
        by_shape[cell.translate(NINES)].append(position)
    for shape, positions in by_shape.items():
        if date_format := find_date_format(shape):
            joined = re.sub("[^0-9]", "", "".join(plain[position] for position in positions)).encode("ascii")
            digits = np.frombuffer(joined, np.uint8).reshape(len(positions), -1) - ord("0")
            yield date_format, np.array(positions), digits


def read_dates(cells: Sequence[str], order: str, last_year: int = LAST_YEAR, swapped: bool = False) -> np.ndarray:
    """Return seconds since 1970, or NaN. A time with an offset is moved to UTC; one alone falls on 1 January 1970."""
    seconds = np.full(len(cells), np.nan)
    for date_format, positions, digits in group_by_format(cells):
        seconds[positions] = date_format.seconds(digits, order, last_year, swapped)
    return seconds


def iso_dates(seconds: np.ndarray) -> list[str]:
    """Return ISO 8601 texts, without the time at midnight, and with "" for NaN."""
    missing = np.isnan(seconds)
    stamps = np.datetime_as_string(np.where(missing, 0, seconds).astype(np.int64).astype("datetime64[s]")).tolist()
    return ["" if gone else stamp.removesuffix("T00:00:00") for stamp, gone in zip(stamps, missing, strict=True)]
