"""What the front ends need to know of a label that is a class."""

from functools import partial

from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.views import ViewKind

_share = partial(Metric, higher_is_better=True, percent=True, limits=(0.0, 1.0), is_share=True)

_HERE = __package__
TARGET, EVALUATED = f"{_HERE}.target:ClassesTarget", f"{_HERE}.evaluated:EvaluatedClasses"
METRICS = (
    _share(
        "accuracy",
        "Accuracy",
        "The share of rows that get the right class.",
        "Right {score} of the time; always guessing the commonest class is right {baseline} of the time.",
        follows_decision=True,
    ),
    Metric(
        "log-loss",
        "Log loss",
        "How good the probabilities are: being sure and wrong costs most. Lower is better, 0 is perfect.",
        "Its probabilities score a log loss of {score}; guessing from class sizes scores {baseline} (lower is better).",
    ),
    _share(
        "macro-f1",
        "Balanced F1",
        "How well each class is found without false alarms, with small classes counting as much as large ones.",
        "Scores {score} with all classes counting equally; guessing the commonest class scores {baseline}.",
        follows_decision=True,
    ),
    _share(
        "auc",
        "Ranking (AUC)",
        "How often a row of a class is ranked above a row that is not of it: 100% is perfect, 50% is guessing.",
        "Ranks a pair of rows the right way round {score} of the time; guessing manages {baseline}.",
    ),
)
VIEWS = (
    ViewKind("confusion", "Mix-ups", f"{_HERE}.confusion:confusion"),
    ViewKind("per-class", "Each class", f"{_HERE}.confusion:per_class"),
    ViewKind(
        "threshold",
        "Threshold",
        f"{_HERE}.probabilities:threshold",
        sets_threshold=True,
        applies=lambda run: run.threshold_class is not None,
    ),
    ViewKind("calibration", "Confidence", f"{_HERE}.probabilities:calibration"),
    ViewKind(
        "mislabelled",
        "Doubtful labels",
        f"{_HERE}.probabilities:mislabelled",
        listed_rows=f"{_HERE}.probabilities:mislabelled_positions",
        clickable=False,
    ),
)
