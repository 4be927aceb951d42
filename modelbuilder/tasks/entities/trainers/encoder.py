"""The back end that tunes a pretrained encoder to tag each token."""

import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch

from modelbuilder.features.graph import one_thread_session
from modelbuilder.runtime.windows import Window, WindowCutter, run_windows
from modelbuilder.tasks.entities.diagnostics import NO_TIME_FOR_ENCODER
from modelbuilder.tasks.entities.predictor.tokens import piece_logits
from modelbuilder.tasks.entities.trainers.examples import Examples
from modelbuilder.tasks.entities.trainers.graph import tags_graph
from modelbuilder.tasks.entities.trainers.lessons import Lessons
from modelbuilder.tasks.entities.trainers.module import TokenTagger
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, Stopped, Trial, TrialControl, TrialResult, check_stop
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.language import choose_encoder
from modelbuilder.trainers.encoder.model import Encoder
from modelbuilder.trainers.encoder.precision import quickest_faithful
from modelbuilder.trainers.encoder.scoring import StoppableSession, check_finite
from modelbuilder.trainers.encoder.stronger import too_slow_notes
from modelbuilder.trainers.encoder.tuning import Tuner, encoder_group, set_up_torch
from modelbuilder.trainers.pytorch.adamw import AdamGroup
from modelbuilder.trainers.pytorch.device import CPU, Device, run_on_best_device
from modelbuilder.trainers.pytorch.rehearsal import rehearse
from modelbuilder.trainers.pytorch.timing import steady_seconds

WINDOW_TOKENS, WINDOW_OVERLAP = 192, 48
_EPOCHS, _LEAST_STEPS = 5, 120  # However few the texts, a new head takes so many steps to learn.
_BATCH_TOKENS = 512
_RATE, _RATE_WIDTH, _RATE_LAYERS = 1e-4, 768, 6  # The rate suits that size. Larger models need smaller steps.
_HEAD_RATE = 2e-3
TOP_UP_RATE, _TOP_UP_EPOCHS = 0.4, 0.3  # For the held-out rows, as shares of the first fold's.
_UNTIMED_CHARACTERS, _MOST_CHARACTERS = 2_000_000, 30_000_000  # That a fixed plan reads, and that fit in memory.
_CHARACTERS_A_TOKEN = 4
_SAVING_SECONDS_A_WEIGHT, _JUDGING_SECONDS_A_TOKEN = 2e-8, 2e-5


def warm_up() -> None:
    set_up_torch()


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    torch.set_num_threads(trial.threads)
    control.report(activity="loading the encoder")
    examples = Examples(arrays, control)
    name = choose_encoder(trial.settings["encoder"], {"": examples.texts}, english=trial.settings["english"])
    folder = EncoderFolder.require(name)
    encoder, tokens = folder.load(arrays.summary.text_columns), min(WINDOW_TOKENS, folder.max_tokens())
    try:
        result, device, notes = run_on_best_device(
            lambda on: _Tuning(trial, examples, control, on, encoder, tokens).run()
        )
    except Stopped:
        return TrialResult(diagnostics=too_slow_notes(trial, NO_TIME_FOR_ENCODER()) * (time.time() >= trial.deadline))
    result.info |= {"encoder": folder.name, "licence": folder.licence() or "not stated", "device": device.title}
    result.diagnostics += notes
    return result


