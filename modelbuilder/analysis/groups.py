"""The scores and errors of each group of rows, for the report. A group is named only if the naming rule allows it."""

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.row_model import EvaluatedRowModel
from modelbuilder.analysis.segments import ROUNDED, can_show, cut_column, is_ordered
from modelbuilder.data.interpreting.column import Column
from modelbuilder.diagnostics.catalogue.reports import GROUPS_PRIVATE, GROUPS_UNAVAILABLE
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.target import Score
from modelbuilder.features.naming import MANY, NamingRule
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.scenarios.metrics import Metric

MOST_GROUPS, MOST_BARS = 60, 12
ROWS_TO_COMPARE = 20  # A smaller group is listed, but is too noisy to be called the best or the worst.
OTHERS, EVERY_ROW = "(all others)", "All rows"


def scores_by_group(evaluated: EvaluatedModel, name: str) -> tuple[str, View]:
    """Return the column's own spelling, and its view. Any column of the data will do, whether an input or not."""
    if not isinstance(evaluated, EvaluatedRowModel):
        raise GROUPS_UNAVAILABLE.error(column=name)
    column = evaluated.dataset().column(name)
    column = next((each for each in evaluated.inputs() if each.name == column.name), column)
    groups = _groups(evaluated, column)
    metric = evaluated.record.declared_metric(evaluated.group_metric)
    every_row = np.arange(len(evaluated.rows))
    listed = [*groups, (EVERY_ROW, every_row)]
    scores = [_score(evaluated, positions, metric) for _, positions in listed]
    solid = [
        (title, score) for (title, rows), score in zip(groups, scores, strict=False) if len(rows) >= ROWS_TO_COMPARE
    ]
    headings = [Heading(title=column.name), Heading(title="Rows", style="count")]
    headings += [Heading(title=metric.title, style="number"), Heading(title="95% interval", style="number")]
    headings += [heading for heading, _ in _further_figures(evaluated, every_row)]
    rows: list[list[Cell]] = [
        [
            title,
            len(positions),
            metric.show(score.value),
            " to ".join(map(metric.show, score.interval)),
            *(cell for _, cell in _further_figures(evaluated, positions)),
        ]
        for (title, positions), score in zip(listed, scores, strict=True)
    ]
    pooled = f"Groups of under {MANY} rows, and values that may not be named, are not listed by themselves. "
    whole = sum(len(positions) for title, positions in groups if title != OTHERS) == len(every_row)
    used = "" if column in evaluated.inputs() else f'"{column.name}" is not an input of the model. '
    return column.name, View(
        words=_verdict(column.name, metric, solid),
        note=used + ROUNDED * is_ordered(column) + pooled * (not whole) + evaluated.weighted_provenance,
        figures=[_bars(column.name, metric, solid, scores[-1])] if len(solid) > 1 else [],
        table=Table(title="Each group", headings=headings, rows=rows),
    )


def _groups(evaluated: EvaluatedRowModel, column: Column) -> list[tuple[str, np.ndarray]]:
    """Return each group's title and its positions among the held-out rows."""
    naming = NamingRule(evaluated.dataset())
    if column.kind in ("id", "text") or not can_show(column, evaluated.rows, naming):
        raise GROUPS_PRIVATE.error(column=column.name)
    cut = cut_column(column, evaluated.rows, naming, MOST_GROUPS)
    large = np.flatnonzero(cut.counts() >= MANY)
    groups = [(cut.names[code], np.flatnonzero(cut.codes == code)) for code in large]
    others = np.flatnonzero(~np.isin(cut.codes, large))
    return [*groups, (OTHERS, others)] if len(others) >= MANY else groups


def _truth(evaluated: EvaluatedModel, positions: np.ndarray) -> Truth:
    return evaluated.target.held.truth(evaluated.held_out.positions[positions])


def _score(evaluated: EvaluatedModel, positions: np.ndarray, metric: Metric) -> Score:
    return evaluated.target.evaluate(evaluated.predicted[positions], _truth(evaluated, positions), metric.name)


def _further_figures(evaluated: EvaluatedRowModel, positions: np.ndarray) -> list[tuple[Heading, Cell]]:
    """Return the run's own metric, which may mean nothing where all labels are the same, and the kinds of error."""
    truth, metric = _truth(evaluated, positions), evaluated.record.declared_metric(evaluated.record.metric)
    figures = evaluated.group_figures(positions, truth.shares)
    if metric.name == evaluated.group_metric or (evaluated.record.money and metric.follows_decision):
        return figures
    score = metric.show(_score(evaluated, positions, metric).value) if np.ptp(truth.labels) else None
    return [(Heading(title=metric.title, style="number"), score), *figures]


def _verdict(column: str, metric: Metric, solid: list[tuple[str, Score]]) -> str:
    if len(solid) < 2:
        return f'"{column}" has fewer than two groups of {ROWS_TO_COMPARE} rows, so they cannot be compared.'
    ranked = sorted(solid, key=lambda group: group[1].value, reverse=metric.higher_is_better)
    (best, top), (worst, bottom) = ranked[0], ranked[-1]
    apart = max(top.interval[0], bottom.interval[0]) > min(top.interval[1], bottom.interval[1])
    return (
        f'{metric.title} is worst where "{column}" is {worst} ({metric.show(bottom.value)}), and best where it is '
        f"{best} ({metric.show(top.value)}). Their 95% intervals {'do not overlap' if apart else 'overlap'}."
    )


def _bars(column: str, metric: Metric, groups: list[tuple[str, Score]], overall: Score) -> Figure:
    cut = f" (the first {MOST_BARS} groups)" * (len(groups) > MOST_BARS)
    groups = groups[:MOST_BARS]
    low, high = ([score.interval[end] for _, score in groups] for end in (0, 1))
    bars = Series(kind="bars", x=[score.value for _, score in groups], y=list(range(len(groups))), low=low, high=high)
    line = Series(kind="line", x=[overall.value] * 2, y=[-0.5, len(groups) - 0.5], tone=1, dashed=True, name=EVERY_ROW)
    return Figure(
        title=f"{metric.title}, with 95% intervals{cut}",
        x=Axis(title=metric.title, scale="percent" if metric.percent else "plain"),
        y=Axis(title=column, labels=[title for title, _ in groups]),
        series=[bars, line],
    )
