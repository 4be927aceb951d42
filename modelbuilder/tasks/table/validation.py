"""Decides which of a table's rows train, and which judge."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.data.interpreting.hashes import first_of_each
from modelbuilder.data.selecting.examples import Examples
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.settings import Settings
from modelbuilder.trainers.arrays import Split

# Past any of these, one holdout judges well enough, and more folds would only cost time.
CROSS_VALIDATED_ROWS = 120_000
CROSS_VALIDATED_TEXTS = 30_000
CROSS_VALIDATED_CELLS = 4_000_000
LABEL_STRATA = 50
HELD_OUT_ROWS = 50_000
HELD_OUT_SCORES = 5_000_000


@dataclass
class ValidationPlan:
    splits: list[Split]
    folds: np.ndarray  # For each row the fold that scores it, or -1.
    description: str
    units: np.ndarray | None  # Rows with the same number were kept together. None: each row stands alone.


def set_test_rows_aside(examples: Examples, settings: Settings, random: np.random.Generator) -> np.ndarray:
    """Mark the examples that are kept for the test. It follows the validation's rule, so that the test is no easier."""
    everything = np.arange(len(examples.rows))
    if not settings.validation.test_share:
        return np.zeros(len(everything), bool)
    order = _order(examples, everything, _units(examples, everything, settings), settings, random)
    return _last_share(order, settings.validation.test_share, settings)


def plan_validation(
    examples: Examples, used: np.ndarray, settings: Settings, random: np.random.Generator
) -> ValidationPlan:
    """Make folds over `used`, which are positions among the examples."""
    count, outputs = len(used), len(examples.classes or [None])
    method, units = settings.validation.method, _units(examples, used, settings)
    order = _order(examples, used, units, settings, random)
    large = (
        count > (CROSS_VALIDATED_TEXTS if examples.scenario.needs_text else CROSS_VALIDATED_ROWS)
        or count * len(examples.inputs) > CROSS_VALIDATED_CELLS
        or count * outputs > HELD_OUT_SCORES
    )
    grouped = f', keeping each "{settings.split_column}" on one side' if method == "group" else ""
    if examples.copies.units is not None:
        grouped += f"{' and' if grouped else ','} keeping copies of a row together"
    if method in ("holdout", "time") or (large and method != "cross-validation"):
        share = settings.validation.holdout_share
        if method in ("auto", "group"):
            share = min(share, 0.1, min(HELD_OUT_ROWS, HELD_OUT_SCORES // outputs) / count)
        folds = np.where(_last_share(order, share, settings), 0, -1)
        which = "The latest {:,} rows" if method == "time" else "{:,} rows chosen at random"
        description = which + ", held out from training"
    else:
        parts = min(settings.validation.folds, int(order.max()) + 1)
        folds = _balanced_groups(order, parts) if method == "group" else order % parts
        description = f"{{:,}} rows in {parts} folds, each predicted by a model trained on the other folds"
    if examples.classes:
        _keep_lone_classes_in_training(folds, examples.target[used], _copies(examples, used))
    scored = np.unique(folds[folds >= 0])
    folds = np.where(folds >= 0, np.searchsorted(scored, folds), -1).astype(np.int8)
    held_out = [folds == fold for fold in range(len(scored))]
    splits = [(random.permutation(np.flatnonzero(~mask)), np.flatnonzero(mask)) for mask in held_out]
    return ValidationPlan(splits, folds, description.format(np.count_nonzero(folds >= 0)) + grouped + ".", units)


def _copies(examples: Examples, used: np.ndarray) -> np.ndarray | None:
    """For each of the rows in `used`, return the position there of the first of its copies."""
    return None if examples.copies.units is None else first_of_each(examples.copies.units[used])


def _units(examples: Examples, used: np.ndarray, settings: Settings) -> np.ndarray | None:
    """For each row, return the position of the first row that must stay on its side of every split."""
    copies = _copies(examples, used)
    if settings.validation.method != "group":
        return copies
    groups = first_of_each(_split_values(examples, used, settings))
    if copies is None:
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    # A row that is there in two groups joins them.
    links = coo_array((np.ones(len(used)), (groups, groups[copies])), shape=(len(used), len(used)))
    joined = first_of_each(connected_components(links, directed=False)[1][groups])
    return joined if np.bincount(joined).max() <= max(np.bincount(groups).max(), len(used) / 2) else groups


def _order(
    examples: Examples, used: np.ndarray, units: np.ndarray | None, settings: Settings, random: np.random.Generator
) -> np.ndarray:
    """Return a rank for each row. Rows of one unit or moment share theirs; otherwise neighbours have like labels."""
    if units is not None:
        firsts, unit_of_row = np.unique(units, return_inverse=True)
        if len(firsts) > 1 or settings.validation.method == "group":
            return _order(examples, used[firsts], None, settings, random)[unit_of_row]
    if settings.validation.method not in ("group", "time"):
        shuffled, strata = random.permutation(len(used)), examples.target[used]
        if not examples.classes:
            strata = np.searchsorted(np.quantile(strata, np.linspace(0, 1, LABEL_STRATA + 1)), strata).astype(np.int8)
        ranks = np.empty(len(used), np.int64)
        ranks[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(used))
        return ranks
    ranks = np.unique(_split_values(examples, used, settings), return_inverse=True)[1]
    if not ranks.max():
        setting, advice = f"the {settings.validation.method} column", "It needs at least two different values."
        raise SETTING_INVALID.error(value=settings.split_column, setting=setting, advice=advice)
    return random.permutation(ranks.max() + 1)[ranks] if settings.validation.method == "group" else ranks


def _split_values(examples: Examples, used: np.ndarray, settings: Settings) -> np.ndarray:
    if settings.split_column is None:
        if settings.validation.method == "time":
            return used
        advice = "Name the column whose values mark rows that belong together."
        raise SETTING_INVALID.error(value="group", setting="the validation without a column", advice=advice)
    column, rows = examples.dataset.column(settings.split_column), examples.rows[used]
    if settings.validation.method == "group":
        codes = column.codes(rows)
        return np.where(codes < 0, -1 - np.arange(len(rows)), codes)  # Blanks belong to no group.
    if column.value_kind not in ("date", "number"):
        advice = "Choose a column of dates or numbers, or none to follow the order of the rows."
        raise SETTING_INVALID.error(value=column.name, setting="the time column", advice=advice)
    return np.nan_to_num(column.numbers(rows), nan=-np.inf)


def _last_share(order: np.ndarray, share: float, settings: Settings) -> np.ndarray:
    """Mark about that share of the rows, and never none or all."""
    if settings.validation.method not in ("group", "time"):
        return _spread_share(order, share)
    return order >= max(1, np.sort(order)[min(len(order) - 1, int(len(order) * (1 - share)))])


def _spread_share(ranks: np.ndarray, share: float) -> np.ndarray:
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
