"""The encoder trainer's back end embeds the texts, and then fits a head on them or fine-tunes the encoder."""

import time
from functools import cache
from typing import Any

import numpy as np
import torch

from modelbuilder.diagnostics.catalogue.text import ENCODER_TOO_SLOW
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import SOFTMAX, Trial, TrialControl, TrialResult
from modelbuilder.trainers.encoder.direct import DirectPlan, embed_sample, lowest_layers, plan_tuning, tokenized
from modelbuilder.trainers.encoder.embeddings import Embedder, Embeddings, reading_order
from modelbuilder.trainers.encoder.fine_tuning import FineTuner
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.inference import BatchEncoder
from modelbuilder.trainers.encoder.kernel_head import KernelHead
from modelbuilder.trainers.encoder.language import choose_encoder
from modelbuilder.trainers.encoder.model import SEPARATOR
from modelbuilder.trainers.encoder.precision import quickest_faithful
from modelbuilder.trainers.encoder.stronger import too_slow_notes
from modelbuilder.trainers.encoder.tuning import set_up_torch
from modelbuilder.trainers.pytorch.device import CPU, Device, run_on_best_device

TOKEN_LIMITS = (512, 384, 256, 192, 160, 128, 96, 64, 48, 32)
UNTIMED_TOKEN_LIMIT = 256
MIN_TRAINING_ROWS, MIN_ROWS_A_CLASS = 500, 8  # When there is no time for them all.
_PLANNED_SHARE, _LATEST_SHARE = 0.5, 0.85  # Of the time, for embedding. Other trainers hold some cores at first.
_PLANNED_SHARE_LATER = 0.7  # Once the run has had an encoder's model, the others have had their turn.
_SAMPLE_TEXTS, _SHORT_TOKENS, _LONG_TOKENS = 300, 128, 384
_TUNING_COST, _TUNING_COST_IN_BFLOAT16 = 4.5, 3.0  # Of training on a token, in times that embedding it takes.
_PASSES_WORTH_ALL_ROWS = 1.5  # With time for fewer, none is spent on teaching a model its held-out rows too.


def warm_up() -> None:
    set_up_torch()


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    torch.set_num_threads(trial.threads)
    fitted, _, notes = run_on_best_device(_EncoderTrial(trial, arrays, control).run)
    fitted.diagnostics += notes
    return fitted


