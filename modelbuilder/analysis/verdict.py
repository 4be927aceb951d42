"""How good a model is, in words and in figures."""

import numpy as np

from modelbuilder.analysis.evidence import Evidence
from modelbuilder.engine.scores import interval, score
from modelbuilder.scenarios import SCENARIOS
from modelbuilder.scenarios.figures import Axis, Cell, Figure, Heading, Series, Table
from modelbuilder.scenarios.metrics import METRICS
from modelbuilder.scenarios.views import View

CLASS_COUNTING = ("accuracy", "macro-f1")  # The metrics that a threshold changes.
ABOUT_THE_SCORE = ("no-better-than-guessing", "column-leaks-label")


def as_decided(metric: str, probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    """What to score, so that the metric counts the classes that the user will really get."""
    if threshold is None or metric not in CLASS_COUNTING:
        return probabilities
    return np.eye(2)[(probabilities[:, 1].astype(np.float64) >= threshold).astype(np.int64)]


def summary(evidence: Evidence) -> View:
    record, model, target = evidence.record, evidence.model, evidence.target
    metric = METRICS[record.metric]
    rows: list[list[Cell]] = []
    results = {}
    for name in dict.fromkeys((record.metric, *SCENARIOS[record.scenario].metrics)):
        judged = name, target, as_decided(name, evidence.predicted, record.threshold), evidence.weights
        value, (low, high) = score(*judged), interval(*judged)
        baseline = score(name, target, evidence.guessed, evidence.weights)
        results[name], show = (value, low, high, baseline), METRICS[name].show
        rows.append(
            [
                METRICS[name].title,
                show(value),
                f"{show(low)} to {show(high)}",
                show(baseline),
                METRICS[name].explanation,
            ]
        )
    value, low, high, baseline = results[record.metric]
    sentences = [
        f"On new data like this, expect a score between {metric.show(low)} and {metric.show(high)} (a 95% interval)."
    ]
    if record.threshold is not None:
        sentences.append(f"This is with your threshold of {record.threshold:.0%}.")
    if model.test_score is not None:
        sentences.append(
            f"On the test rows, which played no part in training, it scores {metric.show(model.test_score)}."
        )
    held = evidence.held_out
    if held.lower is not None and held.upper is not None:
        covered = np.mean((held.lower <= target) & (target <= held.upper))
        sentences.append(f"Each prediction comes with a 90% range, which held the truth for {covered:.0%} of the rows.")
    sentences.append(
        f"Judged on {record.validation[:1].lower()}{record.validation[1:]}"
        if evidence.covers_all
        else evidence.provenance
    )
    bars = [
        Series(kind="bars", x=[value], y=[0], low=[low], high=[high], tips=[f"{model.name}: {metric.show(value)}"]),
        Series(kind="bars", x=[baseline], y=[1], tone="muted", tips=[f"Guessing: {metric.show(baseline)}"]),
    ]
    return View(
        words=metric.in_words(value, baseline),
        note=" ".join(sentences),
        figures=[
            Figure(
                title=f"Against guessing ({'higher' if metric.higher_is_better else 'lower'} is better)",
                x=Axis(title=metric.title, scale="percent" if metric.percent else "plain"),
                y=Axis(title="Model", labels=["This model", "Guessing"]),
                series=bars,
            )
        ],
        table=Table(
            title="All scores",
            headings=[
                Heading(title=each) for each in ("Measure", "Score", "95% interval", "Guessing", "What it means")
            ],
            rows=rows,
        ),
        diagnostics=[finding for finding in record.findings if finding.code in ABOUT_THE_SCORE],
    )
