"""How well a model does on each of its labels."""

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.tasks.multilabel.target import LabelScore
from modelbuilder.tasks.multilabel.views.evaluated import FEW_ROWS, EvaluatedLabelSets

_BARS = 8
_HEADINGS = [
    Heading(title="Label"),
    Heading(title="Rows", style="count", explanation="The held-out rows that have the label."),
    Heading(title="Recall", style="percent", explanation="The share of the label's rows that are found."),
    Heading(title="Precision", style="percent", explanation="How often giving this label is right."),
    Heading(title="F1", style="percent", explanation="Recall and precision in one figure."),
    Heading(title="Threshold", style="percent", explanation="The label is given from this probability up."),
]


def each_label(evaluated: EvaluatedLabelSets, request: ViewRequest) -> View:
    scores, given = evaluated.target.each_label(evaluated.predicted, evaluated.truth), evaluated.given.sum(axis=0)
    order = sorted(range(len(scores)), key=lambda code: -scores[code].rows)
    rows: list[list[Cell]] = [
        [
            each.name,
            each.rows,
            each.recall.value if each.rows else None,
            each.precision.value if given[code] else None,
            each.f1.value if each.rows else None,
            each.threshold,
        ]
        for code, each in ((code, scores[code]) for code in order)
    ]
    lacking = int(np.count_nonzero(evaluated.lacking))
    unlisted = f" Labels too rare to learn, in {counted(lacking, 'row')}, count as missed in the overall score."
    return View(
        words=_in_words([scores[code] for code in order]),
        note=evaluated.weighted_provenance + unlisted * bool(lacking),
        figures=[_figure({code: scores[code] for code in order[:_BARS]}, len(order))],
        table=Table(
            title="All labels",
            headings=_HEADINGS,
            rows=rows,
            selections=[_having(code, scores[code]) for code in order],
        ),
    )


def _in_words(scores: list[LabelScore]) -> str:
    """The best and the hardest are chosen among the labels that have enough rows to tell."""
    judged = [each for each in scores if each.rows >= FEW_ROWS] or [each for each in scores if each.rows] or scores
    best, hardest = (pick(judged, key=lambda each: each.f1.value) for pick in (max, min))
    name, found, right = shorten(hardest.name, 40), hardest.recall.value, hardest.precision.value
    if hardest.f1.value == 1:
        words = f"It makes no mistake about {'any label' if len(judged) == len(scores) else 'the main labels'}."
    else:
        words = f'It does best on "{shorten(best.name, 40)}". ' if best.f1.value > hardest.f1.value else ""
        outcome = f"finds {found:.0%} of those rows, and is right {right:.0%} of the times it gives it"
        words += f'The hardest label is "{name}": it {outcome if found else "finds none of those rows"}.'
    missed = sum(bool(each.rows) and not each.recall.value for each in scores)
    return words + f" It never finds {missed:,} of the {len(scores):,} labels." * (missed > (not found))


def _having(code: int, score: LabelScore) -> RowSelection:
    return RowSelection(title=f'Rows that have "{score.name}", missed ones first', actual=code)


def _figure(scores: dict[int, LabelScore], labels: int) -> Figure:
    found = Series(
        kind="bars",
        name="Found (recall)",
        x=[each.recall.value for each in scores.values()],
        y=[place - 0.19 for place in range(len(scores))],
        size=0.36,
        tips=[f'It finds {each.recall.value:.0%} of the {each.rows:,} "{each.name}" rows' for each in scores.values()],
        selections=[_having(*each) for each in scores.items()],
    )
    right = Series(
        kind="bars",
        name="Right when given (precision)",
        tone=1,
        x=[each.precision.value for each in scores.values()],
        y=[place + 0.19 for place in range(len(scores))],
        size=0.36,
        tips=[f'Giving "{each.name}" is right {each.precision.value:.0%} of the time' for each in scores.values()],
        selections=[
            RowSelection(title=f'Rows that are given "{each.name}", false alarms first', predicted=code)
            for code, each in scores.items()
        ],
    )
    return Figure(
        title="Each label, commonest first" if len(scores) == labels else f"The {len(scores)} commonest labels",
        x=Axis(title="Share of rows", scale="percent", limits=(0, 1)),
        y=Axis(title="Label", labels=[each.name for each in scores.values()]),
        series=[found, right],
    )