class _EncoderTrial:
    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl) -> None:
        self.trial, self.arrays, self.control = trial, arrays, control
        control.report(activity="loading the encoder")
        texts = arrays.all_texts()
        folder = EncoderFolder.require(choose_encoder(trial.settings["encoder"], texts))
        columns = sorted(texts, key=lambda column: sum(map(len, texts[column])))  # Cutting then takes from the longest.
        self.texts = [*map(SEPARATOR.join, zip(*(texts[column] for column in columns), strict=True))]
        self.pretrained, self.max_tokens = folder.load(columns), folder.max_tokens()
        self.rows = reading_order(arrays)
        self.info: dict[str, Any] = {"encoder": folder.name, "licence": folder.licence() or "not stated"}
        self._measured = cache(self._measure)

    def run(self, device: Device) -> TrialResult:
        device = device if self.pretrained.bert else CPU  # A traced encoder exists only as ONNX.
        self.pretrained = quickest_faithful(self.pretrained, self.texts) if device == CPU else self.pretrained
        cost = (_TUNING_COST_IN_BFLOAT16 if device.half_type else _TUNING_COST) * self.pretrained.speed_up
        self.info |= {"device": device.title, "tuning_cost": cost}
        if self.trial.settings.get("may_tune") and self.pretrained.bert and (plan := self._plan_tuning(device)):
            return self._tune_directly(plan, device)
        self._report("embedding the texts")
        tuning = self.trial.settings["kind"] == "tuned"
        embeddings = self._embed_again(device) if tuning else self._embed(device)
        done, total = len(embeddings.ids), len(self.rows)
        enough = total if tuning else self._fewest_rows()
        if done < enough or self.control.should_stop():
            fitted = TrialResult()
        elif tuning:
            self._report("fine-tuning")
            fitted = FineTuner(self.trial, self.arrays, self.control, device, embeddings).run()
        else:
            self._report("fitting a head")
            fitted = KernelHead(self.trial, self.arrays, embeddings, self.control).fit()
            fitted.weights |= embeddings.encoder.to_weights()
        fitted.info |= self.info | {"whole": done == total, "tokens": sum(map(len, embeddings.ids.values()))}
        fitted.info["cut"] = embeddings.cut
        stopped = self.control.should_stop() and time.time() < self.trial.deadline
        if done < total and not tuning and not stopped:
            note = ENCODER_TOO_SLOW(count=done, total=total, seconds=self.info["embedding_seconds"])
            fitted.diagnostics += [note] if fitted.scores else too_slow_notes(self.trial, note)
        return fitted

    def _plan_tuning(self, device: Device) -> DirectPlan | None:
        _, lengths, _, token_seconds = self._measured(device)
        self.info |= {"max_tokens": self.max_tokens, "longest": int(np.quantile(lengths, 0.9))}
        cost = self.info["tuning_cost"]
        seconds = (self.trial.deadline - time.time()) * (self.trial.settings["cores"] if device == CPU else 1)
        to_score = len(self.arrays.split(0)[1]) / cost
        # At telling one topic from another, a whole frozen encoder beats a tuned part of one.
        affordable, keep_layers = seconds / token_seconds / cost, self.arrays.summary.objective == SOFTMAX
        return plan_tuning(lengths, self.max_tokens, self.pretrained.layers, affordable, to_score, keep_layers)

    def _tune_directly(self, plan: DirectPlan, device: Device) -> TrialResult:
        """Tune on the first fold alone. With little time for each row, that fold's model ships."""
        self._report("fine-tuning")
        self._measured.cache_clear()  # It holds a copy of the encoder.
        arrays, count = self.arrays, len(self.arrays.split(0)[0])
        if 2 * plan.texts < count:  # The others need not even be tokenized.
            arrays = TrainingArrays(arrays.folder, 2 * plan.texts)
        sampled = plan.texts < _PASSES_WORTH_ALL_ROWS * count or arrays.row_limit is not None
        folds, settings = arrays.summary.folds_to_fit(1, sampled), plan.settings | {"favours_rare": sampled}
        trial = self.trial.model_copy(update={"folds": folds, "settings": self.trial.settings | settings})
        encoder = lowest_layers(self.pretrained, plan.layers).with_token_limit(plan.token_limit)
        found, training = tokenized(encoder, self.texts, reading_order(arrays), self.control), arrays.split(0)[0]
        embed_sample(found, BatchEncoder(encoder, device, self.control), training, self.control)
        fitted = FineTuner(trial, arrays, self.control, device, found).run()
        if fitted.scores:
            epochs = fitted.info["epochs"]
            whole = epochs >= trial.settings["epochs"] and plan.layers == self.pretrained.layers
            fitted.info |= self.info | {"tuned": True, "layers": plan.layers, "token_limit": plan.token_limit}
            fitted.info |= {"whole": whole, "rows": round(min(epochs, 1) * len(training)), "cut": found.cut}
            fitted.fitted_all_rows |= len(folds) == 1
        return fitted

    def _embed(self, device: Device) -> Embeddings:
        """Measure the speed, read as much of each text as that allows, and stop in time to fit a head."""
        batch_encoder, lengths, longest, token_seconds = self._measured(device)
        cores = 1 if batch_encoder.on_gpu else self.trial.settings["cores"]
        # In a long text each token costs more, since it attends to all the others.
        long, long_seconds = min(_LONG_TOKENS, self.max_tokens), token_seconds
        if long > _SHORT_TOKENS and np.quantile(lengths, 0.9) > _SHORT_TOKENS:
            long_seconds = max(token_seconds, batch_encoder.token_seconds(np.resize(longest, long)))

        def seconds_for(limit: int) -> float:
            read = np.minimum(lengths, limit)
            extra = (long_seconds - token_seconds) * (read - _SHORT_TOKENS).clip(0) / max(1, long - _SHORT_TOKENS)
            return (read * (token_seconds + extra)).mean() * len(self.rows) / cores

        left, most = self.trial.deadline - time.time(), self.max_tokens
        limits = [min(limit, most) for limit in TOKEN_LIMITS]
        planned = (_PLANNED_SHARE_LATER if self.trial.settings.get("later") else _PLANNED_SHARE) * left
        affordable = next((limit for limit in limits if seconds_for(limit) < planned), limits[-1])
        limit = affordable if self.trial.paced else min(most, UNTIMED_TOKEN_LIMIT)
        encoder = self.pretrained.with_token_limit(limit)
        embedder = Embedder(encoder, self.arrays, self.texts, self.control)
        if not self.trial.paced or seconds_for(limit) * self._fewest_rows() / len(self.rows) < planned:
            embedder.embed(batch_encoder, time.time() + _LATEST_SHARE * left)
        self.info |= {
            "token_limit": limit,
            "max_tokens": most,
            "embedding_seconds": float(seconds_for(limit)),
            "layers": encoder.layers if encoder.bert else 0,
            "top_layers": encoder.layers - encoder.middle,
            "longest": int(np.quantile(lengths, 0.9)),
        }
        return embedder.load()

    def _embed_again(self, device: Device) -> Embeddings:
        """Load the embeddings of the frozen trial. A run that is trained longer has lost them, and makes them anew."""
        self.info["token_limit"] = self.trial.settings["token_limit"]
        encoder = self.pretrained.with_token_limit(self.info["token_limit"])
        embedder = Embedder(encoder, self.arrays, self.texts, self.control)
        if not embedder.is_done():
            embedder.embed(BatchEncoder(encoder, device, self.control), self.trial.deadline)
        return embedder.load()

    def _fewest_rows(self) -> int:
        """Count the first fold's validation rows, and enough others to learn what n-grams on every row do not."""
        validation = len(self.arrays.split(0)[1])
        training = max(MIN_TRAINING_ROWS, MIN_ROWS_A_CLASS * self.arrays.summary.classes, validation // 2)
        return min(len(self.rows), validation + training)

    def _measure(self, device: Device) -> tuple[BatchEncoder, np.ndarray, np.ndarray, float]:
        """Return what embeds on this device, the lengths of some texts, the longest one, and a token's seconds."""
        batch_encoder = BatchEncoder(self.pretrained, device, self.control)
        sample = [self.texts[row] for row in self.rows[:: 1 + len(self.rows) // _SAMPLE_TEXTS].tolist()]
        tokens = [np.array(each.ids, np.int64) for each in self.pretrained.tokenizer().encode_batch_fast(sample)]
        lengths = np.array([*map(len, tokens)])
        typical = int(np.clip(lengths.mean(), 1, min(_SHORT_TOKENS, self.max_tokens)))
        longest = tokens[lengths.argmax()]
        return batch_encoder, lengths, longest, batch_encoder.token_seconds(np.resize(longest, typical))

    def _report(self, activity: str) -> None:
        self.control.report(activity=activity, device=self.info["device"], fraction=0.0)
