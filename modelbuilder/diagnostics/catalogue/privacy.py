"""Declares the diagnostics about keeping people and rare values out of reports and exports."""

from modelbuilder.diagnostics.entry import note, warning

VALUES_POOLED = note(
    "values-pooled",
    "Rare values count as one",
    "{count:,} values of {column:quoted}, in {share:.0%} of its filled rows, are in fewer than {fewest} different rows "
    "each or look personal. The model treats them as one, so that no export names them.",
    "If they are not private, let the model tell them apart (--keep). Its exports then name them.",
    "A model can only tell apart the categories whose names it holds, and whoever gets an export can read those. So it "
    "holds only the values that many rows share. A column with no such value tells it only whether a cell is blank.",
    {"count": 140, "column": "product", "share": 0.2, "fewest": 5},
)
VALUES_TOO_RARE = VALUES_POOLED.variant(
    help="They repeat too seldom to teach much. If they are numbers or texts, change the column's kind."
)
COLUMN_PERSONAL = warning(
    "column-personal",
    "A column looks personal",
    "{column:quoted} seems to identify people. The model learns only whether it is blank, so that no export names any "
    "of its {count:,} values.",
    "If everyone who gets the model may see them, use them anyway (--keep).",
    "Names, addresses, and phone, card, account or customer numbers point to a person however many rows share them. "
    "They are recognised by the column's values and by its name.",
    {"column": "email", "count": 150},
)
PEOPLE_TOO_RARE = COLUMN_PERSONAL.variant(
    severity="note", help="Nothing needs doing: they repeat too seldom to teach much."
)
VALUES_NAMED = warning(
    "values-named",
    "Exports will name private values",
    "{column:quoted} is used as you asked, so the model holds {count:# value that is|# values that are} rare or may be "
    "personal.",
    "Give exports only to people who may see them. Reports still leave them out.",
    "A model holds the names of its classes, and of the categories that it tells apart. Whoever gets an export can "
    "read them.",
    {"column": "email", "count": 50},
)
CLASSES_PERSONAL = VALUES_NAMED.variant(
    title="The classes look personal",
    message="The classes of {column:quoted} seem to identify people. A model answers with their names, so reports and "
    "exports hold all {count:,}.",
    help="Give them only to people who may see these names, or replace the names with codes in the data.",
    example={"column": "doctor", "count": 12},
)
VALUES_WITHHELD = warning(
    "values-withheld",
    "The export leaves out private values",
    "This model holds {count:# value that is|# values that are} rare or may be personal, in {names:quoted}. The export "
    "treats {count:it|them} as unseen, so for such rows it differs from the app.",
    "Train again, for a model that is scored without them and that the app and its exports share.",
    "Earlier versions let a model learn every category by name. Such a model predicts in the app as it always did, but "
    "its exports name only what a new model may.",
    {"count": 50, "names": ["email"]},
)
UNIT_WITHHELD = VALUES_WITHHELD.variant(
    message="The words after the numbers in {column:quoted} are rare or may be personal. The export does not hold "
    "them, so it reads those numbers only without them.",
    help="Give it bare numbers. If these cells are not amounts, change the column's kind and train again.",
    example={"column": "address"},
)
