"""Finds the rows into which formulas were copied ahead of use, and which hold nothing but their 0 or error."""

import numpy as np
import pyarrow.compute as pc

from modelbuilder.data import arrow
from modelbuilder.data.reading.sources.grid import Chunk
from modelbuilder.runtime.layout.kinds import NOTHING, ColumnKinds, holds_nothing

_SHORTEST_RUN = 3
_ONLY_NOTHING = rf"^\s*{NOTHING}?\s*$"


class FormulaRows:
    """Watches chunks for such rows. A row of zeros is only one of them if no example could look like it."""

    def __init__(self, kinds: ColumnKinds) -> None:
        # The columns in which every example has something.
        self._needed = [
            place
            for place, cells in enumerate(kinds.columns)
            if sum(not holds_nothing([cell]) for cell in cells) >= 0.8 * kinds.rows > 1
        ]
        self._numeric = set(kinds.typed) - kinds.dated
        # Numbers or dates are often filled in ahead as well.
        self._from = int(0 in kinds.typed and len(set(self._needed) - {0}) > 1)
        self._needed = sorted((at for at in self._needed if at >= self._from), key=self._numeric.__contains__)
        self._found: list[np.ndarray] = []
        self._keyed: list[np.ndarray] = []

    def add(self, chunk: Chunk) -> np.ndarray:
        """Return the positions of the rows that may be such rows."""
        if not self._needed or len(chunk.columns) <= max(1, *self._needed):
            return np.zeros(0, np.int64)
        starts, data = arrow.to_bytes(chunk.columns[self._needed[0]])
        rows = np.diff(starts) == 0
        if self._needed[0] not in self._numeric and len(data):
            rows |= np.isin(data[starts[:-1].clip(max=len(data) - 1)], (ord("0"), ord("#")))
        positions = np.flatnonzero(rows)
        shown, keyed = np.zeros((2, len(positions)), bool)
        copied = self._copied_row(chunk, positions)
        for place, column in enumerate(chunk.columns):
            if len(positions) == 0:
                return positions
            cells = arrow.take(column, positions)
            nothing = arrow.matches(cells, _ONLY_NOTHING)
            kept = nothing | (place < self._from)
            if copied:
                kept |= arrow.to_numpy(pc.equal(cells, column[copied]), bool)
            shown |= nothing & (arrow.lengths(cells) > 0)
            positions, shown, keyed = positions[kept], shown[kept], (keyed | ~nothing)[kept]
        positions = positions[shown]
        self._found.append(chunk.row_numbers[positions])
        self._keyed.append(keyed[shown])
        return positions

    def _copied_row(self, chunk: Chunk, candidates: np.ndarray) -> int | None:
        """Return the last candidate if it lacks several needed cells. Its words may be formulas' results too."""
        if len(candidates) < _SHORTEST_RUN:
            return None
        lacking = sum(
            not chunk.cells_at(place, candidates[-1:])[0] for place in self._needed if place < len(chunk.columns)
        )
        return int(candidates[-1]) if lacking >= max(2, len(self._needed) / 2) else None

    def numbers(self, last_row: int) -> np.ndarray:
        """Return those that come in runs, or end the table. One with a key or a word must do the latter."""
        if not self._found or len(found := np.concatenate(self._found)) == 0:
            return np.zeros(0, np.int64)
        runs = np.cumsum(np.diff(found, prepend=-1) != 1)
        long = np.bincount(runs)[runs] >= _SHORTEST_RUN
        closing = (runs == runs[-1]) & (found[-1] >= last_row)
        keyed = np.concatenate(self._keyed)
        return found[np.where(keyed, long & closing, (long | closing) if len(self._needed) > 1 else long & closing)]
