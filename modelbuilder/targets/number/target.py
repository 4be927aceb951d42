"""Scores, blends and outputs for a label that is a number."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from modelbuilder.data.selecting.examples import Examples
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.engine.export_contents import CardText
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.target import Estimate, Formula, weighted_mean
from modelbuilder.engine.task import ArrayGroups
from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.naming import blurred, usual_range
from modelbuilder.features.profile import QUANTILES
from modelbuilder.features.table import FeatureArrays, FeatureLayout, Features
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.settings import TrainingSettings
from modelbuilder.runtime.schema import Output
from modelbuilder.scenarios.registry import METRICS
from modelbuilder.targets.blending import MAX_REFITS, Blender, Rows
from modelbuilder.targets.number.ranges.format_1 import ErrorScale
from modelbuilder.targets.number.ranges.own_features import own_features
from modelbuilder.targets.number.ranges.stand_in_graph import StandInGraph
from modelbuilder.targets.number.ranges.stand_ins import StandIns
from modelbuilder.targets.number.ranges.stored import Ranges
from modelbuilder.targets.summed import SummedTarget, TrainingLabels
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ABSOLUTE_ERROR, SQUARED_ERROR
from modelbuilder.trainers.objectives import AbsoluteError, Objective, SquaredError

PREDICTION = Output("prediction", "double", "The predicted value.")
LOWER = Output("lower", "double", "The low end of a range that holds the true value 9 times in 10.")
UPPER = Output("upper", "double", "The high end of that range.")
RANGE_LIMITS = (
    "The 90% ranges hold about nine times in ten. They may not for a small group of rows, or for inputs unlike those "
    "of training."
)
# In the blend, a row's squared error counts for at most this share of all, or in a small table as so many usual rows.
_MOST_SAY_OF_A_ROW, _LEAST_LIMIT = 0.01, 4
_CHOICES_FOR_CLASSES = {
    "positive": ("the class of interest", "The label has no classes."),
    "threshold": ("the threshold", "A threshold lies between 0 and 1, and needs a label with two classes."),
}


def _rmse(labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    squared, pulls = weighted_mean(np.square(predicted - labels), weights)
    return np.sqrt(squared), pulls / (2 * np.sqrt(squared) or 1.0)


def _r2(labels: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> Estimate:
    error, error_pulls = weighted_mean(np.square(predicted - labels), weights)
    variance, variance_pulls = weighted_mean(np.square(weighted_mean(labels, weights)[1]), weights)
    if not variance:
        return 0.0, np.zeros(len(labels))
    return 1 - error / variance, (error / variance * variance_pulls - error_pulls) / variance


class SquaredErrorBlender(Blender):
    objective: ClassVar[Objective] = SquaredError()
    refits = 2  # The first only finds the rows whose errors are wild.

    def quadratic(self, scores: np.ndarray, rows: Rows, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = scores[:, :, 0] - self.labels[rows]
        return (errors * self._row_weights(rows, around @ errors)) @ errors.T, np.zeros(len(scores))

    def _row_weights(self, rows: Rows, errors: np.ndarray) -> np.ndarray:
        """Limit any one row's say. A few wild errors would else choose the weights, by which member had luck there."""
        weights, squared = self.weights[rows], np.square(errors)
        limit = squared.mean() * max(_LEAST_LIMIT, _MOST_SAY_OF_A_ROW * len(self.labels)) + 1e-30
        return weights * np.minimum(1, limit / (squared + 1e-30))


class AbsoluteErrorBlender(SquaredErrorBlender):
    objective = AbsoluteError()
    refits = MAX_REFITS

    def _row_weights(self, rows: Rows, errors: np.ndarray) -> np.ndarray:
        """A squared error that is divided by its own size acts as an absolute one."""
        return self.weights[rows] / (np.abs(errors) + 0.1 * np.abs(errors).mean() + 1e-30)


