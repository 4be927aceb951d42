"""Mends what only a whole file shows: dates that a spreadsheet half converted, and percents that lost their sign.

The signs of a file's parts add up, so a large file can be surveyed a batch at a time.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .cells import ColumnRule, cell_text
from .dates import DAY, DateFormat, calendar_units, day_and_month_swapped, group_by_format
from .numerals import read_number

FileSigns = Counter[tuple[str, int]]  # A kind of cell and, for dates, a day or a month since 1970.

_FIRST_ROWS = 50
_CHANCE_OF_AN_EARLY_DAY = 12 / 30.4
_TOO_RARE_FOR_CHANCE = 0.005
_CELLS_FOR_A_HABIT = 5


def file_signs(rule: ColumnRule, cells: Sequence[Any]) -> FileSigns:
    """Return what some cells of a column say about the file that they are from."""
    if rule.mend and rule.kind == "date":
        return date_signs(rule, group_by_format([cell_text(cell) for cell in cells]))
    if rule.mend and rule.percent:
        counts = Counter(map(cell_text, cells))
        parsed_numbers = map(read_number, counts)
        bare = [np.nan if each.is_percent else each.value(rule.decimal, rule.unit) for each in parsed_numbers]
        return percent_signs(rule, np.array(bare), np.array(list(counts.values())))
    return Counter()


def percent_signs(rule: ColumnRule, bare: np.ndarray, counts: np.ndarray) -> FileSigns:
    """Count the rows of each size among the `bare` numbers, which are written without a percent sign."""
    size = np.abs(bare)
    large, small = size > rule.percent_limit, (size > 0) & (size <= rule.percent_limit)
    kinds = {"points": large, "fractions": small, "ones": small & (size == 1)}
    return +Counter({(kind, 0): int(counts[marked].sum()) for kind, marked in kinds.items()})


def date_signs(rule: ColumnRule, groups: Iterable[tuple[DateFormat, np.ndarray, np.ndarray]]) -> FileSigns:
    """List the days that are stored and typed. A spreadsheet stores each date that it can misread, and no other."""
    signs: FileSigns = Counter()
    for date_format, _, digits in groups:
        for some in (digits[:_FIRST_ROWS], digits):  # The first rows clear most files.
            if date_format.needs_order:
                first, second = (date_format.seconds_in_order(some, order, rule.last_year) for order in ("dmy", "mdy"))
                days, clean = {"dmy": first, "mdy": second}, bool(np.any(~np.isnan(first) & ~np.isnan(second)))
            else:
                days = {"stored": date_format.seconds(some, "ymd", rule.last_year)} if date_format.has_fixed_day else {}
                clean = any(np.any(calendar_units(at, "D") - calendar_units(at, "M") >= 12) for at in days.values())
            if clean:
                return Counter({("clean", 0): 1})
        for kind, seconds in days.items():
            signs.update((kind, int(day)) for day in np.unique(seconds[~np.isnan(seconds)] // DAY))
    return signs


def rule_for_file(rule: ColumnRule, signs: FileSigns | None) -> ColumnRule:
    """Return the rule for one file, given the signs of all its rows. It is never stored for other files."""
    if not signs:
        return rule
    if rule.kind == "date":
        return replace(rule, swapped=_half_converted(signs))
    points, fractions = signs["points", 0], signs["fractions", 0]
    against = fractions - signs["ones", 0]  # A 1 is at home among points too.
    if points >= max(fractions, min(2 * against + 1, _CELLS_FOR_A_HABIT)):
        return replace(rule, percent_limit=0.0)  # Then 0.5 is half a percent too.
    if fractions >= _CELLS_FOR_A_HABIT * max(points, 1) and rule.usual:
        return replace(rule, percent_limit=max(rule.percent_limit, 5 * rule.usual_size))  # 1.2 can be 120%.
    return rule


def _half_converted(signs: FileSigns) -> bool:
    kinds = {kind for kind, _ in signs}
    if kinds not in ({"stored", "dmy"}, {"stored", "mdy"}):
        return False
    stored = np.array([day * DAY for kind, day in signs if kind == "stored"], np.float64)
    typed = np.array([day * DAY for kind, day in signs if kind != "stored"], np.float64)
    chance = _CHANCE_OF_AN_EARLY_DAY ** len(stored) * (1 - _CHANCE_OF_AN_EARLY_DAY) ** len(typed)
    if chance > _TOO_RARE_FOR_CHANCE or len(stored) < 2:
        return False
    # Firsts of the month, or dates whose spelling changed on the 13th, fit the typed ones far better as they are.
    as_they_are, swapped = (len(_months(each) ^ _months(typed)) for each in (stored, day_and_month_swapped(stored)))
    return swapped <= 2 * as_they_are + 2


def _months(seconds: np.ndarray) -> set[int]:
    return set(calendar_units(seconds, "M").astype(np.int64).tolist())
