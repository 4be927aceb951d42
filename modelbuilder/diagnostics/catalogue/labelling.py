"""Declares the diagnostics about the labels that a project keeps, and about renamed classes."""

from modelbuilder.diagnostics.entry import error, note, warning

LABELS_GIVEN = note(
    "labels-from-project",
    "Some labels come from the project",
    "{count:# row takes its|# rows take their} value in {column:quoted} from the project.",
    "The data file is unchanged. Save the table with its labels to use them elsewhere.",
    "Labels given in Model Builder are kept in the project. Each finds its row by the row's cells.",
    {"count": 200, "column": "topic"},
)
LABEL_COLUMN_NEW = LABELS_GIVEN.variant(
    title="The label is a new column",
    message="The data has no column {column:quoted}, so the project keeps it.",
    help="If you meant a column of the data, check the spelling.",
)
LABELS_OF_HARD_ROWS = note(
    "labels-of-hard-rows",
    "The score may be too low",
    "{count:# row was|# rows were} labelled because a model was unsure of {count:it|them}. Such rows are harder than "
    "most, so the validation score is probably too low.",
    "For a fair score, label some rows at random and give them as test data.",
    "Hard rows teach a model most, but the model is then also judged on them.",
    {"count": 200},
)
LABELS_ACCEPTED = warning(
    "labels-accepted",
    "Accepted suggestions flatter the score",
    "{count:# label is a suggestion|# labels are suggestions} that you accepted. A model tends to agree with "
    "{count:it|them} whether right or wrong, which flatters the score.",
    "For a fair score, give test data that was labelled without suggestions.",
    "A label counts as accepted when it equals what was suggested for its row.",
    {"count": 80},
)
BOXES_ACCEPTED = LABELS_ACCEPTED.variant(
    message="{count:# picture has|# pictures have} suggested boxes that you accepted. A model tends to agree with "
    "those whether right or wrong, which flatters the score.",
    help="Look over each suggestion, and draw what it missed.",
)
LABELS_LOST = warning(
    "labels-without-row",
    "Some labels no longer find their row",
    "{count:# label|# labels} in the project {count:finds|find} no row in the data, and {count:is|are} not used.",
    "Their rows were edited or removed, or a column is gone. They stay in the project, and apply if the rows return.",
    "A label finds its row by the row's cells, so the data may be sorted, and may gain rows and columns.",
    {"count": 3},
)
BOXES_LOST = LABELS_LOST.variant(
    title="Some boxes no longer find their picture",
    message="{count:# picture that was|# pictures that were} labelled in the project {count:is|are} gone, or changed: "
    "{names:quoted}.",
    help="The boxes stay in the project, and apply if the same files return.",
    example={"count": 1, "names": ["shelf 3.jpg"]},
)
LABELS_OVERRULED = LABELS_LOST.variant(
    title="The data file has newer labels",
    message="The data file has changed the label of {count:# row|# rows} that the project had labelled otherwise. The "
    "file's {count:label is|labels are} used.",
    help="Label a row again to overrule the file.",
)
LINES_UNPLACED = LABELS_LOST.variant(
    title="Some labels find no row",
    message="{count:# row|# rows} of the file of labels {count:matches|match} no single row of the data, and "
    "{count:was|were} left out.",
    help='Leave "row" and the inputs as they were written. Fill in only the label.',
)
NO_LABELS_IN_FILE = error(
    "labels-unusable",
    "The file has no labels",
    "No row of the file has a value in {column:quoted}.",
    "Fill in that column. To accept a suggestion, copy it there.",
    'A file of labels needs the label\'s column, and "row" or the inputs to find each row by.',
    {"column": "topic"},
)
LABELS_NOT_NUMBERS = NO_LABELS_IN_FILE.variant(
    severity="warning",
    title="Some labels are not numbers",
    message="{count:# row|# rows} of the file {count:has|have} no number in {column:quoted}, and {count:was|were} left "
    "out.",
    help="Correct them and apply the file again.",
    example={"count": 2, "column": "price"},
)
MARKS_UNFIT = LABELS_NOT_NUMBERS.variant(
    title="Some marks do not fit their texts",
    message="In {count:# row|# rows} of the file, {column:quoted} has words that the text lacks, or cannot be read. "
    "{count:It was|They were} left out.",
    help='Write each as "person: Anna Berg; city: Oslo", or write "nothing". Then apply the file again.',
    example={"count": 2, "column": "entities"},
)
LABELS_DISAGREE = LABELS_NOT_NUMBERS.variant(
    title="A row has two labels",
    message="{count:,} rows of the file give one row of the data different labels, and were left out.",
)
CLASSES_NEW = note(
    "classes-new",
    "The labels bring new classes",
    "{column:quoted} gains {classes:quoted}.",
    "If one is a slip of the keyboard, correct the file and apply it again.",
    "Differences of case and spacing are merged. Any other spelling is a class of its own.",
    {"column": "topic", "classes": ["biling"]},
)
NOTHING_TO_LABEL = error(
    "nothing-to-label",
    "Every row has a label",
    "No row is left without a value in {column:quoted}.",
    "Add rows to the data, or look at the doubtful labels.",
    "Only rows whose label is blank, and that pass the filters, are offered for labelling.",
    {"column": "topic"},
)
BOXES_NEED_WINDOW = error(
    "boxes-need-window",
    "Boxes are drawn in the window",
    "This project's labels are boxes, which cannot be filled in as a column.",
    'Open it in Model Builder, and press "Draw boxes…". To save the boxes, use --all --out boxes.json.',
    "Rows are labelled through a file that is filled in. Boxes are drawn on the pictures, and can be saved as COCO.",
    {},
)
CLASS_NOT_FOUND = warning(
    "class-not-found",
    "A class to rename is not there",
    "{column:quoted} has no class {classes:quoted} to rename.",
    "Check the spelling, or remove the step.",
    "A step renames a class that no row has. It does nothing until a row has that class.",
    {"column": "topic", "classes": ["biling"]},
)
