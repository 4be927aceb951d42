"""How the prediction moves with one column, all else being as it is (partial dependence)."""

import numpy as np

from modelbuilder.analysis.row_model import EvaluatedRowModel, as_array
from modelbuilder.analysis.segments import (
    can_show,
    cut_column,
    is_ordered,
    show_value,
    shown_numbers,
)
from modelbuilder.analysis.views import ViewRequest
from modelbuilder.data.interpreting.column import Column
from modelbuilder.features.naming import NamingRule
from modelbuilder.presentation.figures import Axis, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import View, ViewSubject
from modelbuilder.runtime.parsing.dates import iso_dates
from modelbuilder.tasks.table.views.probing import FoldProbes, provenance

SECONDS = 1.5
MIN_ROWS, MAX_ROWS = 40, 400
GRID_POINTS = 20


def dependence(evaluated: EvaluatedRowModel, request: ViewRequest) -> View:
    job, naming = request.job, request.naming
    folds, columns = FoldProbes(job, evaluated), evaluated.inputs_by_influence
    if not columns:
        return View(words="This model reads only text, which has no scale to move along.")
    columns = [column for column in columns if can_show(column, evaluated.rows, naming)]
    if not columns:
        return View(words="The columns' values are too rare or too personal to be shown here.")
    current = min(request.option, len(columns) - 1)
    column = columns[current]
    choice = ViewSubject(title="Column", options=[each.name for each in columns], current=current)
    points, names, selections = _grid(column, evaluated.rows, naming)
    if not len(points):
        return View(words=f'"{column.name}" is blank in all of these rows.', choice=choice)
    count = min(max(folds.affordable(SECONDS) // len(points), MIN_ROWS), MAX_ROWS, len(folds.positions))
    grid, sums = as_array(iso_dates(points)) if column.kind == "date" else points, []
    for probe in folds.probes(folds.positions[:count]):
        job.progress(None, "Trying each value")
        own = np.arange(len(probe.positions))
        answers = probe.ask({column.name: grid.repeat(len(own))}, np.tile(own, len(grid)))
        sums.append(answers.reshape(len(grid), len(own), *answers.shape[1:]).sum(axis=1, dtype=np.float64))
    curves = evaluated.curves(np.sum(sums, axis=0) / count)
    if not is_ordered(column):
        order = np.argsort(-next(iter(curves.values())), kind="stable")
        names, selections = [names[place] for place in order], [selections[place] for place in order]
        curves = {name: curve[order] for name, curve in curves.items()}
    heading = Heading(title="", style=evaluated.estimate_style, span=evaluated.estimate_span)
    caveat = cut_column(column, evaluated.rows, naming).caveat
    return View(
        words=_in_words(column.name, names, *next(iter(curves.items())), heading),
        note="Every row is given each value in turn, and the predictions are averaged. This shows what the model has "
        f"learned, which need not be cause and effect. {caveat}{provenance(count)}",
        choice=choice,
        figures=[_figure(column, points, names, curves, selections, heading)],
        table=Table(
            title="Average prediction",
            headings=[Heading(title=column.name), *(Heading(title=_capital(n), style=heading.style) for n in curves)],
            rows=[[name, *(float(curve[place]) for curve in curves.values())] for place, name in enumerate(names)],
            selections=selections,
        ),
    )


def _grid(
    column: Column, rows: np.ndarray, naming: NamingRule | None
) -> tuple[np.ndarray, list[str], list[RowSelection]]:
    """Return values that span the column, their names, and the rows near each."""
    if not is_ordered(column):
        cut = cut_column(column, rows, naming)
        return as_array([selection.level for selection in cut.selections]), cut.names, cut.selections
    numbers = shown_numbers(column.kind, column.numbers(rows), naming)
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(values) > GRID_POINTS:
        chosen = np.unique(np.searchsorted(np.cumsum(counts), np.linspace(0.01, 0.99, GRID_POINTS) * counts.sum()))
        values = values[chosen]
    names = [show_value(column.kind, value, values[-1] - values[0]) for value in values.tolist()]
    edges = [None, *((values[:-1] + values[1:]) / 2).tolist(), None]
    selections = [
        RowSelection(title=f"{column.name} near {name}", column=column.name, between=(edges[place], edges[place + 1]))
        for place, name in enumerate(names)
    ]
    return values, names, selections


def _figure(
    column: Column,
    points: np.ndarray,
    names: list[str],
    curves: dict[str, np.ndarray],
    selections: list[RowSelection],
    heading: Heading,
) -> Figure:
    title = _capital(next(iter(curves))) if len(curves) == 1 else "Probability"
    measure = Axis(title=title, scale="percent" if heading.style == "percent" else "plain")
    series = []
    for tone, (name, curve) in enumerate(curves.items()):
        tips = [
            f"{column.name} {at}: {name} is {heading.show(value)}"
            for at, value in zip(names, curve.tolist(), strict=True)
        ]
        legend = _capital(name) if len(curves) > 1 else ""
        if is_ordered(column):
            x, y = points.tolist(), curve.tolist()
            series.append(Series(kind="line", x=x, y=y, tone=tone))
        else:
            x, y = curve.tolist(), list(range(len(names)))
        series.append(Series(kind="points", x=x, y=y, tone=tone, name=legend, tips=tips, selections=selections))
    if is_ordered(column):
        axes = Axis(title=column.name, scale="date" if column.kind == "date" else "plain"), measure
    else:
        axes = measure, Axis(title=column.name, labels=names)
    return Figure(title=f"How the prediction moves with {column.name}", x=axes[0], y=axes[1], series=series)


def _in_words(column: str, names: list[str], subject: str, curve: np.ndarray, heading: Heading) -> str:
    low, high = (heading.show(float(value)) for value in (curve.min(), curve.max()))
    if low == high:
        return f"{column} hardly moves the prediction."
    return (
        f"The {subject} goes from {low} where {column} is {names[int(curve.argmin())]}, to {high} where it is "
        f"{names[int(curve.argmax())]}."
    )


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
