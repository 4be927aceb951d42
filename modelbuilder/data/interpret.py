"""From a column's cells and the verdict on them to a `Column`, and what the user should know about that reading."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.cells import Cells
from modelbuilder.data.column import Column
from modelbuilder.data.conventions import Convention, FileHabits, choose_decimal, choose_order
from modelbuilder.data.kinds import Verdict, judge
from modelbuilder.data.shapes import OPPOSITE, Shapes
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue import values
from modelbuilder.diagnostics.entry import Entry
from modelbuilder.diagnostics.record import MAX_ROWS_LISTED
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.runtime.dates import DAY, iso_dates, read_dates
from modelbuilder.runtime.numerals import number_text, read_number

_IN_WORDS = {".": "point", ",": "comma", "dmy": "day first", "mdy": "month first", "ymd": "year first"}
_RECENT_DAYS = (36_526, 49_310)  # 2000 to 2035, as spreadsheets count.


def column_fix(label: str, column: str, **choice: Any) -> Fix:
    return Fix(label=label, patch={"columns": {column: choice}})


@dataclass
class Interpreter:
    source: Source
    habits: FileHabits
    row_numbers: np.ndarray
    writes_na: bool  # Columns of numbers have NA for missing, as R writes.

    def read(self, name: str, cells: Cells, verdict: Verdict, choice: ColumnChoice) -> tuple[Column, list[Diagnostic]]:
        mark, order = choice.decimal or self.source.decimal, choice.date_order or self.source.date_order
        if mark == "," and verdict.numbers is not None:
            verdict = judge(name, cells, "number")
        decimal = Convention(mark) if mark else choose_decimal(_if(verdict, "number"), self.habits)
        dates = Convention(order) if order else choose_order(_if(verdict, "date"), self.habits)
        rule = ColumnRule(
            name,
            verdict.kind,
            decimal.value,
            dates.value,
            verdict.unit,
            merge_values=choice.merge_values,
            missing_words=("NA",) if self._na_is_missing(cells, verdict) else (),
            keep_missing_words=choice.keep_missing_words,
            firm=max(verdict.proofs.values(), default=0) > verdict.proofs[decimal.value] + verdict.proofs[dates.value],
        )
        if verdict.kind == "category":
            column = Column.of_categories(cells, rule)
            return column, [*self._mostly_numbers(column, verdict), *category_findings(column, self.row_numbers)]
        column = Column(cells, rule, verdict.shapes or verdict.numbers, verdict.holds)
        found = []
        if verdict.shapes and verdict.kind == "number":
            found = self._number_findings(column, verdict, verdict.shapes, decimal)
        if verdict.shapes and verdict.kind == "date":
            found = self._date_findings(column, verdict, verdict.shapes, dates)
        if column.unreadable.any():
            other = column_fix("Treat it as a category", name, kind="category")
            fix = column_fix("Detect its kind again", name, kind=None) if choice.kind else other
            found.append(self._about(values.VALUE_UNREADABLE, column, column.unreadable, kind=column.kind, fixes=[fix]))
        return column, found

    def _na_is_missing(self, cells: Cells, verdict: Verdict) -> bool:
        """Not beside other short codes, where it is North America or Namibia."""
        if not self.writes_na or verdict.kind != "category":
            return False
        return bool(arrow.matches(cells.texts, r"^\s*[A-Z]{2,5}\s*$").sum() <= 1)

    def _about(self, entry: Entry, column: Column, texts: np.ndarray, **wording: Any) -> Diagnostic:
        return about_texts(entry, column, texts, self.row_numbers, **wording)

    def _mostly_numbers(self, column: Column, verdict: Verdict) -> list[Diagnostic]:
        if verdict.shapes is None or verdict.number_share < 0.5 or column.distinct <= 20:
            return []
        words = np.isnan(verdict.shapes.numbers(".")) & ~verdict.shapes.missing
        fix = column_fix("Treat it as a number", column.name, kind="number")
        return [self._about(values.MOSTLY_NUMBERS, column, words, fixes=[fix])]

    def _number_findings(
        self, column: Column, verdict: Verdict, shapes: Shapes, decimal: Convention
    ) -> list[Diagnostic]:
        found, other = [], OPPOSITE[decimal.value]
        fix = column_fix(f"Use a decimal {_IN_WORDS[other]}", column.name, decimal=other)
        if decimal.guessed:
            texts = shapes.where([reading.ambiguous for reading in shapes.readings])
            example = read_number(column.raw.texts[int(texts.argmax())].as_py())
            read, instead = (number_text(example.value(mark, column.rule.unit)) for mark in (decimal.value, other))
            found.append(self._about(values.NUMBER_AMBIGUOUS, column, texts, read=read, instead=instead, fixes=[fix]))
        if verdict.proofs[other]:
            entry, wording = mixed_conventions(column.rule)
            found.append(self._about(entry, column, shapes.proving(other), fixes=[fix], **wording))
        signs = ["%" if abs(each.divisor) == 100 else each.currency for each in shapes.readings]
        if len(used := sorted(set(signs) - {""})) > 1:
            usual = max(used, key=lambda sign: shapes.rows[[each == sign for each in signs]].sum())
            odd = shapes.where([sign not in ("", usual) for sign in signs])
            found.append(self._about(values.UNITS_MIXED, column, odd, signs=used))
        elif used == ["%"]:
            bare = shapes.where([not sign for sign in signs]) & (np.abs(shapes.numbers(decimal.value)) > 1)
            found += [self._about(values.PERCENTS_MIXED, column, bare)] if bare.any() else []
        if _are_day_counts(column):
            fix = column_fix("Read them as dates", column.name, kind="date")
            first = column.cells(column.raw.rows_with(~shapes.missing)[:1])
            date = iso_dates(read_dates(first, "ymd"))[0]
            found.append(values.DATE_SERIAL(column=column.name, example=first[0], date=date, fixes=[fix]))
        if column.rule.unit:
            found.append(values.UNIT_DROPPED(column=column.name, unit=column.rule.unit))
        return found

    def _date_findings(self, column: Column, verdict: Verdict, shapes: Shapes, order: Convention) -> list[Diagnostic]:
        other, (mixed, wording) = OPPOSITE[order.value], mixed_conventions(column.rule)
        wording["fixes"] = [column_fix(f"Read them {_IN_WORDS[other]}", column.name, date_order=other)]
        if order.guessed:
            first, second = (shapes.seconds(each, strictly=True) for each in (order.value, other))
            if not (texts := np.abs(first - second) > 0).any():
                return []
            example = column.raw.texts[int(texts.argmax())].as_py()
            read, instead = (iso_dates(read_dates([example], each))[0] for each in (order.value, other))
            # Nearly nobody puts the month first between dots.
            dotted = order.value == "dmy" and all(
                each.mark == "." for each in shapes.layouts if each and each.needs_order
            )
            wording |= {"read": read, "instead": instead, "severity": "note" if dotted else None}
            return [self._about(values.DATE_AMBIGUOUS, column, texts, **wording)]
        if order.value != "ymd" and verdict.proofs[other]:
            return [self._about(mixed, column, shapes.proving(other), **wording)]
        if verdict.proofs and (swapped := _swapped_by_a_spreadsheet(shapes, order.value)).any():
            return [self._about(values.DATE_SWAPPED, column, swapped)]
        return []


def mixed_conventions(rule: ColumnRule) -> tuple[Entry, dict[str, Any]]:
    """The finding on cells that prove the opposite of a rule's convention, and its wording."""
    wording = {"usual": _IN_WORDS[rule.convention], "other": _IN_WORDS[OPPOSITE[rule.convention]]}
    return values.NUMBER_MIXED if rule.kind == "number" else values.DATE_MIXED, wording


