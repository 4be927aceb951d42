"""A stored run's models: their held-out predictions, and the one ONNX graph that each of them ships as."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from modelbuilder.diagnostics.catalogue.projects import NO_MODEL
from modelbuilder.diagnostics.catalogue.training import MODEL_UNAVAILABLE
from modelbuilder.engine.decision import Decision
from modelbuilder.engine.evaluation import Truth, evaluate
from modelbuilder.engine.held_rows import FoldScores, HeldOutRows
from modelbuilder.engine.labelled import LabelledRows
from modelbuilder.engine.ranges import ErrorScale
from modelbuilder.engine.seen_rows import SeenRows
from modelbuilder.engine.selector import ModelSelector
from modelbuilder.features.graph import Graph
from modelbuilder.features.table import Features
from modelbuilder.features.tensors import FeatureTensors
from modelbuilder.project.leaderboard import usable
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.schema import Bundle, Schema
from modelbuilder.scenarios.registry import METRICS
from modelbuilder.trainers.registry import trainer_spec

Outputs = dict[str, tuple[str, type, list[str | int]]]


@dataclass
class HeldOutPredictions:
    """Predictions for rows that the model did not train on."""

    positions: np.ndarray  # Into the run's rows and target.
    folds: np.ndarray
    predicted: np.ndarray  # Values, or probabilities.


def open_run(project: ProjectStore, run_id: int | None = None) -> "StoredRun":
    run = StoredRun(project, project.run(run_id))
    if run.record.status == "running" and run.record.models:
        run.selector.blend()
    if run.record.scores_ignore_threshold:
        run.rescore()
    return run


def stored_scores(project: ProjectStore, run_id: int, trial_id: int) -> FoldScores:
    return {int(fold): scores for fold, scores in project.arrays(run_id, f"scores/{trial_id}").items()}


class StoredRun:
    """It reads from the project as it is asked, so keep that open. Its rows are those that were held out."""

    def __init__(self, project: ProjectStore, record: RunRecord) -> None:
        self.project, self.record = project, record
        self.held = HeldOutRows(**project.arrays(record.id, "rows"))
        self.rows, self.row_numbers, self.target = self.held.rows, self.held.row_numbers, self.held.target
        self.weights = self.held.weights
        self.selector = ModelSelector(record, self.held, cache(lambda trial: stored_scores(project, record.id, trial)))

    def model(self, model_id: str | None = None) -> ModelRecord:
        if not self.record.models:
            raise NO_MODEL.error(path=self.project.path)
        model = self.record.model(model_id)
        if model is None or not usable(self.record, model):
            raise MODEL_UNAVAILABLE.error(model=model_id or self.record.chosen)
        return model

    def rescore(self) -> None:
        """Bring every score of the record in step with its rule of decision."""
        record = self.record
        record.scores_ignore_threshold = False
        if not METRICS[record.metric].follows_decision or not record.models:
            return
        self.selector.rescore()
        for model in record.models:
            test = model.test_score is not None and self.project.arrays(record.id, f"test/{model.id}")
            model.test_score = model.test_score_at_half if record.threshold is None else None
            if test:
                truth = Truth(test["labels"], self.held.guess, test["weights"])
                model.test_score = evaluate(record.metric, test["predicted"], truth, Decision.of(record)).value

    def coverage(self, model_id: str | None = None) -> np.ndarray:
        """For held-out rows that had no part in setting a 90% range, whether it held their label."""
        held_out = self.held_out(model_id)
        return self._spread.covered(held_out.positions, held_out.predicted, self.held.truth(held_out.positions))

    def labelled_rows(self) -> LabelledRows:
        """Return an empty collector for other labelled rows to judge the run by. Format 1 kept no fingerprints."""
        seen = self.project.arrays(self.record.id, "seen")
        return LabelledRows(self.record, self.held.guess, SeenRows(**seen) if seen else None)

    def own_folds(self, model_id: str | None = None) -> list[int]:
        """The folds for which `bundle` can give a model that never saw their rows."""
        model = self.model(model_id)
        kept = (self.record.trial(member).kept_folds for member in model.members)
        return sorted(set(self.selector.folds(model)).intersection(*kept))

    def held_out(self, model_id: str | None = None) -> HeldOutPredictions:
        model = self.model(model_id)
        folds = self.selector.folds(model)
        positions, predicted = self.held.positions(folds), self.selector.predictions(model, folds)
        return HeldOutPredictions(positions, self.held.folds[positions], predicted)

    def bundle(self, model_id: str | None = None, fold: int | None = None) -> Bundle:
        """The model to ship or, given a fold, the same blend of that fold's own models."""
        record, model = self.record, self.model(model_id)
        graph = Graph([rule["name"] for rule in record.columns])
        features = self.features.tensors(graph)
        weighted = []
        for member, share in model.members.items():
            weights = self.project.arrays(record.id, f"weights/{member}")
            scores = trainer_spec(record.trial(member).trainer).emit(graph, features, weights, fold)
            weighted.append(graph.op("Mul", scores, share))
        scores = graph.op("Sum", *weighted)
        if record.classes:
            outputs = _emit_classes(graph, scores, record.classes, Decision.of(record))
        else:
            outputs = self._emit_range(graph, features, scores, model)
        schema = Schema(
            record.scenario,
            record.label,
            record.classes,
            record.columns,
            graph.inputs,
            [],
            record.threshold,
            record.data_format,
            record.positive,
            record.threshold_class,
        )
        return Bundle(graph.finish(outputs), schema, graph.files)

    @cached_property
    def features(self) -> Features:
        return Features.from_arrays(self.project.arrays(self.record.id, "features"))

    @cached_property
    def _spread(self) -> ErrorScale:
        arrays = self.project.arrays(self.record.id, "spread")
        return ErrorScale(**arrays) if arrays else ErrorScale.constant(len(self.rows))

    def _range_multiple(self, held_out: HeldOutPredictions) -> float:
        return self._spread.multiple(held_out.positions, held_out.predicted, self.target[held_out.positions])

    def _emit_range(self, graph: Graph, features: FeatureTensors, scores: str, model: ModelRecord) -> Outputs:
        op, multiple = graph.op, np.float64(self._range_multiple(self.held_out(model.id)))
        prediction = op("Add", graph.cast(op("Squeeze", scores, [1]), np.float64), self.held.offset)
        margin = op("Mul", self._spread.emit(graph, features, prediction), multiple)
        lower = op("Sub", prediction, margin)
        if self.target.min() >= 0:  # No price or count is below zero.
            lower = op("Min", prediction, op("Max", lower, np.float64(0)))
        tensors = {"prediction": prediction, "lower": lower, "upper": op("Add", prediction, margin)}
        return {name: (tensor, np.float64, ["rows"]) for name, tensor in tensors.items()}


def _emit_classes(graph: Graph, logits: str, classes: list[str], decision: Decision) -> Outputs:
    op = graph.op
    probabilities = op("Softmax", graph.cast(logits, np.float64), axis=1)
    chosen = decision.emit(graph, probabilities)
    return {
        "prediction": (op("Gather", np.array(classes, object), op("Squeeze", chosen, [1])), object, ["rows"]),
        "confidence": (op("Squeeze", op("GatherElements", probabilities, chosen, axis=1), [1]), np.float64, ["rows"]),
        "probabilities": (probabilities, np.float64, ["rows", len(classes)]),
    }
