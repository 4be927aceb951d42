"""Decides which rows of text train, and which judge. A unit is never parted."""

import numpy as np

from modelbuilder.project.settings import Settings
from modelbuilder.tasks.pictures.dealing import dealt
from modelbuilder.tasks.table.later_rows import latest_share
from modelbuilder.tasks.table.validation import ValidationPlan


def held_share(units: np.ndarray, share: float, settings: Settings, random: np.random.Generator) -> np.ndarray:
    """Mark about that share of the rows: the latest if validation goes by time, and otherwise random units."""
    _, firsts, unit_of, sizes = np.unique(units, return_index=True, return_inverse=True, return_counts=True)
    if settings.validation.method == "time":
        order = np.argsort(firsts)
    else:  # A unit that is larger than the whole share goes first, where it trains.
        order = random.permutation(len(firsts))
        order = order[np.argsort(sizes[order] <= share * len(units), kind="stable")]
    return latest_share(np.argsort(order)[unit_of], share)


def plan_splits(
    units: np.ndarray, kept_together: str, settings: Settings, cross_validated: int, most_held_out: int
) -> ValidationPlan:
    """Unless the user says how, make folds of up to `cross_validated` rows, and beyond that hold out some."""
    validation, random = settings.validation, np.random.default_rng(settings.training.seed)
    is_auto = validation.method in ("auto", "group")
    if validation.method == "cross-validation" or (is_auto and len(units) <= cross_validated):
        folds = dealt(np.zeros(len(units), int), units, np.ones(validation.folds), random)
        folds = np.unique(folds, return_inverse=True)[1]
        words = f"{{:,}} rows in {folds.max() + 1} folds, each predicted by a model trained on the other folds"
    else:
        share = min(validation.holdout_share, most_held_out / len(units) if is_auto else 1)
        folds = np.where(held_share(units, share, settings, random), 0, -1)
        words = "The latest {:,} rows" if validation.method == "time" else "{:,} rows chosen at random"
        words += ", held out from training"
    held_out = [folds == fold for fold in range(folds.max() + 1)]
    splits = [(random.permutation(np.flatnonzero(~held)), np.flatnonzero(held)) for held in held_out]
    words = words.format(np.count_nonzero(folds >= 0)) + (kept_together and f", keeping {kept_together}")
    return ValidationPlan(splits, folds.astype(np.int8), f"{words}.", units)
