"""Plans the trials: heads on overlap first, then one beside the frozen encoder, then as much tuning as fits."""

from typing import Any, ClassVar

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.tasks.similarity.diagnostics import PAIR_TEXTS_CUT
from modelbuilder.trainers.contract import DataSummary, SearchState, TrainerSpec, TrialProposal
from modelbuilder.trainers.encoder.language import ENGLISH_ENCODER, STRONG_ENGLISH_ENCODER, choose_encoder
from modelbuilder.trainers.encoder.spec import EncoderSpec, worth_its_time
from modelbuilder.trainers.encoder.stronger import TextModelSpec
from modelbuilder.worker.job import Job

LIKENESS = "likeness"  # The objective: the log loss of a number from 0 to 1.
SHIPPED = "shipped"  # The weights of the model that ships lie under this name, and a fold's own under its number.
_HEADS = ((8, 3.0), (16, 1.0), (2, 10.0), (16, 0.2), (8, 0.03), (32, 3.0), (4, 0.5), (32, 0.5))  # Width and decay.
_EPOCHS, _RATE = 4, 1.5e-4
_TUNING_COST = 3.0  # Of a training step, in passes of the frozen encoder.
_FOLD_SECONDS, _LEAST_STEPS_ROWS = 2.0, 400
_UNTIMED_ROWS = 2000  # A fixed plan tunes on so many pairs in all.


class OverlapSpec(TrainerSpec):
    name = "overlap"
    title = "Word overlap"
    backend = f"{__package__}.overlap"
    objectives = (LIKENESS,)
    load_seconds = 0.7
    parallel_trials = trains_on_samples = False

    def propose(self, search: SearchState) -> TrialProposal | None:
        if (done := len(search.done)) >= len(_HEADS) or len(search.begun) >= 2 * len(_HEADS):
            return None
        width, decay = _HEADS[done]
        name = f"Word overlap, {width} units, penalty {decay:g}" if done else "Word overlap"
        return TrialProposal(name, {"width": width, "decay": decay}, search.first_trial_seconds(3.0, 0.2))

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        return 300 * 2**20 + int(3 * summary.rows * summary.text_length)


class PairEncoderSpec(TextModelSpec):
    name = "pair-encoder"
    title = EncoderSpec.title
    library = "torch"
    backend = f"{__package__}.encoder"
    objectives = (LIKENESS,)
    load_seconds = EncoderSpec.load_seconds
    parallel_trials = trains_on_samples = False
    one_in_a_blend = True
    stronger: ClassVar = {ENGLISH_ENCODER: STRONG_ENGLISH_ENCODER}

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        return worth_its_time(True, seconds)

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        return self.fetch(choose_encoder(training.encoder, texts), summary, training, job)

    def models_in_use(self, job: Job, settings: Settings) -> list[str]:
        from modelbuilder.data.preparing.dataset import prepared_dataset  # A trainer's process has no use for these.
        from modelbuilder.tasks.similarity.checking import labelled_draft

        training = settings.training
        if not (training.trainers or training.seconds is None or worth_its_time(True, training.seconds)):
            return []
        draft = labelled_draft(prepared_dataset(settings), settings)[0]
        texts = {name: draft.cells[name] for name in draft.inputs}
        return self.with_stronger(choose_encoder(training.encoder, texts), training, len(texts[draft.inputs[0]]))

    def propose_for_encoder(self, search: SearchState) -> TrialProposal | None:
        if search.running:
            return None
        own = [trial for trial in search.trials if trial.settings["encoder"] == search.training.encoder]
        frozen, left = [trial for trial in own if not trial.settings["epochs"]], search.seconds_left
        settings = {"encoder": search.training.encoder, "cores": search.cores, "epochs": 0, "seconds": left}
        if not (done := [trial for trial in frozen if trial.status == "done"]):
            has_more_time = all(left and left > 2 * (trial.settings["seconds"] or left) for trial in frozen)
            return TrialProposal("Encoder, frozen", settings) if has_more_time else None
        if (tuned := [trial for trial in own if trial not in frozen]) or not _could_read_more(search, frozen[-1]):
            return _tuning(search, settings, done[-1], tuned)
        settings |= {"token_limit": done[-1].info["token_limit"]}
        more = TrialProposal("Encoder, frozen, on more pairs", settings | {"reads_on": True}, whole_machine=True)
        return _tuning(search, settings, done[-1], tuned) or more

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {"rate": settings["rate"] / 4} if settings["epochs"] else settings

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        return 500 * 2**20 + self.encoder_bytes(settings.get("encoder")) + int(3 * summary.rows * summary.text_length)

    def findings(self, trial: TrialRecord) -> list[Diagnostic]:
        share = trial.info.get("cut_share")
        return [PAIR_TEXTS_CUT(share=max(share, 0.01), tokens=trial.info["token_limit"])] if share else []


def _could_read_more(search: SearchState, frozen: TrialRecord) -> bool:
    """Return whether the frozen encoder left pairs unread, and there is time for a good many of them."""
    left = (search.seconds_left or 0.0) - _FOLD_SECONDS
    if frozen.status != "done" or frozen.rows >= search.summary.rows:
        return False
    return left > frozen.info["row_seconds"] * min(frozen.rows / 2, search.summary.rows - frozen.rows)


def _tuning(
    search: SearchState, settings: dict[str, Any], frozen: TrialRecord, earlier: list[TrialRecord]
) -> TrialProposal | None:
    """Tune every fold if each can have half of its epochs, and otherwise the first, for as long as there is."""
    info, left, folds = frozen.info, search.seconds_left, len(frozen.folds)
    settings = settings | {"token_limit": info["token_limit"], "rate": _RATE, "epochs": _EPOCHS}
    if not info["tunable"]:
        return None
    if left is None:
        settings |= {"epochs": min(_EPOCHS, _UNTIMED_ROWS / search.rows), "work": 0.0}
        return None if earlier else TrialProposal("Encoder, tuned", settings, folds=1, whole_machine=True)
    row_seconds = _TUNING_COST * info["row_seconds"]
    fold_seconds = _FOLD_SECONDS + _EPOCHS * search.rows * row_seconds
    folds = folds if folds * fold_seconds / 2 < left else 1
    judged = info["held_out"]
    least, work = _FOLD_SECONDS + min(search.rows, _LEAST_STEPS_ROWS) * row_seconds, min(left, folds * fold_seconds)
    if left < 2 * least + judged * info["row_seconds"] or any(work < 1.9 * each.settings["work"] for each in earlier):
        return None
    return TrialProposal("Encoder, tuned", settings | {"work": work}, folds=folds, whole_machine=True)


OVERLAP, ENCODER = OverlapSpec(), PairEncoderSpec()
