"""Declares the diagnostics about training runs, and the arrays that trainers are given."""

from modelbuilder.diagnostics.catalogue.processes import OUT_OF_MEMORY
from modelbuilder.diagnostics.entry import error, note, warning

ARRAYS_MALFORMED = error(
    "arrays-malformed",
    "Training data was refused",
    "The prepared training data was refused because {fault}.",
    "Train again. If it happens again, report it with the details.",
    "Every array is checked before native code sees it, because a wrong width or index there would crash the process. "
    "The arrays are made by Model Builder, so this points to a damaged temporary file or to a bug.",
    {"fault": "an n-gram index is out of range"},
)
LABEL_OUT_OF_RANGE = error(
    "label-out-of-range",
    "A label was refused",
    "{count:# encoded label is|# encoded labels are} not {expected}; the first is {value}.",
    "Train again. If it happens again, report it with the details.",
    "Trainers get classes as codes counted from 0. Any value in your file, even -1 or 4294967295, is only a name, so "
    "a code out of range points to a damaged temporary file or to a bug. It is stopped before it reaches native code.",
    {"count": 2, "expected": "a class from 0 to 2", "value": -1},
)
LOSS_DISCONNECTED = error(
    "loss-disconnected",
    "Part of the network could not learn",
    "In a rehearsal on one batch, the loss did not reach {parameters:quoted}.",
    "The other trainers carry on. Report this with the details.",
    "Before a network trains, one batch proves that the loss depends on every trainable parameter. A parameter that "
    "it misses would stay random without any sign.",
    {"parameters": ["head.weight", "head.bias"]},
)
TRAINING_DIVERGED = warning(
    "training-diverged",
    "A trial went off the rails",
    "The {trainer} trainer's numbers grew without bound, so that trial was dropped.",
    "It is tried again at a lower learning rate. If this recurs, look for extreme values on the Check page.",
    "A loss or a prediction became infinite or not a number. Such a trial never takes part in the final model.",
    {"trainer": "network"},
)
NO_BETTER_THAN_GUESSING = warning(
    "no-better-than-guessing",
    "No better than guessing",
    "The best model is not clearly better than guessing.",
    "Add columns that bear on the label, or more rows, and check that the right label is chosen.",
    "On the held-out rows, the model's lead over a constant guess is small enough to be chance. Either the columns "
    "say little about the label, or there are too few rows to tell.",
)
NO_TRAINER_FINISHED = error(
    "no-trainer-finished",
    "No model could be trained",
    "None of the chosen trainers could finish a trial.",
    'The other messages say what stopped each one. Allow more trainers, or run "modelbuilder doctor".',
    "A run goes on as long as any of its trainers works. This one had none left. Earlier runs are unharmed.",
)
NOTHING_TO_TRAIN_ON = NO_TRAINER_FINISHED.variant(
    message="The project has no data yet.", help="Open it in the window and choose the data, or train from a file."
)
TRAINER_UNSUITED = warning(
    "trainer-unsuited",
    "A trainer was left out",
    "The {trainer} trainer has no column here that it can learn from, and was left out.",
    "If a column holds free text, set its kind to text. Otherwise nothing needs doing.",
    "Some trainers need a kind of column: the encoder reads only text.",
    {"trainer": "encoder"},
)
MEMORY_SHORT = OUT_OF_MEMORY.variant(
    severity="warning",
    title="Memory is short",
    message="The {trainer} trainer would need more than the {megabytes:,} MB that it may have, so it trains on a "
    "sample of {count:,} rows.",
    example={"trainer": "network", "megabytes": 900, "count": 250_000},
)
ROWS_SAMPLED = note(
    "rows-sampled",
    "Trained on a sample",
    "The model was trained on a random {count:,} of the {total:,} rows.",
    "More time, or more free memory, lets it use more of them.",
    "On large data each trainer starts with a sample, and goes on to as many rows as time and memory allow. One run "
    "uses at most 100,000,000 rows, or 300,000 if they have free text.",
    {"count": 800_000, "total": 10_000_000},
)
ROWS_MOSTLY_SAMPLED = ROWS_SAMPLED.variant(
    message="Much of the model was trained on no more than a random {count:,} of the {total:,} rows. The members "
    "of the blend that saw more have at most half of its weight.",
)
STOPPED_EARLY = note(
    "stopped-early",
    "Finished early",
    "Training ended after {used:.0f} of its {given:g} seconds, because more time had stopped helping.",
    "More rows or better columns would help more than more time.",
    "A run ends when no trainer has anything left to try, or when a dozen trials and half of the time so far have "
    "brought no gain beyond luck.",
    {"used": 12.0, "given": 60},
)
TIME_OVERRUN = note(
    "time-overrun",
    "Took longer than asked",
    "Training took {used:.1f} seconds instead of {given:g}, which was too short to finish a model.",
    "Give it more time for a better model.",
    "A run always ends in a model, and each trainer that was asked for by name gets one trial. When reading the data "
    "and those first trials take longer than the budget, the budget gives way.",
    {"used": 2.6, "given": 1},
)
MODEL_UNAVAILABLE = error(
    "model-unavailable",
    "That model is not in the project",
    "The run has no model {model:quoted}, or its weights were dropped.",
    'Choose one of the models that "modelbuilder show" lists, or train again.',
    "Dropping weights keeps the scores of every model, but only the winner and the chosen model can still predict.",
    {"model": "trial-7"},
)
