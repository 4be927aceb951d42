"""Dates, which are numbers of days as in a spreadsheet: 1 January 1970 is day 25,569."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..parsing.dates import DAY, SERIAL_OF_1970
from .arithmetic import whole
from .function import Function
from .values import Coded, numbers_in, whole_range

FIRST_DAY, LAST_DAY = -693_593, 2_958_465  # The years 1 to 9999.
_MONDAY = 2  # Day 2 was one.
_WEEK_STARTS = {1: 1, 2: 2, 3: 2} | {11 + offset: _MONDAY + offset for offset in range(7)}  # By WEEKDAY's type.


def day_of(dates: np.ndarray) -> np.ndarray:
    """Drop the time of day. A number that is no date is an error."""
    days = whole(dates)
    return np.where((days >= FIRST_DAY) & (days <= LAST_DAY), days, np.nan)


def _calendar(dates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the months since January of the year 0, and the day of the month."""
    days = day_of(dates)
    if coded := whole_range(days):  # Many rows share few days, and looking them up is faster.
        months, day = _calendar(np.array(coded.texts))
        return coded.spread(months), coded.spread(day)
    known = ~np.isnan(days)
    stamps = np.where(known, days - SERIAL_OF_1970, 0).astype(np.int64).view("M8[D]")
    months = np.where(known, stamps.astype("M8[M]").view(np.int64) + 1970 * 12, np.nan)
    return months, days - _first_of(months) + 1


def _first_of(months: np.ndarray) -> np.ndarray:
    if coded := whole_range(months):
        return coded.spread(_first_of(np.array(coded.texts)))
    known = np.abs(months) < 1e6
    stamps = np.where(known, months - 1970 * 12, 0).astype(np.int64).view("M8[M]")
    return np.where(known, stamps.astype("M8[D]").view(np.int64) + SERIAL_OF_1970, np.nan)


def _year(dates: np.ndarray) -> np.ndarray:
    return np.floor(_calendar(dates)[0] / 12)


def _remainder(numbers: np.ndarray, divisor: int) -> np.ndarray:
    return numbers - np.floor(numbers / divisor) * divisor  # It is several times faster than numpy's own.