class _Tuning:
    """Tunes and scores the first fold, and teaches that model the held-out rows too. Further folds only give scores."""

    def __init__(
        self, trial: Trial, examples: Examples, control: TrialControl, device: Device, encoder: Encoder, tokens: int
    ) -> None:
        self.trial, self.arrays, self.control, self.device = trial, examples.arrays, control, device
        self.examples, self.tokens = examples, tokens
        self.encoder = quickest_faithful(encoder, examples.texts, by_token=True) if device == CPU else encoder
        self.folds = [fold for fold in trial.folds if fold != ALL_ROWS]
        self.batch_tokens = _BATCH_TOKENS if device == CPU else 4 * _BATCH_TOKENS
        self._began, self._worked = time.time(), time.process_time()
        torch.manual_seed(trial.seed)

    def run(self) -> TrialResult:
        model = self._new_model()
        training, validation = self.arrays.split(0)
        characters = self._readable_characters(model) if self.trial.paced else _UNTIMED_CHARACTERS
        if self.trial.paced and characters < 2 * self.examples.characters[validation].sum():
            return TrialResult(diagnostics=too_slow_notes(self.trial, NO_TIME_FOR_ENCODER()))
        sample = self.examples.sample(training, min(characters, _MOST_CHARACTERS))
        self._read(sample, characters)
        self._report("fine-tuning")
        rehearse(model, lambda: model.loss(self.lessons.each[:4]))
        began, end = time.time(), self._end()
        seen, unseen = self.lessons.of(training), self.lessons.of(validation)
        mixed = np.concatenate([unseen, self.tuner.random.permutation(seen)[: len(unseen)]])
        share = 1 / (1 + _TOP_UP_EPOCHS * len(mixed) / len(seen))
        epochs = self._tune_fold(model, 0, began + share * (end - began), share)
        logits, seconds = {0: self._logits(model, 0)}, time.time() - began
        with suppress(Stopped):  # The model is scored by now, so it is handed in as far as it has come.
            self._tune(model, mixed, TOP_UP_RATE, max(1.0, _TOP_UP_EPOCHS * epochs), end, shown=(share, 1.0))
        weights = model.stored()
        with suppress(Stopped):
            for fold in self.folds[1:]:
                if not self.trial.paced or end - time.time() > seconds:
                    check_stop(self.control)
                    self._report(f"checking on fold {fold + 1}")
                    self._tune_fold(model := self._new_model(), fold, end, 1.0)
                    logits[fold] = self._logits(model, fold)
        scores, eagerness = self.examples.judge(logits)
        weights |= {"eagerness": np.array(eagerness), "window": np.array([self.tokens, WINDOW_OVERLAP])}
        rows = round(min(epochs, 1) * (len(sample) + len(validation)))
        whole = epochs >= self._epochs(seen) and len(sample) == len(training)
        info = {"epochs": epochs, "whole": bool(whole), "rows": rows, "tuning_seconds": seconds / share}
        return TrialResult(scores, weights, [], info, fitted_all_rows=True)

    def _new_model(self) -> TokenTagger:
        return TokenTagger(self.encoder, self.examples.tag_count).to(self.device.where)

    def _readable_characters(self, model: TokenTagger) -> float:
        """Return about how much text it could score in the time that is left. It can train on rather less."""
        torch.set_num_threads(1)
        ids = np.full((4 if self.device == CPU else 64, min(self.tokens, 32)), self.encoder.pad_id)
        mask = self.device.tensor(np.ones(ids.shape, np.float32))
        with torch.no_grad():
            token_seconds = steady_seconds(lambda: model.encoder.states(ids, mask).cpu()) / ids.size
        cores = self.trial.settings["cores"] if self.device == CPU else 1
        return _CHARACTERS_A_TOKEN * cores * (self.trial.deadline - time.time()) / token_seconds

    def _read(self, sample: np.ndarray, characters: float) -> None:
        """Cut the sample and the held-out rows into windows. Give up the later folds, if there is no time for them."""
        if self.examples.characters.sum() > characters:
            self.folds = self.folds[:1]
        rows = np.unique(np.concatenate([sample, *(self.arrays.split(fold)[1] for fold in self.folds)]))
        cutter = WindowCutter(self.encoder.weights["tokenizer"].tobytes().decode(), self.tokens, WINDOW_OVERLAP)
        self.lessons = Lessons(self.examples, rows.tolist(), cutter, self.control)
        self.tuner = Tuner(self.trial, self.control, self.device, self.lessons.lengths)

    def _end(self) -> float:
        """Return when tuning must end, to leave time for judging and saving. A busy machine takes longer."""
        weights = sum(array.size for array in self.encoder.weights.values())
        judged = sum(self._held_out_tokens(fold) for fold in self.folds)
        closing = 0.5 + _SAVING_SECONDS_A_WEIGHT * weights + _JUDGING_SECONDS_A_TOKEN * judged
        slowed = (time.time() - self._began) / max(time.process_time() - self._worked, 0.01)
        return self.trial.deadline - closing * max(1.0, slowed)

    def _held_out_tokens(self, fold: int) -> int:
        return int(self.lessons.lengths[self.lessons.of(self.arrays.split(fold)[1])].sum())

    def _epochs(self, lessons: np.ndarray) -> float:
        """Return the epochs that it takes if there is time. Few short windows go in batches of about eight."""
        chances = self.lessons.chances(lessons)
        steps = max(chances @ self.lessons.lengths[lessons] / self.batch_tokens, min(chances.sum() / 8, 30), 1)
        return self.trial.settings["effort"] * max(_EPOCHS, _LEAST_STEPS / steps)

    def _tune_fold(self, model: TokenTagger, fold: int, end: float, shown: float) -> float:
        lessons = self.lessons.of(self.arrays.split(fold)[0])
        return self._tune(model, lessons, 1.0, self._epochs(lessons), end, self._held_out_tokens(fold), (0.0, shown))

    def _tune(
        self,
        model: TokenTagger,
        lessons: np.ndarray,
        pace: float,
        epochs: float,
        end: float,
        to_validate: int = 0,
        shown: tuple[float, float] = (0.0, 1.0),
    ) -> float:
        """Return the epochs that there was time for."""
        for_size = (_RATE_WIDTH / max(len(model.head), 256)) ** 1.3 * (_RATE_LAYERS / self.encoder.layers) ** 0.5
        rate = pace * self.trial.settings["pace"] * _RATE * for_size
        model.train()
        done = self.tuner.tune(
            [encoder_group(model.encoder, rate), AdamGroup([model.head, model.bias], pace * _HEAD_RATE)],
            lambda batch: model.loss([self.lessons.each[at] for at in batch.tolist()]),
            lessons,
            epochs=epochs,
            end=end,
            to_validate=to_validate,
            chances=self.lessons.chances(lessons),
            most_tokens=self.batch_tokens,
            shown=shown,
        )
        if not done:
            raise Stopped
        return done

    def _logits(self, model: TokenTagger, fold: int) -> list[np.ndarray]:
        """Return the logits of the pieces of each held-out row, with the weights rounded as those that ship are."""
        rows = self.arrays.split(fold)[1]
        lessons, places = self.lessons.of(rows), {row: at for at, row in enumerate(rows.tolist())}
        windows = [replace(self.lessons.each[at].window, text=places[self.lessons.rows[at]]) for at in lessons]
        is_int8 = self.encoder.is_int8
        outputs = self._from_graph(model, windows) if is_int8 else self._from_torch(model, windows, lessons)
        pieces = [*map(self.examples.pieces, rows.tolist())]
        return piece_logits(pieces, windows, outputs, self.examples.tag_count)

    def _from_graph(self, model: TokenTagger, windows: list[Window]) -> list[np.ndarray]:
        """Only its graph rounds as an encoder in int8 does."""
        check_finite(self.trial, (weights := model.stored()).values())
        session = StoppableSession(one_thread_session(tags_graph(weights)), self.trial, self.control)
        return run_windows(session, windows, self.encoder.pad_id, self.control.threads())

    def _from_torch(self, model: TokenTagger, windows: list[Window], lessons: np.ndarray) -> list[np.ndarray]:
        outputs: dict[int, np.ndarray] = {}
        model.eval().encoder.tuned_weights()
        with torch.no_grad():
            for batch in self.tuner.scoring_batches(lessons):
                found = model([windows[at] for at in batch]).flatten(2).cpu().numpy()
                check_finite(self.trial, [found])
                outputs |= zip(batch.tolist(), found, strict=True)
        return [outputs[at] for at in range(len(windows))]

    def _report(self, activity: str) -> None:
        self.control.report(activity=activity, device=self.device.title, fraction=0.0)
