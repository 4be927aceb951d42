"""Fine-tunes an encoder's upper layers, starting from a head that was fitted on its frozen embeddings."""

import math
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from modelbuilder.features.weights import Weights, under
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, Stopped, Trial, TrialControl, TrialResult
from modelbuilder.trainers.encoder.bert.module import BertModule, masked_mean
from modelbuilder.trainers.encoder.embeddings import Embeddings
from modelbuilder.trainers.encoder.emit import SHIPPED
from modelbuilder.trainers.encoder.inference import padded
from modelbuilder.trainers.encoder.scoring import check_finite, shipped_meanings
from modelbuilder.trainers.encoder.tuning import BATCH_TOKENS, Tuner, encoder_group
from modelbuilder.trainers.pytorch.adamw import AdamGroup, adamw_step
from modelbuilder.trainers.pytorch.device import CPU, Device
from modelbuilder.trainers.pytorch.rehearsal import rehearse
from modelbuilder.trainers.pytorch.training import TextTraining

HEAD_ROWS, HEAD_STEPS, HEAD_BATCH, HEAD_RATE = 20_000, 400, 256, 0.03
_SAMPLE_HEAD_STEPS = 8  # With more, a head would learn a small sample by heart.
_REFERENCE_WIDTH = 384  # The settings' rate is for this width. Wider models need smaller steps.
_CLASS_GAIN = 10.0  # The length of an embedding as the head sees it.
_DROPOUT = 0.1
_SAVING_SECONDS = 0.5
_LEAST_CHANCE = 0.25
_TOP_UP_EFFORT = 0.5  # The held-out rows are learnt with this share of a fold's rate and epochs.
_TOP_UP_COST = 0.25  # That takes this share of a fold's time.


class _TunedModel(nn.Module):
    def __init__(self, encoder: BertModule, centre: np.ndarray, scale: float, side_columns: int, outputs: int) -> None:
        super().__init__()
        self.encoder, self.scale = encoder, scale
        self.centre = nn.Buffer(torch.from_numpy(centre))
        self.head = nn.Parameter(torch.zeros(len(centre) + side_columns, outputs))
        self.head_bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, pooled: Tensor, side: Tensor) -> Tensor:
        text = functional.dropout((pooled - self.centre) * self.scale, _DROPOUT, self.training)
        return torch.cat([text, side], dim=1) @ self.head + self.head_bias

    def stored(self) -> Weights:
        head = self.head.detach().cpu().numpy().copy()
        head[: len(self.centre)] *= self.scale
        return self.encoder.tuned_weights() | {"head": head, "head_bias": self.head_bias.detach().cpu().numpy().copy()}


