"""A model that answers questions, beside its held-out questions, which the project holds."""

import time
from functools import cached_property

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel, ListedRows, OutcomeColumns
from modelbuilder.presentation.figures import Heading, RowSelection, Table
from modelbuilder.presentation.wording import counted, shorten
from modelbuilder.runtime.predictor import load_predictor
from modelbuilder.tasks.answers.judging import CONFIDENCE, END, START, Asked, exact_of_each, f1_of_each, unpacked

OUTCOMES = ("Right", "Rightly gave none", "Partly right", "Wrong", "Missed the answer", "Should have given none")
RIGHT, RIGHTLY_NONE, PARTLY, WRONG, MISSED, NEEDLESS = range(len(OUTCOMES))
NO_ANSWER = "No answer"
_SECONDS_TIMED, _ROWS_TIMED_AT_ONCE = 0.5, 8


class EvaluatedAnswers(EvaluatedModel):
    @cached_property
    def asked(self) -> list[Asked]:
        return unpacked(self.labels)

    @cached_property
    def f1(self) -> np.ndarray:
        return f1_of_each(self.labels, self.predicted)

    @cached_property
    def answered(self) -> np.ndarray:
        return self.predicted[:, END] > self.predicted[:, START]

    @property
    def confidence(self) -> np.ndarray:
        return self.predicted[:, CONFIDENCE].astype(np.float64)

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

    def rows_per_second(self, model_id: str) -> float:
        """Time the model on the first held-out questions, as far as it gets in a moment."""
        with self.stored() as stored:
            predictor = load_predictor(stored.bundle(model_id))
        rows = [dict(zip(self.record.source_names, each[:2], strict=True)) for each in self.asked]
        started, done = time.perf_counter(), 0
        while done < len(rows) and time.perf_counter() < started + _SECONDS_TIMED:
            done += len(predictor.predict(rows[done : done + _ROWS_TIMED_AT_ONCE]))
        return done / (time.perf_counter() - started)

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
        said = (self.asked[at].said(self.predicted[at]) for at in positions)
        return [
            (ListedRows.ROW, self.row_numbers[positions]),
            (Heading(title="Outcome"), [OUTCOMES[each] for each in self.outcomes[positions]]),
            (Heading(title="True answer"), [shorten(each, 400) or NO_ANSWER for each in true]),
            (Heading(title="Its answer"), [shorten(each, 400) or NO_ANSWER for each in said]),
            (Heading(title="Confidence", style="percent"), self.confidence[positions]),
        ]
