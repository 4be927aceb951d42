"""Declares the finding of answers in passages."""

from functools import partial
from typing import TYPE_CHECKING

from modelbuilder.presentation.wording import counted
from modelbuilder.scenarios import GROUP, Role, Scenario
from modelbuilder.scenarios.description import Description
from modelbuilder.scenarios.exports import PYTHON, SERVICE
from modelbuilder.scenarios.metrics import Metric
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.use_tabs import SCORE_FILE, TRY_SPANS
from modelbuilder.scenarios.views import ViewKind
from modelbuilder.tasks.answers.recognising import is_column_of_answers, is_squad
from modelbuilder.tasks.answers.trainers import TRAINERS
from modelbuilder.tasks.texts.declaration import EXPORT_PRIVACY, FAIR_ROWS, LACKS

if TYPE_CHECKING:
    from modelbuilder.project.runs import DataDescription

_HERE = __package__
_share = partial(Metric, higher_is_better=True, percent=True, limits=(0.0, 1.0), is_share=True)

METRICS = (
    _share(
        "answer-f1",
        "Right words (F1)",
        "How far the words of its answers match those of the true ones. An answer that is partly right counts in part.",
        "Its answers match the true ones by {score}; guessing from the question's words reaches {baseline}.",
    ),
    _share(
        "exact-answer",
        "Exactly right (exact match)",
        "The share of its answers that have just the right words, apart from case, punctuation, “a” and “the”.",
        "Answers {score} of the questions exactly; guessing from the question's words gets {baseline}.",
    ),
)
MIN_CONFIDENCE = Option(
    "min_confidence",
    "P",
    "give no answer that is less likely to be right (default: chosen in training)",
    float,
    title="Least confidence",
    minimum=0,
    maximum=1,
)
VIEWS = (
    ViewKind("answers", "Right and wrong", f"{_HERE}.views.outcomes:right_and_wrong"),
    ViewKind("confidence", "When it is sure", f"{_HERE}.views.confidence:by_confidence"),
    ViewKind(
        "examples",
        "Its answers",
        f"{_HERE}.views.examples:examples",
        listed_rows=f"{_HERE}.views.examples:every_answer",
        clickable=False,
        reported=lambda run: False,
    ),
)


def _describe(data: "DataDescription") -> Description:
    details = {name: data.details[name] for name in ("passages", "unanswerable")}
    facts = [("Passages", f"{details['passages']:,}")]
    facts += [("With no answer", f"{details['unanswerable']:,}")] * bool(details["unanswerable"])
    return Description(details, facts, f"as questions on {counted(details['passages'], 'passage')}")


QUESTION_ANSWERING = Scenario(
    name="question-answering",
    title="Answer questions from a text",
    summary="The words in a passage that answer a question, or none.",
    question="Which words of {text} answer {question}?",
    icon="mdi6.comment-question-outline",
    task=f"{_HERE}.task:AnswersTask",
    target=f"{_HERE}.target:AnswersTarget",
    evaluated=f"{_HERE}.views.evaluated:EvaluatedAnswers",
    roles=(
        Role("text", "Passages", "the passages that hold the answers", suggested=True),
        Role("question", "Questions", "the question about each passage", suggested=True),
        Role("label", "Answers", "the passage's words that answer it; blank for none", suggested=True),
        Role("answer_start", "Answer starts at", "where each answer starts", suggested=True, dispensable=True),
        GROUP,
    ),
    implied_by=("question", "answer_start"),
    recognises=is_squad,
    recognises_label=is_column_of_answers,
    hint=f"{_HERE}.reading.guessing:hint",
    sketch=f"{_HERE}.reading.sketching:sketch",
    text_columns=2,
    trainers=TRAINERS,
    metrics=METRICS,
    views=VIEWS,
    breakdown="answers",
    try_it=f"{_HERE}.views.try_it",
    use_tabs=(TRY_SPANS, SCORE_FILE),
    use_purpose="Ask a question about a passage, or answer a whole file of them.",
    fair_rows=FAIR_ROWS,
    default_seconds=180,
    describe_data=_describe,
    describe_run=_describe,
    predict_options=(MIN_CONFIDENCE,),
    export_formats=(PYTHON, SERVICE),
    export_privacy=EXPORT_PRIVACY,
    lacks=tuple(name for name in LACKS if name not in ("ignore", "drop_blanks")),
)
SCENARIOS = (QUESTION_ANSWERING,)
