"""Declares object detection."""

from typing import TYPE_CHECKING

from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.description import Description, list_some
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import SHARED, Option
from modelbuilder.scenarios.views import ViewKind

if TYPE_CHECKING:
    from modelbuilder.project.runs import DataDescription

_HERE = __package__
_TAKEN = ("scenario", "time", "trainers", "metric", "seed", "max_trials", "cores", "memory_limit", "folds")


def _describe(data: "DataDescription") -> Description:
    count = data.details["boxes"]["count"]
    facts = [("Classes", list_some(data.classes or [])), ("Boxes", f"{count:,}")]
    return Description({"classes": data.classes, **data.details}, facts, f"with {count:,} boxes")


DETECTION = Scenario(
    name="object-detection",
    title="Find things in pictures",
    summary="What is in each picture, and where.",
    icon="mdi6.vector-square",
    task=f"{_HERE}.task:DetectionTask",
    target=f"{_HERE}.target:BoxesTarget",
    evaluated=f"{_HERE}.views:EvaluatedBoxes",
    data_files=f"{_HERE}.task:data_files",
    roles=(),
    trainers={"patches": f"{_HERE}.trainer:SPEC"},
    metrics=(
        Metric(
            "map50",
            "Boxes found (mAP50)",
            "The precision at each true box, averaged over the classes. A box must overlap the true one by half.",
            "Its mAP50 is {score}; guessing one box in the middle scores {baseline}.",
            higher_is_better=True,
            percent=True,
            limits=(0.0, 1.0),
        ),
    ),
    views=(ViewKind("boxes", "Found and missed", f"{_HERE}.views:found_and_missed"),),
    default_seconds=60,
    describe_data=_describe,
    describe_run=_describe,
    predict_options=(
        Option(
            "min_confidence",
            "P",
            "leave out less certain boxes",
            float,
            title="Least confidence",
            default=0.5,
            minimum=0,
            maximum=1,
        ),
    ),
    lacks=tuple(name for name in SHARED if name not in _TAKEN),
)
SCENARIOS = (DETECTION,)
