"""Declares the sorting of pictures into classes."""

from dataclasses import replace
from typing import Any

from modelbuilder.runtime.picture_files import holds_pictures
from modelbuilder.scenarios import GROUP, Role, Scenario
from modelbuilder.scenarios.exports import ONNX, PYTHON, SERVICE
from modelbuilder.scenarios.options import PREPARING, Option
from modelbuilder.scenarios.use_tabs import PAGE, SCORE_FILE, UseTab
from modelbuilder.targets.classes import declaration as classes
from modelbuilder.tasks.table.scenarios import CLASSIFICATION

_HERE = __package__
_SHOWING = f"{_HERE}.showing"
_DOUBTS: dict[str, Any] = {"compute": f"{_SHOWING}.doubts:doubtful", "listed_rows": f"{_SHOWING}.doubts:doubtful_rows"}
_FOR_TABLES = ("text", "encoder", "keep_tags", "drop_tags", "increasing", "decreasing", "either_way")
_STEPS = ("filter", "rename_class", "remove_step")  # Those that need no replaying when pictures are scored.
_BACKBONE = Option(
    "backbone",
    "NAME",
    "a pretrained ResNet, DINOv2 or ViT model: its name on the Hugging Face hub, or a folder",
    place="training.backbone",
    title="Pretrained backbone (hub name or folder)",
)

IMAGE_CLASSIFICATION = Scenario(
    name="image-classification",
    title="Sort pictures into categories",
    question="What is each picture of?",
    summary="Photos or scans, from a folder for each category.",
    icon="mdi6.image-multiple-outline",
    task=f"{_HERE}.task:PictureTask",
    target=classes.TARGET,
    evaluated=f"{_SHOWING}.evaluated:EvaluatedPictures",
    gallery=f"{_SHOWING}.gallery:by_class",
    label_table=f"{_SHOWING}.sorting:PictureTable",
    try_it=f"{_SHOWING}.try_it",
    use_tabs=(
        UseTab("Try it", f"{PAGE}.try_picture:TryPictureTab", "picture"),
        SCORE_FILE._replace(title="Score a folder"),
    ),
    use_purpose="Try the model on one picture, or score a whole folder.",
    row_noun="picture",
    data_files=f"{_HERE}.locating:data_files",
    sorted_copies=f"{_HERE}.sorted_copies:sorted_copies",
    hint=f"{_HERE}.locating:hint",
    recognises=holds_pictures,
    roles=(
        Role("label", "Column to predict", "the column to predict", kind="category"),
        Role("image", "Pictures", "the column that names each row's picture", suggested=True),
        GROUP,
    ),
    implied_by=("image",),
    trainers={"outlines": f"{_HERE}.trainers.specs:OUTLINES", "backbone": f"{_HERE}.trainers.specs:BACKBONE"},
    options=(_BACKBONE,),
    metrics=classes.METRICS,
    views=tuple(replace(view, **_DOUBTS) if view.savable else view for view in classes.VIEWS),
    default_seconds=120,
    describe_data=classes.describe_data,
    describe_run=classes.describe_run,
    choose_options=CLASSIFICATION.choose_options,
    train_choose_options=CLASSIFICATION.train_choose_options,
    predict_options=CLASSIFICATION.predict_options,
    export_formats=(ONNX, PYTHON, SERVICE),
    export_privacy="An export comes with a model card. It holds none of your pictures, and names none of their files.",
    lacks=(*_FOR_TABLES, *(each.name for each in PREPARING if each.name not in _STEPS), "drop_duplicates", "test"),
)
SCENARIOS = (IMAGE_CLASSIFICATION,)
