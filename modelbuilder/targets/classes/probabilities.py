"""Views of a model's probabilities: where to draw the line, and whether to trust them."""

from itertools import pairwise

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Figure, Heading, RowSelection, Series, Table
from modelbuilder.presentation.views import Thresholds, View
from modelbuilder.targets.classes.evaluated import EvaluatedClasses

CURVE_POINTS = 300
CALIBRATION_BINS = 10
CALIBRATED_WITHIN = 0.05
_DIAGONAL = Series(kind="line", x=[0, 1], y=[0, 1], tone="muted", dashed=True)


class _Ranked:
    """Some of the held-out rows, in order of their probability of the class of interest."""

    def __init__(self, evaluated: EvaluatedClasses, rows: np.ndarray) -> None:
        order = np.argsort(evaluated.estimates[rows])
        self.estimates = evaluated.estimates[rows][order]
        self._from_each = np.append(np.cumsum(evaluated.truth.shares[rows][order][::-1])[::-1], 0.0)
        self.weight = float(self._from_each[0])

    def weight_from(self, cuts: np.ndarray) -> np.ndarray:
        return self._from_each[np.searchsorted(self.estimates, cuts)]


def threshold(evaluated: EvaluatedClasses, request: ViewRequest) -> View:
    is_positive, flagged_class = evaluated.labels == evaluated.positive, evaluated.classes[evaluated.positive]
    positive, negative = (_Ranked(evaluated, rows) for rows in (is_positive, ~is_positive))

    def flagged(cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return positive.weight_from(cuts), negative.weight_from(cuts)

    record, chosen = evaluated.record, evaluated.record.thresholds()
    current = _percent_for(flagged_class, chosen) if chosen else 50
    rule = evaluated.model.automatic_rule
    automatic = (_percent_for(flagged_class, rule) if rule else 50) if record.decides_automatically else None
    percents = list(dict.fromkeys([*range(101), current, automatic or 50]))
    found, false_alarms = flagged(np.array(percents) / 100)
    f1 = found / np.maximum(found + false_alarms + positive.weight, 1e-300)
    thresholds = Thresholds(
        flagged_class=flagged_class,
        positives=positive.weight,
        negatives=negative.weight,
        found=found.tolist(),
        false_alarms=false_alarms.tolist(),
        percents=percents,
        current=current,
        balanced=1 + int(f1[1:100].argmax()),
        automatic=automatic,
    )
    # Cuts come from both classes, so that the curves stay smooth where one of them is rare.
    steps = np.linspace(0, 1, CURVE_POINTS // 2)
    parts = [each.estimates for each in (positive, negative) if each.weight]
    cuts = np.unique([np.quantile(part, steps, method="lower") for part in parts])[::-1]
    hits, alarms = flagged(cuts)
    recall, alarm_rate = hits / (positive.weight or 1), alarms / (negative.weight or 1)
    precision = hits / (hits + alarms)
    tips = [
        f"From {cut:.1%}: finds {r:.0%}, right about {p:.0%} of those flagged"
        for cut, r, p in zip(cuts, recall, precision, strict=True)
    ]
    selections = [RowSelection(title=f'"{flagged_class}" from {cut:.1%} up', estimate=(cut, None)) for cut in cuts]
    curve = Series(kind="line", name="This model", x=[], y=[], tips=tips, selections=selections)
    guessing = _DIAGONAL.model_copy(update={"name": "Guessing"})
    roc = Figure(
        title="Finds against false alarms (ROC)",
        x=_shares("False alarm rate"),
        y=_shares("Found (recall)"),
        series=[curve.model_copy(update={"x": alarm_rate.tolist(), "y": recall.tolist()}), guessing],
    )
    precision_recall = Figure(
        title="Precision against recall",
        x=_shares("Found (recall)"),
        y=_shares("Right when flagged"),
        series=[
            curve.model_copy(update={"x": recall.tolist(), "y": precision.tolist()}),
            guessing.model_copy(update={"y": [positive.weight / len(is_positive)] * 2}),
        ],
    )
    return View(
        words=thresholds.in_words(thresholds.current),
        note=f'A row is predicted as "{flagged_class}" once its probability reaches the threshold: in the form, in '
        f"scored files and in exports. {evaluated.weighted_provenance}",
        figures=[roc, precision_recall],
        thresholds=thresholds,
    )


def _percent_for(name: str, thresholds: dict[str, float]) -> float:
    """Return the one threshold between two classes, told from the side of this class."""
    ((about, threshold),) = thresholds.items()
    return round(100 * (threshold if about == name else 1 - threshold), 10)


def calibration(evaluated: EvaluatedClasses, request: ViewRequest) -> View:
    """Judge the probability of the class of interest or, with more than two classes, that of the predicted one."""
    if len(evaluated.classes) == 2:
        said, happened, field = evaluated.estimates, evaluated.labels == evaluated.positive, "estimate"
        name = evaluated.classes[evaluated.positive]
        claim, outcome = f'Probability of "{name}"', f'were "{name}"'
    else:
        said, happened, field = evaluated.confidence, evaluated.labels == evaluated.decided, "confidence"
        claim, outcome = "Confidence", "were right"
    edges = np.arange(CALIBRATION_BINS + 1) / CALIBRATION_BINS
    bins = np.searchsorted(edges[1:-1], said, side="right")
    counts = np.bincount(bins, minlength=CALIBRATION_BINS)
    used = np.flatnonzero(counts)
    counts = counts[used]
    promised, delivered = np.bincount(bins, said)[used] / counts, np.bincount(bins, happened)[used] / counts
    ranges = list(pairwise([*edges[:-1].tolist(), None]))
    names = [f"{edges[b]:.0%} to {edges[b + 1]:.0%}" for b in used]
    selections = [
        RowSelection.model_validate({"title": f"{claim}: {name}", field: ranges[b]})
        for name, b in zip(names, used, strict=True)
    ]
    margin = 1.96 * np.sqrt(np.maximum(delivered * (1 - delivered), 0.25 / counts) / counts)
    points = Series(
        kind="points",
        x=promised.tolist(),
        y=delivered.tolist(),
        low=np.clip(delivered - margin, 0, 1).tolist(),
        high=np.clip(delivered + margin, 0, 1).tolist(),
        tips=[
            f"It said {p:.0%}; {d:.0%} of {c:,} rows {outcome}"
            for p, d, c in zip(promised, delivered, counts, strict=True)
        ],
        selections=selections,
    )
    gap = float(counts @ np.abs(promised - delivered) / counts.sum())
    if gap <= CALIBRATED_WITHIN:
        verdict = "The model's probabilities can be taken at face value"
    else:
        verdict = "Take the model's probabilities as a ranking, not at face value"
    return View(
        words=f"{verdict}: they differ from what happened by {gap * 100:.1f} points on average.",
        note=f"Of the rows for which it says 80%, about 80% should turn out that way. {evaluated.provenance}",
        figures=[
            Figure(
                title="What it said against what happened (calibration)",
                x=_shares(claim),
                y=_shares(f"Rows that {outcome}"),
                series=[
                    _DIAGONAL.model_copy(update={"name": "Perfectly calibrated"}),
                    Series(kind="line", name="This model", x=points.x, y=points.y),
                    points,
                ],
            )
        ],
        table=Table(
            title=f"By {claim[0].lower()}{claim[1:]}",
            headings=[
                Heading(title="Range"),
                Heading(title="Rows", style="count"),
                Heading(title="It said", style="percent"),
                Heading(title="Happened", style="percent", explanation=f"The share of rows that {outcome}."),
            ],
            rows=[list(row) for row in zip(names, counts.tolist(), points.x, points.y, strict=True)],
            selections=selections,
        ),
    )


def _shares(title: str) -> Axis:
    return Axis(title=title, scale="percent", limits=(-0.02, 1.02))
