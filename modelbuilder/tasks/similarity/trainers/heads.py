"""Fits the head, which `predictor/head.py` runs, to the measures of each fold."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from modelbuilder.features.weights import Weights, under
from modelbuilder.tasks.similarity.predictor.head import LEARNT, likeness, logistic, standardised
from modelbuilder.tasks.similarity.trainers.pairs import RunPairs
from modelbuilder.tasks.similarity.trainers.specs import SHIPPED
from modelbuilder.trainers.contract import ALL_ROWS, TrialResult

_STEPS, _STEPS_FOR_ALL_ROWS = 100, 40
_LEAST_SPREAD = 0.05  # A measure that hardly varied in training must not be blown up.
_BIAS_PENALTY = 0.01  # As a share of that on the other weights.


def fit_heads(pairs: RunPairs, measures: np.ndarray, width: int, decay: float) -> TrialResult:
    """Score the first folds whose rows all have `measures`, which are in the pairs' order.

    The head that ships carries on from the first fold's with all those rows, so it is sound however soon it must stop.
    """
    result, should_stop = TrialResult(fitted_all_rows=True, info={"rows": len(measures)}), pairs.control.should_stop
    places, labels = np.argsort(pairs.order), pairs.likeness[pairs.order[: len(measures)]]
    for fold in (fold for fold in pairs.trial.folds if fold != ALL_ROWS):
        training, validation = (places[rows] for rows in pairs.arrays.split(fold))
        if validation.max() >= len(measures):
            break
        training = training[training < len(measures)]
        head = _random_head(measures[training], width, pairs.trial.seed)
        head = _fitted(head, measures[training], labels[training], decay, _STEPS, should_stop)
        if not result.scores:
            shipped = _fitted(head, measures, labels, decay, _STEPS_FOR_ALL_ROWS, should_stop)
            result.weights |= under(f"{SHIPPED}/head", shipped)
        elif should_stop():
            break
        result.scores[fold] = likeness(head, measures[validation])[:, None].astype(np.float32)
        result.weights |= under(f"{fold}/head", head)
        result.kept_folds.append(fold)
    return result


def _random_head(measures: np.ndarray, width: int, seed: int) -> Weights:
    count, random = measures.shape[1], np.random.default_rng(seed)
    return {
        "centre": measures.mean(axis=0),
        "spread": np.maximum(measures.std(axis=0), _LEAST_SPREAD),
        "into_hidden": random.normal(0, 0.2, (count, width)),
        "hidden_bias": np.zeros(width),
        "from_hidden": random.normal(0, 0.1, width),
        "direct": np.zeros(count),
        "bias": np.zeros(1),
    }


def _fitted(
    head: Weights, measures: np.ndarray, labels: np.ndarray, decay: float, steps: int, should_stop: Callable[[], bool]
) -> Weights:
    """Minimise the log loss, with a penalty on the weights that counts for less as the rows grow."""
    inputs, labels = standardised(head, measures).astype(np.float32), labels.astype(np.float32)
    sizes = [head[name].size for name in LEARNT]
    penalty = np.repeat([_BIAS_PENALTY if "bias" in name else 1.0 for name in LEARNT], sizes) * decay / len(labels)

    def parts(flat: np.ndarray) -> Weights:
        split = np.split(flat.astype(np.float32), np.cumsum(sizes)[:-1])
        return {name: part.reshape(head[name].shape) for name, part in zip(LEARNT, split, strict=True)}

    def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
        into_hidden, hidden_bias, from_hidden, direct, bias = parts(flat).values()
        hidden = np.tanh(inputs @ into_hidden + hidden_bias)
        logits = hidden @ from_hidden + inputs @ direct + bias
        errors = (logistic(logits) - labels) / len(labels)
        inner = errors[:, None] * from_hidden * (1 - hidden**2)
        slopes = (inputs.T @ inner).ravel(), inner.sum(axis=0), errors @ hidden, errors @ inputs, [errors.sum()]
        loss = np.mean(np.logaddexp(0, logits) - labels * logits, dtype=np.float64) + penalty @ flat**2 / 2
        return loss, np.concatenate(slopes) + penalty * flat

    def stop_if_told(flat: np.ndarray) -> None:
        if should_stop():
            raise StopIteration

    start = np.concatenate([head[name].ravel() for name in LEARNT], dtype=np.float64)
    found = minimize(
        loss_and_slope, start, method="L-BFGS-B", jac=True, callback=stop_if_told, options={"maxiter": steps}
    )
    return head | parts(found.x)
