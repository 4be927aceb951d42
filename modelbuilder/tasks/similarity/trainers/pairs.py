"""A run's pairs as trainers read them. Each pair is measured once in a run, and only as many as there is time for."""

import time
from collections.abc import Callable
from functools import cached_property

import numpy as np

from modelbuilder.tasks.similarity.predictor.overlap import MEASURES, Overlap, tidied
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial, TrialControl, check_stop

FEWEST_TRAINING_ROWS = 100  # So many are measured even when the time for it is up.
_CHARACTERS_AT_ONCE = 20_000


class RunPairs:
    def __init__(self, trial: Trial, arrays: TrainingArrays, control: TrialControl) -> None:
        self.trial, self.arrays, self.control = trial, arrays, control
        self.columns, self.likeness = arrays.all_texts(), arrays.load("likeness").clip(0, 1)
        self._overlap = Overlap(arrays.summary.details["rarities"])
        training, self.held_out = arrays.load("training-0"), arrays.split(0)[1]
        # Any trial must score the first fold, so its rows come first.
        first = np.concatenate([self.held_out, training])
        self.order = np.concatenate([first, np.setdiff1d(np.arange(arrays.summary.rows), first)])
        self.fewest = len(self.held_out) + min(len(training), FEWEST_TRAINING_ROWS)

    def texts(self, rows: np.ndarray) -> list[tuple[str, str]]:
        firsts, seconds = self.columns.values()
        return [(tidied(firsts[row]), tidied(seconds[row])) for row in rows.tolist()]

    @cached_property
    def overlaps(self) -> np.ndarray:
        """[rows, MEASURES], with NaN for the pairs that `overlap_of` has not been asked for."""
        return self.kept("overlap", MEASURES)

    def overlap_of(self, rows: np.ndarray) -> np.ndarray:
        missing = rows[np.isnan(self.overlaps[rows, 0])]
        self.overlaps[missing] = self._overlap.measure(self.texts(missing))
        return self.overlaps[rows]

    def kept(self, name: str, width: int) -> np.ndarray:
        """Return an array with a row for each pair, which lasts from trial to trial. It starts as NaN."""
        if not (file := self.arrays.folder / f"{self.trial.trainer}-{name}.npy").exists():
            np.save(draft := file.with_suffix(".draft.npy"), np.full((len(self.order), width), np.nan, np.float32))
            draft.replace(file)
        return np.load(file, mmap_mode="r+", allow_pickle=False)

    def measure(self, measures_of: Callable[[np.ndarray], np.ndarray], most: int, seconds: float) -> np.ndarray:
        """Return the measures of the first pairs in `order`: up to `most` besides the first fold's held-out ones."""
        wanted, parts, done, began = self.order[: len(self.held_out) + most], [], 0, time.time()
        step = int(np.clip(_CHARACTERS_AT_ONCE / (1 + self.arrays.summary.text_length), 4, 256))
        while done < len(wanted) and (done < self.fewest or not self.trial.paced or time.time() < began + seconds):
            check_stop(self.control)
            parts.append(measures_of(wanted[done : done + step]))
            done += len(parts[-1])
            self.control.report(fraction=done / len(wanted))
        return np.concatenate(parts)
