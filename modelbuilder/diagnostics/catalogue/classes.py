"""Declares the diagnostics about how a trained model serves each class."""

from modelbuilder.diagnostics.entry import note, warning

CLASS_NOT_JUDGED = note(
    "class-not-judged",
    "Some classes are too rare to be judged",
    "{classes:quoted} {number:was|were} tested on fewer than {fewest} independent rows, which is too few to tell how "
    "well the model finds {number:it|them}.",
    "Add examples before you rely on the model for {number:this class|these classes}.",
    "With a handful of rows, finding most of a class and finding none of it can both be luck. Copies of a row, and the "
    "rows of one group, count as one.",
    {"classes": ["legal"], "number": 1, "fewest": 10},
)
CLASSES_OVERLOOKED = warning(
    "class-overlooked",
    "The model overlooks a class",
    "The model finds next to none of the rows that are {classes:quoted}.",
    "If one class matters most, name it and train again (--positive). If all matter alike, give them equal weight "
    "(--balance-classes).",
    "A model names the likeliest class, and a small class may never be that, even where the model knows which rows "
    "are likelier than others to be of it. A threshold of its own finds more of it, at the cost of false alarms.",
    {"classes": ["legal"]},
)
SMALLER_CLASS_OVERLOOKED = CLASSES_OVERLOOKED.variant(
    help="To find more of them, lower the threshold on the Evaluate page (choose --auto-threshold).",
    example={"classes": ["fraud"]},
)
