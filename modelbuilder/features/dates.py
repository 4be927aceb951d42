"""Calendar features of a date: from seconds since 1970 in training, and from an ISO string in the graph."""

import numpy as np

from modelbuilder.features.graph import Graph

DAY = 86_400  # The date parser has it too, but trainer processes need not load that.
_THURSDAY = 3  # 1 January 1970, counting Monday as 0.


def calendar(seconds: np.ndarray) -> np.ndarray:
    """Return float64 [rows, 7], with NaN where the date is missing. Stored models name the parts by position."""
    blank = np.isnan(seconds)
    days, within_day = np.divmod(np.floor(np.where(blank, 0, seconds)).astype(np.int64), DAY)
    dates = days.astype("datetime64[D]")
    years, months = dates.astype("datetime64[Y]"), dates.astype("datetime64[M]")
    year, month = years.astype(np.int64) + 1970, months.astype(np.int64) % 12 + 1
    day, day_of_year = ((dates - start).astype(np.int64) + 1 for start in (months, years))
    weekday, hour = (days + _THURSDAY) % 7, within_day / 3600
    parts = np.column_stack([days + within_day / DAY, year, month, day, weekday, day_of_year, hour])
    parts[blank] = np.nan
    return parts


def emit_calendar(graph: Graph, iso: str) -> str:
    op = graph.op
    blank = op("Equal", iso, np.array(""))
    # A midnight is appended to every date. Where there is a time already, it is the unused third piece.
    padded = op("StringConcat", op("Where", blank, np.array("1970-01-01"), iso), np.array("T00:00:00"))
    halves = _split(graph, padded, "T", 2)
    year, month, day = (graph.cast(piece, np.int64) for piece in _split(graph, halves[0], "-", 3))
    hour, minute, second = (graph.cast(piece, np.float64) for piece in _split(graph, halves[1], ":", 3))
    days = _emit_days(graph, year, month, day)
    new_year = _emit_days(graph, year, graph.constant(1), graph.constant(1))
    whole = [year, month, day, op("Mod", op("Add", days, _THURSDAY), 7), op("Add", op("Sub", days, new_year), 1)]
    within_day = op("Add", op("Mul", op("Add", op("Mul", hour, np.float64(60)), minute), np.float64(60)), second)
    parts = [
        op("Add", graph.cast(days, np.float64), op("Div", within_day, np.float64(DAY))),
        *(graph.cast(part, np.float64) for part in whole),
        op("Div", within_day, np.float64(3600)),
    ]
    table = op("Concat", *(op("Unsqueeze", part, [1]) for part in parts), axis=1)
    return op("Where", op("Unsqueeze", blank, [1]), np.float64("nan"), table)


def _split(graph: Graph, strings: str, delimiter: str, count: int) -> list[str]:
    pieces = graph.ops("StringSplit", 2, strings, delimiter=delimiter)[0]
    return [graph.op("Gather", pieces, at, axis=1) for at in range(count)]


def _emit_days(graph: Graph, year: str, month: str, day: str) -> str:
    """Return the days since 1970. Years are counted from March, which puts the leap day last."""
    op = graph.op
    year = op("Sub", year, graph.cast(op("Less", month, 3), np.int64))
    before_month = op("Div", op("Add", op("Mul", op("Mod", op("Add", month, 9), 12), 153), 2), 5)
    leap_days = op("Add", op("Sub", op("Div", year, 4), op("Div", year, 100)), op("Div", year, 400))
    return op("Add", op("Add", op("Mul", year, 365), leap_days), op("Add", before_month, op("Sub", day, 719_469)))
