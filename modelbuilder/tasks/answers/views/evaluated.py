"""A model that answers questions, beside its held-out questions."""

from functools import cached_property

import numpy as np

from modelbuilder.analysis.evaluated import ListedRows, OutcomeColumns
from modelbuilder.presentation.figures import Heading, RowSelection, Table
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.tasks.answers.judging import Asked, Said, asked_in, exact_of_each, f1_of_each, said_in
from modelbuilder.tasks.texts.evaluated import EvaluatedTexts

OUTCOMES = ("Right", "Rightly gave none", "Partly right", "Wrong", "Missed the answer", "Should have given none")
RIGHT, RIGHTLY_NONE, PARTLY, WRONG, MISSED, NEEDLESS = range(len(OUTCOMES))
NO_ANSWER = "No answer"


class EvaluatedAnswers(EvaluatedTexts):
    @cached_property
    def asked(self) -> list[Asked]:
        return asked_in(self.labels)

    @cached_property
    def said(self) -> list[Said]:
        return said_in(self.predicted)

    @cached_property
    def f1(self) -> np.ndarray:
        return f1_of_each(self.labels, self.predicted)

    @cached_property
    def answered(self) -> np.ndarray:
        return np.array([bool(each.text) for each in self.said])

    @cached_property
    def confidence(self) -> np.ndarray:
        return np.array([each.confidence for each in self.said])

    @cached_property
    def outcomes(self) -> np.ndarray:
        """Each question's place in `OUTCOMES`."""
        has_none = np.array([not each.spans for each in self.asked])
        exact = exact_of_each(self.labels, self.predicted) > 0
        cases = [has_none & exact, has_none, exact, ~self.answered, self.f1 > 0]
        return np.select(cases, [RIGHTLY_NONE, NEEDLESS, RIGHT, MISSED, PARTLY], WRONG)

    @property
    def row_noun(self) -> str:
        return "question"

    def remarks(self) -> list[str]:
        return [
            "Guessing means quoting the sentence that has most of the question's words, or never answering if that "
            "does better."
        ]

    def limits(self) -> list[str]:
        limits = [
            "It points at one stretch of the passage that it is given. It cannot say yes or no, add up, or join facts "
            "from several places, and it does not check that the passage is true."
        ]
        if not self.record.details["unanswerable"]:
            limits.append(
                "Every question in the data has an answer, so how well it can say that there is none is untested."
            )
        return limits

    def further_inputs(self) -> list[str]:
        return self.record.details["label_columns"]

    def about_the_data(self) -> tuple[str, Table | None]:
        details, questions = self.record.details, counted(self.record.rows_used, "question")
        words = f"The data has {questions} about {counted(details['passages'], 'passage')}."
        return words + f" {details['unanswerable']:,} of them have no answer." * bool(details["unanswerable"]), None

    def matching(self, selection: RowSelection) -> np.ndarray:
        """`selection.actual` is an outcome. The worst answers come first, and of those the surest."""
        chosen = np.ones(len(self.asked), bool) if selection.actual is None else self.outcomes == selection.actual
        if selection.confidence:
            low, high = selection.confidence
            chosen &= self.answered & (self.confidence >= (low or 0)) & (self.confidence < (high or np.inf))
        positions = np.flatnonzero(chosen)
        return positions[np.lexsort((-self.confidence[positions], self.f1[positions]))]

    def outcome_columns(self, positions: np.ndarray) -> OutcomeColumns:
        true = (" | ".join(dict.fromkeys(self.asked[at].accepted)) for at in positions)
        said = (self.said[at].text for at in positions)
        return [
            (ListedRows.ROW, self.row_numbers[positions]),
            (Heading(title="Outcome"), [OUTCOMES[each] for each in self.outcomes[positions]]),
            (Heading(title="True answer"), [shorten(each, 400) or NO_ANSWER for each in true]),
            (Heading(title="Its answer"), [shorten(each, 400) or NO_ANSWER for each in said]),
            (Heading(title="Confidence", style="percent"), self.confidence[positions]),
        ]
