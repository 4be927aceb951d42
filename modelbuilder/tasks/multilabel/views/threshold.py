"""What each threshold would do for one label."""

import numpy as np

from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Axis, Figure, RowSelection, Series
from modelbuilder.presentation.views import Thresholds, View, ViewSubject
from modelbuilder.tasks.multilabel.views.evaluated import EvaluatedLabelSets


def label_threshold(evaluated: EvaluatedLabelSets, request: ViewRequest) -> View:
    order = np.argsort(-evaluated.sizes, kind="stable").tolist()
    code = order[place := min(request.option, len(order) - 1)]
    name, has, weights = evaluated.classes[code], evaluated.has[:, code], evaluated.truth.shares
    current, automatic = (
        round(100 * rule.get(name, 0.5), 10) for rule in (evaluated.record.thresholds(), evaluated.model.automatic_rule)
    )
    percents = sorted({*range(101), current, automatic})
    # A row's step is the number of these thresholds that its probability reaches.
    steps = np.searchsorted(np.array(percents) / 100, evaluated.predicted[:, code], "right")
    found, alarms = (
        np.bincount(steps, weights * rows, len(percents) + 1)[:0:-1].cumsum()[::-1] for rows in (has, ~has)
    )
    thresholds = Thresholds(
        flagged_class=name,
        positives=found[0],
        negatives=alarms[0],
        percents=percents,
        found=found.tolist(),
        false_alarms=alarms.tolist(),
        current=current,
        balanced=round(automatic),
        automatic=automatic,
    )
    note = "The label is given once its probability reaches the threshold: in the form, in scored files and in exports."
    if evaluated.target.at_least_one:
        note += " While that is automatic, it may also go to a row that would get no label."
    cuts = [percent for percent, flagged in zip(percents, found + alarms, strict=True) if flagged]
    return View(
        words=thresholds.in_words(current),
        note=f"{note} {evaluated.weighted_provenance}",
        choice=ViewSubject(title="Label", options=[evaluated.classes[each] for each in order], current=place),
        figures=[_figure(thresholds, cuts, code)],
        thresholds=thresholds,
    )


def _figure(thresholds: Thresholds, cuts: list[float], code: int) -> Figure:
    name = thresholds.flagged_class
    curve = Series(
        kind="line",
        x=list(map(thresholds.recall, cuts)),
        y=list(map(thresholds.precision, cuts)),
        tips=list(map(thresholds.in_words, cuts)),
        selections=[
            RowSelection(title=f'"{name}" from {cut:.4g}% up', predicted=code, confidence=(cut / 100, None))
            for cut in cuts
        ],
    )
    x, y = (Axis(title=title, scale="percent", limits=(0, 1.02)) for title in ("Found (recall)", "Right when given"))
    return Figure(title=f'Finding more of "{name}" means being right less often', x=x, y=y, series=[curve])
