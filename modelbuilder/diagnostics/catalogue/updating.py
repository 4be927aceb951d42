"""Declares the diagnostics about adding rows to a project's data, and about comparing two runs."""

from modelbuilder.diagnostics.entry import error, note, warning

ROWS_ADDED = note(
    "rows-appended",
    "Rows were added from another file",
    "{added:# row was|# rows were} added.",
    "Keep the file, since each run reads it again.",
    "The project reads its own data and then each added file. None of the files is changed.",
    {"added": 300},
)
ROWS_REPLACED = ROWS_ADDED.variant(
    message="{added:# row was|# rows were} added, and {replaced:# earlier row was|# earlier rows were} replaced.",
    example={"added": 300, "replaced": 12},
)
ROWS_REPEATED = note(
    "rows-repeated",
    "Some rows are in the data already",
    "{count:# row is|# rows are} in the data already, and {count:is|are} not added again.",
    "Nothing needs doing. A new export often repeats the earlier rows.",
    "An added row that equals an earlier one in every column would count twice, so it is left out. Where the columns "
    "are so coarse that new cases equal earlier ones by chance, only stretches of rows in the same order are.",
    {"count": 1200},
)
ONLY_REPEATS = ROWS_REPEATED.variant(
    severity="warning",
    title="The file has no new rows",
    message="{count:Its one row is|All its # rows are} in the data already, so nothing is added.",
    help="Check that it is the file that you meant.",
)
ROWS_ALIKE_BY_CHANCE = ROWS_REPEATED.variant(
    title="Some added rows equal earlier ones",
    message="{count:# row equals|# rows equal} an earlier row, but so do many of the earlier rows. "
    "{count:It is|They are} added as new.",
    help="If they are the same cases again, add a column that identifies each row, and replace by it (--replace-by).",
)
FILE_LISTED = ROWS_REPEATED.variant(
    severity="warning",
    title="The project reads this file already",
    message="{name:quoted} is part of the data already, so it is read once, as it is today.",
    help="If you saved new rows over it, the rows that it held before are gone from the data. Give each export a name "
    "of its own.",
    example={"name": "export.csv"},
)
IDS_KNOWN = warning(
    "ids-repeated",
    "Added rows have the ids of earlier rows",
    "{count:# row has|# rows have} the same {column:quoted} as an earlier row, but other values. Both are kept.",
    "If they are newer versions of those rows, replace by that column (--replace-by).",
    "A row that is there in an old and a new version counts twice, and the old version may be wrong.",
    {"count": 40, "column": "customer"},
)
KEY_REPEATS = warning(
    "key-not-unique",
    "The key does not identify one row",
    "{number:# row takes|# rows take} the place of {count:,} earlier rows, because several of those have the same "
    "{names:quoted}.",
    "If that is not what you meant, replace by columns that together identify a row.",
    "Replacing by a key leaves out every earlier row with a key that the new file has.",
    {"number": 10, "count": 120, "names": ["customer"]},
)
KEY_DOUBLED = KEY_REPEATS.variant(
    message="{count:,} of its rows share their {names:quoted} with another of its rows, as no earlier row did. "
    "All of them are kept.",
    help="If some are outdated versions, take those out of the file.",
    example={"count": 6, "names": ["customer"]},
)
FILES_LEFT_OUT = note(
    "files-left-out",
    "Rows that a later run had are left out",
    "{names:quoted} {count:was|were} added for a later run than {run:quoted}, and {count:is|are} not in the data now.",
    "To learn from those rows too, add {count:that file|those files} again.",
    "Going back to a run brings back its own data, without the files that were added after it.",
    {"names": ["february.csv"], "count": 1, "run": "Run 1"},
)
COLUMN_MATCHED = note(
    "columns-differ",
    "A column of an added file is spelt differently",
    "{spelt:quoted} is taken to be the column {column:quoted}.",
    "If it is another column, give it a name that differs more.",
    "Added rows are matched to the data by their columns' names, in any order, case or punctuation.",
    {"spelt": "Unit_Price", "column": "unit price"},
)
COLUMNS_EXTRA = COLUMN_MATCHED.variant(
    title="An added file has further columns",
    message="{names:quoted} {count:is|are} left out, since the earlier rows lack {count:it|them}.",
    help="To learn from a new column, choose a file that has it for every row as the project's data.",
    example={"names": ["notes"], "count": 1},
)
COLUMNS_ABSENT = COLUMN_MATCHED.variant(
    severity="warning",
    title="An added file lacks columns",
    message="{names:quoted} {number:is|are} missing, and so blank in {count:# added row|# added rows}.",
    help="If the file has such a column under another name, say which (--append-column). If it is gone for good, "
    "ignore it.",
    example={"names": ["region"], "number": 1, "count": 300},
)
FILE_UNFIT = error(
    "append-unfit",
    "The file does not fit the data",
    "It lacks {count:# column|# columns} of the project's data: {names:quoted}.",
    "Check that it is the right file and sheet. To bring in further columns, join it instead.",
    "Added rows need the label and at least half of the columns. With a key, they need the key and one more column.",
    {"names": ["price", "region"], "count": 2},
)
LABEL_ABSENT = FILE_UNFIT.variant(
    message="It has no column {column:quoted}, so its rows have no answers to learn from.",
    help="If it has another name there, say which (--append-column). Or score the file, to get predictions for it.",
    example={"column": "churn"},
)
LABELS_DIFFER = error(
    "runs-not-comparable",
    "These runs cannot be compared",
    "{first:quoted} and {second:quoted} do not predict the same thing, so neither can be called better.",
    "Compare runs that have the same label, with the same meaning.",
    "Two models are compared by their predictions for the same rows, which neither of them trained on.",
    {"first": "Run 1", "second": "Run 2"},
)
TWO_RUNS_NEEDED = LABELS_DIFFER.variant(
    message="A comparison takes two different runs.", help="Name two, or train again to get a second.", example={}
)
NO_FAIR_ROWS = LABELS_DIFFER.variant(
    message="The project has no rows that are fair to both {first:quoted} and {second:quoted}: {why}.",
    help="Compare them on a file of labelled rows that neither has trained on (--data).",
    example={"first": "Run 1", "second": "Run 2", "why": "they were validated in different ways"},
)
NO_NEW_ROWS = LABELS_DIFFER.variant(
    message="The file has no labelled row that is new to both {first:quoted} and {second:quoted}.",
    help="Choose a file with the label, whose rows neither run has trained on.",
)
TABLES_WITHOUT_FILE = LABELS_DIFFER.variant(
    message="Fresh related tables go with a file of labelled rows, and none was given.",
    help="Name that file (--data), or leave the tables out.",
    example={},
)
NOT_FOR_SCENARIO = LABELS_DIFFER.variant(
    message="Runs of this scenario are judged only by their own validation.",
    help="Look at their scores in the list of runs.",
    example={},
)
SEEN_ROWS_UNKNOWN = warning(
    "training-rows-unknown",
    "A run's training rows cannot be recognised",
    "{run:quoted} was trained by an earlier version, and its data is gone or has changed. Any of these rows that it "
    "trained on will flatter it.",
    "Make sure that the file holds only rows that came later.",
    "Runs keep a fingerprint of each training row. For those that have none, the rows are taken from the data itself.",
    {"run": "Run 1"},
)
