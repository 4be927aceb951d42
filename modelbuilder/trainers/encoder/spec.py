"""Plans the encoder trainer's time: first a head on frozen embeddings, then as much fine-tuning as pays.

With many texts for each class, the first trial tunes straight away if the speed that it measures allows.
"""

import math
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.text import TEXTS_CUT
from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights
from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.scenarios.registry import scenario_or_default
from modelbuilder.trainers.contract import DataSummary, OnnxTrainerSpec, SearchState, TrialProposal
from modelbuilder.trainers.encoder import language
from modelbuilder.trainers.encoder.language import choose_encoder
from modelbuilder.trainers.encoder.stronger import TextModelSpec
from modelbuilder.worker.job import Job

WORTH_LOADING_SECONDS = 20
MAX_HEAD_ROWS = 25_000  # Beyond this a kernel head gains little, and fine-tuning takes over.
EPOCHS, _MORE_EPOCHS = 4, 10
MANY_TEXTS, MANY_TEXTS_A_CLASS = 20_000, 500
MIN_JUDGING_ROWS = 500  # Fewer validation rows cannot tell whether a model tuned on one fold helps a blend.
# On fewer texts than either of these, a larger frozen encoder gains more than tuning the usual one does.
_FEW_TEXTS, _FEW_TEXTS_A_CLASS = 2500, 200
# The larger one is to read the opening of each text in well under half of the time, on an ordinary processor.
_OPENING_CHARACTERS, _CHARACTERS_A_CORE_SECOND, _LEAST_CORE_SECONDS = 250, 4000, 200
_TUNING_COST = 4.0  # Of training on a token, in times that embedding it takes, if the frozen trial does not say.
_FOLD_SECONDS = 1.5  # To set up, and fit the head.
_UNTIMED_TOKENS = 30_000  # Up to which a fixed plan tunes every fold.
_PROMISING = 1.1  # A tuned model whose loss is within this of the frozen one's is worth taking further.


