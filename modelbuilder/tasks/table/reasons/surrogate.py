"""A copy of a model that has only effects of single columns and of pairs, so that its Shapley values are a formula.

It is fitted on rows whose values are drawn from each column apart. Every effect then has a mean of zero, and a column's
Shapley value is its own effect and half of each pair's that it is in.
"""

from collections.abc import Sequence

import numpy as np

from modelbuilder.tasks.table.reasons.background import TypicalValues

SHAPES = 5  # A column has at most so many shapes, of which the effects of pairs are products.
MOST_SHAPES = 64
ROWS_FOR_A_PAIR = 6  # For each product of two shapes.
LEAST_SHARE = 0.02  # A rarer value has too few rows for a shape of its own.
PASSES = 10
CHECKED_SHARE = 0.1


class Surrogate:
    """Takes rows as `places` [rows, columns] among the columns' typical values."""

    def __init__(self, columns: Sequence[TypicalValues], places: np.ndarray, answers: np.ndarray) -> None:
        self._columns = columns
        self.base, self.spread = float(answers.mean()), float(answers.std())
        self._effects = [np.zeros(len(column.values)) for column in columns]
        checked = int(len(answers) * CHECKED_SHARE)
        self._fit(places[checked:], answers[checked:])
        misses = answers[:checked] - self.predict(places[:checked])
        self.error = float(np.sqrt(np.mean(misses**2))) if checked else 0.0  # On rows that it was not fitted on.
        by_pairs = np.bincount(self._owners, (self._pairs**2).sum(axis=1), len(columns))
        self.sizes = np.sqrt(self._variances() + by_pairs)  # How much each column matters in general.

    def shapley(self, places: np.ndarray) -> np.ndarray:
        values, shapes = np.empty(places.shape), self._shapes_at(places)
        for at, effect in enumerate(self._effects):
            values[:, at] = _between(effect, places[:, at])
        return values + (shapes * (shapes @ self._pairs) / 2) @ np.eye(len(self._columns))[self._owners]

    def predict(self, places: np.ndarray) -> np.ndarray:
        return self.base + self.shapley(places).sum(axis=1)

    def _fit(self, places: np.ndarray, answers: np.ndarray) -> None:
        """Fit the single effects and the pairs in turn. They are nearly orthogonal, so a few passes are enough."""
        left = answers - self.base
        for _ in range(3):
            self._fit_effects(places, left)
        self._choose_shapes(min(MOST_SHAPES, int(np.sqrt(2 * len(answers) / ROWS_FOR_A_PAIR))))
        shapes, apart = self._shapes_at(places), self._owners[:, None] != self._owners
        self._pairs = np.zeros(apart.shape)
        for _ in range(PASSES):
            direction = (shapes.T * left) @ shapes * apart
            change = (shapes * (shapes @ direction)).sum(axis=1) / 2
            step = change @ left / (change @ change or 1.0)
            self._pairs += step * direction
            left -= step * change
            self._fit_effects(places, left)

    def _fit_effects(self, places: np.ndarray, left: np.ndarray) -> None:
        """Move what each column explains from `left` into its effect."""
        for column, effect, own in zip(self._columns, self._effects, places.T, strict=True):
            change = np.bincount(own, left, len(effect)) / np.bincount(own, minlength=len(effect)).clip(1)
            left -= change[own]
            effect += change - (mean := change @ column.shares)
            self.base += mean

    def _variances(self) -> np.ndarray:
        return np.array([effect**2 @ each.shares for effect, each in zip(self._effects, self._columns, strict=True)])

    def _choose_shapes(self, room: int) -> None:
        """Give shapes to the columns that matter most."""
        self._shapes: list[tuple[int, np.ndarray]] = []
        for at in np.argsort(-self._variances(), kind="stable").tolist():
            own = _shapes_of(self._columns[at], self._effects[at])
            self._shapes += [(at, shape) for shape in own[: room - len(self._shapes)]]
        self._owners = np.array([at for at, _ in self._shapes], int)

    def _shapes_at(self, places: np.ndarray) -> np.ndarray:
        shapes = [_between(shape, places[:, at]) for at, shape in self._shapes]
        return np.array(shapes).reshape(len(shapes), len(places)).T


def _between(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    return table[places] if places.dtype.kind == "i" else np.interp(places, np.arange(len(table)), table)


def _shapes_of(column: TypicalValues, effect: np.ndarray) -> list[np.ndarray]:
    """Return orthonormal functions of the column: its effect, and then waves, or marks for its common values."""
    shares = column.shares
    if column.numbers is None:
        common = (at for at in np.argsort(-shares, kind="stable")[:SHAPES] if shares[at] >= LEAST_SHARE)
        others = [np.arange(len(shares)) == at for at in common]
    else:
        others = [np.cos(wave * np.pi * (shares.cumsum() - shares / 2)) for wave in range(1, SHAPES)]
    shapes = [np.ones(len(shares))]
    for shape in (effect / (np.abs(effect).max() or 1.0), *others):
        shape = (shape - sum(each * (shape * each @ shares) for each in shapes)) * (shares > 0)
        if (variance := shape**2 @ shares) > LEAST_SHARE / 4:
            shapes.append(shape / np.sqrt(variance))
    return shapes[1 : SHAPES + 1]
