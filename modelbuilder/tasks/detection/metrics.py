"""The formulas that score boxes. None is a mean over pictures, so a picture's pull is the slope in its weight."""

from collections.abc import Iterator, Sequence

import numpy as np

from modelbuilder.engine.target import Estimate
from modelbuilder.tasks.detection.matching import LEAST_OVERLAP, confident, matches, matches_at
from modelbuilder.tasks.detection.predictor.boxes import CONFIDENCE, KIND, LEAST_CONFIDENCE
from modelbuilder.trainers.ragged import Ragged, owners

_RECALLS, _OVERLAPS = np.linspace(0, 1, 101), np.linspace(0.5, 0.95, 10).tolist()  # As in COCO.


def map50(labels: Ragged, predicted: Ragged, weights: np.ndarray) -> Estimate:
    return _mean_precision(labels, predicted, weights, [LEAST_OVERLAP])


def map50_95(labels: Ragged, predicted: Ragged, weights: np.ndarray) -> Estimate:
    return _mean_precision(labels, predicted, weights, _OVERLAPS)


def precision(labels: Ragged, predicted: Ragged, weights: np.ndarray) -> Estimate:
    shown = confident(predicted, LEAST_CONFIDENCE)
    return _share(_found_in_each(labels, shown), np.diff(shown.offsets), weights)


def recall(labels: Ragged, predicted: Ragged, weights: np.ndarray) -> Estimate:
    return _share(_found_in_each(labels, confident(predicted, LEAST_CONFIDENCE)), np.diff(labels.offsets), weights)


def average_precisions(labels: Ragged, predicted: Ragged, least_overlap: float = LEAST_OVERLAP) -> dict[int, float]:
    """Return the average precision of each class that has a true box."""
    return {kind: each[0] for kind, each in _by_class(labels, predicted, np.ones(len(labels)), [least_overlap])}


def _found_in_each(labels: Ragged, predicted: Ragged) -> np.ndarray:
    return np.bincount(owners(predicted), matches(labels, predicted) >= 0, len(labels))


def _share(part: np.ndarray, whole: np.ndarray, weights: np.ndarray) -> Estimate:
    total = whole @ weights or 1.0
    share = part @ weights / total
    return share, (part - share * whole) / total * len(whole)


def _mean_precision(labels: Ragged, predicted: Ragged, weights: np.ndarray, overlaps: Sequence[float]) -> Estimate:
    estimates = [each for _, each in _by_class(labels, predicted, weights, overlaps)]
    scores, pulls = zip(*estimates or [(0.0, np.zeros(len(labels)))], strict=True)
    return float(np.mean(scores)), np.mean(pulls, axis=0)


def _by_class(
    labels: Ragged, predicted: Ragged, weights: np.ndarray, overlaps: Sequence[float]
) -> Iterator[tuple[int, Estimate]]:
    """Yield the average precision of each class, at each least overlap."""
    hits, pictures, true_pictures = matches_at(labels, predicted, overlaps) >= 0, owners(predicted), owners(labels)
    ranked = np.argsort(-predicted.items[:, CONFIDENCE], kind="stable")
    for kind in np.unique(labels.items[:, KIND]):
        true = np.bincount(true_pictures[labels.items[:, KIND] == kind], minlength=len(labels))
        own = ranked[predicted.items[ranked, KIND] == kind]
        for right in hits[:, own]:
            yield int(kind), _average_precision(right, pictures[own], true, weights)


def _average_precision(right: np.ndarray, pictures: np.ndarray, true: np.ndarray, weights: np.ndarray) -> Estimate:
    """The score is COCO's. The pulls are those of the plain area under the curve, which is close to it and smooth."""
    total, found = true @ weights or 1.0, weights[pictures] * right
    given = np.maximum(np.cumsum(weights[pictures]), 1e-12)
    precisions, recalls = np.cumsum(found) / given, (np.cumsum(found) / total).round(12)
    best_from_here = np.append(np.maximum.accumulate(precisions[::-1])[::-1], 0)
    later, later_precision = (np.cumsum(each[::-1])[::-1] for each in (found / given, found * precisions / given))
    slopes = np.bincount(pictures, right * (precisions + later) - later_precision, len(true))
    pulls = (slopes - found @ precisions / total * true) / total * len(true)
    return float(best_from_here[np.searchsorted(recalls, _RECALLS)].mean()), pulls
