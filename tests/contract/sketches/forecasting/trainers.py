"""Two trainers that each try one method with ever other memories. This module is their back end too."""

import numpy as np
from modelbuilder.tasks.forecasting.predictor import METHODS

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import SearchState, TrainerSpec, Trial, TrialControl, TrialProposal, TrialResult

OBJECTIVE = "forecast"
_GOLDEN_RATIO = 0.618034  # Its multiples spread evenly between 0 and 1.


class MethodSpec(TrainerSpec):
    backend = __name__
    objectives = (OBJECTIVE,)
    load_seconds = 0.3
    trains_on_samples = False

    def __init__(self, name: str, title: str) -> None:
        self.name, self.title = name, title

    def propose(self, search: SearchState) -> TrialProposal:
        memory = (len(search.begun) + 1) * _GOLDEN_RATIO % 1
        return TrialProposal(f"{self.title}, memory {memory:.2f}", {"memory": memory})


SEASONAL, SMOOTHING = MethodSpec("seasonal", "Past seasons"), MethodSpec("smoothing", "Smoothing")


def warm_up() -> None:
    """Numpy is all that it needs, and that is loaded by now."""


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    values, starts, origins = map(arrays.load, ("values", "starts", "origins"))
    season, horizon = arrays.summary.details["season"], arrays.summary.details["horizon"]
    method, memory, scores = METHODS[trial.trainer], trial.settings["memory"], {}
    for fold in trial.folds:
        if control.should_stop():
            break
        forecasts = np.zeros(len(values))
        for start, origin in zip(starts, origins[fold], strict=True):
            forecasts[origin : origin + horizon] = method(values[start:origin], season, horizon, memory)
        scores[fold] = forecasts[arrays.split(fold)[1]]
    return TrialResult(scores, {"memory": np.array(memory)}, list(scores))
