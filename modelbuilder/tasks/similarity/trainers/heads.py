"""Fits the head, which `predictor/head.py` runs, to the measures of each fold."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from modelbuilder.features.weights import Weights, under
from modelbuilder.tasks.similarity.predictor.head import LEARNT, likeness, logistic, standardised
from modelbuilder.tasks.similarity.trainers.pairs import RunPairs
from modelbuilder.tasks.similarity.trainers.specs import SHIPPED
from modelbuilder.trainers.contract import ALL_ROWS, TrialResult

_STEPS = 100
_LEAST_SPREAD = 0.05  # A measure that hardly varied in training must not be blown up.


def fit_heads(pairs: RunPairs, measures: np.ndarray, width: int, decay: float) -> TrialResult:
    """Score the first folds whose rows all have `measures`, which are in the pairs' order. Ship a fit to them all."""
    trial, result = pairs.trial, TrialResult()
    places = np.argsort(pairs.order)

    def fitted(rows: np.ndarray) -> Weights:
        rows = rows[places[rows] < len(measures)]
        return fit_head(
            measures[places[rows]], pairs.likeness[rows], width, decay, trial.seed, pairs.control.should_stop
        )

    for fold in (fold for fold in trial.folds if fold != ALL_ROWS):
        training, validation = pairs.arrays.split(fold)
        if places[validation].max() >= len(measures):
            break
        head = fitted(training)
        if not result.scores:
            result.weights |= under(f"{SHIPPED}/head", fitted(pairs.order))
        if pairs.control.should_stop():  # The last fit was cut short.
            break
        result.scores[fold] = likeness(head, measures[places[validation]])[:, None].astype(np.float32)
        result.weights |= under(f"{fold}/head", head)
    result.kept_folds, result.fitted_all_rows = list(result.scores), len(measures) == len(places)
    return result if result.scores else TrialResult()


def fit_head(
    measures: np.ndarray, labels: np.ndarray, width: int, decay: float, seed: int, should_stop: Callable[[], bool]
) -> Weights:
    """Minimise the log loss, with a penalty on the weights that counts for less as the rows grow."""
    head = {"centre": measures.mean(axis=0), "spread": np.maximum(measures.std(axis=0), _LEAST_SPREAD)}
    inputs, labels = standardised(head, measures).astype(np.float32), labels.astype(np.float32)
    count, random = inputs.shape[1], np.random.default_rng(seed)
    start = [
        random.normal(0, 0.2, (count, width)),
        np.zeros(width),
        random.normal(0, 0.1, width),
        np.zeros(count),
        np.zeros(1),
    ]
    ends = np.cumsum([each.size for each in start])[:-1]
    penalty = np.concatenate(
        [np.full(each.size, 0.01 if "bias" in name else 1.0) for name, each in zip(LEARNT, start, strict=True)]
    )
    penalty *= decay / len(inputs)

    def parts(flat: np.ndarray) -> list[np.ndarray]:
        return [
            part.reshape(like.shape) for part, like in zip(np.split(flat.astype(np.float32), ends), start, strict=True)
        ]

    def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
        into_hidden, hidden_bias, from_hidden, direct, bias = parts(flat)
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

    flat = np.concatenate([each.ravel() for each in start])
    flat = minimize(
        loss_and_slope, flat, method="L-BFGS-B", jac=True, callback=stop_if_told, options={"maxiter": _STEPS}
    ).x
    return head | dict(zip(LEARNT, parts(flat), strict=True))
