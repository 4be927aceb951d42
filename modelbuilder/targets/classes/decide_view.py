"""The Decide view: profit against the number of rows or, until the costs are known, what each threshold does."""

from dataclasses import replace

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.engine.target import Score
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import View, ViewSubject
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.targets.classes.evaluated import EvaluatedClasses
from modelbuilder.targets.classes.money import MoneyDecision, Outcome
from modelbuilder.targets.classes.probabilities import threshold
from modelbuilder.targets.classes.profit import about

CLASSES_SHOWN = 10
CURVE_STEPS = 100
FEWEST_IN_A_STEP = 5  # The report draws the curve too, where a step must not show one row's gain.


def decide(evaluated: EvaluatedClasses, request: ViewRequest) -> View:
    decision, classes, positive = evaluated.target.decision, evaluated.classes, evaluated.record.positive
    if isinstance(decision, MoneyDecision):
        view = _profit(evaluated, decision)
    elif len(classes) == 2:
        view = threshold(evaluated, request)
    else:
        words = "Is one class worth acting on? Choose it, and enter what acting costs and gains."
        view = View(words=words, note=evaluated.provenance, figures=[_class_sizes(evaluated)])
    current = -1 if positive is None else classes.index(positive)
    return view.model_copy(update={"choice": ViewSubject(title="Class of interest", options=classes, current=current)})


def _class_sizes(evaluated: EvaluatedClasses) -> Figure:
    sizes = np.bincount(evaluated.labels)
    codes = [code for code in np.argsort(-sizes, kind="stable")[:CLASSES_SHOWN].tolist() if sizes[code]]
    names = [evaluated.classes[code] for code in codes]
    bars = Series(
        kind="bars",
        x=sizes[codes].tolist(),
        y=list(range(len(codes))),
        tips=[f"{name}: {counted(int(sizes[code]), 'row')}" for name, code in zip(names, codes, strict=True)],
        selections=[RowSelection(title=name, actual=code) for name, code in zip(names, codes, strict=True)],
    )
    axes = Axis(title="Rows", scale="count"), Axis(title="Class", labels=names)
    return Figure(title="The largest classes", x=axes[0], y=axes[1], series=[bars])


def _profit(evaluated: EvaluatedClasses, decision: MoneyDecision) -> View:
    score, rule = evaluated.target.evaluate(evaluated.predicted, evaluated.truth), decision.rule
    name, predicted, truth = shorten(evaluated.classes[decision.positive], 40), evaluated.predicted, evaluated.truth
    unlimited = replace(decision, rule=rule.model_copy(update={"capacity": None}), cut=decision.rule.break_even)
    ways = {"Your rule": decision.outcome(predicted, truth)}
    if decision.cut > decision.rule.break_even:
        ways["With no limit"] = unlimited.outcome(predicted, truth)
    ways["Without the model"] = decision.outcome_without_model(truth)
    if not (ways["Without the model"].acting == 1).all():
        ways["Every row"] = replace(unlimited, cut=-np.inf).outcome(predicted, truth)
    headings = [
        Heading(title="Way"),
        Heading(title="Act on", style="count"),
        Heading(title="Reach", style="count", explanation=f'How many of those are "{name}".'),
        Heading(title="Profit", style="count" if abs(score.value) >= 100 else "number"),
    ]
    return View(
        words=score.headline,
        note=f"{_how_it_decides(evaluated, decision, name)} {evaluated.weighted_provenance}",
        figures=[_curve(evaluated, decision, score)],
        table=Table(title=rule.metric.title, headings=headings, rows=[_row(*way) for way in ways.items()]),
    )


def _how_it_decides(evaluated: EvaluatedClasses, decision: MoneyDecision, name: str) -> str:
    rule = decision.rule
    if cuts := evaluated.record.thresholds():
        when = f"from a probability of {100 * max(cuts.values()):.3g}% up"
    elif decision.cut > decision.rule.break_even:
        when = f"from an expected profit of {about(decision.cut * rule.payoff - rule.cost)} up"
    else:
        when = "if its expected gain covers the cost"
    return f'A row is predicted as "{name}", to be acted on, {when}. That follows from your figures, not from the peak.'


def _row(title: str, outcome: Outcome) -> list[Cell]:
    return [title, outcome.acted[0], outcome.reached[0], outcome.profit[0]]


def _curve(evaluated: EvaluatedClasses, decision: MoneyDecision, score: Score) -> Figure:
    truth, rule = evaluated.truth, decision.rule
    worth = decision.worth(evaluated.predicted, truth.amounts)
    levels, ranks = np.unique(-worth, return_inverse=True)
    weights = truth.shares * (rule.out_of / len(worth))
    each_row = 1.0, truth.labels == decision.positive, decision.profits(truth)
    steps = np.linspace(0, len(worth) - 1, 1 + np.clip(len(worth) // FEWEST_IN_A_STEP, 1, CURVE_STEPS))[1:]
    ends = np.unique(np.sort(ranks)[steps.astype(int)])
    acted, reached, profits = (np.cumsum(np.bincount(ranks, weights * each))[ends].tolist() for each in each_row)
    tips = [
        f"Act on {rows:,.0f}, reach {found:,.0f}: a profit of {about(profit)}"
        for rows, found, profit in zip(acted, reached, profits, strict=True)
    ]
    model = Series(kind="line", name="Best rows first", x=[0, *acted], y=[0, *profits], tips=["Act on none", *tips])
    if evaluated.record.thresholds():  # The worth is then the probability, by which rows can be looked up.
        cuts = [(2.0, "No row"), *((-level, f"From {-level:.1%} up") for level in levels[ends].tolist())]
        selections = [RowSelection(title=title, estimate=(cut, None)) for cut, title in cuts]
        model = model.model_copy(update={"selections": selections})
    own = Series(
        kind="points",
        name="Your rule",
        x=[score.parts["acted"].value],
        y=[score.value],
        low=[score.interval[0]],
        high=[score.interval[1]],
        tone=1,
        size=11,
        tips=[score.headline],
        selections=[RowSelection(title="The rows to act on", predicted=decision.positive)],
    )
    random = Series(kind="line", name="At random", x=[0, acted[-1]], y=[0, profits[-1]], tone="muted", dashed=True)
    return Figure(
        title="Profit against the number of rows acted on",
        x=Axis(title=f"Rows acted on, of {rule.out_of:,}", scale="count", limits=(0, 1.02 * rule.out_of)),
        y=Axis(title="Profit"),
        series=[model, random, own],
    )
