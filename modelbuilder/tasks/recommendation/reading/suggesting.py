"""Recognises a table that is for recommending."""

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.description import Hint
from modelbuilder.tasks.recommendation.reading import guessing
from modelbuilder.tasks.recommendation.reading.guessing import ITEM_WORDS, USER_WORDS

_GOAL = "find what each would like next"
_LEAST_IDS, _MOST_GRID_CELLS, _MOST_RATINGS = 10, 3_000_000, 12


def hint(dataset: Dataset, settings: Settings) -> Hint | None:
    """Say whether the table tells who had which item. It is sure only where there is little else to predict from."""
    user, item = guessing.named_ids(dataset.columns, USER_WORDS), guessing.named_items(dataset.columns)
    if user and not item:
        return _grid_hint(dataset, user.name)
    if not (user and item) or user is item:
        return None
    if not all(_LEAST_IDS <= each.distinct <= (dataset.rows - each.missing) / 1.2 for each in (user, item)):
        return None
    joined = {name for join in dataset.joins for name in join.columns}
    others = [each for each in dataset.columns if each not in (user, item) and each.name not in joined]
    rating = guessing.guess_rating(others, user, item, any_name=False)
    roles = rating, guessing.guess_weight(others, user, item)
    others = [each for each in others if each not in roles and each.kind not in ("date", "id") and not each.constant]
    others = [each for each in others if not guessing.rank_by_name(each.name, (*USER_WORDS, *ITEM_WORDS))]
    is_sure = len(others) <= 4 and all(
        guessing.describes(each, item) or guessing.describes(each, user) for each in others
    )
    verb = "rated" if rating else "had"
    why = f'Each row says who ("{user.name}") {verb} which item ("{item.name}").'
    return Hint(why, _GOAL, is_sure, {"user": user.name, "item": item.name})


def _grid_hint(dataset: Dataset, user: str) -> Hint | None:
    """Only a grid with many blanks is mentioned, since any table of customers has columns of numbers."""
    others = [each for each in dataset.columns if each.name != user]
    if (
        dataset.rows * len(others) > _MOST_GRID_CELLS
        or sum(each.missing for each in others) < dataset.rows * len(others) / 4
    ):
        return None
    from modelbuilder.tasks.recommendation.reading.grid import find_grid  # It loads scipy, and every table is asked.

    grid = find_grid(dataset, others, dataset.column(user))
    if not grid or len(np.unique(grid.values)) > _MOST_RATINGS:
        return None
    return Hint(f'The table looks like a grid of ratings, with a row for each "{user}".', _GOAL, is_sure=False)
