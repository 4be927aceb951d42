"""Plans the trials: a quick ranker, then a pretrained reader as it comes, and then that reader tuned."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from modelbuilder.diagnostics import Error
from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.tasks.answers.diagnostics import (
    NO_TIME_FOR_READER,
    READER_KNOWS_NO_ANSWERS,
    READER_KNOWS_ONLY_ENGLISH,
)
from modelbuilder.tasks.answers.scenarios import QUESTION_ANSWERING
from modelbuilder.trainers.contract import DataSummary, SearchState, TrainerSpec, TrialProposal
from modelbuilder.trainers.encoder.language import ANSWERING_ENCODER, choose_encoder
from modelbuilder.trainers.hub.spec import HubSpec
from modelbuilder.worker.job import Job

if TYPE_CHECKING:
    from modelbuilder.trainers.encoder.folder import EncoderFolder

OBJECTIVE, HEAD = "answers", "qa_outputs"
LEAST_READER_SECONDS = 15
_WAYS = ((2, 0.15), (4, 0.1), (2, 0.3), (4, 0.2), (2, 0.08), (8, 0.05), (8, 0.15), (16, 0.08))  # Epochs and rates.
_FIRST_SECONDS, _FIRST_SHARE, _SHARE_BESIDE_A_READER, _SHARE_ALONE = 1.5, 0.02, 0.1, 0.5
_LEAST_TUNING_SECONDS, _TUNING_BESIDE_JUDGING = 10, 5
_MOST_LEVELS, _COST_OF_NEXT_LEVEL, _MOST_FRUITLESS = 2, 3, 3
_FLAWLESS = 0.005  # A loss that leaves nothing to gain.
_HELPS = 0.95  # Of the untuned model's loss.
_RIVALS_A_READER = 0.5  # A ranker's loss on forms is below this, and on free questions above.


def default_encoder(texts: Mapping[str, Sequence[str]]) -> str:
    return choose_encoder(None, texts, english=ANSWERING_ENCODER)


class _AnswersSpec(TrainerSpec):
    objectives = (OBJECTIVE,)
    parallel_trials = trains_on_samples = False  # Its trials sample by themselves, as far as they get.
    one_in_a_blend = True  # So each of its models is compared with the others on the same rows.


class RankerSpec(_AnswersSpec):
    """Gives the first model, and the only ones where no pretrained model can be had."""

    name, title, backend = "answer-ranker", "Word matcher", f"{__package__}.ranking"

    def propose(self, search: SearchState) -> TrialProposal | None:
        left, reader = search.seconds_left, READER.folder_for(search)
        if not search.done:
            return self._proposal(0, left and min(max(_FIRST_SECONDS, _FIRST_SHARE * left), _SHARE_ALONE * left))
        last = search.done[-1]
        may_still_win = not last.info["whole"] and (last.loss or 0.0) < _RIVALS_A_READER
        if (last.loss or 0.0) < _FLAWLESS or (reader and reader.has_head(HEAD) and not may_still_win):
            return None
        way = last.settings["way"] + 1
        if left is None:
            return self._proposal(way, None) if way < len(_WAYS) else None
        seconds = (_SHARE_BESIDE_A_READER if reader else _SHARE_ALONE) * left
        if not last.info["whole"]:
            is_more = seconds > 2 * max(trial.settings["seconds"] or 0 for trial in search.trials)
            return self._proposal(min(way, len(_WAYS) - 1), seconds) if is_more else None
        return self._proposal(way, seconds) if way < len(_WAYS) and seconds > last.seconds else None

    def _proposal(self, way: int, seconds: float | None) -> TrialProposal:
        epochs, rate = _WAYS[way]
        name = f"{self.title}, {epochs} rounds at rate {rate}" if way else self.title
        return TrialProposal(name, {"way": way, "epochs": epochs, "rate": rate, "seconds": seconds})


class ReaderSpec(_AnswersSpec, HubSpec):
    name, title, backend = "answer-reader", "Pretrained reader", f"{__package__}.reading"
    library, load_seconds = "torch", 4.0
    folder = "modelbuilder.trainers.encoder.folder:EncoderFolder"
    download_question = "Download a language model?"
    download_reason = "Answers are found far better by a model that has already learnt to read."

    def model_in_use(self, job: Job, settings: Settings) -> str | None:
        from modelbuilder.tasks.answers.reading import read_answers  # A trainer's process has no use for it.

        if not self._has_time(settings.training):
            return None
        read = read_answers(settings)
        return settings.training.encoder or default_encoder({"passages": read.passages, "questions": read.questions})

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        from modelbuilder.trainers.encoder.folder import EncoderFolder  # Other runs need not load the hub's client.

        if not self._has_time(training):
            raise Error(NO_TIME_FOR_READER(seconds=2 * LEAST_READER_SECONDS))
        name = _encoder(summary, training)
        downloading = self.download(name, training.offline, job)
        folder = _usable(EncoderFolder.require(name))
        folder.tokenizer()
        if not folder.has_head(HEAD):
            job.diagnose((READER_KNOWS_NO_ANSWERS if training.encoder else READER_KNOWS_ONLY_ENGLISH)(name=folder.name))
        return downloading

    def folder_for(self, search: SearchState) -> "EncoderFolder | None":
        """Return the run's pretrained model, if it has one."""
        from modelbuilder.trainers.encoder.folder import EncoderFolder

        training = search.training
        if self.is_named(training) or (not training.named_trainers and self._has_time(training)):
            with suppress(Error):
                return _usable(EncoderFolder.require(_encoder(search.summary, training)))
        return None

    def _has_time(self, training: TrainingSettings) -> bool:
        seconds = training.seconds or QUESTION_ANSWERING.default_seconds
        return seconds >= LEAST_READER_SECONDS or bool(training.max_trials) or self.is_named(training)

    def propose(self, search: SearchState) -> TrialProposal | None:
        name, left = _encoder(search.summary, search.training), search.seconds_left
        own = [trial for trial in search.done if trial.settings["encoder"] == name]
        if _had_its_chance(search):
            return None
        stored = next((each for each in own if each.has_weights and not each.builds_on), None)
        settings: dict[str, Any] = {"encoder": name, "seconds": left, "rate": 1.0, "cores": search.cores}
        settings["stored"] = stored and [stored.id, stored.info["checksum"]]
        untuned = [trial for trial in own if not trial.settings["level"]]
        can_answer = (folder := self.folder_for(search)) and folder.has_head(HEAD)
        if can_answer and (not untuned or _would_judge_more(untuned[-1], search)):
            return TrialProposal(self.title, settings | {"level": 0}, whole_machine=True)
        if untuned and not _is_worth_tuning(untuned[-1], left):
            return None
        if not (level := _next_level([trial for trial in own if trial.settings["level"]], untuned, left)):
            return None
        folds = len(untuned[-1].folds) if untuned else None  # No others could be compared.
        settings["character_seconds"] = untuned[-1].info["character_seconds"] if untuned else None
        title = f"{self.title}, tuned{' longer' * (level > 1)}"
        return TrialProposal(title, settings | {"level": level}, folds=folds, whole_machine=True)

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {"rate": settings["rate"] / 4}


