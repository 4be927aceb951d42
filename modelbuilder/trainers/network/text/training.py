"""Trains a bag-of-n-grams network for each fold, on a schedule that ends when the fold's share of the time does."""

import math
import time
from itertools import chain, count

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor

from modelbuilder.features.weights import under
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, Trial, TrialControl, TrialResult
from modelbuilder.trainers.network.text.model import BagNetwork, RowAdagrad
from modelbuilder.trainers.network.text.spec import MAX_EMBEDDING_WEIGHTS
from modelbuilder.trainers.pytorch.device import Device
from modelbuilder.trainers.pytorch.rehearsal import rehearse
from modelbuilder.trainers.pytorch.training import TextTraining

MIN_STEPS = 80
REHEARSAL_ROWS = 512
VALIDATION_BATCH = 2048
_SECONDS_TO_VALIDATE_AN_ENTRY = 5e-8


class BagTraining(TextTraining):
    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl, device: Device) -> None:
        super().__init__(trial, arrays, control, device)
        assert arrays.ngrams is not None
        self.in_use = _commonest(arrays.ngrams, MAX_EMBEDDING_WEIGHTS // (trial.settings["width"] * len(trial.folds)))
        self.ngrams = arrays.ngrams if self.in_use.all() else arrays.ngrams[:, self.in_use]

    def run(self) -> TrialResult:
        trial, scores, epochs = self.trial, {}, []
        weights = {"text": self.in_use, "link": self.transform.to_array()} | self.side.to_weights()
        sizes = self.ngrams.shape[1], self.side.width, trial.settings["width"], self.arrays.summary.outputs
        for position, fold in enumerate(trial.folds):
            if self.control.should_stop():
                break
            training, validation = self.arrays.split(fold)
            model = BagNetwork(*sizes)
            model.output_bias.data += self.first_scores
            model.to(self.device.where)
            if not position:
                self._rehearse(model, training)
            share = (trial.deadline - time.time()) / (len(trial.folds) - position if trial.paced else 1)
            closing = 0.05 + _SECONDS_TO_VALIDATE_AN_ENTRY * self.ngrams.nnz * len(validation) / self.ngrams.shape[0]
            trained = self._train(model, training, time.time() + share - closing, position)
            if trained is None:
                break
            epochs.append(trained)
            model.embeddings.data = model.embeddings.data.half().float()  # As it is stored.
            if fold != ALL_ROWS:
                scores[fold] = self._scores(model, validation)
            own = {name: each.numpy(force=True) for name, each in model.named_parameters()}
            weights |= under(fold, own | {"embeddings": own["embeddings"].astype(np.float16)})
        finished = trial.folds[: len(epochs)]
        weights["folds"], info = np.array(finished), {"epochs": float(np.mean(epochs)) if epochs else 0.0}
        return TrialResult(scores, weights, list(scores), info, fitted_all_rows=ALL_ROWS in finished)

    def loss(self, model: BagNetwork, rows: np.ndarray, dropout: float) -> Tensor:
        ngrams = self.ngrams[rows]
        ngrams.data *= (self.random.random(ngrams.nnz, np.float32) >= dropout) / np.float32(1 - dropout)
        ngrams.eliminate_zeros()
        return self.loss_of(model(ngrams, self.side.matrix(self.arrays, rows)), rows)

    def _rehearse(self, model: BagNetwork, training: np.ndarray) -> None:
        """Rehearse on the fullest rows, so that blank texts cannot look like a fault."""
        rows = training[np.argsort(-np.diff(self.ngrams.indptr)[training], kind="stable")[:REHEARSAL_ROWS]]
        # Without a single n-gram or side value in the batch, those weights have nothing to answer to.
        model.embeddings.requires_grad_(self.ngrams[rows].nnz > 0)
        model.side.requires_grad_(bool(self.side.matrix(self.arrays, rows).any()))
        rehearse(model, lambda: self.loss(model, rows, 0.0))
        model.requires_grad_(True)

    def _train(self, model: BagNetwork, training: np.ndarray, end: float, position: int) -> float | None:
        """Return the epochs that there was time for, or None if the model was stopped before it had learnt enough."""
        settings, began = self.trial.settings, time.time()
        batch = self.device.batch(settings["batch"])
        steps_an_epoch = math.ceil(len(training) / batch)
        steps = max(settings["epochs"] * steps_an_epoch, MIN_STEPS)
        optimiser = RowAdagrad(model, settings["rate"])
        epochs = (np.array_split(self.random.permutation(training), steps_an_epoch) for _ in count())
        for step, rows in enumerate(chain.from_iterable(epochs), 1):
            by_clock = (time.time() - began) / max(end - began, 1e-3)
            progress = min(1.0, max(step / steps, by_clock if self.trial.paced else 0.0))
            optimiser.step(self.loss(model, rows, settings["dropout"]), min(1.0, 2.05 - 2 * progress))
            self.control.report(fraction=(position + progress) / len(self.trial.folds), device=self.device.title)
            if progress >= 1:
                break
            if self.control.should_stop() or by_clock >= 1:
                return None if position or progress < 0.25 else step / steps_an_epoch
        return step / steps_an_epoch

    def _scores(self, model: BagNetwork, validation: np.ndarray) -> np.ndarray:
        model.eval()
        batches = np.array_split(validation, math.ceil(len(validation) / self.device.batch(VALIDATION_BATCH)))
        with torch.no_grad():
            raw = torch.cat([model(self.ngrams[rows], self.side.matrix(self.arrays, rows)) for rows in batches])
        return self.transform.labels(raw.cpu().numpy())


def _commonest(ngrams: csr_matrix, most: int) -> np.ndarray:
    in_use = np.ones(ngrams.shape[1], bool)
    if len(in_use) > most:
        in_use[np.argsort(-np.bincount(ngrams.indices, minlength=len(in_use)), kind="stable")[most:]] = False
    return in_use
