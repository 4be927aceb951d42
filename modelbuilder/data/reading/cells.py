"""A column's cells, with each different text kept once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow, limits

_JOINED_BYTES = 1 << 20


@dataclass
class Cells:
    codes: np.ndarray  # For each row, a position in `texts`.
    texts: pa.StringArray

    @classmethod
    def of(cls, parts: list[pa.StringArray]) -> "Cells":
        size = sum(part.get_total_buffer_size() - 4 * len(part) for part in parts)
        limits.COLUMN_BYTES.check(size)
        # Joining small parts costs less than encoding each. Large ones are not copied.
        return cls(*arrow.encode(pa.concat_arrays(parts) if size < _JOINED_BYTES else pa.chunked_array(parts)))

    @cached_property
    def counts(self) -> np.ndarray:
        """Return how many rows have each text."""
        return np.bincount(self.codes, minlength=len(self.texts)).astype(np.int32)

    @cached_property
    def blank(self) -> np.ndarray:
        return arrow.lengths(arrow.trimmed(self.texts)) == 0

    def text(self, row: int) -> str:
        return self.texts[int(self.codes[row])].as_py()

    def rows_with(self, chosen: np.ndarray) -> np.ndarray:
        """Return the rows that hold the texts marked true."""
        return np.flatnonzero(chosen[self.codes])

    def only(self, rows: np.ndarray) -> "Cells":
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        return Cells((np.cumsum(used, dtype=np.int32) - 1)[codes], arrow.take(self.texts, np.flatnonzero(used)))
