"""Declares the diagnostics about opening a source of data and finding its table."""

from modelbuilder.diagnostics.entry import error, note, warning

NO_SOURCE = error(
    "data-not-chosen",
    "No data yet",
    "No data has been chosen.",
    "Choose a file, a folder or a database table.",
    "Everything starts from a table of examples, and this project has none yet.",
)
FILE_EMPTY = error(
    "file-empty",
    "There is no data",
    "{name:quoted} is empty.",
    "Export or save it again, and check that it has rows.",
    "The file, sheet or table has no rows of data. An export or a download that failed often leaves such a file.",
    {"name": "sales.csv"},
)
NO_ROWS = FILE_EMPTY.variant(message="{name:quoted} has column names but no rows.")
NOT_A_TABLE = error(
    "file-not-a-table",
    "This is not a table",
    "{name:quoted} looks like {what}, not a table.",
    "Choose delimited text such as CSV, a workbook, Parquet, JSON, a statistics file, or a folder of text files.",
    "A file's kind is told by its content, whatever its name says. This one is of no kind that Model Builder reads, "
    "or it is damaged.",
    {"name": "photo.csv", "what": "a picture"},
)
FILE_DAMAGED = NOT_A_TABLE.variant(
    title="The file is damaged",
    message="{name:quoted} starts like {kind}, but the rest cannot be read.",
    help="It may have been cut short. Download, copy or save it again.",
    example={"name": "sales.xlsx", "kind": "a workbook"},
)
JSON_INVALID = NOT_A_TABLE.variant(
    title="The JSON is broken",
    message="{name:quoted} stops being valid JSON on line {line:,}.",
    help="Mend that line, or export the file again.",
    example={"name": "sales.json", "line": 12},
)
ARFF_INVALID = JSON_INVALID.variant(
    title="The ARFF is broken",
    message="{name:quoted} stops being ARFF that can be read on line {line:,}.",
    example={"name": "iris.arff", "line": 12},
)
PACKED_INSIDE = NOT_A_TABLE.variant(
    title="Unpack the archive first",
    message="{name:quoted} holds {what}, which cannot be read inside the archive.",
    help="Unpack it, and choose the file or the folder that has your data.",
    example={"name": "sales.zip", "what": "a database"},
)
FILE_UNREADABLE = error(
    "file-unreadable",
    "The file cannot be opened",
    '"{path}" could not be read: {reason}.',
    "Close any program that has it open, and check that you may read it.",
    "The operating system refused to read the file, or the file is protected by a password.",
    {"path": "sales.csv", "reason": "permission denied"},
)
FILE_PROTECTED = FILE_UNREADABLE.variant(
    message="{name:quoted} is protected by a password.",
    help="Save a copy without the password, and choose that.",
    example={"name": "sales.xlsx"},
)
TOO_LONG_TO_READ = FILE_UNREADABLE.variant(
    title="The path is too long",
    message='"{path}" could not be read: its name or its path is too long.',
    help="Check the path. If it is right, give the file a shorter name, or move it to a folder that lies less deep.",
    example={"path": "sales.csv"},
)
NOT_A_FILE = FILE_UNREADABLE.variant(
    message='"{path}" is a pipe or a device, not a file.',
    help="Save the data as a file, and choose that. Only the command line and Python read from a pipe.",
    example={"path": "/dev/stdin"},
)
CHANGED_WHILE_READ = error(
    "file-changing",
    "The data changed while it was read",
    "{name:quoted} changed while it was being read, so nothing was made of it.",
    "Try again once the program that writes it has finished, or use a copy.",
    "Rows read from a file that is being written can be torn, missing, or a mixture of two versions.",
    {"name": "sales.csv"},
)
FILES_SKIPPED = warning(
    "files-skipped",
    "Some files are not text",
    "{count:# file is not text and was|# files are not text and were} skipped: {names:quoted}.",
    "Save them as plain text to use them.",
    "In a folder of examples, each plain text file is one row. Pictures, documents and other binary files are not.",
    {"count": 1, "names": ["billing/scan.png"]},
)
LIMIT_EXCEEDED = error(
    "limit-exceeded",
    "The data is past a limit",
    "The data has more than {most:,} {what}.",
    "{advice}",
    "Limits are set far above real use, so that a wrong or damaged file is refused before it fills the memory.",
    {"most": 20_000, "what": "columns", "advice": "Check the delimiter."},
)
ENCODING_GUESSED = note(
    "encoding-guessed",
    "The encoding was guessed",
    "The file is not UTF-8. It was read as {encoding}, which gives words such as {example:quoted}.",
    "If that looks wrong, choose the encoding (--encoding), or save the file as UTF-8.",
    "Older encodings leave no mark in a file. The one that makes the most believable words is used.",
    {"encoding": "cp1252", "example": "Köln"},
)
ENCODING_MIXED = ENCODING_GUESSED.variant(
    severity="warning",
    title="The file mixes encodings",
    message="The file is UTF-8 except in some lines, which were read as cp1252. The first is {example:quoted}.",
    help="If that looks wrong, export all its parts again as UTF-8.",
    example={"example": "Köln,80.5"},
)
ENCODING_WRONG = error(
    "encoding-wrong",
    "The encoding does not fit",
    "The file is not valid {encoding} near line {line:,}.",
    "Choose its encoding, or save it as UTF-8. If the file was cut short, export it again.",
    "Some bytes mean nothing in the encoding that was chosen, or that the file declares. A file to be scored must be "
    "in Unicode or in the training file's encoding, unless you choose another.",
    {"encoding": "utf-8", "line": 7},
)
QUOTE_STRAY = warning(
    "quote-unclosed",
    "A quote is never closed",
    "In {count:# row|# rows}, a cell opens with a quote that nothing closes. The quote was kept as part of the text.",
    "Check that these rows read as they should.",
    "Quotes let a cell hold delimiters and line breaks, so one without a partner can swallow the rows after it.",
    {"count": 1},
)
QUOTES_AROUND_ROWS = QUOTE_STRAY.variant(
    title="Stray quotes were kept as text",
    message="In {count:# row|# rows}, a quote opens a cell and the next quote is some lines further down. Those lines "
    "fit the table, so they were read as rows, and the quotes as part of the text.",
    help="If the lines are really one cell, choose the quote (--quote). It is then always obeyed.",
)
QUOTE_MAY_SWALLOW_ROWS = QUOTE_STRAY.variant(
    title="Quotes may have swallowed rows",
    message="In {count:# row|# rows}, a quoted cell runs over lines that could be rows of their own. Too little speaks "
    "for that, so it was read as one cell.",
    help="If they are rows, remove the stray quotes, or have quotes treated as ordinary characters.",
)
SHEET_CHOSEN = note(
    "sheet-chosen",
    "One of several sheets was read",
    "The sheet {sheet:quoted} was read. The workbook also has {others:quoted}.",
    "Choose another sheet (--sheet) if your data is there.",
    "Unless you choose a sheet, the one with the model's columns is read, or else the first with a sizeable table.",
    {"sheet": "Sales", "others": ["Notes"]},
)
PART_CHOSEN = SHEET_CHOSEN.variant(
    title="One of several tables was read",
    message="The table {sheet:quoted} was read. The file also has {others:quoted}.",
    help="Choose another table (--sheet) if your data is there.",
    example={"sheet": "train.csv", "others": ["test.csv"]},
)
SHEET_NOT_FOUND = error(
    "sheet-not-found",
    "No such sheet",
    "The workbook has no sheet {sheet:quoted}.",
    "Choose one of {sheets:quoted}.",
    "A sheet is chosen by its name, or by its number counted from 1.",
    {"sheet": "Sale", "sheets": ["Sales", "Notes"]},
)
PART_NOT_FOUND = SHEET_NOT_FOUND.variant(
    title="No such table",
    message="The file has no table {sheet:quoted}.",
    example={"sheet": "trian.csv", "sheets": ["train.csv", "test.csv"]},
)
TABLE_NOT_FOUND = error(
    "table-not-found",
    "No such table",
    "The database has no table {table:quoted}.",
    "Choose one of {tables:quoted}, or give a query.",
    "From a database, Model Builder reads one table or view, or the result of one query.",
    {"table": "sale", "tables": ["sales", "shops"]},
)
TABLE_NOT_CHOSEN = TABLE_NOT_FOUND.variant(title="Which table?", message="No table of the database has been chosen.")
DATABASE_UNREACHABLE = error(
    "database-unreachable",
    "Could not connect to the database",
    "The database could not be opened: {reason}.",
    "Check the address, the user and the password (MODELBUILDER_DB_PASSWORD on the command line).",
    "The server is not running or refused the login, or its driver is missing. A password is never saved, so it is "
    "asked for again after a restart.",
    {"reason": "connection refused"},
)
DATABASE_DRIVER_MISSING = DATABASE_UNREACHABLE.variant(
    title="The database's driver is missing",
    message="This address needs the driver {driver:quoted}, which is not installed.",
    help='Run python -m pip install "{package}" and start the address with {scheme}://, or export the table to a file.',
    example={"driver": "MySQLdb", "package": "PyMySQL", "scheme": "mysql+pymysql"},
)
DATABASE_KIND_UNKNOWN = DATABASE_DRIVER_MISSING.variant(
    message="No driver for databases of the kind {kind:quoted} is installed.",
    help="Check the start of the address. Install its dialect for SQLAlchemy, or export the table to a file.",
    example={"kind": "snowflake"},
)
QUERY_FAILED = error(
    "query-failed",
    "The database refused the query",
    "The database answered: {reason}.",
    "Check the query. It must be a single SELECT.",
    "The query has a mistake, tries to change something, or reads what this user may not. Nothing was changed.",
    {"reason": "no such column: prise"},
)
HEADER_ABSENT = warning(
    "header-absent",
    "There seem to be no column names",
    'The first row looks like data, so the columns were named "column 1", "column 2" and so on.',
    "If a row does hold the names, choose it as the header row (--header-row).",
    "A header is a row of words above rows of another sort. This table starts with a row like all the others.",
)
HEADER_SHORT = HEADER_ABSENT.variant(
    title="The header is one name short",
    message='Each row has one cell more than the header. The first was taken as the row\'s name, in "column 1".',
    help="Check that the names stand above the right columns. If not, add the missing name to the file.",
)
HEADER_REPEATED = warning(
    "header-repeated",
    "The header comes again",
    "{count:# row repeats the column names and was|# rows repeat the column names and were} skipped.",
    "Nothing needs doing. Columns in another order below a repeat were matched by name.",
    "Exports that were pasted together, and reports with a header on each page, repeat the column names.",
    {"count": 1},
)
COLUMNS_RENAMED = note(
    "columns-renamed",
    "Some columns were given names",
    "{count:# column has|# columns have} a blank or repeated name, now {names:quoted}.",
    "Name them in the file if you want other names.",
    "Columns are matched by name when predicting, so each needs one of its own.",
    {"count": 2, "names": ["column 1", "price (2)"]},
)
TITLES_SKIPPED = note(
    "rows-skipped",
    "Title rows were skipped",
    "{count:# row above the data looks like a title or units, and was|"
    "# rows above the data look like titles or units, and were} skipped.",
    "If the column names are on another row, choose it as the header row (--header-row).",
    "Titles, units, blank rows, totals and footnotes are not examples, so they are not read as rows.",
    {"count": 2},
)
BLANKS_SKIPPED = TITLES_SKIPPED.variant(
    title="Blank rows were skipped",
    message="{count:# blank row was|# blank rows were} skipped.",
    help="Nothing needs doing.",
)
TOTALS_SKIPPED = TITLES_SKIPPED.variant(
    severity="warning",
    title="Totals were skipped",
    message="{count:# row looks like a total or a footnote, and was|# rows look like totals or footnotes, and were} "
    "skipped.",
    help="If they are examples like the others, keep them as data.",
)
ROWS_SHORT = warning(
    "row-ragged",
    "Some rows have the wrong number of cells",
    "{count:# row has|# rows have} fewer than {width:# cell|# cells}. The last ones were taken as blank.",
    "Check these rows: a lost delimiter or a line break inside a cell puts values under the wrong names.",
    "Every row should have a cell for each column. A delimiter or a line break inside a cell needs quotes round "
    "that cell.",
    {"count": 2, "width": 4},
)
ROWS_LONG = ROWS_SHORT.variant(
    message="{count:# row does|# rows do} not have {width:# cell|# cells}. Extra cells were not read, and absent ones "
    "were taken as blank.",
    help="Check these rows: a delimiter inside a cell that has no quotes puts values under the wrong names.",
)
ROWS_WIDER = ROWS_SHORT.variant(
    title="The rows are wider than the header",
    message="The header has {named:# cell|# cells}, but the rows have {width:,}. The last columns were given names.",
    help="Check that the names stand above the right columns. A comma in a cell such as 1,250 needs quotes round it.",
    example={"named": 3, "width": 4},
)
MORE_FINDINGS = note(
    "more-findings",
    "And more of the same",
    "{title:quoted} also applies to {count:# more column|# more columns}: {names:quoted}.",
    "Change many columns at once on the Data page.",
    "When one finding applies to very many columns, only the first are listed one by one.",
    {"title": "A column never changes", "count": 2, "names": ["pixel 21", "pixel 22"]},
)
