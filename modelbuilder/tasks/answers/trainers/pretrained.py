"""A pretrained reader in a trainer's process, and the ways to run it there."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from zlib import crc32

import numpy as np

from modelbuilder.features.weights import Weights
from modelbuilder.runtime.graph_runner import open_session
from modelbuilder.runtime.windows import WindowCutter, run_windows
from modelbuilder.tasks.answers.predictor.reader import OVERLAP, Reader
from modelbuilder.tasks.answers.trainers.graph import reader_graph
from modelbuilder.tasks.answers.trainers.module import ReaderModule
from modelbuilder.tasks.answers.trainers.specs import HEAD
from modelbuilder.trainers.contract import Trial, TrialControl
from modelbuilder.trainers.encoder.bert.integer_graph import INT8
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.encoder.precision import quickest_faithful
from modelbuilder.trainers.encoder.scoring import StoppableSession, check_finite
from modelbuilder.trainers.pytorch.device import CPU, Device

WINDOW_TOKENS = 384
_GPU_BATCH_TOKENS = 2048


class Pretrained:
    def __init__(self, trial: Trial, control: TrialControl) -> None:
        self._trial, self._control = trial, control
        folder = EncoderFolder.require(trial.settings["encoder"])
        self.encoder, head = folder.load([]), folder.head(HEAD)
        positions, self.width = self.encoder.weights["positions"].shape
        self.can_answer = head is not None
        matrix = head[0] if head else np.random.default_rng(trial.seed).normal(0, 0.02, (self.width, 2))
        self.weights = self.encoder.to_weights() | {"head": matrix.astype(np.float32)}
        self.details = {"window_tokens": min(WINDOW_TOKENS, positions), "pad_id": self.encoder.pad_id}
        tokenizer = self.encoder.weights["tokenizer"].tobytes().decode()
        self.cutter = WindowCutter(tokenizer, self.details["window_tokens"], OVERLAP)
        checksum = 0  # It tells whether the folder still holds the model that an earlier trial stored.
        for array in self.encoder.weights.values():
            checksum = crc32(np.ascontiguousarray(array).data, checksum)
        self.info: dict[str, Any] = {"encoder": folder.name, "checksum": checksum}
        self.info["licence"] = folder.licence() or "not stated"

    def round_if_faithful(self, passages: Sequence[str]) -> None:
        self.encoder = quickest_faithful(self.encoder, passages, by_token=True)
        if self.encoder.is_int8:
            self.weights |= self.encoder.to_weights()
            self.info["checksum"] = crc32(self.encoder.weights[INT8].tobytes(), self.info["checksum"])

    def module(self, first_tuned: int, device: Device) -> ReaderModule:
        return ReaderModule(self.encoder, self.weights["head"], first_tuned, device)

    def reader(self, changed: Weights, device: Device, longest: int) -> Reader:
        """Return the model with these weights changed. On a CPU it runs as it ships, which is also quicker."""
        check_finite(self._trial, changed.values())
        weights = self.weights | changed
        if device == CPU:
            session, way = open_session(reader_graph(weights), threads=1), {"threads": self._trial.settings["cores"]}
        else:
            session = ReaderModule(Encoder.from_weights(weights), weights["head"], self.encoder.layers, device)
            way = {"batch_tokens": _GPU_BATCH_TOKENS}
        stoppable = StoppableSession(session, self._trial, self._control)
        return Reader(self.cutter, partial(run_windows, stoppable, pad_id=self.encoder.pad_id, **way), longest)
