"""Declares the diagnostics about rows that a trained model is asked to predict."""

from modelbuilder.diagnostics.catalogue import reading, values
from modelbuilder.diagnostics.entry import warning

DATA_DRIFTED = warning(
    "data-drifted",
    "This data is unlike the training data",
    "{count:# column looks|# columns look} different from what the model learned on: {details}.",
    "The model may do worse here than its score suggests. Check the units and spellings, or "
    "train again on data like this.",
    "A model's score holds for data like its training data. Each input of a scored file is compared with its "
    "training column: the spread of its values, its blanks, and categories or words that are new.",
    {"count": 1, "details": '"area" (62% of its values are outside the training range)'},
)
ROWS_SLIPPED = reading.ROWS_SHORT.variant(
    title="Some rows got no prediction",
    message="{count:# row has|# rows have} too many cells or too few, which puts values under the wrong names. "
    "{count:It|They} got no prediction, and kept all {count:its|their} cells.",
    help="Mend these rows and score them again. A delimiter or a line break inside a cell needs quotes round that "
    "cell, and every column needs a name.",
    example={"count": 2},
)
COLUMNS_BY_PLACE = reading.HEADER_ABSENT.variant(
    title="The columns were matched by their places",
    message="This data has no column names, so its columns were taken to be in the training file's order: "
    "{names:quoted}.",
    help="If they are in another order, add a first row with their names.",
    example={"names": ["city", "area", "sold"]},
)
NUMBER_IN_DOUBT = values.NUMBER_AMBIGUOUS.variant(
    title="Some numbers can be read in two ways",
    message="{count:# row|# rows} got no prediction: in {column:quoted}, the mark in {example:quoted} could be for "
    "decimals or for thousands, and neither this data nor the training data settles which.",
    help="Choose the decimal mark (--decimal), and score them again.",
    example={"count": 2, "column": "price", "example": "1.250"},
)
DATE_IN_DOUBT = values.DATE_AMBIGUOUS.variant(
    title="Some dates can be read in two ways",
    message="{count:# row|# rows} got no prediction: in {column:quoted}, {example:quoted} could have the day or the "
    "month first, and neither this data nor the training data settles which.",
    help="Choose the order of day and month (--date-order), and score them again.",
    example={"count": 2, "column": "sold", "example": "03/04/2025"},
)