class FineTuner(TextTraining):
    smoothing = 0.1

    def __init__(
        self, trial: Trial, arrays: TrainingArrays, control: TrialControl, device: Device, embeddings: Embeddings
    ) -> None:
        super().__init__(trial, arrays, control, device)
        self.embeddings, self.encoder, training = embeddings, embeddings.encoder, arrays.split(0)[0]
        self.first_tuned = 0 if trial.settings["all_layers"] else self.encoder.middle
        self.cached = self.first_tuned == self.encoder.middle and len(embeddings.states) == len(embeddings.ids)
        self.lengths = np.zeros(arrays.summary.rows, np.int64)
        self.lengths[list(embeddings.ids)] = [*map(len, embeddings.ids.values())]
        self.tuner = Tuner(trial, control, device, self.lengths)
        self.random = self.tuner.random
        self.is_embedded = np.isin(np.arange(arrays.summary.rows), list(embeddings.views))
        embedded = training[self.is_embedded[training]]
        sample = embeddings.matrix(embedded[:: 1 + len(embedded) // 2000], 0)
        self.centre = sample.mean(axis=0)
        spread = float(np.linalg.norm(sample - self.centre, axis=1).mean())
        self.scale = (_CLASS_GAIN if self.objective.classes else 1.0) / max(spread, 1e-3)

    def run(self) -> TrialResult:
        """Tune each fold, and ship the mean of their weights, which start from the same point and stay close to it."""
        first: Weights = {}
        total: Weights = {}
        of_all_rows: Weights = {}
        scores, epochs = {}, 0.0
        for position, fold in enumerate(self.trial.folds):
            if fold == ALL_ROWS:
                continue
            training, validation = self.arrays.split(fold)
            end = self._end_of_turn(position)
            model = self._with_fitted_head(training)
            trained = self._train(model, training, self.lengths[validation].sum(), end, position)
            own = model.stored()
            found = self._scores(model, validation) if trained else None
            if found is None:
                break
            scores[fold], first, epochs = found, first or own, epochs + trained
            total = {name: total.get(name, 0) + array.astype(np.float32) for name, array in own.items()}
            if not position and ALL_ROWS in self.trial.folds:
                of_all_rows = self._taught_the_rest(model, training)
        if not scores:
            return TrialResult()
        mean = {name: (total[name] / len(scores)).astype(first[name].dtype) for name in first}
        weights = self.encoder.to_weights(without=first) | self.side.to_weights()
        weights |= under(self.trial.folds[0], first)
        weights |= under(SHIPPED, of_all_rows or mean)
        weights |= {"centre": self.centre, "link": self.transform.to_array()}
        info = {"epochs": epochs / len(scores)}
        return TrialResult(scores, weights, self.trial.folds[:1], info, fitted_all_rows=bool(of_all_rows))

    def _end_of_turn(self, position: int) -> float:
        """Return when the fold at this position has had its share of the time that is left."""
        costs = [_TOP_UP_COST if fold == ALL_ROWS else 1.0 for fold in self.trial.folds[position:]]
        left = self.trial.deadline - _SAVING_SECONDS - time.time()
        return time.time() + left * costs[0] / sum(costs) if self.trial.paced else math.inf

    def _taught_the_rest(self, model: _TunedModel, seen: np.ndarray) -> Weights:
        """Tune a fold's model further on the rows that it has not seen, among as many that it has.

        That costs a fraction of tuning anew on all rows. Return no weights if it is stopped.
        """
        every = self.arrays.split(ALL_ROWS)[0]
        is_seen = np.isin(every, seen)
        rows = np.concatenate([every[~is_seen], self.random.permutation(every[is_seen])[: np.count_nonzero(~is_seen)]])
        position = self.trial.folds.index(ALL_ROWS)
        trained = self._train(model.train(), rows, 0, self._end_of_turn(position), position, _TOP_UP_EFFORT)
        return model.stored() if trained else {}

    def _with_fitted_head(self, training: np.ndarray) -> _TunedModel:
        assert self.encoder.bert is not None
        encoder = BertModule(self.encoder.bert, self.encoder.weights, self.first_tuned)
        model = _TunedModel(encoder, self.centre, self.scale, self.side.width, self.arrays.summary.outputs)
        model.head_bias.data += self.first_scores
        model.to(self.device.where)
        rows = self.random.permutation(training[self.is_embedded[training]])[:HEAD_ROWS]
        steps = HEAD_STEPS if self.is_embedded[training].all() else _SAMPLE_HEAD_STEPS
        pooled, side = map(self.device.tensor, (self.embeddings.matrix(rows, 0), self.side.matrix(self.arrays, rows)))
        groups = [AdamGroup([model.head], HEAD_RATE, decay=0.1), AdamGroup([model.head_bias], HEAD_RATE)]
        for step in range(steps):
            batch = self.random.integers(len(rows), size=min(HEAD_BATCH, len(rows)))
            adamw_step(groups, self.loss_of(model(pooled[batch], side[batch]), rows[batch]), 1 - step / steps)
            if self.control.should_stop():
                break
        return model

    def _train(
        self, model: _TunedModel, training: np.ndarray, to_validate: int, end: float, position: int, effort: float = 1.0
    ) -> float:
        """Return the epochs that there was time for, or 0 if stopped. Leave time to score `to_validate` tokens."""
        settings, turns = self.trial.settings, len(self.trial.folds)
        if not position:
            rehearse(model, lambda: self._loss(model, self.random.permutation(training)[:4]))
        rate = effort * settings["rate"] * min(1.0, _REFERENCE_WIDTH / len(self.centre)) ** 1.5
        head = AdamGroup([model.head, model.head_bias], settings.get("head_rate", HEAD_RATE / 30))
        groups = [encoder_group(model.encoder, rate), head]
        epochs, shown = effort * settings["epochs"], (position / turns, (position + 1) / turns)
        loss_of = partial(self._loss, model)
        chances = _favouring_rare(self.arrays.target[training]) if settings.get("favours_rare") else None
        plan: dict[str, Any] = {"epochs": epochs, "end": end, "to_validate": to_validate, "shown": shown}
        most_tokens = BATCH_TOKENS if self.device == CPU else 4 * BATCH_TOKENS  # A GPU would mostly wait for Python.
        return self.tuner.tune(groups, loss_of, training, chances=chances, most_tokens=most_tokens, **plan)

    def _loss(self, model: _TunedModel, rows: np.ndarray) -> Tensor:
        return self.loss_of(self._output(model, rows), rows)

    def _output(self, model: _TunedModel, rows: np.ndarray) -> Tensor:
        ids = padded([self.embeddings.ids[row] for row in rows.tolist()], self.encoder.pad_id)
        mask = self.device.tensor((ids != self.encoder.pad_id).astype(np.float32))
        if self.cached:
            states = self.device.tensor(padded([self.embeddings.states[row] for row in rows.tolist()], 0))
        else:
            states = model.encoder.embeddings(ids)
        first = self.first_tuned if self.cached else 0
        pooled = masked_mean(model.encoder.layers(states, mask, first, self.encoder.layers), mask)
        return model(pooled, self.device.tensor(self.side.matrix(self.arrays, rows)))

    def _outputs_as_shipped(self, model: _TunedModel, rows: np.ndarray) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Yield positions among the rows, and their outputs."""
        if not self.encoder.is_int8:
            yield from ((batch, self._output(model, rows[batch])) for batch in self.tuner.scoring_batches(rows))
            return
        texts = [self.embeddings.ids[row] for row in rows.tolist()]
        meanings = shipped_meanings(self.encoder, model.encoder.tuned_weights(), texts, self.trial, self.control)
        yield np.arange(len(rows)), model(*map(self.device.tensor, (meanings, self.side.matrix(self.arrays, rows))))

    def _scores(self, model: _TunedModel, validation: np.ndarray) -> np.ndarray | None:
        model.eval()
        raw = np.empty((len(validation), self.arrays.summary.outputs), np.float32)
        try:
            with torch.no_grad():
                for batch, output in self._outputs_as_shipped(model, validation):
                    raw[batch] = output.cpu().numpy()
        except Stopped:
            return None  # The earlier folds are still handed in.
        check_finite(self.trial, [raw])
        return self.transform.labels(raw)


def _favouring_rare(target: np.ndarray) -> np.ndarray | None:
    """Return each row's chance to be in a sample, which is lower if all its labels are common.

    Only sets of labels allow that, since their calibration puts each label's true share back.
    """
    if target.ndim == 1:
        return None
    counts = np.count_nonzero(target, axis=0).astype(np.float32)
    rarest = np.where(target, counts, len(target)).min(axis=1)
    return np.sqrt(np.median(counts) / rarest).clip(_LEAST_CHANCE, 1)
