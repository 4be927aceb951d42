"""The slope and the curvature of each of LightGBM's losses that boosting uses, for scores [outputs, rows]."""

from typing import Any

import numpy as np

_LARGEST_EXPONENT = 60
_RAREST = 1e-7


def first_scores(loss: dict[str, Any], labels: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return the best constant for each output. Classes come as rows of 0 and 1."""
    mean = np.array([np.average(each.astype(np.float64), weights=weights) for each in labels])
    if loss["objective"] in ("regression", "huber"):
        return mean
    mean = np.maximum(mean, _RAREST)
    return np.log(mean if loss["objective"] in ("tweedie", "multiclass") else mean / np.maximum(1 - mean, _RAREST))


def differentiate(
    loss: dict[str, Any], scores: np.ndarray, labels: np.ndarray, slopes: np.ndarray, curvatures: np.ndarray
) -> None:
    """Fill in the last two arrays. Making new ones for every tree would take longer than the arithmetic."""
    match loss["objective"]:
        case "regression" | "huber":
            np.subtract(scores, labels, out=slopes)
            if "alpha" in loss:
                slopes.clip(-loss["alpha"], loss["alpha"], out=slopes)
            curvatures.fill(1)
        case "tweedie":
            power = loss["tweedie_variance_power"]
            pull, push = labels * np.exp((1 - power) * scores), np.exp((2 - power) * scores)
            np.subtract(push, pull, out=slopes)
            np.add((2 - power) * push, (power - 1) * pull, out=curvatures)
        case "binary" | "custom":
            np.exp(np.minimum(scores, _LARGEST_EXPONENT, out=slopes), out=slopes)
            slopes /= slopes + 1
            _of_chances(labels, slopes, curvatures)
        case "multiclass":
            np.exp(np.subtract(scores, scores.max(axis=0), out=slopes), out=slopes)
            slopes /= slopes.sum(axis=0)
            _of_chances(labels, slopes, curvatures)
            curvatures *= len(scores) / (len(scores) - 1)  # All classes step at once, which would overshoot.
        case other:
            raise KeyError(other)


def _of_chances(labels: np.ndarray, chances: np.ndarray, curvatures: np.ndarray) -> None:
    """Turn the chances into slopes, in their place."""
    np.subtract(1, chances, out=curvatures)
    curvatures *= chances
    chances -= labels
