"""Declares the diagnostics about reading a column's cells."""

from modelbuilder.diagnostics.entry import error, note, warning

COLUMN_NOT_FOUND = error(
    "column-not-found",
    "No such column",
    "The data has no column {column:quoted}.",
    "{lead} {names:quoted}.",
    "Columns are matched by name, whatever their order, case or spacing. If the names listed look wrong, check the "
    "header row and the delimiter.",
    {"column": "prise", "lead": "The nearest names are", "names": ["price"]},
)
VALUE_UNREADABLE = warning(
    "value-unreadable",
    "Some cells could not be read",
    "{count:# cell|# cells} in {column:quoted} could not be read as a {kind}, such as {examples:quoted}, and "
    "{count:counts|count} as missing.",
    "Correct them in the file, or change the column's kind.",
    "The column holds numbers or dates, but these cells are neither that nor a usual word for a missing value.",
    {"count": 2, "column": "area", "kind": "number", "examples": ["about 80", "large"]},
)
MOSTLY_NUMBERS = warning(
    "column-mixed",
    "A column mixes numbers and words",
    "{column:quoted} was read as categories: most of it is numbers, but {count:# cell is|# cells are} not, such as "
    "{examples:quoted}.",
    "If it measures something, treat it as a number. Those cells then count as missing.",
    "Too many cells are not numbers for them to be slips, so the column may hold codes.",
    {"column": "size", "count": 40, "examples": ["12-14", "XL"]},
)
VALUES_MERGED = warning(
    "values-merged",
    "Spellings were merged",
    "{count:# cell|# cells} in {column:quoted} {count:differs|differ} from another value only in case, spacing or "
    "form, and {count:was|were} merged with it, such as {example:quoted} with {into:quoted}.",
    "If they mean different things, keep them apart.",
    "Values such as Billing, billing and BILLING nearly always mean the same. The commonest spelling stands for all.",
    {"count": 2, "column": "topic", "example": "Billing", "into": "billing"},
)
WORDS_AS_MISSING = note(
    "values-missing",
    "Some words count as missing",
    "In {column:quoted}, {examples:quoted} in {count:# cell|# cells} was taken to mean that there is no value.",
    "If it is a real value, keep it as a category.",
    'Spreadsheet errors and words such as N/A and NULL count as missing. "None" stays a category, and so does "NA" '
    "unless the file also writes it for missing numbers.",
    {"column": "city", "examples": ["N/A"], "count": 3},
)
NUMBER_AMBIGUOUS = warning(
    "number-ambiguous",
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
DATE_AMBIGUOUS = warning(
    "date-ambiguous",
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
    title="Days and months were swapped back",
    message="In {column:quoted}, every date after the 12th of a month is spelt another way than those up to the 12th. "
    "A spreadsheet does that when it expects the other order of day and month, so {count:# date was|# dates were} "
    "swapped back: {example:quoted} was read as {read}.",
    help="If these dates were right, train with them as written (--as-written).",
    example={"column": "sold", "count": 14, "example": "2025-03-04", "read": "2025-04-03"},
)
DATE_CENTURY = DATE_AMBIGUOUS.variant(
    severity="note",
    title="Two-digit years were given a century",
    message="In {column:quoted}, two-digit years run from {first} to {last}, so {example:quoted} was read as {read}.",
    help="To have them run from 1950 to 2049, train with them as written (--as-written).",
    example={"column": "born", "first": 1927, "last": 2026, "example": "14/03/45", "read": "1945-03-14"},
)
DATE_SERIAL = DATE_AMBIGUOUS.variant(
    severity="note",
    title="These numbers may be dates",
    message="{column:quoted} was read as numbers, but could be dates that lost their format in a spreadsheet, where "
    "{example:quoted} is {date}.",
    help="If they are dates, change the column's kind.",
    example={"column": "sold", "example": "45322", "date": "2024-01-31"},
)
UNITS_MIXED = warning(
    "units-mixed",
    "Currencies are mixed",
    "{column:quoted} mixes {signs:quoted}, as in {example:quoted}. The amounts were read without converting them.",
    "Convert them to one currency in the file, or add a column that names the currency.",
    "Numbers in one column are compared with each other, which misleads if they are in different currencies or scales. "
    "Percents and units with a fixed factor are converted. Exchange rates are not known.",
    {"column": "price", "signs": ["$", "€"], "example": "€12"},
)
OTHER_CURRENCY = UNITS_MIXED.variant(
    title="Some amounts are in another currency",
    message="{column:quoted} is in {currency:quoted}, so {count:# amount|# amounts} in another currency, such as "
    "{example:quoted}, {count:counts|count} as missing.",
    help="Convert them in the file. If the sign is wrong, remove it, or train with them as written (--as-written).",
    example={"column": "price", "currency": "$", "count": 2, "example": "¥1200"},
)
PERCENT_SIGN_ADDED = UNITS_MIXED.variant(
    title="Numbers were read as percents",
    message="{column:quoted} holds percents, so {count:# cell|# cells} without the sign {count:was|were} read as if "
    "{count:it|they} had it: {example:quoted} as {read}.",
    help="If that is wrong, write the percent sign in every cell, or train with them as written (--as-written).",
    example={"column": "rate", "count": 2, "example": "12", "read": "0.12"},
)
PERCENT_SIGN_DROPPED = UNITS_MIXED.variant(
    title="Percent signs were left out",
    message="{column:quoted} holds numbers without a percent sign, so {count:# cell|# cells} with one {count:was|were} "
    "read on their scale: {example:quoted} as {read}.",
    help="If that is wrong, write them as fractions, or train with them as written (--as-written).",
    example={"column": "rate", "count": 2, "example": "12%", "read": "12"},
)
UNITS_CONVERTED = UNITS_MIXED.variant(
    severity="note",
    title="Some cells were converted",
    message="{count:# cell|# cells} in {column:quoted} {count:was|were} converted to the scale of the rest: "
    "{example:quoted} was read as {read}.",
    help="If that is wrong, train with them as written (--as-written).",
    example={"column": "price", "count": 2, "example": "5k", "read": "5000"},
)
VALUE_AT_LIMIT = note(
    "value-at-limit",
    "Some cells give only a limit",
    "{count:# cell|# cells} in {column:quoted} only {count:says|say} that the value is low or high, and "
    "{count:was|were} given a number: {example:quoted} was read as {read}.",
    "If they are not measurements, train with them as written (--as-written).",
    "A cell such as <0.5 is read as half its limit, and >100 or 100+ as the limit. Words such as <LOD, trace and not "
    "detected are read as 0, and >ULOQ as the top of the column's usual range.",
    {"column": "lead", "count": 40, "example": "<0.5", "read": "0.25"},
)
VALUE_SENTINEL = warning(
    "value-sentinel",
    "A number seems to mean that there was no reading",
    "In {column:quoted}, {count:# cell holds|# cells hold} {examples:quoted}, far from the other values, and "
    "{count:counts|count} as missing.",
    "If these are real values, train with them as written (--as-written).",
    "Loggers and surveys write a code such as -200, -999 or 9999 where they have no value. Taken as a number, it would "
    "mislead the model. The model keeps the code, and treats it as missing in new rows too.",
    {"column": "ozone", "count": 40, "examples": ["-200"]},
)
NEW_SENTINEL = VALUE_SENTINEL.variant(
    title="Some codes count as missing",
    message="In {column:quoted}, {examples:quoted} lies far from the values that the model learned on, and was taken "
    "to mean that there was no reading, so {count:# cell counts|# cells count} as missing.",
    help="If these are real values, train again with the column as written (--as-written).",
    example={"column": "ozone", "count": 3, "examples": ["-999"]},
)
MARKS_DROPPED = note(
    "value-footnoted",
    "Footnote marks were left out",
    "{count:# number|# numbers} in {column:quoted} {count:has|have} a footnote mark or a flag, and {count:was|were} "
    "read without it: {example:quoted} as {read}.",
    "If the marks are part of the values, train with them as written (--as-written).",
    "Published tables mark estimates and revisions with signs such as *, (e), [a] or p. The number itself is kept.",
    {"column": "exports", "count": 4, "example": "526*", "read": "526"},
)
OPTIONS_TICKED = note(
    "options-ticked",
    "Cells list several options",
    "{column:quoted} was read as lists of ticked options, such as {example:quoted}. The model learns from each option.",
    "If each cell is one value, train with them as written (--as-written).",
    "A survey question with several answers is saved as one cell, such as 1,4. That is neither 1.4 nor 14.",
    {"column": "channels", "example": "1,4"},
)
UNIT_DROPPED = note(
    "unit-found",
    "Numbers with a unit",
    "{column:quoted} was read as numbers of {unit:quoted}.",
    "If these are names and not amounts, change the column's kind.",
    "When one word follows most of a column's numbers, it is taken as their unit.",
    {"column": "weight", "unit": "kg"},
)
MAGNITUDES_READ = UNIT_DROPPED.variant(
    title="Thousands and millions were written out",
    message="In {column:quoted}, the letters after a number were read as its magnitude: {example:quoted} as {read}.",
    help="If they are units or part of a name, train with them as written (--as-written).",
    example={"column": "views", "example": "2.9K", "read": "2900"},
)
DURATIONS_READ = UNIT_DROPPED.variant(
    title="Durations count in seconds",
    message="In {column:quoted}, lengths of time were read as seconds: {example:quoted} as {read}.",
    help="If they are not lengths of time, train with them as written (--as-written).",
    example={"column": "worked", "example": "36:15:00", "read": "130500"},
)
