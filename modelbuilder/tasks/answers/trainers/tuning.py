"""Tunes a pretrained reader on a run's questions."""

import time

import numpy as np
import torch

from modelbuilder.runtime.windows import Window
from modelbuilder.tasks.answers.trainers.examples import AnswerRows
from modelbuilder.tasks.answers.trainers.module import window_targets
from modelbuilder.tasks.answers.trainers.pretrained import Pretrained
from modelbuilder.trainers.contract import Stopped, Trial, TrialControl, check_stop
from modelbuilder.trainers.encoder.tuning import BATCH_TOKENS, Tuner, encoder_group
from modelbuilder.trainers.pytorch.adamw import AdamGroup
from modelbuilder.trainers.pytorch.device import Device
from modelbuilder.trainers.pytorch.timing import steady_seconds

EXCERPT_CHARACTERS, _MOST_CHARACTERS = 3000, 30_000_000  # Of one passage, and of all that are kept in memory.
_CHANCE_OF_AN_EMPTY_WINDOW = 0.5  # Most windows of a long passage lack its answer.
_EPOCHS, _LEAST_EXAMPLES, _MOST_EPOCHS = 2, 400, 6  # Few rows get more epochs.
_RATE, _REFERENCE_WIDTH, _NEW_HEAD_RATE = 1.2e-4, 384, 1e-3  # The wider a model, the smaller its steps.
_BEGINNERS_EFFORT = 2  # A model that has never answered gets so many times the rate and the epochs.
_TOP_UP_EFFORT, _WINDOWS_IN_A_STEP = 0.5, 8
_SAMPLE_CHARACTERS, _BESIDE_A_BARE_STEP = 10_000, 1.3  # The second allows for the optimiser's work.


class ReaderTuner:
    def __init__(
        self, trial: Trial, control: TrialControl, device: Device, pretrained: Pretrained, rows: AnswerRows
    ) -> None:
        self._trial, self._control, self._device = trial, control, device
        self._pretrained, self._rows, self._random = pretrained, rows, np.random.default_rng(trial.seed)
        level, effort = trial.settings["level"], 1 if pretrained.can_answer else _BEGINNERS_EFFORT
        # A model that can answer is first tuned only in its upper half, which saves time and room.
        self._first_tuned = pretrained.encoder.layers // 2 if pretrained.can_answer and level == 1 else 0
        self._rate = effort * trial.settings["rate"] * _RATE * min(4.0, _REFERENCE_WIDTH / pretrained.width) ** 1.5
        self.epochs = effort * level * min(max(_EPOCHS, _LEAST_EXAMPLES / len(rows.training(0))), _MOST_EPOCHS)
        self.module = pretrained.module(self._first_tuned, device)
        self.character_seconds = self._measure()

    def tune_anew(self, rows: np.ndarray, seconds: float, shown: tuple[float, float]) -> float:
        """Start `module` afresh, and return the epochs that there was time for. Raises `Stopped`."""
        self.module = self._pretrained.module(self._first_tuned, self._device)
        return self._tune(rows, seconds, shown, 1.0)

    def top_up(self, seen: np.ndarray, seconds: float) -> None:
        self._tune(self._rows.rest_and_as_many(seen, self._random), seconds, (1.0, 1.0), _TOP_UP_EFFORT)

    def _tune(self, rows: np.ndarray, seconds: float, shown: tuple[float, float], effort: float) -> float:
        self._control.report(activity="tuning the reader")
        end, characters = time.time() + seconds, min(2 * seconds / self.character_seconds, _MOST_CHARACTERS)
        windows, targets, chances, taken = self._lessons(rows, characters)
        rate = effort * self._rate
        head = AdamGroup([self.module.head], rate if self._pretrained.can_answer else effort * _NEW_HEAD_RATE)
        epochs = Tuner(self._trial, self._control, self._device, np.array([len(each.ids) for each in windows])).tune(
            [encoder_group(self.module.encoder, rate), head],
            lambda items: self.module.loss([windows[item] for item in items], targets[items]),
            np.arange(len(windows)),
            epochs=effort * self.epochs,
            end=end,
            chances=chances,
            most_items=_WINDOWS_IN_A_STEP,
            shown=shown,
        )
        if not epochs:
            raise Stopped
        return epochs * len(taken) / len(rows)

    def _lessons(self, rows: np.ndarray, characters: float) -> tuple[list[Window], np.ndarray, np.ndarray, np.ndarray]:
        """Return the windows of random rows with about so many characters, their targets and chances, and the rows."""
        windows, targets, chances, order = list[Window](), list[list[int]](), [], self._random.permutation(rows)
        for count, row in enumerate(order, 1):
            check_stop(self._control)
            for example in self._rows.examples(row[None], EXCERPT_CHARACTERS, self._random):
                windows += (cut := self._pretrained.cutter.cut([example.passage], [example.question]))
                targets += (own := [window_targets(window, example) for window in cut])
                chances += [1.0 if any(each) or len(cut) == 1 else _CHANCE_OF_AN_EMPTY_WINDOW for each in own]
            characters -= self._rows.characters([row], EXCERPT_CHARACTERS)
            if windows and (characters <= 0 or count == len(order)):
                return windows, np.array(targets), np.array(chances), order[:count]
        raise Stopped  # The encoder's tokenizer finds nothing in these passages.

    def _measure(self) -> float:
        """Return the seconds that one epoch takes for each character of the rows."""
        windows, targets, chances, taken = self._lessons(self._rows.training(0), _SAMPLE_CHARACTERS)
        lengths = np.array([len(window.ids) for window in windows])
        typical = int(np.argsort(lengths)[len(lengths) // 2])
        batch = [typical] * min(BATCH_TOKENS // lengths[typical], _WINDOWS_IN_A_STEP)

        def step() -> None:
            torch.set_num_threads(self._control.threads())
            loss = self.module.loss([windows[at] for at in batch], targets[batch])
            loss.backward()
            loss.item()  # That waits for a GPU to finish.
            check_stop(self._control)

        token_seconds = _BESIDE_A_BARE_STEP * steady_seconds(step) / lengths[batch].sum()
        return float(token_seconds * (lengths @ chances) / self._rows.characters(taken, EXCERPT_CHARACTERS))
