"""The network trainer's process."""

import torch

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial, TrialControl, TrialResult
from modelbuilder.trainers.network import table_fit, text_fit


def warm_up() -> None:
    torch.set_flush_denormal(True)  # Decayed weights drift into denormals, where arithmetic crawls.


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    torch.set_num_threads(trial.threads)
    return (text_fit if arrays.summary.text_first else table_fit).fit(trial, arrays, control)
