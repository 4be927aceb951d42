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
INPUT_UNSEEN = warning(
    "input-unfamiliar",
    "Some values are new to the model",
    "{count:# row has|# rows have} a value in {column:quoted} that training never saw, such as {example:quoted}.",
    "Trust {count:this prediction|these predictions} less. Correct any other spelling of a known value, or train again "
    "with rows that have the new ones.",
    "A model's score holds for inputs like those of training. Rows with others still get a prediction, and a predicted "
    "number gets a wider range, by as much as the column matters. Where new values or words were the rule in "
    "training, they are reported only if there are clearly more of them than that.",
    {"count": 2, "column": "city", "example": "Oslo"},
)
INPUT_FAR = INPUT_UNSEEN.variant(
    title="Some values are far outside the training range",
    message="{count:# row has|# rows have} a value in {column:quoted} far beyond any in training, such as "
    "{example:quoted}.",
    help="Trust {count:this prediction|these predictions} less. Check for a typing mistake or another unit, or train "
    "again with rows like {count:it|them}.",
    example={"count": 1, "column": "area", "example": "12500"},
)
INPUT_BLANK = INPUT_UNSEEN.variant(
    title="Some cells are blank, as none were in training",
    message="{column:quoted} is blank in {count:# row|# rows}, and never was in training.",
    help="Trust {count:this prediction|these predictions} less. Fill in the {count:cell|cells}, or train again "
    "without the column.",
    example={"count": 3, "column": "area"},
)
INPUT_WORDS_UNKNOWN = INPUT_UNSEEN.variant(
    title="Some texts have hardly a known word",
    message="{count:# row has|# rows have} a text in {column:quoted} with hardly a word that is common in training, "
    "such as {example:quoted}.",
    help="Trust {count:this prediction|these predictions} less. Check the language and the column, or train again "
    "with texts like {count:it|them}.",
    example={"count": 1, "column": "message", "example": "Hvor er pakken min?"},
)
INPUTS_UNFAMILIAR = INPUT_UNSEEN.variant(
    title="Many columns are unlike those of training",
    message="{columns:,} columns have {cause}: {names:quoted}.",
    help="Trust these rows' predictions less. Check that the rows are complete, and of the same kind and units as "
    "the training data.",
    example={"columns": 6, "cause": "blanks, where training had none", "names": [*"abcdef"]},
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
