"""What stands around a table in its file."""

from modelbuilder.diagnostics.catalogue.reading import HEADER_SHORT, LIMIT_EXCEEDED, TITLES_SKIPPED, TOTALS_SKIPPED
from modelbuilder.diagnostics.entry import note, warning

HEADER_ROWS_SKIPPED = TITLES_SKIPPED.variant(
    title="The header has several rows",
    message="{count:# row below the column names looks like wording, types or units, and was|"
    "# rows below the column names look like wording, types or units, and were} not read as data.",
    help="If the data starts sooner, say how many rows the header has (--header-rows).",
)
HEADER_JOINED = TITLES_SKIPPED.variant(
    title="The names come from several rows",
    message="The column names were made from {count:# row|# rows} of the header.",
    help="If that is wrong, give the header's first row and its length (--header-row, --header-rows).",
)
FORMULA_ROWS_SKIPPED = TOTALS_SKIPPED.variant(
    title="Rows without data were skipped",
    message="{count:# row holds|# rows hold} nothing but what a formula shows for blank cells, such as 0.",
)
BELOW_LAST_ROW = TITLES_SKIPPED.variant(
    title="The table ends where you marked it",
    message="Below row {last}, {count:# row was|# rows were} not read.",
    help="If the file has grown, move the last row or have it detected again (--last-row).",
    example={"count": 2, "last": 120},
)
NOT_SCORED = TOTALS_SKIPPED.variant(
    title="Some rows are no part of the table",
    message="{count:# row looks like a footnote, an unused formula or another table, and has|"
    "# rows look like footnotes, unused formulas or another table, and have} no prediction.",
    help="If they are rows like the others, keep them as data (--keep-totals).",
)
LAST_COLUMN_UNNAMED = HEADER_SHORT.variant(
    message='The last column has no name, and was called "{name}". The first could be row names instead.',
    help="Check that the names stand above the right columns. If not, move them one to the right (--row-names).",
    example={"name": "column 5"},
)
OTHER_TABLE = warning(
    "table-chosen",
    "The file holds more than one table",
    "Rows {first} to {last} look like another table, and were not read.",
    "If your data is there, choose its header row (--header-row). If all is one table, give its last row (--last-row).",
    "One table is read: the one with the model's columns, or else the first that is not small beside the others.",
    {"first": 124, "last": 140},
)
COLUMNS_SET_ASIDE = OTHER_TABLE.variant(
    message="The table in columns {read} was read. What stands beside it, in {others}, was not.",
    help="If your data is there, or all is one table, choose the columns (--table-columns).",
    example={"read": "A:D", "others": "F:G"},
)
COLUMN_SPLIT = note(
    "column-split",
    "One column was split into several",
    "Each row is a single cell with {mark:quoted} between its values, so it was split there.",
    "If the cells are meant to be whole, keep them as one column (--delimiter none).",
    "A spreadsheet that expects another delimiter puts each line of a CSV file into one cell.",
    {"mark": ";"},
)
SHEET_MOSTLY_EMPTY = LIMIT_EXCEEDED.variant(
    message="The sheet {sheet:quoted} reaches to row {row} and column {letters}, but is mostly empty.",
    help="Delete the stray cells far from the table. Ctrl+End goes to the sheet's far corner.",
    example={"sheet": "Sales", "row": 1048576, "letters": "Z"},
)
TOKENS_JOINED = note(
    "tokens-joined",
    "Words were joined into sentences",
    "The file has a row for each word, with a tag. It is read as a row for each sentence, with its entities.",
    "A sentence has the row number of its first word.",
    "CoNLL files and tables of tagged words are for finding entities. A sentence ends at a blank row or where its "
    "number changes. In a file with neither, it ends at a full stop.",
)
TOKENS_APART = TOKENS_JOINED.variant(
    title="The words have tags for entities",
    message='The file has words with tags such as "B-PER". It is read as a plain table.',
    help='To learn those entities from whole sentences, choose "Find names in text" (--scenario entity-recognition).',
)
