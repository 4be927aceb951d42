"""Declares the diagnostics about scoring a model on test rows, or on a file that has the label."""

from modelbuilder.diagnostics.entry import warning

LABELS_UNKNOWN = warning(
    "label-unknown",
    "Some labels are new to the model",
    "{count:# row has|# rows have} a value in {column:quoted} that the model cannot predict, such as {value:quoted}. "
    "The score counts {count:it|them} as wrong.",
    "If it is another spelling of a known class, correct it. Otherwise train again with examples of the new classes.",
    "A model only ever predicts the classes that it was trained on, so its predictions for these rows are wrong.",
    {"count": 3, "column": "topic", "value": "legal"},
)
LABELS_UNSCORED = LABELS_UNKNOWN.variant(
    message="{count:# row has|# rows have} a value in {column:quoted} that the model cannot predict, such as "
    "{value:quoted}."
)
SOME_LABELS_UNKNOWN = LABELS_UNKNOWN.variant(
    message="{count:# row has|# rows have} a label in {column:quoted} that the model cannot give, such as "
    "{value:quoted}. The score counts such labels as missed.",
    help="If it is a known label with another spelling or mark, correct it. Otherwise train again with examples of it.",
)
ROWS_SEEN = warning(
    "rows-seen-in-training",
    "The model has seen some of these rows",
    "{count:,} of the {total:,} labelled rows {count:is|are} also in the training data, and {count:is|are} left out of "
    "the score.",
    "Judge a model on rows that it did not learn from.",
    "A model does better on the rows that it learnt from than it will on new ones. A row counts as seen when its "
    "inputs and any label equal those of a training row, unless coarse columns make that many alike by chance.",
    {"count": 40, "total": 200},
)
ROWS_SEEN_ONLY = ROWS_SEEN.variant(
    severity="note",
    title="The model has seen these rows",
    message="Every labelled row is also in the training data, so there is no score for them.",
    example={},
)
INPUTS_SEEN = ROWS_SEEN.variant(
    severity="note",
    title="The model has seen rows with these inputs",
    message="{count:# row has|# rows have} the very inputs of a training row, so {count:its|their} "
    "{count:prediction|predictions} may be closer to the truth than those for new rows will be.",
    example={"count": 40},
)
