"""Validation by time: stretches of later rows, each judged by a model that was trained on earlier ones."""

import numpy as np

from modelbuilder.data.selecting.examples import Examples
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID

MOST_STRETCHES = 3  # One stretch alone may have been a calm one or a wild one.
LEAST_TRAINED_SHARE = 0.4
BLOCKS = 12
SUBJECT_PARTS = 3


def moments(examples: Examples, used: np.ndarray, copies: np.ndarray | None) -> np.ndarray:
    """Return a rank in time for each of the rows in `used`. Rows of one moment share theirs, and so do copies."""
    column, times = examples.structure.time_column, used
    if column and not column.is_ordered:
        advice = "Choose a column of dates or numbers, or none to follow the order of the rows."
        raise SETTING_INVALID.error(value=column.name, setting="the time column", advice=advice)
    if column:
        times = np.nan_to_num(column.numbers(examples.rows[used]), nan=-np.inf)
    ranks = np.unique(times if copies is None or not copies.any() else times[copies], return_inverse=True)[1]
    if not ranks.max():
        advice = "It needs at least two different values."
        raise SETTING_INVALID.error(value=column.name if column else None, setting="the time column", advice=advice)
    return ranks


def latest_share(moments: np.ndarray, share: float) -> np.ndarray:
    """Mark about that share of the rows, and never none or all."""
    return moments >= max(1, np.sort(moments)[min(len(moments) - 1, int(len(moments) * (1 - share)))])


def latest_stretches(moments: np.ndarray, share: float, several: bool) -> np.ndarray:
    """Return each row's fold, or -1. Fold 0 is the latest share, and each next one that of the rows still left."""
    folds = np.where(latest_share(moments, share), 0, -1)
    for fold in range(1, MOST_STRETCHES if several else 1):
        left = np.flatnonzero(folds < 0)
        stretch = left[latest_share(moments[left], share)]
        if len(left) - len(stretch) < LEAST_TRAINED_SHARE * len(moments):
            break
        folds[stretch] = fold
    return folds


def of_some_subjects(folds: np.ndarray, subjects: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Thin each stretch to a part of its subjects, where leaving them all out would leave too little to train on."""
    folds, parts = folds.copy(), np.unique(subjects, return_inverse=True)[1]
    parts = random.permutation(parts.max() + 1)[parts] % SUBJECT_PARTS
    for fold in range(folds.max() + 1):
        held, earlier = folds == fold, (folds < 0) | (folds > fold)
        own = held & (parts == fold % SUBJECT_PARTS)
        if own.any() and np.isin(subjects[earlier], subjects[held]).mean() > 1 / SUBJECT_PARTS:
            folds[held & ~own] = -1
    return folds


def before(held: np.ndarray, moments: np.ndarray, subjects: np.ndarray | None) -> np.ndarray:
    """Mark the rows that may train a model for the `held` ones: earlier, and of other subjects if there are any."""
    earlier = moments < moments[held].min()
    others = earlier if subjects is None else earlier & ~np.isin(subjects, subjects[held])
    return others if others.any() else earlier


def blocks(moments: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Number the blocks of time in which the held-out rows count as evidence, since neighbours err alike."""
    held = np.sort(moments[folds >= 0])
    return np.searchsorted(held, moments) * BLOCKS // len(held)