class EncoderSpec(TextModelSpec, OnnxTrainerSpec):
    name = "encoder"
    title = "Pretrained encoder"
    library = "torch"
    backend = "modelbuilder.trainers.encoder.backend"
    load_seconds = 4.0
    parallel_trials = False
    one_in_a_blend = True
    stronger: ClassVar = {
        language.ENGLISH_ENCODER: language.STRONG_ENGLISH_ENCODER,
        language.MULTILINGUAL_ENCODER: language.STRONG_MULTILINGUAL_ENCODER,
    }

    def suits(self, summary: DataSummary) -> bool:
        return bool(summary.text_columns)

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        return worth_its_time(summary.text_first, seconds)

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        return self.fetch(choose_encoder(training.encoder, texts), summary, training, job)

    def models_in_use(self, job: Job, settings: Settings) -> list[str]:
        from modelbuilder.data.preparing.dataset import prepared_dataset  # A trainer's process has no use for it.

        task = resolve_name(scenario_or_default(settings.scenario).task)()
        examples = task.examples(prepared_dataset(settings), settings, thorough=False)
        scenario, training = examples.scenario, settings.training
        if not (training.trainers or worth_its_time(examples.text_first, training.seconds or scenario.default_seconds)):
            return []
        texts = {column.name: column.cells(examples.rows) for column in examples.inputs if column.kind == "text"}
        rows, classes = len(examples.rows), len(examples.classes or ())
        length = sum(len(text) for cells in texts.values() for text in cells) / rows
        searched = int(rows * (1 - settings.validation.test_share))  # The run counts only these.
        cpu_seconds = _stronger_cpu_seconds(searched, classes, length) if examples.text_first else math.inf
        return self.with_stronger(choose_encoder(training.encoder, texts), training, rows, cpu_seconds) if texts else []

    def stronger_cpu_seconds(self, summary: DataSummary) -> float:
        sizes = summary.own_rows, summary.classes, summary.text_length
        return _stronger_cpu_seconds(*sizes) if summary.text_first else math.inf

    def propose_for_encoder(self, search: SearchState) -> TrialProposal | None:
        if search.running:
            return None
        own = [trial for trial in search.trials if trial.settings["encoder"] == search.training.encoder]
        frozen = [trial for trial in own if trial.settings["kind"] == "frozen"]
        if not frozen or _would_read_more(frozen[-1], search):
            settings = _common(search, "frozen") | {"head_rows": MAX_HEAD_ROWS, "seconds": search.seconds_left}
            if search.seconds_left is not None and has_many_texts(search):
                return TrialProposal("Encoder, on many texts", settings | {"may_tune": True, "epochs": EPOCHS})
            later = bool(search.done)
            return TrialProposal("Encoder, frozen", settings | {"later": later}, whole_machine=later)
        info = frozen[-1].info
        tunable = frozen[-1].status == "done" and not info.get("tuned") and info["whole"] and info["layers"]
        return _tuning(search, frozen[-1], [trial for trial in own if trial.id > frozen[-1].id]) if tunable else None

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        if settings["kind"] == "frozen":
            return settings | {"head_rows": settings["head_rows"] // 3, "may_tune": False}
        return settings | {"rate": settings["rate"] / 4, "all_layers": False}

    def memory_bytes(self, summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
        head = 24_000 * min(rows, settings.get("head_rows", 0))
        return self.encoder_bytes(settings.get("encoder")) + head + rows * (10_000 + int(3 * summary.text_length))

    def findings(self, trial: TrialRecord) -> list[Diagnostic]:
        return [TEXTS_CUT(count=cut, tokens=trial.info["token_limit"])] if (cut := trial.info.get("cut")) else []

    def emit(self, graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
        from modelbuilder.trainers.encoder.emit import emit_encoder  # Runs without text need not load the tokenizers.

        return emit_encoder(graph, weights, fold)


def worth_its_time(text_first: bool, seconds: float) -> bool:
    """Return whether to run by default. In a table, a text seldom repays a download and an encoder's slow scoring."""
    return text_first and seconds >= WORTH_LOADING_SECONDS


def _stronger_cpu_seconds(rows: int, classes: int, text_length: float) -> float:
    if rows >= max(_FEW_TEXTS, _FEW_TEXTS_A_CLASS * classes):
        return math.inf
    return max(_LEAST_CORE_SECONDS, rows * min(text_length, _OPENING_CHARACTERS) / _CHARACTERS_A_CORE_SECOND)


def _common(search: SearchState, kind: str) -> dict[str, Any]:
    return {"kind": kind, "encoder": search.training.encoder, "cores": search.cores}


def has_many_texts(search: SearchState) -> bool:
    """Return whether tuning can use all the time that there is, and needs no frozen model to start from."""
    classes = search.summary.classes
    return classes > 0 and search.rows >= max(MANY_TEXTS, MANY_TEXTS_A_CLASS * classes)


def _would_read_more(frozen: TrialRecord, search: SearchState) -> bool:
    """Return whether that trial was short of time to read the texts, and there is now over twice as much."""
    info, given, left = frozen.info, frozen.settings["seconds"], search.seconds_left
    if given is None or left is None:
        return False
    had_enough = info.get("whole") and info["token_limit"] >= min(info["max_tokens"], info["longest"])
    return not had_enough and left > 2 * given


def _tuning(search: SearchState, frozen: TrialRecord, earlier: list[TrialRecord]) -> TrialProposal | None:
    """Propose the most thorough tuning that fits. More folds come before more layers: they make a better blend."""
    summary, info, left = search.summary, frozen.info, search.seconds_left

    def proposal(all_layers: bool, folds: int, epochs: int, work: float) -> TrialProposal:
        settings = _common(search, "tuned") | {"token_limit": info["token_limit"], "all_layers": all_layers}
        settings |= {"rate": 1.5e-4 if all_layers else 3e-4, "epochs": epochs, "work": work}
        name = f"Encoder, {'all' if all_layers else 'top'} layers tuned{' for longer' * (epochs > EPOCHS)}"
        return TrialProposal(name, settings, folds=folds, whole_machine=True)

    if left is None:
        return None if earlier else proposal(False, summary.folds if info["tokens"] <= _UNTIMED_TOKENS else 1, 2, 0.0)
    if any((trial.first_fold_loss or np.inf) > _PROMISING * (frozen.first_fold_loss or 0.0) for trial in earlier):
        return None
    judged_on_one = summary.folds == 1 or summary.rows - search.rows >= MIN_JUDGING_ROWS
    ways = [(True, summary.folds, EPOCHS), (False, summary.folds, EPOCHS / 2)]
    if any((trial.first_fold_loss or np.inf) < (frozen.first_fold_loss or 0.0) for trial in earlier):
        ways.insert(0, (True, summary.folds, _MORE_EPOCHS))
    ways += [(True, 1, EPOCHS), (False, 1, 1)] if judged_on_one else []
    whole_epoch_seconds = info.get("tuning_cost", _TUNING_COST) * info["embedding_seconds"] * search.rows / summary.rows
    for all_layers, folds, least_epochs in ways:
        tuned_share = 1.0 if all_layers else info["top_layers"] / info["layers"]
        epoch_seconds = tuned_share * whole_epoch_seconds
        if folds * (_FOLD_SECONDS + least_epochs * epoch_seconds) < left:
            epochs = max(EPOCHS, int(least_epochs))
            work = min(left, folds * epochs * epoch_seconds)
            a_step_up = all(work > 1.9 * trial.settings["work"] for trial in earlier)
            return proposal(all_layers, folds, epochs, work) if a_step_up else None
    return None


SPEC = EncoderSpec()
