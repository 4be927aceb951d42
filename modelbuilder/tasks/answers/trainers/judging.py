"""Has a model answer held-out rows, and learns from that how far to trust it and when it should give no answer."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from modelbuilder.features.weights import Weights, text_array
from modelbuilder.tasks.answers.judging import Said, packed
from modelbuilder.tasks.answers.matching import answer_f1
from modelbuilder.tasks.answers.predictor.finder import in_parts
from modelbuilder.tasks.answers.predictor.spans import Candidate, confidences, evidence
from modelbuilder.tasks.answers.trainers.examples import AnswerRows
from modelbuilder.trainers.contract import TrialControl, TrialResult, check_stop

# Where the data has no unanswerable questions, users are assumed to ask this many for each that has an answer.
_ASSUMED_UNANSWERABLE = 0.1
_MOST_F1_FOR_AN_ASSUMPTION = 0.01  # What blanks may then cost on the questions that do have an answer.
_MADE_UP_EVERY, _MADE_UP_CHARACTERS = 6, 2000
_PARTS, _CHARACTERS_AT_ONCE = 5, 30_000
_USUAL_CALIBRATION, _TRUST_IN_USUAL, _NEWTON_STEPS = np.array([1.0, 1.5, 1.2]), 0.25, 30
_LIMITS, _BLUR, _PULL_TO_USUAL = np.arange(0.01, 0.91, 0.01), 0.3, 0.1
_USUAL_LIMIT, _USUAL_LIMIT_IF_ALL_ANSWERED = 0.4, 0.15


class Model(Protocol):
    def candidates(self, passages: Sequence[str], questions: Sequence[str]) -> list[Candidate]: ...


class Attempt(NamedTuple):
    """A model's best answer to a held-out question."""

    fold: int
    row: int
    candidate: Candidate
    f1: float  # If it is given.
    has_answer: bool
    is_made_up: bool = False


