"""The diagnostics of sentence similarity."""

from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.diagnostics.catalogue.text import TEXTS_CUT
from modelbuilder.diagnostics.entry import error, note, warning

_GIVE_EXAMPLES = (
    "To match lists or find duplicates, first make a file of 30 or more examples: two columns, with two texts that "
    "match in each row. Train on that, and then give your lists to Find matches (the match command)."
)
TEXTS_NOT_FOUND = error(
    "pairs-not-found",
    "Two columns of text are needed",
    "A pair has two texts, but {count:# column of text was|# columns of text were} named or found.",
    f"If the data has pairs, name their two columns (--text, twice). {_GIVE_EXAMPLES}",
    "Similarity is learnt from a table with a row for each pair: two columns of text, and how alike they are.",
    {"count": 1},
)
TEXTS_UNRELATED = TEXTS_NOT_FOUND.variant(
    title="These do not look like matching pairs",
    message="There is no label, and {first:quoted} is no more like {second:quoted} in its own row than in any other.",
    help=f"{_GIVE_EXAMPLES} If each row is a match, such as a translation, name both columns (--text, twice).",
    example={"first": "name", "second": "address"},
)
TEXTS_SEEM_UNRELATED = TEXTS_UNRELATED.variant(
    severity="warning", help=f"Carry on only if each row is a match, such as a translation. {_GIVE_EXAMPLES}"
)
COLUMNS_SUGGESTED = note(
    "pairs-suggested",
    "The columns were chosen for you",
    "{first:quoted} is compared with {second:quoted}, by {label}.",
    "Name others if that is wrong (--text, twice, and --label).",
    "Where they are not named, the two texts and the label are found by their names and by the words that they share.",
    {"first": "question", "second": "other question", "label": '"same"'},
)
LABEL_UNCLEAR = checks.LABEL_NOT_CHOSEN.variant(
    message="It is not plain whether {names:quoted} says how alike the texts are.",
    help="Name the label (--label). If every pair is a match, leave those columns out (--ignore). " + _GIVE_EXAMPLES,
    example={"names": ["verdict"]},
)
LABEL_UNSUITED = checks.LABEL_NOT_NUMERIC.variant(
    title="The label is neither a score nor a yes or no",
    message="{column:quoted} has more than two answers that are not numbers: {examples:quoted}.",
    help="Clear the unsure answers, or write grades as numbers, such as 0, 1 and 2. If the answers have no order, sort "
    "the texts into categories instead.",
    example={"column": "verdict", "examples": ["low", "medium", "high"]},
)
LABELS_OFF_SCALE = warning(
    "label-off-scale",
    "Some labels are not on the scale",
    "{count:# row has|# rows have} a value such as {examples:quoted} in {column:quoted}, and {count:was|were} left "
    "out. The scale is {scale}.",
    "Correct them to use them.",
    "A label of a pair is a number on one scale, or one of two answers. A few others are taken for slips.",
    {"count": 2, "column": "same", "examples": ["maybe"], "scale": '"yes" for a match, and "no" for none'},
)
SCALE_TURNED = note(
    "scale-turned",
    "The label measures difference",
    "Texts that share more words have lower values in {column:quoted}, so the scale is taken to be {scale}.",
    "Nothing needs doing. Predictions are on the same scale, and the best matches still come first.",
    "A label may be a distance, or say whether two texts differ. Which end means alike is told from the pairs.",
    {"column": "distance", "scale": "from 4 for the least alike to 0 for the most alike"},
)
PAIRS_CONFLICT = checks.LABELS_CONFLICT.variant(
    title="The same pair has different labels",
    message="{count:# row has|# rows have} the same two texts as another, in either order, and a very different label.",
    help="Correct those that are wrong. The model gives one answer for a pair, whichever text comes first.",
    example={"count": 2},
)
NON_MATCHES_MADE = warning(
    "non-matches-made",
    "The data has only matches",
    "{count:,} pairs that do not match were made, by pairing texts of different rows that are often much alike.",
    "The score and the probabilities are for that mix. Add real pairs that do not match, if you have any.",
    "A model must see both answers. Texts that a chain of matches connects are never paired as a non-match, but two "
    "rows about the same thing that the data does not connect may be.",
    {"count": 900},
)
ALL_TAKEN_AS_MATCHES = NON_MATCHES_MADE.variant(
    title="Every pair is taken to be a match",
    message="There is no label, so every pair is taken to be a match, and {count:,} pairs that do not match were made.",
    help="If some of your pairs do not match, the model will be wrong: add a column with yes or no for 30 or more of "
    "them. Otherwise the score and the probabilities are for the mix that was made.",
)
ANSWER_RARE = checks.CLASS_RARE.variant(
    title="Very few pairs have one of the answers",
    message="Only {count:# pair has|# pairs have} {answer:quoted} in {column:quoted}, so the model and its score will "
    "be rough.",
    help="Add more such pairs. The most useful are those that are hard to call.",
    example={"count": 3, "answer": "yes", "column": "same"},
)
TOO_FEW_MATCHES = NON_MATCHES_MADE.variant(
    severity="error",
    message="Every pair is a match, and there are fewer than {fewest} separate sets of texts to make non-matches from.",
    help="Add pairs that do not match, or more pairs about other things.",
    example={"fewest": 6},
)
TEXTS_LINKED = note(
    "texts-linked",
    "Most pairs share texts",
    "Texts that recur link {share:.0%} of the pairs into one group. So that the score holds for new texts, the models "
    "that are scored do not train on any pair that shares a text with a held-out one.",
    "Nothing needs doing. The model that you get also trains on those pairs.",
    "A model that has seen a text in one pair does better on it in another than it would on a new text.",
    {"share": 0.9},
)
TEXTS_INSEPARABLE = TEXTS_LINKED.variant(
    severity="warning",
    message="Texts that recur link {share:.0%} of the pairs so tightly that no split keeps each text on one side.",
    help="The score is for new pairs of these texts, and may be lower on new texts. Add pairs of other texts.",
)
TEXT_BLANK = warning(
    "text-blank",
    "Some rows lack a text",
    "{count:# row has|# rows have} no text in {column:quoted}, and so no prediction.",
    "Fill in the texts, and predict again.",
    "A blank is not like or unlike anything. Its row keeps its place in the output.",
    {"count": 2, "column": "question"},
)
NOTHING_TO_MATCH = TEXT_BLANK.variant(
    message="{count:# row has|# rows have} no text in {column:quoted}, and so no match.",
    help="Fill in the texts, or choose another column.",
)
COLUMN_UNCLEAR = error(
    "match-column-unclear",
    "Which column holds the texts?",
    "It is not plain which of {names:quoted} is to be compared.",
    "Name it (--{option}).",
    "A table to match may have any columns. Its texts are taken from one that is named as in training, or else from "
    "the one with by far the most text.",
    {"names": ["name", "address"], "option": "column"},
)
PAIR_TEXTS_CUT = TEXTS_CUT.variant(
    message="About {share:.0%} of the texts are longer than the {tokens} word pieces that the encoder reads.",
    help="Put what matters first. Words and numbers are still compared over the first 10,000 characters.",
    example={"share": 0.2, "tokens": 256},
)
