"""Scores, blends and outputs for a row that may have any number of labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from modelbuilder.engine.export_contents import CardText
from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.target import Formula, Score, share_score
from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.project.runs import ModelRecord, RunRecord
from modelbuilder.project.settings import TrainingSettings
from modelbuilder.runtime.parsing.label_sets import label_matrix
from modelbuilder.runtime.schema import Output
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.targets.blending import PARTS, Blender, Rows, parts_of
from modelbuilder.targets.summed import SummedTarget, TrainingLabels
from modelbuilder.tasks.multilabel.calibration import BinnedScores, Lines, sigmoid
from modelbuilder.tasks.multilabel.decision import LabelDecision, emit_joined, label_named, set_thresholds
from modelbuilder.tasks.multilabel.formulas import FORMULAS, micro_f1, precision
from modelbuilder.tasks.multilabel.thresholds import f1_thresholds
from modelbuilder.trainers.contract import EACH_LABEL
from modelbuilder.trainers.objectives import EachLabel

# The say of macro F1 in the thresholds, unless it is the metric. Micro F1 alone would give up on hard, rare labels.
_USUAL_BALANCE = 0.5
_LABELS_LISTED = 30


class LabelScore(NamedTuple):
    name: str
    rows: int  # Those that have the label.
    threshold: float
    precision: Score
    recall: Score
    f1: Score


class LabelBlender(Blender):
    objective = EachLabel()
    free_scale = True

    def quadratic(self, scores: np.ndarray, rows: Rows, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = sigmoid(np.tensordot(around.astype(np.float32), scores, 1))
        weights, flat = self.weights[rows, None], scores.reshape(len(scores), -1)
        curvature = ((flat * (weights * chances * (1 - chances)).ravel()) @ flat.T).astype(np.float64)
        return curvature, curvature @ around - flat @ (weights * (chances - self.labels[rows])).ravel()


class LabelSetTarget(SummedTarget):
    """Labels are as `label_matrix` gives them, scores are logits, and predictions are probabilities."""

    predicted_output = "probabilities"
    formulas = FORMULAS

    @property
    def labels(self) -> list[str]:
        return self.record.classes or []

    @property
    def at_least_one(self) -> bool:
        """Whether every training row has one of the model's labels, so that every new row gets one too."""
        return bool(self.held.constants["at-least-one"][0])

    @staticmethod
    def training_labels(
        labels: np.ndarray, weights: np.ndarray, classes: int, training: TrainingSettings
    ) -> TrainingLabels:
        labels = np.ascontiguousarray(labels[:, :classes])
        rows, columns = labels.nonzero()
        shares = np.bincount(columns, weights[rows], classes) / weights.sum()
        constants = {"guess": shares, "at-least-one": np.array([labels.any(axis=1).all()])}
        return TrainingLabels(EACH_LABEL, labels, weights, constants)

    def encode(self, cells: Any) -> tuple[np.ndarray, np.ndarray]:
        return label_matrix(cells, self.labels)

    def learnt(self, labels: Any) -> np.ndarray:
        """Leave out the column that counts the labels that the model lacks."""
        return labels[:, : len(self.labels)]

    def guess(self, truth: Truth) -> np.ndarray:
        return np.broadcast_to(self.held.constants["guess"], (len(truth.labels), len(self.labels)))

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(scores)

    def blender(self, positions: np.ndarray) -> Blender:
        return LabelBlender(self.learnt(self.held.labels[positions]), self.held.loss_weights[positions])

    def calibration(self, scores: np.ndarray, positions: np.ndarray) -> float:
        """Return the labels' mean slope. It brings unlike members to one scale, and their sum is calibrated again."""
        return float(np.average(self._lines(scores, positions).slopes, weights=self.held.constants["guess"] + 1e-9))

    def combine(self, members: Iterable[tuple[np.ndarray, Sequence[float]]], positions: np.ndarray) -> np.ndarray:
        """Return the members' sum, with each part of the rows calibrated by the other parts."""
        scores, truth = super().combine(members, positions), self.held.truth(positions)
        parts = parts_of(truth.units, PARTS)
        binned = BinnedScores(scores, self.learnt(truth.labels), truth.shares, parts)
        for at, part in enumerate(parts):
            scores[part] = binned.lines(without=at).logits(scores[part])
        return scores

    def suit_the_labels(self) -> None:
        self.record.decides_automatically = True

    def fit_rule(self, predicted: np.ndarray, truth: Truth) -> dict[str, float]:
        thresholds = _thresholds_for(self.record.metric, predicted, truth.shares, _USUAL_BALANCE)
        return dict(zip(self.labels, thresholds.tolist(), strict=True))

    def decision_for(self, automatic_rule: Mapping[str, float], with_choices: bool = True) -> LabelDecision:
        own = self.record.label_thresholds if with_choices else {}
        thresholds = [own.get(name, automatic_rule.get(name, 0.5)) for name in self.labels]
        # A threshold that the user has set holds even for a row that would otherwise get no label.
        fallbacks = [self.at_least_one and name not in own for name in self.labels]
        return LabelDecision(np.array(thresholds, np.float64), np.array(fallbacks))

    def decide(
        self, predicted: np.ndarray, decision: LabelDecision | None, amounts: np.ndarray | None = None
    ) -> np.ndarray:
        return (decision or self.decision_for({}, with_choices=False)).decide(predicted)

    def beats_guessing(self, predicted: np.ndarray, truth: Truth, z: float) -> bool:
        """F1 is no test of skill, since it also rises and falls with how many labels are given."""
        return self.leads(predicted, self.guess(truth), truth, (None, None), z, "log-loss")

    def each_label(self, predicted: np.ndarray, truth: Truth) -> list[LabelScore]:
        """Score each label by itself. Every baseline is what giving that label to all rows scores."""
        decision, metric = self.decision, self.record.declared_metric("micro-f1")
        scores = []
        for at, given in enumerate(self.decide(predicted, decision).T):
            has = truth.labels[:, at].astype(bool)
            right, found = share_score(has, given, truth), replace(share_score(given, has, truth), baseline=1.0)
            f1 = self._share_of(metric, micro_f1, has[:, None], given[:, None], truth)
            f1 = replace(f1, baseline=2 * right.baseline / (1 + right.baseline))
            scores.append(LabelScore(self.labels[at], int(has.sum()), float(decision.thresholds[at]), right, found, f1))
        return scores

    @classmethod
    def choose(cls, record: RunRecord, choices: Mapping[str, Any]) -> bool:
        others, before = dict(choices), record.label_thresholds
        if others.pop("auto_threshold", False):
            record.label_thresholds = {}
        set_thresholds(record, others.pop("label_threshold", ()))
        return super().choose(record, others) or record.label_thresholds != before

    @classmethod
    def inherit_choices(cls, record: RunRecord, earlier: RunRecord) -> None:
        named = {label_named(record, name): each for name, each in earlier.label_thresholds.items()}
        record.label_thresholds = {name: each for name, each in named.items() if name is not None}

    def emit(self, graph: FeatureGraph, scores: str, run: StoredRun, model: ModelRecord) -> dict[Output, str]:
        op, folds, mark = graph.op, run.selector.folds(model), self.record.details["mark"]
        positions = self.held.positions(folds)
        members = ((self.held.gather(run.scores(trial), folds), [share]) for trial, share in model.members.items())
        lines = self._lines(super().combine(members, positions), positions)
        probabilities = op("Sigmoid", op("Add", op("Mul", graph.cast(scores, np.float64), lines.slopes), lines.offsets))
        decision = self.decision_for(model.automatic_rule)
        if_none = "the likeliest label" if decision.fallbacks.any() else "an empty text"
        rule = f'The labels that reach their entries in "thresholds", joined by "{mark}". If none does, {if_none}.'
        each_label = Output(
            "probabilities",
            "double",
            'The probability that each of "classes" applies, in order. They need not add up to 1.',
            columns=tuple(f"probability:{name}" for name in self.labels),
            is_share=True,
        )
        joined = emit_joined(graph, decision.emit(graph, probabilities), self.labels, mark)
        return {Output("prediction", "string", rule): joined, each_label: probabilities}

    def card_text(self) -> CardText:
        labels, shares, thresholds = self.labels, self.held.constants["guess"], self.decision.thresholds
        commonest = np.argsort(-shares, kind="stable")[:_LABELS_LISTED]
        rows = [(labels[at], f"{shares[at]:.1%}", f"{thresholds[at]:.4g}") for at in commonest]
        always = "It gives a row at least one of its labels, even if none applies."
        return CardText(
            scores=["A label is given once its probability reaches its threshold, as in the scores above."],
            data=[f"schema.json lists all {len(labels)} labels."] if len(labels) > len(rows) else [],
            tables=[[("Label", "Share of rows", "Threshold"), *rows]],
            limits=[always] if self.decision.fallbacks.any() else [],
            reveals=["It names every label, however rare, because those are its answers."],
        )

    def _lines(self, scores: np.ndarray, positions: np.ndarray) -> Lines:
        truth = self.held.truth(positions)
        return BinnedScores(scores, self.learnt(truth.labels), truth.shares, [slice(None)]).lines()

    def _score(self, traits: Metric, predicted: np.ndarray, truth: Truth, decision: Any) -> Score:
        value, pulls = self._estimate(traits, predicted, truth, decision)
        # The baseline gives every row the labels that suit this very metric.
        guess = self.guess(truth)
        thresholds = _thresholds_for(traits.name, guess[:1], np.array([float(len(self.held.rows))]), 0.0)
        guessing = replace(self.decision_for({}, with_choices=False), thresholds=thresholds)
        baseline = self._estimate(traits, guess, truth, guessing)[0]
        score = Score(value, self._interval(traits, value, pulls, truth), baseline)
        if traits.name != "micro-f1":
            return score
        given = self.decide(predicted, decision)
        right = self._share_of(traits, precision, truth.labels, given, truth)
        found = self._share_of(traits, precision, given, truth.labels, truth)
        finds = f"Finds {found.value:.0%} of the labels, and {right.value:.0%} of those that it gives are right."
        together = f"F1 is {traits.show(value)}; always giving the commonest labels scores {traits.show(baseline)}."
        return replace(score, headline=f"{finds} {together}", parts={"precision": right, "recall": found})

    def _share_of(self, traits: Metric, formula: Formula, first: np.ndarray, second: np.ndarray, truth: Truth) -> Score:
        value, pulls = formula(first, second, truth.shares)
        return Score(float(value), self._interval(traits, value, pulls * truth.shares / len(pulls), truth), 0.0)


def _thresholds_for(metric: str, probabilities: np.ndarray, weights: np.ndarray, balance: float) -> np.ndarray:
    if metric == "exact-match":  # The likeliest set has each label that is likelier than not.
        return np.full(probabilities.shape[1], 0.5)
    return f1_thresholds(probabilities, weights, 1.0 if metric == "macro-f1" else balance)
