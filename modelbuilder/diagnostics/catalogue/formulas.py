"""Mistakes in the formulas of calculated columns and filters, and rows that a formula treats specially."""

from modelbuilder.diagnostics.entry import error, warning


def subject(name: str) -> str:
    """Name a calculated column's formula, or without a name, a filter."""
    return f'The formula for "{name}"' if name else "The filter"


_EXAMPLE = {"subject": subject("rooms each"), "place": 1}
NO_COLUMN = error(
    "formula-invalid",
    "A formula has a mistake",
    "{subject} names the column {found:quoted} at character {place}, but the data has none of that name.",
    "The nearest is {meant}.",
    "Formulas are written as in Excel, with the names of columns in brackets, and work on one row at a time. The "
    "message gives the place of the mistake, counted in characters. The manual's page on formulas lists the functions.",
    _EXAMPLE | {"found": "total roms", "meant": "[total rooms]"},
)
NO_FUNCTION = NO_COLUMN.variant(
    message="{subject} uses {found:quoted} at character {place}, which is not one of the functions.",
    help="The nearest is {meant}. Functions have their English names.",
    example=_EXAMPLE | {"found": "RUOND", "meant": "ROUND"},
)
BARE_NAME = NO_COLUMN.variant(
    message="{subject} has the bare name {found:quoted} at character {place}.",
    help="Put a column's name in brackets, as in {meant}, and a text in double quotes.",
    example=_EXAMPLE | {"found": "households", "meant": "[households]"},
)
CELL = NO_COLUMN.variant(
    message="{subject} refers to the cell {found:quoted} at character {place}.",
    help="Name the column instead, as in {meant}. The formula is worked out for every row.",
    example=_EXAMPLE | {"found": "B2", "meant": "[households]"},
)
UNEXPECTED = NO_COLUMN.variant(
    message="{subject} cannot have {found:quoted} at character {place}.",
    help="{advice}",
    example=_EXAMPLE | {"found": "!", "place": 9, "advice": 'Write <> for "is not".'},
)
UNFINISHED = NO_COLUMN.variant(
    message="{subject} ends too soon, at character {place}.",
    help="Add {lacking}.",
    example=_EXAMPLE | {"place": 15, "lacking": "a value"},
)
ARGUMENTS = NO_COLUMN.variant(
    message="{subject} gives {found:quoted} {given:# argument|# arguments} at character {place}.",
    help="Write {usage}.",
    example=_EXAMPLE | {"found": "MID", "given": 2, "usage": "MID(text, position, count)"},
)
NEVER_EQUAL = NO_COLUMN.variant(
    message="{subject} compares a {kind} with the text {found:quoted} at character {place}.",
    help="Write a number without quotes, and a date as DATE(2024, 1, 31). ISBLANK finds the cells that have neither.",
    example=_EXAMPLE | {"kind": "date", "found": "03/04/2024", "place": 12},
)
WHOLE_COLUMN = NO_COLUMN.variant(
    message="{subject} uses {found:quoted} at character {place} on a whole column, but a formula sees only one row.",
    help="Type the figure itself, so that new rows are treated as these are. To combine columns of the same row, "
    "list them, as in SUM([a], [b]).",
    example=_EXAMPLE | {"found": "AVERAGE"},
)
LOOKUP = NO_COLUMN.variant(
    message="{subject} uses {found:quoted} at character {place}, but a formula sees only one row.",
    help="Join the other table instead. For a few values, use SWITCH.",
    example=_EXAMPLE | {"found": "VLOOKUP"},
)
CHANGING = NO_COLUMN.variant(
    message="{subject} uses {found:quoted} at character {place}, which would give the same row one value in training "
    "and another in scoring.",
    help="Use a column that holds each row's own date, or a fixed one such as DATE(2024, 1, 31). Rows are already "
    "split at random for validation.",
    example=_EXAMPLE | {"found": "TODAY"},
)
NO_CONDITION = NO_COLUMN.variant(
    message="{subject} does not give true or false.",
    help='Compare something, as in [price] < 3000 or [kind] = "Rush".',
    example={"subject": subject("")},
)
TOO_LONG = NO_COLUMN.variant(
    message="{subject} is longer than {longest:,} characters, or more than {deepest:,} operations deep.",
    help="Split it into several calculated columns. SUM and CONCAT take many values in one operation.",
    example=_EXAMPLE | {"longest": 8192, "deepest": 100},
)
TOO_LARGE = NO_COLUMN.variant(
    message="{subject} makes more text than there is room for.",
    help="Make its texts shorter, for example with LEFT.",
    example=_EXAMPLE,
)
ROWS_FAILED = warning(
    "formula-rows-blank",
    "A formula has no result in some rows",
    "The formula for {column:quoted} has no result in {count:# row|# rows}, where the column stays blank.",
    "The usual causes are a division by zero, a blank date, and text where a number is needed. To give those rows a "
    "value, write IFERROR(formula, value).",
    "Where Excel would show an error such as #DIV/0!, a calculated column is blank. A model can use a blank input. A "
    "row with a blank label is not learnt from.",
    {"column": "rooms each", "count": 12},
)
BLANK_AS_ZERO = warning(
    "formula-blank-as-zero",
    "A formula counts blanks as 0",
    "The formula for {column:quoted} counts a blank as 0 in {count:# row|# rows}, as Excel does.",
    'If a blank means "not known", write IF(ISBLANK([column]), "", formula) to leave those rows blank.',
    "A blank can mean none, as with a discount, or not known, as with an age. Arithmetic takes it for 0, which is "
    "right only for the first.",
    {"column": "rooms each", "count": 12},
)
