"""Chooses the decimal mark and the order of day and month: by the user's word, the column's cells, then the file."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from modelbuilder.data.interpreting.kinds import DetectedKind
from modelbuilder.data.shapes import OPPOSITE, TextsByShape
from modelbuilder.project.source import ColumnChoice
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.evidence import are_month_starts, are_slips, has_hundreds


class _Convention(NamedTuple):
    value: str
    guessed: bool = False
    unfounded: bool = False  # Nothing in the file speaks for it, and no cell depends on it.


@dataclass(frozen=True)
class FileHabits:
    """What the columns that leave no doubt say about the program that wrote the file."""

    decimals: set[str]
    orders: set[str]
    delimiter: str | None
    writes_na: bool  # Its columns of numbers have NA for a missing one, as R writes.

    @classmethod
    def of(cls, kinds: list[DetectedKind], delimiter: str | None) -> "FileHabits":
        proven = {each.proofs.most_common(1)[0][0] for each in kinds if each.proofs}
        writes_na = any(each.kind == "number" and each.shapes and "NA" in each.shapes.shapes for each in kinds)
        return cls(proven & {".", ","}, proven & {"dmy", "mdy"}, delimiter, writes_na)

    @property
    def decimal(self) -> str:
        return min(self.decimals) if len(self.decimals) == 1 else "," if self.delimiter == ";" else "."


def choose_convention(
    rule: ColumnRule, detected: DetectedKind, choice: ColumnChoice, habits: FileHabits
) -> tuple[ColumnRule, bool]:
    """Return the rule with its decimal mark and its date order, and whether the one that it reads by is a guess."""
    # A column of another kind has neither proofs nor doubts. One of numbers among words may yet be read as numbers.
    numbers = detected if rule.kind == "number" else DetectedKind("number")
    if detected.shapes and detected.is_mostly_numbers:
        numbers = replace(detected, proofs=detected.shapes.proofs("number"))
    dates = detected if rule.kind == "date" else DetectedKind("date")
    decimal = _Convention(choice.decimal) if choice.decimal else _choose_decimal(numbers, habits)
    order = _Convention(choice.date_order) if choice.date_order else _choose_order(dates, habits)
    own, basis = order if rule.kind == "date" else decimal, "data"
    if detected.proofs[OPPOSITE[own.value]] > detected.proofs[own.value]:
        basis = "overruling"
    elif rule.convention and own.unfounded:
        basis = "none"
    elif own.value == "mdy" and dates.shapes and "." in dates.shapes.open_date_marks:  # Few write 12.31.2024.
        basis = "dots"
    return replace(rule, decimal=decimal.value, date_order=order.value, basis=basis), own.guessed


def _choose_decimal(detected: DetectedKind, habits: FileHabits) -> _Convention:
    shapes, proofs = detected.shapes, detected.proofs
    proven = max(".,", key=lambda mark: (proofs[mark], mark == habits.decimal))
    if shapes is None or not any(shapes.ambiguous):
        return _Convention(proven, unfounded=not proofs and not habits.decimals)
    mark = "," if any("," in shape for shape in compress(shapes.shapes, shapes.ambiguous)) else "."
    if proofs:
        proving = compress(shapes.shapes, (each.proves for each in shapes.parsed_numbers))
        direct = any(mark in shape for shape in proving)
        slip = not direct and are_slips(proofs.total(), shapes.rows[shapes.ambiguous].sum())
        return _Convention(mark if slip and habits.delimiter != ";" and mark == "." else proven, guessed=slip)
    if len(habits.decimals) == 1:
        return _Convention(habits.decimal, guessed=habits.decimal == habits.delimiter)
    hundreds = has_hundreds(shapes.shapes)
    if mark == ",":
        return _Convention("," if habits.delimiter == ";" and not hundreds else ".", guessed=True)
    euros = any(number.currency == "€" for number in shapes.parsed_numbers)
    if habits.delimiter == ";" or habits.decimals or euros:
        return _Convention("," if hundreds or euros else ".", guessed=True)
    if hundreds and _gap_below_thousand(shapes):
        # One or two such values could be codes among true decimals, as 999 often is.
        whole = shapes.where([has_hundreds([shape]) for shape in shapes.shapes])
        return _Convention("," if whole.sum() > 2 else ".", guessed=True)
    return _Convention(".")


def _gap_below_thousand(shapes: TextsByShape) -> bool:
    """Return whether it is the numbers with a point that look small beside those without."""
    numbers, pointed = shapes.numbers("."), shapes.where(shapes.ambiguous)
    return bool(np.median(numbers[pointed]) * 10 < np.nanmedian(numbers[~pointed]))


def _choose_order(detected: DetectedKind, habits: FileHabits) -> _Convention:
    shapes = detected.shapes
    usual = "dmy" if habits.decimal == "," else "mdy"
    usual = min(habits.orders) if len(habits.orders) == 1 else usual
    if not shapes or not shapes.open_date_marks:
        return _Convention(usual, unfounded=not habits.orders)
    if _year_comes_first(shapes):
        return _Convention("ymd", guessed=True)
    if detected.proofs:
        return _Convention(max(("dmy", "mdy"), key=lambda order: (detected.proofs[order], order == usual)))
    if len(habits.orders) == 1:
        return _Convention(usual)
    if shapes.open_date_marks == {"."}:
        return _Convention("dmy", guessed=True)
    for order in ("dmy", "mdy"):
        if are_month_starts(shapes.seconds(order, strictly=True)):
            return _Convention(order, guessed=True)
    return _Convention(usual, guessed=True)


def _year_comes_first(shapes: TextsByShape) -> bool:
    """Return whether 24/01/31 starts with its year. The wrong way scatters a few years' rows over three decades."""
    seconds = (shapes.seconds(order, strictly=True) for order in ("ymd", "dmy", "mdy"))
    year_first, *others = (each[~np.isnan(each)] for each in seconds)
    if len(year_first) < max(5, *map(len, others)):
        return False
    return all(len(other) < len(year_first) or np.ptp(year_first) * 2 < np.ptp(other) for other in others)
