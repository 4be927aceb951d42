"""What the user should know about the way a column's cells were read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.kinds import DetectedKind
from modelbuilder.data.shapes import OPPOSITE, TextsByShape
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue import values
from modelbuilder.diagnostics.catalogue.reading import MORE_FINDINGS
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.runtime.parsing.dates import iso_dates, read_dates
from modelbuilder.runtime.parsing.mends import RECENT_DAY_COUNTS
from modelbuilder.runtime.parsing.numerals import are_whole, number_text, read_number
from modelbuilder.runtime.parsing.units import currencies_differ

_IN_WORDS = {".": "point", ",": "comma", "dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass
class Finding:
    """Something to say about some of a column's texts. It is dropped if it marks none."""

    entry: Entry
    texts: np.ndarray  # True for each of the column's different texts that it is about.
    wording: dict[str, Any]

    def worded(self, name: str, count: int, rows: Iterable[int], examples: list[str]) -> Diagnostic:
        return self.entry(column=name, count=count, rows=rows, examples=examples, example=examples[0], **self.wording)


def as_diagnostics(findings: Iterable[Finding], column: Column, row_numbers: np.ndarray) -> Iterator[Diagnostic]:
    for finding in (each for each in findings if each.texts.any()):
        rows = column.raw.rows_with(finding.texts)
        examples = arrow.as_shown(arrow.take(column.raw.texts, np.flatnonzero(finding.texts)[:3]))
        yield finding.worded(column.name, len(rows), row_numbers[rows], examples)


