"""The back end that learns from the words, characters and numbers that two texts share. It needs no download."""

import time

from modelbuilder.tasks.similarity.trainers.heads import fit_heads
from modelbuilder.tasks.similarity.trainers.pairs import RunPairs
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial, TrialControl, TrialResult

_MOST_ROWS = 50_000  # So small a head has nothing to gain from more.
_MEASURING_SHARE = 0.4  # Of the trial's time.


def warm_up() -> None:
    pass


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    pairs = RunPairs(trial, arrays, control)
    measures = pairs.measure(pairs.overlap_of, _MOST_ROWS, _MEASURING_SHARE * (trial.deadline - time.time()))
    return fit_heads(pairs, measures, trial.settings["width"], trial.settings["decay"])
