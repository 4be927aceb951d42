"""Declares the diagnostics about the label, the columns and the rows of the training data."""

from modelbuilder.diagnostics.entry import error, note, warning

LABEL_NOT_CHOSEN = error(
    "label-not-chosen",
    "What should be predicted?",
    "No column has been chosen as the label.",
    "Choose the column that the model should predict (--label).",
    "A model learns to predict one column, the label, from the others.",
)
LABEL_MISSING = warning(
    "label-missing",
    "Some rows have no label",
    "{count:# row has|# rows have} no value in {column:quoted} and {count:was|were} left out.",
    "Fill them in to use them for training.",
    "A row teaches nothing without its answer. Blanks, spreadsheet errors and words such as N/A count as no value.",
    {"count": 2, "column": "topic"},
)
LABEL_EMPTY = LABEL_MISSING.variant(
    severity="error",
    title="The label is empty",
    message="No usable row has a value in {column:quoted}.",
    help="Fill it in, or choose another label.",
)
LABEL_NOT_NUMERIC = error(
    "label-not-numeric",
    "The label is not a number",
    "{column:quoted} cannot be predicted as a number: {count:# row has|# rows have} values such as {examples:quoted}.",
    "Predict it as a category, or choose another label.",
    "Regression needs a number in the label. Rows without one are left out, unless they are the most.",
    {"column": "city", "count": 120, "examples": ["Köln", "Orléans"]},
)
LABEL_PARTLY_NUMERIC = LABEL_NOT_NUMERIC.variant(
    severity="warning",
    title="Some labels are not numbers",
    message="{count:# row has|# rows have} no number in {column:quoted}, but values such as {examples:quoted}, and "
    "{count:was|were} left out.",
    help="Correct them to use them for training.",
    example={"column": "price", "count": 2, "examples": ["on request"]},
)
LABEL_INFINITE = warning(
    "label-infinite",
    "Some labels are infinite",
    "{count:# row has|# rows have} an infinite or immense value in {column:quoted} and {count:was|were} left out.",
    "Correct them to use them for training. They often come from dividing by zero.",
    "No prediction can come near infinity, so one such label would drown out every other row.",
    {"count": 1, "column": "price"},
)
LABEL_CONSTANT = error(
    "label-constant",
    "The label never changes",
    "Every usable row has {value:quoted} in {column:quoted}, so there is nothing to learn.",
    "Add rows with other values, or choose another label.",
    "A model learns what makes the label differ from row to row, which takes at least two values.",
    {"column": "topic", "value": "billing"},
)
LABEL_ALL_DIFFERENT = error(
    "label-all-different",
    "No class comes twice",
    "Every row has a different value in {column:quoted}, so there are no classes to learn.",
    "Choose another label, or predict it as a number.",
    "A class is learnt from some of its rows and tested on others. Ids, names and free text cannot be labels.",
    {"column": "order"},
)
LABEL_HOLDS_SEVERAL = warning(
    "label-holds-several",
    "Rows seem to have several labels",
    "{column:quoted} has cells such as {example:quoted}. Each such combination is learnt as a class of its own.",
    "To learn each label by itself, choose the scenario for several labels (--scenario multi-label).",
    "A model of categories gives one class to a row. It cannot give a combination that it has not seen, and learns "
    "nothing about a label from the rows that have it in other company.",
    {"column": "topics", "example": "billing|login"},
)
TOO_FEW_ROWS = error(
    "too-few-rows",
    "Too few rows",
    "Only {count:# row|# rows} can be used, and training needs at least {fewest}.",
    "Add more examples. A hundred or more is a good start.",
    "A model learns from some rows and is scored on others. With very few, neither can be trusted.",
    {"count": 3, "fewest": 5},
)
FEW_ROWS = TOO_FEW_ROWS.variant(
    severity="warning",
    title="Very few rows",
    message="Only {count:# row|# rows} can be used, so the model and its score will be rough.",
    example={"count": 12},
)
CLASS_RARE = warning(
    "class-rare",
    "Some classes are rare",
    "{number:# class|# classes} of {column:quoted} {number:has|have} fewer than {fewest} rows: {classes:quoted}. "
    "{number:It was|They were} kept, but will seldom be predicted.",
    "Add examples, correct any misspelt class, or leave these rows out.",
    "A class with very few rows can be neither learnt nor tested well. It is never dropped unless you ask.",
    {"number": 1, "column": "topic", "fewest": 5, "classes": ["legal"]},
)
CLASSES_IMBALANCED = warning(
    "class-imbalance",
    "One class outweighs the rest",
    "{share:.1%} of the rows have {commonest:quoted} in {column:quoted}, so always guessing it already looks accurate.",
    "Unless you name a metric, the model is judged by how well it finds the rest, with a threshold that suits them.",
    "With one very common class, accuracy says little, and a model can learn to overlook the others.",
    {"share": 0.97, "commonest": "no", "column": "fraud"},
)
NO_INPUTS = error(
    "no-inputs",
    "There is nothing to learn from",
    "No column is left from which to predict {label:quoted}.",
    "Use a column that was left out (--keep), or add one. If the data reads as a single column, check the delimiter.",
    "Every column but the label is ignored, an id, empty or constant, or is not of the kind that the scenario needs.",
    {"label": "price"},
)
NO_TEXT = NO_INPUTS.variant(
    title="There is no text",
    message="Sorting text needs a column of text, and none of the inputs is one.",
    help="Set a column's kind to text (--text), or choose another scenario.",
    example={},
)
COLUMN_IS_ID = note(
    "column-is-id",
    "An id was left out",
    "{column:quoted} has a different value in nearly every row, like an id, and was left out.",
    "If it measures something, use it anyway (--keep).",
    "An id says nothing about a new row, but lets a model memorise the old ones.",
    {"column": "order"},
)
COLUMN_CONSTANT = note(
    "column-constant",
    "A column never changes",
    "{column:quoted} is {value:quoted} in every row, and was left out.",
    "Nothing needs doing.",
    "A column with one value cannot tell rows apart.",
    {"column": "country", "value": "DE"},
)
COLUMN_EMPTY = note(
    "column-empty",
    "A column is empty",
    "{column:quoted} has no values, and was left out.",
    "If a formula should fill it, open the workbook and save it again.",
    "Every cell of the column is blank, or says that its value is missing.",
    {"column": "remarks"},
)
COLUMN_RESPELT = note(
    "column-respelt",
    "A column has a new name",
    "{saved:quoted} is now spelt {column:quoted}. What you chose for it still holds.",
    "Nothing needs doing, unless it is another column.",
    "A saved choice follows its column through other case, accents or punctuation, and a mended typo. If an ignored "
    "column is gone and others have names like it, they are left out until you say that they may be used.",
    {"saved": "Customer Email", "column": "customer_email"},
)
IGNORED_UNCLEAR = COLUMN_RESPELT.variant(
    severity="warning",
    title="An ignored column may have a new name",
    message="The ignored column {saved:quoted} is gone. {names:quoted} may be the same, and {number:was|were} left "
    "out.",
    help="If it is another column, use it (--keep).",
    example={"saved": "Email", "names": ["Email address"], "number": 1},
)
VALUES_KEPT_APART = note(
    "values-kept-apart",
    "Spellings were kept apart",
    "In {column:quoted}, {examples:quoted} differ only in case or form, but were not merged, because {why}.",
    "If they mean the same, merge them (--merge-spellings).",
    "Case can carry meaning, as in the genotypes AA, Aa and aa. Spellings are kept apart where their rows differ by "
    "more than chance explains.",
    {"column": "genotype", "examples": ["AA", "Aa", "aa"], "why": 'their rows differ in "height"'},
)
_LEAK = {
    "column": "gross",
    "label": "price",
    "how": "it holds the same in other units or codes",
    "scores": "off by 12 on average with it, and by 210 without it",
}
LEAK_LEFT_OUT = warning(
    "column-leaks-label",
    "A column gives the answer away",
    "{column:quoted} was left out, because it gives {label:quoted} away: {how}. A quick trial model was {scores}.",
    "If it will truly be known at the time of predicting, use it anyway (--keep).",
    "A column that was worked out from the label, or filled in after it was known, makes a model that scores "
    "perfectly and fails in use. It is left out, unless you keep it or the other columns do no better than guessing.",
    _LEAK,
)
LEAK_KEPT = LEAK_LEFT_OUT.variant(
    message="{column:quoted} is in use, as you chose, but it gives {label:quoted} away: {how}. A quick trial model was "
    "{scores}.",
    help="If it is not known at the time of predicting, leave it out (--ignore), or the score will be too good to be "
    "true.",
)
LEAK_NEEDED = LEAK_KEPT.variant(
    message="{column:quoted} gives {label:quoted} away: {how}. It is still in use, because the other columns do no "
    "better than guessing. A quick trial model was {scores}.",
)
MAY_LEAK = LEAK_KEPT.variant(
    title="A column may give the answer away",
    message="{column:quoted} alone is enough to tell {label:quoted}. An honest input can be that good, so it is still "
    "in use.",
)
SUM_LEAKS = LEAK_LEFT_OUT.variant(
    title="Some columns add up to the answer",
    message="Added or subtracted, {names:quoted} give {label:quoted} almost exactly. They are still in use.",
    help="If they are not known at the time of predicting, leave them out (--ignore), or the score will be too good "
    "to be true.",
    example={"names": ["net", "tax"], "label": "total"},
)
ROWS_DUPLICATED = warning(
    "rows-duplicated",
    "Some rows are there twice",
    "{count:# row is|# rows are} the same as an earlier row in every column. Copies are kept together, so no model is "
    "tested on a row that it learnt from.",
    "They still count twice in training. If they are not separate cases, keep only the first of each.",
    "A model that is tested on a copy of a row it learnt from scores better than it will on new rows. Rows that a few "
    "coarse columns make alike by chance are not copies.",
    {"count": 12},
)
ROWS_ALIKE = ROWS_DUPLICATED.variant(
    severity="note",
    title="Some rows are alike in all that the model sees",
    message="{count:# row has|# rows have} the same inputs and label as an earlier row, and {count:differs|differ} "
    "only in columns that are not used. Such rows are kept together, so no model is tested on one after learning from "
    "another.",
    help="Nothing needs doing.",
)
LABELS_CONFLICT = warning(
    "labels-conflict",
    "The same inputs have different labels",
    "{count:# row shares|# rows share} all inputs with a row that has another value in {column:quoted}.",
    "Correct any wrong labels, or add a column that tells these rows apart.",
    "No model can get all such rows right. They are labelling mistakes, or cases that the columns don't tell apart.",
    {"count": 4, "column": "topic"},
)
VALUE_OUTLIER = warning(
    "value-outlier",
    "Some values are wild",
    "{count:# value|# values} in {column:quoted}, such as {examples:quoted}, {count:lies|lie} far from the rest, which "
    "run from {low} to {high}.",
    "If they are slips or stand for missing values, correct them or leave these rows out.",
    "A lost decimal mark or a filler such as 999999 in the label pulls a model far off course, so such a row is left "
    "out, unless one of its inputs stands out too. A wild input does little harm, and its row is kept.",
    {"count": 1, "column": "area", "examples": ["999999"], "low": "30", "high": "200"},
)
LABEL_SLIPPED = VALUE_OUTLIER.variant(
    title="Some labels look like slips",
    message="{count:# row was|# rows were} left out, because {count:its value|their values} in {column:quoted}, such "
    "as {examples:quoted}, {count:looks like a slip|look like slips}. The rest run from {low} to {high}.",
    help="Correct them to use them for training. If they are right, keep them (--as-written).",
    example={"count": 1, "column": "price", "examples": ["999999"], "low": "900", "high": "5200"},
)
TEXT_EMPTY = warning(
    "text-empty",
    "Some rows have no text",
    "{count:# row has|# rows have} no text in {column:quoted}. {count:It is|They are} still in use.",
    "Fill them in or leave them out, unless new rows will be empty too.",
    "With no words to go by, a model can only guess.",
    {"count": 3, "column": "message"},
)
WEIGHT_INVALID = warning(
    "weight-invalid",
    "Some rows have no weight",
    "{count:# row has|# rows have} no number above zero in {column:quoted} and {count:was|were} left out.",
    "Give each row a weight above zero, or use no weights.",
    "A weight says how much a row counts. A row whose weight is blank, zero or negative cannot count.",
    {"count": 2, "column": "weight"},
)
ROWS_LEFT_OUT = note(
    "rows-left-out",
    "Rows were left out",
    "{count:# row with|# rows with} {why} {count:was|were} left out of training.",
    "The file itself is unchanged.",
    "A fix leaves rows out of training. It is recorded in the project, and can be undone.",
    {"count": 12, "why": "the same values as an earlier row"},
)