def limit_repeats(diagnostics: list[Diagnostic], most: int = 20) -> list[Diagnostic]:
    """Keep the first few diagnostics of each code, and count the rest, since a table may have thousands of columns."""
    by_code: dict[str, list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        by_code.setdefault(diagnostic.code, []).append(diagnostic)
    kept = []
    for same in by_code.values():
        kept += same[:most]
        if rest := [each.column for each in same[most:]]:
            kept.append(MORE_FINDINGS(title=same[0].title, count=len(rest), names=rest, severity=same[0].severity))
    return kept


def column_fix(label: str, column: str, **choice: Any) -> Fix:
    return Fix(label=label, patch={"columns": {column: choice}})


def cell_findings(column: Column, detected: DetectedKind, guessed: bool, kind_chosen: bool) -> Iterator[Finding]:
    """Yield all the findings on a training column's cells. `guessed` says that its convention is a guess."""
    name, shapes, rule = column.name, detected.shapes, column.rule
    if shapes and detected.is_mostly_numbers and column.distinct > 20:
        fix = column_fix("Treat it as a number", name, kind="number")
        yield Finding(values.MOSTLY_NUMBERS, np.isnan(shapes.numbers(".")) & ~shapes.missing, {"fixes": [fix]})
    if column.kind == "category":
        yield from category_findings(column)
    if rule.list_mark:
        several = arrow.matches(column.raw.texts, f"[{rule.list_mark}]")
        fix = column_fix("Read them as written", name, as_written=True)
        yield Finding(values.OPTIONS_TICKED, several, {"fixes": [fix]})
    if "sentinel" in column.mends:
        fix = column_fix("They are real values: keep them", name, as_written=True)
        yield Finding(values.VALUE_SENTINEL, column.mends["sentinel"], {"fixes": [fix]})
    if not shapes or not rule.convention:
        return
    if guessed or detected.proofs[OPPOSITE[rule.convention]]:
        yield from convention_findings(column, shapes, guessed, _convention_fix(name, OPPOSITE[rule.convention]))
    yield from mend_findings(column, shapes, [column_fix("Read them as written", name, as_written=True)])
    if column.kind == "number" and not (rule.mend and rule.currency):
        yield from _mixed_currencies(shapes)
    label, kind = ("Detect its kind again", None) if kind_chosen else ("Treat it as a category", "category")
    fix = column_fix(label, name, kind=kind)
    yield Finding(values.VALUE_UNREADABLE, column.unreadable, {"kind": column.kind, "fixes": [fix]})


def _convention_fix(column: str, convention: str) -> Fix:
    if convention in ".,":
        return column_fix(f"Use a decimal {_IN_WORDS[convention]}", column, decimal=convention)
    return column_fix(f"Read them {_IN_WORDS[convention]}", column, date_order=convention)


def convention_findings(column: Column, shapes: TextsByShape, guessed: bool, fix: Fix) -> Iterator[Finding]:
    """Yield the cells that a guessed convention could misread, and those that had to be read in the other way."""
    rule, other = column.rule, OPPOSITE[column.rule.convention]
    wording = {"usual": _IN_WORDS[rule.convention], "other": _IN_WORDS[other], "fixes": [fix]}
    is_number = rule.kind == "number"
    if guessed:
        yield (_ambiguous_numbers if is_number else _ambiguous_dates)(column, shapes, wording)
    if rule.convention != "ymd":
        yield Finding(values.NUMBER_MIXED if is_number else values.DATE_MIXED, shapes.proving(other), wording)


def _ambiguous_numbers(column: Column, shapes: TextsByShape, wording: dict[str, Any]) -> Finding:
    rule, texts = column.rule, shapes.where(shapes.ambiguous)
    example = read_number(column.raw.texts[int(texts.argmax())].as_py())
    read, instead = (number_text(example.value(mark, rule.unit)) for mark in (rule.decimal, OPPOSITE[rule.decimal]))
    return Finding(values.NUMBER_AMBIGUOUS, texts, wording | {"read": read, "instead": instead})


def _ambiguous_dates(column: Column, shapes: TextsByShape, wording: dict[str, Any]) -> Finding:
    orders = column.rule.date_order, OPPOSITE[column.rule.date_order]
    first, second = (shapes.seconds(order, strictly=True) for order in orders)
    texts = np.abs(first - second) > 0
    example = column.raw.texts[int(texts.argmax())].as_py()
    read, instead = (iso_dates(read_dates([example], order, column.rule.last_year))[0] for order in orders)
    # Nearly nobody puts the month first between dots.
    severity = "note" if orders[0] == "dmy" and shapes.open_date_marks <= {"."} else None
    return Finding(values.DATE_AMBIGUOUS, texts, wording | {"read": read, "instead": instead, "severity": severity})


def mend_findings(column: Column, shapes: TextsByShape, fixes: Sequence[Fix] = ()) -> Iterator[Finding]:
    """Yield the cells that the rule did not take at face value, in training or in a new file."""
    rule, read = column.rule, column.text_values
    wording = {"currency": rule.currency, "first": rule.last_year - 99, "last": rule.last_year, "fixes": fixes}
    entries = {
        "percent": values.PERCENT_SIGN_ADDED if rule.percent else values.PERCENT_SIGN_DROPPED,
        "converted": values.UNITS_CONVERTED,
        "limit": values.VALUE_AT_LIMIT,
        "currency": values.OTHER_CURRENCY,
        "footnote": values.MARKS_DROPPED,
    }
    if fixes:  # In a new file, the training file's own notation is no news.
        entries |= {"magnitude": values.MAGNITUDES_READ, "duration": values.DURATIONS_READ}
    elif column.kind == "date":
        entries["duration"] = values.DURATIONS_READ
    for how in sorted(column.mends.keys() & entries):
        texts = column.mends[how]
        yield Finding(entries[how], texts, wording | {"read": number_text(read[texts.argmax()])})
    if column.kind == "date" and (rule.swapped or any(shapes.short_years)) and not (rule.clock or rule.seasons):
        unswapped = shapes.seconds(rule.date_order, last_year=rule.last_year)
        swapped, moved = np.abs(read - unswapped) > 0, np.abs(unswapped - shapes.seconds(rule.date_order)) > 0
        for entry, texts in ((values.DATE_SWAPPED, swapped), (values.DATE_CENTURY, moved)):
            yield Finding(entry, texts, wording | {"read": iso_dates(read[[texts.argmax()]])[0]})


def _mixed_currencies(shapes: TextsByShape) -> Iterator[Finding]:
    """Yield the amounts that are not in the commonest currency."""
    if rows := shapes.count_rows(each.currency for each in shapes.parsed_numbers):
        usual = max(sorted(rows), key=rows.__getitem__)
        others = shapes.where([currencies_differ(each.currency, usual) for each in shapes.parsed_numbers])
        yield Finding(values.UNITS_MIXED, others, {"signs": sorted(rows)})


def number_notes(column: Column) -> Iterator[Diagnostic]:
    """Yield the findings on a column of numbers as a whole."""
    if _are_day_counts(column):
        fix = column_fix("Read them as dates", column.name, kind="date")
        first = column.cells(np.flatnonzero(~column.is_missing())[:1])
        date = iso_dates(read_dates(first, "ymd"))[0]
        yield values.DATE_SERIAL(column=column.name, example=first[0], date=date, fixes=[fix])
    if column.rule.unit:
        yield values.UNIT_DROPPED(column=column.name, unit=column.rule.unit)


def _are_day_counts(column: Column) -> bool:
    first, last = RECENT_DAY_COUNTS
    if column.numbers(slice(1))[0] < first:  # One row clears most columns.
        return False
    days = column.values_and_counts()[0]
    return len(days) >= 5 and first <= days.min() and days.max() <= last and are_whole(days)


def category_findings(column: Column) -> Iterator[Finding]:
    """Yield the words that were taken for missing, and the spellings that were merged."""
    level_of, raw = column.text_levels, column.raw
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
