"""The reader's back end judges a pretrained model as it comes, or tunes it first."""

import math
import time
from contextlib import suppress
from typing import Any
from zlib import crc32

import numpy as np
import torch

from modelbuilder.features.weights import Weights
from modelbuilder.runtime.windows import Window, WindowCutter, window_batch
from modelbuilder.tasks.answers.diagnostics import NO_TIME_FOR_READER
from modelbuilder.tasks.answers.predictor.reader import OVERLAP
from modelbuilder.tasks.answers.trainers.examples import AnswerRows
from modelbuilder.tasks.answers.trainers.judging import MADE_UP_EVERY, Judge
from modelbuilder.tasks.answers.trainers.module import ReaderModule, window_targets
from modelbuilder.tasks.answers.trainers.specs import HEAD
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Stopped, Trial, TrialControl, TrialResult, check_stop
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.tuning import MIN_STEPS, Tuner, encoder_group
from modelbuilder.trainers.pytorch.adamw import AdamGroup
from modelbuilder.trainers.pytorch.device import Device, run_on_best_device
from modelbuilder.trainers.pytorch.timing import steady_seconds

WINDOW_TOKENS = 384
_JUDGING_SHARE, _JUDGING_MARGIN = 0.25, 1.3  # Of a trial's time; and on the estimate of what judging takes.
_SAVING_SECONDS, _SAMPLE_ROWS, _TIMED_TOKENS = 1.0, 16, 1024
_EXCERPT_CHARACTERS, _MOST_TOKENS = 3000, 10_000_000  # Of one passage, and of all that are kept in memory.
_CHANCE_OF_AN_EMPTY_WINDOW = 0.5  # Most windows of a long passage lack its answer.
_EPOCHS, _ROWS_FOR_AN_EPOCH, _MOST_EPOCHS = 2, 500, 5  # Fewer rows get more epochs.
_RATE, _REFERENCE_WIDTH, _NEW_HEAD_RATE = 1.2e-4, 384, 1e-3  # A wider model needs smaller steps.
_NEW_HEAD_EFFORT = 2  # A model that has never answered gets so many times the rate and the epochs.
_TOP_UP_SHARE, _TOP_UP_EFFORT = 0.15, 0.5


def warm_up() -> None:
    torch.set_flush_denormal(True)


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    control.report(activity="loading the reader")
    rows, folder = AnswerRows(arrays), EncoderFolder.require(trial.settings["encoder"])
    fitted, _, notes = run_on_best_device(lambda device: _ReaderTrial(trial, rows, folder, control, device).run())
    fitted.diagnostics += notes
    if not (fitted.scores or trial.settings["stored"]) and time.time() >= trial.deadline:
        fitted.diagnostics.append(NO_TIME_FOR_READER(seconds=30 * math.ceil((trial.settings["seconds"] or 60) / 10)))
    return fitted


