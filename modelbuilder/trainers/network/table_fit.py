"""Train the table network on all folds at once, with a schedule that ends when its time does."""

import math
import time
from collections.abc import Iterator
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from modelbuilder.diagnostics.catalogue.training import TRAINING_DIVERGED
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial, TrialControl, TrialResult
from modelbuilder.trainers.label_transform import LabelTransform
from modelbuilder.trainers.losses import mean_loss
from modelbuilder.trainers.network.table_inputs import TableInputs
from modelbuilder.trainers.network.table_model import TableNetwork
from modelbuilder.trainers.torch_device import Device, run_on_best_device
from modelbuilder.trainers.torch_optimiser import AdamW, Group
from modelbuilder.trainers.torch_rehearsal import rehearse
from modelbuilder.trainers.weights import under

MIN_STEPS = 150
FIRST_CHECKPOINT, CHECKPOINT_GAP = 0.15, 0.1
WARM_UP_SHARE = 0.1
VALIDATION_BATCH = 1024


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    def train(device: Device) -> TrialResult:
        control.report(device=device.title)
        training = TableTraining(trial, arrays, device.where, device.batch(trial.settings["batch"]))
        rehearse(training.model, lambda: training.loss(training.first_batch()))
        return training.run(control)

    fitted, device, notes = run_on_best_device(train)
    fitted.info["device"], fitted.diagnostics = device.title, notes
    return fitted


