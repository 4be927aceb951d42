"""Cuts a column into a few readable segments, and ranks columns by how much a quantity differs between theirs."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.features.naming import MANY, NamingRule, blurred, may_show_range, usual_range
from modelbuilder.presentation.figures import RowSelection
from modelbuilder.presentation.ticks import DAY, show_date
from modelbuilder.presentation.wording import show_cell_number

MAX_SEGMENTS = 10
RANKING_ROWS = 5_000
BLANK = "(blank)"
ROUNDED = "Values are rounded, and the most extreme count as their neighbours. "


@dataclass(frozen=True)
class Segments:
    codes: np.ndarray  # The segment of each row, or -1 for a row in none.
    names: list[str]
    selections: list[RowSelection]

    @property
    def caveat(self) -> str:
        """A sentence that says so if some rows are in no segment, and otherwise nothing."""
        if not (self.codes < 0).any():
            return ""
        shown = len([name for name in self.names if name != BLANK])
        return (
            f"Only the {shown} commonest values are shown. " if shown == MAX_SEGMENTS else "Not every value is shown. "
        )

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes + 1, values, len(self.names) + 1)[1:] / np.maximum(self.counts(), 1)


def is_ordered(column: Column) -> bool:
    return column.kind in ("number", "date")


def show_value(kind: str, value: float, span: float = 0.0) -> str:
    return show_date(value, with_time=value % DAY != 0) if kind == "date" else show_cell_number(value, span)


def shown_numbers(kind: str, numbers: np.ndarray, naming: NamingRule | None) -> np.ndarray:
    """Return the numbers as they may be shown. With a `naming` the view is for other people, so they are blurred."""
    if naming is None:
        return numbers
    usual = usual_range(numbers)
    return blurred(kind, numbers, usual) if usual else np.full(len(numbers), np.nan)


def can_show(column: Column, rows: np.ndarray, naming: NamingRule | None) -> bool:
    if naming is None:
        return True
    if is_ordered(column):
        return may_show_range(column.name) and int(np.sum(~column.is_missing(rows))) >= MANY
    return bool(np.append(naming.levels(column), False)[column.codes(rows)].any())


def cut_column(
    column: Column, rows: np.ndarray, naming: NamingRule | None = None, most_levels: int = MAX_SEGMENTS
) -> Segments:
    if is_ordered(column):
        codes, names, ranges = cut_numbers(shown_numbers(column.kind, column.numbers(rows), naming), column.kind)
        conditions: list[dict[str, object]] = [{"between": between} for between in ranges]
    else:
        raw = column.codes(rows)
        counts = np.bincount(raw + 1, minlength=column.distinct + 1)[1:] * (naming.levels(column) if naming else 1)
        commonest = np.argsort(-counts, kind="stable")[: min(most_levels, np.count_nonzero(counts))]
        places = np.full(len(counts) + 1, -1)
        places[commonest] = np.arange(len(commonest))
        codes, names = places[raw], column.spelled(commonest)
        conditions = [{"level": name} for name in names]
    if (blank := column.is_missing(rows)).any():
        codes[blank] = len(names)
        names, conditions = [*names, BLANK], [*conditions, {"level": ""}]
    selections = [
        RowSelection.model_validate({"title": f"{column.name}: {name}", "column": column.name, **condition})
        for name, condition in zip(names, conditions, strict=True)
    ]
    return Segments(codes, names, selections)


def cut_numbers(numbers: np.ndarray, kind: str) -> tuple[np.ndarray, list[str], list[tuple[float, float | None]]]:
    """Cut into stretches of about equally many rows. Return each row's stretch, their names, and their ends."""
    filled = np.sort(numbers[np.isfinite(numbers)])
    starts = np.unique(filled)
    if len(starts) > MAX_SEGMENTS:
        starts = np.unique(filled[np.arange(MAX_SEGMENTS) * len(filled) // MAX_SEGMENTS])
    lasts = filled[np.append(np.searchsorted(filled, starts[1:]), len(filled))[: len(starts)] - 1]
    show = partial(show_value, kind, span=float(starts[-1] - starts[0]) if len(starts) else 0.0)
    names = [
        show(first) if first == last else f"{show(first)} to {show(last)}"
        for first, last in zip(starts.tolist(), lasts.tolist(), strict=True)
    ]
    codes = np.where(np.isfinite(numbers), np.searchsorted(starts, numbers, side="right") - 1, -1)
    return codes, names, list(zip(starts.tolist(), [*starts[1:].tolist(), None], strict=True))


def rank_columns(columns: list[Column], rows: np.ndarray, values: np.ndarray) -> list[Column]:
    """Order the columns by how much of the variation in `values` their segments account for."""
    step = -(-len(rows) // RANKING_ROWS)
    ranks = np.searchsorted(np.sort(values[::step]), values[::step])  # One wild value must not decide.
    rows, centred = rows[::step], ranks - ranks.mean()
    variance = centred.var()

    def explained(column: Column) -> float:
        if is_ordered(column):
            numbers = np.nan_to_num(column.numbers(rows), nan=np.inf)
            codes = np.searchsorted(np.sort(numbers), numbers) * MAX_SEGMENTS // len(rows)
        else:
            codes = np.unique(column.codes(rows), return_inverse=True)[1]
        counts = np.bincount(codes)
        by_chance = np.count_nonzero(counts) * variance
        return float((np.bincount(codes, centred) ** 2 / np.maximum(counts, 1)).sum() - by_chance)

    return sorted(columns, key=explained, reverse=True)
