"""Finds rows of one subject where no column says whose they are.

Such rows agree in some columns, nearly agree in others, and differ freely in the rest. How closely they agree in each
column is learnt from the likeliest pairs, as in record linkage. The label plays no part, so it can judge the result.
"""

from collections.abc import Sequence

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.sampling import random_sample
from modelbuilder.data.selecting.dependence import headings
from modelbuilder.data.selecting.dependence.keys import MOST_ROWS_EACH
from modelbuilder.data.selecting.dependence.linking import Pairs, distinct_pairs, joined, with_fragments_joined

_MOST_COLUMNS, _COLUMNS_EXAMINED = 24, 72
_LEVELS = 13
_RANKS = 2 ** (_LEVELS - 1)
_STEPS = 2**15
_NEARBY_ROWS = 3_000
_MOST_ROUNDS, _PASSES_A_ROUND = 8, 4
_MOST_RELINKS, _FEW_LEFT = 4, 0.02
# Twins are as close in a column as this share of all pairs of rows is. 1 means that they differ freely.
_TOLERANCES = 0.5 ** np.arange(_LEVELS)
# For a pair that is as close as some share of all pairs: how many times likelier that is under each tolerance.
# The first half is for values that differ, and the second for equal ones.
_ODDS = np.vstack([np.tri(_LEVELS) / _TOLERANCES, 1 / np.maximum.outer(_TOLERANCES, _TOLERANCES)])
_LEVEL_OF = np.log2(_RANKS / np.arange(2 * _RANKS + 1).clip(1, _RANKS)).astype(np.uint8)
_LEAST_FREEDOM = 0.02  # Twins may differ in any one column, as after a slip or with a blank.