class TableTraining:
    def __init__(self, trial: Trial, arrays: TrainingArrays, device: torch.device, batch: int) -> None:
        self.trial, self.arrays, self.device, self.batch = trial, arrays, device, batch
        settings, summary = trial.settings, arrays.summary
        torch.manual_seed(trial.seed)
        self.random = np.random.default_rng(trial.seed)
        self.training, self.validation = zip(*(arrays.split(fold) for fold in trial.folds), strict=True)
        self.inputs = TableInputs.fit(arrays)
        self.links = [
            LabelTransform.fit(arrays.target[rows], summary.classes, settings["power"] > 0) for rows in self.training
        ]
        self.model = TableNetwork(len(trial.folds), summary, self.inputs, settings).to(device)
        # Only the rows in use are prepared: a trial on a sample of large data must stay quick.
        in_use, self.position = arrays.rows_in(trial.folds)
        self.numbers = self._tensor(self.inputs.numbers(arrays.numbers[in_use]))
        self.categories = self._tensor(arrays.categories[in_use])
        self.row_weights = self._tensor(arrays.weights[in_use])
        target = arrays.target[in_use]
        if summary.classes:
            self.targets = self._tensor(target.astype(np.int64)).expand(len(self.links), -1)
        else:
            self.targets = self._tensor(np.stack([link.standardised(target) for link in self.links], dtype=np.float32))

    def run(self, control: TrialControl) -> TrialResult:
        trial, settings = self.trial, self.trial.settings
        optimiser = self._optimiser()
        steps_an_epoch = math.ceil(max(map(len, self.training)) / self.batch)
        steps = max(settings["epochs"] * steps_an_epoch, MIN_STEPS)
        best_loss, best, best_step = math.inf, TrialResult.nothing(), 0
        checkpoint, began = FIRST_CHECKPOINT, time.time()
        end = self._end(0.0)
        for step, rows in enumerate(self._batches(steps_an_epoch), 1):
            progress = max(step / steps, (time.time() - began) / max(end - began, 1e-3) if trial.paced else 0.0)
            optimiser.step(self.loss(rows), _ramp(progress))
            last = progress >= 1 or control.should_stop() or time.time() > end
            if progress < checkpoint and not last:
                continue
            checked_at = time.time()
            with optimiser.averaged() if progress < 0.95 else nullcontext():
                loss, scores = self._validate()
                if loss < best_loss:
                    best_loss, best, best_step = loss, self._fitted(scores), step
            learning_by_heart = loss > best_loss * 1.02 and step > best_step * 1.5
            if last or learning_by_heart:
                break
            checking = time.time() - checked_at
            end = self._end(checking)
            checkpoint = progress + max(CHECKPOINT_GAP, 12 * checking / max(end - began, 1e-3) if trial.paced else 0.0)
            control.report(fraction=progress, activity=f"epoch {step // steps_an_epoch + 1}")
        epochs = step / steps_an_epoch
        best.info = {"epochs": epochs, "best_epoch": best_step / steps_an_epoch}
        best.info["epoch_seconds"] = (time.time() - began) / epochs
        return best

    def loss(self, rows: Tensor) -> Tensor:
        settings = self.trial.settings
        output, target = self.model(self.numbers[rows], self.categories[rows]), self.targets.gather(1, rows)
        if self.arrays.summary.classes:
            losses = functional.cross_entropy(output.transpose(1, 2), target, reduction="none")
        elif self.links[0].log_ceiling:
            losses = _tweedie(output[:, :, 0].clamp(-20, 20), target, settings["power"])
        elif settings["absolute"]:
            losses = functional.smooth_l1_loss(output[:, :, 0], target, reduction="none", beta=0.02)
        else:
            losses = (output[:, :, 0] - target).square()
        return (losses * self.row_weights[rows]).mean()

    def first_batch(self) -> Tensor:
        return self._tensor(self.position[np.stack([np.resize(rows, self.batch) for rows in self.training])])

    def _end(self, checking: float) -> float:
        """When training must end for one more validation to fit."""
        return self.trial.deadline - 1.2 * checking - 0.03

    def _optimiser(self) -> AdamW:
        rate, decay = self.trial.settings["rate"], self.trial.settings["decay"]

        def named(*prefixes: str) -> list[Tensor]:
            return [weight for name, weight in self.model.weights.items() if name.startswith(prefixes)]

        gate = Group(named("gate"), 3 * rate, self.trial.settings["gate_decay"])
        matrices = Group(named("matrix", "mix", "table"), rate, decay)
        return AdamW([matrices, gate, Group(named("bias", "frequency", "phase"), rate)])

    def _batches(self, steps_an_epoch: int) -> Iterator[Tensor]:
        """[folds, batch] positions, without end. A fold that runs out of rows starts its shuffle again."""
        while True:
            shuffles = [
                np.resize(self.random.permutation(rows), (steps_an_epoch, self.batch)) for rows in self.training
            ]
            yield from self._tensor(self.position[np.stack(shuffles, axis=1)])

    def _validate(self) -> tuple[float, list[np.ndarray]]:
        longest = max(map(len, self.validation))
        rows = self._tensor(self.position[np.stack([np.resize(each, longest) for each in self.validation])])
        self.model.eval()
        with torch.no_grad():
            parts = [self.model(self.numbers[part], self.categories[part]) for part in rows.split(VALIDATION_BATCH, 1)]
        self.model.train()
        raw = torch.cat(parts, dim=1).cpu().numpy()
        scores = [
            link.labels(own[: len(each)]) for link, own, each in zip(self.links, raw, self.validation, strict=True)
        ]
        every = np.concatenate(self.validation)
        arrays, absolute = self.arrays, self.trial.settings["absolute"]
        loss = mean_loss(np.concatenate(scores), arrays.target[every], arrays.weights[every], absolute)
        if not math.isfinite(loss):
            raise TRAINING_DIVERGED.error(trainer=self.trial.trainer)
        return loss, scores

    def _fitted(self, scores: list[np.ndarray]) -> TrialResult:
        folds = self.trial.folds
        weights = under("net", {name: each.detach().cpu().numpy().copy() for name, each in self.model.weights.items()})
        weights |= under("inputs", vars(self.inputs))
        weights["relu"] = np.array([self.model.relu])
        weights |= {"folds": np.array(folds), "links": np.stack([link.to_array() for link in self.links])}
        return TrialResult(dict(zip(folds, scores, strict=True)), weights, folds)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def _ramp(progress: float) -> float:
    """The learning rate's share of its peak: quickly up, then slowly down to nothing."""
    return max(0.0, min((progress + 0.01) / WARM_UP_SHARE, (1 - progress) / (1 - WARM_UP_SHARE)))


def _tweedie(log_mean: Tensor, target: Tensor, power: float) -> Tensor:
    """A loss whose optimum is the mean, for a label whose spread grows with its size."""
    if power == 1:
        return log_mean.exp() - target * log_mean
    return ((2 - power) * log_mean).exp() / (2 - power) - target * ((1 - power) * log_mean).exp() / (1 - power)
