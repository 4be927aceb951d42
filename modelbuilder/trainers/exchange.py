"""The two files that a running trial shares with the engine: its signals, and its result."""

from __future__ import annotations

import mmap
from pathlib import Path
from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.trainers.contract import TrialResult

_STOP, _THREADS, _BEATS = range(3)


class TrialSignals:
    """Three numbers in shared memory, cheap enough to touch for every batch. Each has a single writer."""

    def __init__(self, path: Path) -> None:
        with path.open("r+b") as file:
            self._memory = mmap.mmap(file.fileno(), 0)

    @classmethod
    def create(cls, path: Path, threads: int) -> TrialSignals:
        path.write_bytes(bytes([0, min(threads, 255), 0, 0, 0, 0]))
        return cls(path)

    @property
    def stopped(self) -> bool:
        return bool(self._memory[_STOP])

    def stop(self) -> None:
        self._memory[_STOP] = 1

    @property
    def threads(self) -> int:
        return self._memory[_THREADS]

    @threads.setter
    def threads(self, count: int) -> None:
        self._memory[_THREADS] = min(count, 255)

    @property
    def beats(self) -> int:
        return int.from_bytes(self._memory[_BEATS:])

    def beat(self) -> None:
        self._memory[_BEATS:] = ((self.beats + 1) % 2**32).to_bytes(4)

    def close(self) -> None:
        self._memory.close()


def write_fitted(path: Path, result: TrialResult) -> dict[str, Any]:
    """Write the arrays one after another, and return the rest as a message."""
    import numpy as np

    from modelbuilder.trainers.ragged import to_plain_arrays

    scores = to_plain_arrays(result.scores)
    with path.open("wb") as file:
        for array in (*scores.values(), *result.weights.values()):
            np.save(file, array, allow_pickle=False)
    names = {"scores": list(scores), "weights": list(result.weights), "kept_folds": result.kept_folds}
    return {**names, "info": result.info, "diagnostics": result.diagnostics, "fitted_all_rows": result.fitted_all_rows}


def read_fitted(path: Path, message: dict[str, Any]) -> TrialResult:
    import numpy as np

    from modelbuilder.trainers.ragged import from_plain_arrays

    with path.open("rb") as file:
        plain = {name: np.load(file, allow_pickle=False) for name in message["scores"]}
        weights = {name: np.load(file, allow_pickle=False) for name in message["weights"]}
    scores = {int(fold): each for fold, each in from_plain_arrays(plain).items()}
    diagnostics = [Diagnostic.model_validate(each) for each in message["diagnostics"]]
    return TrialResult(scores, weights, message["kept_folds"], message["info"], diagnostics, message["fitted_all_rows"])
