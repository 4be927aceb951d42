"""The network trainer's back end, which hands each trial to the table network or to the text network."""

import torch

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Trial, TrialControl, TrialResult
from modelbuilder.trainers.network.table.long_training import LongTableTraining
from modelbuilder.trainers.network.table.training import TableTraining
from modelbuilder.trainers.network.text.training import BagTraining
from modelbuilder.trainers.pytorch.device import run_on_best_device


def warm_up() -> None:
    torch.set_flush_denormal(True)  # Decayed weights drift into denormals, where arithmetic crawls.


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    torch.set_num_threads(trial.threads)
    for_table = LongTableTraining if arrays.summary.is_long else TableTraining
    training = BagTraining if arrays.summary.text_first else for_table
    fitted, device, notes = run_on_best_device(lambda device: training(trial, arrays, control, device).run())
    fitted.info["device"], fitted.diagnostics = device.title, notes
    return fitted
