"""Plans the trials of pictures: a frozen backbone first, and then whatever else the time affords."""

import platform
import shutil
from collections.abc import Iterator
from typing import Any

from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.engine.budget import Budget
from modelbuilder.project.runs import TrialRecord
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.tasks.pictures.backbone.models import BEST, DEFAULTS, QUICK, affordable, is_hurried
from modelbuilder.tasks.pictures.scenarios import IMAGE_CLASSIFICATION
from modelbuilder.trainers.contract import SOFTMAX, DataSummary, SearchState, TrainerSpec, TrialProposal
from modelbuilder.trainers.hub.spec import HubSpec
from modelbuilder.worker.job import Job

WAYS = {"whole": "the whole", "odd": "odd spots", "parts": "parts"}  # Of reading a backbone's maps, with their titles.
_FIRST_SAMPLE, _MANY_PICTURES = 500, 3000
_SETS_OF_FILTERS = 4
_HEAD_SECONDS = 2.5  # To load a backbone, fit its heads and save them.
_TORCH_SECONDS = 20  # To load torch, and to score and save a tuned model.
_TUNING_COST = {0.3: 2.2, 1.0: 4.0}  # By the share of layers that is tuned: a picture's cost, in embeddings.
_LEAST_EPOCHS, _MOST_EPOCHS = 3, 15
_CORES_OF_A_PLAN = 2  # A fixed plan must give the same model on any machine.


class _PictureSpec(TrainerSpec):
    library, backend, objectives = "onnxruntime", f"{__package__}.backend", (SOFTMAX,)
    parallel_trials = trains_on_samples = False  # Its trials sample by themselves, as far as they get.
    load_seconds = 1.0
    portable = False  # It reads the pictures' own files.


class OutlinesSpec(_PictureSpec):
    """Gives the first model, and the only ones where no backbone can be had."""

    name, title = "outlines", "Colours and outlines"

    def propose(self, search: SearchState) -> TrialProposal | None:
        first = {"filters": search.seed, "shrink": 1, "way": "parts"}
        plan: list[dict[str, Any]] = [first | _first_sample(search.summary)]
        if self.is_named(search.training) or not BACKBONE.usable(search):
            for filters in range(search.seed, search.seed + _SETS_OF_FILTERS):
                plan += [first | {"filters": filters, "way": way} for way in ("parts", "odd")]
        tried = [trial.settings for trial in (search.trials if search.done else ())]
        if (settings := next((each for each in plan if each not in tried), None)) is None:
            return None
        number = f" {later + 1}" if (later := settings["filters"] - search.seed) else ""
        return TrialProposal(f"{self.title}{number}, {WAYS[settings['way']]}{_remark(settings)}", settings)


class BackboneSpec(HubSpec, _PictureSpec):
    name, title = "backbone", "Pretrained backbone"
    folder = "modelbuilder.tasks.pictures.backbone.folder:BackboneFolder"
    download_question = "Download what is needed to see pictures well?"
    download_reason = "Pictures are sorted far better with a backbone that has learnt from millions of others."

    def is_named(self, training: TrainingSettings) -> bool:
        return super().is_named(training) or bool(training.backbone and not training.named_trainers)

    def wanted(self, pictures: int, training: TrainingSettings) -> list[str]:
        if training.backbone:
            return [training.backbone]
        return [model.name for model in affordable(pictures, *_seconds_and_cores(training))]

    def models_in_use(self, job: Job, settings: Settings) -> list[str]:
        from modelbuilder.tasks.pictures.locating import locate

        return self.wanted(locate(settings).dataset.rows, settings.training)

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        from modelbuilder.tasks.pictures.backbone.folder import BackboneFolder
        from modelbuilder.trainers.hub.tracing import trace_once

        wanted, faults, seconds = self.wanted(summary.details["listed"], training), list[Diagnostic](), list[float]()
        for name in [*wanted, *_stand_ins(wanted, training)]:
            if name in wanted or not seconds:  # Where none that is wanted can be had, one that is here will do.
                try:
                    downloading = self.download(name, training.offline or bool(faults), job)
                    seconds.append(downloading + trace_once(BackboneFolder.require(name), job))
                except Error as error:
                    faults += error.diagnostics
        if not seconds:
            raise Error(faults[0] if self.is_named(training) else faults[0].model_copy(update={"severity": "note"}))
        return sum(seconds)

    def usable(self, search: SearchState) -> list[str]:
        """Return the run's backbones, in the order in which they are tried."""
        from modelbuilder.tasks.pictures.backbone.folder import BackboneFolder

        def ready(names: list[str]) -> list[str]:
            return [name for name in names if (folder := BackboneFolder.find(name)) and folder.is_traced()]

        wanted = self.wanted(search.summary.details["listed"], search.training)
        return ready(wanted) or ready(_stand_ins(wanted, search.training))[:1]

    def propose(self, search: SearchState) -> TrialProposal | None:
        if search.running or (search.done and search.seconds_left is not None and search.seconds_left < _HEAD_SECONDS):
            return None
        tried = [trial.settings for trial in (search.trials if search.done else ())]
        for settings, seconds in _plan(search, self.usable(search)):
            if settings not in tried:
                title = settings["backbone"].replace("\\", "/").rpartition("/")[2]
                how = "tuned" if "tuned" in settings else WAYS[settings["way"]] + _remark(settings)
                return TrialProposal(f"{title}, {how}", settings, seconds, whole_machine=True)
        return None


