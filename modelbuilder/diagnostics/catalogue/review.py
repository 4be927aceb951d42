"""Declares the diagnostics about the rule by which rows go through alone or to review."""

from modelbuilder.diagnostics.catalogue.choices import THRESHOLD_KEPT, THRESHOLD_UNFIT
from modelbuilder.diagnostics.entry import warning

TARGET_OUT_OF_REACH = warning(
    "target-out-of-reach",
    "The target accuracy is out of reach",
    "Every row goes to review, as not even the surest can be promised an accuracy of {target}. "
    "The most that can be promised is {best}.",
    "Lower the target under Automate on the Evaluate page (choose --target-accuracy {share}), or train with more rows.",
    "A target is promised only where the held-out rows show it with 95% confidence. That takes a model that is good "
    "enough, and enough rows: without a single mistake, about 60 independent ones for 95%, and 300 for 99%. The target "
    "stays in the project, and each later run tries again.",
    {"target": "99%", "best": "96%", "share": 0.96},
)
NOTHING_WITHIN_REACH = TARGET_OUT_OF_REACH.variant(
    message="No accuracy can be promised for the rows that may be automatic, so every row goes to review.",
    help="Always review fewer classes, or train with more rows.",
)
CLASS_SLIPS_THROUGH = warning(
    "class-slips-through",
    "A class goes through unseen, as another",
    "{share:.0%} of the rows that are {classes:quoted} go through alone with a wrong answer.",
    "If those rows matter, ask for a higher accuracy or confidence under Automate on the Evaluate page (choose "
    "--target-accuracy).",
    "The promise is for all automatic rows together. A small class adds few mistakes to that total, even if most of "
    "its rows are missed. Always reviewing the class does not help, since these rows are predicted as another.",
    {"classes": ["fraud"], "share": 0.62},
)
REVIEWED_CLASS_GONE = warning(
    "reviewed-class-gone",
    "A class that is always reviewed is gone",
    "{run} never predicts {classes:quoted}, which you chose always to review.",
    "If it has a new name, choose that under Automate on the Evaluate page (choose --always-review).",
    "The classes that are always reviewed pass from run to run by name, and follow a renaming that is made in the "
    "project. One that is renamed in the data file is a new class, whose rows can be automatic.",
    {"run": "Run 2", "classes": ["legal"]},
)
REVIEW_KEPT = THRESHOLD_KEPT.variant(
    title="Your rule of review still holds",
    message="{run} keeps {rule}. {outcome}",
    help="To change it, go to Automate on the Evaluate page (choose --target-accuracy, or --clear-review).",
    example={
        "run": "Run 2",
        "rule": "a target accuracy of 95%",
        "outcome": "81% of rows go through alone, and are right at least 95% of the time.",
    },
)
REVIEW_UNFIT = THRESHOLD_UNFIT.variant(
    title="Your rule of review no longer fits",
    message="{run} predicts no classes, so it does not keep {rule}, and marks no row for review.",
    help="To mark rows again, go back in the history (runs restore, with {number}).",
    example={"run": "Run 2", "rule": "a target accuracy of 95%", "number": 1},
)
