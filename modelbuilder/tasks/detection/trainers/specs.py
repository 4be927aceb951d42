"""Plans the trials of detectors: a quick one first, and then ever finer and broader ones, as the time affords."""

import math
from typing import Any, NamedTuple

from modelbuilder.diagnostics import Error
from modelbuilder.engine.budget import Budget
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.tasks.detection.diagnostics import NO_TIME_FOR_BACKBONE
from modelbuilder.tasks.detection.scenarios import OBJECT_DETECTION
from modelbuilder.tasks.detection.trainers.canvas import Scenes, Size
from modelbuilder.tasks.pictures.backbone.models import BEST
from modelbuilder.tasks.pictures.backbone.network import SIDE
from modelbuilder.tasks.pictures.trainers.specs import BackboneSpec
from modelbuilder.trainers.contract import DataSummary, SearchState, TrainerSpec, TrialProposal
from modelbuilder.worker.job import Job

OBJECTIVE = "boxes"
FOR_EMBEDDING = 0.5  # The most of a trial's time that its backbone may take.
_FOR_JUDGING, _SECONDS_TO_START = 0.12, 12
_SECONDS_A_PIXEL, _SECONDS_TO_DECODE = 1.5e-7, 0.01  # To score a held-out picture on one core.
_LEAST_SECONDS, _FIRST_SECONDS, _FIRST_SHARE = 3.0, (4.0, 15.0), 0.05
_EPOCHS, _FEW_PICTURES = 12, 100  # Of a first part. Fewer pictures are repeated as if they were so many.
_CORES_THAT_HELP, _COST_OF_A_FINER = 4, 3
_BEFORE_A_FINER, _WORTH_CARRYING_ON = 0.15, 0.15  # Shares of the time that is left, and of what a trial took.
_PLANNED_EPOCHS, _GROWTH, _TRIALS_A_LEVEL = 3, 1.3, 6  # For a fixed plan.


class Level(NamedTuple):
    title: str
    core_seconds: float  # What it needs, to do better than the level before.
    breadth: float
    small_pixels: float  # With the next two, as `Scenes.canvas` takes them.
    least_side: float
    most_side: float


LEVELS = (
    Level("quick", 0, 0.5, 10, 160, 640),
    Level("standard", 60, 0.75, 14, 256, 896),
    Level("fine", 2_000, 1.0, 20, 384, 1152),
    Level("finest", 12_000, 1.5, 28, 512, 1408),
)


class _DetectorSpec(TrainerSpec):
    library, backend, objectives = "torch", f"{__package__}.backend", (OBJECTIVE,)
    parallel_trials = trains_on_samples = False  # Its trials sample by themselves, as far as they get.
    load_seconds = 3.0
    portable = False  # It reads the pictures' own files, and carries on from states in the run's folder.


class SmallSpec(_DetectorSpec):
    """Gives the first model, and the only ones where no backbone can be had."""

    name, title = "small-detector", "Small detector"

    def propose(self, search: SearchState) -> TrialProposal | None:
        left, alone = search.seconds_left, self.is_named(search.training) or not ON_BACKBONE.takes_part(search)
        if search.done and not alone:
            return None
        if left is None:
            return _planned(self.title, search, 0)
        if search.done:
            return _paced(self.title, search)
        first = min(max(_FIRST_SHARE * left, _FIRST_SECONDS[0]), _FIRST_SECONDS[1])
        first += 3 * _SECONDS_TO_DECODE * search.summary.details["judges"]
        return _proposal(self.title, search, 0, first if left > 3 * first else left, _EPOCHS)


class OnBackboneSpec(_DetectorSpec, BackboneSpec):
    name, title = "backbone-detector", "Detector on a pretrained backbone"
    download_reason = "Things are found far better with a backbone that has learnt from millions of other pictures."

    def wanted(self, pictures: int, training: TrainingSettings) -> list[str]:
        return [training.backbone or BEST.name]

    def models_in_use(self, job: Job, settings: Settings) -> list[str]:
        return self.wanted(0, settings.training)

    def prepare(self, summary: DataSummary, training: TrainingSettings, texts: dict[str, list[str]], job: Job) -> float:
        if seconds := self._lacks_time(summary, training):
            raise Error(NO_TIME_FOR_BACKBONE(seconds=seconds))
        return super().prepare(summary, training, texts, job)

    def takes_part(self, search: SearchState) -> bool:
        return not self._lacks_time(search.summary, search.training) and bool(self.usable(search))

    def _lacks_time(self, summary: DataSummary, training: TrainingSettings) -> int:
        """If the run is too short to embed twice the held-out pictures, return the seconds that it would need."""
        budget = Budget.of(training, 0.0, OBJECT_DETECTION.default_seconds)
        embedding = 2 * summary.details["judges"] * BEST.picture_seconds / budget.cores
        needed = 10 * math.ceil((_SECONDS_TO_START + embedding / FOR_EMBEDDING) / 10)
        return 0 if budget.seconds >= needed or training.max_trials or self.is_named(training) else needed

    def propose(self, search: SearchState) -> TrialProposal | None:
        if not self.takes_part(search):
            return None
        name = self.usable(search)[0]
        title = f"Detector on {name.replace(chr(92), '/').rpartition('/')[2]}"
        return _planned(title, search, 1, name) if search.seconds_left is None else _paced(title, search, name)


