"""Problems met while a model is put to work."""

from modelbuilder.diagnostics.entry import Entry

DATA_DRIFTED = Entry(
    "data-drifted",
    "warning",
    "This data is unlike the training data",
    "{count:# column looks|# columns look} different from what the model learned on: {details}.",
    "Every row was scored, but the model may do worse here than its score suggests. Check the units and spellings, or "
    "train again on data like this.",
    "A model's score holds for data like its training data. Each input of a scored file is compared with its "
    "training column: the spread of its values, its blanks, and categories or words that are new.",
    {"count": 1, "details": '"area" (62% of its values are outside the training range)'},
)
LABELS_UNKNOWN = Entry(
    "label-unknown",
    "note",
    "Some labels are new to the model",
    "{count:# row has|# rows have} a value in {column:quoted} that the model cannot predict, such as {value:quoted}. "
    "The score leaves {count:it|them} out.",
    "Train again with examples of the new classes.",
    "A model only ever predicts the classes that it was trained on, so its predictions for these rows are wrong.",
    {"count": 3, "column": "topic", "value": "legal"},
)
OUTPUT_IS_INPUT = Entry(
    "output-unsuitable",
    "error",
    "Choose another output file",
    '"{path}" is being read by this task, so it cannot also take the result. It was left as it is.',
    "Choose another name.",
    "Tables are written as CSV, Excel or Parquet, by the ending of the name. The project and the data are never "
    "replaced by a result, even with --force.",
    {"path": "sales.csv"},
)
OUTPUT_FORMAT_UNKNOWN = OUTPUT_IS_INPUT.variant(
    message='"{path}" names a format that Model Builder does not write.',
    help="End the name in .csv, .xlsx or .parquet.",
    example={"path": "out.json"},
)
OUTPUT_TOO_WIDE = OUTPUT_IS_INPUT.variant(
    message="The result has {count:,} columns, and an Excel sheet holds {limit:,}.",
    help="Save it as .csv or .parquet.",
    example={"count": 20_000, "limit": 16_384},
)
EXCEL_ROWS = Entry(
    "excel-limit",
    "warning",
    "The result is large for Excel",
    "An Excel sheet holds {limit:,} rows, so the result continues over {count} sheets.",
    "Save it as .csv or .parquet to have it in one piece.",
    "Excel limits the rows of a sheet and the characters of a cell. Predictions always use the whole text.",
    {"limit": 1_048_576, "count": 2},
)
EXCEL_CELLS = EXCEL_ROWS.variant(
    message="{count:# cell was|# cells were} cut to the {limit:,} characters that Excel allows.",
    example={"count": 2, "limit": 32_767},
)
