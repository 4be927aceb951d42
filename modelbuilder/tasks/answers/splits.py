"""Keeps the folds small. A pretrained model reads slowly, and a trial has no score until it has read a whole fold."""

from collections.abc import Sequence

import numpy as np

from modelbuilder.tasks.table.validation import ValidationPlan

MOST_ROWS, MOST_CHARACTERS, FEWEST_ROWS = 250, 250_000, 10


def with_small_folds(plan: ValidationPlan, passages: Sequence[str], seed: int) -> ValidationPlan:
    """Score only a random part of each large fold. The rest of it is still kept from that fold's model."""
    random, lengths = np.random.default_rng(seed), np.array(list(map(len, passages)))
    splits, folds = [], np.full_like(plan.folds, -1)
    for fold, (training, held) in enumerate(plan.splits):
        order = random.permutation(held)
        fitting = int(np.searchsorted(np.cumsum(lengths[order]), MOST_CHARACTERS))
        scored = np.sort(order[: np.clip(fitting, FEWEST_ROWS, MOST_ROWS)])
        folds[scored] = fold
        splits.append((training, scored))
    count, words = np.count_nonzero(folds >= 0), plan.description
    if count < np.count_nonzero(plan.folds >= 0):
        words += f" A random {count:,} of them can be scored."
    return ValidationPlan(splits, folds, words, plan.units)
