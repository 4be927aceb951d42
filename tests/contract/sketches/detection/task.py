"""Reads pictures and their boxes from a COCO file, and assembles a finder of boxes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from modelbuilder.tasks.detection.diagnostics import BOXES_MISSING, IMAGE_UNREADABLE
from modelbuilder.tasks.detection.predictor import PLACE, read_picture
from modelbuilder.tasks.detection.scenarios import DETECTION
from modelbuilder.tasks.detection.trainer import OBJECTIVE

from modelbuilder.data.data_files import data_hash
from modelbuilder.data.reading.sources.files import reading
from modelbuilder.engine.export_contents import CheckRows
from modelbuilder.engine.held_out import HeldOutRows
from modelbuilder.engine.input_tables import InputTables
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import CheckedData, PreparedData, Task
from modelbuilder.project.runs import DataDescription, ModelRecord
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.runtime.notices import Notices
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.predictor import Predictor
from modelbuilder.runtime.schema import Bundle, Output, Schema, array_file
from modelbuilder.trainers.arrays import write_arrays
from modelbuilder.trainers.contract import DataSummary
from modelbuilder.trainers.ragged import Ragged
from modelbuilder.worker.job import Job

OUTPUTS = [
    Output("file", "string", "The picture."),
    Output("prediction", "string", "What is in the box. It is blank for a picture with no box."),
    Output("confidence", "double", "How sure the model is of the box.", is_share=True),
    *(Output(name, "double", f"The box's {name}, in pixels.") for name in ("x", "y", "width", "height")),
]


class CocoFile:
    """The labels that a source gives: it is a COCO file, or a folder with one."""

    def __init__(self, source: Source | None, needed: int = 1) -> None:
        given = Path((source and source.path) or "")
        try:
            with reading(given):
                self.path = min(given.glob("*.json")) if given.is_dir() else given
                coco = json.loads(self.path.read_bytes())
            kinds = {each["id"]: place for place, each in enumerate(coco["categories"])}
            names = {each["id"]: each["file_name"] for each in coco["images"]}
            self.classes = [each["name"] for each in coco["categories"]]
            self.boxes: dict[str, list[Any]] = {name: [] for name in names.values()}
            for each in coco["annotations"]:
                self.boxes[names[each["image_id"]]].append((kinds[each["category_id"]], 1, *each["bbox"]))
        except (ValueError, KeyError, TypeError):
            raise BOXES_MISSING.error(name=given.name, needed=needed) from None
        folder = self.path.parent.resolve()
        inside = [name for name in self.boxes if (folder / name).resolve().is_relative_to(folder)]
        self.pictures = {name: folder / name for name in inside if (folder / name).is_file()}


def data_files(source: Source, settings: Settings) -> dict[str, Path]:
    coco = CocoFile(source)
    return {coco.path.name: coco.path, **coco.pictures}


@dataclass
class CheckedPictures(CheckedData):
    pictures: list[np.ndarray]
    boxes: Ragged
    row_numbers: np.ndarray

    def prepare(self, settings: Settings, folder: Path) -> PreparedData:
        count, rows = settings.validation.folds, np.arange(len(self.pictures))
        folds, classes = (
            np.random.default_rng(settings.training.seed).permutation(rows) % count,
            self.description.classes,
        )
        arrays = write_arrays(
            folder,
            DataSummary(rows=len(rows), folds=count, objective=OBJECTIVE, classes=len(classes or ())),
            splits=[(rows[folds != fold], rows[folds == fold]) for fold in range(count)],
            pixels=Ragged.of([each.ravel() for each in self.pictures]),
            sizes=np.array([each.shape for each in self.pictures]),
            boxes=self.boxes,
        )
        ones, constants = np.ones(len(rows)), {"usual_box": np.median(self.boxes.items, axis=0).round()}
        held = HeldOutRows(rows, self.row_numbers, folds, self.boxes, ones, ones, constants=constants)
        return PreparedData(arrays, held, f"{count} folds of the pictures.", len(rows))


class DetectionTask(Task):
    def check(self, job: Job, settings: Settings, for_training: bool) -> CheckedData:
        coco = CocoFile(settings.source, needed := settings.validation.folds)
        pictures = {name: each for name, path in coco.pictures.items() if (each := read_picture(path)) is not None}
        if sum(bool(coco.boxes[name]) for name in pictures) < needed:
            raise BOXES_MISSING.error(name=coco.path.name, needed=needed)
        boxes = Ragged.of([np.array(coco.boxes[name], float).reshape(-1, 6) for name in pictures])
        unreadable = [name for name in coco.boxes if name not in pictures]
        description = DataDescription(
            scenario=DETECTION.name,
            rows_used=len(pictures),
            data_hash=data_hash(settings.source or Source(), settings),
            classes=coco.classes,
            details={"boxes": {"count": len(boxes.items), "mean": boxes.items[:, PLACE].mean(axis=0).tolist()}},
            findings=[IMAGE_UNREADABLE(count=len(unreadable), names=unreadable)] if unreadable else [],
        )
        row_numbers = 1 + np.flatnonzero([name in pictures for name in coco.boxes])
        return CheckedPictures(description, list(pictures.values()), boxes, row_numbers)

    def bundle(self, run: StoredRun, model: ModelRecord, fold: int | None) -> Bundle:
        (trial,) = model.members
        weights, folds = run.weights(trial), run.record.trial(trial).kept_folds if fold is None else [fold]
        shades = np.median([weights[f"shades-{each}"] for each in folds], axis=0)
        columns, predictor = [ColumnRule("file", "id").to_dict()], "tasks.detection.predictor:BoxFinder"
        schema = Schema(run.record.scenario, "", OUTPUTS, columns, predictor, classes=run.record.classes)
        return Bundle(schema, {"weights.npz": array_file({"contrast": weights["contrast"], "shades": shades})})

    def read_tables(self, source: Source, predictor: Predictor, options: Mapping[str, Any]) -> InputTables:
        if source.path and Path(source.path).is_dir():
            return InputTables(source, predictor.read(Path(source.path), Notices()))
        return super().read_tables(source, predictor, options)

    def real_rows(self, source: Source, predictor: Predictor, options: Mapping[str, Any], parsed: bool) -> CheckRows:
        records = [{"file": str(path)} for path in CocoFile(source).pictures.values()][: self.rows_to_verify]
        return CheckRows(records, predictor.predict(records, **options))
