"""What each metric is called, what it means, and how it is said in words."""

from dataclasses import dataclass

from modelbuilder.scenarios.wording import show_number


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    explanation: str
    higher_is_better: bool
    verdict: str
    percent: bool = False
    counts_classes: bool = False  # It judges the classes that were decided on, so a threshold changes it.

    def show(self, score: float) -> str:
        return f"{score:.1%}" if self.percent else show_number(score)

    def in_words(self, score: float, baseline: float) -> str:
        return self.verdict.format(score=self.show(score), baseline=self.show(baseline))


METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "rmse",
            "Error (RMSE)",
            "How far predictions are from the truth, with large misses counting extra (root mean squared error).",
            False,
            "Off by {score} when large misses count extra; guessing the average is off by {baseline}.",
        ),
        Metric(
            "mae",
            "Average error",
            "How far predictions are from the truth on average (mean absolute error).",
            False,
            "Off by {score} on average; guessing the middle value is off by {baseline}.",
        ),
        Metric(
            "r2",
            "Variation explained",
            "The share of the label's variation that the model accounts for (R²): 100% is perfect, 0% is guessing.",
            True,
            "Explains {score} of the variation; guessing the average explains none.",
            percent=True,
        ),
        Metric(
            "accuracy",
            "Accuracy",
            "The share of rows that get the right class.",
            True,
            "Right {score} of the time; always guessing the commonest class is right {baseline} of the time.",
            percent=True,
            counts_classes=True,
        ),
        Metric(
            "log-loss",
            "Log loss",
            "How good the probabilities are: being sure and wrong costs most. Lower is better, 0 is perfect.",
            False,
            "Its probabilities score a log loss of {score}; guessing from class sizes scores {baseline} (lower is "
            "better).",
        ),
        Metric(
            "macro-f1",
            "Balanced F1",
            "How well each class is found without false alarms, with small classes counting as much as large ones.",
            True,
            "Scores {score} with all classes counting equally; guessing the commonest class scores {baseline}.",
            percent=True,
            counts_classes=True,
        ),
        Metric(
            "auc",
            "Ranking (AUC)",
            "How often a row of a class is ranked above a row that is not of it: 100% is perfect, 50% is guessing.",
            True,
            "Ranks a pair of rows the right way round {score} of the time; guessing manages {baseline}.",
            percent=True,
        ),
    )
}
