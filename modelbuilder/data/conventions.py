"""The decimal mark and the order of day and month: the user's word, the column's proof, then the rest of the file's."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modelbuilder.data.kinds import Verdict
from modelbuilder.data.shapes import Shapes
from modelbuilder.runtime.clues import are_month_starts, are_slips, has_hundreds


@dataclass(frozen=True)
class Convention:
    value: str
    guessed: bool = False
    unfounded: bool = False  # Nothing in the file speaks for it, and no cell depends on it.


@dataclass(frozen=True)
class FileHabits:
    """What the columns that leave no doubt say about the program that wrote the file."""

    decimals: frozenset[str]
    orders: frozenset[str]
    delimiter: str | None

    @classmethod
    def of(cls, verdicts: Iterable[Verdict], delimiter: str | None) -> "FileHabits":
        proven = {verdict.proofs.most_common(1)[0][0] for verdict in verdicts if verdict.proofs}
        return cls(frozenset(proven & {".", ","}), frozenset(proven & {"dmy", "mdy"}), delimiter)

    @cached_property
    def decimal(self) -> str:
        if len(self.decimals) == 1:
            return min(self.decimals)
        return "," if self.delimiter == ";" else "."


def choose_decimal(verdict: Verdict, habits: FileHabits) -> Convention:
    shapes, proofs = verdict.shapes, verdict.proofs
    proven = max(".,", key=lambda mark: (proofs[mark], mark == habits.decimal))
    if shapes is None or not any(undecided := [reading.ambiguous for reading in shapes.readings]):
        return Convention(proven, unfounded=not proofs and not habits.decimals)
    mark = "," if any("," in shape for shape, open_ in zip(shapes.shapes, undecided, strict=True) if open_) else "."
    if proofs:
        direct = any(mark in shape for shape, each in zip(shapes.shapes, shapes.readings, strict=True) if each.proves)
        slip = not direct and are_slips(proofs.total(), shapes.rows[undecided].sum())
        return Convention(mark if slip and habits.delimiter != ";" and mark == "." else proven, guessed=slip)
    if len(habits.decimals) == 1:
        return Convention(habits.decimal, guessed=habits.decimal == habits.delimiter)
    hundreds = has_hundreds(shapes.shapes)
    if mark == ",":
        return Convention("," if habits.delimiter == ";" and not hundreds else ".", guessed=True)
    euros = any(reading.currency == "€" for reading in shapes.readings)
    if habits.delimiter == ";" or habits.decimals or euros:
        return Convention("," if hundreds or euros else ".", guessed=True)
    if hundreds and _gap_below_thousand(shapes):
        # One or two such values could be codes among true decimals, as 999 often is.
        whole = shapes.where([has_hundreds([shape]) for shape in shapes.shapes])
        return Convention("," if whole.sum() > 2 else ".", guessed=True)
    return Convention(".")


def _gap_below_thousand(shapes: Shapes) -> bool:
    """Whether it is the numbers with a point that look small beside those without."""
    numbers, pointed = shapes.numbers("."), shapes.where([reading.ambiguous for reading in shapes.readings])
    return bool(np.median(numbers[pointed]) * 10 < np.nanmedian(numbers[~pointed]))


def choose_order(verdict: Verdict, habits: FileHabits) -> Convention:
    shapes = verdict.shapes
    usual = "dmy" if habits.decimal == "," else "mdy"
    usual = min(habits.orders) if len(habits.orders) == 1 else usual
    open_layouts = [layout for layout in shapes.layouts if layout and layout.needs_order] if shapes else []
    if not shapes or not open_layouts:
        return Convention(usual, unfounded=not habits.orders)
    if _year_comes_first(shapes):
        return Convention("ymd", guessed=True)
    if verdict.proofs:
        return Convention(max(("dmy", "mdy"), key=lambda order: (verdict.proofs[order], order == usual)))
    if len(habits.orders) == 1:
        return Convention(usual)
    if all(layout.mark == "." for layout in open_layouts):
        return Convention("dmy", guessed=True)
    for order in ("dmy", "mdy"):
        if are_month_starts(shapes.seconds(order, strictly=True)):
            return Convention(order, guessed=True)
    return Convention(usual, guessed=True)


def dots_follow_the_month(verdict: Verdict, convention: Convention) -> bool:
    """Whether the column is one of the few that write 12.31.2024, which new rows cannot be expected to show."""
    layouts = verdict.shapes.layouts if verdict.shapes and convention.value == "mdy" else []
    return any(layout and layout.needs_order and layout.mark == "." for layout in layouts)


def _year_comes_first(shapes: Shapes) -> bool:
    """24/01/31 is a date either way round, but the wrong way scatters a few years' rows over three decades."""
    year_first, day_first = shapes.seconds("ymd", strictly=True), shapes.seconds("dmy", strictly=True)
    month_first = shapes.seconds("mdy", strictly=True)
    readable = [each[~np.isnan(each)] for each in (year_first, day_first, month_first)]
    if len(readable[0]) < max(map(len, readable)) or len(readable[0]) < 5:
        return False
    return all(len(other) < len(readable[0]) or np.ptp(readable[0]) * 2 < np.ptp(other) for other in readable[1:])
