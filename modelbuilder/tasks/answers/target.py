"""Scores answers by their words."""

from typing import ClassVar

import numpy as np

from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.target import Formula, Target, weighted_mean
from modelbuilder.tasks.answers.judging import Said, asked_in, exact_of_each, f1_of_each, packed
from modelbuilder.trainers.ragged import Ragged


class AnswersTarget(Target):
    formulas: ClassVar[dict[str, Formula]] = {
        "answer-f1": lambda labels, predicted, weights: weighted_mean(f1_of_each(labels, predicted), weights),
        "exact-answer": lambda labels, predicted, weights: weighted_mean(exact_of_each(labels, predicted), weights),
    }

    def guess(self, truth: Truth) -> Ragged:
        """Quote the sentence with most of the question's words, unless never answering does better."""
        asked = asked_in(truth.labels)
        ways = packed(Said(each.guess) for each in asked), packed(Said() for _ in asked)
        return max(ways, key=lambda each: f1_of_each(truth.labels, each) @ truth.shares)

    def loss(self, scores: Ragged, positions: np.ndarray) -> float:
        labels = self.held.labels[positions]
        return 1.001 - self.formulas[self.record.metric](labels, scores, np.ones(len(positions)))[0]
