"""Tunes a backbone's top layers, or all of them, together with a head.

The first fold's model is scored. It then goes on with every picture for a while, and that model ships.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from modelbuilder.tasks.pictures.backbone.folder import BackboneFolder
from modelbuilder.tasks.pictures.backbone.module import Maps
from modelbuilder.tasks.pictures.backbone.network import SIDE, Network, compact
from modelbuilder.tasks.pictures.backbone.pooling import MEAN, PEAK, Pooling
from modelbuilder.tasks.pictures.trainers.model import PictureModel, saving_seconds
from modelbuilder.tasks.pictures.trainers.run_pictures import RunPictures
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, Stopped, Trial, TrialControl, TrialResult, check_stop
from modelbuilder.trainers.pytorch.adamw import AdamGroup, LossScale
from modelbuilder.trainers.pytorch.device import CPU, Device, run_on_best_device
from modelbuilder.trainers.pytorch.training import TorchTraining, cross_entropy
from modelbuilder.trainers.side_columns import SideColumns

_BATCH, _SHIFT, _SMOOTHING = 16, 8, 0.02
_RATE_OF_CONVOLUTIONS, _RATE_OF_TRANSFORMERS, _RATE_OF_THE_HEAD = 1e-4, 3e-5, 2e-3
_RATE_OF_LOWER_LAYERS = 0.1  # As a share. What they know suits any picture, and is easily spoilt.
_ON_ALL_ROWS = 0.2  # The last part of the work, which has every picture.
_WARMING = 0.1
_TIMED_STEPS = 3


def tune(
    trial: Trial, arrays: TrainingArrays, control: TrialControl, folder: BackboneFolder, network: Network
) -> TrialResult:
    result, device, notes = run_on_best_device(lambda on: _Tuning(trial, arrays, control, on, folder, network).run())
    return replace(result, info=result.info | {"device": device.title}, diagnostics=notes)


class _Tuning(TorchTraining):
    def __init__(
        self,
        trial: Trial,
        arrays: TrainingArrays,
        control: TrialControl,
        device: Device,
        folder: BackboneFolder,
        network: Network,
    ) -> None:
        super().__init__(trial, arrays, control, device)
        self.network, self.pictures, self.side = network, RunPictures(arrays), SideColumns.fit(arrays)
        self.module, self.batch = Maps(folder).to(device.where).requires_grad_(False), device.batch(_BATCH)
        used = [name for name, _ in self.module.named_parameters() if name in network.constants]
        self.tuned = {
            name: self.module.get_parameter(name) for name in used[int(len(used) * (1 - trial.settings["tuned"])) :]
        }
        names = list(network.channels)
        self.pooling = Pooling([(names[-2], PEAK), (names[-1], MEAN)])
        width = sum(network.channels[name] for name, _ in self.pooling.readings) + self.side.width
        self.head = torch.zeros(width + 1, arrays.summary.classes, device=device.where, requires_grad=True)
        rate = _RATE_OF_CONVOLUTIONS if folder.is_convolutional else _RATE_OF_TRANSFORMERS
        layers = [each.requires_grad_() for each in self.tuned.values()]
        top = len(used) // 3
        rates = [(layers[:-top], rate * _RATE_OF_LOWER_LAYERS), (layers[-top:], rate), ([self.head], _RATE_OF_THE_HEAD)]
        self.groups = [AdamGroup(parameters, own) for parameters, own in rates if parameters]
        self.loss_scale = LossScale(device.half_type)

    def run(self) -> TrialResult:
        training, judges = self.arrays.split(0)
        began, sample = time.time(), self.random.permutation(training)[: 3 * _BATCH]
        seen = self._without_learning(sample)
        self.centre, self.spread = seen.mean(0), seen.std(0, correction=0).mean().clamp(min=1e-3)
        judging = (time.time() - began) * len(judges) / len(sample)
        seconds = self.trial.deadline - time.time() - 1.3 * judging - 3 * saving_seconds(self.network)
        steps = self.trial.settings["epochs"] * max(len(training), 10 * _BATCH) / self.batch
        for progress in self._progress((1 - _ON_ALL_ROWS) * steps, (1 - _ON_ALL_ROWS) * seconds, len(training)):
            self._step(training, min(progress / _WARMING + 0.05, 1.02 - progress))
            self.control.report(activity="tuning", fraction=progress * (1 - _ON_ALL_ROWS), device=self.device.title)
        networks, heads = {0: self._network()}, {0: self._head()}
        scores = {0: self._scores(self._without_learning(judges), judges).detach().cpu().numpy()}
        seconds = self.trial.deadline - time.time() - 3 * saving_seconds(self.network)
        for progress in self._progress(_ON_ALL_ROWS * steps, seconds, 0):
            self._step(self.arrays.split(ALL_ROWS)[0], 0.2 * (1 - progress))
            self.control.report(activity="tuning", fraction=1 - _ON_ALL_ROWS * (1 - progress))
        networks[ALL_ROWS], heads[ALL_ROWS] = self._network(), self._head()
        model = PictureModel(networks, 1, self.pooling, self.side, heads)
        return TrialResult(scores, model.to_weights(), [0], fitted_all_rows=True)

    def _progress(self, steps: float, seconds: float, least_pictures: int) -> Iterator[float]:
        """Yield how far the schedule is, by its steps or by the clock. Give up if too few pictures would be seen."""
        began = time.time()
        for step in range(round(steps)):
            by_clock = (time.time() - began) / max(seconds, 1e-3) if self.trial.paced else 0.0
            if least_pictures and step == _TIMED_STEPS and by_clock * least_pictures > step * self.batch:
                raise Stopped
            if self.control.should_stop() or by_clock * (1 + 1 / max(step, 1)) >= 1:  # Another step would not fit.
                return
            yield max(step / steps, by_clock)

    def _step(self, rows: np.ndarray, ramp: float) -> None:
        """Small classes are drawn more often. Their scores are raised to match, so that none is favoured in use."""
        labels = self.arrays.target[rows]
        boosts = np.bincount(labels, minlength=self.arrays.summary.classes).clip(1) ** -0.5
        chances = boosts[labels] * self.arrays.weights[rows]
        drawn = self.random.choice(rows, self.batch, p=chances / chances.sum())
        with self.device.mixed_precision(self.device != CPU):
            pooled = self._pooled(self._varied(self._pictures(drawn)))
        scores = self._scores(pooled.float(), drawn) + self.device.tensor(np.log(boosts).astype(np.float32))
        self.loss_scale.step(
            self.groups, cross_entropy(scores, self.device.tensor(self.arrays.target[drawn]), _SMOOTHING).mean(), ramp
        )

    def _varied(self, pictures: Tensor) -> Tensor:
        """Shift and light the pictures anew. None is mirrored unless a trial has shown that this does no harm."""
        top, left = self.random.integers(0, 2 * _SHIFT + 1, 2)
        moved = functional.pad(pictures, [_SHIFT] * 4, "replicate")[..., top : top + SIDE, left : left + SIDE]
        lights, sides = self.device.tensor(self.random.random((2, len(moved), 1, 1, 1), np.float32))
        moved = torch.where(sides < 0.5, moved, moved.flip(3)) if self.trial.settings["mirrored"] else moved
        return (moved * (0.85 + 0.3 * lights)).clamp(0, 1)

    def _pictures(self, rows: np.ndarray) -> Tensor:
        torch.set_num_threads(self.control.threads() if self.trial.paced else 1)
        return self.device.tensor(self.pictures.pixels(rows)).permute(0, 3, 1, 2) / 255

    def _pooled(self, pictures: Tensor) -> Tensor:
        *_, before, last = self.module(pictures)
        return torch.cat([before.amax((2, 3)), last.mean((2, 3))], 1)

    @torch.no_grad()
    def _without_learning(self, rows: np.ndarray) -> Tensor:
        parts = []
        for start in range(0, len(rows), self.batch):
            check_stop(self.control)
            parts.append(self._pooled(self._pictures(rows[start : start + self.batch])))
        return torch.cat(parts)

    def _scores(self, pooled: Tensor, rows: np.ndarray) -> Tensor:
        side = self.device.tensor(self.side.matrix(self.arrays, rows))
        return torch.cat([(pooled - self.centre) / self.spread, side], 1) @ self.head[:-1] + self.head[-1]

    def _head(self) -> np.ndarray:
        head, width = self.head.detach().clone(), len(self.centre)
        head[:width] /= self.spread
        head[-1] -= self.centre @ head[:width]
        return head.cpu().numpy()

    def _network(self) -> Network:
        tuned = {name: compact(each.detach().cpu().numpy().copy()) for name, each in self.tuned.items()}
        return replace(self.network, constants=self.network.constants | tuned)
