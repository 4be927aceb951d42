"""Declares the diagnostics about deciding by money."""

from modelbuilder.diagnostics.entry import error, note

TERMS_MISSING = error(
    "costs-invalid",
    "The costs are not complete",
    "Deciding by money needs the {missing}.",
    "Give what acting on a row costs, and what it gains if the row is of the class of interest (--cost, --gain).",
    "A row is acted on if its chance of being of the class of interest, times the gain and the success rate, covers "
    "the cost. The gain is a sum, or one of the model's inputs that holds numbers.",
    {"missing": "gain"},
)
CLASS_MISSING = TERMS_MISSING.variant(
    title="Which class is the gain for?",
    message="{column:quoted} has more than two classes, and none is the class of interest.",
    help="Choose the class whose rows are worth acting on (--positive).",
    example={"column": "outcome"},
)
NEVER_PAYS = TERMS_MISSING.variant(
    title="Acting can never pay",
    message="Acting costs {cost}, and brings {gain} on average even for a row that is sure to be of the class.",
    help="Check the cost, the gain and the success rate. The gain is the whole of it, before the cost is taken off.",
    example={"cost": "10", "gain": "8"},
)
GAIN_NOT_AN_INPUT = TERMS_MISSING.variant(
    title="The gain is no sum and no input",
    message="{name:quoted} is neither a plain number nor one of the model's inputs that hold numbers: {names:quoted}.",
    help="Give a sum such as 1500.50, or such a column. To use another column, train with it as an input (--keep).",
    example={"name": "value", "names": ["tenure", "charges"]},
)
GAIN_WITHOUT_NUMBERS = GAIN_NOT_AN_INPUT.variant(
    message="{name:quoted} is not a plain number, and none of the model's inputs holds numbers.",
    example={"name": "value"},
)
OVER_CAPACITY = note(
    "capacity-differs",
    "More rows are marked than can be handled",
    "{marked:# row is|# rows are} predicted as {name:quoted}, and you can handle {capacity:,}.",
    "Act on those with the highest expected_profit (predict --top {capacity}).",
    "Each row is decided on by itself, so that it gets the same answer in a file, in the form and in an export. The "
    "capacity therefore holds as a share, such as 300 of 5,000 rows, and a file may have more or fewer marked.",
    {"marked": 420, "name": "yes", "capacity": 300},
)
UNDER_CAPACITY = OVER_CAPACITY.variant(
    title="More rows could be handled",
    message="{marked:# row is|# rows are} predicted as {name:quoted}, as the limit is {capacity:,} of {out_of:,} rows. "
    "Acting would pay for {paying:,} in this file.",
    help="To use the whole capacity here, set the rows to choose from to {total:,} (choose --out-of {total}), or take "
    "those with the highest expected_profit (predict --top {wanted}).",
    example={"marked": 75, "name": "yes", "capacity": 300, "out_of": 5000, "paying": 610, "total": 1250, "wanted": 300},
)