class _ReaderTrial:
    def __init__(
        self, trial: Trial, rows: AnswerRows, folder: EncoderFolder, control: TrialControl, device: Device
    ) -> None:
        self.trial, self.rows, self.control, self.device = trial, rows, control, device
        self.end = trial.deadline - _SAVING_SECONDS if trial.paced else math.inf
        self.random, self.judge = np.random.default_rng(trial.seed), Judge(rows, control)
        self.encoder, head, level = folder.load([]), folder.head(HEAD), trial.settings["level"]
        positions, self.width = self.encoder.weights["positions"].shape
        self.is_new = head is None
        self.head = self.random.normal(0, 0.02, (self.width, 2)).astype(np.float32) if head is None else head[0]
        # The lower layers of a model that can answer already need no change, which saves time and room.
        self.first_tuned = 0 if self.is_new or level > 1 else self.encoder.layers // (2 if level else 1)
        self.details = {"window_tokens": min(WINDOW_TOKENS, positions), "pad_id": self.encoder.pad_id}
        tokenizer = self.encoder.weights["tokenizer"].tobytes().decode()
        self.cutter = WindowCutter(tokenizer, self.details["window_tokens"], OVERLAP)
        self.weights: Weights = {}  # Of the latest model that was judged.
        self.info: dict[str, Any] = {"encoder": folder.name, "licence": folder.licence() or "not stated"}
        self.info |= {"device": device.title, "checksum": self._checksum()}

    def run(self) -> TrialResult:
        with suppress(Stopped):
            self._tune_and_judge() if self.trial.settings["level"] else self._judge_untuned()
        stored_in, checksum = self.trial.settings["stored"] or (None, None)
        if checksum == self.info["checksum"]:
            self.info["builds_on"] = stored_in
        else:
            self.weights = self.encoder.to_weights() | self.weights
        return self.judge.result(self.weights, self.details, self.info)

    def _checksum(self) -> int:
        """Return a number that tells whether a folder still holds the model that an earlier trial stored."""
        checksum = 0
        for array in self.encoder.weights.values():
            checksum = crc32(np.ascontiguousarray(array), checksum)
        return checksum

    def _new_module(self) -> ReaderModule:
        return ReaderModule(self.encoder, self.head, self.first_tuned, self.device, self.control)

    def _judge_untuned(self) -> None:
        """Judge it on the first fold, and on as many more as fit into a share of the time."""
        reader, self.weights = self._new_module().as_reader(self.cutter, self.rows.longest), {"head": self.head}
        end, pace = time.time() + _JUDGING_SHARE * (self.end - time.time()), 0.0
        for fold in self.trial.folds:
            began, characters = time.time(), self.rows.characters(self.rows.held_out(fold))
            if fold and began + pace * characters > end:
                break
            self.control.report(activity="answering held-out questions", fraction=fold / len(self.trial.folds))
            self.judge.ask(reader, fold)
            pace = (time.time() - began) / characters
            self.info.setdefault("first_fold_seconds", time.time() - began)

    def _tune_and_judge(self) -> None:
        """Tune and judge a model for each fold that there is time for. The last also learns its held-out rows."""
        module = self._new_module()
        token_seconds, tokens_a_character = self._measure(module)
        judging = {
            fold: self.rows.characters(self.rows.held_out(fold)) * tokens_a_character * token_seconds
            for fold in self.trial.folds
        }
        judging = {fold: _JUDGING_MARGIN * (1 + 1 / MADE_UP_EVERY) * seconds for fold, seconds in judging.items()}
        first = self.rows.arrays.split(0)[0]
        epochs = min(max(_EPOCHS, _ROWS_FOR_AN_EPOCH / len(first)), _MOST_EPOCHS) * self.trial.settings["level"]
        epochs *= _NEW_HEAD_EFFORT if self.is_new else 1
        # A step is a pass through all layers, and two more through those that learn.
        passes = (3 - 2 * self.first_tuned / self.encoder.layers) / (2 if self.device.has_fast_bfloat16 else 1)
        epoch_seconds = passes * self.rows.characters(first, _EXCERPT_CHARACTERS) * tokens_a_character * token_seconds
        fits = self._fits_in_time(judging, max(epochs, 8 * MIN_STEPS / len(first)) * epoch_seconds)
        for place, (training, folds) in enumerate(fits):
            turn = (self.end - time.time()) / (len(fits) - place) - sum(judging[fold] for fold in folds)
            turn *= 1 - _TOP_UP_SHARE * (place == len(fits) - 1 and epoch_seconds < turn)
            module, shown = self._new_module() if place else module, (place / len(fits), (place + 1) / len(fits))
            most_tokens = min(_MOST_TOKENS, turn / token_seconds)
            share, done = self._tune(module, training, epochs, time.time() + turn, most_tokens, shown)
            self.control.report(activity="answering held-out questions")
            weights = module.tuned_weights()
            for fold in folds:
                self.judge.ask(module.as_reader(self.cutter, self.rows.longest), fold)
                self.weights = weights
            self.info |= {"epochs": share * done, "whole": bool(share * done >= 0.95 * epochs)}
            self.info["rows"] = round(share * min(done, 1) * len(training))
        if share * done >= 1 and self.end - time.time() > _SAVING_SECONDS:
            rest = self.rows.rest_and_as_many(training, self.random)
            self._tune(module, rest, _TOP_UP_EFFORT * epochs, self.end, most_tokens, (1, 1), _TOP_UP_EFFORT)
            self.weights = module.tuned_weights()

    def _measure(self, module: ReaderModule) -> tuple[float, float]:
        """Return the seconds that it takes to score a token, and the tokens that it reads for each character."""
        sample = self.random.permutation(self.rows.held_out(0))[:_SAMPLE_ROWS].tolist()
        windows = self.cutter.cut(
            *([texts[row] for row in sample] for texts in (self.rows.passages, self.rows.questions))
        )
        if not windows:
            raise Stopped
        typical = sorted(windows, key=lambda window: len(window.ids))[len(windows) // 2]
        batch = window_batch([typical] * (_TIMED_TOKENS // len(typical.ids)), self.encoder.pad_id)
        seconds = steady_seconds(lambda: module.run(None, batch)) / batch["ids"].size
        return seconds, sum(len(window.ids) for window in windows) / self.rows.characters(sample)

    def _fits_in_time(self, judging: dict[int, float], tuning: float) -> list[tuple[np.ndarray, list[int]]]:
        """Return the first folds' fits, given the seconds to judge each fold and to tune once in full."""
        left, folds = self.end - time.time(), self.trial.folds
        for count in range(len(folds), 1, -1):
            fits, seconds = self.rows.fits(folds[:count]), sum(judging[fold] for fold in folds[:count])
            if seconds < left / 3 and (len(fits) == 1 or seconds + len(fits) * tuning < left):
                return fits
        return self.rows.fits(folds[:1])

    def _tune(
        self,
        module: ReaderModule,
        rows: np.ndarray,
        epochs: float,
        end: float,
        most_tokens: float,
        shown: tuple[float, float],
        effort: float = 1.0,
    ) -> tuple[float, float]:
        """Return the share of the rows that it took, and its epochs over those. Raises `Stopped`."""
        self.control.report(activity="tuning the reader")
        windows, targets, chances, tokens, taken = list[Window](), list[list[int]](), list[float](), 0, 0
        for row in self.random.permutation(rows):
            check_stop(self.control)
            for example in self.rows.examples(row[None], _EXCERPT_CHARACTERS, self.random):
                cut = self.cutter.cut([example.passage], [example.question])
                windows += cut
                targets += (own := [window_targets(window, example) for window in cut])
                chances += [1.0 if any(each) or len(cut) == 1 else _CHANCE_OF_AN_EMPTY_WINDOW for each in own]
                tokens += sum(len(window.ids) for window in cut)
            taken += 1
            if windows and tokens > most_tokens:
                break
        rate = effort * self.trial.settings["rate"] * _RATE * min(1.0, _REFERENCE_WIDTH / self.width) ** 1.5
        rates = (_NEW_HEAD_EFFORT * rate, _NEW_HEAD_RATE) if self.is_new else (rate, rate)
        right = np.array(targets)
        done = Tuner(self.trial, self.control, self.device, np.array([len(window.ids) for window in windows])).tune(
            [encoder_group(module.encoder, rates[0]), AdamGroup([module.head], rates[1])],
            lambda items: module.loss([windows[item] for item in items], right[items]),
            np.arange(len(windows)),
            epochs=epochs,
            end=end,
            chances=np.array(chances),
            most_items=16,
            shown=shown,
        )
        if not done:
            raise Stopped
        return taken / len(rows), done
