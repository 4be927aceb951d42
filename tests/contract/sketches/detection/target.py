"""Scores boxes. A held-out row is one picture, with any number of true and predicted boxes."""

from typing import ClassVar

import numpy as np
from modelbuilder.tasks.detection.predictor import CONFIDENCE, KIND, PLACE

from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.target import Estimate, Target
from modelbuilder.trainers.ragged import Ragged


def hits(labels: Ragged, predicted: Ragged) -> np.ndarray:
    """Mark each predicted box that is the most confident one to overlap a true box of its class by half."""
    marks = []
    for true, boxes in zip(labels.rows(), predicted.rows(), strict=True):
        free, hit = np.ones(len(true), bool), np.zeros(len(boxes), bool)
        for at in np.argsort(-boxes[:, CONFIDENCE]) if len(true) else ():
            overlaps = _overlaps(boxes[at, PLACE], true[:, PLACE]) * free * (true[:, KIND] == boxes[at, KIND])
            if overlaps.max() >= 0.5:
                hit[at], free[overlaps.argmax()] = True, False
        marks.append(hit)
    return np.concatenate(marks)


def owners(boxes: Ragged) -> np.ndarray:
    return np.repeat(np.arange(len(boxes)), np.diff(boxes.offsets))


def map50(labels: Ragged, predicted: Ragged, weights: np.ndarray) -> Estimate:
    """This is no mean over pictures, so each picture's pull comes from the score's slope in that picture's weight."""
    count, hit, estimates = len(labels), hits(labels, predicted), []
    ranked = np.argsort(-predicted.items[:, CONFIDENCE], kind="stable")
    for kind in np.unique(labels.items[:, KIND]):
        true = np.bincount(owners(labels)[labels.items[:, KIND] == kind], minlength=count)
        own = ranked[predicted.items[ranked, KIND] == kind]
        right, pictures, total = hit[own], owners(predicted)[own], true @ weights or 1.0
        found, given = weights[pictures] * right, np.maximum(np.cumsum(weights[pictures]), 1e-12)
        precision = np.cumsum(found) / given
        score = found @ precision / total
        later, later_precision = (np.cumsum(each[::-1])[::-1] for each in (found / given, found * precision / given))
        slopes = np.bincount(pictures, right * (precision + later) - later_precision, count) - score * true
        estimates.append((score, slopes / total * count))
    scores, pulls = zip(*estimates or [(0.0, np.zeros(count))], strict=True)
    return float(np.mean(scores)), np.mean(pulls, axis=0)


def _overlaps(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    sides = np.minimum(box[:2] + box[2:], others[:, :2] + others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = np.maximum(sides, 0).prod(axis=1)
    return shared / (box[2:].prod() + others[:, 2:].prod(axis=1) - shared)


class BoxesTarget(Target):
    formulas: ClassVar = {"map50": map50}

    def guess(self, truth: Truth) -> Ragged:
        return Ragged.of([self.held.constants["usual_box"][None]] * len(truth.labels))

    def loss(self, scores: Ragged, positions: np.ndarray) -> float:
        truth = self.held.truth(positions)
        return 1.001 - map50(truth.labels, scores, truth.shares)[0]
