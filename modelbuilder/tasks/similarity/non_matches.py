"""Makes pairs that do not match, for data that lists only matches."""

import numpy as np

from modelbuilder.data.selecting.dependence.linking import joined
from modelbuilder.tasks.similarity.labels import LIKENESS, SECOND_ROW
from modelbuilder.tasks.similarity.predictor.candidates import spellings
from modelbuilder.tasks.similarity.predictor.overlap import tidied
from modelbuilder.tasks.texts.rows import TextRows

FEWEST_GROUPS = 6
_BLOCKS, _FEWEST_IN_A_BLOCK = 40, 3
_ROWS_SEARCHED, _LARGEST_UNIT = 3000, 0.2  # The second is a share of the rows.


def with_non_matches(
    rows: TextRows, groups: np.ndarray, units: np.ndarray, in_order: bool, seed: int
) -> tuple[TextRows, np.ndarray]:
    """Return the rows with up to four non-matches for each, and their units.

    A first text is paired with the second text of the row that is most like it, of one that begins like it, of one
    that ends like it, and of a random one. Near misses are what a search for matches must tell apart. Texts are only
    paired within a block of units, and blocks are the new units, so each text still stays on one side of a split.
    `in_order` keeps the blocks in row order.
    """
    (first_name, firsts), (second_name, seconds) = rows.texts.items()
    plain = [text.casefold() for text in firsts]
    by_start, by_end = _ranks(plain), _ranks([text[::-1] for text in plain])
    random = np.random.default_rng(seed)
    near, units = _nearest_rows(firsts, groups, random), np.unique(units, return_inverse=True)[1]
    count = np.clip((units.max() + 1) // _FEWEST_IN_A_BLOCK, 2, _BLOCKS)
    with_near = joined(len(rows), *units[near].T)[units]
    if not in_order and np.bincount(with_near).max() <= _LARGEST_UNIT * len(rows):
        units = with_near
    _, leaders, unit_of = np.unique(units, return_index=True, return_inverse=True)
    places = np.argsort(np.argsort(leaders if in_order else by_start[leaders]))
    blocks = (places * min(count, len(places)) // len(places))[unit_of]
    pairs = [near[blocks[near[:, 0]] == blocks[near[:, 1]]]]
    for ranks in (by_start, by_end, random.permutation(len(rows))):
        order = np.lexsort((ranks, blocks))
        for block in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
            # Rows of one group all match each other, so each takes the next row of another group.
            starts = np.flatnonzero(groups[block] != np.roll(groups[block], 1))
            if len(starts):
                following = starts[np.searchsorted(starts, np.arange(len(block)), "right") % len(starts)]
                pairs.append(np.column_stack([block, block[following]]))
    own, other = np.unique(np.concatenate(pairs), axis=0).T
    labels = rows.labels[own]
    labels[:, LIKENESS], labels[:, SECOND_ROW] = 0, rows.rows[other]
    lefts, rights = (np.append(np.arange(len(rows)), each) for each in (own, other))
    texts = {first_name: [firsts[at] for at in lefts], second_name: [seconds[at] for at in rights]}
    return TextRows(texts, np.vstack([rows.labels, labels]), rows.rows[lefts], rows.row_numbers[lefts]), blocks[lefts]


def _nearest_rows(texts: list[str], groups: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return [rows, 2]: each row of a sample, and the one of another group in it that is nearest in spelling."""
    sample = random.permutation(len(texts))[:_ROWS_SEARCHED]
    vectors = spellings([tidied(texts[row]) for row in sample]).astype(np.float32)
    closeness = np.where(groups[sample, None] == groups[sample], -np.inf, vectors @ vectors.T)
    near = np.column_stack([sample, sample[closeness.argmax(axis=1)]])
    return near[np.isfinite(closeness.max(axis=1))]


def _ranks(texts: list[str]) -> np.ndarray:
    return np.argsort(sorted(range(len(texts)), key=texts.__getitem__))
