"""Scores answers by their words."""

from typing import ClassVar

import numpy as np

from modelbuilder.engine.held_out import Truth
from modelbuilder.engine.target import Formula, Target, weighted_mean
from modelbuilder.tasks.answers.judging import exact_of_each, f1_of_each, unpacked


class AnswersTarget(Target):
    formulas: ClassVar[dict[str, Formula]] = {
        "answer-f1": lambda labels, predicted, weights: weighted_mean(f1_of_each(labels, predicted), weights),
        "exact-answer": lambda labels, predicted, weights: weighted_mean(exact_of_each(labels, predicted), weights),
    }

    def guess(self, truth: Truth) -> np.ndarray:
        """Quote the sentence with most of the question's words, unless never answering does better."""
        quoted = np.array([[*each.guess, 0] for each in unpacked(truth.labels)], np.float32)
        return max(quoted, np.zeros_like(quoted), key=lambda each: f1_of_each(truth.labels, each) @ truth.shares)

    def loss(self, scores: np.ndarray, positions: np.ndarray) -> float:
        labels = self.held.labels[positions]
        return 1.001 - self.formulas[self.record.metric](labels, scores, np.ones(len(positions)))[0]
