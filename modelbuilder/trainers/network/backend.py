"""The network trainer's process."""

import torch

from modelbuilder.trainers.arrays import Arrays
from modelbuilder.trainers.contract import Control, Fitted, Trial
from modelbuilder.trainers.network import table_fit, text_fit


def warm_up() -> None:
    torch.set_flush_denormal(True)  # Decayed weights drift into denormals, where arithmetic crawls.


def fit(trial: Trial, arrays: Arrays, control: Control) -> Fitted:
    torch.set_num_threads(trial.threads)
    return (text_fit if arrays.shape.text_first else table_fit).fit(trial, arrays, control)