def _planned(title: str, search: SearchState, first_level: int, backbone: str | None = None) -> TrialProposal:
    """Each trial of a fixed plan is longer than the last."""
    place = len(search.done)
    level = min(first_level + place // _TRIALS_A_LEVEL, len(LEVELS) - 1)
    epochs = _PLANNED_EPOCHS * _GROWTH ** (place + first_level * _TRIALS_A_LEVEL)
    proposal = _proposal(title, search, level, None, epochs, backbone)
    return TrialProposal(f"{proposal.name}, {epochs:.0f} rounds", proposal.settings)


def _paced(title: str, search: SearchState, backbone: str | None = None) -> TrialProposal | None:
    """Train a detector in parts, each twice as long as the last, until one does no better. Then begin a finer one.

    How soon a detector starts to learn its labels' slips by heart differs tenfold from one set to another.
    """
    if (left := search.seconds_left or 0.0) < _LEAST_SECONDS:
        return None
    work = left * min(search.cores, _CORES_THAT_HELP)
    affordable = max(place for place, level in enumerate(LEVELS) if level.core_seconds <= work)
    done = [each for each in search.done if each.settings.get("backbone") == backbone]
    level = max((each.settings["level"] for each in done), default=-1)
    if affordable > 1 > level:
        return _proposal(title, search, 1, _BEFORE_A_FINER * left, _EPOCHS, backbone)
    if affordable > level:
        return _proposal(title, search, affordable, left, _EPOCHS, backbone)
    *earlier, last = parts = [each for each in done if each.settings["level"] == level]
    if left < _WORTH_CARRYING_ON * last.seconds:
        return None
    if earlier and last.info.get("whole") and (last.loss or 0.0) >= min(each.loss or 0.0 for each in earlier):
        has_time = level + 1 < len(LEVELS) and left > _COST_OF_A_FINER * parts[0].seconds
        return _proposal(title, search, level + 1, left, _EPOCHS, backbone) if has_time else None
    growth = 2 if left > 3 * last.seconds else 3  # The last part takes what would be too little for another.
    settings = last.settings | {"after": last.id, "examples": growth * last.settings["examples"]}
    return TrialProposal(f"{title}, {LEVELS[level].title}, part {len(parts) + 1}", settings, left)


def _proposal(
    title: str, search: SearchState, place: int, seconds: float | None, epochs: float, backbone: str | None = None
) -> TrialProposal:
    level, summary = LEVELS[place], search.summary
    most_side, most_tiles = level.most_side, (level.most_side / SIDE) ** 2
    if seconds is not None:
        judged = summary.details["judges"] * summary.folds
        most_side = min(most_side, max(level.least_side, (_FOR_JUDGING * seconds / judged / _SECONDS_A_PIXEL) ** 0.5))
        most_tiles = FOR_EMBEDDING * seconds * search.cores / (summary.rows * BEST.picture_seconds)
    canvas = Scenes(**summary.details["scenes"]).canvas(level.small_pixels, level.least_side, most_side)
    examples = round(epochs * max(search.rows, _FEW_PICTURES))
    settings: dict[str, Any] = {"level": place, "canvas": list(canvas), "breadth": level.breadth, "examples": examples}
    settings |= {"backbone": backbone, "tiles": _tiles(canvas, most_tiles)} if backbone else {}
    return TrialProposal(f"{title}, {level.title}", settings, seconds)


def _tiles(canvas: Size, most: float) -> list[int]:
    """Return the tiles across and down: enough to show the canvas at about its size, if there is time for so many."""
    across, down = (max(1, round(side / (1.1 * SIDE))) for side in canvas)
    while across * down > max(most, 1):
        is_wider = down == 1 or (across > 1 and canvas[0] / across < canvas[1] / down)
        across, down = (across - 1, down) if is_wider else (across, down - 1)
    return [across, down]


SMALL, ON_BACKBONE = SmallSpec(), OnBackboneSpec()