def _encoder(summary: DataSummary, training: TrainingSettings) -> str:
    return training.encoder or summary.details["default_encoder"]


def _usable(folder: "EncoderFolder") -> "EncoderFolder":
    from modelbuilder.trainers.encoder.bert.checkpoint import BertConfig

    if not BertConfig.of(folder.config()):
        raise folder.unavailable(folder.name, "answers need a model of the kind BERT, RoBERTa or DistilBERT")
    return folder


def _had_its_chance(search: SearchState) -> bool:
    """Return whether the latest trials ended without a model, and another is unlikely to get further."""
    fruitless = list(takewhile(lambda trial: trial.status != "done", reversed(search.trials)))
    left = math.inf if search.seconds_left is None else search.seconds_left
    return len(fruitless) >= _MOST_FRUITLESS or any(left < 2 * trial.seconds for trial in fruitless)


def _has_much_more_time(trial: TrialRecord, left: float | None) -> bool:
    return left is not None and left > 2 * (trial.settings["seconds"] or 0)


def _would_judge_more(untuned: TrialRecord, search: SearchState) -> bool:
    return len(untuned.folds) < search.summary.folds and _has_much_more_time(untuned, search.seconds_left)


def _is_worth_tuning(untuned: TrialRecord, left: float | None) -> bool:
    if (untuned.loss or 0.0) < _FLAWLESS:
        return False
    return left is None or left > least_tuning_seconds(untuned.info["first_fold_seconds"])


def least_tuning_seconds(first_fold_seconds: float) -> float:
    """Return the least time that is worth tuning for, given how long the untuned reader took over the first fold."""
    return _LEAST_TUNING_SECONDS + _TUNING_BESIDE_JUDGING * first_fold_seconds


def _next_level(tuned: list[TrialRecord], untuned: list[TrialRecord], left: float | None) -> int:
    """Return how thorough the next tuning is to be, or 0 for none. More is tried only where less has helped."""
    if not tuned:
        return 1
    last, level = tuned[-1], tuned[-1].settings["level"]
    if not last.info["whole"]:
        return level if _has_much_more_time(last, left) else 0
    before = (untuned[-1].loss or 0.0) if untuned else math.inf
    has_helped = _FLAWLESS < (last.loss or 0.0) < _HELPS * before
    has_time = left is None or left > _COST_OF_NEXT_LEVEL * last.seconds
    return level + 1 if has_helped and has_time and level < _MOST_LEVELS else 0


RANKER, READER = RankerSpec(), ReaderSpec()
