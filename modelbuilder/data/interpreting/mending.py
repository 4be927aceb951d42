"""Learns the facts about a training column by which cells that are written another way are later mended."""

import datetime
import decimal
from dataclasses import replace

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.centuries import last_year
from modelbuilder.data.interpreting.notations import are_seasons, are_times_of_day, without_magnitudes
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.shapes import TextsByShape
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.dates import calendar_units
from modelbuilder.runtime.parsing.mends import NOT_DETECTED, mended_number
from modelbuilder.runtime.parsing.numerals import ParsedNumber
from modelbuilder.runtime.parsing.units import currencies_differ

_SAMPLE = 2_000
_ROUND_DOWN, _ROUND_UP = (decimal.Context(2, way) for way in (decimal.ROUND_FLOOR, decimal.ROUND_CEILING))
_SURELY_NO_FRACTION = 3  # Few columns of fractions often reach 300%.


def with_mending_facts(rule: ColumnRule, cells: Cells, parsed: TextsByShape | np.ndarray) -> ColumnRule:
    """Return the rule of a column of numbers or dates, with the facts that mending its cells depends on."""
    if isinstance(parsed, np.ndarray):
        return _with_usual_range(rule, parsed, cells)
    if rule.kind == "date":
        if not rule.mend:
            return rule
        rule = replace(rule, clock="hours" if are_times_of_day(parsed) else "", seasons=are_seasons(parsed))
        return _with_century(rule, cells, parsed)
    if rule.clock or rule.multiples:  # Few of the cells are numbers at face value.
        rule = replace(rule, currency=_currency(parsed, without_magnitudes(parsed)))
        some, numbers = np.unique(cells.codes[:: _sample_step(cells)]), np.full(len(cells.texts), np.nan)
        numbers[some] = [mended_number(rule, text).value for text in arrow.take(cells.texts, some).to_pylist()]
        return _with_usual_range(rule, numbers, cells)
    numbers, forms = parsed.numbers(rule.decimal, rule.unit), parsed.parsed_numbers
    if any(each.is_percent or each.currency for each in forms):
        rule = replace(rule, percent=_are_percents(parsed), currency=_currency(parsed, forms))
        unlike = [each.is_percent != rule.percent or currencies_differ(each.currency, rule.currency) for each in forms]
        numbers = np.where(parsed.where(unlike), np.nan, numbers)
    rule = _with_usual_range(rule, numbers, cells)
    return replace(rule, not_detected=True) if rule.usual and _nd_is_low(rule, parsed) else rule


def as_percents(rule: ColumnRule, numbers: np.ndarray) -> ColumnRule:
    """Return the rule of a column that a workbook shows as percents. The `numbers` it stores stay as they are."""
    if not rule.usual:
        return rule
    rule = replace(rule, percent=True)
    largest = float(_ROUND_UP.create_decimal(repr(float(np.nanmax(np.abs(numbers))))))
    return replace(rule, percent_limit=max(_percent_limit(rule), largest))


def _sample_step(cells: Cells) -> int:
    return len(cells.codes) // _SAMPLE | 1


def _sorted_sample(values: np.ndarray, cells: Cells) -> np.ndarray:
    """Return the values of rows from all through the column, in order of size, given the value of each text."""
    some = values[cells.codes[:: _sample_step(cells)]]
    if len(some := some[np.isfinite(some)]) < _SAMPLE / 20 and len(cells.codes) > _SAMPLE:  # Most rows are blank.
        some = values[np.isfinite(values)]
    return np.sort(some)


def _with_usual_range(rule: ColumnRule, numbers: np.ndarray, cells: Cells) -> ColumnRule:
    """Add the 5th and 95th percentile, rounded outwards to two digits, and the percent limit that follows from them."""
    some = _sorted_sample(numbers, cells).clip(-1e300, 1e300)
    if not len(some := some[~np.isin(some, rule.sentinels)] if rule.sentinels else some):
        return rule
    low, high = (repr(float(some[place])) for place in (len(some) // 20, -1 - len(some) // 20))
    rule = replace(rule, usual=(float(_ROUND_DOWN.create_decimal(low)), float(_ROUND_UP.create_decimal(high))))
    return replace(rule, percent_limit=_percent_limit(rule))


def _are_percents(shapes: TextsByShape) -> bool:
    signed = shapes.rows[[each.is_percent for each in shapes.parsed_numbers]].sum()
    bare = shapes.rows[[not each.is_percent and abs(each.value(".")) > 0 for each in shapes.parsed_numbers]].sum()
    return bool(signed and signed >= bare)


def _percent_limit(rule: ColumnRule) -> float:
    """Return the size above which a number counts in hundredths, as 12 does beside 0.15."""
    top = rule.usual_size
    if rule.percent:
        # A bare 1 is 1%, unless the column comes near 100%.
        return min(3 * top, 1.0 if top >= 0.9 else 0.99) if top <= 1 else 2 * top
    if top <= 1 or rule.currency or rule.unit:
        return 0.0
    return 3 * top if top <= _SURELY_NO_FRACTION else 1000 * top


def _currency(shapes: TextsByShape, forms: list[ParsedNumber]) -> str:
    """Return the currency of four in five amounts. Where several are common, another column probably says which."""
    rows = shapes.count_rows(each.currency for each in forms)
    for sign, _ in rows.most_common(1):
        others = sum(count for other, count in rows.items() if currencies_differ(sign, other))
        if others <= rows.total() / 5 and rows.total() >= shapes.present / 2:
            return sign
    return ""


def _nd_is_low(rule: ColumnRule, shapes: TextsByShape) -> bool:
    """Return whether ND is "not detected" and not "no data": in capitals among low amounts, or beside other limits."""
    low, high = rule.usual
    words = [shape.strip() for shape, readable in zip(shapes.shapes, shapes.readable(), strict=True) if not readable]
    if any(word.isupper() and NOT_DETECTED.fullmatch(word) for word in words) and not rule.currency:
        return 0 <= low <= high / 2
    mended = (mended_number(rule, word) for word in words if not word.startswith(">") and not word.endswith("+"))
    return low >= 0 and any(each.how == "limit" for each in mended)


def _with_century(rule: ColumnRule, cells: Cells, shapes: TextsByShape) -> ColumnRule:
    seconds = shapes.seconds(rule.date_order)
    written_short = bool(shapes.rows[shapes.short_years].sum() * 2 > shapes.present)
    if written_short:
        seconds = seconds[~np.isnan(seconds)]
    elif len(seconds := _sorted_sample(seconds, cells)):
        seconds = seconds[[len(seconds) // 100, -1 - len(seconds) // 100]]
    if not len(seconds):
        return rule
    years = calendar_units(seconds, "Y").astype(np.int64) + 1970
    present = np.flatnonzero(np.bincount(years))
    return replace(rule, last_year=last_year(rule.name, present, written_short, datetime.date.today().year))
