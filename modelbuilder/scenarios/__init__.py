"""The scenarios. Each is one declaration; the rest of the app reads its fields and never its name."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str
    summary: str
    icon: str
    target: Literal["number", "classes"]
    needs_text: bool
    metrics: tuple[str, ...]  # The first is the default.
    views: tuple[str, ...]
    default_seconds: int


_CLASS_METRICS = ("accuracy", "log-loss", "macro-f1", "auc")
_CLASS_VIEWS = ("confusion", "per-class", "threshold", "calibration", "mislabelled")

SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        Scenario(
            name="regression",
            title="Predict a number",
            summary="A price, a duration, a count: anything measured on a scale.",
            icon="mdi6.chart-line",
            target="number",
            needs_text=False,
            metrics=("rmse", "mae", "r2"),
            views=("predicted-actual", "residuals", "segments", "worst-rows", "importance", "dependence"),
            default_seconds=30,
        ),
        Scenario(
            name="classification",
            title="Predict a category",
            summary="Yes or no, or one of several classes, from the other columns.",
            icon="mdi6.shape-outline",
            target="classes",
            needs_text=False,
            metrics=_CLASS_METRICS,
            views=(*_CLASS_VIEWS, "importance", "dependence"),
            default_seconds=30,
        ),
        Scenario(
            name="text-classification",
            title="Sort text into categories",
            summary="Messages, reviews or tickets, by topic or tone, in any language.",
            icon="mdi6.text-box-outline",
            target="classes",
            needs_text=True,
            metrics=_CLASS_METRICS,
            views=(*_CLASS_VIEWS, "words", "importance"),
            default_seconds=120,
        ),
    )
}
