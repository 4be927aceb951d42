"""Declares the finding of things in pictures."""

from functools import partial
from typing import TYPE_CHECKING

from modelbuilder.scenarios import Scenario
from modelbuilder.scenarios.description import Description, list_some
from modelbuilder.scenarios.exports import ONNX, PYTHON, SERVICE
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import COPY_TO, SHARED, Option
from modelbuilder.scenarios.use_tabs import PAGE, UseTab
from modelbuilder.scenarios.views import ViewKind
from modelbuilder.tasks.detection.recognising import holds_boxes
from modelbuilder.tasks.pictures.scenarios import IMAGE_CLASSIFICATION

if TYPE_CHECKING:
    from modelbuilder.project.runs import DataDescription

_HERE = __package__
_FOR_TRAINING = ("time", "trainers", "metric", "seed", "max_trials", "cores", "memory_limit", "offline")
_FOR_CLASSES = ("rename_class", "remove_step")
_TAKEN = ("scenario", *_FOR_TRAINING, "validation", "folds", "holdout_share", "test_share", *_FOR_CLASSES)
_percent = partial(Metric, higher_is_better=True, percent=True, limits=(0.0, 1.0))

METRICS = (
    _percent(
        "map50",
        "Finding things (mAP50)",
        "How well each class is found without false boxes, where a box must overlap the true one by half. "
        "Small classes count as much as large ones.",
        "Scores {score} at finding things without false boxes; always guessing the usual places scores {baseline}.",
    ),
    _percent(
        "map50-95",
        "Tight boxes (mAP50-95)",
        "The same, averaged over ever stricter overlaps up to 95%, so boxes must also fit closely.",
        "Scores {score} at finding things with boxes that fit closely; guessing the usual places scores {baseline}.",
    ),
    _percent(
        "box-precision",
        "Boxes that are right (precision)",
        "The share of its boxes that are right, of those with a confidence of 50% or more.",
        "Its boxes are right {score} of the time; guesses at the usual places are right {baseline} of the time.",
    ),
    _percent(
        "box-recall",
        "Things found (recall)",
        "The share of the true boxes that it finds with a confidence of 50% or more.",
        "Finds {score} of the things; guessing the usual places finds {baseline}.",
    ),
)
_WITHOUT_BOXES = Option(
    "without_boxes",
    "",
    "what pictures with no boxes are, where the labels do not say (default: empty, if they are few)",
    choices=("empty", "unlabelled"),
    title="Pictures without boxes",
    words={None: "Judge by how many there are", "empty": "Show nothing to find", "unlabelled": "Are not labelled yet"},
    advanced=True,
)
_BOXES_DRAWN_ON = Option(
    "boxes_drawn_on",
    "",
    "which way up the labelling tool showed photos that are stored turned (default: detected)",
    choices=("upright", "stored"),
    title="Turned photos were labelled",
    words={None: "As the labels suggest", "upright": "Upright", "stored": "As they are stored"},
    advanced=True,
)
MIN_CONFIDENCE = Option(
    "min_confidence",
    "P",
    "leave out boxes that are less likely to be right (default: 0.5)",
    float,
    title="Least confidence",
    default=0.5,
    minimum=0,
    maximum=1,
)
COUNTS = Option("counts", "", "write a row for each picture, with how many of each class it shows", bool)
_view = partial(ViewKind, sets_confidence=True, clickable=False)
VIEWS = (
    _view("boxes", "Found and missed", f"{_HERE}.views.outcomes:found_and_missed"),
    _view("classes", "Each class", f"{_HERE}.views.outcomes:each_class"),
)


def _describe(data: "DataDescription") -> Description:
    boxes = data.details["boxes"]
    facts = [("Classes", list_some(data.classes or [])), ("Boxes", f"{boxes['count']:,}")]
    return Description({"classes": data.classes, "boxes": boxes}, facts, f"with {boxes['count']:,} boxes")


OBJECT_DETECTION = Scenario(
    name="object-detection",
    title="Find things in pictures",
    question="Where in each picture is each thing?",
    summary="What is in each picture and where, from pictures with boxes.",
    icon="mdi6.vector-square",
    task=f"{_HERE}.task:DetectionTask",
    target=f"{_HERE}.target:BoxesTarget",
    data_files=f"{_HERE}.reading.boxes:data_files",
    recognises=holds_boxes,
    inspect=f"{_HERE}.inspecting:inspect_boxes",
    roles=(),
    trainers={
        "small-detector": f"{_HERE}.trainers.specs:SMALL",
        "backbone-detector": f"{_HERE}.trainers.specs:ON_BACKBONE",
    },
    options=(*IMAGE_CLASSIFICATION.options, _WITHOUT_BOXES, _BOXES_DRAWN_ON),
    metrics=METRICS,
    views=VIEWS,
    evaluated=f"{_HERE}.views.evaluated:EvaluatedBoxes",
    breakdown="classes",
    gallery=f"{_HERE}.views.gallery:with_boxes",
    try_it=f"{_HERE}.views.try_it",
    use_tabs=(
        UseTab("Try it", f"{PAGE}.try_boxes:TryBoxesTab", "picture"),
        UseTab("Score a folder", f"{PAGE}.score_boxes:ScoreBoxesTab", "data"),
    ),
    use_purpose=IMAGE_CLASSIFICATION.use_purpose,
    row_noun="picture",
    save_boxes=f"{_HERE}.outputs.coco_file:save_boxes",
    write_predictions=f"{_HERE}.outputs.scoring:write_predictions",
    output_options=(COPY_TO, COUNTS),
    default_seconds=300,
    describe_data=_describe,
    describe_run=_describe,
    predict_options=(MIN_CONFIDENCE,),
    export_formats=(ONNX, PYTHON, SERVICE),
    export_privacy=IMAGE_CLASSIFICATION.export_privacy,
    lacks=tuple(name for name in SHARED if name not in _TAKEN),
)
SCENARIOS = (OBJECT_DETECTION,)