class NumberTarget(SummedTarget):
    """Scores are the label minus an offset, because float32 could not follow a label that is far from zero."""

    predicted_output = PREDICTION.name
    formulas: ClassVar[Mapping[str, Formula]] = {
        "rmse": _rmse,
        "mae": lambda labels, predicted, weights: weighted_mean(np.abs(predicted - labels), weights),
        "r2": _r2,
    }

    @staticmethod
    def training_labels(
        labels: np.ndarray, weights: np.ndarray, classes: int, training: TrainingSettings
    ) -> TrainingLabels:
        mean, spread = labels.mean(), labels.std()
        offset = np.array([0.0 if abs(mean) < 20 * spread else mean])
        if training.metric and METRICS[training.metric].absolute_error:
            objective, guess = ABSOLUTE_ERROR, np.quantile(labels, [0.5], weights=weights, method="inverted_cdf")
        else:
            objective, guess = SQUARED_ERROR, np.array([np.average(labels, weights=weights)])
        skewed = bool(labels.min() > -1e-12 and mean - np.median(labels) > 0.1 * spread > 0.02 * mean)
        return TrainingLabels(objective, labels - offset, weights, {"guess": guess, "offset": offset}, skewed)

    def encode(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return cells, np.isfinite(cells)

    def guess(self, truth: Truth) -> np.ndarray:
        return np.broadcast_to(self.held.constants["guess"], len(truth.labels))

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        predicted = scores[:, 0].astype(np.float64) + self.held.constants["offset"]
        return predicted if self.record.floor is None else np.maximum(predicted, self.record.floor)

    def blender(self, positions: np.ndarray) -> Blender:
        kind = AbsoluteErrorBlender if self.record.declared_metric().absolute_error else SquaredErrorBlender
        return kind(self.held.labels[positions] - self.held.constants["offset"], self.held.loss_weights[positions])

    @classmethod
    def choose(cls, record: RunRecord, choices: Mapping[str, Any]) -> bool:
        for name, (setting, advice) in _CHOICES_FOR_CLASSES.items():
            if name in choices:
                raise SETTING_INVALID.error(value=choices[name], setting=setting, advice=advice)
        return super().choose(record, choices)

    @staticmethod
    def opening_arrays(
        examples: Examples, used: np.ndarray, layout: FeatureLayout, fitted: FeatureArrays
    ) -> ArrayGroups:
        if all(column.kind == "text" for column in examples.inputs):
            return {}
        by_name, time = {column.name: column for column in examples.inputs}, examples.structure.time_column
        named = {name: len(levels) - ("" in levels) for name, levels in layout.categories.items()}
        pooling = np.array([count < by_name[name].distinct for name, count in named.items()], bool)
        numbers, labels = fitted.numbers[:, : layout.column_numbers], examples.target[used]
        time_column = time.name if time and examples.structure.by_time else None
        return {"stand-ins": vars(StandIns.of(layout, numbers, fitted.categories, labels, pooling, time_column))}

    def feature_graph(self, run: StoredRun, model: ModelRecord, features: Features) -> FeatureGraph:
        if stand_ins := run.arrays("stand-ins"):
            known = StandIns(**stand_ins).only(own_features(run, model))
            return StandInGraph(features, [rule["name"] for rule in self.record.columns], known)
        return super().feature_graph(run, model, features)

    def closing_arrays(
        self, run: StoredRun, features: Features, arrays: TrainingArrays, held_at: np.ndarray
    ) -> ArrayGroups:
        return {"ranges": Ranges.fit(run, features, arrays, held_at).to_arrays()}

    def in_range(self, labels: np.ndarray, outputs: Mapping[str, np.ndarray]) -> np.ndarray:
        return (outputs[LOWER.name] <= labels) & (labels <= outputs[UPPER.name])

    def coverage(self, run: StoredRun, model: ModelRecord) -> np.ndarray:
        """For held-out rows that had no part in setting a 90% range, return whether it held their label."""
        held_out = run.held_out(model.id)
        if ranges := run.arrays("ranges"):
            return Ranges.from_arrays(ranges).for_features_of(run, model).covered(run, held_out)
        return self._scale(run).covered(held_out.positions, held_out.predicted, self.held.truth(held_out.positions))

    def emit(self, graph: FeatureGraph, scores: str, run: StoredRun, model: ModelRecord) -> dict[Output, str]:
        op, held_out, floor = graph.op, run.held_out(model.id), self.record.floor
        prediction = op("Add", graph.cast(op("Squeeze", scores, [1]), np.float64), self.held.constants["offset"])
        if floor is not None:
            prediction = op("Max", prediction, np.float64(floor))
        if ranges := run.arrays("ranges"):
            below, above = (
                Ranges.from_arrays(ranges).for_features_of(run, model).for_model(run, held_out).emit(graph, prediction)
            )
        else:
            scale, labels = self._scale(run), self.held.labels
            multiple = scale.multiple(held_out.positions, held_out.predicted, labels[held_out.positions])
            below = above = op("Mul", scale.emit(graph, prediction), np.float64(multiple))
            if labels.min() >= 0 and run.arrays("spread"):  # Format 1 had a floor for its ranges alone.
                floor = 0.0
        if isinstance(graph, StandInGraph):
            prediction, below, above = graph.ranges_of_rows(prediction, below, above)
        if ranges:  # The last bits of a sum depend on the row's place in its batch.
            margins = (op("Min", margin, np.float64(np.finfo(np.float32).max)) for margin in (below, above))
            below, above = (graph.cast(graph.cast(margin, np.float32), np.float64) for margin in margins)
        lower = op("Sub", prediction, below)
        if floor is not None:
            lower = op("Min", prediction, op("Max", lower, np.float64(floor)))
        return {PREDICTION: prediction, LOWER: lower, UPPER: op("Add", prediction, above)}

    def export_tolerance(self) -> float:
        return float(f"{super().export_tolerance() * np.std(self.held.labels):.3g}")

    def card_text(self) -> CardText:
        deciles = np.quantile(self.held.labels, QUANTILES)
        if not (usual := usual_range(deciles, len(self.held.labels))):
            return CardText(limits=[RANGE_LIMITS])
        low, *_, high = blurred("number", deciles, usual)
        return CardText(data=[f"The label is usually within {low:.15g} to {high:.15g}."], limits=[RANGE_LIMITS])

    def _scale(self, run: StoredRun) -> ErrorScale:
        arrays = run.arrays("spread")  # A run that was killed has none.
        return ErrorScale(**arrays) if arrays else ErrorScale.constant(len(self.held.rows))
