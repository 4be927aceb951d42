"""What the engine and the checks at a trainer's door can find."""

from modelbuilder.diagnostics.entry import Entry

ARRAYS_MALFORMED = Entry(
    "arrays-malformed",
    "error",
    "Training data was refused",
    "The prepared training data was refused because {fault}.",
    "Train again. If it happens again, report it with the details.",
    "Every array is checked before native code sees it, because a wrong width or index there would crash the process. "
    "The arrays are made by Model Builder, so this points to a damaged temporary file or to a bug.",
    {"fault": "an n-gram index is out of range"},
)
LABEL_OUT_OF_RANGE = Entry(
    "label-out-of-range",
    "error",
    "A label was refused",
    "{count:# encoded label is|# encoded labels are} not {expected}; the first is {value}.",
    "Train again. If it happens again, report it with the details.",
    "Trainers get classes as codes counted from 0. Any value in your file, even -1 or 4294967295, is only a name, so "
    "a code out of range points to a damaged temporary file or to a bug. It is stopped before it reaches native code.",
    {"count": 2, "expected": "a class from 0 to 2", "value": -1},
)
LOSS_DISCONNECTED = Entry(
    "loss-disconnected",
    "error",
    "Part of the network could not learn",
    "In a rehearsal on one batch, the loss did not reach {parameters:quoted}.",
    "The other trainers carry on. Report this with the details.",
    "Before a network trains, one batch proves that the loss depends on every trainable parameter. A parameter that "
    "it misses would stay random without any sign.",
    {"parameters": ["head.weight", "head.bias"]},
)
TRAINING_DIVERGED = Entry(
    "training-diverged",
    "warning",
    "A trial went off the rails",
    "The {trainer} trainer's numbers grew without bound, so that trial was dropped.",
    "It is tried again at a lower learning rate. If this recurs, look for extreme values on the Check page.",
    "A loss or a prediction became infinite or not a number. Such a trial never takes part in the final model.",
    {"trainer": "network"},
)
