"""The held-out rows, which judge a run's models."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from modelbuilder.trainers.ragged import PerRow, concatenate, from_plain_arrays, to_plain_arrays

FoldScores = Mapping[int, PerRow]


@dataclass(frozen=True)
class Truth:
    """The right answers for some rows."""

    labels: PerRow
    weights: np.ndarray | None = None
    units: np.ndarray | None = None  # Rows with the same number, such as copies, are one piece of evidence.
    amounts: np.ndarray | None = None  # Each row's value in the gain column, if the rule of decision has one.

    @cached_property
    def shares(self) -> np.ndarray:
        """How much each row counts, which is 1 on average."""
        if self.weights is None or not self.weights.any():
            return np.ones(len(self.labels))
        return self.weights / self.weights.mean(dtype=np.float64)


@dataclass
class HeldOutRows:
    """Whatever is predicted once and judged: a table's row, a picture, or one step of one series from one origin.

    Each belongs to one fold. A row of the data that several folds judge is listed once for each.
    """

    rows: np.ndarray  # Indices into the data.
    row_numbers: np.ndarray  # As the user would count them.
    folds: np.ndarray
    labels: PerRow  # Numbers. Further columns may hold what else a score needs of a row, such as its series' scale.
    weights: np.ndarray  # The user's, for scores.
    loss_weights: np.ndarray  # For the search, which may count small classes for more.
    units: np.ndarray | None = None  # As in `Truth`. None: each row stands alone.
    constants: dict[str, np.ndarray] = field(default_factory=dict)  # What the target keeps of the training labels.
    amounts: np.ndarray | None = None  # As in `Truth`. They are stored apart, since the user can choose other ones.

    def to_arrays(self) -> dict[str, np.ndarray]:
        named = {name: each for name, each in vars(self).items() if each is not None and name != "amounts"}
        named["target"] = named.pop("labels")  # Projects store the labels under this name.
        constants = named.pop("constants")
        return to_plain_arrays(named) | constants

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "HeldOutRows":
        named = from_plain_arrays(arrays)
        own = {each.name: named.pop(each.name) for each in fields(cls) if each.name in named}
        return cls(labels=named.pop("target"), constants=named, **own)

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    def positions(self, folds: Collection[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.folds, list(folds)))

    def truth(self, positions: np.ndarray) -> Truth:
        units = None if self.units is None else self.units[positions]
        amounts = None if self.amounts is None else self.amounts[positions]
        return Truth(self.labels[positions], self.weights[positions], units, amounts)

    def gather(self, scores: FoldScores, folds: Collection[int]) -> PerRow:
        """Return these folds' scores, in the order of `positions(folds)`."""
        by_fold = np.argsort(self.folds[self.positions(folds)], kind="stable")
        order = np.empty_like(by_fold)
        order[by_fold] = np.arange(len(by_fold))
        return concatenate([scores[fold] for fold in sorted(folds)])[order]
