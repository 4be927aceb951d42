"""Adapts the training rules to the decimal mark and the date order of new rows, wherever they are scored.

The user's word comes first, then the column's own cells, then the other columns. After those come the way that the file
is written and what training knew of the column. Cells that all this leaves open are in doubt, and are never guessed.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import median
from typing import Any

import numpy as np

from .cells import ColumnRule, is_value, means_missing
from .dates import read_dates
from .evidence import ROWS_OF_OTHER_COLUMNS, FormatEvidence, are_month_starts, are_slips, evidence_by_cell
from .file_mends import rule_for_file
from .numerals import read_number

DECIMALS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")

NEAR = 3  # A number this many times outside the usual range is still believable.
_FAR = 100  # It takes a reading this many times farther out to overrule the training file's mark.
_TOO_LARGE_FOR_DECIMALS = 10_000  # A column that reaches this far is not written with three decimals.


@dataclass(frozen=True)
class FormatHints:
    """What is known of new rows besides their cells."""

    decimal: str | None = None  # This and the date order are what the user has said.
    date_order: str | None = None
    delimiter: str | None = None  # None unless they are delimited text.
    training_delimiter: str | None = None

    def __post_init__(self) -> None:
        for name, value, allowed in (("decimal", self.decimal, DECIMALS), ("date_order", self.date_order, DATE_ORDERS)):
            if value is not None and value not in allowed:
                raise ValueError(f"{name} should be one of {allowed}, not {value!r}")


@dataclass(frozen=True)
class AdaptedRule:
    """A training rule as it applies to some new rows, and how sure its convention is."""

    rule: ColumnRule
    inferred: bool = False  # No cell proves the convention, so the user should hear which one was taken.
    doubted_marks: frozenset[str] = frozenset()  # Rows whose open cell has one of these marks get no prediction.


def adapt_rules(
    rules: Sequence[ColumnRule], columns: Mapping[Any, Sequence[Any]], hints: FormatHints
) -> list[AdaptedRule]:
    """Adapt the rules to cells that are all at hand, by column name."""
    evidence = {rule.name: FormatEvidence.of(rule, columns[rule.name]) for rule in rules if rule.convention}
    names = {rule.name for rule in rules}
    unused = (cells[:ROWS_OF_OTHER_COLUMNS] for name, cells in columns.items() if name not in names)
    return adapt_to_evidence(rules, evidence, hints, unused)


def adapt_to_evidence(
    rules: Sequence[ColumnRule],
    evidence: Mapping[str, FormatEvidence],
    hints: FormatHints,
    unused: Iterable[Sequence[Any]] = (),
) -> list[AdaptedRule]:
    """Adapt the rules to the evidence. `unused` has the first cells of other columns, and is read only if needed."""
    # Outside delimited text, a point is how stored numbers are spelt, and says nothing of those that were typed.
    telling = {".", ",", "dmy", "mdy"} - (set() if hints.delimiter else {"."})
    own = {rule.name: _proven(rule, evidence[rule.name]) for rule in rules if rule.name in evidence}
    became: dict[str, set[str]] = {}  # What the columns that had each convention in training prove now.
    for rule in rules:
        if own.get(rule.name) in telling and rule.basis != "overruling":
            became.setdefault(rule.convention, set()).add(own[rule.name])
    elsewhere = cache(lambda: _proven_by_columns(unused) & telling)

    def adapt(rule: ColumnRule) -> AdaptedRule:
        if not rule.convention:
            return AdaptedRule(rule)
        if chosen := hints.decimal if rule.kind == "number" else hints.date_order:
            return AdaptedRule(rule.with_convention(chosen))
        # What overruled the training file's cells overrules new ones too, or that very file would score differently.
        if rule.name not in evidence or rule.convention == "ymd" or rule.basis == "overruling":
            return AdaptedRule(rule)
        found = evidence[rule.name]
        # A column is written in both ways if neither is rare enough to be a slip.
        if found.open_marks and len(found.proofs) > 1 and min(found.proofs.values()) * 4 > max(found.proofs.values()):
            return _written_both_ways(rule.with_convention(own[rule.name]), found)
        if known := own[rule.name] or _only(became.get(rule.convention, ())):
            return AdaptedRule(rule.with_convention(known))
        if not found.open_marks:
            return AdaptedRule(rule)
        habits = elsewhere().union(*(became.values() if rule.basis == "none" else ()))
        choose = _open_numbers if rule.kind == "number" else _open_dates
        return choose(rule, found, habits, hints)

    signs = {name: found.file_signs for name, found in evidence.items()}
    return [adapt(rule_for_file(rule, signs.get(rule.name))) for rule in rules]


def times_outside(rule: ColumnRule, numbers: np.ndarray) -> np.ndarray:
    """Return by what factor each number is smaller or larger than the usual ones. It is 1 within their range."""
    low, high = rule.usual if any(rule.usual) else (-math.inf, math.inf)  # Nearly all zeros tell of no size.
    least, most = max(low, -high, 0), max(-low, high)
    with np.errstate(all="ignore"):
        return np.fmax(1, np.fmax(least / np.abs(numbers), np.abs(numbers) / most))


def _proven_by_columns(columns: Iterable[Sequence[Any]]) -> set[str]:
    """Return the conventions that columns of unknown kinds prove, where they hold numbers or dates."""
    proven: set[str] = set()
    for cells in columns:
        texts = [cell for cell in cells if isinstance(cell, str) and not means_missing(cell)]
        if sum(map(is_value, texts)) > 0.8 * len(texts):
            for kind in ("number", "date"):
                proofs = Counter(filter(None, evidence_by_cell(ColumnRule("", kind), texts)[0]))
                proven.update(convention for convention, _ in proofs.most_common(1))
    return proven


def _only(conventions: Collection[str]) -> str:
    """Return the convention if there is exactly one, and else an empty text."""
    return min(conventions) if len(conventions) == 1 else ""


def _proven(rule: ColumnRule, evidence: FormatEvidence) -> str:
    proven = max(sorted(evidence.proofs), key=lambda each: (evidence.proofs[each], each == rule.convention), default="")
    slips = proven == "," and are_slips(evidence.proofs.total(), evidence.open_marks["."])
    return "" if slips else proven


def _written_both_ways(rule: ColumnRule, evidence: FormatEvidence) -> AdaptedRule:
    if rule.kind == "date":
        return AdaptedRule(rule.with_convention("dmy"), True, frozenset(evidence.open_marks) - {"."})
    if len(evidence.open_marks) == 1 and (fitting := _by_range(rule, evidence, NEAR)):
        return AdaptedRule(rule.with_convention(fitting), inferred=True)
    return AdaptedRule(rule, doubted_marks=frozenset(evidence.open_marks))


def _open_numbers(rule: ColumnRule, evidence: FormatEvidence, habits: set[str], hints: FormatHints) -> AdaptedRule:
    """Choose the decimal mark of numbers that prove none. `habits` are what the other columns prove."""
    mark = "," if evidence.open_marks[","] else "."
    as_thousands = "." if mark == "," else ","
    euros = any("€" in example for example in evidence.examples)
    semicolons, founded = hints.delimiter == ";", rule.basis != "none"
    if mark == "." and not (rule.decimal == "," or "," in habits or semicolons or euros or evidence.hundreds):
        # Nothing speaks of decimal commas, so 1.234 is a plain decimal, unless that is absurd and commas are free.
        thousands = hints.delimiter not in (None, ",") and "." not in habits and _by_range(rule, evidence, _FAR) == ","
        return AdaptedRule(rule.with_convention(","), inferred=True) if thousands else AdaptedRule(rule)
    habit = _only(habits.intersection(DECIMALS))
    suggested = habit or ("," if semicolons and hints.training_delimiter != ";" else rule.decimal)
    trusted = founded and suggested == rule.decimal
    if fitting := _by_range(rule, evidence, _FAR if trusted else NEAR):
        return AdaptedRule(rule.with_convention(fitting), inferred=not (trusted and fitting == rule.decimal))
    if trusted:
        return AdaptedRule(rule)
    if habit:
        return AdaptedRule(rule.with_convention(habit), inferred=founded)
    large = rule.usual_size >= _TOO_LARGE_FOR_DECIMALS
    if evidence.hundreds or not founded or (mark == "." and (euros or large)):  # Unfounded: it held whole numbers.
        return AdaptedRule(rule.with_convention(as_thousands), inferred=True)
    # Only the semicolons are left. They make 1,250 a decimal, but files with decimal points have them too.
    return AdaptedRule(rule.with_convention(","), True, frozenset(evidence.open_marks) - {","})


def _by_range(rule: ColumnRule, evidence: FormatEvidence, margin: float) -> str:
    """Return the mark that puts the open cells near the usual values, if the other puts them `margin` times farther."""
    parsed_numbers = [read_number(example) for example in evidence.examples]
    numbers = {mark: np.array([number.value(mark, number.unit) for number in parsed_numbers]) for mark in DECIMALS}
    outside = {mark: median(times_outside(rule, numbers[mark]).tolist()) for mark in DECIMALS}
    best, other = sorted(DECIMALS, key=outside.__getitem__)
    return best if outside[best] <= NEAR and outside[other] >= margin * outside[best] else ""


def _open_dates(rule: ColumnRule, evidence: FormatEvidence, habits: set[str], hints: FormatHints) -> AdaptedRule:
    """Choose the order of dates that prove none. The training range is no help, since new dates lie beyond it."""
    founded, marks = rule.basis != "none", frozenset(evidence.open_marks)
    if habit := _only(habits.intersection(DATE_ORDERS)):
        return AdaptedRule(rule.with_convention(habit), inferred=founded and habit != rule.date_order)
    if founded and (rule.date_order == "dmy" or rule.basis == "dots"):
        return AdaptedRule(rule)
    if marks == {"."}:
        return AdaptedRule(rule.with_convention("dmy"), inferred=True)
    if founded:
        return AdaptedRule(rule, doubted_marks=marks & {"."})
    day_first = AdaptedRule(rule.with_convention("dmy"), inferred=True)
    for order in ("dmy", "mdy") if len(evidence.examples) > 1 else ():
        if are_month_starts(read_dates(evidence.examples, order)):
            return AdaptedRule(rule.with_convention(order), inferred=True)
    # Those who write decimal commas put the day first.
    if (_only(habits.intersection(DECIMALS)) or ("," if hints.delimiter == ";" else ".")) == ",":
        return day_first
    return replace(day_first, doubted_marks=marks - {"."})
