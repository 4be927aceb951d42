"""Declares the diagnostics about the report."""

from modelbuilder.diagnostics.entry import error

GROUPS_PRIVATE = error(
    "report-groups-unfit",
    "The report cannot have these groups",
    "{column:quoted} has no groups that a report may name: it is free text, an id, or its values are rare or personal.",
    "Choose a column whose values many rows share, such as a region. A calculated column can make coarser groups.",
    "A report is handed to other people, so it names only values that five rows share and that do not look personal.",
    {"column": "email"},
)
GROUPS_UNAVAILABLE = GROUPS_PRIVATE.variant(
    message="This kind of model is not judged row by row, so it has no scores by {column:quoted}.",
    help="Save the report without groups.",
    example={"column": "region"},
)
PDF_FAILED = error(
    "pdf-failed",
    "The PDF could not be made",
    "Qt could not draw the PDF: {cause}.",
    "Save the report as .html, and print it from a browser. On a Linux server, install libEGL, fontconfig and a font.",
    "A PDF is drawn by Qt in a process of its own. It needs no display, but it does need Qt's libraries and a font.",
    {"cause": "this computer has no fonts"},
)
