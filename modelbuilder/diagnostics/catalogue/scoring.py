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