def find_twin_rows(columns: Sequence[Column], rows: np.ndarray) -> np.ndarray | None:
    """For each row, return the position of the first of its twins. None: no sets of rows stand apart."""
    linker = _Linker(columns, rows)
    if len(linker.ranks) < 2:
        return None
    everything = np.arange(len(rows))
    for passes in (16, 8):
        linker.learn(*linker.neighbours(everything, passes, _NEARBY_ROWS // 2))
    nearby = linker.nearby_rows()
    first, second = linker.neighbours(nearby, 12, len(nearby))
    linker.learn(first, second)
    evidence = linker.evidence(first, second)
    pairs = Pairs(np.searchsorted(nearby, first), np.searchsorted(nearby, second), evidence, MOST_ROWS_EACH)
    for limit in np.log(len(rows)) + np.array([-2, -1, 0, 1, 2, 4, 7, 11, 16, 23, 32, 45]):
        # So many subjects must not agree this well by chance, as they do in a few coarse columns.
        subjects = len(np.unique(pairs.sets(len(nearby), limit))) * len(rows) / len(nearby)
        if limit > np.log(subjects) + 1 and (
            pairs.stand_apart(len(nearby), limit, _looser(limit), 0.3)
            or pairs.stay_small(len(nearby), limit, _looser(limit))
        ):
            break
    else:
        return None
    limit = pairs.loosened(len(nearby), limit, _looser(limit))
    sets, left = everything.copy(), np.ones(len(rows), bool)
    # Stray links chain several subjects into one set. Its rows are linked again, more strictly.
    for _ in range(_MOST_RELINKS):
        linked = linker.link_all(everything[left], limit)
        kept = pairs.without_large_sets(linked)
        sets[left], left = kept[left], np.isin(linked, linked[kept != linked])
        if left.mean() < _FEW_LEFT:
            break
        limit = 1.15 * limit + 1
    return with_fragments_joined(sets, linker.ranks)


def _looser(limit: float) -> float:
    return 0.85 * limit - 0.5


class _Linker:
    """Compares rows by the ranks of their values, so that a distance says how many rows lie between."""

    def __init__(self, columns: Sequence[Column], rows: np.ndarray) -> None:
        self._random, self._count = np.random.default_rng(0), len(rows)
        self.ranks: list[np.ndarray] = []
        self._ties: list[np.ndarray] = []  # For each rank, how many ranks its value takes up.
        self._ordered: list[bool] = []
        usable = [each for each in columns if each.kind != "text" and not headings.names_a_category(each.name)]
        usable = [usable[place] for place in random_sample(len(usable), _COLUMNS_EXAMINED)]
        sample, taken = random_sample(len(rows), _RANKS), np.zeros((0, min(len(rows), _RANKS)))
        for column in sorted(usable, key=lambda each: -min(len(each.raw.texts), 30)):
            ranks, ties = _ranked(column, rows, sample)
            centred = ranks[sample] - ranks[sample].mean()
            centred /= np.linalg.norm(centred) or 1
            if centred.any() and not np.any(np.abs(taken @ centred) > 0.9):  # Or one fact would count twice.
                taken = np.vstack([taken, centred])
                self.ranks.append(ranks)
                self._ties.append(ties)
                self._ordered.append(column.is_ordered)
            if len(self.ranks) == _MOST_COLUMNS:
                break
        # For each column, the chance of each tolerance.
        self._chances = np.tile([0.4, *[0.4 / (_LEVELS - 2)] * (_LEVELS - 2), 0.2], (len(self.ranks), 1))

    def learn(self, first: np.ndarray, second: np.ndarray) -> None:
        """Fit the tolerances to the likeliest of these pairs."""
        states, most = self._states(first, second), min(len(first), self._count // 2, _NEARBY_ROWS // 3)
        for _ in range(4):
            evidence = self._evidence(states)
            twins = 1 / (1 + np.exp(np.log(self._count) - evidence.astype(np.float64)))
            for chances, own, table in zip(self._chances, states, self._tables(), strict=True):
                # Pairs are chosen by the other columns, or this one would seem more stable than it is.
                likeliest = np.argpartition(table[own] - evidence, most - 1)[:most]
                causes = _ODDS * chances
                seen = np.bincount(own[likeliest], twins[likeliest], len(_ODDS))
                found = seen @ (causes / causes.sum(axis=1, keepdims=True))
                chances[:] = (found + chances) / (found.sum() + 1)
                chances[0] = max(chances[0], _LEAST_FREEDOM)

    def evidence(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the log of how many times likelier each pair's agreement is for twins than by chance."""
        return self._evidence(self._states(first, second))

    def link_all(self, rows: np.ndarray, limit: float) -> np.ndarray:
        """Link these rows, and return the first of every row's set. Passes go on until few more twins turn up."""
        everything = sets = np.arange(self._count)
        twins = 0
        for _ in range(_MOST_ROUNDS):
            first, second = self.neighbours(rows, _PASSES_A_ROUND, self._count)
            first, second = first[sets[first] != sets[second]], second[sets[first] != sets[second]]
            linked = self.evidence(first, second) >= limit
            sets = joined(self._count, sets[first[linked]], sets[second[linked]])[sets]
            before, twins = twins, int(np.count_nonzero(sets != everything))
            if twins - before <= 0.005 * twins:
                break
        return sets

    def neighbours(self, rows: np.ndarray, passes: int, most: int) -> tuple[np.ndarray, np.ndarray]:
        """Sort the rows in several ways that tend to keep twins together, and return the pairs that then adjoin."""
        orders = [self._sorted(rows, most) for _ in range(passes)]
        return distinct_pairs(*(np.concatenate([each[part] for each in orders]) for part in (np.s_[:-1], np.s_[1:])))

    def nearby_rows(self) -> np.ndarray:
        """Return rows that are close in the most stable columns. A random sample would part the twins."""
        rows = np.arange(self._count)
        for place in np.argsort(self._chances @ _TOLERANCES, kind="stable"):
            rows = self._narrowed(rows, place, 4 * self._chances[place] @ _TOLERANCES, _NEARBY_ROWS)
        return rows[random_sample(len(rows), 2 * _NEARBY_ROWS)]

    def _sorted(self, rows: np.ndarray, most: int) -> np.ndarray:
        """Sort about `most` neighbouring rows by coarse values, with a tolerance drawn for each column."""
        drawn = np.sum(self._chances.cumsum(axis=1)[:, :-1] < self._random.random((len(self.ranks), 1)), axis=1)
        places = [place for place in self._random.permutation(len(self.ranks)) if drawn[place]]
        for place in places:
            rows = self._narrowed(rows, place, 2 * _TOLERANCES[drawn[place]], most)
        rows, keys, room = self._random.permutation(rows[:: 1 + len(rows) // (2 * most)]), np.int64(0), 2.0**62
        for place in places:
            width = min(_RANKS // 2, int(2 * _TOLERANCES[drawn[place]] * _RANKS))
            bins = _RANKS // width + 2
            if (room := room / bins) < 1:
                break
            keys = keys * bins + (self.ranks[place][rows] + self._random.integers(width)) // width
        return rows[np.argsort(keys)] if places else rows

    def _narrowed(self, rows: np.ndarray, place: int, share: float, most: int) -> np.ndarray:
        """Keep the rows around a random one in this column: about `most`, but no smaller a share than is given."""
        if len(rows) <= 1.3 * most or share >= 1:
            return rows
        ranks, reach = self.ranks[place][rows], max(share, most / len(rows)) * _RANKS / 2
        centre = ranks[self._random.integers(len(rows))]
        low = np.clip(centre - reach, 0, _RANKS - 2 * reach)
        return rows[(ranks >= int(low)) & (ranks <= int(low + 2 * reach) + 1)]

    def _states(self, first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
        """For each column, return each pair's row in `_ODDS`."""
        states = []
        for ranks, ties, ordered in zip(self.ranks, self._ties, self._ordered, strict=True):
            own = ranks[first]
            apart = np.abs(own - ranks[second])
            states.append(np.where(apart, _LEVEL_OF[2 * apart] * ordered, (_LEVELS + _LEVEL_OF[ties])[own]))
        return states

    def _evidence(self, states: list[np.ndarray]) -> np.ndarray:
        return sum((table[own] for table, own in zip(self._tables(), states, strict=True)), np.zeros(1, np.float32))

    def _tables(self) -> np.ndarray:
        """Return [column, state]: the evidence that each state gives."""
        return np.log(self._chances @ _ODDS.T).astype(np.float32)


def _ranked(column: Column, rows: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's rank, from 0 to `_RANKS`, and how many ranks the value at each rank takes up."""
    if column.is_ordered:
        numbers = column.numbers(rows).clip(-1e100, 1e100)
        known = np.sort(numbers[sample][~np.isnan(numbers[sample])])
        low, high = known[[len(known) // 500, -1 - len(known) // 500]] if len(known) else (0, 0)
        scaled = ((numbers - low) * (_STEPS / max(high - low, 1e-100))).clip(-1, _STEPS + 1)
        steps = np.nan_to_num(scaled + 2, nan=0).astype(np.int32)
    else:
        steps = column.codes(rows) + 1
    shares = np.bincount(steps) * (_RANKS / len(rows))
    middles = (np.cumsum(shares) - shares / 2).astype(np.int16)
    return middles[steps], np.bincount(middles, shares, _RANKS + 1).round().astype(np.int16)
