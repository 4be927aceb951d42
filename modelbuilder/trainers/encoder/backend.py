"""The encoder trainer's process: embed the texts, then fit a head on them or fine-tune."""

import time

import numpy as np
import torch

from modelbuilder.diagnostics.catalogue.text import ENCODER_TOO_SLOW, TEXTS_CUT
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial, TrialControl, TrialResult
from modelbuilder.trainers.encoder.body import Body
from modelbuilder.trainers.encoder.embeddings import Embedder, Embeddings, reading_order, shortest_first
from modelbuilder.trainers.encoder.fetch import require_encoder
from modelbuilder.trainers.encoder.frozen import FrozenHead
from modelbuilder.trainers.encoder.language import choose_encoder
from modelbuilder.trainers.encoder.pretrained import Pretrained
from modelbuilder.trainers.encoder.runner import Runner
from modelbuilder.trainers.encoder.tuning import Tuning
from modelbuilder.trainers.torch_device import CPU, Device, run_on_best_device

TOKEN_LIMITS = (512, 384, 256, 192, 128, 96, 64, 48, 32)
UNTIMED_TOKEN_LIMIT = 256
MIN_TRAINING_ROWS, MIN_ROWS_A_CLASS = 500, 8  # When there is no time for them all.
_PLANNED_SHARE, _LATEST_SHARE = 0.5, 0.85  # Of the time, for embedding. Other trainers hold some cores at first.
_SAMPLE_TEXTS, _PROBE_TOKENS = 300, 600


def warm_up() -> None:
    torch.set_flush_denormal(True)


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    torch.set_num_threads(trial.threads)
    control.report(activity="loading the encoder")
    name = choose_encoder(trial.settings["encoder"], {each: arrays.texts(each) for each in arrays.summary.text_columns})
    columns, texts = shortest_first(arrays)
    pretrained = Pretrained.load(require_encoder(name), columns)
    fitted, _, notes = run_on_best_device(lambda device: _Attempt(trial, arrays, control, pretrained, texts).on(device))
    fitted.diagnostics += notes
    return fitted


class _Attempt:
    def __init__(
        self, trial: Trial, arrays: TrainingArrays, control: TrialControl, pretrained: Pretrained, texts: list[str]
    ):
        self.trial, self.arrays, self.control, self.pretrained, self.texts = trial, arrays, control, pretrained, texts
        self.rows = reading_order(arrays)
        self.info = dict(pretrained.credit)

    def on(self, device: Device) -> TrialResult:
        device = device if self.pretrained.body.bert else CPU
        self.info["device"] = device.title
        self._report("embedding the texts")
        tuning = self.trial.settings["kind"] == "tuned"
        body, embeddings = self._embed_again(device) if tuning else self._embed(device)
        done, total = len(embeddings.ids), len(self.rows)
        enough = total if tuning else self._fewest_rows()
        if done < enough or self.control.should_stop():
            fitted = TrialResult.nothing()
        elif tuning:
            self._report("fine-tuning")
            fitted = Tuning(self.trial, self.arrays, body, embeddings, self.control, device).run()
        else:
            self._report("fitting a head")
            fitted = FrozenHead(self.trial, self.arrays, embeddings, self.control).fit()
            fitted.weights |= body.to_weights()
        fitted.info |= self.info | {"whole": done == total, "tokens": sum(map(len, embeddings.ids.values()))}
        if embeddings.cut and fitted.scores:
            fitted.diagnostics.append(TEXTS_CUT(count=embeddings.cut, tokens=self.info["token_limit"]))
        stopped = self.control.should_stop() and time.time() < self.trial.deadline
        if done < total and not tuning and not stopped:
            seconds = self.info["embedding_seconds"]
            fitted.diagnostics.append(ENCODER_TOO_SLOW(count=done, total=total, seconds=seconds))
        return fitted

    def _embed(self, device: Device) -> tuple[Body, Embeddings]:
        """Measure the speed, read as much of each text as that allows, and stop in time to fit a head."""
        runner = Runner(self.pretrained.body, device, self.control)
        cores = 1 if runner.on_gpu else self.trial.settings["cores"]
        lengths = self._probe(runner)

        def seconds_for(limit: int) -> float:
            return np.minimum(lengths, limit).mean() * len(self.rows) * runner.token_seconds / cores

        left, most = self.trial.deadline - time.time(), self.pretrained.max_tokens
        limits = [min(limit, most) for limit in TOKEN_LIMITS]
        affordable = next((limit for limit in limits if seconds_for(limit) < _PLANNED_SHARE * left), limits[-1])
        limit = affordable if self.trial.paced else min(most, UNTIMED_TOKEN_LIMIT)
        body = self.pretrained.reading(limit)
        embedder = Embedder(body, self.arrays, self.texts, self.control)
        if not self.trial.paced or seconds_for(limit) * self._fewest_rows() / len(self.rows) < _PLANNED_SHARE * left:
            embedder.embed(runner, time.time() + _LATEST_SHARE * left)
        self.info |= {
            "token_limit": limit,
            "max_tokens": most,
            "embedding_seconds": float(seconds_for(limit)),
            "layers": body.layers if body.bert else 0,
            "top_layers": body.layers - body.middle,
            "longest": int(np.quantile(lengths, 0.9)),
        }
        return body, embedder.load()

    def _embed_again(self, device: Device) -> tuple[Body, Embeddings]:
        """Normally it is all there. A run that is trained longer has a new folder."""
        self.info["token_limit"] = self.trial.settings["token_limit"]
        body = self.pretrained.reading(self.info["token_limit"])
        embedder = Embedder(body, self.arrays, self.texts, self.control)
        if not embedder.is_done():
            embedder.embed(Runner(body, device, self.control), self.trial.deadline)
        return body, embedder.load()

    def _fewest_rows(self) -> int:
        """The first fold's validation rows, and enough others to learn something that n-grams on every row do not."""
        validation = len(self.arrays.split(0)[1])
        training = max(MIN_TRAINING_ROWS, MIN_ROWS_A_CLASS * self.arrays.summary.classes, validation // 2)
        return min(len(self.rows), validation + training)

    def _probe(self, runner: Runner) -> np.ndarray:
        """The lengths of a sample of the texts, of which a few are run to measure the speed."""
        sample = [self.texts[row] for row in self.rows[:: 1 + len(self.rows) // _SAMPLE_TEXTS].tolist()]
        tokens = [np.array(each.ids, np.int64) for each in self.pretrained.body.tokenizer().encode_batch_fast(sample)]
        lengths = np.array([*map(len, tokens)])
        typical = int(np.clip(lengths.mean(), 1, min(128, self.pretrained.max_tokens)))
        for _ in runner.encode([np.resize(tokens[lengths.argmax()], typical)] * (_PROBE_TOKENS // typical)):
            self.control.report(fraction=0.0)
        return lengths

    def _report(self, activity: str) -> None:
        self.control.report(activity=activity, device=self.info["device"], fraction=0.0)
