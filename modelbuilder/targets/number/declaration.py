"""What the front ends need to know of a label that is a number."""

import math

from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.views import ViewKind

_HERE = __package__
TARGET, EVALUATED = f"{_HERE}.target:NumberTarget", f"{_HERE}.evaluated:EvaluatedNumber"
METRICS = (
    Metric(
        "rmse",
        "Error (RMSE)",
        "How far predictions are from the truth, with large misses counting extra (root mean squared error).",
        "Off by {score} when large misses count extra; guessing the average is off by {baseline}.",
    ),
    Metric(
        "mae",
        "Average error",
        "How far predictions are from the truth on average (mean absolute error).",
        "Off by {score} on average; guessing the middle value is off by {baseline}.",
        absolute_error=True,
    ),
    Metric(
        "r2",
        "Variation explained",
        "The share of the label's variation that the model accounts for (R²): 100% is perfect, 0% is guessing.",
        "Explains {score} of the variation; guessing the average explains none.",
        higher_is_better=True,
        percent=True,
        limits=(-math.inf, 1.0),
    ),
)
VIEWS = (
    ViewKind("predicted-actual", "Predicted vs actual", f"{_HERE}.views:predicted_actual"),
    ViewKind("residuals", "Errors", f"{_HERE}.views:residuals"),
    ViewKind("segments", "Error by segment", f"{_HERE}.views:segments"),
    ViewKind(
        "worst-rows",
        "Worst rows",
        f"{_HERE}.views:worst_rows",
        listed_rows=f"{_HERE}.views:worst_listed",
        clickable=False,
    ),
)
