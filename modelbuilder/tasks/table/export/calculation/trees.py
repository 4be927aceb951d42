"""Boosted trees as nested conditions."""

from functools import cache

import numpy as np

from modelbuilder.export.calculation.terms import (
    Step,
    Term,
    all_of,
    any_of,
    apply,
    clipped,
    is_blank,
    plus,
    size_of,
    times,
    total,
    unless_blank,
    when,
)
from modelbuilder.features.bounds import LIMIT
from modelbuilder.features.weights import Weights, part_of
from modelbuilder.tasks.table.export.calculation.features import FeatureTerms, Number
from modelbuilder.tasks.table.export.calculation.linear import exponential_label
from modelbuilder.tasks.table.export.calculation.points import PointsSheet
from modelbuilder.tasks.table.export.calculation.single_precision import as_single, least_passing
from modelbuilder.trainers.objectives import LabelTransform

METHOD = "Each tree asks a few questions about the row, and gives the points of the leaf that the answers lead to."
_SIGNS = ("/", "-", "sum", "*")  # In the order of the trainer's OPERATORS.
_BEYOND_ANY = 1e300
# A branch that is larger becomes a step. That leaves a row's copies room, and keeps Excel's nesting under 64 levels.
_LARGEST_BRANCH = 150


def count_branches(weights: Weights) -> int:
    return sum(len(part_of(weights, fold)["feature"]) for fold in weights["folds"].tolist())


def tree_scores(features: FeatureTerms, weights: Weights, share: float, sheet: PointsSheet) -> list[Term]:
    folds, count, of_folds = weights["folds"].tolist(), len(sheet.headings), []
    for fold in folds:
        forest = part_of(weights, fold)
        link, part = LabelTransform(*forest["link"].tolist()), share / len(folds)
        trees = _trees(forest, _columns(features, forest))
        sums = [total([*trees[score::count], *_offsets(features, forest, score)], "Trees") for score in range(count)]
        if link.log_ceiling:
            of_folds.append([exponential_label(each, link, part) for each in sums])
        else:
            of_folds.append([plus(times(each, link.scale * part), link.centre * part) for each in sums])
    if len(folds) > 1:
        of_folds = [sheet.steps(f"Forest {number}", each) for number, each in enumerate(of_folds, 1)]
    return sheet.steps("Total of the trees", [total(terms) for terms in zip(*of_folds, strict=True)])


def _offsets(features: FeatureTerms, forest: Weights, score: int) -> list[Term]:
    """Return what the forest of a long table adds for the levels of its larger categories."""
    lookups = forest["level_lookups"].tolist() if "level_lookups" in forest else []
    found = [(features.categories[column], forest["level_offsets"][start:, score]) for column, start in lookups]
    return [category.by_code(f"{category.title}: its own points", offsets) for category, offsets in found]


def _columns(features: FeatureTerms, forest: Weights) -> list[Number]:
    """Return what the trees split on: the numbers, their pairs, and the categories as numbers."""
    numbers = features.numbers
    pairs = [_pair(_SIGNS[sign], numbers[left], numbers[right]) for sign, left, right in forest["pairs"].tolist()]
    encoded = []
    for column, start in forest["lookups"].tolist():
        category = features.categories[column]
        title = f"{category.title}: as a number"
        encoded.append(Number(title, Step(title, category.by_code(title, forest["table"][start:]))))
    return [*numbers, *pairs, *encoded]


def _pair(sign: str, first: Number, second: Number) -> Number:
    left, right, limit = first.single, second.single, float(LIMIT)
    value: Term = clipped(apply(sign, left, right), -limit, limit)
    if sign == "/":
        by_zero = when(apply(">", left, 0), limit, -limit)
        value = when(
            all_of([apply("=", right, 0), apply("=", left, 0)]), None, when(apply("=", right, 0), by_zero, value)
        )
    title = f"{first.title} {'+' if sign == 'sum' else sign} {second.title}"
    exact = Step(title, when(any_of([is_blank(left), is_blank(right)]), None, value))
    return Number(title, Step(f"{title}: to 7 digits", unless_blank(exact, as_single(exact))))


def _trees(forest: Weights, columns: list[Number]) -> list[Term]:
    @cache
    def filled(column: int, blank_goes_left: bool) -> Step:
        value, side = columns[column].value, "lowest" if blank_goes_left else "highest"
        blank = -_BEYOND_ANY if blank_goes_left else _BEYOND_ANY
        return Step(f"{columns[column].title}: with a blank {side}", unless_blank(value, value, blank))

    def branch(node: int, first_node: int, first_leaf: int) -> Term:
        if node < 0:
            return float(f"{forest['value'][first_leaf + ~node]:.9g}")
        at = first_node + node
        left, right = (branch(int(forest[side][at]), first_node, first_leaf) for side in ("left", "right"))
        column = int(forest["feature"][at])
        value, edge = filled(column, bool(forest["nan_left"][at])), forest["threshold"][at]
        least = least_passing(edge, columns[column].centre)
        # The larger side continues the list of cases, so that SQL Server's ten levels are never reached.
        if size_of(left) <= size_of(right):
            tree = when(apply("<", value, least), left, right)
        else:
            tree = when(apply(">=", value, least), right, left)
        return Step("Branch", tree) if size_of(tree) > _LARGEST_BRANCH else tree

    first_leaves = (np.cumsum(forest["leaves"]) - forest["leaves"]).tolist()
    return [branch(0, first_leaf - tree, first_leaf) for tree, first_leaf in enumerate(first_leaves)]
