"""Which function computes each view."""

from collections.abc import Callable

import numpy as np

from modelbuilder.analysis import confusion, probabilities, regression
from modelbuilder.analysis.dependence import dependence
from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.importance import importance
from modelbuilder.analysis.verdict import summary
from modelbuilder.analysis.words import class_words
from modelbuilder.features.naming import Naming
from modelbuilder.presentation.views import View
from modelbuilder.worker.job import Job

_QUICK: dict[str, Callable[[EvaluatedModel], View]] = {
    "summary": summary,
    "predicted-actual": regression.predicted_actual,
    "residuals": regression.residuals,
    "worst-rows": regression.worst_rows,
    "per-class": confusion.per_class,
    "threshold": probabilities.threshold,
    "calibration": probabilities.calibration,
    "mislabelled": probabilities.mislabelled,
}
_WITH_CHOICE: dict[str, Callable[[EvaluatedModel, int, Naming | None], View]] = {
    "segments": regression.segments,
    "confusion": lambda evaluated, option, _: confusion.confusion(evaluated, option),
}
_SLOW: dict[str, Callable[[Job, EvaluatedModel, int, Naming | None], View]] = {
    "importance": lambda job, evaluated, *_: importance(job, evaluated),
    "dependence": dependence,
    "words": class_words,
}
SAVED_ROWS: dict[str, Callable[[EvaluatedModel], np.ndarray]] = {
    "worst-rows": regression.worst_positions,
    "mislabelled": probabilities.mislabelled_positions,
}


def compute_view(job: Job, evaluated: EvaluatedModel, name: str, option: int = 0, naming: Naming | None = None) -> View:
    """`option` is a place among the options of the view's `choice`. With a `naming` it is for other people."""
    if name in _SLOW:
        if not evaluated.own_folds:
            return View(words="No part of this model was kept from the held-out rows, so it cannot be probed fairly.")
        return _SLOW[name](job, evaluated, option, naming)
    return _WITH_CHOICE[name](evaluated, option, naming) if name in _WITH_CHOICE else _QUICK[name](evaluated)
