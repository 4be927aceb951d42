"""The loss that searches, early stopping and blends minimise."""

import numpy as np


def log_softmax(logits: np.ndarray) -> np.ndarray:
    if logits.shape[1] == 2:  # Reductions along so short an axis are slow.
        return logits - np.logaddexp(logits[:, :1], logits[:, 1:])
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def mean_loss(scores: np.ndarray, target: np.ndarray, weights: np.ndarray, absolute: bool = False) -> float:
    """Log loss for classes; for a number the squared error, or the absolute one."""
    if scores.shape[1] > 1:
        losses = -log_softmax(scores)[np.arange(len(target)), target]
    else:
        errors = scores[:, 0] - target
        losses = np.abs(errors) if absolute else errors * errors
    return float(np.dot(losses.astype(np.float64), weights) / max(weights.sum(dtype=np.float64), 1e-12))
