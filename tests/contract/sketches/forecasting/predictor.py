"""Forecasts from a history. Exports carry this module, and the trainers backtest with the same functions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...runtime.predictor import DATA, Columns, Predictions, Predictor, UnusableInput
from ...runtime.schema import Bundle

SEASONS = {"D": 7, "M": 12}  # By numpy's name for the period.


class History(NamedTuple):
    """One series, with an entry for every period from its first to its last."""

    key: tuple[str, ...]
    start: np.datetime64
    values: np.ndarray  # The rows of one period are summed, and a gap repeats the period before it.
    rows: np.ndarray  # A row of the table for each period, or -1 in a gap.


def histories(
    keys: Sequence[Sequence[str]], dates: Sequence[str], values: np.ndarray, period: str
) -> Iterator[History]:
    periods, rows_of = np.array(dates, "datetime64[s]").astype(f"datetime64[{period}]"), dict[Any, list[int]]()
    for row in np.flatnonzero(~np.isnat(periods) & ~np.isnan(values)).tolist():
        rows_of.setdefault(tuple(column[row] for column in keys), []).append(row)
    for key, rows in sorted(rows_of.items()):
        start = periods[rows].min()
        places = (periods[rows] - start).astype(int)
        row_at = np.full(places.max() + 1, -1)
        row_at[places] = rows
        latest = np.maximum.accumulate(np.where(row_at < 0, 0, np.arange(len(row_at))))
        yield History(key, start, np.bincount(places, values[rows])[latest], row_at)


def usual_change(values: np.ndarray, season: int) -> float:
    return float(np.abs(values[season:] - values[:-season]).mean()) or 1.0


def seasonal(values: np.ndarray, season: int, steps: int, memory: float) -> np.ndarray:
    """Repeat a mean of the past seasons, in which each counts `memory` times as much as the next."""
    seasons = values[len(values) % season :].reshape(-1, season)
    return np.resize(np.average(seasons[::-1], axis=0, weights=memory ** np.arange(len(seasons))), steps)


def smoothing(values: np.ndarray, season: int, steps: int, memory: float) -> np.ndarray:
    """Carry on the average trend and the usual season from an exponentially smoothed level."""
    times = np.arange(len(values) + steps)
    trend = times * (values[season:] - values[:-season]).mean() / season
    shape = trend + np.resize([(values - trend[: len(values)])[at::season].mean() for at in range(season)], len(times))
    return shape[-steps:] + np.average((values - shape[:-steps])[::-1], weights=memory ** times[:-steps])


METHODS = {"seasonal": seasonal, "smoothing": smoothing}


class Forecaster(Predictor):
    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self.spread = bundle.arrays("ranges.npz")["spread"]  # For each step ahead, in usual changes.

    def run(self, tables: Mapping[str, Columns], horizon: int | None = None, **options: Any) -> Predictions:
        cells, settled = self.parse(tables[DATA], **options)
        if not settled.all():
            raise UnusableInput("Some cells can be read in two ways. Give the date order or the decimal mark.")
        *keys, dates, values = (cells[rule.name] for rule in self.rules)
        period, members = self.schema.details["period"], self.schema.details["members"]
        season, ahead = SEASONS[period], np.arange(1, (horizon or len(self.spread)) + 1)
        tested = np.minimum(ahead, len(self.spread))
        spread, rows = self.spread[tested - 1] * np.sqrt(ahead / tested), list[tuple[Any, ...]]()
        for key, start, past, places in histories(keys, dates, values, period):
            if len(past) <= season:
                if "notices" in options:
                    options["notices"].add("history-too-short", "too few periods", places[places >= 0].tolist())
                continue
            parts = [weight * METHODS[name](past, season, len(ahead), memory) for name, memory, weight in members]
            middle = np.sum(parts, axis=0)
            days, margin = (start + len(past) - 1 + ahead).astype("datetime64[D]"), spread * usual_change(past, season)
            rows += [(*key, *row) for row in zip(map(str, days), middle, middle - margin, middle + margin, strict=True)]
        if not rows:
            raise UnusableInput(f"A forecast needs more than {season} periods of history.")
        columns = zip(self.schema.outputs, zip(*rows, strict=True), strict=True)
        return {output.name: np.array(each, float if output.type == "double" else object) for output, each in columns}
