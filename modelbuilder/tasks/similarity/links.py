"""Keeps each text on one side of a split, even where texts that recur link most pairs into one group."""

from collections.abc import Iterator

import numpy as np

from modelbuilder.data.selecting.dependence.linking import joined
from modelbuilder.tasks.texts.rows import Cells, text_hashes
from modelbuilder.trainers.arrays import Split

LARGEST_GROUP = 0.5  # As a share of the pairs. A larger group is cut.
_LEAST_TRAINING_SHARE, _FEWEST_ON_A_SIDE = 0.15, 2


def text_codes(texts: Cells) -> np.ndarray:
    """Return [pairs, 2]: the same number for the same text, in either column."""
    hashes = np.column_stack([text_hashes(column) for column in texts.values()])
    return np.unique(hashes, return_inverse=True)[1].reshape(-1, 2)


def linked_groups(codes: np.ndarray) -> np.ndarray:
    """Return the same number for the pairs that a chain of shared texts connects."""
    return joined(codes.max() + 1, codes[:, 0], codes[:, 1])[codes[:, 0]]


def is_tangled(groups: np.ndarray) -> bool:
    return bool(np.bincount(groups).max() > LARGEST_GROUP * len(groups))


def cut_apart(
    codes: np.ndarray, units: np.ndarray, held: list[np.ndarray], may_move: bool, random: np.random.Generator
) -> list[Split] | None:
    """Return folds in which no training pair shares a text or a unit with a held-out one, or None if there are none.

    The pairs between the two sides are in neither. With `may_move`, other rows may be held out than the `held` ones.
    """
    best, best_worth = None, 0.0
    for choice in (held, *(_other_choices(codes, held, random) if may_move else ())):
        shared = [np.isin(codes, codes[rows]).any(axis=1) | np.isin(units, units[rows]) for rows in choice]
        training, judging = min(int(np.sum(~each)) for each in shared), [*map(len, choice)]
        enough = training >= _LEAST_TRAINING_SHARE * len(codes) and min(training, *judging) >= _FEWEST_ON_A_SIDE
        if enough and (worth := training * np.sqrt(sum(judging))) > best_worth:
            splits = [
                (random.permutation(np.flatnonzero(~each)), rows) for each, rows in zip(shared, choice, strict=True)
            ]
            best, best_worth = splits, worth
    return best


def _other_choices(
    codes: np.ndarray, held: list[np.ndarray], random: np.random.Generator
) -> Iterator[list[np.ndarray]]:
    """Deal out the texts. A pair follows the commoner of its texts, or else is held out only where both of them are."""
    spots = random.permutation(codes.max() + 1) / (codes.max() + 1)
    share = sum(map(len, held)) / len(codes) / len(held)
    commoner = np.take_along_axis(codes, np.bincount(codes.ravel())[codes].argmax(axis=1)[:, None], 1)
    for texts, width in ((commoner, share), (codes, share if len(held) > 1 else 0.8 * np.sqrt(share))):
        yield [np.flatnonzero((spots[texts] // width == fold).all(axis=1)) for fold in range(len(held))]
