"""Declares the diagnostics about the steps that prepare the data."""

from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.diagnostics.catalogue.formulas import NO_COLUMN, ROWS_FAILED
from modelbuilder.diagnostics.catalogue.values import COLUMN_NOT_FOUND
from modelbuilder.diagnostics.entry import error

USES_LABEL = NO_COLUMN.variant(
    title="A formula uses the label",
    message="{column:quoted} is worked out from {label:quoted}, which is not known when predicting, so it cannot be an "
    "input.",
    help="Change its formula, leave it out (--ignore), or make it the label.",
    example={"column": "price per room", "label": "price"},
)
NAME_TAKEN = NO_COLUMN.variant(
    title="A calculated column needs a name of its own",
    message="The calculated column {name:quoted} has the name of the column {taken:quoted}.",
    help="Give it another name. To use it in the other's place, leave that one out (--ignore).",
    example={"name": "Price", "taken": "price"},
)
FILTER_KEEPS = checks.ROWS_LEFT_OUT.variant(
    title="Only some rows are trained on",
    message="The {filters:filter keeps|filters keep} {kept:,} of {total:# row|# rows} for training.",
    help="The scores hold for rows like these. Scoring a file drops no row, and the data file is unchanged.",
    example={"filters": 1, "kept": 1200, "total": 1500},
)
FILTER_KEEPS_NONE = error(
    "filter-keeps-none",
    "No row is left to train on",
    "The {filters:filter keeps|filters keep} none of the {total:# row|# rows}.",
    "Change a filter, or remove it (--remove-step).",
    "A row is trained on only if every filter holds for it. Look for a misspelt value, or for two conditions that "
    "cannot both be true.",
    {"filters": 1, "total": 1500},
)
FILTER_FAILED = ROWS_FAILED.variant(
    message="A filter has no result in {count:# row|# rows}, which {count:is|are} left out of training.",
    help="The usual causes are a division by zero, a blank date, and text where a number is needed. To keep those "
    "rows, write IFERROR(filter, TRUE).",
    example={"count": 12},
)
LABEL_UNKNOWN = ROWS_FAILED.variant(
    message="{column:quoted} is blank in {count:# row|# rows}, where a cell that it needs is blank. A label is "
    "never worked out from a guess.",
    help="If a blank means 0 there, write IF(ISBLANK([column]), 0, [column]) in that column's place.",
    example={"column": "price per room", "count": 12},
)
LABEL_SOURCE_LEFT_OUT = checks.LEAK_LEFT_OUT.variant(
    title="The label is worked out from this column",
    message="{column:quoted} was left out, because {label:quoted} is worked out from it.",
    example={"column": "days taken", "label": "late"},
)
USES_LABEL_SOURCE = LABEL_SOURCE_LEFT_OUT.variant(
    title="A column has the same source as the label",
    message="{column:quoted} was left out, because it is worked out from {source:quoted}, as {label:quoted} is.",
    example={"column": "weeks taken", "source": "days taken", "label": "late"},
)
LABEL_NOT_DERIVABLE = COLUMN_NOT_FOUND.variant(
    message="There is no column {column:quoted}, and working it out takes {names:quoted}.",
    help="Add the label, or all the columns that it is worked out from.",
    example={"column": "late", "names": ["days taken"]},
)
