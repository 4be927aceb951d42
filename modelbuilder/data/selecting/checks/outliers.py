"""Finds numbers that lie far from all the others.

Every trainer bounds or bins its inputs, so a wild input does little harm. One wild label ruins the model and its score.
"""

from decimal import Decimal, DecimalTuple
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.findings import column_fix
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.runtime.parsing.numerals import number_text

_SAMPLE_ROWS = 20_000
_WILD = 8  # A gulf is this many times as wide as the middle 90% of the values.
_FEW_SLIPS, _SHARE_OF_SLIPS = 3, 0.02
_Bounds = tuple[float, float]


def leave_out_wild_rows(draft: ExamplesDraft) -> None:
    """Leave out the rows with a wild value where the user asks for it, and those whose label is plainly a slip."""
    label, choices = draft.label, draft.dataset.choices
    for column in (label, *draft.inputs):
        if choices[name := column.name].drop_outliers and (bounds := _sane_range(column)):
            keep = column_fix("Keep them", name, drop_outliers=False)
            wild = _outside(column.numbers(draft.rows), bounds)
            draft.leave_out(wild, why=f'a wild value in "{name}"', column=name, fixes=[keep])
    if not choices[label.name].as_written and (bounds := _sane_range(label)):
        slips = _slipped_labels(draft, bounds)
        keep = column_fix("They are right: keep them", label.name, as_written=True)
        draft.leave_out(slips, checks.LABEL_SLIPPED, fixes=[keep], **_wording(label, draft.rows[slips], bounds))


def report_wild_values(draft: ExamplesDraft) -> None:
    for column in (draft.label, *draft.inputs):
        if not draft.dataset.choices[column.name].drop_outliers and (bounds := _sane_range(column)):
            wild = _outside(column.numbers(draft.rows), bounds)
            fix = column_fix("Leave these rows out", column.name, drop_outliers=True)
            draft.report(wild, checks.VALUE_OUTLIER, fixes=[fix], **_wording(column, draft.rows[wild], bounds))


def _wording(column: Column, wild_rows: np.ndarray, bounds: _Bounds) -> dict[str, Any]:
    examples = list(dict.fromkeys(column.cells(wild_rows[:20])))[:3]
    return {"column": column.name, "examples": examples, "low": number_text(bounds[0]), "high": number_text(bounds[1])}


def _slipped_labels(draft: ExamplesDraft, bounds: _Bounds) -> np.ndarray:
    """Mark the wild labels that look like slips, and that nothing else in their rows accounts for."""
    rows, numbers = draft.rows, draft.label.numbers(draft.rows)
    wild = _outside(numbers, bounds)
    slips = np.zeros(len(rows), bool)
    if wild.all() or not 0 < wild.sum() <= max(_FEW_SLIPS, _SHARE_OF_SLIPS * len(rows)):
        return slips
    values, places = np.unique(numbers[wild], return_inverse=True)
    slips[wild] = _look_like_slips(values, np.unique(numbers[~wild]))[places]
    for column in draft.inputs:
        if slips.any():
            slips[wild] &= ~_stand_out(column, rows[wild], rows[~wild])
    return slips


def _look_like_slips(wild: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Mark fillers such as 999999, numbers that lost their decimal mark or gained zeros, and absurd ones."""
    middle = np.median(usual)
    typical, furthest = np.quantile(np.abs(usual - middle), [0.75, 1])
    # The longer the tail of the usual values, the further a true value may lie beyond them.
    reach = furthest * (furthest / (typical or 1)) ** 1.3
    distance = np.abs(wild - middle)
    digits = [_digits(value) for value in wild.tolist()]
    fillers = np.array([len(each.digits) >= 3 and set(each.digits) == {9} for each in digits])
    usual_places = [int(_digits(value).exponent) for value in usual[:: len(usual) // 200 + 1].tolist()]
    rounder = np.array([each.exponent for each in digits]) > np.quantile(usual_places, 0.8, method="higher")
    return fillers | (rounder & (distance > reach)) | (distance > 1_000 * reach)


def _digits(value: float) -> DecimalTuple:
    return Decimal(f"{value:.15g}").normalize().as_tuple()


def _stand_out(column: Column, wild: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Mark the wild rows that are special in this input too, as a mansion is in its area or its kind."""
    if column.kind in ("number", "category") and column.distinct <= min(len(others) / 10, 50):
        counts = np.bincount(column.codes(others) + 1, minlength=column.distinct + 1)
        codes = column.codes(wild) + 1
        return counts[codes] <= 2 * np.bincount(codes)[codes]
    if column.kind != "number":
        return np.zeros(len(wild), bool)
    usual = column.numbers(others).clip(-1e300, 1e300)
    low, high = np.fmin.reduce(usual), np.fmax.reduce(usual)
    return _outside(column.numbers(wild), (low - (high - low) / 4, high + (high - low) / 4))


def _outside(numbers: np.ndarray, bounds: _Bounds) -> np.ndarray:
    return (numbers < bounds[0]) | (numbers > bounds[1])


def _sane_range(column: Column) -> _Bounds | None:
    """Return the range of the other values, if a few lie across a gulf from them. A long tail has no such gulf."""
    if column.kind != "number":
        return None
    values, counts = column.values_and_counts()
    if len(values) < 8:
        return None
    values = values.clip(-1e300, 1e300)
    some = np.sort(values[:: len(values) // _SAMPLE_ROWS + 1])
    trim = max(len(some) // 20, 1)
    low, high = some[trim], some[-1 - trim]
    spread = high - low
    if spread == 0 or (values.max() - high < _WILD * spread and low - values.min() < _WILD * spread):
        return None
    bounds = (-_last_before_gulf(-values, -low, spread), _last_before_gulf(values, high, spread))
    wild = counts[_outside(values, bounds)].sum()
    return bounds if 0 < wild <= max(0.05 * counts.sum(), 1) else None


def _last_before_gulf(values: np.ndarray, edge: float, spread: float) -> float:
    tail = np.sort(values[values >= edge])
    # The further a tail has already reached, the wider the next step must be to count.
    gulfs = np.flatnonzero(np.diff(tail) > np.maximum(_WILD * spread, 5 * (tail[:-1] - edge + spread)))
    return float(tail[gulfs[0] if len(gulfs) else -1])
