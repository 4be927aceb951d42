"""Trains the table network on all folds at once, on a schedule that ends when its time does."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.features.weights import under
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import (
    ABSOLUTE_ERROR,
    ALL_ROWS,
    EACH_LABEL,
    SOFTMAX,
    SQUARED_ERROR,
    Trial,
    TrialControl,
    TrialResult,
)
from modelbuilder.trainers.network.table.inputs import TableInputs
from modelbuilder.trainers.network.table.model import TableNetwork
from modelbuilder.trainers.pytorch.adamw import AdamGroup, adamw_step
from modelbuilder.trainers.pytorch.device import Device
from modelbuilder.trainers.pytorch.rehearsal import rehearse
from modelbuilder.trainers.pytorch.training import TorchTraining, cross_entropy, label_losses, squared_error

MIN_STEPS = 150
FIRST_CHECKPOINT, CHECKPOINT_GAP = 0.15, 0.1
WARM_UP_SHARE = 0.1
VALIDATION_BATCH = 1024
CELLS_AT_ONCE = 1_000_000  # Scaling makes several copies of its numbers.
LATER_ROWS_LEEWAY = 1.15  # The loss on later rows swings by luck, so longer training wins unless it is this much worse.
AVERAGE_EVERY, AVERAGED_SHARE = 4, 0.1  # The running average of the weights spans about this share of the steps.


class TableTraining(TorchTraining):
    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl, device: Device) -> None:
        super().__init__(trial, arrays, control, device)
        control.report(device=device.title)
        self.batch, power = device.batch(trial.settings["batch"]), trial.settings["power"]
        self.training, self.validation = zip(*(arrays.split(fold) for fold in trial.folds), strict=True)
        self.transforms = [self.objective.label_transform(arrays.target[rows], power > 0) for rows in self.training]
        of_mean = partial(_tweedie, power=power) if self.transforms[0].log_ceiling else squared_error
        losses = {SQUARED_ERROR: of_mean, ABSOLUTE_ERROR: _smooth_absolute_error, SOFTMAX: cross_entropy}
        self.row_losses = (losses | {EACH_LABEL: label_losses})[self.objective.name]
        self.inputs = TableInputs.fit(arrays)
        self.model = TableNetwork(len(trial.folds), arrays.summary, self.inputs, trial.settings)
        self.model.weights[f"bias{self.model.depth}"].data += self.first_scores
        self.model.to(device.where)
        self.averages = [each.detach().clone() for each in self.model.parameters()]
        # Only the rows in use are prepared: a trial on a sample of large data must stay quick.
        in_use, self.position = arrays.rows_in(trial.folds)
        parts = np.array_split(np.flatnonzero(in_use), 1 + arrays.numbers.size // CELLS_AT_ONCE)
        self.numbers = device.tensor(np.concatenate([self.inputs.numbers(arrays.numbers[part]) for part in parts]))
        self.categories = device.tensor(arrays.categories[in_use])
        self.row_weights = device.tensor(arrays.weights[in_use])
        target = arrays.target[in_use]
        if target.ndim == 1:  # Each fold has the label on a scale of its own. Sets of labels have no scale.
            target = np.stack([transform.standardised(target) for transform in self.transforms], dtype=np.float32)
        self.targets = device.tensor(target)

    def run(self) -> TrialResult:
        trial, settings, control = self.trial, self.trial.settings, self.control
        rehearse(self.model, lambda: self._loss(self._stacked(self.training, self.batch)))
        groups = self._parameter_groups()
        steps_an_epoch = math.ceil(max(map(len, self.training)) / self.batch)
        steps = max(settings["epochs"] * steps_an_epoch, MIN_STEPS)
        best_loss, best, best_step = math.inf, TrialResult(), 0
        leeway = LATER_ROWS_LEEWAY if self.arrays.summary.by_time else 1.0
        checkpoint, began = FIRST_CHECKPOINT, time.time()
        end = latest_end = trial.deadline - 0.03
        for step, rows in enumerate(self._batches(steps_an_epoch), 1):
            progress = max(step / steps, (time.time() - began) / max(end - began, 1e-3) if trial.paced else 0.0)
            adamw_step(groups, self._loss(rows), _ramp(progress))
            if step % AVERAGE_EVERY == 1:
                for average, parameter in zip(self.averages, self.model.parameters(), strict=True):
                    average.lerp_(parameter.data, min(1.0, AVERAGE_EVERY / (AVERAGED_SHARE * step)))
            last = progress >= 1 or control.should_stop() or time.time() > end
            if progress < checkpoint and not last:
                continue
            checked_at = time.time()
            with self._averaged() if progress < 0.95 else nullcontext():
                loss, scores = self._validate()
                if loss < best_loss * leeway:
                    best_loss, best, best_step = min(loss, best_loss), self._fitted(scores), step
            overfitting = loss > best_loss * 1.02 * leeway and step > best_step * 1.5
            if last or overfitting:
                break
            checking = time.time() - checked_at
            end = latest_end - 1.2 * checking  # One more validation must fit.
            checkpoint = progress + max(CHECKPOINT_GAP, 12 * checking / max(end - began, 1e-3) if trial.paced else 0.0)
            control.report(fraction=progress, activity=f"epoch {step // steps_an_epoch + 1}")
        epochs = step / steps_an_epoch
        best.info = {"epochs": epochs, "best_epoch": best_step / steps_an_epoch}
        best.info["epoch_seconds"] = (time.time() - began) / epochs
        return best

    def _loss(self, rows: Tensor) -> Tensor:
        output = self.model(self.numbers[rows], self.categories[rows])
        target = self.targets[rows] if self.objective.name == EACH_LABEL else self.targets.gather(1, rows)
        return (self.row_losses(output, target) * self.row_weights[rows]).mean()

    def _stacked(self, folds: Sequence[np.ndarray], size: int) -> Tensor:
        """Return the positions [folds, size] of each fold's rows, which are cut off or repeated to fill that size."""
        return self.device.tensor(self.position[np.stack([np.resize(rows, size) for rows in folds])])

    @contextmanager
    def _averaged(self) -> Iterator[None]:
        """Give the model its averaged weights for a while. They are free of the noise of the latest steps."""
        latest = [parameter.data for parameter in self.model.parameters()]
        for parameter, average in zip(self.model.parameters(), self.averages, strict=True):
            parameter.data = average
        yield
        for parameter, data in zip(self.model.parameters(), latest, strict=True):
            parameter.data = data

    def _parameter_groups(self) -> list[AdamGroup]:
        rate, decay = self.trial.settings["rate"], self.trial.settings["decay"]

        def named(*prefixes: str) -> list[Tensor]:
            return [weight for name, weight in self.model.weights.items() if name.startswith(prefixes)]

        gate = AdamGroup(named("gate"), 3 * rate, self.trial.settings["gate_decay"])
        matrices = AdamGroup(named("matrix", "mix", "table"), rate, decay)
        return [matrices, gate, AdamGroup(named("bias", "frequency", "phase"), rate)]

    def _batches(self, steps_an_epoch: int) -> Iterator[Tensor]:
        """Yield positions [folds, batch] without end. A fold that runs out of rows starts its shuffle again."""
        while True:
            shuffles = [self.random.permutation(rows) for rows in self.training]
            yield from self._stacked(shuffles, steps_an_epoch * self.batch).split(self.batch, 1)

    def _validate(self) -> tuple[float, list[np.ndarray]]:
        rows = self._stacked(self.validation, max(map(len, self.validation)))
        self.model.eval()
        with torch.no_grad():
            parts = [self.model(self.numbers[part], self.categories[part]) for part in rows.split(VALIDATION_BATCH, 1)]
        self.model.train()
        raw = torch.cat(parts, dim=1).cpu().numpy()
        scores = [self.transforms[at].labels(raw[at, : len(each)]) for at, each in enumerate(self.validation)]
        every = np.concatenate(self.validation)
        loss = self.objective.mean_loss(np.concatenate(scores), self.arrays.target[every], self.arrays.weights[every])
        if not math.isfinite(loss):
            raise TRAINING_DIVERGED.error(trainer=self.trial.trainer)
        return loss, scores

    def _fitted(self, scores: list[np.ndarray]) -> TrialResult:
        folds = self.trial.folds
        weights = under("net", {name: each.detach().cpu().numpy().copy() for name, each in self.model.weights.items()})
        weights |= under("inputs", vars(self.inputs))
        weights["relu"] = np.array([self.model.relu])
        weights |= {"folds": np.array(folds), "links": np.stack([each.to_array() for each in self.transforms])}
        scored = {fold: each for fold, each in zip(folds, scores, strict=True) if fold != ALL_ROWS}
        return TrialResult(scored, weights, list(scored), fitted_all_rows=ALL_ROWS in folds)


def _ramp(progress: float) -> float:
    """Return the learning rate's share of its peak, which rises quickly and then falls slowly to nothing."""
    return max(0.0, min((progress + 0.01) / WARM_UP_SHARE, (1 - progress) / (1 - WARM_UP_SHARE)))


def _smooth_absolute_error(output: Tensor, target: Tensor) -> Tensor:
    return functional.smooth_l1_loss(output[..., 0], target, reduction="none", beta=0.02)


def _tweedie(output: Tensor, target: Tensor, power: float) -> Tensor:
    """Return a loss whose optimum is the logarithm of the mean, for a label whose spread grows with its size."""
    log_mean = output[..., 0].clamp(-20, 20)
    if power == 1:
        return log_mean.exp() - target * log_mean
    return ((2 - power) * log_mean).exp() / (2 - power) - target * ((1 - power) * log_mean).exp() / (1 - power)
