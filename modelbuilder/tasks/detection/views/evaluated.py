"""What views and try-it need to know about a model that finds things in pictures."""

import time
from functools import cached_property
from typing import cast

import numpy as np
from PIL import Image

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.diagnostics import Error
from modelbuilder.engine.task import task_for
from modelbuilder.presentation.boxes import LEAST_SHOWN, JudgedBoxes, PackedBoxes
from modelbuilder.presentation.figures import Table
from modelbuilder.presentation.wording import counted
from modelbuilder.tasks.detection.matching import confident, matches
from modelbuilder.tasks.detection.metrics import average_precisions
from modelbuilder.tasks.detection.predictor import BoxFinder
from modelbuilder.tasks.detection.predictor.boxes import CONFIDENCE, KIND, LEAST_CONFIDENCE, PLACE
from modelbuilder.tasks.detection.views.edges import as_edges
from modelbuilder.trainers.ragged import Ragged, owners


class EvaluatedBoxes(EvaluatedModel):
    @cached_property
    def _pictures(self) -> tuple[list[str], np.ndarray]:
        """The names and sizes of the held-out pictures."""
        with self.stored() as stored:
            arrays = stored.arrays("pictures")
        names = arrays["names"].tobytes().decode().split("\0")
        return [names[row] for row in self.rows.tolist()], arrays["sizes"][self.rows]

    def paths(self) -> list[str]:
        """Find the held-out pictures by their names, so that they are still shown once others have come or gone."""
        from modelbuilder.tasks.detection.reading.boxes import read_boxes

        def find() -> list[str]:
            now = read_boxes(self.record.settings)
            path_of = dict(zip(now.names, now.paths, strict=True))
            return [str(path_of.get(name, "")) for name in self._pictures[0]]

        try:
            self._require_reach()
            return self.remember("paths", find)
        except Error:
            return [""] * len(self.rows)

    @cached_property
    def judged(self) -> JudgedBoxes:
        """The held-out boxes, matched. Nothing in it names a picture, so a report can be drawn from it."""
        classes, predicted = self.record.classes or [], confident(self.predicted, LEAST_SHOWN)
        found, found_at = matches(self.labels, predicted), np.full(len(self.labels.items), -1.0)
        found_at[found[found >= 0]] = predicted.items[found >= 0, CONFIDENCE]
        precisions = average_precisions(self.labels, self.predicted)
        return JudgedBoxes(
            classes=classes,
            precisions=[precisions.get(kind) for kind in range(len(classes))],
            true=self._packed(self.labels, found_at),
            predicted=self._packed(predicted, predicted.items[:, CONFIDENCE], found >= 0),
            confidence=LEAST_CONFIDENCE,
            provenance=self.provenance,
        )

    def with_pictures(self) -> JudgedBoxes:
        return self.judged.model_copy(update={"names": self._pictures[0], "paths": self.paths()})

    def _packed(self, boxes: Ragged, *further: np.ndarray) -> PackedBoxes:
        edges = as_edges(boxes.items[:, PLACE], self._pictures[1][owners(boxes)])
        return PackedBoxes.of(np.column_stack([boxes.items[:, KIND], edges, *further]), boxes.offsets)

    @cached_property
    def finder(self) -> BoxFinder:
        with self.stored() as stored:
            return cast(BoxFinder, task_for(self.record.scenario).loaded_predictor(stored))

    def rows_per_second(self, model_id: str) -> float:
        """Time a blank picture, which takes as long as any, once it is decoded."""
        with self.stored() as stored:
            finder, best = BoxFinder(stored.bundle(model_id)), 0.0
        for _ in range(2):  # The first run also sets the model up.
            began = time.perf_counter()
            finder.boxes_in(Image.new("RGB", (8, 8)))
            best = max(best, 1 / (time.perf_counter() - began + 1e-9))
        return best

    def about_the_data(self) -> tuple[str, Table | None]:
        classes = counted(len(self.record.classes or ()), "class", "classes")
        words = (
            f"The model learned to find {classes} in {self.record.rows_used:,} pictures. "
            "This report holds none of them, and names none of their files. It may name any class."
        )
        return words, None

    def how_it_decides(self) -> list[str]:
        return [f"A box is given if its confidence is at least {LEAST_CONFIDENCE:.0%}, unless another limit is set."]

    def limits(self) -> list[str]:
        return [
            "Where the labels leave an object out, finding it counts as a false box, and the model learns to miss it.",
            "Objects that are much smaller, larger or more crowded than those it learned from are often missed.",
        ]
