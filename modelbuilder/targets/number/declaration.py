"""What the front ends need to know of a label that is a number."""

import math

from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.views import ViewKind

TARGET = "modelbuilder.targets.number.target:NumberTarget"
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
    ViewKind("predicted-actual", "Predicted vs actual"),
    ViewKind("residuals", "Errors"),
    ViewKind("segments", "Error by segment"),
    ViewKind("worst-rows", "Worst rows", savable=True, clickable=False),
)
