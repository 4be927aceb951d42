"""Decides which of a table's rows train, and which judge."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.data.interpreting.hashes import first_of_each
from modelbuilder.data.selecting.dependence.linking import joined
from modelbuilder.data.selecting.examples import Examples
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.settings import Settings
from modelbuilder.tasks.table import later_rows
from modelbuilder.trainers.arrays import Split

# Past any of these, one holdout judges well enough, and more folds would only cost time.
CROSS_VALIDATED_ROWS = 120_000
CROSS_VALIDATED_TEXTS = 30_000
CROSS_VALIDATED_CELLS = 4_000_000
LABEL_STRATA = 50
HELD_OUT_ROWS = 50_000
HELD_OUT_LATEST_ROWS = 100_000
HELD_OUT_SCORES = 5_000_000
LARGE_UNIT = 0.01  # With a unit that has such a share of the rows, folds are evened out by size and not by label.


@dataclass
class ValidationPlan:
    splits: list[Split]
    folds: np.ndarray  # For each row the fold that scores it, or -1.
    description: str
    units: np.ndarray | None  # Rows with the same number are one piece of evidence. None: each row stands alone.


def set_test_rows_aside(examples: Examples, settings: Settings, random: np.random.Generator) -> np.ndarray:
    """Mark the examples that are kept for the test. It follows the validation's rule, so that the test is no easier."""
    everything, share = np.arange(len(examples.rows)), settings.validation.test_share
    if not share:
        return np.zeros(len(everything), bool)
    # New subjects at later times would leave many rows for neither side, so the test takes the harder of the two.
    cautious = [each for each in examples.structure.found if each.cautious]
    hardest = max(cautious, key=lambda each: abs(each.random_score - each.cautious_score), default=None)
    if examples.structure.by_time and (hardest is None or hardest.is_drift):
        return later_rows.latest_share(later_rows.moments(examples, everything, _copies(examples, everything)), share)
    return _random_share(examples, everything, _units(examples, everything, settings), share, random)


