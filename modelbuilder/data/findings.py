"""What the user should know about the way a column's cells were read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.column import Column
from modelbuilder.data.shapes import OPPOSITE, Shapes
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue import values
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED
from modelbuilder.runtime.dates import iso_dates, read_dates
from modelbuilder.runtime.mends import RECENT_DAY_COUNTS
from modelbuilder.runtime.numerals import number_text, read_number
from modelbuilder.runtime.units import currencies_differ

_IN_WORDS = {".": "point", ",": "comma", "dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass
class Finding:
    entry: Entry
    texts: np.ndarray  # True for each of the column's different texts that it is about. With none, it is no finding.
    wording: dict[str, Any]

    def diagnostic(self, column: Column, row_numbers: np.ndarray) -> Diagnostic:
        rows = column.raw.rows_with(self.texts)
        examples = arrow.as_shown(arrow.take(column.raw.texts, np.flatnonzero(self.texts)[:3]))
        return self.worded(column.name, len(rows), row_numbers[rows[:MAX_ROWS_LISTED]].tolist(), examples)

    def worded(self, name: str, count: int, rows: list[int], examples: list[str]) -> Diagnostic:
        return self.entry(column=name, count=count, rows=rows, examples=examples, example=examples[0], **self.wording)


def column_fix(label: str, column: str, **choice: Any) -> Fix:
    return Fix(label=label, patch={"columns": {column: choice}})


def convention_findings(column: Column, shapes: Shapes, guessed: bool, fixable: bool) -> Iterator[Finding]:
    """On cells that could be read the other way if the convention is a guess, and on those that had to be."""
    rule, other = column.rule, OPPOSITE[column.rule.convention]
    wording: dict[str, Any] = {"usual": _IN_WORDS[rule.convention], "other": _IN_WORDS[other]}
    if rule.kind == "number":
        mixed, label, choice = values.NUMBER_MIXED, f"Use a decimal {_IN_WORDS[other]}", {"decimal": other}
    else:
        mixed, label, choice = values.DATE_MIXED, f"Read them {_IN_WORDS[other]}", {"date_order": other}
    wording["fixes"] = [column_fix(label, column.name, **choice)] if fixable else []
    if guessed:
        yield from (_ambiguous_numbers if rule.kind == "number" else _ambiguous_dates)(column, shapes, wording)
    if rule.convention != "ymd":
        yield Finding(mixed, shapes.proving(other), wording)


def _ambiguous_numbers(column: Column, shapes: Shapes, wording: dict[str, Any]) -> Iterator[Finding]:
    rule, texts = column.rule, shapes.where([reading.ambiguous for reading in shapes.readings])
    example = read_number(column.raw.texts[int(texts.argmax())].as_py())
    read, instead = (number_text(example.value(mark, rule.unit)) for mark in (rule.decimal, OPPOSITE[rule.decimal]))
    yield Finding(values.NUMBER_AMBIGUOUS, texts, wording | {"read": read, "instead": instead})


def _ambiguous_dates(column: Column, shapes: Shapes, wording: dict[str, Any]) -> Iterator[Finding]:
    orders = column.rule.date_order, OPPOSITE[column.rule.date_order]
    first, second = (shapes.seconds(order, strictly=True) for order in orders)
    texts = np.abs(first - second) > 0
    example = column.raw.texts[int(texts.argmax())].as_py()
    read, instead = (iso_dates(read_dates([example], order, column.rule.last_year))[0] for order in orders)
    # Nearly nobody puts the month first between dots.
    dotted = orders[0] == "dmy" and all(each.mark == "." for each in shapes.layouts if each and each.needs_order)
    severity = "note" if dotted else None
    yield Finding(values.DATE_AMBIGUOUS, texts, wording | {"read": read, "instead": instead, "severity": severity})


def mended_cells(column: Column, shapes: Shapes) -> Iterator[Finding]:
    """On the cells that the column's rule did not take at face value, in training or in a new file. Without fixes."""
    rule, read = column.rule, column.number_of_texts()
    entries = {
        "percent": values.PERCENT_SIGN_ADDED if rule.percent else values.PERCENT_SIGN_DROPPED,
        "converted": values.UNITS_CONVERTED,
        "limit": values.VALUE_AT_LIMIT,
        "currency": values.OTHER_CURRENCY,
    }
    for how, texts in sorted(column.mends.items()):
        shown = number_text(read[texts.argmax()])
        yield Finding(entries[how], texts, {"read": shown, "currency": rule.currency})
    if column.kind == "date" and (rule.swapped or any(shapes.short_years)):
        unswapped = shapes.seconds(rule.date_order, last_year=rule.last_year)
        swapped, moved = np.abs(read - unswapped) > 0, np.abs(unswapped - shapes.seconds(rule.date_order)) > 0
        years = {"first": rule.last_year - 99, "last": rule.last_year}
        for entry, texts in ((values.DATE_SWAPPED, swapped), (values.DATE_CENTURY, moved)):
            yield Finding(entry, texts, years | {"read": iso_dates(read[[texts.argmax()]])[0]})


def mixed_currencies(shapes: Shapes) -> Finding:
    """On the amounts that are not in the commonest currency."""
    signs = [each.currency for each in shapes.readings]
    used = sorted(set(signs) - {""})
    usual = max(used, key=lambda sign: shapes.rows[[each == sign for each in signs]].sum())
    others = shapes.where([currencies_differ(sign, usual) for sign in signs])
    return Finding(values.UNITS_MIXED, others, {"signs": used})


def number_notes(column: Column) -> Iterator[Diagnostic]:
    """On the column as a whole."""
    if _are_day_counts(column):
        fix = column_fix("Read them as dates", column.name, kind="date")
        first = column.cells(np.flatnonzero(~column.is_missing())[:1])
        date = iso_dates(read_dates(first, "ymd"))[0]
        yield values.DATE_SERIAL(column=column.name, example=first[0], date=date, fixes=[fix])
    if column.rule.unit:
        yield values.UNIT_DROPPED(column=column.name, unit=column.rule.unit)


def _are_day_counts(column: Column) -> bool:
    first, last = RECENT_DAY_COUNTS
    if column.numbers(slice(1))[0] < first:
        return False
    days = column.weighted()[0]
    return len(days) >= 5 and first <= days.min() and days.max() <= last and not (days % 1).any()


def category_findings(column: Column) -> Iterator[Finding]:
    level_of, raw = column.level_of_texts(), column.raw
    if (words := (level_of < 0) & ~raw.blank).any():
        fix = column_fix("Keep them as categories", column.name, keep_missing_words=True)
        yield Finding(values.WORDS_AS_MISSING, words, {"fixes": [fix]})
    if (level_of >= 0).sum() > column.distinct:
        # Of the spellings of one level, all but the commonest were merged into it.
        by_count = np.argsort(-raw.counts, kind="stable")
        merged = level_of >= 0
        merged[by_count[np.unique(level_of[by_count], return_index=True)[1]]] = False
        fix = column_fix("Keep them apart", column.name, merge_values=False)
        yield Finding(values.VALUES_MERGED, merged, {"into": column.spelled(level_of[merged][:1])[0], "fixes": [fix]})
