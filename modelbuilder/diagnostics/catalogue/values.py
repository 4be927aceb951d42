"""What reading a column's cells can meet."""

from modelbuilder.diagnostics.entry import Entry

COLUMN_NOT_FOUND = Entry(
    "column-not-found",
    "error",
    "No such column",
    "The data has no column {column:quoted}.",
    "{lead} {names:quoted}.",
    "Columns are matched by name, whatever their order, case or spacing. If the names listed look wrong, check the "
    "header row and the delimiter.",
    {"column": "prise", "lead": "The nearest names are", "names": ["price"]},
)
VALUE_UNREADABLE = Entry(
    "value-unreadable",
    "warning",
    "Some cells could not be read",
    "{count:# cell|# cells} in {column:quoted} could not be read as a {kind}, such as {examples:quoted}, and "
    "{count:counts|count} as missing.",
    "Correct them in the file, or change the column's kind.",
    "The column holds numbers or dates, but these cells are neither that nor a usual word for a missing value.",
    {"count": 2, "column": "area", "kind": "number", "examples": ["about 80", "large"]},
)
MOSTLY_NUMBERS = Entry(
    "column-mixed",
    "warning",
    "A column mixes numbers and words",
    "{column:quoted} was read as categories: most of it is numbers, but {count:# cell is|# cells are} not, such as "
    "{examples:quoted}.",
    "If it measures something, treat it as a number. Those cells then count as missing.",
    "Too many cells are not numbers for them to be slips, so the column may hold codes.",
    {"column": "size", "count": 40, "examples": ["12-14", "XL"]},
)
VALUES_MERGED = Entry(
    "values-merged",
    "warning",
    "Spellings were merged",
    "{count:# cell|# cells} in {column:quoted} {count:differs|differ} from another value only in case, spacing or "
    "form, and {count:was|were} merged with it, such as {example:quoted} with {into:quoted}.",
    "If they mean different things, keep them apart.",
    "Values such as Billing, billing and BILLING nearly always mean the same. The commonest spelling stands for all.",
    {"count": 2, "column": "topic", "example": "Billing", "into": "billing"},
)
WORDS_AS_MISSING = Entry(
    "values-missing",
    "note",
    "Some words count as missing",
    "In {column:quoted}, {examples:quoted} in {count:# cell|# cells} was taken to mean that there is no value.",
    "If it is a real value, keep it as a category.",
    'Spreadsheet errors and words such as N/A and NULL count as missing. "None" stays a category, and so does "NA" '
    "unless the file also writes it for missing numbers.",
    {"column": "city", "examples": ["N/A"], "count": 3},
)
NUMBER_AMBIGUOUS = Entry(
    "number-ambiguous",
    "warning",
    "Numbers can be read in two ways",
    "In {column:quoted}, {example:quoted} was read as {read}, but could mean {instead}.",
    "If that is wrong, choose the decimal mark (--decimal).",
    "A point or a comma before three digits marks decimals in some countries and thousands in others, and nothing "
    "else in the file settles which.",
    {"column": "price", "example": "1,234", "read": "1234", "instead": "1.234"},
)
NUMBER_MIXED = NUMBER_AMBIGUOUS.variant(
    title="Decimal marks are mixed",
    message="{column:quoted} is read with a decimal {usual}, but {count:# cell makes|# cells make} sense only with a "
    "{other}, and {count:was|were} read so, such as {example:quoted}.",
    help="Check these cells. Any that can be read both ways, such as 1,234, follow the decimal {usual}.",
    example={"column": "price", "usual": "point", "other": "comma", "count": 2, "example": "12,5"},
)
DATE_AMBIGUOUS = Entry(
    "date-ambiguous",
    "warning",
    "Dates can be read in two ways",
    "In {column:quoted}, {example:quoted} was read {usual}, as {read}, but could mean {instead}.",
    "If that is wrong, choose the order of day and month (--date-order).",
    "No date in the file settles the order of day and month, as a day above 12 would.",
    {"column": "sold", "example": "03/04/2025", "usual": "month first", "read": "2025-03-04", "instead": "2025-04-03"},
)
DATE_MIXED = DATE_AMBIGUOUS.variant(
    title="Date orders are mixed",
    message="{column:quoted} is read {usual}, but {count:# date makes|# dates make} sense only {other}, and "
    "{count:was|were} read so, such as {example:quoted}.",
    help="Check the column. Any date that can be read both ways, such as 03/04/2025, was read {usual}.",
    example={"column": "sold", "usual": "month first", "other": "day first", "count": 2, "example": "31/01/2025"},
)
DATE_SWAPPED = DATE_AMBIGUOUS.variant(
    title="A spreadsheet may have swapped days and months",
    message="In {column:quoted}, every date after the 12th of a month is spelt another way than the {count:,} up to "
    "the 12th, such as {example:quoted}. A spreadsheet does that when it expects the other order of day and month.",
    help="Compare these dates with their source. If they are swapped, use the original file.",
    example={"column": "sold", "count": 14, "example": "2025-03-04"},
)
DATE_SERIAL = DATE_AMBIGUOUS.variant(
    severity="note",
    title="These numbers may be dates",
    message="{column:quoted} was read as numbers, but could be dates that lost their format in a spreadsheet, where "
    "{example:quoted} is {date}.",
    help="If they are dates, change the column's kind.",
    example={"column": "sold", "example": "45322", "date": "2024-01-31"},
)
UNITS_MIXED = Entry(
    "units-mixed",
    "warning",
    "Units are mixed",
    "{column:quoted} mixes {signs:quoted}, as in {example:quoted}. The amounts were read without converting them.",
    "Convert them to one unit in the file.",
    "Numbers in one column are compared with each other, which misleads if they are in different currencies or scales.",
    {"column": "price", "signs": ["$", "€"], "example": "€12"},
)
PERCENTS_MIXED = UNITS_MIXED.variant(
    message="{column:quoted} has percents, where 12% is 0.12, and {count:# cell|# cells} without the sign, such as "
    "{example:quoted}.",
    help="Write the percent sign in all cells or in none.",
    example={"column": "rate", "count": 2, "example": "12"},
)
UNIT_DROPPED = Entry(
    "unit-found",
    "note",
    "Numbers with a unit",
    "{column:quoted} was read as numbers of {unit:quoted}.",
    "If these are names and not amounts, change the column's kind.",
    "When one word follows most of a column's numbers, it is taken as their unit.",
    {"column": "weight", "unit": "kg"},
)