class Judge:
    """Gathers a trial's attempts, fold by fold."""

    def __init__(self, rows: AnswerRows, control: TrialControl) -> None:
        self._rows, self._control = rows, control
        self._attempts: list[Attempt] = []

    def ask(self, model: Model, fold: int) -> None:
        """Have the model answer a fold's rows, and a few of them without their answers. Raises `Stopped`."""
        rows, random, attempts = self._rows, np.random.default_rng(fold), []
        held = rows.held_out(fold)
        passages, questions = [rows.passages[row] for row in held], [rows.questions[row] for row in held]
        for row, found in zip(held, self._candidates(model, passages, questions), strict=True):
            accepted, said = rows.accepted(row), rows.passages[row][found.start : found.end]
            attempts.append(Attempt(fold, row, found, answer_f1(said, accepted) if accepted else 0.0, bool(accepted)))
        chosen = held[::_MADE_UP_EVERY] if rows.lacks_unanswerable else []
        made_up = {row: each for row in chosen if (each := rows.unanswerable(row, _MADE_UP_CHARACTERS, random))}
        passages, questions = [each.passage for each in made_up.values()], [each.question for each in made_up.values()]
        for row, found in zip(made_up, self._candidates(model, passages, questions), strict=True):
            attempts.append(Attempt(fold, row, found, 0.0, has_answer=False, is_made_up=True))
        self._attempts += attempts

    def result(self, weights: Weights, details: dict[str, int], info: dict[str, Any]) -> TrialResult:
        """Return the scores of the folds that were asked, and the weights with all that the predictor needs to know.

        Each row is decided by a rule that was fitted without its passage, so the rule does not flatter the score.
        """
        if not self._attempts:
            return TrialResult()
        folds, rows, found, f1, has_answer, is_made_up = map(np.array, zip(*self._attempts, strict=True))
        terms, real = evidence(found.tolist()), ~is_made_up
        counts = np.where(real, 1.0, _ASSUMED_UNANSWERABLE * real.sum() / max(1, is_made_up.sum()))

        def rule(among: np.ndarray) -> tuple[np.ndarray, float]:
            calibration = _calibration(terms[among], f1[among], counts[among], _TRUST_IN_USUAL)
            if self._rows.lacks_unanswerable and calibration[1] < _USUAL_CALIBRATION[1]:
                # Such data cannot show how often a lead of "no answer" is right, so that lead keeps its usual weight.
                calibration = _calibration(
                    terms[among], f1[among], counts[among], [_TRUST_IN_USUAL, 1e6, _TRUST_IN_USUAL]
                )
            gains = (counts * np.where(has_answer, f1, -1))[among]
            sure = confidences(terms[among], calibration)
            return calibration, _least_confidence(sure, gains, self._rows.lacks_unanswerable)

        scores = np.zeros((len(rows), 3))
        parts = np.unique(self._rows.units[rows], return_inverse=True)[1] % _PARTS
        for own in (parts == part for part in np.unique(parts)):
            calibration, least = rule(~own)
            sure = confidences(terms[own], calibration)
            scores[own] = np.column_stack([found[own, :2] * (sure >= least)[:, None], sure])
        calibration, least = rule(np.ones(len(rows), bool))
        decision = {"calibration": calibration.round(4).tolist(), "least_confidence": least}
        stored = text_array(json.dumps(details | decision | {"longest_answer": self._rows.longest}))
        said = packed(
            Said(self._rows.passages[row][int(start) : int(end)], int(start), int(end), round(sure, 6))
            for row, (start, end, sure) in zip(rows[real], scores[real].tolist(), strict=True)
        )
        by_fold = {fold: said[folds[real] == fold] for fold in np.unique(folds).tolist()}
        info = info | {"least_confidence": least, "made_up_questions": int(is_made_up.sum())}
        return TrialResult(by_fold, weights | {"details": stored}, info=info, fitted_all_rows=True)

    def _candidates(self, model: Model, passages: list[str], questions: list[str]) -> list[Candidate]:
        found = []
        for part in in_parts(range(len(passages)), passages, _CHARACTERS_AT_ONCE):
            check_stop(self._control)
            found += model.candidates([passages[at] for at in part], [questions[at] for at in part])
        return found


def _calibration(terms: np.ndarray, f1: np.ndarray, counts: np.ndarray, trust: float | list[float]) -> np.ndarray:
    """Fit a logistic regression of the answers' F1. With few rows, it stays near what suits most models."""
    calibration, ridge = _USUAL_CALIBRATION, np.eye(3) * trust
    for _ in range(_NEWTON_STEPS):
        sure = confidences(terms, calibration)
        slope = terms.T @ (counts * (sure - f1)) + ridge @ (calibration - _USUAL_CALIBRATION)
        step = np.linalg.solve((terms.T * counts * sure * (1 - sure)) @ terms + ridge, slope)
        calibration = calibration - step / max(1, np.abs(step).max())
    return np.maximum(calibration, [-np.inf, 0.05, 0.0])  # A higher score must never lower the confidence.


def _least_confidence(sure: np.ndarray, gains: np.ndarray, is_assumed: bool) -> float:
    """Return the limit with the best F1, given what each row gains by an answer. Blurring keeps it off lucky gaps."""
    limits, usual = _logit(_LIMITS), _USUAL_LIMIT_IF_ALL_ANSWERED if is_assumed else _USUAL_LIMIT
    answered = 1 / (1 + np.exp((limits[:, None] - _logit(sure.clip(1e-6, 1 - 1e-6))) / _BLUR))
    worth = answered @ gains - _PULL_TO_USUAL * (limits - _logit(np.array(usual))) ** 2
    if is_assumed:
        worth[(1 - answered) @ gains.clip(0) > _MOST_F1_FOR_AN_ASSUMPTION * np.count_nonzero(gains >= 0)] = -np.inf
    return round(float(_LIMITS[worth.argmax()]), 2)


def _logit(shares: np.ndarray) -> np.ndarray:
    return np.log(shares / (1 - shares))
