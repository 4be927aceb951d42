"""From a column's cells and the verdict on them to a `Column`, with the findings on that reading."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.data import arrow, findings
from modelbuilder.data.cells import Cells
from modelbuilder.data.column import Column
from modelbuilder.data.conventions import Convention, FileHabits, choose_decimal, choose_order, dots_follow_the_month
from modelbuilder.data.findings import Finding, column_fix
from modelbuilder.data.kinds import Verdict, judge
from modelbuilder.data.mending import as_percents, learnt
from modelbuilder.data.shapes import OPPOSITE
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import values
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.runtime.file_mends import rule_for_file


@dataclass
class Interpreter:
    source: Source
    habits: FileHabits
    row_numbers: np.ndarray
    writes_na: bool  # Columns of numbers have NA for missing, as R writes.
    shown_as_percents: set[str]

    def read(self, name: str, cells: Cells, verdict: Verdict, choice: ColumnChoice) -> tuple[Column, list[Diagnostic]]:
        mark, order = choice.decimal or self.source.decimal, choice.date_order or self.source.date_order
        if mark == "," and verdict.numbers is not None:
            verdict = judge(name, cells, "number")
        elif choice.as_written and verdict.shapes and verdict.kind == "number":
            verdict = judge(name, cells, choice.kind, as_written=True)
        decimal = Convention(mark) if mark else choose_decimal(_as_numbers(verdict), self.habits)
        dates = Convention(order) if order else choose_order(_if(verdict, "date"), self.habits)
        convention = dates if verdict.kind == "date" else decimal
        rule = ColumnRule(
            name,
            verdict.kind,
            decimal.value,
            dates.value,
            verdict.unit,
            merge_values=choice.merge_values is not False,
            missing_words=("NA",) if self._na_is_missing(cells, verdict) else (),
            keep_missing_words=choice.keep_missing_words,
            mend=not choice.as_written,
        )
        if verdict.proofs[OPPOSITE[convention.value]] > verdict.proofs[convention.value]:
            rule = replace(rule, basis="overruling")
        elif rule.convention and convention.unfounded:
            rule = replace(rule, basis="none")
        elif dots_follow_the_month(verdict, convention):
            rule = replace(rule, basis="dots")
        parsed = verdict.shapes or verdict.numbers
        if rule.convention and parsed is not None:
            rule = learnt(rule, cells, parsed)
        if verdict.kind == "category":
            column = Column.of_categories(cells, rule)
        else:
            signs = verdict.shapes.file_signs(rule) if verdict.shapes else None
            column = Column(cells, rule_for_file(rule, signs) if signs else rule, parsed, verdict.holds)
        found = _findings(column, verdict, convention.guessed, kind_chosen=choice.kind is not None)
        diagnostics = [each.diagnostic(column, self.row_numbers) for each in found if each.texts.any()]
        if rule.kind == "number" and name in self.shown_as_percents:
            rule = as_percents(rule, column.number_of_texts())
        if rule.convention:
            column.rule = rule  # The model must not expect this file's slips of the next one.
        return column, [*diagnostics, *(findings.number_notes(column) if column.kind == "number" else ())]

    def _na_is_missing(self, cells: Cells, verdict: Verdict) -> bool:
        """Not beside other short codes, where it is North America or Namibia."""
        if not self.writes_na or verdict.kind != "category":
            return False
        return bool(arrow.matches(cells.texts, r"^\s*[A-Z]{2,5}\s*$").sum() <= 1)


def _as_numbers(verdict: Verdict) -> Verdict:
    """Numbers among too many words need their decimal mark too: they may yet be the label of a regression."""
    if verdict.kind == "category" and verdict.shapes and verdict.number_share >= 0.5:
        return replace(verdict, proofs=verdict.shapes.proofs("number"))
    return _if(verdict, "number")


def _if(verdict: Verdict, kind: str) -> Verdict:
    return verdict if verdict.kind == kind else Verdict(verdict.kind)


def _findings(column: Column, verdict: Verdict, guessed: bool, kind_chosen: bool) -> Iterator[Finding]:
    name, shapes, convention = column.name, verdict.shapes, column.rule.convention
    if column.kind == "category":
        if shapes and verdict.number_share >= 0.5 and column.distinct > 20:
            words = np.isnan(shapes.numbers(".")) & ~shapes.missing
            fix = column_fix("Treat it as a number", name, kind="number")
            yield Finding(values.MOSTLY_NUMBERS, words, {"fixes": [fix]})
        yield from findings.category_findings(column)
    if not shapes or not convention:
        return
    if guessed or verdict.proofs[OPPOSITE[convention]]:
        yield from findings.convention_findings(column, shapes, guessed, fixable=True)
    undo = column_fix("Read them as written", name, as_written=True)
    for each in findings.mended_cells(column, shapes):
        yield replace(each, wording=each.wording | {"fixes": [undo]})
    has_currency = column.kind == "number" and any(each.currency for each in shapes.readings)
    if has_currency and not (column.rule.mend and column.rule.currency):
        yield findings.mixed_currencies(shapes)
    if column.unreadable.any():
        label, kind = ("Detect its kind again", None) if kind_chosen else ("Treat it as a category", "category")
        fix = column_fix(label, name, kind=kind)
        yield Finding(values.VALUE_UNREADABLE, column.unreadable, {"kind": column.kind, "fixes": [fix]})