def _plan(search: SearchState, names: list[str]) -> Iterator[tuple[dict[str, Any], float | None]]:
    """Yield each trial's settings and seconds. A step is worked out only once those before it have been tried."""
    left, summary = search.seconds_left, search.summary
    for name in names:
        hurried = name == QUICK.name and is_hurried(summary.rows, *_seconds_and_cores(search.training))
        base = {"backbone": name, "shrink": 2 if hurried else 1}
        if name == names[0] and (sample := _first_sample(summary)):
            yield base | {"way": "whole"} | sample, None
        for place, way in enumerate(WAYS):  # The first does the embedding, and leaves the others time for their heads.
            reserve = (len(WAYS) - 1 - place) * (_HEAD_SECONDS + summary.rows / 1000)
            yield base | {"way": way}, left and max(left - reserve, 0.7 * left)
            if not _trials_of(search, name):
                break
    frozen = [trial for trial in search.done if trial.info.get("whole") and "mirrored" not in trial.settings]
    if not frozen:
        return
    best, smallest = min(frozen, key=lambda trial: trial.loss or 0.0), frozen[0].settings["backbone"]
    tuning = _tuning(search, smallest)
    yield best.settings | {"mirrored": True}, left and left * (0.3 if tuning else 1)
    if tuning and not any("tuned" in trial.settings for trial in search.done):
        mirrored = next((trial for trial in search.done if trial.settings.get("mirrored")), None)
        harmless = mirrored is not None and (mirrored.loss or 0.0) <= 1.1 * (best.loss or 0.0) + 0.01
        yield {"backbone": smallest, "mirrored": harmless, **tuning}, None


def _tuning(search: SearchState, name: str) -> dict[str, Any] | None:
    """Return how much to tune, if anything: all of the small default network, or else the top layers."""
    shares = [1.0, 0.3] if name == QUICK.name else [0.3]
    if search.seconds_left is None:
        return {"tuned": shares[-1], "epochs": _LEAST_EPOCHS}
    seconds = search.seconds_left - _TORCH_SECONDS
    if seconds > _TORCH_SECONDS and _may_have_a_gpu():
        return {"tuned": shares[0], "epochs": _MOST_EPOCHS}
    measured = [(each.info["picture_seconds"], each.settings["shrink"]) for each in _trials_of(search, name)]
    each_picture = min((took * shrink**2 for took, shrink in measured if took), default=BEST.picture_seconds)
    passes = seconds * search.cores / (each_picture * search.summary.rows)
    share = next((each for each in shares if passes / _TUNING_COST[each] >= _LEAST_EPOCHS), None)
    return {"tuned": share, "epochs": _MOST_EPOCHS} if share else None


def _may_have_a_gpu() -> bool:
    """Only torch can tell for sure. On a CPU after all, a trial finds within a few steps that it is too slow."""
    return bool(shutil.which("nvidia-smi")) or platform.machine() == "arm64"


def _trials_of(search: SearchState, name: str) -> list[TrialRecord]:
    return [each for each in search.done if each.settings["backbone"] == name and "tuned" not in each.settings]


def _first_sample(summary: DataSummary) -> dict[str, int]:
    """Under cross-validation there is none: it would be judged on one fold, and could tie the blend to that."""
    return {"sample": _FIRST_SAMPLE} if summary.folds == 1 and summary.rows > _MANY_PICTURES else {}


def _remark(settings: dict[str, Any]) -> str:
    return ", from a sample" if "sample" in settings else ", with mirror images" if "mirrored" in settings else ""


def _stand_ins(wanted: list[str], training: TrainingSettings) -> list[str]:
    return [] if training.backbone else [model.name for model in DEFAULTS if model.name not in wanted]


def _seconds_and_cores(training: TrainingSettings) -> tuple[float, int]:
    budget = Budget.of(training, 0.0, IMAGE_CLASSIFICATION.default_seconds)
    return budget.seconds, _CORES_OF_A_PLAN if training.max_trials else budget.cores


OUTLINES, BACKBONE = OutlinesSpec(), BackboneSpec()