def _swapped_by_a_spreadsheet(shapes: Shapes, order: str) -> np.ndarray:
    """One that expects the other order stores every date that it can misread, and leaves the rest as text."""
    seconds, typed = shapes.seconds(order), shapes.proving(order)
    stored = ~np.isnan(seconds) & ~typed
    days = (seconds[stored] // DAY).astype(np.int64).astype("datetime64[D]")
    early = (days - days.astype("datetime64[M]")).astype(np.int64) < 12
    open_order = shapes.where([layout is not None and layout.needs_order for layout in shapes.layouts])
    return stored & (len(days) >= 5 and early.all() and not open_order[stored].any())


def _are_day_counts(column: Column) -> bool:
    if column.numbers(slice(1))[0] < _RECENT_DAYS[0]:
        return False
    days = column.weighted()[0]
    return len(days) >= 5 and _RECENT_DAYS[0] <= days.min() and days.max() <= _RECENT_DAYS[1] and not (days % 1).any()


def _if(verdict: Verdict, kind: str) -> Verdict:
    return verdict if verdict.kind == kind else Verdict(verdict.kind)


def about_texts(entry: Entry, column: Column, texts: np.ndarray, row_numbers: np.ndarray, **wording: Any) -> Diagnostic:
    """A finding on the rows that hold the texts marked true, with some of those texts as examples."""
    rows = column.raw.rows_with(texts)
    examples = arrow.as_shown(arrow.take(column.raw.texts, np.flatnonzero(texts)[:3]))
    listed = row_numbers[rows[:MAX_ROWS_LISTED]]
    return entry(column=column.name, count=len(rows), rows=listed, examples=examples, example=examples[0], **wording)


def category_findings(column: Column, row_numbers: np.ndarray) -> list[Diagnostic]:
    found, level_of, raw = [], column.level_of_texts(), column.raw
    if (words := (level_of < 0) & ~raw.blank).any():
        fix = column_fix("Keep them as categories", column.name, keep_missing_words=True)
        found.append(about_texts(values.WORDS_AS_MISSING, column, words, row_numbers, fixes=[fix]))
    if (level_of >= 0).sum() > column.distinct:
        # Of the spellings of one level, all but the commonest were merged into it.
        by_count = np.argsort(-raw.counts, kind="stable")
        merged = level_of >= 0
        merged[by_count[np.unique(level_of[by_count], return_index=True)[1]]] = False
        into = column.spelled(level_of[merged][:1])[0]
        fix = column_fix("Keep them apart", column.name, merge_values=False)
        found.append(about_texts(values.VALUES_MERGED, column, merged, row_numbers, into=into, fixes=[fix]))
    return found
