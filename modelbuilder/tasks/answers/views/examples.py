"""The held-out questions, with the model's answer and the true one marked in each passage."""

import numpy as np

from modelbuilder.analysis.evaluated import ListedRows
from modelbuilder.analysis.rows import row_table
from modelbuilder.analysis.views import ViewRequest
from modelbuilder.presentation.figures import RowSelection
from modelbuilder.presentation.spans import MarkedText, Span
from modelbuilder.presentation.views import View, ViewSubject
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.tasks.answers.matching import answer_f1
from modelbuilder.tasks.answers.views.evaluated import OUTCOMES, RIGHT, RIGHTLY_NONE, EvaluatedAnswers
from modelbuilder.worker.job import Job

_MOST_SHOWN = 100
_ALL = RowSelection(title="All")


def examples(evaluated: EvaluatedAnswers, request: ViewRequest) -> View:
    present = np.unique(evaluated.outcomes).tolist()
    choices = [_ALL, *(RowSelection(title=OUTCOMES[each], actual=each) for each in present)]
    current = request.option if request.option < len(choices) else 0
    positions = evaluated.matching(choices[current])
    shown, mistakes = positions[:_MOST_SHOWN], int(np.sum(evaluated.outcomes > RIGHTLY_NONE))
    words = f"On {mistakes:,} of {counted(len(evaluated.asked), 'question')} it is not exactly right."
    if current:
        words = f"{choices[current].title}: {counted(len(positions), 'question')}."
    note = "The worst come first, and of those the surest. A sure mistake may be a mistake in the data."
    note += f" The first {len(shown)} are shown." * (len(shown) < len(positions))
    problems = evaluated.data_problems()
    note += " To show the questions and passages, it needs the training data." * bool(problems)
    rows = () if problems else zip(shown.tolist(), *evaluated.held_out_texts(shown).values(), strict=True)
    return View(
        words=words,
        note=note,
        texts=[_marked(evaluated, *row) for row in rows],
        table=row_table(evaluated, shown, "Its answers"),
        choice=ViewSubject(title="Show", options=[each.title for each in choices], current=current),
        diagnostics=problems,
    )


def every_answer(evaluated: EvaluatedAnswers, job: Job) -> ListedRows:
    return evaluated.listed(evaluated.matching(_ALL))


def _marked(evaluated: EvaluatedAnswers, position: int, passage: str, question: str) -> MarkedText:
    asked, outcome, spans = evaluated.asked[position], evaluated.outcomes[position], []
    said, start, end, confidence = evaluated.said[position]
    remark = f"{OUTCOMES[outcome]}."
    if said:
        spans.append(
            Span(start=start, end=end, outcome="found" if outcome == RIGHT else "false", confidence=confidence)
        )
        remark += f' It said "{shorten(said, 80)}", {confidence:.0%} sure.'
    if asked.spans and outcome != RIGHT:
        start, end = max(asked.spans, key=lambda span: answer_f1(said, [passage[span[0] : span[1]]]))
        spans.append(Span(start=start, end=end, outcome="missed"))
        remark += f' The true answer is "{shorten(passage[start:end], 80)}".'
    title, row = shorten(question, 200), int(evaluated.row_numbers[position])
    return MarkedText(text=passage, spans=spans, title=title, remark=remark, row=row).excerpt()
