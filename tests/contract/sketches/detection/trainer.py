"""A toy trainer, which tries ever other contrasts and learns each class's shade. This module is its back end too."""

import numpy as np
from modelbuilder.tasks.detection.predictor import KIND, PLACE, find_boxes, shade

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import SearchState, TrainerSpec, Trial, TrialControl, TrialProposal, TrialResult
from modelbuilder.trainers.ragged import Ragged

OBJECTIVE = "boxes"


class PatchesSpec(TrainerSpec):
    name, title, backend = "patches", "Patches", __name__
    objectives = (OBJECTIVE,)
    load_seconds = 0.3

    def propose(self, search: SearchState) -> TrialProposal:
        contrast = 20 + (30 + 37 * len(search.begun)) % 80
        return TrialProposal(f"Patches, contrast {contrast}", {"contrast": contrast})


SPEC = PatchesSpec()


def warm_up() -> None:
    """Numpy is all that it needs, and that is loaded by now."""


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    pixels, boxes = arrays.ragged("pixels").rows(), arrays.ragged("boxes").rows()
    contrast = trial.settings["contrast"]
    pictures = [each.reshape(size) for each, size in zip(pixels, arrays.load("sizes"), strict=True)]
    scores, weights = {}, {"contrast": np.array(contrast)}
    for fold in trial.folds:
        if control.should_stop():
            break
        training, validation = arrays.split(fold)
        seen = [(int(box[KIND]), shade(pictures[row], box[PLACE])) for row in training for box in boxes[row]]
        shades = [[each for its, each in seen if its == kind] or [1e6] for kind in range(arrays.summary.classes)]
        weights[f"shades-{fold}"] = means = np.array([np.mean(each) for each in shades])
        scores[fold] = Ragged.of([find_boxes(pictures[row], contrast, means) for row in validation])
    return TrialResult(scores, weights, list(scores))
