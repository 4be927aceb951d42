"""Finds spellings that were merged on reading but mean different things, as the genotypes AA, Aa and aa do."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.findings import as_diagnostics, category_findings, column_fix
from modelbuilder.data.selecting.checks.blanks import g_statistic
from modelbuilder.data.selecting.checks.columns import choose_inputs
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.diagnostics.catalogue import checks, values

_FEWEST_ROWS = 5  # A rarer spelling is a stray.
_FALSE_ALARMS = 0.001  # This is the chance of one, in each column.
_MOST_ROWS = 20_000
_MOST_INPUTS = 50


@dataclass
class _MergedCategory:
    """One merged category, with those of its spellings that are common enough to be judged."""

    spellings: list[str]
    rows: np.ndarray
    spelt: np.ndarray  # For each row, a position in `spellings`.


def separate_label(draft: ExamplesDraft) -> None:
    """Make the label's spellings classes of their own, if merging leaves one class or their inputs differ.

    Where several classes each have several spellings, two people or systems probably wrote them, so they stay merged.
    """
    label = draft.label
    if label.rule.renamed_from:  # Classes that the user merged are no mere spellings.
        label = Column(label.raw, replace(label.rule, renamed_from=(), renamed_to=()))
    merged = list(_merged_categories(draft, label))
    telling = [each for each in draft.inputs if each.kind in ("number", "category")][:_MOST_INPUTS]
    if len(merged) == 1 and (label.distinct <= 1 or any(_differ(merged[0], by, len(telling)) for by in telling)):
        draft.label = _keep_apart(draft, draft.label, merged, "they seem to be different classes")


def separate_inputs(draft: ExamplesDraft) -> None:
    """Replace each column of the draft's dataset in which merged spellings differ in the label."""
    label, columns = draft.label, list(draft.dataset.columns)
    for place, column in enumerate(columns):
        if column.name != label.name and draft.dataset.choices[column.name].role != "ignore":
            merged = list(_merged_categories(draft, column))
            if differing := [each for each in merged if _differ(each, label, len(merged))]:
                columns[place] = _keep_apart(draft, column, differing, f'their rows differ in "{label.name}"')
    if columns != draft.dataset.columns:
        draft.dataset = replace(draft.dataset, columns=columns)
        draft.inputs = choose_inputs(draft.dataset, draft.settings, label)  # A column may have ceased to be constant.


def _merged_categories(draft: ExamplesDraft, column: Column) -> Iterator[_MergedCategory]:
    """Yield the categories that have several common spellings, unless the user has decided about merging."""
    if draft.dataset.choices[column.name].merge_values is not None:
        return
    if column.kind != "category" or len(column.raw.texts) == column.distinct:
        return
    level_of = column.text_levels
    shared = np.flatnonzero((level_of >= 0) & (np.bincount(level_of + 1)[level_of + 1] > 1))
    if not len(shared):
        return
    # Spaces around a value never mean anything, so spellings are compared once they are tidied.
    spelling_of = np.full(len(level_of), -1)
    places: dict[str, int] = {}
    texts = arrow.take(column.raw.texts, shared).to_pylist()
    spelling_of[shared] = [places.setdefault(column.rule.spelling(text), len(places)) for text in texts]
    spellings, spelt = list(places), spelling_of[column.raw.codes[draft.rows]]
    common = (spelt >= 0) & (np.bincount(spelt + 1)[spelt + 1] >= _FEWEST_ROWS)
    rows, spelt = draft.rows[common], spelt[common]
    levels = column.codes(rows)
    order = np.argsort(levels, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(levels[order])) + 1):
        group = group[:: len(group) // _MOST_ROWS + 1]
        used, positions = np.unique(spelt[group], return_inverse=True)
        if len(used) > 1:
            yield _MergedCategory([spellings[place] for place in used], rows[group], positions)


def _differ(category: _MergedCategory, other: Column, tests: int) -> bool:
    """Return whether the spellings' rows differ in the other column by more than chance explains in so many tests."""
    parts = max(np.sort(np.bincount(category.spelt))[-2] // _FEWEST_ROWS, 2)
    if other.kind == "number":
        numbers = np.nan_to_num(other.numbers(category.rows), nan=-np.inf)
        edges = np.quantile(numbers, np.linspace(0, 1, min(parts, 4) + 1)[1:-1], method="lower")
        codes = np.searchsorted(edges, numbers) + np.searchsorted(edges, numbers, "right")
    else:
        codes = other.codes(category.rows)
    _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    # The rarer values are pooled, since the test goes wrong with a few rows in each of many cells.
    codes = np.argsort(np.argsort(-counts, kind="stable"))[codes].clip(max=min(parts + 1, 10) - 1)
    table = np.zeros((len(category.spellings), codes.max() + 1))
    np.add.at(table, (category.spelt, codes), 1)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    if not freedom:
        return False
    # This is Wilson and Hilferty's quantile of the chi-squared distribution, which saves importing scipy.
    z, variance = NormalDist().inv_cdf(1 - _FALSE_ALARMS / tests), 2 / (9 * freedom)
    return g_statistic(table) > freedom * (1 - variance + z * variance**0.5) ** 3


def _keep_apart(draft: ExamplesDraft, column: Column, categories: list[_MergedCategory], why: str) -> Column:
    # All other spellings stay merged, into the commonest, which the rule must list last.
    added = sorted({spelling for each in categories for spelling in each.spellings} - set(column.rule.categories))
    apart = Column(column.raw, replace(column.rule, categories=(*added, *column.rule.categories)))
    draft.retract(column.name, values.VALUES_MERGED)
    still_merged = (each for each in category_findings(apart) if each.entry is values.VALUES_MERGED)
    draft.diagnostics += as_diagnostics(still_merged, apart, draft.dataset.row_numbers)
    marked = np.isin(draft.rows, np.concatenate([each.rows for each in categories]))
    fix, examples = column_fix("Merge them", column.name, merge_values=True), sorted(categories[0].spellings)
    draft.report(marked, checks.VALUES_KEPT_APART, column=column.name, examples=examples, why=why, fixes=[fix])
    return apart
