"""Gives a stronger pretrained model its turn beside the usual one, where it is affordable and the user named none.

That takes a GPU, or few English texts for each class. The usual model has the first trial. That gives a model early,
and shows whether trials get the GPU, which on a cluster they may not.
"""

import math
import time
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, cast

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue.text import NO_STRONGER_ENCODER
from modelbuilder.project.settings import TrainingSettings
from modelbuilder.runtime.side_by_side import usable_cores
from modelbuilder.trainers.contract import DataSummary, SearchState, Trial, TrialProposal
from modelbuilder.trainers.encoder.language import ENGLISH_ENCODER, STRONG_MULTILINGUAL_ENCODER
from modelbuilder.trainers.hub.spec import HubSpec
from modelbuilder.trainers.pytorch import probe
from modelbuilder.worker.job import Job
from modelbuilder.worker.monitor import free_memory

if TYPE_CHECKING:
    from modelbuilder.trainers.encoder.folder import EncoderFolder

LEAST_ROWS = 500  # Fewer cannot show that it is the better of the two, so they do not repay its download.
_LEAST_MEGABYTES, _LEAST_MULTILINGUAL_MEGABYTES = 2000, 4000  # Of a memory limit.
_USUAL_BYTES, _COPIES_IN_MEMORY, _MEMORY_MARGIN = 400 * 2**20, 3, 2
_LEAST_SECONDS, _LEAST_GPU_BYTES = 60, 5 * 2**30
_DEFAULT_SECONDS = 120  # The least that a scenario about texts takes.
_LEAST_SECONDS_LEFT, _MOST_FRUITLESS_TRIALS = 20, 2
_READING_COST = 4  # The least that the stronger model needs, in times that the usual one took to embed the texts.


def too_slow_notes(trial: Trial, note: Diagnostic) -> list[Diagnostic]:
    """Return the note of a trial that had no time for a model, unless the run has the usual encoder's already."""
    return [] if trial.settings.get("larger") else [note]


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
                title = f"Larger {proposal.name[0].lower()}{proposal.name[1:]}"
                return replace(proposal, name=title, settings=proposal.settings | {"larger": True})
        return self.propose_for_encoder(search)

    def stronger_cpu_seconds(self, summary: DataSummary) -> float:
        """Return the seconds times cores from which a run without a GPU gains by the stronger model."""
        return math.inf

    def with_stronger(
        self, usual: str, training: TrainingSettings, rows: int, cpu_seconds: float = math.inf, on_a_gpu: bool = True
    ) -> list[str]:
        """Return this model, and the stronger one if the run wants it. A fixed plan may not depend on the machine."""
        # With named trainers the scenario may be a table's, whose default time is too short.
        seconds = training.seconds or (0 if training.trainers else _DEFAULT_SECONDS)
        if training.encoder or training.max_trials or seconds < _LEAST_SECONDS or usual not in self.stronger:
            return [usual]
        name = self.stronger[usual]
        megabytes = _LEAST_MULTILINGUAL_MEGABYTES if name == STRONG_MULTILINGUAL_ENCODER else _LEAST_MEGABYTES
        if rows < LEAST_ROWS or (training.memory_limit_mb or megabytes) < megabytes:
            return [usual]
        core_seconds = seconds * min(training.cores or usable_cores(), usable_cores())
        suits_a_cpu = usual == ENGLISH_ENCODER and core_seconds >= cpu_seconds  # The other strong ones need tuning.
        return [usual, name] if suits_a_cpu or (on_a_gpu and probe.free_cuda_bytes() >= _LEAST_GPU_BYTES) else [usual]

    def fetch(self, usual: str, summary: DataSummary, training: TrainingSettings, job: Job) -> float:
        """Download this model, and a stronger one if that is wanted and can be had. Return the seconds spent."""
        seconds = self.download(usual, training.offline, job)
        cast("EncoderFolder", self.folder_type.require(usual)).tokenizer()
        for name in self.with_stronger(usual, training, summary.own_rows, self.stronger_cpu_seconds(summary))[1:]:
            began = time.time()
            try:
                self.download(name, training.offline, job)
                self.folder_type.require(name)
            except Error:
                if not training.offline:
                    job.diagnose(NO_STRONGER_ENCODER(name=name, usual=usual))
            seconds += time.time() - began  # Also that of a download that failed, perhaps after minutes.
        return seconds

    def encoder_bytes(self, name: str | None) -> int:
        """Estimate what an encoder takes in a trainer's process. With no name, it is the small usual one."""
        folder = self.folder_type.find(name) if name else None
        size = (folder.path / "model.safetensors").stat().st_size if folder and folder.is_complete() else 0
        return max(_USUAL_BYTES, _COPIES_IN_MEMORY * size)

    def _ready_stronger(self, search: SearchState) -> str | None:
        first = next((trial for trial in search.done if not trial.settings["encoder"]), None)
        if first is None:
            return None
        needed = max(_LEAST_SECONDS_LEFT, first.seconds + _READING_COST * first.info.get("embedding_seconds", 0.0))
        if (search.seconds_left or 0.0) <= needed:
            return None
        usual, rows = first.info.get("encoder", ""), search.summary.own_rows
        on_a_gpu = search.done[-1].info.get("device") == probe.CUDA
        cpu_seconds = self.stronger_cpu_seconds(search.summary)
        for name in self.with_stronger(usual, search.training, rows, cpu_seconds, on_a_gpu)[1:]:
            fruitless = sum(each.settings["encoder"] == name and each.status != "done" for each in search.trials)
            # A trial that lacks the memory would cut the rows of the usual model's later trials too.
            if fruitless < _MOST_FRUITLESS_TRIALS and _MEMORY_MARGIN * self.encoder_bytes(name) < free_memory():
                with suppress(Error):
                    return self.folder_type.require(name).name
        return None
