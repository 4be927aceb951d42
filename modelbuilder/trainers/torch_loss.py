"""The training loss of the text models."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.label_transform import LabelTransform


class Objective:
    """Log loss for classes, or the squared error of the standardised label, with the rows' weights."""

    def __init__(self, arrays: TrainingArrays, link: LabelTransform, device: torch.device, smoothing: float) -> None:
        target = arrays.target
        encoded = target.astype(np.int64) if arrays.summary.classes else link.standardised(target).astype(np.float32)
        self._target = torch.from_numpy(encoded).to(device)
        self._weights = torch.tensor(arrays.weights, device=device)
        self._smoothing = smoothing

    def __call__(self, output: Tensor, rows: np.ndarray) -> Tensor:
        index = torch.from_numpy(rows).to(output.device)
        target = self._target[index]
        if target.is_floating_point():
            losses = (output[:, 0] - target).square()
        else:
            losses = functional.cross_entropy(output, target, reduction="none", label_smoothing=self._smoothing)
        return (losses * self._weights[index]).mean()
