"""What every training by gradient descent starts from: its seeds, its device and its loss."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ABSOLUTE_ERROR, EACH_LABEL, SOFTMAX, SQUARED_ERROR, Trial, TrialControl
from modelbuilder.trainers.objectives import objective_of
from modelbuilder.trainers.pytorch.device import Device
from modelbuilder.trainers.side_columns import SideColumns


class TorchTraining:
    """Holds one trial's inputs and the device that it runs on, and seeds its random numbers."""

    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl, device: Device) -> None:
        self.trial, self.arrays, self.control, self.device = trial, arrays, control, device
        self.objective = objective_of(arrays.summary)
        self.first_scores = torch.from_numpy(self.objective.first_scores(arrays.target[arrays.split(0)[0]]))
        self.random = np.random.default_rng(trial.seed)
        torch.manual_seed(trial.seed)


class TextTraining(TorchTraining):
    """The training of a text model, whose folds share the side columns and the label's scale."""

    smoothing = 0.0

    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl, device: Device) -> None:
        super().__init__(trial, arrays, control, device)
        self.side = SideColumns.fit(arrays)
        self.transform = self.objective.label_transform(arrays.target[arrays.split(0)[0]])
        self._target = device.tensor(self.transform.standardised(arrays.target).astype(np.float32))
        self._weights = device.tensor(arrays.weights.copy())
        # Text models fit the mean, even where the median is wanted.
        of_classes = partial(cross_entropy, smoothing=self.smoothing)
        losses = {SQUARED_ERROR: squared_error, ABSOLUTE_ERROR: squared_error, SOFTMAX: of_classes}
        losses[EACH_LABEL] = label_losses
        self._row_losses: Any = losses[self.objective.name]

    def loss_of(self, output: Tensor, rows: np.ndarray) -> Tensor:
        index = self.device.tensor(rows)
        return (self._row_losses(output, self._target[index]) * self._weights[index]).mean()


def squared_error(output: Tensor, target: Tensor) -> Tensor:
    return (output[..., 0] - target).square()


def cross_entropy(output: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
    return functional.cross_entropy(output.movedim(-1, 1), target.long(), reduction="none", label_smoothing=smoothing)


def label_losses(output: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(output, target.to(output), reduction="none").sum(-1)
