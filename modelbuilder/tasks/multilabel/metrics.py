"""Declares how a model that gives each row several labels is scored."""

from functools import partial

from modelbuilder.scenarios.metrics import Metric

_share = partial(Metric, higher_is_better=True, percent=True, limits=(0.0, 1.0), is_share=True, follows_decision=True)

TARGET = f"{__package__}.target:LabelSetTarget"
METRICS = (
    _share(
        "micro-f1",
        "Finding labels (F1)",
        "How well the labels are found without false alarms. Common labels count for more than rare ones.",
        "Scores {score} at finding labels without false alarms; always giving the commonest ones scores {baseline}.",
    ),
    _share(
        "macro-f1",
        "Balanced F1",
        "How well each label is found without false alarms, with rare labels counting as much as common ones.",
        "Scores {score} with all labels counting equally; giving every row the same labels scores {baseline}.",
    ),
    _share(
        "exact-match",
        "All labels right",
        "The share of rows that get all of their labels, and no others.",
        "Gets all of a row's labels right {score} of the time; giving every row the same labels manages {baseline}.",
    ),
    Metric(
        "log-loss",
        "Log loss",
        "How good the probabilities are: being sure and wrong costs most. Lower is better, 0 is perfect.",
        "Its probabilities score a log loss of {score}; guessing from label counts gets {baseline} (lower is better).",
    ),
)
