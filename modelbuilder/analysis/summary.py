"""How good a model is, in words and in figures."""

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.views import ViewRequest
from modelbuilder.engine.target import Score
from modelbuilder.presentation.figures import Axis, Cell, Figure, Heading, Series, Table
from modelbuilder.presentation.views import View
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.registry import SCENARIOS

_HEADINGS = ("Measure", "Score", "95% interval", "Guessing", "What it means")
ABOUT_THE_SCORE = ("no-better-than-guessing", "column-leaks-label")


def summary(evaluated: EvaluatedModel, request: ViewRequest) -> View:
    record, model = evaluated.record, evaluated.model
    metric = record.declared_metric()
    scores = {
        name: evaluated.target.evaluate(evaluated.predicted, evaluated.truth, name)
        for name in dict.fromkeys((record.metric, *SCENARIOS[record.scenario].metric_names))
    }
    score = scores[record.metric]
    value, (low, high), baseline = score.value, score.interval, score.baseline
    rule = record.rule_in_words and f", predicting {record.rule_in_words}"
    sentences = [
        f'These are the scores of "{model.name}" in {record.name}{rule}.',
        f"On new data like this, expect a score between {metric.show(low)} and {metric.show(high)} (a 95% interval).",
    ]
    if model.test_score is not None:
        on_test = metric.show(model.test_score)
        sentences.append(f"On the test rows, which played no part in training, it scores {on_test}.")
    sentences += evaluated.remarks()
    sentences.append(
        f"Judged on {record.validation[:1].lower()}{record.validation[1:]}"
        if evaluated.covers_all
        else evaluated.provenance
    )
    bars = [
        Series(kind="bars", x=[value], y=[0], low=[low], high=[high], tips=[f"{model.name}: {metric.show(value)}"]),
        Series(kind="bars", x=[baseline], y=[1], tone="muted", tips=[f"Guessing: {metric.show(baseline)}"]),
    ]
    return View(
        words=score.in_words(metric),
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
            headings=[Heading(title=title) for title in _HEADINGS],
            rows=[_row(record.declared_metric(name), each) for name, each in scores.items()],
        ),
        diagnostics=[finding for finding in record.findings if finding.code in ABOUT_THE_SCORE],
    )


def _row(metric: Metric, score: Score) -> list[Cell]:
    interval = " to ".join(map(metric.show, score.interval))
    return [metric.title, metric.show(score.value), interval, metric.show(score.baseline), metric.explanation]
