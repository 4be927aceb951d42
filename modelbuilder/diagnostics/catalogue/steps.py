"""Declares the diagnostics about the steps that prepare the data."""

from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.diagnostics.catalogue.values import COLUMN_NOT_FOUND
from modelbuilder.diagnostics.entry import error

USES_LABEL = error(
    "formula-invalid",
    "A formula uses the label",
    "{column:quoted} is worked out from {label:quoted}, which is not known when predicting, so it cannot be an input.",
    "Change its formula, leave it out (--ignore), or make it the label.",
    "A formula could not be read, or cannot be used as it is.",
    {"column": "price per room", "label": "price"},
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
