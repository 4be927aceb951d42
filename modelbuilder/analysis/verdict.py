"""How good a model is, in words and in figures."""

from typing import Any

import numpy as np

from modelbuilder.analysis.evidence import Evidence
from modelbuilder.engine.evaluation import Score, evaluate
from modelbuilder.engine.labelled import Judgement
from modelbuilder.scenarios import SCENARIOS
from modelbuilder.scenarios.figures import Axis, Cell, Figure, Heading, Series, Table
from modelbuilder.scenarios.metrics import METRICS, Metric
from modelbuilder.scenarios.views import View
from modelbuilder.scenarios.wording import show_number

FEWEST_ROWS_FOR_COVERAGE = 20
ABOUT_THE_SCORE = ("no-better-than-guessing", "column-leaks-label")


def summary(evidence: Evidence) -> View:
    record, model = evidence.record, evidence.model
    metric = METRICS[record.metric]
    scores = {
        name: evaluate(name, evidence.predicted, evidence.truth, evidence.decision)
        for name in dict.fromkeys((record.metric, *SCENARIOS[record.scenario].metrics))
    }
    score = scores[record.metric]
    value, (low, high), baseline = score.value, score.interval, score.baseline
    rule = record.rule_in_words and f", predicting {record.rule_in_words}"
    sentences = [
        f'These are the scores of "{model.name}" in {record.name}{rule}.',
        f"On new data like this, expect a score between {metric.show(low)} and {metric.show(high)} (a 95% interval).",
    ]
    if model.test_score is not None:
        sentences.append(
            f"On the test rows, which played no part in training, it scores {metric.show(model.test_score)}."
        )
    if not evidence.classes:
        sentences.append(f"Half of the predictions are within {show_number(np.median(np.abs(evidence.errors)))}.")
        sentences.append(_ranges_in_words(evidence))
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
            rows=[_row(METRICS[name], each) for name, each in scores.items()],
        ),
        diagnostics=[finding for finding in record.findings if finding.code in ABOUT_THE_SCORE],
    )


def _row(metric: Metric, score: Score) -> list[Cell]:
    interval = " to ".join(map(metric.show, score.interval))
    return [metric.title, metric.show(score.value), interval, metric.show(score.baseline), metric.explanation]


def _ranges_in_words(evidence: Evidence) -> str:
    start = "Each prediction comes with a 90% range"
    if evidence.model.test_coverage is not None:
        return f"{start}, which held the truth for {evidence.model.test_coverage:.0%} of the test rows."
    with evidence.stored() as stored:
        covered = stored.coverage(evidence.model.id)
    if len(covered) < FEWEST_ROWS_FOR_COVERAGE:
        return f"{start}, which there were too few rows to check."
    return f"{start}. Set by some rows, it held the truth for {covered.mean():.0%} of {len(covered):,} others."


def on_labelled_rows(evidence: Evidence, judged: Judgement) -> dict[str, Any]:
    """Describe the score on a scored file's own labels, beside the run's."""
    record, score, rows = evidence.record, judged.score, len(judged.predicted)
    metric = METRICS[record.metric]
    which = f"its {rows:,}" if rows == judged.rows else f"a sample of {rows:,} of its {judged.rows:,}"
    rule = record.rule_in_words and f", predicting {record.rule_in_words}"
    sentences = [
        f"{metric.title} on {which} labelled rows: {metric.show(score.value)} "
        f"({' to '.join(map(metric.show, score.interval))}).",
        f"In the validation of {record.name} it was {metric.show(evidence.model.score)}{rule}.",
    ]
    if (weight := record.settings.training.weight_column) and not judged.weighted:
        sentences.append(f'There rows counted by their weight in "{weight}", which this file lacks.')
    if judged.coverage is not None:
        sentences.append(f"The 90% ranges hold {judged.coverage:.0%} of these labels.")
    facts = {"metric": metric.name, "score": score.value, "interval": list(score.interval), "rows": rows}
    return facts | {"baseline": score.baseline, "run": record.id, "words": " ".join(sentences)}
