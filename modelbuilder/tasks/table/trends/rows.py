"""The rows that trainers get when a number label is validated by time.

The table's own rows come first, without the trend of all rows. A fold must not know of later rows, so it has a trend of
its own, and a copy of its rows without that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.features.table import FeatureArrays, FeatureLayout
from modelbuilder.features.weights import Weights, under
from modelbuilder.tasks.table.trends.clocks import Clocks
from modelbuilder.tasks.table.trends.fitting import TrendFitter, can_have_trend, rows_to_fit
from modelbuilder.trainers.arrays import Split
from modelbuilder.trainers.contract import ALL_ROWS


@dataclass
class TrainerRows:
    features: FeatureArrays
    target: np.ndarray
    weights: np.ndarray
    splits: list[Split]
    trend_arrays: dict[str, Any] = field(default_factory=dict)  # For `TrainingArrays.with_trend`.
    trends: Weights = field(default_factory=dict)  # Each fold's, to be stored with the run.


def without_trend(
    given: TrainerRows, layout: FeatureLayout, time_column: Column | None, rows: np.ndarray, ruled: Sequence[str] = ()
) -> TrainerRows:
    """Take the trend out of these rows of the data. If no input tells their time, they stay as they are.

    A trend goes up and down, so it may not depend on a column that is `ruled` by a direction.
    """
    order = time_column.numbers(rows) if time_column else np.arange(len(rows), dtype=np.float64)
    features, numbers, categories = given.features, given.features.numbers, given.features.categories
    rows = rows_to_fit(order)
    clocks = Clocks.find(layout, numbers[rows], order[rows], time_column.name if time_column else None)
    barred = [layout.place_of(name) for name in ruled]
    if clocks is None or clocks.axis in barred:
        return given
    rows = rows_to_fit(numbers[:, clocks.axis])
    if not can_have_trend(numbers[rows, clocks.axis], given.target[rows]):
        return given
    fitter = TrendFitter(clocks, numbers, categories, given.target, given.weights, barred)
    views = {ALL_ROWS: (fitter.of_all_rows(), np.arange(len(numbers)), given.target)}
    splits, start = [], len(numbers)
    for fold, (training, judged) in enumerate(given.splits):
        # Rounds and penalties are chosen by labels without the turn that no model could foresee, or luck would choose.
        trend, foreseen = fitter.of_fold(training, judged)
        views[fold] = trend, np.concatenate([training, judged]), np.concatenate([given.target[training], foreseen])
        splits.append((start + np.arange(len(training)), start + len(training) + np.arange(len(judged))))
        start += len(training) + len(judged)

    held, labels, weights, levels, trends = [], [], [], [], Weights()
    for fold, (trend, rows, own_labels) in views.items():
        shift, factor = trend.shift_and_factor(numbers[rows], categories[rows])
        held.append(trend.held_back(numbers[rows]))
        labels.append((own_labels - shift) / factor)
        # An error counts for more where the factor is larger, though the noise is often larger there too.
        weights.append(given.weights[rows] * factor / np.mean(given.weights[rows] * factor))
        levels.append(np.column_stack([shift, factor]))
        trends |= under(fold, vars(trend))
    sources = np.concatenate([rows for _, rows, _ in views.values()])
    texts = {name: [cells[row] for row in sources.tolist()] for name, cells in features.texts.items()}
    ngrams = None if features.ngrams is None else features.ngrams[sources]
    copied = FeatureArrays(np.concatenate(held), categories[sources], ngrams, texts)
    target, row_weights = np.concatenate(labels), np.concatenate(weights, dtype=np.float32)
    return TrainerRows(copied, target, row_weights, splits, {"trend": np.concatenate(levels)}, trends)
