"""Pairs predicted boxes with true ones, by COCO's rule."""

from collections.abc import Sequence

import numpy as np

from modelbuilder.tasks.detection.predictor.boxes import CONFIDENCE, KIND, PLACE
from modelbuilder.trainers.ragged import Ragged, kept

LEAST_OVERLAP = 0.5  # A box finds a true one if they share this much of the area that they cover together.


def as_certain(boxes: Ragged) -> Ragged:
    """Return boxes that were read, as a class and a place, in the form of predicted ones."""
    return Ragged(np.insert(boxes.items, CONFIDENCE, 1, axis=1), boxes.offsets)


def confident(boxes: Ragged, least: float) -> Ragged:
    return kept(boxes, boxes.items[:, CONFIDENCE] >= least)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the intersection over the union of each pair of places, as [first, second]."""
    shared = _shared_areas(first, second)
    return shared / np.maximum(_areas(first)[:, None] + _areas(second) - shared, 1e-12)


def matches(labels: Ragged, predicted: Ragged, least_overlap: float = LEAST_OVERLAP) -> np.ndarray:
    """Return for each predicted box the place in `labels.items` of the true box that it finds, or -1.

    The surest box chooses first, so leaving out less sure ones changes nothing for the rest.
    """
    return matches_at(labels, predicted, [least_overlap])[0]


def matches_at(labels: Ragged, predicted: Ragged, least_overlaps: Sequence[float]) -> np.ndarray:
    """Return a row of `matches` for each least overlap."""
    pairs = [np.zeros((3, 0))]
    for true, boxes, first_true, first in zip(
        labels.rows(), predicted.rows(), labels.offsets, predicted.offsets, strict=False
    ):
        shared = overlaps(boxes[:, PLACE], true[:, PLACE]) * (boxes[:, KIND, None] == true[:, KIND])
        near = np.nonzero(shared >= min(least_overlaps))
        pairs.append(np.stack([first + near[0], first_true + near[1], shared[near]]))
    *places, overlap = np.concatenate(pairs, axis=1)
    box, truth = (each.astype(np.int64) for each in places)
    order = np.lexsort([-overlap, box, -predicted.items[box, CONFIDENCE]])
    found = np.full((len(least_overlaps), len(predicted.items)), -1)
    for row, least in zip(found, least_overlaps, strict=True):
        own, chosen, taken = order[overlap[order] >= least], dict[int, int](), set[int]()
        for each, its_truth in zip(box[own].tolist(), truth[own].tolist(), strict=True):
            if each not in chosen and its_truth not in taken:
                chosen[each] = its_truth
                taken.add(its_truth)
        row[list(chosen)] = list(chosen.values())
    return found


def without_ignored(labels: Ragged, predicted: Ragged, ignored: Ragged) -> Ragged:
    """Leave out the boxes that find nothing, and lie mostly in a region where their class is not to be judged."""
    if not len(ignored.items):
        return predicted
    inside = []
    for boxes, regions in zip(predicted.rows(), ignored.rows(), strict=True):
        shared = _shared_areas(boxes[:, PLACE], regions[:, PLACE]) * (boxes[:, KIND, None] == regions[:, KIND])
        inside.append(shared.max(axis=1, initial=0) >= LEAST_OVERLAP * _areas(boxes[:, PLACE]))
    return kept(predicted, ~np.concatenate(inside) | (matches(labels, predicted) >= 0))


def _areas(places: np.ndarray) -> np.ndarray:
    return places[:, 2].astype(np.float64) * places[:, 3]


def _shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    a, b = first.astype(np.float64)[:, None], second.astype(np.float64)
    sides = np.minimum(a[..., :2] + a[..., 2:], b[:, :2] + b[:, 2:]) - np.maximum(a[..., :2], b[:, :2])
    return np.maximum(sides[..., 0], 0) * np.maximum(sides[..., 1], 0)
