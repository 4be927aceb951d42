"""How the predictions compare with the labels."""

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, Matrix, RowSelection, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.presentation.wording import counted
from modelbuilder.tasks.similarity.predictor.scale import MATCH_FROM
from modelbuilder.tasks.similarity.views.evaluated import EvaluatedPairs

_LEAST_PROBABILITIES = (0.1, 0.3, 0.5, 0.7, 0.9)
_PAIRS = Heading(title="Pairs", style="count")
_BY_LABEL = [Heading(title="Label"), _PAIRS, Heading(title="Usual prediction"), Heading(title="Eight in ten")]
_BY_PROBABILITY = [
    Heading(title="At least"),
    _PAIRS,
    Heading(title="Of them, matches", style="percent"),
    Heading(title="Of all matches", style="percent"),
]


def agreement(evaluated: EvaluatedPairs, request: ViewRequest) -> View:
    return _of_matches(evaluated) if evaluated.scale.match else _of_grades(evaluated)


def _of_grades(evaluated: EvaluatedPairs) -> View:
    scale, (names, places), show = evaluated.scale, evaluated.bands, evaluated.show
    bands = {place: places == place for place in np.unique(places)[::-1].tolist()}
    spreads = np.array([np.quantile(evaluated.predicted[rows], [0.1, 0.5, 0.9]) for rows in bands.values()])
    low, middle, high = np.sort(scale.score(spreads)).T.tolist()
    selections = [RowSelection(title=f"Pairs labelled {names[place]}", actual=place) for place in bands]
    rows: list[list[Cell]] = [
        [names[place], int(own.sum()), show(usual), f"{show(least)} to {show(most)}"]
        for (place, own), (least, usual, most) in zip(bands.items(), spreads, strict=True)
    ]
    tips = [f"Labelled {row[0]}: usually predicted as {row[2]}" for row in rows]
    down, labels = [float(at) for at in range(len(bands))], Axis(title="Label", labels=[names[at] for at in bands])
    bars = Series(kind="bars", x=middle, y=down, low=low, high=high, tips=tips, selections=selections)
    half, most = (evaluated.show_amount(scale.span * each) for each in np.quantile(evaluated.misses, [0.5, 0.9]))
    return View(
        words=f"On a scale from {scale.unlike:g} to {scale.alike:g}, half of the predictions are within {half} of the "
        f"label, and nine in ten are within {most}.",
        note=f"Each whisker spans eight in ten of the predictions, which lean to the middle. {evaluated.provenance}",
        figures=[
            Figure(title="The usual prediction for each label", x=Axis(title="Predicted"), y=labels, series=[bars])
        ],
        table=Table(title="By the label", headings=_BY_LABEL, rows=rows, selections=selections),
    )


def _of_matches(evaluated: EvaluatedPairs) -> View:
    (names, actual), predicted = evaluated.bands, evaluated.predicted
    counts = np.bincount(2 * actual + (predicted >= MATCH_FROM), minlength=4).reshape(2, 2)
    (_, false_alarms), (_, found) = counts.tolist()
    cells = [(row, column, int(counts[row, column])) for row, column in np.argwhere(counts).tolist()]
    matrix = Matrix(names=names, classes=[0, 1], totals=counts.sum(axis=1).tolist(), cells=cells)
    called = {least: actual[predicted >= least] for least in _LEAST_PROBABILITIES}
    rows: list[list[Cell]] = [
        [f"{least:.0%}", len(own), float(own.mean()) if len(own) else None, float(own.sum() / max(actual.sum(), 1))]
        for least, own in called.items()
    ]
    selections = [RowSelection(title=f"At least {least:.0%} likely", estimate=(least, None)) for least in called]
    notes = "For fewer false matches, ask for a higher probability.", *evaluated.remarks(), evaluated.provenance
    across, down = (Axis(title=title, labels=names) for title in ("Predicted", "Actual"))
    return View(
        words=f"The model finds {found:,} of the {counted(int(actual.sum()), 'match', 'matches')}, and wrongly calls "
        f"{counted(false_alarms, 'other pair')} a match.",
        note=" ".join(notes),
        figures=[Figure(title="Right and wrong", x=across, y=down, matrix=matrix)],
        table=Table(title="By the least probability", headings=_BY_PROBABILITY, rows=rows, selections=selections),
    )
