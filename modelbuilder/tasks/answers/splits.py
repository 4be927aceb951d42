"""Plans folds that a pretrained model can get through. It reads slowly, and has no score until it has read one."""

from collections.abc import Sequence

import numpy as np

from modelbuilder.project.settings import Settings
from modelbuilder.tasks.table.validation import ValidationPlan
from modelbuilder.tasks.texts.splits import plan_splits
from modelbuilder.trainers.arrays import Split

CROSS_VALIDATED_CHARACTERS = 200_000  # With more, one model for each fold would cost more than it tells.
PART_ENDS, MOST_CHARACTERS = (40_000, 120_000, 280_000, 600_000), 1_200_000
MOST_HELD_OUT, FEWEST_ROWS = 1_000, 10


def plan_small_folds(
    passages: Sequence[str], units: np.ndarray, kept_together: str, settings: Settings
) -> ValidationPlan:
    """Cut the first fold into growing parts, which share its training rows and each count as a fold."""
    random, lengths = np.random.default_rng(settings.training.seed), np.array(list(map(len, passages)))
    cross_validated = len(units) * int(lengths.sum() <= CROSS_VALIDATED_CHARACTERS)
    plan = plan_splits(units, kept_together, settings, cross_validated, MOST_HELD_OUT)
    splits, folds = list[Split](), np.full_like(plan.folds, -1)
    for training, held in plan.splits:
        order = random.permutation(held)
        sums = np.cumsum(lengths[order])
        fitting = int(sums.searchsorted(MOST_CHARACTERS / len(plan.splits)))
        count, cuts = min(len(order), max(FEWEST_ROWS, fitting)), [0]
        for cut in () if splits else sums.searchsorted(PART_ENDS):
            if (cut := max(cut, cuts[-1] + FEWEST_ROWS)) + FEWEST_ROWS <= count:
                cuts.append(cut)
        for part in np.split(order[:count], cuts[1:]):
            folds[part] = len(splits)
            splits.append((training, np.sort(part)))
    words, scored = plan.description, np.count_nonzero(folds >= 0)
    some = "them" if scored == np.count_nonzero(plan.folds >= 0) else f"a random {scored:,} of them"
    return ValidationPlan(splits, folds, f"{words} Each model is scored on {some}, as far as time allows.", plan.units)
