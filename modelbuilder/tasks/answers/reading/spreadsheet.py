"""Undoes what a spreadsheet does to an answer that looks like a number, a date or a time: it keeps only the value."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

_NUMBER = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,15})?")
_DATE = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})(?:[ T]00:00:00)?")
_TIME = re.compile(r"([0-9]{2}):([0-9]{2})(?::00)?")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MARKS_SWAPPED = str.maketrans(",.", ".,")


def as_typed(cell: str) -> list[str]:
    """Return the ways in which a passage may have written this stored value. Spacing and case need not be right."""
    if _NUMBER.fullmatch(cell):
        return _numbers(Decimal(cell).normalize())
    if day := _DATE.fullmatch(cell):
        with suppress(ValueError):
            return _dates(date.fromisoformat(day[1]))
    if time := _TIME.fullmatch(cell):
        hour, minutes = int(time[1]), time[2]
        half_day = [f"{(hour - 1) % 12 + 1}{end}" for end in (f":{minutes}", *[""] * (minutes == "00"))]
        return [
            *(each + ("am" if hour < 12 else "pm") for each in half_day),
            f"{hour:02}:{minutes}",
            f"{hour}:{minutes}",
        ]
    return []


def _numbers(number: Decimal) -> list[str]:
    forms = [f"{number:f}", f"{number:,f}", f"{number.scaleb(2):f}%"]
    if number == round(number, 2):
        forms += [f"{number:.2f}", f"{number:,.2f}"]
    return forms + [each.translate(_MARKS_SWAPPED) for each in forms]


def _dates(day: date) -> list[str]:
    forms, name = [day.isoformat()], _MONTHS[day.month - 1]
    for own, number in ((day.day, day.month), (f"{day.day:02}", f"{day.month:02}")):
        for month in (name, name[:3]):
            forms += [f"{own} {month} {day.year}", f"{own}-{month}-{day.year}", f"{month} {own}, {day.year}"]
        forms += [f"{own}{mark}{number}{mark}{day.year}" for mark in "/.-"] + [f"{number}/{own}/{day.year}"]
    return forms
