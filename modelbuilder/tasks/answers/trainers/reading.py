"""The reader's back end judges a pretrained model as it comes, or tunes it first."""

import math
import time
from contextlib import suppress
from typing import Any

import numpy as np

from modelbuilder.features.weights import Weights
from modelbuilder.tasks.answers.diagnostics import NO_TIME_FOR_READER
from modelbuilder.tasks.answers.trainers.examples import AnswerRows
from modelbuilder.tasks.answers.trainers.judging import Judge
from modelbuilder.tasks.answers.trainers.pretrained import Pretrained
from modelbuilder.tasks.answers.trainers.specs import least_tuning_seconds
from modelbuilder.tasks.answers.trainers.tuning import EXCERPT_CHARACTERS, ReaderTuner
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Stopped, Trial, TrialControl, TrialResult
from modelbuilder.trainers.encoder.tuning import set_up_torch
from modelbuilder.trainers.pytorch.device import CPU, Device, run_on_best_device

_JUDGING_SHARE, _MOST_JUDGING_SHARE = 0.2, 0.35  # Of a trial's time: untuned, and tuned.
_JUDGING_MARGIN, _JUDGING_BESIDE_TUNING = 1.2, 0.9  # The second is a guess, for want of an untuned trial's speed.
_SAVING_SECONDS, _TOP_UP_SHARE = 1.0, 0.15


def warm_up() -> None:
    set_up_torch()


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    control.report(activity="loading the reader")
    fitted, _, notes = run_on_best_device(_ReaderTrial(trial, arrays, control).run)
    fitted.diagnostics += notes
    if not (fitted.scores or trial.settings["stored"]) and time.time() >= trial.deadline:
        fitted.diagnostics.append(NO_TIME_FOR_READER(seconds=30 * math.ceil((trial.settings["seconds"] or 60) / 10)))
    return fitted


class _ReaderTrial:
    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl) -> None:
        self.trial, self.control, self.rows, began = trial, control, AnswerRows(arrays), time.time()
        self.pretrained = Pretrained(trial, control)
        self.set_up_seconds = 2 * (time.time() - began)  # About what it takes to make a graph of such a model.
        self.end = trial.deadline - _SAVING_SECONDS if trial.paced else math.inf

    def run(self, device: Device) -> TrialResult:
        if device == CPU:
            self.pretrained.round_if_faithful(self.rows.passages)
        self.judge = Judge(self.rows, self.control)
        self.changed: Weights = {}  # The tuned weights of the model that is to ship.
        self.info: dict[str, Any] = self.pretrained.info | {"device": device.title}
        self.control.report(device=device.title)
        with suppress(Stopped):
            (self._tune_and_judge if self.trial.settings["level"] else self._judge_untuned)(device)
        stored_in, checksum = self.trial.settings["stored"] or (None, None)
        if checksum == self.info["checksum"]:
            weights = {"head": self.pretrained.weights["head"]} | self.changed
            self.info["builds_on"] = stored_in
        else:
            weights = self.pretrained.weights | self.changed
        return self.judge.result(weights, self.pretrained.details, self.info)

    def _judge_untuned(self, device: Device) -> None:
        """Judge it on the first fold, and on as many more as fit into a share of the time."""
        reader, began = self.pretrained.reader({}, device, self.rows.longest), time.time()
        end = began + _JUDGING_SHARE * (self.end - began)
        for fold, characters in zip(self.trial.folds, self._characters(), strict=True):
            started = time.time()
            if fold and started + _JUDGING_MARGIN * self.info["character_seconds"] * characters > end:
                break
            self.control.report(activity="answering held-out questions", fraction=fold / len(self.trial.folds))
            self.judge.ask(reader, fold)
            self.info.setdefault("first_fold_seconds", (time.time() - began) * self.pretrained.encoder.speed_up)
            self.info["character_seconds"] = (time.time() - started) / characters
            if self.end - max(end, time.time()) < least_tuning_seconds(self.info["first_fold_seconds"]):
                end = self.end  # No tuning can follow, so the time is best spent on a surer score.

    def _tune_and_judge(self, device: Device) -> None:
        """Tune and judge a model for each fit that there is time for. The last also learns its held-out rows."""
        tuner, first = ReaderTuner(self.trial, self.control, device, self.pretrained, self.rows), self.rows.training(0)
        pace = self.trial.settings["character_seconds"] or _JUDGING_BESIDE_TUNING * tuner.character_seconds
        judging = _JUDGING_MARGIN * pace * self._characters()
        epoch_seconds = tuner.character_seconds * self.rows.characters(first, EXCERPT_CHARACTERS)
        fits = self._fits_in_time(judging, tuner.epochs * epoch_seconds + self.set_up_seconds)
        for place, (training, folds) in enumerate(fits):
            turn = (self.end - time.time()) / (len(fits) - place) - judging[folds].sum() - self.set_up_seconds
            turn *= 1 - _TOP_UP_SHARE * (place == len(fits) - 1 and 2 * epoch_seconds < turn)
            epochs = tuner.tune_anew(training, turn, (place / len(fits), (place + 1) / len(fits)))
            self.control.report(activity="answering held-out questions")
            self.info |= {"epochs": epochs, "whole": epochs >= 0.95 * tuner.epochs}
            self.info["rows"] = round(min(epochs, 1) * len(training))
            self._judge(tuner.module.tuned_weights(), device, folds)
        if epochs >= 1 and (left := self.end - time.time()) > _SAVING_SECONDS:
            tuner.top_up(training, left)
            self.changed = tuner.module.tuned_weights()

    def _judge(self, changed: Weights, device: Device, folds: list[int]) -> None:
        reader = self.pretrained.reader(changed, device, self.rows.longest)
        for fold in folds:
            self.judge.ask(reader, fold)
            self.changed = changed

    def _characters(self) -> np.ndarray:
        return np.array([self.rows.characters(self.rows.held_out(fold)) for fold in self.trial.folds])

    def _fits_in_time(self, judging: np.ndarray, tuning: float) -> list[tuple[np.ndarray, list[int]]]:
        """Return the first folds' fits, given the seconds to judge each fold and to tune once in full."""
        left, folds = self.end - time.time(), self.trial.folds
        for count in range(len(folds), 1, -1):
            fits, seconds = self.rows.fits(folds[:count]), judging[:count].sum()
            if seconds < _MOST_JUDGING_SHARE * left and (len(fits) == 1 or seconds + (len(fits) + 0.5) * tuning < left):
                return fits
        return self.rows.fits(folds[:1])
