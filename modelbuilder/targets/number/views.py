"""Views of a model that predicts a number."""

from itertools import pairwise

import numpy as np

from modelbuilder.analysis.evaluated import ListedRows
from modelbuilder.analysis.rows import row_table
from modelbuilder.analysis.segments import (
    ROUNDED,
    Segments,
    can_show,
    cut_column,
    cut_numbers,
    is_ordered,
    rank_columns,
)
from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import View, ViewSubject
from modelbuilder.presentation.wording import show_number
from modelbuilder.targets.number.evaluated import EvaluatedNumber
from modelbuilder.worker.job import Job

MAX_POINTS = 3_000
WORST_ROWS = 100
HISTOGRAM_BARS = 41
MIN_SEGMENT_ROWS = 5  # Smaller segments are only listed.


def predicted_actual(evaluated: EvaluatedNumber, request: ViewRequest) -> View:
    shown = _points(evaluated)
    actual, predicted = evaluated.labels[shown], evaluated.predicted[shown]
    ends = [float(min(actual.min(), predicted.min())), float(max(actual.max(), predicted.max()))]
    half, most = np.quantile(np.abs(evaluated.errors), [0.5, 0.9])
    figure = Figure(
        title="Each point is a row: the nearer the line, the better",
        x=Axis(title=f"Actual {evaluated.record.label}"),
        y=Axis(title="Predicted"),
        series=[
            Series(kind="line", x=ends, y=ends, tone="muted", dashed=True, name="Perfect prediction"),
            _scatter(evaluated, shown, actual, predicted),
        ],
    )
    return View(
        words=f"Half of the predictions are within {show_number(half)} of the truth, and nine in ten are within "
        f"{show_number(most)}.",
        note=_points_note(evaluated, shown),
        figures=[figure],
    )


def residuals(evaluated: EvaluatedNumber, request: ViewRequest) -> View:
    errors, shown = evaluated.errors, _points(evaluated)
    bias = float(errors.mean())
    if abs(bias) <= 2 * errors.std() / np.sqrt(len(errors)) or abs(bias) < 0.05 * np.abs(errors).mean():
        words = "The model leans neither high nor low: its errors cancel out on average."
    else:
        words = f"The model leans {'high' if bias > 0 else 'low'}, by {show_number(abs(bias))} on average."
    predicted = evaluated.predicted[shown]
    ends = [float(predicted.min()), float(predicted.max())]
    spread = Figure(
        title="Error at each size of prediction",
        x=Axis(title=f"Predicted {evaluated.record.label}"),
        y=Axis(title="Predicted − actual"),
        series=[
            Series(kind="line", x=ends, y=[0, 0], tone="muted", dashed=True),
            _scatter(evaluated, shown, predicted, errors[shown]),
        ],
    )
    return View(
        words=f"{words} {np.mean(errors > 0):.0%} of its predictions are too high.",
        note=_points_note(evaluated, shown),
        figures=[_histogram(errors), spread],
    )


def segments(evaluated: EvaluatedNumber, request: ViewRequest) -> View:
    """Show the error in each segment of a column. Without the data file there are still the predictions to cut by."""
    sizes, naming = np.abs(evaluated.errors), request.naming
    columns = [column for column in evaluated.inputs_if_readable() if column.kind != "text"]
    ranked = columns and evaluated.remember("error columns", lambda: rank_columns(columns, evaluated.rows, sizes))
    ranked = [column for column in ranked if can_show(column, evaluated.rows, naming)]
    options = [*(column.name for column in ranked), f"Predicted {evaluated.record.label}"]
    current = min(request.option, len(ranked))
    column = ranked[current] if current < len(ranked) else None
    cut = cut_column(column, evaluated.rows, naming) if column else _cut_predictions(evaluated)
    rounding = ROUNDED if naming and column and is_ordered(column) else ""
    counts, average, lean = cut.counts(), cut.means(sizes), cut.means(evaluated.errors)
    places = list(range(len(cut.names)))
    solid = [place for place in places if counts[place] >= MIN_SEGMENT_ROWS] or places
    best, worst = solid[int(average[solid].argmin())], solid[int(average[solid].argmax())]
    bars = Series(
        kind="bars",
        x=average[solid].tolist(),
        y=list(range(len(solid))),
        tips=[f"{cut.names[p]}: off by {show_number(average[p])} on average, over {counts[p]:,} rows" for p in solid],
        selections=[cut.selections[place] for place in solid],
    )
    overall = Series(
        kind="line", x=[float(sizes.mean())] * 2, y=[-0.5, len(solid) - 0.5], tone=1, dashed=True, name="All rows"
    )
    words = (
        f"Errors are largest where {options[current]} is {cut.names[worst]} (off by {show_number(average[worst])} on "
        f"average), and smallest where it is {cut.names[best]} ({show_number(average[best])})."
    )
    return View(
        words=words if best != worst else f"{options[current]} does not split these rows into segments that differ.",
        note=f"{cut.caveat}{rounding}Segments of under {MIN_SEGMENT_ROWS} rows are only listed. {evaluated.provenance}",
        choice=ViewSubject(title="Column", options=options, current=current),
        figures=[
            Figure(
                title=f"Average error by {options[current]}",
                x=Axis(title="Average error"),
                y=Axis(title=options[current], labels=[cut.names[place] for place in solid]),
                series=[bars, overall],
            )
        ],
        table=Table(
            title="Segments",
            headings=[
                Heading(title=options[current]),
                Heading(title="Rows", style="count"),
                Heading(title="Average error", style="number"),
                Heading(title="Lean", style="number", explanation="Above zero, predictions run high; below, low."),
            ],
            rows=[[cut.names[p], int(counts[p]), float(average[p]), float(lean[p])] for p in places],
            selections=cut.selections,
        ),
        diagnostics=evaluated.data_problems(),
    )


