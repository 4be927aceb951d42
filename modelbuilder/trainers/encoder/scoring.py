"""Scores a tuned encoder through the graph that it ships as, since only that rounds as an encoder in int8 does."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.features.weights import Weights
from modelbuilder.trainers.contract import Trial, TrialControl, check_stop
from modelbuilder.trainers.encoder.inference import BatchEncoder
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.pytorch.device import CPU


def check_finite(trial: Trial, arrays: Iterable[np.ndarray]) -> None:
    """Raise training-diverged for any NaN or infinity. Weights are checked too, as rounding would hide those."""
    if not all(np.isfinite(each).all() for each in arrays):
        raise TRAINING_DIVERGED.error(trainer=trial.trainer)


def shipped_meanings(
    encoder: Encoder, tuned: Weights, texts: Sequence[np.ndarray], trial: Trial, control: TrialControl
) -> np.ndarray:
    """Return the mean of each text's last states, given its ids. Raises `Stopped`."""
    check_finite(trial, tuned.values())
    meanings = np.empty((len(texts), encoder.weights["words"].shape[1]), np.float32)
    for batch, (views, _) in BatchEncoder(encoder.with_weights(tuned), CPU, control).encode(texts):
        check_stop(control)
        meanings[batch] = views[:, 0]
    return meanings


@dataclass
class StoppableSession:
    """A session that raises `Stopped` when the trial is to end."""

    session: Any
    trial: Trial
    control: TrialControl

    def run(self, outputs: None, batch: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        check_stop(self.control)
        found = self.session.run(outputs, batch)
        check_finite(self.trial, found)
        return found
