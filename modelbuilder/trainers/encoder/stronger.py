"""Gives a stronger pretrained model its turn beside the usual one, where it is affordable and the user named none.

That takes a GPU, or few English texts for each class. The usual model has the first trial. That gives a model early,
and shows whether trials get the GPU, which on a cluster they may not.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.text import NO_STRONGER_ENCODER
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.runtime.side_by_side import usable_cores
from modelbuilder.trainers.contract import DataSummary, SearchState, TrialProposal
from modelbuilder.trainers.encoder.language import ENGLISH_ENCODER
from modelbuilder.trainers.hub.spec import HubSpec
from modelbuilder.trainers.pytorch import probe
from modelbuilder.worker.job import Job

_LEAST_SECONDS, _LEAST_GPU_BYTES = 60, 5 * 2**30
_DEFAULT_SECONDS = 120  # The least that a scenario about texts takes.
_LEAST_SECONDS_LEFT, _MOST_FRUITLESS_TRIALS = 20, 2
_READING_COST = 4  # The least that the stronger model needs, in times that the usual one took to embed the texts.


class TextModelSpec(HubSpec):
    """The spec of a trainer that starts from an encoder. Its trials' `info` names that `encoder` and the `device`."""

    folder = "modelbuilder.trainers.encoder.folder:EncoderFolder"
    download_question = "Download a language model?"
    download_reason = "Text is understood best with a pretrained model."
    stronger: ClassVar[Mapping[str, str]]  # By the usual model's name.

    @abstractmethod
    def propose_for_encoder(self, search: SearchState) -> TrialProposal | None:
        """Return the next trial of the model that `search.training` names, or of the usual one."""

    def propose(self, search: SearchState) -> TrialProposal | None:
        if name := None if search.running else self._ready_stronger(search):
            named = replace(search, training=search.training.model_copy(update={"encoder": name}))
            if proposal := self.propose_for_encoder(named):
                return replace(proposal, name=f"Larger {proposal.name[0].lower()}{proposal.name[1:]}")
        return self.propose_for_encoder(search)

    def stronger_cpu_seconds(self, summary: DataSummary) -> float:
        """Return the seconds times cores from which a run without a GPU gains by the stronger model."""
        return math.inf

    def models_in_use(self, job: Job, settings: Settings) -> list[str]:
        usual = self.model_in_use(job, settings)
        return self.with_stronger(usual, settings.training) if usual else []

    def with_stronger(self, usual: str, training: TrainingSettings, cpu_seconds: float = math.inf) -> list[str]:
        """Return this model, and the stronger one if the run wants it. A fixed plan may not depend on the machine."""
        seconds = training.seconds or (0 if training.trainers else _DEFAULT_SECONDS)
        if training.encoder or training.max_trials or seconds < _LEAST_SECONDS or usual not in self.stronger:
            return [usual]
        core_seconds = seconds * min(training.cores or usable_cores(), usable_cores())
        on_a_cpu = usual == ENGLISH_ENCODER and core_seconds >= cpu_seconds  # The other strong ones need tuning.
        return [usual, self.stronger[usual]] if on_a_cpu or probe.free_cuda_bytes() >= _LEAST_GPU_BYTES else [usual]

    def fetch(self, usual: str, training: TrainingSettings, job: Job, cpu_seconds: float = math.inf) -> float:
        """Download this model, and a stronger one if that is wanted and can be had. Return the seconds spent."""
        from modelbuilder.trainers.encoder.folder import EncoderFolder  # Runs without text need not load these.

        seconds = self.download(usual, training.offline, job)
        EncoderFolder.require(usual).tokenizer()
        for name in self.with_stronger(usual, training, cpu_seconds)[1:]:
            try:
                seconds += self.download(name, training.offline, job)
                EncoderFolder.require(name)
            except Error:
                if not training.offline:
                    job.diagnose(NO_STRONGER_ENCODER(name=name, usual=usual))
        return seconds

    def _ready_stronger(self, search: SearchState) -> str | None:
        first = next((trial for trial in search.done if not trial.settings["encoder"]), None)
        if first is None:
            return None
        on_a_gpu = search.done[-1].info.get("device") == probe.CUDA
        cpu_seconds = self.stronger_cpu_seconds(search.summary)
        needed = max(_LEAST_SECONDS_LEFT, first.seconds + _READING_COST * first.info.get("embedding_seconds", 0.0))
        if (on_a_gpu or cpu_seconds < math.inf) and (search.seconds_left or 0.0) > needed:
            for name in self.with_stronger(first.info.get("encoder", ""), search.training, cpu_seconds)[1:]:
                fruitless = sum(each.settings["encoder"] == name and each.status != "done" for each in search.trials)
                with suppress(Error):
                    return self.folder_type.require(name).name if fruitless < _MOST_FRUITLESS_TRIALS else None
        return None
