"""The view of how many rows can go through alone, how often they are right, and what is left for people."""

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.engine.held_out import Truth
from modelbuilder.presentation.figures import Axis, Figure, RowSelection, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.project.review import USUAL_RULE, Automation, ReviewRule, percent, workload_table
from modelbuilder.targets.classes.evaluated import EvaluatedClasses
from modelbuilder.targets.classes.promise import CutEvidence
from modelbuilder.targets.classes.review import Triage


def workload(evaluated: EvaluatedClasses, request: ViewRequest) -> View:
    """Show the run's rule or, until it has one, what the usual rule would give."""
    record, rule = evaluated.record, evaluated.record.review or USUAL_RULE
    triage = Triage(record, rule, evaluated.predicted, evaluated.decided)
    automation = evaluated.model.automation or triage.fit(evaluated.truth)
    notes = [automation.rule_in_words(rule) if record.review else "No row is marked until you tick the box."]
    if automation.accuracy is not None:
        notes.append(f"Here {automation.accuracy:.1%} of those were right: the promise leaves a margin for chance.")
        notes.append("It is for all classes together, and for new rows like these.")
    return View(
        words=automation.outcome_in_words(rule) if record.review else _offer(rule, automation),
        note=" ".join(filter(None, [*notes, evaluated.weighted_provenance])),
        figures=[_curve(triage.evidence(evaluated.truth), rule, automation)],
        table=None if automation.accuracy is None else _by_class(triage, automation, evaluated.truth),
        reviewable=evaluated.classes,
        diagnostics=list(triage.findings(automation, evaluated.truth)) if record.review else [],
    )


def _offer(rule: ReviewRule, automation: Automation) -> str:
    if automation.cut is not None:
        return f"With {rule.in_words}, {automation.shown_share.lower()} of rows could go through alone."
    best = f" The most is {percent(automation.within_reach)}." if automation.within_reach else ""
    return f"{rule.in_words.capitalize()} could not be promised.{best}"


def _curve(evidence: CutEvidence, rule: ReviewRule, automation: Automation) -> Figure:
    some = evidence.shares > 0
    cuts, shares, accuracy = (each[some].tolist() for each in (evidence.cuts, evidence.shares, evidence.accuracy))
    tips = [
        f"From a confidence of {percent(cut)}: {share:.0%} of rows, right {right:.1%} of the time"
        for cut, share, right in zip(cuts, shares, accuracy, strict=True)
    ]
    selections = [RowSelection(title=f"Confidence from {percent(cut)} up", confidence=(cut, None)) for cut in cuts]
    # A selection cannot leave out the classes that are always reviewed.
    behind = None if rule.always_review else selections
    series = [Series(kind="line", name="This model", x=shares, y=accuracy, tips=tips, selections=behind)]
    if level := rule.target_accuracy or automation.promised:
        name = "Target" if rule.target_accuracy else "Promise"
        series.append(Series(kind="line", name=name, x=[0, 1], y=[level, level], tone="muted", dashed=True))
    if automation.accuracy is not None:
        point = {"x": [automation.share], "y": [automation.accuracy], "tips": [automation.rule_in_words(rule)]}
        series.append(Series.model_validate({"kind": "points", "name": "The cut", "tone": 1, "size": 12, **point}))
    lowest = min([*accuracy, level or 1, 0.98])
    margin = (1 - lowest) / 20
    return Figure(
        title="From the surest rows to all rows",
        x=Axis(title="Rows that go through alone", scale="percent", limits=(-0.02, 1.02)),
        y=Axis(title="Right among those", scale="percent", limits=(lowest - margin, 1 + margin)),
        series=series,
    )


def _by_class(triage: Triage, automation: Automation, truth: Truth) -> Table:
    listed, codes = triage.workload(automation, truth), {name: code for code, name in enumerate(triage.classes)}
    selections = [RowSelection(title=f'Predicted as "{each.name}"', predicted=codes[each.name]) for each in listed]
    return workload_table(listed).model_copy(update={"selections": selections})
