"""Labels and predictions whose size differs from row to row, such as the boxes in a picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

# One entry for each row: an array whose first axis is the rows, or a Ragged. Only the target looks inside.
PerRow: TypeAlias = Any
_OFFSETS = "/offsets"


@dataclass(frozen=True)
class Ragged:
    """Any number of items for each row. Like an array, it has a length and can be indexed by an array of rows."""

    items: np.ndarray
    offsets: np.ndarray  # Row r has the items from offsets[r] up to offsets[r + 1].

    @classmethod
    def of(cls, rows: Sequence[np.ndarray]) -> "Ragged":
        return cls(np.concatenate(rows), np.cumsum([0, *map(len, rows)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: np.ndarray | slice) -> "Ragged":
        starts, sizes = self.offsets[:-1][rows], np.diff(self.offsets)[rows]
        offsets = np.append(0, np.cumsum(sizes))
        return Ragged(self.items[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])], offsets)

    def rows(self) -> list[np.ndarray]:
        return np.split(self.items, self.offsets[1:-1]) if len(self) else []


def owners(ragged: Ragged) -> np.ndarray:
    """Return each item's row."""
    return np.repeat(np.arange(len(ragged)), np.diff(ragged.offsets))


def kept(ragged: Ragged, marked: np.ndarray) -> Ragged:
    """Return the same rows with only the marked items."""
    return Ragged(ragged.items[marked], np.append(0, np.cumsum(marked))[ragged.offsets])


def concatenate(parts: Sequence[PerRow]) -> PerRow:
    if isinstance(parts[0], Ragged):
        sizes = np.concatenate([np.diff(part.offsets) for part in parts])
        return Ragged(np.concatenate([part.items for part in parts]), np.append(0, np.cumsum(sizes)))
    return np.concatenate(parts)


def to_plain_arrays(named: Mapping[Any, PerRow]) -> dict[str, np.ndarray]:
    """Return arrays that can be stored. A Ragged becomes two."""
    plain: dict[str, np.ndarray] = {}
    for name, each in named.items():
        parts = {"": each.items, _OFFSETS: each.offsets} if isinstance(each, Ragged) else {"": each}
        plain |= {f"{name}{suffix}": array for suffix, array in parts.items()}
    return plain


def from_plain_arrays(plain: Mapping[str, np.ndarray]) -> dict[str, PerRow]:
    return {
        name: Ragged(array, plain[name + _OFFSETS]) if name + _OFFSETS in plain else array
        for name, array in plain.items()
        if not name.endswith(_OFFSETS)
    }
