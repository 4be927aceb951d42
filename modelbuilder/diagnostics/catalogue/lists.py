"""Declares the diagnostics about lists of the top rows."""

from modelbuilder.diagnostics.catalogue.formulas import ROWS_FAILED
from modelbuilder.diagnostics.catalogue.values import VALUE_UNREADABLE
from modelbuilder.diagnostics.entry import error, note

CLASS_NEEDED = error(
    "list-class-needed",
    "Which class is the list for?",
    "{column:quoted} has more than two classes, and none is the class of interest.",
    "Name one with --towards, or for the project with choose --positive. They are {names:quoted}.",
    "A list has the rows that are likeliest to be of one class, and their reasons point towards that class.",
    {"column": "topic", "names": ["billing", "delivery", "returns"]},
)
LIST_SHORT = note(
    "list-short",
    "The list is shorter than was asked for",
    "It has {count:# row|# rows} and not {wanted:,}, because there are no more to choose from.",
    "For more, widen any condition (--where), or use a longer file.",
    "A list takes its rows from those that got a prediction and that meet its condition.",
    {"count": 120, "wanted": 300},
)
LIST_EMPTY = LIST_SHORT.variant(
    severity="warning",
    title="The list is empty",
    message="None of the file's {total:# row|# rows} can be on it.",
    help="Look in the condition (--where) for a misspelt value, or for two parts that cannot both be true.",
    example={"total": 1500},
)
CONDITION_FAILED = ROWS_FAILED.variant(
    message="The list's condition has no result in {count:# row|# rows}, which {count:is|are} left out.",
    help="The usual causes are a division by zero, a blank date, and text where a number is needed. To keep those "
    "rows, write IFERROR(condition, TRUE).",
    example={"count": 12},
)
CELLS_UNREADABLE = VALUE_UNREADABLE.variant(
    message="{count:# cell|# cells} of {column:quoted} {count:is|are} not a {kind}, and {count:counts|count} as "
    "blank in the list's condition.",
    help="Correct {count:it|them}, or say with ISBLANK what the condition is to do with a blank.",
    example={"count": 2, "column": "balance", "kind": "number"},
)