def plan_validation(
    examples: Examples, used: np.ndarray, settings: Settings, random: np.random.Generator
) -> ValidationPlan:
    """Make folds over `used`, which are positions among the examples."""
    count, outputs, structure = len(used), len(examples.classes or [None]), examples.structure
    method, share = settings.validation.method, settings.validation.holdout_share
    units, copies = _units(examples, used, settings), _copies(examples, used)
    large = (
        count > (CROSS_VALIDATED_TEXTS if examples.text_first else CROSS_VALIDATED_ROWS)
        or count * len(examples.inputs) > CROSS_VALIDATED_CELLS
        or count * outputs > HELD_OUT_SCORES
    )
    if structure.by_time:
        moments, subjects = later_rows.moments(examples, used, copies), None if structure.units is None else units
        folds = later_rows.latest_stretches(moments, share, several=method == "auto" and not large)
        folds = folds if subjects is None else later_rows.of_some_subjects(folds, subjects, random)
        latest = np.flatnonzero(folds >= 0)
        thinned = method == "auto" and len(latest) > HELD_OUT_LATEST_ROWS
        if thinned:
            folds[random.permutation(latest)[HELD_OUT_LATEST_ROWS:]] = -1
        description = "{:,} of the latest rows" if thinned or subjects is not None else "The latest {:,} rows"
        stretches = f", in {folds.max() + 1} stretches, each predicted by a model trained on earlier rows"
        description += stretches if folds.max() else ", held out from training"
    elif method == "holdout" or (large and method != "cross-validation"):
        if method != "holdout":
            share = min(share, 0.1, min(HELD_OUT_ROWS, HELD_OUT_SCORES // outputs) / count)
        folds = np.where(_random_share(examples, used, units, share, random), 0, -1)
        description = "{:,} rows chosen at random, held out from training"
    else:
        ranks = _ranks(examples, used, units, random)
        parts = min(settings.validation.folds, int(ranks.max()) + 1)
        folds = _balanced_groups(ranks, parts) if _has_large_groups(examples) else ranks % parts
        description = f"{{:,}} rows in {parts} folds, each predicted by a model trained on the other folds"
    if examples.classes:
        _keep_lone_classes_in_training(folds, examples.target[used], copies)
    scored = np.unique(folds[folds >= 0])
    folds = np.where(folds >= 0, np.searchsorted(scored, folds), -1).astype(np.int8)
    held_out = [folds == fold for fold in range(len(scored))]
    training = [later_rows.before(held, moments, subjects) if structure.by_time else ~held for held in held_out]
    splits = [
        (_shuffled(np.flatnonzero(trains), units, random), np.flatnonzero(held))
        for trains, held in zip(training, held_out, strict=True)
    ]
    description = description.format(np.count_nonzero(folds >= 0)) + _kept_together(examples) + "."
    return ValidationPlan(splits, folds, description, later_rows.blocks(moments, folds) if structure.by_time else units)


def _kept_together(examples: Examples) -> str:
    structure, clauses = examples.structure, []
    if structure.units is not None:
        clauses.append(f'each "{structure.key.name}" on one side' if structure.key else "near twins together")
    if examples.copies.units is not None:
        clauses.append("copies of a row together")
    return ", keeping " + " and keeping ".join(clauses) if clauses else ""


def _copies(examples: Examples, used: np.ndarray) -> np.ndarray | None:
    """For each of the rows in `used`, return the position there of the first of its copies."""
    return None if examples.copies.units is None else first_of_each(examples.copies.units[used])


def _units(examples: Examples, used: np.ndarray, settings: Settings) -> np.ndarray | None:
    """For each row, return the position of the first row that must stay on its side of every split."""
    copies = _copies(examples, used)
    if examples.structure.units is None:
        if settings.validation.method == "group":
            advice = "Name the column whose values mark rows that belong together."
            raise SETTING_INVALID.error(value="group", setting="the validation without a column", advice=advice)
        return copies
    groups = first_of_each(examples.structure.units[used])
    if not groups.any():
        advice = "It needs at least two different values."
        raise SETTING_INVALID.error(value=settings.split_column, setting="the group column", advice=advice)
    if copies is None:
        return groups
    linked = joined(len(used), groups, groups[copies])[groups]  # A row that is there in two groups joins them.
    return linked if np.bincount(linked).max() <= max(np.bincount(groups).max(), len(used) / 2) else groups


def _has_large_groups(examples: Examples) -> bool:
    groups = examples.structure.units
    return groups is not None and bool(np.bincount(groups).max() > LARGE_UNIT * len(groups))


def _random_share(
    examples: Examples, used: np.ndarray, units: np.ndarray | None, share: float, random: np.random.Generator
) -> np.ndarray:
    """Mark about that share of the rows, in whole units."""
    ranks = _ranks(examples, used, units, random)
    return later_rows.latest_share(ranks, share) if _has_large_groups(examples) else _spread_share(ranks, share)


def _ranks(examples: Examples, used: np.ndarray, units: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
    """Return a rank for each row, which its unit shares. Neighbours have like labels, unless groups are large."""
    if units is not None and examples.structure.units is not None and _has_large_groups(examples):
        groups = np.unique(examples.structure.units[used[units]], return_inverse=True)[1]
        return random.permutation(groups.max() + 1)[groups]
    if units is not None and units.any():
        firsts, unit_of_row = np.unique(units, return_inverse=True)
        return _ranks(examples, used[firsts], None, random)[unit_of_row]
    shuffled, strata = random.permutation(len(used)), examples.target[used]
    if not examples.classes:
        strata = np.searchsorted(np.quantile(strata, np.linspace(0, 1, LABEL_STRATA + 1)), strata).astype(np.int8)
    ranks = np.empty(len(used), np.int64)
    ranks[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(used))
    return ranks


def _shuffled(rows: np.ndarray, units: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
    """Shuffle whole units, so that a sample from the start has fewer subjects, and not fewer rows of each."""
    rows = random.permutation(rows)
    if units is None or np.bincount(units).max() > LARGE_UNIT * len(units):
        return rows
    return rows[np.argsort(random.permutation(len(units))[units[rows]], kind="stable")]


def _spread_share(ranks: np.ndarray, share: float) -> np.ndarray:
    """Mark about that share of the ranks, and never none or all."""
    count = int(ranks.max()) + 1
    wanted = np.clip(round(count * share), 1, count - 1)
    return np.isin(ranks, ((np.arange(wanted) + 0.5) * count / wanted).astype(np.int64))


def _balanced_groups(groups: np.ndarray, parts: int) -> np.ndarray:
    """Deal the groups out from the largest down, back and forth, so that folds get about as many rows each."""
    by_size = np.argsort(-np.bincount(groups), kind="stable")
    turn = np.arange(len(by_size)) % (2 * parts)
    folds = np.empty(len(by_size), np.int64)
    folds[by_size] = np.minimum(turn, 2 * parts - 1 - turn)
    return folds[groups]


def _keep_lone_classes_in_training(folds: np.ndarray, target: np.ndarray, copies: np.ndarray | None) -> None:
    """Never hold out a class with one example, however often it was copied: it can be learnt or tested, not both."""
    lone = np.bincount(target if copies is None else target[np.unique(copies)])[target] == 1
    if np.count_nonzero((folds >= 0) & ~lone) * 2 > np.count_nonzero(folds >= 0):
        folds[lone] = -1
