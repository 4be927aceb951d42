"""Declares the diagnostics about worker and trainer processes that crash, hang or run out of memory."""

from modelbuilder.diagnostics.entry import error, warning

WORKER_CRASHED = error(
    "worker-crashed",
    "The work was cut short",
    "The process that was doing the work ended suddenly: {cause}.",
    "Everything saved so far is intact, finished trials included. Try again; if it happens again, report it with the "
    "details.",
    "Reading, training and scoring run in a process of their own, so that a crash there cannot take the window or "
    "the project with it. Each trial is saved as it finishes: the best of them can be used, and the run can go on.",
    {"cause": "another program ended it"},
)
TRAINER_CRASHED = warning(
    "trainer-crashed",
    "A trainer crashed",
    "The {trainer} trainer crashed while {activity}: {cause}.",
    'No finished trial was lost. If it happens again, run "modelbuilder doctor", and report it with the details.',
    "Each trainer runs in a process of its own, so a crash in native code costs one trial. That trial is tried once "
    "more with safer settings; after that the run goes on without the trainer.",
    {"trainer": "sdca", "activity": "training", "cause": "it touched memory that is not its own"},
)
TRAINER_HUNG = warning(
    "trainer-hung",
    "A trainer stopped answering",
    "The {trainer} trainer gave no sign of life for {seconds:# second|# seconds}, and was ended.",
    'No finished trial was lost. If it happens again, run "modelbuilder doctor", and report it with the details.',
    "A trainer signals after every small step. One that falls silent is deadlocked, suspended or caught in a loop, "
    "and is ended so that the run keeps to its time.",
    {"trainer": "boosting", "seconds": 15},
)
TRAINER_UNAVAILABLE = warning(
    "trainer-unavailable",
    "A trainer could not be loaded",
    "The {trainer} trainer could not load {library}: {reason}.",
    "The other trainers still work. To mend it, {remedy}.",
    "A library that this trainer needs is missing or damaged, or was built for another system. "
    '"modelbuilder doctor" tries every trainer and says which ones load.',
    {
        "trainer": "boosting",
        "library": "lightgbm",
        "reason": "No module named 'lightgbm'",
        "remedy": 'run "python -m pip install --force-reinstall lightgbm"',
    },
)
OUT_OF_MEMORY = error(
    "out-of-memory",
    "Not enough memory",
    "Memory ran out while {activity}.",
    "Close other programs, or use fewer rows or columns. Long texts and columns with many different values cost most.",
    "Model Builder estimates what a trial needs and watches what it takes. Before the limit is passed or the computer "
    "starts swapping, the trial is ended and tried again on a smaller sample.",
    {"activity": "reading the file"},
)
TRAINER_OUT_OF_MEMORY = OUT_OF_MEMORY.variant(
    severity="warning",
    message="A trial of the {trainer} trainer was ended because {reason}.",
    help="Close other programs, allow more memory, or leave out long texts and columns with many different values.",
    example={"trainer": "network", "reason": "it took 2,100 MB, and its limit is 2,000 MB"},
)
