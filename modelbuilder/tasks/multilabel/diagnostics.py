"""Declares the diagnostics about rows that have several labels."""

from modelbuilder.diagnostics.catalogue import checks, values
from modelbuilder.diagnostics.entry import error, note, warning

LABELS_BLANK = warning(
    "labels-blank",
    "Does a blank mean that no label applies?",
    "{count:# row has|# rows have} blank labels. {count:It was|They were} taken as not labelled yet, and left out.",
    "If a blank means that no label applies, say so (--blank-labels none), and the model learns that too.",
    "A row that nobody has labelled would teach that its labels do not apply. An empty list, or a no in every "
    "label's column, always means that none applies.",
    {"count": 12, "column": "topics"},
)
NOT_YES_OR_NO = error(
    "label-not-yes-or-no",
    "A label's column is not yes or no",
    "{column:quoted} has values such as {examples:quoted}, so it does not say whether one label applies.",
    "Choose only columns of yes and no, or one column that lists the labels. A formula can turn a score into a yes.",
    "Where several columns hold the labels, either each is one label and has 1 or 0, yes or no, or a tick, or all of "
    "them hold the names of labels.",
    {"column": "anger", "examples": ["0.4", "0.75"]},
)
SOME_NOT_YES_OR_NO = NOT_YES_OR_NO.variant(
    severity="warning",
    title="Some cells are not yes or no",
    message="{count:# row has|# rows have} values such as {examples:quoted} in {column:quoted}, and {count:was|were} "
    "left out.",
    help="Correct them to use them for training.",
    example={"count": 2, "column": "billing", "examples": ["maybe"]},
)
TWO_TICKS_IN_A_CELL = NOT_YES_OR_NO.variant(
    title="A cell has two yes/no answers",
    message="The cells of {column:quoted} are pairs such as [0, 1], which could also name the labels 0 and 1.",
    help="Give each of the two labels a column of its own, and choose both columns.",
    example={"column": "labels"},
)
LABELS_HOLD_MARK = note(
    "labels-hold-mark",
    "Some labels were kept whole",
    "In {column:quoted}, {mark:quoted} stands between labels, but also within {names:quoted}.",
    "If these are several labels, split them too (--as-written), or name another mark (--label-mark).",
    "Forms join the ticked options with commas, even if an option has one. Parts that only ever come together are "
    "taken as one label.",
    {"column": "hobbies", "mark": ",", "names": ["Arts, crafts"]},
)
LABELS_MERGED = values.VALUES_MERGED.variant(
    title="Some labels were merged",
    message="In {column:quoted}, {number:# label differs|# labels differ} from another only in hyphens or spaces, and "
    "{number:was|were} merged: {name:quoted} into {into:quoted}.",
    example={"column": "topics", "number": 1, "name": "late-parcel", "into": "late parcel"},
)
LABELS_ALIKE = warning(
    "labels-alike",
    "A label may be misspelt",
    "In {column:quoted}, {name:quoted} is spelt almost like the far commoner {usual:quoted}. They count as two labels.",
    "If they are one, correct the data, or merge them (--rename-class OLD=NEW).",
    "A label that is spelt in two ways is learnt twice, from fewer rows each time.",
    {"column": "topics", "name": "biling", "usual": "billing"},
)
LABELS_RARE = warning(
    "labels-rare",
    "Some labels are too rare to learn",
    "{number:# label has|# labels have} fewer than {fewest} rows: {names:quoted}. The model will not give "
    "{number:it|them}, and scores count {number:it|them} as missed. The rows keep their other labels.",
    "Add examples, or merge such a label into another (--rename-class OLD=NEW).",
    "A label needs some rows to be learnt from, and others to be tested on. Rare combinations of labels do no harm.",
    {"number": 1, "fewest": 3, "names": ["legal"], "count": 2, "column": "topics"},
)
TOO_MANY_LABELS = LABELS_RARE.variant(
    title="Only the commonest labels are learnt",
    message="A model learns at most {most:,} labels. It will not give the {number:,} rarest, such as {names:quoted}, "
    "and scores count them as missed. The rows keep their other labels.",
    help="Merge labels (--rename-class OLD=NEW), or check the mark between them (--label-mark).",
    example={"number": 240, "most": 1000, "names": ["legal"], "count": 800, "column": "topics"},
)
TOO_FEW_LABELS = LABELS_RARE.variant(
    severity="error",
    title="Too few labels to learn",
    message="Two labels need at least {fewest} rows each, and {column:quoted} has {number:# label|# labels} in all: "
    "{names:quoted}.",
    help="Add rows, name the mark between the labels (--label-mark), or choose another column. For one yes or no, "
    "predict a category.",
    example={"number": 1, "fewest": 3, "names": ["urgent"], "column": "topics"},
)
ONE_LABEL_EACH = note(
    "one-label-each",
    "No row has several labels",
    "Every row has at most one label in {column:quoted}.",
    "If some have more, name the mark between them (--label-mark). If not, predicting a category suits this better.",
    "A model of categories knows that exactly one applies, which makes it a little more accurate on such data.",
    {"column": "topic"},
)
TEXTS_RATED_AGAIN = note(
    "texts-labelled-again",
    "Some texts were labelled more than once",
    "{texts:# text comes|# texts come} in several rows with different labels, as when several people label them. "
    "Each stays on one side of every split.",
    "Nothing needs doing. The model learns from every opinion, and no model can agree with them all.",
    "A model that is tested on a text that it has learnt from is tested on its memory.",
    {"texts": 40, "count": 120},
)
ROW_FOR_EACH_LABEL = TEXTS_RATED_AGAIN.variant(
    severity="warning",
    title="Does a text have a row for each label?",
    message="Every row has one label, and {texts:# text comes|# texts come} in several rows with different ones. Each "
    "row teaches that the other labels do not apply.",
    help="If all of a text's labels apply, list them in one row. If they are several people's opinions, nothing needs "
    "doing.",
)
RATER_LEFT_OUT = TEXTS_RATED_AGAIN.variant(
    title="Who labelled a row was left out",
    message="{column:quoted} seems to say who labelled each row. New rows will not have that, so it was left out.",
    help="If it will be known at the time of predicting, use it anyway (--keep).",
    example={"column": "rater_id"},
)
LEAK_LEFT_OUT = checks.LEAK_LEFT_OUT.variant(
    message="{column:quoted} was left out, because it gives {label:quoted} away: {how}.",
)
LEAK_IN_USE = checks.LEAK_KEPT.variant(message="{column:quoted} is in use, but it gives {label:quoted} away: {how}.")