def _date(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    year = np.where((year >= 0) & (year < 10_000), whole(year) + 1900 * (year < 1900), np.nan)
    return day_of(_first_of(year * 12 + whole(month) - 1) + whole(day) - 1)


def _months_later(dates: np.ndarray, count: np.ndarray, last_day: bool = False) -> np.ndarray:
    months, day = _calendar(dates)
    months = months + np.trunc(count)
    end = _first_of(months + 1) - 1
    return day_of(end if last_day else np.minimum(_first_of(months) + day - 1, end))


def _weekday(dates: np.ndarray, numbering: Any = 1.0) -> np.ndarray:
    numbering = np.trunc(numbering)
    start = np.select([numbering == each for each in _WEEK_STARTS], list(_WEEK_STARTS.values()), np.nan)
    return _remainder(day_of(dates) - start, 7) + (numbering != 3)


def _iso_week(dates: np.ndarray) -> np.ndarray:
    thursday = day_of(dates) - _weekday(dates, 3) + 3
    return np.floor((thursday - _first_of(_year(thursday) * 12)) / 7) + 1


def _week(dates: np.ndarray, numbering: Any = 1.0) -> np.ndarray:
    new_year = _first_of(_year(dates) * 12)
    weeks = np.floor((day_of(dates) - new_year + _weekday(new_year, numbering) - 1) / 7) + 1
    return np.where(numbering == 21, _iso_week(dates), np.where(numbering == 3, np.nan, weeks))


def _clock(seconds_each: int, count: int, times: np.ndarray) -> np.ndarray:
    return _remainder(np.floor(np.floor((times - day_of(times)) * DAY + 0.5) / seconds_each), count)


def _time(hour: np.ndarray, minute: np.ndarray, second: np.ndarray) -> np.ndarray:
    seconds = np.trunc(hour) * 3600 + np.trunc(minute) * 60 + np.trunc(second)
    return np.where(seconds < 0, np.nan, _remainder(seconds, DAY) / DAY)


def _time_between(start: np.ndarray, end: np.ndarray, unit: Coded) -> np.ndarray:
    start, end = day_of(start), day_of(end)
    (first_month, first_day), (last_month, last_day) = _calendar(start), _calendar(end)
    months = last_month - first_month - (last_day < first_day)
    by_unit: dict[str, Callable[[], np.ndarray]] = {
        "D": lambda: end - start,
        "M": lambda: months,
        "Y": lambda: np.floor(months / 12),
        "YM": lambda: _remainder(months, 12),
        "MD": lambda: end - (_first_of(first_month + months) + first_day - 1),
        "YD": lambda: end - (_first_of(first_month + np.floor(months / 12) * 12) + first_day - 1),
    }
    result = np.array([np.nan])
    for name in by_unit.keys() & map(str.upper, unit.texts):
        result = np.where(unit.spread([text.upper() == name for text in unit.texts]) == 1, by_unit[name](), result)
    return np.where(start <= end, result, np.nan)


def _working_days_before(days: np.ndarray) -> np.ndarray:
    weeks = np.floor((days - _MONDAY) / 7)
    return weeks * 5 + np.minimum(days - _MONDAY - weeks * 7, 5)


def _working_days(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    start, end = day_of(start), day_of(end)
    count = _working_days_before(np.maximum(start, end) + 1) - _working_days_before(np.minimum(start, end))
    return np.where(start <= end, count, -count)


def _working_days_later(start: np.ndarray, count: np.ndarray) -> np.ndarray:
    start, count = day_of(start), np.trunc(count)
    place = np.where(count > 0, _working_days_before(start + 1) - 1, _working_days_before(start)) + count
    return np.where(count == 0, start, day_of(np.floor(place / 5) * 7 + _remainder(place, 5) + _MONDAY))


def _years_between(start: np.ndarray, end: np.ndarray, basis: Any = 0.0) -> np.ndarray:
    start, end = np.minimum(day_of(start), day_of(end)), np.maximum(day_of(start), day_of(end))
    (first_month, first_day), (last_month, last_day) = _calendar(start), _calendar(end)
    months, days = last_month - first_month, end - start
    # The American 30/360 counts February's last day as the 30th.
    from_february = (_remainder(first_month, 12) == 1) & (start + 1 == _first_of(first_month + 1))
    to_february = (_remainder(last_month, 12) == 1) & (end + 1 == _first_of(last_month + 1))
    last = np.where((from_february & to_february) | ((last_day == 31) & (first_day >= 30)), 30, last_day)
    american = months * 30 + last - np.where(from_february, 30, np.minimum(first_day, 30))
    european = months * 30 + np.minimum(last_day, 30) - np.minimum(first_day, 30)
    # Actual days are divided by the mean length of the years touched, or within a year by 366 if it has a leap day.
    first_year, last_year = np.floor(first_month / 12), np.floor(last_month / 12)
    length = (_first_of(last_year * 12 + 12) - _first_of(first_year * 12)) / (last_year - first_year + 1)
    leap_days = [_first_of(year * 12 + 1) + 28 for year in (first_year, last_year)]
    has_leap_day = sum((_calendar(day)[1] == 29) & (start <= day) & (day <= end) for day in leap_days)
    within_a_year = (first_year != last_year) & (months * 31 + last_day - first_day <= 12 * 31)
    actual = days / np.where(within_a_year, 365 + has_leap_day, length)
    by_basis = [american / 360, actual, days / 360, days / 365, european / 360]
    return np.select([np.trunc(basis) == each for each in range(5)], by_basis, np.nan)


FUNCTIONS = {
    "DATE": Function("year, month, day", "date", _date, "The date with these parts"),
    "DATEVALUE": Function(
        "text", "date", lambda text: day_of(text.spread(numbers_in(text.texts))), "The date that a text spells"
    ),
    "TIME": Function("hour, minute, second", "number", _time, "A time of day, as a share of the day"),
    "TIMEVALUE": Function(
        "text", "number", lambda text: _remainder(text.spread(numbers_in(text.texts)), 1), "The time that a text spells"
    ),
    "YEAR": Function("date", "number", _year, "The year"),
    "MONTH": Function("date", "number", lambda d: _remainder(_calendar(d)[0], 12) + 1, "The month, from 1 to 12"),
    "DAY": Function("date", "number", lambda d: _calendar(d)[1], "The day of the month"),
    "HOUR": Function("time", "number", partial(_clock, 3600, 24), "The hour, from 0 to 23"),
    "MINUTE": Function("time", "number", partial(_clock, 60, 60), "The minute"),
    "SECOND": Function("time", "number", partial(_clock, 1, 60), "The second"),
    "WEEKDAY": Function("date, [type]", "number", _weekday, "The day of the week: Sunday is 1, or with type 2, Monday"),
    "WEEKNUM": Function("date, [type]", "number", _week, "The week of the year. With type 2, weeks start on Monday"),
    "ISOWEEKNUM": Function("date", "number", _iso_week, "The week of the year, by ISO 8601"),
    "DAYS": Function("end, start", "number", lambda end, start: day_of(end) - day_of(start), "Whole days between"),
    "DATEDIF": Function("start, end, unit", "number", _time_between, 'Whole years ("Y"), months ("M") or days ("D")'),
    "YEARFRAC": Function("start, end, [basis]", "number", _years_between, "Years between, with decimals"),
    "EDATE": Function("date, months", "date", _months_later, "The same day, so many months later"),
    "EOMONTH": Function(
        "date, months", "date", partial(_months_later, last_day=True), "The month's last day, so many months later"
    ),
    "NETWORKDAYS": Function("start, end", "number", _working_days, "The days from Monday to Friday, with both ends"),
    "WORKDAY": Function("date, days", "date", _working_days_later, "The date so many working days later"),
}
