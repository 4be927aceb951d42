"""Plans the trials: a quick tagger for the first model, and then a pretrained encoder for as long as there is time."""

from typing import Any, ClassVar

from modelbuilder.engine.budget import Budget
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.tasks.entities.scenarios import ENTITY_RECOGNITION
from modelbuilder.trainers.contract import DataSummary, SearchState, TrainerSpec, TrialProposal
from modelbuilder.trainers.encoder import language
from modelbuilder.trainers.encoder.language import CASED_ENCODER, ENGLISH_ENCODER, choose_encoder
from modelbuilder.trainers.encoder.spec import WORTH_LOADING_SECONDS, EncoderSpec
from modelbuilder.trainers.encoder.stronger import TextModelSpec
from modelbuilder.worker.job import Job

OBJECTIVE = "entities"
_FIRST_CHARACTERS, _GROWTH, _MOST_CHARACTERS = 600_000, 6, 12_000_000  # That the tagger reads, in all its fits.
_FIRST_A_SECOND = 20_000  # Characters for each second that is left. It reads about eight times as many.
# How often the tagger hides a piece's own word from itself, and its learning rate.
_VARIANTS = ((0.3, 0.2), (0.1, 0.3), (0.5, 0.2), (0.3, 0.5), (0.0, 0.1), (0.6, 0.5))
_CASED_CORE_SECONDS, _CORES_THAT_HELP = 100, 4  # With less, an encoder of a quarter of the work gets further.
_LONG_RUN_SECONDS, _FIRST_OF_A_LONG_RUN = 600, 0.15
_LATE_SECONDS, _MOST_EFFORT = 15, 4


class TaggerSpec(TrainerSpec):
    name, title = "tagger", "Quick tagger"
    backend, objectives = f"{__package__}.tagger", (OBJECTIVE,)
    load_seconds = 0.5
    only_a_start = True  # An encoder that scores about as well copes far better with new wording.
    parallel_trials = trains_on_samples = False  # Its trials sample by characters, as texts differ so in length.

    def propose(self, search: SearchState) -> TrialProposal | None:
        """Read ever more of the texts, as far as the time allows, and then try other settings."""
        summary, left = search.summary, search.seconds_left
        if not search.done:
            first = _FIRST_CHARACTERS if left is None else min(_FIRST_CHARACTERS, _FIRST_A_SECOND * max(left, 5))
            return self._proposal(0, int(first) // (summary.folds + 1))
        last = search.done[-1]
        characters, variant = last.settings["characters"], last.settings["variant"]
        growth = min(_GROWTH, min(_MOST_CHARACTERS, 1 + summary.rows * summary.text_length) / characters)
        affordable = _GROWTH if left is None else 0.5 * left / max(last.seconds, 0.01)
        if growth > 1 and affordable > min(growth, 2):
            return self._proposal(variant, 1 + int(characters * min(growth, affordable)))
        return self._proposal(variant + 1, characters) if variant + 1 < len(_VARIANTS) and affordable > 1 else None

    def _proposal(self, variant: int, characters: int) -> TrialProposal:
        hidden, rate = _VARIANTS[variant]
        return TrialProposal(self.title, {"variant": variant, "hidden": hidden, "rate": rate, "characters": characters})


class EntityEncoderSpec(TextModelSpec):
    name, title = "entity-encoder", EncoderSpec.title
    library, backend, objectives = "torch", f"{__package__}.encoder", (OBJECTIVE,)
    load_seconds = EncoderSpec.load_seconds
    parallel_trials = trains_on_samples = False
    stronger: ClassVar = {
        CASED_ENCODER: language.STRONG_CASED_ENCODER,
        language.MULTILINGUAL_ENCODER: language.STRONG_MULTILINGUAL_ENCODER,
    }
    download_reason = "Names that are not in your examples are found far better with a pretrained model."

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        return seconds >= WORTH_LOADING_SECONDS

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        from modelbuilder.trainers.encoder.bert.checkpoint import BertConfig  # A check need not load these.
        from modelbuilder.trainers.encoder.folder import EncoderFolder

        name = choose_encoder(training.encoder, texts, english=_for_english(training))
        downloading = self.fetch(name, summary, training, job)
        folder = EncoderFolder.require(name)
        if not BertConfig.of(folder.config()):
            reason = "only BERT, DistilBERT, RoBERTa and their like can be tuned to find entities"
            raise folder.unavailable(folder.name, reason)
        return downloading

    def models_in_use(self, job: Job, settings: Settings) -> list[str]:
        from modelbuilder.engine.task import stoppable_progress  # A trainer's process has no use for these.
        from modelbuilder.tasks.entities.reading.labelled import read_texts

        training = settings.training
        if not training.trainers and (training.seconds or ENTITY_RECOGNITION.default_seconds) < WORTH_LOADING_SECONDS:
            return []
        read = read_texts(settings, stoppable_progress(job))
        labelled = [text for text, is_labelled in zip(read.texts, read.labelled, strict=True) if is_labelled]
        usual = choose_encoder(training.encoder, {read.text_column: labelled}, english=_for_english(training))
        return self.with_stronger(usual, training, len(labelled))

    def propose_for_encoder(self, search: SearchState) -> TrialProposal | None:
        """Tune again if the clock cut the last trial short and there is now more time, or while longer ones help."""
        wanted = {"encoder": search.training.encoder, "english": _for_english(search.training)}
        own, left = [each for each in search.done if wanted.items() <= each.settings.items()], search.seconds_left
        settings = wanted | {"effort": 1, "pace": 1.0, "cores": search.cores}
        if not own:  # Stop keeps only finished trials, so a long run begins with a shorter one.
            seconds = _FIRST_OF_A_LONG_RUN * left if left and left > _LONG_RUN_SECONDS else None
            # A run that is nearly over without a model must keep a core for the tagger, the quicker way to one.
            is_late = search.best_loss is None and left is not None and left < _LATE_SECONDS
            return TrialProposal("Encoder, tuned", settings, seconds, whole_machine=not is_late)
        last = own[-1]
        effort = last.settings["effort"] * (2 if last.info["whole"] else 1)
        has_helped = all((last.loss or 0.0) <= (each.loss or 0.0) for each in own)
        has_time = last.info["whole"] if left is None else left > 1.5 * last.info["tuning_seconds"] + self.load_seconds
        if not has_time or effort > _MOST_EFFORT or (last.info["whole"] and not has_helped):
            return None
        settings |= {"effort": effort, "pace": last.settings["pace"]}
        return TrialProposal("Encoder, tuned for longer", settings, whole_machine=True)

    def safer(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {"pace": settings["pace"] / 4}


def _for_english(training: TrainingSettings) -> str:
    """Return the default for English texts. The larger one sees capitals, which say much about names."""
    budget = Budget.of(training, 0.0, ENTITY_RECOGNITION.default_seconds)
    has_time = training.max_trials or budget.seconds * min(budget.cores, _CORES_THAT_HELP) >= _CASED_CORE_SECONDS
    return CASED_ENCODER if has_time else ENGLISH_ENCODER


TAGGER, ENCODER = TaggerSpec(), EntityEncoderSpec()
