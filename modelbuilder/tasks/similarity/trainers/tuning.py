"""Tunes the encoder and the head together, so that the encoder learns what overlap cannot tell."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from modelbuilder.features.weights import Weights, part_of, under
from modelbuilder.tasks.similarity.predictor.head import FARTHEST, LEARNT
from modelbuilder.tasks.similarity.trainers.pairs import RunPairs
from modelbuilder.tasks.similarity.trainers.specs import SHIPPED
from modelbuilder.trainers.contract import Stopped, TrialResult
from modelbuilder.trainers.encoder.bert.module import BertModule, masked_mean
from modelbuilder.trainers.encoder.inference import padded
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.encoder.scoring import check_finite, shipped_meanings
from modelbuilder.trainers.encoder.tuning import Tuner, encoder_group
from modelbuilder.trainers.pytorch.adamw import AdamGroup
from modelbuilder.trainers.pytorch.device import Device
from modelbuilder.trainers.pytorch.rehearsal import rehearse

_HEAD_RATE = 1e-3
_REFERENCE_WIDTH = 384  # The settings' rate is for this width. Wider models need smaller steps.
_SAVING_SECONDS, _COUNTED_CHARACTERS = 1.0, 700_000
_TOP_UP_RATE = 0.3  # The first fold's model then learns the rows that it has not seen, at this share of the rate.
_MOST_TOP_UP_SHARE = 0.07  # Of the first fold's time.


class _PairNetwork(nn.Module):
    def __init__(self, encoder: BertModule, head: Weights) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.ParameterDict(
            {name: nn.Parameter(torch.tensor(each), requires_grad=name in LEARNT) for name, each in head.items()}
        )

    def forward(self, ids: np.ndarray, mask: Tensor, overlap: Tensor) -> Tensor:
        """Return a logit for each pair, whose texts are two rows of `ids` in turn."""
        return self.from_meanings(masked_mean(self.encoder.states(ids, mask), mask), overlap)

    def from_meanings(self, meanings: Tensor, overlap: Tensor) -> Tensor:
        head = self.head
        measures = torch.column_stack([overlap, torch.cosine_similarity(meanings[::2], meanings[1::2])])
        inputs = ((measures - head["centre"]) / head["spread"]).clamp(-FARTHEST, FARTHEST)
        hidden = torch.tanh(inputs @ head["into_hidden"] + head["hidden_bias"])
        return hidden @ head["from_hidden"] + inputs @ head["direct"] + head["bias"]

    def stored(self) -> Weights:
        head = {name: each.detach().cpu().numpy().copy() for name, each in self.head.items()}
        return under("head", head) | under("tuned", self.encoder.tuned_weights())


class PairTuner:
    def __init__(
        self, pairs: RunPairs, encoder: Encoder, device: Device, ids_of: Callable[[np.ndarray], list[np.ndarray]]
    ) -> None:
        self.pairs, self.trial, self.encoder, self.device, self.ids_of = pairs, pairs.trial, encoder, device, ids_of
        self.lengths = self._padded_lengths()
        self.tuner = Tuner(self.trial, pairs.control, device, self.lengths)

    def run(self, start: TrialResult) -> TrialResult:
        """Tune each fold from the head that it has at the `start`. The first one's model ships."""
        result, folds = TrialResult(kept_folds=list(start.scores)[:1]), list(start.scores)
        with suppress(Stopped):  # The folds that are done still count.
            for position, fold in enumerate(folds):
                left = self.trial.deadline - _SAVING_SECONDS - time.time()
                end = time.time() + left / (len(folds) - position) if self.trial.paced else math.inf
                shown = position / len(folds), (position + 1) / len(folds)
                self._tune_fold(result, fold, part_of(start.weights, f"{fold}/head"), end, shown)
        return result

    def _padded_lengths(self) -> np.ndarray:
        """Return each pair's tokens. Large data is reckoned by its characters, since training reaches little of it."""
        longer = np.maximum(*(np.array([*map(len, column)]) for column in self.pairs.columns.values()))
        counted = self.pairs.order[: 1 + np.searchsorted(longer[self.pairs.order].cumsum(), _COUNTED_CHARACTERS)]
        tokens = np.array([*map(len, self.ids_of(counted))]).reshape(-1, 2).max(axis=1)
        lengths = np.minimum(tokens.max(), 1 + longer * np.median(tokens / longer[counted])).astype(int)
        lengths[counted] = tokens
        return 2 * lengths

    def _tune_fold(self, result: TrialResult, fold: int, head: Weights, end: float, shown: tuple[float, float]) -> None:
        assert self.encoder.bert is not None
        model = _PairNetwork(BertModule(self.encoder.bert, self.encoder.weights, 0), head).to(self.device.where)
        (training, validation), is_first = self.pairs.arrays.split(fold), not result.scores
        unseen = np.setdiff1d(self.pairs.order, training)
        if is_first:
            rehearse(model, lambda: self._loss(model, training[:4]))
        spared = is_first * min(_MOST_TOP_UP_SHARE, len(unseen) / len(training)) * min(end - time.time(), 1e9)
        scoring = int(self.lengths[validation].sum())
        epochs = self._tune(
            model,
            training,
            1.0,
            epochs=self.trial.settings["epochs"],
            end=end - spared,
            to_validate=scoring,
            shown=shown,
        )
        own = model.stored()
        result.scores[fold] = self._scores(model.eval(), validation)
        if not is_first:
            return
        result.weights = self.encoder.to_weights(without=part_of(own, "tuned")) | under(fold, own) | under(SHIPPED, own)
        result.info, result.fitted_all_rows = {"epochs": epochs, "rows": round(min(epochs, 1) * len(training))}, True
        rows = np.concatenate([unseen, self.tuner.random.permutation(training)[: len(unseen) // 2]])
        more = self._tune(model.train(), rows, _TOP_UP_RATE, epochs=1, end=end, shown=(shown[1], shown[1]))
        result.weights |= under(SHIPPED, model.stored())
        result.info["rows"] += round(min(more, 1) * len(unseen))

    def _tune(self, model: _PairNetwork, rows: np.ndarray, effort: float, **plan: Any) -> float:
        width = self.encoder.weights["words"].shape[1]
        rate = effort * self.trial.settings["rate"] * min(1.0, _REFERENCE_WIDTH / width) ** 1.5
        groups = (
            encoder_group(model.encoder, rate),
            AdamGroup([model.head[name] for name in LEARNT], effort * _HEAD_RATE),
        )
        if not (epochs := self.tuner.tune(groups, partial(self._loss, model), rows, most_tokens=2048, **plan)):
            raise Stopped
        return epochs

    def _logits(self, model: _PairNetwork, rows: np.ndarray) -> Tensor:
        ids = padded(self.ids_of(rows), self.encoder.pad_id)
        mask = self.device.tensor((ids != self.encoder.pad_id).astype(np.float32))
        return model(ids, mask, self.device.tensor(np.array(self.pairs.overlap_of(rows))))

    def _loss(self, model: _PairNetwork, rows: np.ndarray) -> Tensor:
        labels = self.device.tensor(self.pairs.likeness[rows].astype(np.float32))
        return functional.binary_cross_entropy_with_logits(self._logits(model, rows), labels)

    def _scores(self, model: _PairNetwork, rows: np.ndarray) -> np.ndarray:
        scores = np.empty((len(rows), 1), np.float32)
        with torch.no_grad():
            if self.encoder.is_int8:
                tuned = model.encoder.tuned_weights()
                meanings = shipped_meanings(self.encoder, tuned, self.ids_of(rows), self.trial, self.pairs.control)
                given = map(self.device.tensor, (meanings, np.array(self.pairs.overlap_of(rows))))
                scores[:, 0] = model.from_meanings(*given).sigmoid().cpu().numpy()
            else:
                for batch in self.tuner.scoring_batches(rows):
                    scores[batch, 0] = self._logits(model, rows[batch]).sigmoid().cpu().numpy()
        check_finite(self.trial, [scores])
        return scores
