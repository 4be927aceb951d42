"""Chooses the best pretrained forecaster that the time affords, and has it downloaded."""

from collections.abc import Mapping
from typing import Any

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.engine.budget import Budget
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.tasks.forecasting.scenarios import FORECASTING
from modelbuilder.tasks.forecasting.trainers.backtesting import ForecastSpec
from modelbuilder.tasks.forecasting.trainers.pretrained.models import CONTEXTS, DEFAULTS, MOST_KNOWN
from modelbuilder.trainers.contract import DataSummary, SearchState, TrialProposal
from modelbuilder.trainers.hub.spec import HubSpec
from modelbuilder.worker.job import Job

WORTH_LOADING_SECONDS = 20


class PretrainedSpec(HubSpec, ForecastSpec):
    name, title, library = "pretrained", "Pretrained forecaster", "onnxruntime"
    backend, folder = f"{__package__}.backend", f"{__package__}.folder:ForecasterFolder"
    parallel_trials, one_in_a_blend = False, True
    portable = False  # Its traced copy lies in this machine's cache.
    download_question = "Download a pretrained forecaster?"
    download_reason = "Forecasts are often better with a model that has learnt from many other series."

    def is_named(self, training: TrainingSettings) -> bool:
        return super().is_named(training) or bool(training.forecaster and not training.named_trainers)

    def by_default(self, summary: DataSummary, seconds: float) -> bool:
        return bool(_affordable(summary.details, seconds, cores=1))

    def model_in_use(self, job: Job, settings: Settings) -> str | None:
        from modelbuilder.engine.task import checked_settings  # A trainer's process has no use for these.
        from modelbuilder.tasks.forecasting.checking import check_history
        from modelbuilder.tasks.forecasting.task import details_for_trainers

        panel = check_history(job, checked_settings(settings), for_training=True).history.panel
        return next(iter(self._choices(details_for_trainers(panel, settings), settings.training)), None)

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        from modelbuilder.tasks.forecasting.trainers.pretrained.folder import ForecasterFolder
        from modelbuilder.trainers.hub.tracing import trace_once

        faults: list[Diagnostic] = []
        for name in self._choices(summary.details, training):
            try:  # Where the best cannot be had, one that is already here will do.
                downloading = self.download(name, training.offline or bool(faults), job)
                return downloading + trace_once(ForecasterFolder.require(name), job)
            except Error as error:
                faults += error.diagnostics
        raise Error(faults[0] if self.is_named(training) else faults[0].model_copy(update={"severity": "note"}))

    def propose(self, search: SearchState) -> TrialProposal | None:
        """Propose one trial. A run that is trained longer gets another only if that affords a better model."""
        from modelbuilder.tasks.forecasting.trainers.pretrained.folder import ForecasterFolder

        if search.running:
            return None
        details = search.summary.details
        for name, context in self._choices(details, search.training).items():
            if any(trial.settings["forecaster"] == name for trial in search.done):
                break
            if (folder := ForecasterFolder.find(name)) and folder.is_traced():
                settings = {"forecaster": name, "context": context, "known": _known(details)}
                title = f"Pretrained, {folder.name.rpartition('/')[2]}"
                return TrialProposal(title, settings | {"median": details["median"]})
        return None

    def _choices(self, details: Mapping[str, Any], training: TrainingSettings) -> dict[str, int]:
        """Return the models that the run may use, best first, each with the most periods that it is to read."""
        budget = Budget.of(training, 0.0, FORECASTING.default_seconds)
        # A fixed plan must give the same model on any machine.
        affordable = _affordable(details, budget.seconds, 1 if training.max_trials else budget.cores)
        if name := training.forecaster:
            return {name: affordable.get(name, CONTEXTS[0])}
        if self.is_named(training):
            return affordable or {DEFAULTS[-1].name: CONTEXTS[0]}
        return affordable if _affordable(details, budget.seconds, cores=1) else {}


def _affordable(details: Mapping[str, Any], seconds: float, cores: int) -> dict[str, int]:
    contexts = {model.name: model.context_in(seconds, cores, details, len(_known(details))) for model in DEFAULTS}
    return {name: context for name, context in contexts.items() if context and seconds >= WORTH_LOADING_SECONDS}


def _known(details: Mapping[str, Any]) -> list[int]:
    return list(range(len(details["known_kinds"])))[:MOST_KNOWN]


SPEC = PretrainedSpec()
