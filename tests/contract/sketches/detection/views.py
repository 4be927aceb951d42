"""What the Evaluate page and the report show of the boxes."""

import numpy as np
from modelbuilder.tasks.detection.predictor import KIND
from modelbuilder.tasks.detection.target import hits, owners

from modelbuilder.analysis.evaluated import EvaluatedModel, OutcomeColumns
from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import Heading, RowSelection, Table
from modelbuilder.presentation.views import View


class EvaluatedBoxes(EvaluatedModel):
    def matching(self, selection: RowSelection) -> np.ndarray:
        return np.unique(owners(self.labels)[self.labels.items[:, KIND] == selection.actual])

    def outcome_columns(self, positions: np.ndarray) -> OutcomeColumns:
        boxes = {"True boxes": self.labels[positions], "Predicted boxes": self.predicted[positions]}
        counts = [(Heading(title=title, style="count"), np.diff(each.offsets)) for title, each in boxes.items()]
        return [(Heading(title="Picture", style="count"), self.row_numbers[positions]), *counts]


def found_and_missed(evaluated: EvaluatedModel, request: ViewRequest) -> View:
    classes, hit = evaluated.record.classes or [], hits(evaluated.labels, evaluated.predicted)
    true, predicted = evaluated.labels.items[:, KIND], evaluated.predicted.items[:, KIND]
    total, found, false = (
        np.bincount(each.astype(int), minlength=len(classes)) for each in (true, predicted[hit], predicted[~hit])
    )
    table = Table(
        title="Boxes of each class",
        headings=[
            Heading(title="Class"),
            *(Heading(title=each, style="count") for each in ("Found", "Missed", "False")),
        ],
        rows=[
            [name, *counts] for name, counts in zip(classes, np.c_[found, total - found, false].tolist(), strict=True)
        ],
        selections=[RowSelection(title=f'Pictures with "{name}"', actual=kind) for kind, name in enumerate(classes)],
    )
    return View(
        words=f"It finds {found.sum():,} of {total.sum():,} boxes, and {false.sum():,} false ones.", table=table
    )
