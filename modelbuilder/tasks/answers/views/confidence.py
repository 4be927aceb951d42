"""Whether the answers that the model is surer of are right more often."""

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.tasks.answers.views.evaluated import PARTLY, RIGHT, EvaluatedAnswers

_BANDS = {"90% or more": (0.9, None), "70% to 90%": (0.7, 0.9), "50% to 70%": (0.5, 0.7), "Under 50%": (None, 0.5)}
_FEWEST_TO_TELL = 10
_HEADINGS = [
    Heading(title="Confidence"),
    Heading(title="Answers", style="count"),
    Heading(title="Right", style="percent"),
    Heading(title="Partly right", style="percent"),
    Heading(title="Wrong", style="percent"),
]


def by_confidence(evaluated: EvaluatedAnswers, request: ViewRequest) -> View:
    selections = {
        name: RowSelection(title=f"Confidence: {name.lower()}", confidence=ends) for name, ends in _BANDS.items()
    }
    bands = {name: evaluated.outcomes[at] for name in _BANDS if len(at := evaluated.matching(selections[name]))}
    if not bands:
        return View(words="It gave no answer to any of these questions.", note=evaluated.provenance)
    right, partly = ([float(np.mean(each == outcome)) for each in bands.values()] for outcome in (RIGHT, PARTLY))
    rows: list[list[Cell]] = [
        [name, len(band), own, part, max(1 - own - part, 0)]
        for (name, band), own, part in zip(bands.items(), right, partly, strict=True)
    ]
    chosen = [selections[name] for name in bands]
    tips = [f"{name}: {share:.0%} of {len(bands[name]):,} answers" for name, share in zip(bands, right, strict=True)]
    figure = Figure(
        title="Right answers, by confidence",
        x=Axis(title="Exactly right", scale="percent", limits=(0, 1)),
        y=Axis(title="Confidence", labels=list(bands)),
        series=[Series(kind="bars", x=right, y=list(map(float, range(len(bands)))), tips=tips, selections=chosen)],
    )
    note = f"To get only the surer answers, set a least confidence when you score a file. {evaluated.provenance}"
    table = Table(title="By confidence", headings=_HEADINGS, rows=rows, selections=chosen)
    return View(words=_in_words(evaluated), note=note, figures=[figure], table=table)


def _in_words(evaluated: EvaluatedAnswers) -> str:
    """Compare the surer answers with the rest, at the highest cut that leaves enough of each."""
    right, confidence = evaluated.outcomes[evaluated.answered] == RIGHT, evaluated.confidence[evaluated.answered]
    for cut, _ in list(_BANDS.values())[:-1]:
        sure = confidence >= (cut or 0)
        if min(sure.sum(), (~sure).sum()) >= _FEWEST_TO_TELL:
            return (
                f"It is at least {cut:.0%} sure of {sure.mean():.0%} of its answers. Of those, "
                f"{right[sure].mean():.0%} are exactly right, and of the others {right[~sure].mean():.0%}."
            )
    return f"It is {confidence.mean():.0%} sure on average, and {right.mean():.0%} of its answers are exactly right."
