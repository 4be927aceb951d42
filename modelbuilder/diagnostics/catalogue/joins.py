"""Declares the diagnostics about related tables, in training and in scoring."""

from modelbuilder.diagnostics.entry import error, note, warning

OUTCOMES = {True: "they get blanks", False: "they count as having no rows there"}  # By whether it is a lookup.
_TICKETS = {"table": "tickets", "key": ["customer"], "its_key": ["customer id"]}

JOINED = note(
    "join-made",
    "A related table was joined",
    "{matched:,} of {total:# row|# rows} found a partner in {table:quoted}, by {key:quoted} and its {its_key:quoted}. "
    "It has {how}.",
    "If that is the wrong key, name another (--join-on).",
    "A join brings in the columns of a table that has one row for each key, or summaries of one that has many. It "
    "never adds or drops a row.",
    {**_TICKETS, "matched": 1420, "total": 1500, "how": "many rows a key, which bring summaries"},
)
ROWS_CAME = JOINED.variant(
    title="Related rows were added",
    message="{table:quoted} gains {added:# row|# rows} from {name:quoted}{newer}.",
    help="If those are the wrong rows, choose another table (--join).",
    example={"table": "tickets", "added": 512, "name": "february.xlsx", "newer": ", and newer versions of 3"},
)
NO_KEY = error(
    "join-key-unknown",
    "No key was found for the join",
    "No column of {table:quoted} seems to hold the same keys as a column of the data. Its columns are {names:quoted}.",
    "Choose the key's column in each table (--join-on).",
    "Without a named key, a join looks for two columns with like names and shared values.",
    {"table": "tickets", "names": ["ticket", "opened", "minutes"]},
)
NO_MATCH = error(
    "join-no-match",
    "No row found a partner",
    "No value of {key:quoted}, such as {examples:quoted}, is among those of {its_key:quoted} in {table:quoted}, such "
    "as {its_examples:quoted}.",
    "Choose another key (--join-on), or calculate a column that is written as the other table writes it.",
    "Keys match whatever their spaces and, usually, their case and leading zeros. Blank keys never match.",
    {**_TICKETS, "examples": ["C-101"], "its_examples": ["101"]},
)
UNMATCHED = warning(
    "join-unmatched",
    "Some rows found no partner",
    "In {count:# row|# rows} ({share:.0%}), {column:quoted} holds a key that {table:quoted} lacks, such as "
    "{examples:quoted}. So {how}.",
    "Check that the table is complete and up to date, and that both write their keys alike.",
    "A row whose key is not in the related table gets blanks, and a count of 0. That is right for a customer with no "
    "tickets, and wrong if the table is old or incomplete. `predict --join` takes a fresh one.",
    {"table": "shops", "column": "shop", "count": 20, "share": 0.25, "examples": ["S061"], "how": "they get blanks"},
)
NEW_UNMATCHED = UNMATCHED.variant(
    message=UNMATCHED.message + " In training that was so for {usual:.0%}.",
    help="If the table is out of date, these predictions are wrong: score again with a fresh one (--join).",
    example={**UNMATCHED.example, "usual": 0.02},
)
AS_USUAL = NEW_UNMATCHED.variant(
    severity="note", help="Nothing needs doing, since that is about as many as in training."
)
STALE = warning(
    "join-stale",
    "The related table may be out of date",
    "{table:quoted} ends on {last}, long before {column:quoted} in {count:# row|# rows}. Whatever happened since is "
    "missing from the summaries.",
    "Score again with a fresh table (--join).",
    "Counts and totals from an old table are too low, and the time since the last row is too long.",
    {"table": "tickets", "last": "2025-03-31", "column": "snapshot", "count": 200},
)
NOT_COVERED = STALE.variant(
    title="The related table does not cover the added rows",
    message="{table:quoted} seems to be older than {count:# row|# rows}: it lacks their keys, or ends long before "
    "their dates. The model would learn from blanks and counts that are too low.",
    help="Add the newer related rows together with the file (--join).",
    example={"table": "tickets", "count": 200},
)
KEY_REPEATED = warning(
    "join-key-repeated",
    "A key is repeated in a lookup table",
    "{table:quoted} has one row for each key, except for {examples:quoted} (its rows {places}). Only {how} is used.",
    "Remove the wrong rows there. If a key may well have many rows, ask for summaries (--join-rows).",
    "A few repeated keys are taken for slips, so that the table still brings its own columns.",
    {"table": "shops", "examples": ["S012"], "places": "13, 61", "how": "the first row of each"},
)
KEY_AMBIGUOUS = warning(
    "join-key-ambiguous",
    "Some keys could mean more than one",
    "In {count:# row|# rows}, {column:quoted} holds a key such as {examples:quoted} that is in {table:quoted} only "
    "with other leading zeros or in another notation, and more than one key could be meant. They found no partner.",
    "Save both key columns as text, from where they first came.",
    "A spreadsheet turns 04567 into 4567, and 891e3 into 891000. Such keys match only where no other could be meant.",
    {"table": "shops", "column": "shop", "count": 2, "examples": ["4567"]},
)
KEY_DAMAGED = warning(
    "join-key-damaged",
    "Long keys have lost digits",
    "Keys in {name:quoted} of {table:quoted}, such as {examples:quoted}, seem to have lost their last digits in a "
    "spreadsheet. They may find no partner, or the wrong one.",
    "Export the table again with that column as text.",
    "A spreadsheet keeps 15 digits of a number, and may save as few as it shows, as in 1.23457E+15. Keys of that "
    "last form never match.",
    {"table": "cards", "name": "card", "examples": ["4000123456789010"]},
)
CUT_OFF = note(
    "join-cut-off",
    "Only earlier rows are used",
    "A row of {table:quoted} counts only if its {its_date:quoted} is before the row's own {date:quoted}. That leaves "
    "{earlier:# row|# rows} with a partner.",
    "You can choose other dates, or none (--join-before).",
    "What happened after a row's own date was not known then, and often gives the answer away. So when both tables "
    "have dates, only strictly earlier rows are used. Rows without a date cannot be shown to be earlier.",
    {"table": "tickets", "its_date": "opened", "date": "snapshot", "earlier": 1400},
)
NOTHING_EARLIER = CUT_OFF.variant(
    severity="warning",
    title="No related row is earlier",
    message="No row of {table:quoted} has its {its_date:quoted} before its partner's {date:quoted}, so none is used.",
)
UNDATED = CUT_OFF.variant(
    severity="warning",
    title="Some rows have no date for the join",
    message="{column:quoted} has no date in {count:# row|# rows}, so what {table:quoted} brings is blank there.",
    help="Fill in the dates, or go by another column (--join-before).",
    example={"table": "tickets", "column": "snapshot", "count": 12},
)
ITS_UNDATED = UNDATED.variant(
    message="{its_date:quoted} has no date in {count:# row|# rows} of {table:quoted}, which are therefore not used.",
    example={"table": "tickets", "its_date": "opened", "count": 12},
)
NO_CUT_OFF = CUT_OFF.variant(
    severity="warning",
    title="Did some related rows come after the answer?",
    message="Every row of {table:quoted} is used, whatever its {its_date:quoted}. Any that came after the answer was "
    "known make the score too good to be true.",
    help="Name the date on which each prediction would have been made (--join-before). If the data "
    "has none, calculate a column that holds it.",
)
NOT_A_DATE = error(
    "join-date-invalid",
    "The cut-off needs dates",
    "{name:quoted} does not hold dates, so it cannot say which rows of {table:quoted} came earlier.",
    "Name the related table's date first, and then the data's (--join-before).",
    "A cut-off compares a date of the related table with a date of each row.",
    {"table": "tickets", "name": "minutes"},
)
LABEL_WITHHELD = warning(
    "join-holds-label",
    "The related table holds the answer",
    "{names:quoted} of {table:quoted} gives {label:quoted} away, so the join does not bring it.",
    "Nothing needs doing. A model that saw it would score well here, and fail on new rows.",
    "A table that holds the label, such as the data itself, would hand each row its own answer.",
    {"table": "customers", "names": ["churn"], "label": "churn"},
)
LABEL_AS_KEY = LABEL_WITHHELD.variant(
    severity="error",
    title="The join goes by the answer",
    message="The join to {table:quoted} goes by {label:quoted}, which is not known for new rows.",
    help="Choose another key (--join-on) or date (--join-before).",
)
NOTHING_BROUGHT = warning(
    "join-empty",
    "The join brings no column",
    "{table:quoted} has no column that the data lacks and that a model may use.",
    "Remove the join, or choose another table or key.",
    "A join leaves out its own key, the label, and columns that only repeat the data's.",
    {"table": "customers"},
)
TABLE_USED = note(
    "join-table-used",
    "Which related table was read",
    "For {table:quoted}, the table that the model was trained with was read: {place:quoted}.",
    "If there is a newer one, score again with that (--join).",
    "Scoring takes a related table that it is given, or else the sheet of that name beside the scored rows, or else "
    "the one from training.",
    {"table": "tickets", "place": "tickets.csv"},
)
TABLE_BESIDE = TABLE_USED.variant(
    message="For {table:quoted}, the table in the scored file was read: {place:quoted}.",
    help="To use another, name it (--join).",
    example={"table": "tickets", "place": "june.xlsx, tickets"},
)
TABLE_MISSING = error(
    "join-table-missing",
    "A related table is missing",
    "The model needs the related table {table:quoted}, which was at {place:quoted}.",
    "Put it back, or give another (--join).",
    "A model with a join makes the joined columns again for the rows that it scores.",
    {"table": "tickets", "place": "/data/tickets.csv"},
)
TABLE_IN_DOUBT = error(
    "join-table-ambiguous",
    "A related table can be read in two ways",
    "Cells in {name:quoted} of {table:quoted}, such as {examples:quoted}, can be read in two ways.",
    "Give the order of its dates (--date-order) or its decimal mark (--decimal).",
    "A wrong guess about a related table would change the summaries of every row.",
    {"table": "tickets", "name": "opened", "examples": ["03/04/2025"]},
)
