"""How many answers were right, partly right and wrong."""

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.tasks.answers.views.evaluated import (
    MISSED,
    NEEDLESS,
    OUTCOMES,
    PARTLY,
    RIGHT,
    RIGHTLY_NONE,
    WRONG,
    EvaluatedAnswers,
)

_MEANINGS = {
    RIGHT: "Just the words of a true answer.",
    RIGHTLY_NONE: "The passage has no answer, and it said so.",
    PARTLY: "Some of the right words, with too many or too few around them.",
    WRONG: "None of the right words.",
    MISSED: "The passage has an answer, but it gave none.",
    NEEDLESS: "The passage has no answer, but it gave one.",
}
_TONES = {RIGHT: 0, RIGHTLY_NONE: 0, PARTLY: 4}
_HEADINGS = [
    Heading(title="Outcome"),
    Heading(title="Questions", style="count"),
    Heading(title="Share", style="percent"),
    Heading(title="What it means"),
]


def right_and_wrong(evaluated: EvaluatedAnswers, request: ViewRequest) -> View:
    counts = np.bincount(evaluated.outcomes, minlength=len(OUTCOMES)).tolist()
    shares = [count / sum(counts) for count in counts]
    shown = [each for each in range(len(OUTCOMES)) if counts[each] or each in (RIGHT, PARTLY, WRONG)]
    selections = [RowSelection(title=OUTCOMES[each], actual=each) for each in shown]
    right, wrong = shares[RIGHT] + shares[RIGHTLY_NONE], shares[WRONG] + shares[MISSED] + shares[NEEDLESS]
    words = f"It gets {right:.0%} of the questions right, {shares[PARTLY]:.0%} partly right and {wrong:.0%} wrong."
    if without := counts[RIGHTLY_NONE] + counts[NEEDLESS]:
        words += f" Where the passage has no answer, it says so {counts[RIGHTLY_NONE] / without:.0%} of the time."
    bars = [
        Series(
            kind="bars",
            x=[shares[each]],
            y=[place],
            tone=_TONES.get(each, 1),
            tips=[f"{OUTCOMES[each]}: {counts[each]:,} ({shares[each]:.0%})"],
            selections=[selections[place]],
        )
        for place, each in enumerate(shown)
        if counts[each]
    ]
    figure = Figure(
        title="How its answers turned out",
        x=Axis(title="Share of the questions", scale="percent"),
        y=Axis(title="Outcome", labels=[OUTCOMES[each] for each in shown]),
        series=bars,
    )
    rows: list[list[Cell]] = [[OUTCOMES[each], counts[each], shares[each], _MEANINGS[each]] for each in shown]
    table = Table(title="Each outcome", headings=_HEADINGS, rows=rows, selections=selections)
    return View(words=words, note=evaluated.provenance, figures=[figure], table=table)
