"""The diagnostics of object detection."""

from modelbuilder.diagnostics.entry import Entry

IMAGE_UNREADABLE = Entry(
    "image-unreadable",
    "warning",
    "Some pictures cannot be read",
    "{count:# picture is|# pictures are} left out: {names:quoted}.",
    "Save them again as PGM files.",
    "A picture is missing or damaged. Training and scoring go on without it.",
    {"count": 1, "names": ["7.pgm"]},
)
BOXES_MISSING = Entry(
    "boxes-missing",
    "error",
    "There are too few boxes to learn from",
    "{name:quoted} does not give boxes for at least {needed:,} pictures.",
    "Choose a COCO file, or the folder that holds it.",
    "Object detection learns from pictures whose boxes are listed in a COCO file.",
    {"name": "cells.json", "needed": 5},
)
