"""Declares the diagnostics about a label that is given away indirectly: inside a text, or by two columns together."""

from modelbuilder.diagnostics.catalogue import checks

TAGS_LEFT_OUT = checks.LEAK_LEFT_OUT.variant(
    title="Part of a text gives the answer away",
    message="Tags in {column:quoted}, such as {examples:quoted}, give {label:quoted} away. The model reads the text "
    "without them, in new rows too.",
    help="If they will truly be there at the time of predicting, use them anyway (--keep-tags).",
    example={"column": "message", "label": "topic", "examples": ["[billing]"]},
)
TAGS_KEPT = TAGS_LEFT_OUT.variant(
    message="Words in {column:quoted}, such as {examples:quoted}, give {label:quoted} away. They are in use, as you "
    "chose.",
    help="If they are not there at the time of predicting, leave them out (--drop-tags), or the score will be too good "
    "to be true.",
)
WORDS_MAY_LEAK = TAGS_KEPT.variant(
    title="Were these words added after the answer was known?",
    message="Words in {column:quoted}, such as {examples:quoted}, are enough to tell {label:quoted}. An honest word "
    "can be that good, so they are still in use.",
)
PAIR_MAY_LEAK = checks.LEAK_LEFT_OUT.variant(
    title="Is this column known before the answer?",
    message="{column:quoted} and {partner:quoted} give {label:quoted} away together: {how} is all it takes. Either may "
    "have been worked out from it. Both are still in use.",
    help="If {column:quoted} is not known at the time of predicting, leave it out (--ignore), or the score will be too "
    "good to be true. If both are, keep both (--keep).",
    example={"column": "rate", "partner": "weight", "label": "price", "how": "their product"},
)
PAIR_KEPT = PAIR_MAY_LEAK.variant(
    severity="note",
    title="Two columns give the answer",
    message="{column:quoted} and {partner:quoted} give {label:quoted} together: {how} is all it takes. Both are in "
    "use, as you chose.",
    help="Nothing needs doing, if both are known at the time of predicting.",
)
