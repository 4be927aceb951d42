"""The pairs on which the model and the label disagree most."""

import numpy as np

from modelbuilder.analysis.evaluated import ListedRows
from modelbuilder.analysis.rows import row_table
from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.views import View
from modelbuilder.presentation.wording import counted
from modelbuilder.tasks.similarity.predictor.scale import MATCH_FROM
from modelbuilder.tasks.similarity.views.evaluated import EvaluatedPairs
from modelbuilder.worker.job import Job

_MOST_PAIRS, _FEWEST_PAIRS = 100, 10


def worst_pairs(evaluated: EvaluatedPairs, request: ViewRequest) -> View:
    worst = _worst(evaluated)
    too_high = int(np.sum(evaluated.predicted[worst] > evaluated.actual[worst]))
    words = (
        f"Of the {counted(len(worst), 'pair')} that it misses most, the model finds {too_high:,} more alike than the "
        f"label does, and {len(worst) - too_high:,} less."
    )
    if evaluated.scale.match:
        said, actual = (each[worst] >= MATCH_FROM for each in (evaluated.predicted, evaluated.actual))
        false = counted(int(np.sum(said & ~actual)), "false match", "false matches")
        missed = counted(int(np.sum(actual & ~said)), "missed match", "missed matches")
        words = f"The {counted(len(worst), 'pair')} that it does worst on include {false} and {missed}."
    return View(
        words=words,
        note=f"Look for wrong labels, or for a kind of pair that needs more examples. {evaluated.provenance}",
        table=row_table(evaluated, worst, "Largest misses first"),
        diagnostics=evaluated.data_problems(),
    )


def worst_listed(evaluated: EvaluatedPairs, job: Job) -> ListedRows:
    return evaluated.listed(_worst(evaluated))


def _worst(evaluated: EvaluatedPairs) -> np.ndarray:
    count = np.clip(len(evaluated.rows) // 10, _FEWEST_PAIRS, _MOST_PAIRS)
    return np.argsort(-evaluated.misses, kind="stable")[:count]
