"""The diagnostics of finding entities in text."""

from modelbuilder.diagnostics.catalogue import checks, labelled, text, training
from modelbuilder.diagnostics.entry import error, note, warning

_SOME = {"count": 12, "column": "entities"}

NO_TEXT = checks.NO_TEXT.variant(
    title="There is no text",
    message="No column holds text to find entities in.",
    help="Choose a file that has a column of texts, or name that column (--text).",
    example={},
)
NO_ENTITIES = error(
    "entities-not-found",
    "No entities are marked",
    "No text has an entity marked in it.",
    "Mark some in the app. If the file has them, name their column (--label).",
    'A model learns from texts in which the entities are marked. A cell of them is a list such as [[0, 4, "PERSON"]], '
    "or what Label Studio, doccano, Prodigy, spaCy or Dataturks writes. CoNLL files and tagged words are read too.",
)
TOO_FEW_ENTITIES = NO_ENTITIES.variant(
    title="Too few entities are marked",
    message="Only {count:# text has|# texts have} an entity marked, and training needs at least {fewest}.",
    help="Mark more. Fifty of each kind is a good start. Give each paragraph of a long document a row of its own.",
    example={"count": 3, "fewest": 5},
)
SPAN_INVALID = warning(
    "span-invalid",
    "Some entities cannot be used",
    "{count:# row was|# rows were} left out, because {why}. {count:Its|The first one's} cell in {column:quoted} is "
    "{example:quoted}.",
    "Correct {count:it|them} in the file, or mark the entities again in the app.",
    "An entity's start is the number of characters before it, and its end is its start plus its length. A row with a "
    "bad entity is left out whole, since it would teach the model to miss that entity.",
    {"count": 1, "column": "entities", "why": "an entity lies outside the text", "example": '[[40, 95, "PLACE"]]'},
)
TOO_MANY_INVALID = SPAN_INVALID.variant(
    severity="error",
    title="The entities cannot be used",
    message="In {count:# row|# rows}, {column:quoted} does not give entities that fit the text in {text:quoted}.",
    help="Check that these are the right columns, and that the texts were not changed after they were labelled.",
    example=_SOME | {"text": "text"},
)
TOO_MANY_CUT = TOO_MANY_INVALID.variant(
    message="Most entities in {column:quoted} start or end inside a word of {text:quoted}.",
    help="Check that the starts and ends count characters and not words, and that the texts were not changed after "
    "they were labelled.",
)
TAGS_NUMBERED = TOO_MANY_INVALID.variant(
    title="The tags are numbers",
    message='{column:quoted} has a number for each word. Tags must be names, such as "O", "B-PER" and "I-PER".',
    help="Replace each number by its name, and save the file again. A Hugging Face data set lists the names in order "
    "on its card, and in its features.",
    example={"column": "ner_tags"},
)
WORDS_CUT = SPAN_INVALID.variant(
    title="Some entities cut a word",
    message="{count:# entity starts or ends|# entities start or end} inside a word. {count:It was|They were} kept.",
    help="If that is a slip, correct it. A model seldom gets such an entity exactly right.",
    example=_SOME,
)
OFFSETS_RECOUNTED = note(
    "offsets-repaired",
    "The entities' places were counted again",
    "The places in {column:quoted} {how}. {count:# entity was|# entities were} put right.",
    "Nothing needs doing. Predictions count characters from 0, and end after the last one.",
    "Tools count places in different ways: a browser counts an emoji as two, and saving a file can change its line "
    "ends. Another way is taken only where the words or their edges, across the whole file, leave no doubt.",
    _SOME | {"how": "count an emoji as two characters"},
)
SPANS_MOVED = OFFSETS_RECOUNTED.variant(
    title="Some entities were moved to their words",
    message="The words of {count:# entity|# entities} were not at the given place, but at one other place nearby. "
    "{count:It was|They were} moved there.",
    help="Nothing needs doing.",
    example=_SOME,
)
SPANS_TRIMMED = SPANS_MOVED.variant(
    title="Some entities were trimmed",
    message="{count:# entity|# entities} began or ended with a space, which was taken off.",
)
SPANS_OVERLAP = warning(
    "spans-overlap",
    "Some entities overlap",
    "{count:# entity overlaps|# entities overlap} another that is at least as long, and {count:was|were} left out.",
    "If you need the inner ones too, train a second model on those.",
    "The model gives each word to one entity at most. Of two that overlap, the longer is kept, or else the earlier.",
    _SOME,
)
LABELLED_AGAIN = checks.ROWS_LEFT_OUT.variant(
    title="Some texts were labelled more than once",
    message="{count:# row is a further annotation|# rows are further annotations} of the same text. Each text is used "
    "once.",
    help="Of Label Studio's annotations the latest counts. Prodigy's accepted entities are joined.",
    example=_SOME,
)
NOT_LABELLED = checks.LABEL_MISSING.variant(
    title="Some texts are not labelled yet",
    message="{count:# row is|# rows are} not labelled in {column:quoted}, and {count:was|were} left out.",
    help="Mark their entities to use them. For a text that has none, write [], or say that blanks mean so "
    "(--without-entities empty).",
)
END_NOT_LABELLED = NOT_LABELLED.variant(
    title="The last texts seem not to be labelled yet",
    message="The last {count:,} rows have no entities, unlike those before them. They were left out.",
    help="If they were read and have none, say so (--without-entities empty).",
)
END_WITHOUT_ENTITIES = NOT_LABELLED.variant(
    title="The last texts have no entities",
    message="The last {count:,} rows have no entities, unlike those before them. They are used as texts with nothing "
    "to find.",
    help="If they are only not labelled yet, make their cells blank, or the model will learn to miss entities.",
)
PARTLY_MARKED = NOT_LABELLED.variant(
    severity="note",
    title="Some texts are marked in part",
    message="{count:# long text is|# long texts are} marked only in part. The rest is not learnt from or scored.",
    help='Mark those parts too, or say that they have "Nothing here".',
)
PARTLY_MARKED_UNSCORED = PARTLY_MARKED.variant(
    message="{count:# long text is|# long texts are} marked only in part, and {count:was|were} left out of the score.",
)
MARKED_DIFFERENTLY = checks.LABELS_CONFLICT.variant(
    title="The same text has different entities",
    message="{count:,} rows share their text with a row that has other entities.",
    help="Keep one row for each text, with all of its entities.",
)
KINDS_RARE = checks.CLASS_RARE.variant(
    title="Some kinds are rare",
    message="{number:# kind of entity has|# kinds of entity have} fewer than {fewest} examples: {kinds:quoted}. "
    "{number:It was|They were} kept, but will seldom be found.",
    help="Mark more examples, or correct any misspelt kind.",
    example={"number": 1, "fewest": 10, "kinds": ["DATE"]},
)
KINDS_MERGED = warning(
    "kind-spellings",
    "A kind is spelt in several ways",
    "{spellings:quoted} were all taken as {chosen:quoted}.",
    "If they are different kinds, give them names that differ in more than case or spacing.",
    "Each kind is learnt and scored apart, so two names for one kind would compete for the same words.",
    {"spellings": ["PLACE", "place"], "chosen": "PLACE"},
)
KINDS_ALIKE = KINDS_MERGED.variant(
    title="Two kinds may be the same",
    message="{kinds:quoted} look like two names for one kind. They were kept apart.",
    help="If they are one kind, give it one name in the file.",
    example={"kinds": ["PER", "PERSON"]},
)
TOO_MANY_KINDS = checks.LABEL_ALL_DIFFERENT.variant(
    title="There are too many kinds",
    message="{column:quoted} has {count:,} kinds of entity, such as {kinds:quoted}. The most is {most}.",
    help="Check that each entity is given as its start, its end and its kind, and not its words. Merge rare kinds.",
    example={"column": "entities", "count": 950, "most": 200, "kinds": ["Anna", "Oslo"]},
)
KINDS_UNKNOWN = labelled.LABELS_UNKNOWN.variant(
    title="Some kinds are new to the model",
    message="{count:# row has|# rows have} entities of a kind that the model never learnt: {kinds:quoted}. They count "
    "as missed.",
    help="Spell the kinds as in the training data, or train with examples of them.",
    example={"count": 3, "kinds": ["DATE"]},
)
NO_BETTER_THAN_LOOKING_UP = training.NO_BETTER_THAN_GUESSING.variant(
    title="No better than a list of names",
    message="The best model is not clearly better than looking up the names that were marked in training.",
    help="If new texts will bring new names, mark more texts with different names in them, or train for longer.",
)
NO_TIME_FOR_ENCODER = text.ENCODER_TOO_SLOW.variant(
    message="There was no time to tune the pretrained encoder and judge it on the held-out texts.",
    help="Train for longer, hold out fewer texts, or name a smaller encoder. It finds new names far better.",
    example={},
)
