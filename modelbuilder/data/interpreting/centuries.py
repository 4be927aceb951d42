"""Decides which hundred years a column's two-digit years lie in. The training rule keeps the answer."""

import re

import numpy as np

from modelbuilder.runtime.parsing.dates import LAST_YEAR

_BIRTH_NAME = re.compile(
    r"birth|born|(?<![a-z])dob|bday|geb(?:urt|oren|oorte|\b)|naiss|nac(?:im|ido)|nasc|рожд|生年|出生"
)
_FUTURE_NAME = re.compile(
    r"(?<![a-z])(?:due|exp|end|until|next)(?![a-z])|expir|expect|matur|deadline|renew|retire|payoff|valid|planned|"
    r"fällig|ablauf|[ée]ch[ée]ance|venc|scadenza"
)
_ROOM = 25  # A new file's years may lie this far outside the training file's.


def last_year(name: str, years: np.ndarray, written_short: bool, this_year: int) -> int:
    """Return the last of the hundred years, given the column's different years, in order."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    ahead = _FUTURE_NAME.search(words) is not None
    births = not ahead and _BIRTH_NAME.search(words) is not None
    first, last = _likeliest_span(years, births, ahead, this_year) if written_short else (int(years[0]), int(years[-1]))
    if last - first > 99:
        return this_year if births or last <= this_year else LAST_YEAR
    room = min(_ROOM, (99 - (last - first)) // 2)
    end = min(max(LAST_YEAR, last + room), first + 99 - room)
    return min(end, max(this_year, last + 10)) if births else end


def _likeliest_span(years: np.ndarray, births: bool, ahead: bool, this_year: int) -> tuple[int, int]:
    """Return the first and last year of the shortest span that is believable for such a column."""
    short = np.unique(years % 100)

    def span(end: int) -> tuple[int, int]:
        placed = end - (end - short) % 100
        return int(placed.min()), int(placed.max())

    def length(years: tuple[int, int]) -> int:
        return years[1] - years[0]

    def may_lie_ahead(first: int, last: int) -> bool:
        if ahead:
            return last <= LAST_YEAR or (first <= this_year + 15 and last <= this_year + 60)
        begun = first <= this_year + 1 and last <= this_year + 35
        return not births and last - first <= 65 and (last <= LAST_YEAR or begun)

    past = span(this_year)
    # Births from 1920 to 2005 leave a gap elsewhere, and none at this year.
    earlier = min(map(span, range(1999, this_year + 1)), key=length)
    if length(past) >= 97 and length(earlier) <= 92:
        past = earlier
    spans = map(span, range(this_year, this_year + 61))
    later = [(first, last) for first, last in spans if last > this_year and may_lie_ahead(first, last)]
    usual = span(LAST_YEAR)
    # What a spreadsheet would read stays, unless it is unbelievable or another reading is much closer together.
    shortest = min([*later, past], key=length)
    return usual if usual in (*later, past) and length(usual) <= length(shortest) + 20 else shortest