def worst_positions(evaluated: EvaluatedNumber) -> np.ndarray:
    sizes = np.abs(evaluated.errors)
    count = min(WORST_ROWS, max(1, len(sizes) // 10))
    worst = np.argpartition(-sizes, count - 1)[:count]
    return worst[np.argsort(-sizes[worst], kind="stable")]


def worst_listed(evaluated: EvaluatedNumber, job: Job) -> ListedRows:
    return evaluated.listed(worst_positions(evaluated))


def worst_rows(evaluated: EvaluatedNumber, request: ViewRequest) -> View:
    worst, sizes = worst_positions(evaluated), np.abs(evaluated.errors)
    share = sizes[worst].sum() / sizes.sum() if sizes.any() else 0.0
    return View(
        words=f"{share:.0%} of all the error comes from {len(worst):,} of the {len(sizes):,} rows.",
        note=f"Look for typing mistakes in them, or for something that no column describes. {evaluated.provenance}",
        table=row_table(evaluated, worst, "Largest errors first"),
        diagnostics=evaluated.data_problems(),
    )


def _points(evaluated: EvaluatedNumber) -> np.ndarray:
    """Return a sample of the rows, with the largest errors always among them."""
    count = len(evaluated.labels)
    if count <= MAX_POINTS:
        return np.arange(count)
    sample = np.random.default_rng(0).choice(count, MAX_POINTS - WORST_ROWS, replace=False)
    return np.union1d(sample, worst_positions(evaluated))


def _points_note(evaluated: EvaluatedNumber, shown: np.ndarray) -> str:
    if len(shown) == len(evaluated.labels):
        return evaluated.provenance
    return f"{evaluated.provenance} The points are {len(shown):,} of them: the worst, and a random sample."


def _scatter(evaluated: EvaluatedNumber, shown: np.ndarray, x: np.ndarray, y: np.ndarray) -> Series:
    tips = [
        f"Row {evaluated.row_numbers[p]:,}: predicted {show_number(evaluated.predicted[p])}, "
        f"actual {show_number(evaluated.labels[p])}"
        for p in shown
    ]
    return Series(kind="points", x=x.tolist(), y=y.tolist(), tips=tips, positions=shown.tolist())


def _histogram(errors: np.ndarray) -> Figure:
    """Draw the errors. The outer bars take in all beyond them, so that one wild error cannot flatten the picture."""
    reach = float(np.quantile(np.abs(errors), 0.99)) or 1.0
    edges = np.linspace(-reach, reach, HISTOGRAM_BARS + 1)
    counts = np.bincount(np.searchsorted(edges[1:-1], errors, side="right"), minlength=HISTOGRAM_BARS)
    ranges = list(pairwise([None, *edges[1:-1].tolist(), None]))
    names = [_error_range(low, high) for low, high in ranges]
    bars = Series(
        kind="bars",
        x=((edges[:-1] + edges[1:]) / 2).tolist(),
        y=counts.tolist(),
        size=float(edges[1] - edges[0]),
        tips=[f"{name}: {count:,} rows" for name, count in zip(names, counts, strict=True)],
        selections=[RowSelection(title=name, error=ends) for name, ends in zip(names, ranges, strict=True)],
    )
    return Figure(
        title="How often each error occurs",
        x=Axis(title="Predicted − actual"),
        y=Axis(title="Rows", scale="count"),
        series=[bars],
    )


def _error_range(low: float | None, high: float | None) -> str:
    if low is None:
        return f"Errors below {show_number(high or 0)}"
    return f"Errors from {show_number(low)} " + ("up" if high is None else f"to {show_number(high)}")


def _cut_predictions(evaluated: EvaluatedNumber) -> Segments:
    codes, names, ranges = cut_numbers(evaluated.predicted, "number")
    selections = [
        RowSelection(title=f"Predicted {name}", estimate=ends) for name, ends in zip(names, ranges, strict=True)
    ]
    return Segments(codes, names, selections)
