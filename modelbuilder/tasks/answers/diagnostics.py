"""Declares the diagnostics of question answering."""

from modelbuilder.diagnostics.catalogue.checks import LABEL_MISSING, TEXT_EMPTY
from modelbuilder.diagnostics.entry import error, note, warning

_EXAMPLE = {"column": "answer", "count": 3, "example": "next Monday"}

COLUMN_UNCLEAR = error(
    "answers-columns",
    "A column is not chosen",
    "No column looks like the {what}.",
    "Choose it ({option}). Each row needs a passage, a question about it, and the passage's words that answer it.",
    "Columns that are not named are found from their cells and their names. The passages are the longest texts, "
    "questions end in a question mark, and answers stand in their passages.",
    {"what": "questions", "option": "--question"},
)
COLUMNS_SUGGESTED = COLUMN_UNCLEAR.variant(
    severity="note",
    title="Columns were suggested",
    message="It found the {found}.",
    help="If that is wrong, choose the columns (--text, --question, --label).",
    example={"found": 'passages in "context", questions in "question"'},
)
NOT_IN_PASSAGE = warning(
    "answer-not-in-passage",
    "Some answers are not in their passages",
    "{count:# row has|# rows have} an answer that {count:its|their} passage does not have, such as {example:quoted}, "
    "and {count:was|were} left out.",
    "Copy each answer from its passage. Leave it blank if the passage gives none.",
    "The model points at words in the passage, and writes none of its own. So an answer must be one unbroken stretch "
    'of its passage, apart from spacing, case and accents. A part of a number, as "7" is of "1817", does not count.',
    _EXAMPLE,
)
SCATTERED = NOT_IN_PASSAGE.variant(
    title="Some answers are not in one piece",
    message="{count:# row has|# rows have} an answer whose words lie apart in the passage, such as {example:quoted}, "
    "and {count:was|were} left out.",
    help="The model can only point at one unbroken stretch. Copy the shortest that holds the answer.",
)
NOT_QUOTED = NOT_IN_PASSAGE.variant(
    severity="error",
    title="The answers are not taken from the passages",
    message="{count:,} of the {total:,} answers in {column:quoted} are not in their passages in {passages:quoted}.",
    help="This model points at words in a passage, and writes none of its own. Check the columns, or copy each answer "
    "from its passage. For a few fixed answers, such as yes and no, sort the texts into categories.",
    example={"column": "answer", "count": 180, "total": 200, "passages": "context"},
)
MOVED = note(
    "answer-repaired",
    "Some answers were found elsewhere",
    "{count:# answer does|# answers do} not start where the file says, such as {example:quoted}. The nearest match was "
    "used.",
    "Nothing needs doing.",
    "Offsets slip when a file is saved with other line ends, is trimmed, or counts emoji twice. Answers that were "
    "typed again may differ from the passage in spacing, case, accents or a full stop.",
    _EXAMPLE,
)
RETYPED = MOVED.variant(
    title="Some answers are written differently",
    message="{count:# answer differs|# answers differ} from the passage only in spacing, case, accents, "
    "punctuation or the form of a number or date, such as {example:quoted}. The passage's own words were used.",
)
REPEATED = note(
    "answer-ambiguous",
    "Some answers are in their passage twice",
    "{count:# answer stands|# answers stand} in more than one place, such as {example:quoted}. The place that is "
    "nearest to the question's words was used.",
    "To be sure, add a column that says where each answer starts (--answer-start).",
    "The model learns from where an answer stands, so the wrong place teaches it the wrong surroundings. Whole words "
    "are preferred to parts of words. The score goes only by the words.",
    _EXAMPLE,
)
IN_WORD = REPEATED.variant(
    title="Some answers are only part of a word",
    message="{count:# answer starts or ends|# answers start or end} inside a word of the passage, such as "
    "{example:quoted}. {count:It is|They are} still in use.",
    help="If the whole word is meant, correct the answer.",
)
UNANSWERABLE = note(
    "answer-blank",
    "Some questions have no answer",
    "{count:# row has|# rows have} no answer in {column:quoted}. The model learns from {count:it|them} to say that the "
    "passage gives none.",
    "If they are only not answered yet, leave them out (--drop-blanks).",
    'A blank, an empty list, or words such as "N/A" and "no answer" mean that the passage gives no answer.',
    {"column": "answer", "count": 40},
)
NOT_ASKED = TEXT_EMPTY.variant(
    message="{count:# row has|# rows have} no text in {column:quoted}, and so no answer.",
    help="Each row needs a passage and a question. Fill them in, and predict again.",
)
NOT_JUDGED = LABEL_MISSING.variant(
    severity="note",
    message="{count:# row has|# rows have} no answer in {column:quoted}, and {count:is|are} left out of the score.",
    help="Blanks count as the right answer only for a model whose training data had some.",
    example={"column": "answer", "count": 40},
)
NO_TIME_FOR_READER = warning(
    "reader-needs-time",
    "The pretrained reader needs more time",
    "There was no time for the pretrained reader, which finds answers far better than matching words does.",
    "Train for at least {seconds:,} seconds.",
    "The reader must be loaded, and must answer some held-out questions before it has a score. It reads about ten "
    "paragraphs a second on two cores.",
    {"seconds": 30},
)
READER_KNOWS_NO_ANSWERS = warning(
    "reader-starts-afresh",
    "The reader must learn to answer from your data alone",
    "The encoder {name:quoted} has not been taught to answer questions.",
    "That can do for a few recurring questions. For free questions, give thousands of rows and much time, or name a "
    "model that already answers them (--encoder).",
    "The default reader has learnt from 130,000 English questions. Any other starts with a new head, unless it was "
    "made for extractive question answering. The score shows how far it has come.",
    {"name": "sentence-transformers/all-MiniLM-L6-v2"},
)
READER_KNOWS_ONLY_ENGLISH = READER_KNOWS_NO_ANSWERS.variant(
    message="The texts do not look English, so the reader starts from {name:quoted}. It knows many languages, but has "
    "not been taught to answer questions.",
    example={"name": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
)
