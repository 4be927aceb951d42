"""The view of how many rows can go through alone, how often they are right, and what is left for people."""

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.project.review import USUAL_RULE, Automation, ReviewRule, percent
from modelbuilder.targets.classes.evaluated import EvaluatedClasses
from modelbuilder.targets.classes.promise import CutEvidence
from modelbuilder.targets.classes.review import Triage, review_findings

_HEADINGS = [
    Heading(title="Predicted as"),
    Heading(title="Automatic", style="percent", explanation="The share of these rows that go through alone."),
    Heading(title="Right", style="percent", explanation="How often the automatic ones are right."),
    Heading(title="To review", style="count", explanation="How many of these rows a person has to look at."),
    Heading(title="Missed", style="count", explanation="Rows of this class that go through alone as another class."),
]


def workload(evaluated: EvaluatedClasses, request: ViewRequest) -> View:
    """Show the run's rule or, until it has one, what the usual rule would give."""
    record, rule = evaluated.record, evaluated.record.review or USUAL_RULE
    triage = Triage(record, rule, evaluated.predicted, evaluated.decided)
    automation = evaluated.model.automation or triage.fit(evaluated.truth)
    notes = [automation.rule_in_words(rule)]
    if automation.accuracy is not None:
        notes.append(
            f"Here {automation.accuracy:.1%} of those were right. The promise is lower, so that it holds for new rows "
            "like these 19 times in 20. It is for all classes together."
        )
    return View(
        words=automation.outcome_in_words(rule) if record.review else _offer(rule, automation),
        note=" ".join(filter(None, [*notes, evaluated.weighted_provenance])),
        figures=[_curve(triage.evidence(evaluated.truth), rule, automation)],
        table=None if automation.accuracy is None else _by_class(evaluated, triage.automatic(automation)),
        reviewable=evaluated.classes,
        diagnostics=list(review_findings(record)),
    )


def _offer(rule: ReviewRule, automation: Automation) -> str:
    if automation.cut is not None:
        return f"With {rule.in_words}, {automation.shown_share.lower()} of rows could go through alone."
    best = f" The most is {percent(automation.within_reach)}." if automation.within_reach else ""
    return f"No rows could be promised {rule.in_words}.{best}"


def _curve(evidence: CutEvidence, rule: ReviewRule, automation: Automation) -> Figure:
    some = evidence.shares > 0
    cuts, shares, accuracy = (each[some].tolist() for each in (evidence.cuts, evidence.shares, evidence.accuracy))
    tips = [
        f"From a confidence of {percent(cut)}: {share:.0%} of rows, right {right:.1%} of the time"
        for cut, share, right in zip(cuts, shares, accuracy, strict=True)
    ]
    selections = [RowSelection(title=f"Confidence from {percent(cut)} up", confidence=(cut, None)) for cut in cuts]
    series = [Series(kind="line", name="This model", x=shares, y=accuracy, tips=tips, selections=selections)]
    if level := rule.target_accuracy or automation.promised:
        name = "Target" if rule.target_accuracy else "Promise"
        series.append(Series(kind="line", name=name, x=[0, 1], y=[level, level], tone="muted", dashed=True))
    if automation.accuracy is not None:
        point = {"x": [automation.share], "y": [automation.accuracy], "tips": [automation.rule_in_words(rule)]}
        series.append(Series.model_validate({"kind": "points", "name": "The cut", "tone": 1, "size": 12, **point}))
    lowest = min([*accuracy, level or 1, 0.98])
    margin = (1 - lowest) / 20
    return Figure(
        title="The more go through, the more are wrong",
        x=Axis(title="Rows that go through alone", scale="percent", limits=(-0.02, 1.02)),
        y=Axis(title="Right among those", scale="percent", limits=(lowest - margin, 1 + margin)),
        series=series,
    )


def _by_class(evaluated: EvaluatedClasses, automatic: np.ndarray) -> Table:
    """List each class by the rows that are predicted as it, since that is all a reviewer's queue can go by."""
    classes, decided, right = evaluated.classes, evaluated.decided, evaluated.decided == evaluated.labels

    def weight(codes: np.ndarray, among: np.ndarray) -> list[float]:
        return np.bincount(codes, evaluated.truth.shares * among, len(classes)).tolist()

    alone, reviewed = weight(decided, automatic), weight(decided, ~automatic)
    correct, missed = weight(decided, automatic & right), weight(evaluated.labels, automatic & ~right)
    order = sorted(range(len(classes)), key=lambda code: -reviewed[code])

    def cells(code: int) -> list[Cell]:
        rows = alone[code] + reviewed[code]
        shares = alone[code] / rows if rows else None, correct[code] / alone[code] if alone[code] else None
        return [classes[code], *shares, round(reviewed[code]), round(missed[code])]

    return Table(
        title="Each class, the most work first",
        headings=_HEADINGS,
        rows=[cells(code) for code in order],
        selections=[RowSelection(title=f'Predicted as "{classes[code]}"', predicted=code) for code in order],
    )
