"""Declares the finding of entities in text."""

from functools import partial
from typing import TYPE_CHECKING

from modelbuilder.presentation.wording import counted
from modelbuilder.scenarios import GROUP, Role, Scenario
from modelbuilder.scenarios.description import Description, list_some
from modelbuilder.scenarios.exports import PYTHON, SERVICE
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.use_tabs import SCORE_FILE, TRY_SPANS
from modelbuilder.tasks.entities.recognising import holds_entities, is_column_of_entities
from modelbuilder.tasks.entities.views import EVALUATED, VIEWS
from modelbuilder.tasks.texts.declaration import EXPORT_PRIVACY, FAIR_ROWS, LACKS

if TYPE_CHECKING:
    from modelbuilder.project.runs import DataDescription

_HERE = __package__
_percent = partial(Metric, higher_is_better=True, percent=True, limits=(0.0, 1.0), baseline_title="Known names")

F1 = _percent(
    "entity-f1",
    "Finding entities (F1)",
    "How well it finds the entities without marking false ones. Each must have exactly the right words and kind.",
    "Scores {score} at finding entities; looking up the names that were marked in training scores {baseline}.",
)
PRECISION = _percent(
    "entity-precision",
    "Marks that are right (precision)",
    "The share of what it marks that has exactly the right words and kind.",
    "What it marks is right {score} of the time; looking up known names is right {baseline} of the time.",
)
RECALL = _percent(
    "entity-recall",
    "Entities found (recall)",
    "The share of the true entities that it finds, with exactly the right words and kind.",
    "Finds {score} of the entities; looking up known names finds {baseline}.",
)
WITHOUT_ENTITIES = Option(
    "without_entities",
    "",
    "what texts with no entities are (default: a blank cell is unlabelled, and [] is empty)",
    choices=("empty", "unlabelled"),
    title="Texts without entities",
    words={None: "Go by the file", "empty": "Have nothing to find", "unlabelled": "Are not labelled yet"},
    advanced=True,
)


def _describe(data: "DataDescription", with_words: bool = True) -> Description:
    spans = {name: each for name, each in data.details["spans"].items() if with_words or name != "top"}
    facts = [("Kinds", list_some(data.classes or [])), ("Entities", f"{spans['count']:,}")]
    phrase = f"with {counted(spans['count'], 'entity', 'entities')}"
    return Description({"classes": data.classes, "spans": spans}, facts, phrase)


ENTITY_RECOGNITION = Scenario(
    name="entity-recognition",
    title="Find names in text",
    summary="The people, places, products or other things that a text names.",
    question="Who and what does {text} name?",
    icon="mdi6.marker",
    task=f"{_HERE}.task:EntityTask",
    target=f"{_HERE}.target:SpansTarget",
    roles=(
        Role("text", "Texts", "the texts to find entities in", suggested=True),
        Role("label", "Entities", "each text's entities, as a list of [start, end, kind]", suggested=True),
        GROUP,
    ),
    options=(WITHOUT_ENTITIES,),
    recognises=holds_entities,
    recognises_label=is_column_of_entities,
    hint=f"{_HERE}.reading.roles:hint",
    text_columns=1,
    sketch=f"{_HERE}.views.sketch:sketch",
    trainers={"tagger": f"{_HERE}.trainers.specs:TAGGER", "entity-encoder": f"{_HERE}.trainers.specs:ENCODER"},
    metrics=(F1, PRECISION, RECALL),
    views=VIEWS,
    evaluated=EVALUATED,
    breakdown="kinds",
    row_noun="text",
    try_it=f"{_HERE}.views.try_it",
    label_table=f"{_HERE}.marking.table:SpanTable",
    use_tabs=(TRY_SPANS, SCORE_FILE),
    use_purpose="Try the model on a text, or find the entities in a whole file.",
    has_spans=True,
    fair_rows=FAIR_ROWS,
    default_seconds=180,
    describe_data=_describe,
    describe_run=partial(_describe, with_words=False),
    export_formats=(PYTHON, SERVICE),
    export_privacy=EXPORT_PRIVACY,
    lacks=LACKS,
)
SCENARIOS = (ENTITY_RECOGNITION,)
