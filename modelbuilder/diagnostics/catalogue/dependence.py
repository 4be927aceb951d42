"""Rows that depend on each other, so that a random split would promise too much."""

from modelbuilder.diagnostics.entry import warning

_SCORES = "A quick model gets 93% right for {}, but 61% right for {}."
GROUPED = warning(
    "rows-grouped",
    "The rows come in groups",
    "The rows fall into {groups:,} groups by {column:quoted}, and each group's rows are alike. {scores}",
    "Validation keeps each group together, so the score holds for new ones. If you will predict for the same ones, "
    "say so.",
    "Rows of one customer, patient or device are alike. A model can score well by recognising them, and then fail on "
    "new ones. The column that names them is no input, unless you keep it or will predict for the same ones.",
    {"groups": 40, "column": "patient", "scores": _SCORES.format("the same patients", "new patients")},
)
TWIN_ROWS = warning(
    "rows-near-duplicate",
    "Many rows have near twins",
    "The rows seem to describe only {groups:,} different cases, with small changes. {scores}",
    "Validation keeps twins together, so the score holds for new cases. If new rows will be twins of these, say so.",
    "Rows that agree in most columns are often one person, thing or message, recorded several times. A model that is "
    "tested on a twin of a row that it learnt from is tested on its memory.",
    {"groups": 250, "scores": _SCORES.format("the same cases", "new cases")},
)
TWIN_TEXTS = TWIN_ROWS.variant(
    title="Many texts have near twins",
    message="{column:quoted} holds only about {groups:,} different texts, with small changes. {scores}",
    example={"groups": 600, "column": "message", "scores": _SCORES.format("near copies of these texts", "new texts")},
)
DRIFTING = warning(
    "rows-ordered",
    "The label changes over time",
    "Rows that are close in {column:quoted} are more alike than the other columns explain. {scores}",
    "Validation tests on later rows than it trains on, so the score holds for the near future. If you will only fill "
    "gaps in the past, say so.",
    "Rows close in time are alike, so filling gaps in the past is easier than predicting the future.",
    {"column": "date", "scores": _SCORES.format("days in between", "later days")},
)
ORDERED = DRIFTING.variant(
    title="The rows seem to be in order of time",
    message="Neighbouring rows are more alike than their columns explain. {scores}",
    example={"scores": _SCORES.format("rows in between", "later rows")},
)
# The user has named a split that allows only for the other kind of dependence.
SUBJECTS_UNHEEDED = GROUPED.variant(
    severity="note",
    message="Many rows come from the same subjects. {scores}",
    help="Validation by time tests on subjects that it learnt from, so the score holds only for those.",
    example={"scores": GROUPED.example["scores"]},
)
DRIFT_UNHEEDED = DRIFTING.variant(
    severity="note",
    message="Rows that are close in time are more alike than their columns explain. {scores}",
    help="The validation that you chose does not test on later rows, so the score holds only for those in between.",
    example={"scores": DRIFTING.example["scores"]},
)
