"""Declares sentence similarity."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from modelbuilder.scenarios import GROUP, Role, Scenario
from modelbuilder.scenarios.commands import Command
from modelbuilder.scenarios.description import Description
from modelbuilder.scenarios.exports import PYTHON, SERVICE
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.use_tabs import SCORE_FILE, TRY_IT, UseTab
from modelbuilder.scenarios.views import ViewKind
from modelbuilder.targets.classes import declaration as classes
from modelbuilder.targets.number import declaration as number
from modelbuilder.tasks.texts.declaration import FAIR_ROWS, LACKS

_HERE = __package__
_VIEWS = f"{_HERE}.views"
_SHARED = {metric.name: metric for metric in (*number.METRICS, *classes.METRICS)}
_ON_A_SCALE = " With scores, a match is a pair in the upper half of the scale."
_MATCH = Command(
    "match",
    "list each row's best matches in another table, or the likely duplicates in one",
    tables=(
        Option("data", "DATA", "the rows to find matches for", required=True),
        Option("against", "DATA", "the table to find them in (default: the likely duplicates within the data)"),
    ),
    options=(
        Option("top", "N", "how many matches to list for each row (default: 3)", int, minimum=1, maximum=1000),
        Option(
            "min_score", "S", "only matches with this prediction or a better one; for yes or no, a probability", float
        ),
        Option("column", "COLUMN", "the data's column of texts (default: suggested)"),
        Option("against_column", "COLUMN", "the other table's (default: suggested)"),
    ),
    in_exports="A row with a blank text gets no prediction. To find each row's best matches in another table, run "
    "`python match.py DATA.csv OUT.csv --against OTHER.csv`, or call `load().match(rows, against=other_rows, top=3)`. "
    "Without the other table, they list the likely duplicates.",
    beside_predict=True,
)


def _reworded(name: str, explanation: str, verdict: str) -> Metric:
    return replace(_SHARED[name], explanation=explanation, verdict=verdict)


def _described(details: Mapping[str, Any]) -> Description:
    fields = {name: details[name] for name in ("scale", "sampled")}
    return Description(fields, [("Scale", details["words"][0].upper() + details["words"][1:])])


METRICS = (
    Metric(
        "spearman",
        "Agreement in order",
        "How well it orders pairs from least to most alike, as the labels do (Spearman): 1 is perfect, 0 is guessing. "
        "With yes or no, it stays below 0.87.",
        "Orders the pairs with an agreement of {score}, where 1 is perfect; guessing scores {baseline}.",
        higher_is_better=True,
        limits=(-1.0, 1.0),
    ),
    _reworded(
        "mae",
        "How far a prediction is from the label on average. With yes or no, how far the probability is from 1 or 0.",
        "Off by {score} on average; guessing the average is off by {baseline}.",
    ),
    _reworded(
        "f1",
        "How well matches are found without false alarms." + _ON_A_SCALE,
        "Scores {score} at finding matches without false alarms; calling every pair a match scores {baseline}.",
    ),
    _reworded(
        "accuracy",
        "The share of pairs that are rightly called a match or not." + _ON_A_SCALE,
        "Right about {score} of the pairs; always giving the same answer is right about {baseline}.",
    ),
    _reworded(
        "auc",
        "How often a match is ranked above a pair that is none: 100% is perfect, 50% is guessing." + _ON_A_SCALE,
        "Ranks a match above a pair that is none {score} of the time; guessing manages {baseline}.",
    ),
)
SENTENCE_SIMILARITY = Scenario(
    name="sentence-similarity",
    title="Compare two texts",
    question="How alike are {text}?",
    summary="Duplicate questions, names or products: score pairs, and find each row's matches.",
    icon="mdi6.approximately-equal-box",
    task=f"{_HERE}.task:SimilarityTask",
    target=f"{_HERE}.target:LikenessTarget",
    evaluated=f"{_VIEWS}.evaluated:EvaluatedPairs",
    roles=(
        Role("text", "The two texts", "one of the two columns to compare", suggested=True, repeats=True),
        Role("label", "How alike they are", "a score, or yes or no", suggested=True, dispensable=True),
        GROUP,
    ),
    text_columns=2,
    hint=f"{_HERE}.suggesting:hint",
    sketch=f"{_VIEWS}.sketch:sketch",
    trainers={"overlap": f"{_HERE}.trainers.specs:OVERLAP", "pair-encoder": f"{_HERE}.trainers.specs:ENCODER"},
    metrics=METRICS,
    views=(
        ViewKind("agreement", "Predicted vs actual", f"{_VIEWS}.agreement:agreement"),
        ViewKind(
            "worst-pairs",
            "Worst pairs",
            f"{_VIEWS}.worst:worst_pairs",
            listed_rows=f"{_VIEWS}.worst:worst_listed",
            clickable=False,
        ),
    ),
    default_seconds=120,
    try_it=f"{_VIEWS}.try_it",
    command=_MATCH,
    use_tabs=(TRY_IT, SCORE_FILE, UseTab("Find matches", "modelbuilder.gui.pages.use.matches:MatchesTab", "data")),
    use_purpose="Try the model on two texts, score a file of pairs, or find each row's best matches.",
    fair_rows=FAIR_ROWS,
    describe_data=lambda data: _described(data.details),
    describe_run=lambda run: _described(run.details),
    lacks=tuple(name for name in LACKS if name != "ignore"),
    export_formats=(PYTHON, SERVICE),
    export_privacy="An export comes with a model card. It holds none of your texts, and names only words that many of "
    "them share. There is no ONNX form, since the words and numbers of a pair are compared outside of any graph.",
)
SCENARIOS = (SENTENCE_SIMILARITY,)
