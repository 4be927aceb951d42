"""What the front ends need to know of a label that is a class."""

from functools import partial
from typing import TYPE_CHECKING

from modelbuilder.presentation.wording import counted
from modelbuilder.scenarios.description import Description, list_some
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.views import ViewKind

if TYPE_CHECKING:
    from modelbuilder.project.runs import DataDescription, RunRecord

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
        "f1",
        "Finding one class (F1)",
        "How well the class of interest, or else the smallest class, is found without false alarms.",
        "Scores {score} at finding one class without false alarms; guessing the commonest class scores {baseline}.",
        follows_decision=True,
    ),
    _share(
        "auc",
        "Ranking (AUC)",
        "How often a row of a class is ranked above a row that is not of it: 100% is perfect, 50% is guessing.",
        "Ranks a pair of rows the right way round {score} of the time; guessing manages {baseline}.",
    ),
)
REVIEW_OPTIONS = (
    Option("target_accuracy", "P", "mark rows automatic or review, so that automatic ones are right this often", float),
    Option("least_confidence", "P", "or mark a row automatic from this confidence up", float),
    Option("always_review", "CLASS", "a row that is predicted as this class is never automatic", repeats=True),
    Option("clear_review", "", "drop the three above; any that are given with it start a new rule", bool),
)
VIEWS = (
    ViewKind("confusion", "Mix-ups", f"{_HERE}.confusion:confusion", action=("Merge or rename…", "rename-classes")),
    ViewKind("per-class", "Each class", f"{_HERE}.confusion:per_class"),
    ViewKind(
        "threshold",
        "Decide",
        f"{_HERE}.decide_view:decide",
        sets_threshold=True,
        reported=lambda run: run.threshold_class is not None or run.money is not None,
    ),
    ViewKind(
        "automate",
        "Automate",
        f"{_HERE}.workload:workload",
        sets_review=True,
        reported=lambda run: run.review is not None,
    ),
    ViewKind("calibration", "Confidence", f"{_HERE}.probabilities:calibration"),
    ViewKind(
        "mislabelled",
        "Doubtful labels",
        f"{_HERE}.doubts:mislabelled",
        listed_rows=f"{_HERE}.doubts:mislabelled_rows",
        action=("Review…", "review-labels"),
        clickable=False,
    ),
)


def describe_data(data: "DataDescription") -> Description:
    classes = data.classes or []
    phrase = f"in {counted(len(classes), 'class', 'classes')}"
    return Description({"classes": classes}, [("Classes", list_some(classes))], phrase)


def describe_run(run: "RunRecord") -> Description:
    details, facts, phrase = describe_data(run)
    if run.positive is not None:
        details, facts = {**details, "positive": run.positive}, [*facts, ("Of interest", run.positive)]
    if run.money:
        cut = "".join(f", which is from {100 * each:.4g}% up" for each in run.thresholds().values())
        details, facts = {**details, **run.threshold_fields()}, [*facts, ("Predicts", run.rule_in_words + cut)]
    elif thresholds := run.thresholds():
        automatic = run.threshold is None
        details = {**details, **run.threshold_fields(), **({"auto_threshold": True} if automatic else {})}
        words = ", ".join(f'{each} for "{name}"' for name, each in thresholds.items())
        # A bare --threshold would be about the other class.
        turned = run.threshold_class is not None and run.threshold_class not in thresholds
        how = "automatic; change it with --positive and --threshold" if turned else "automatic"
        facts = [*facts, ("Threshold", f"{words} ({how})" if automatic else words)]
    return Description({**details, **run.review_fields()}, facts, phrase)
