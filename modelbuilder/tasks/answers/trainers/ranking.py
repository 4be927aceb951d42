"""The ranker's back end fits its linear model by AdaGrad, one question at a time."""

import math
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from modelbuilder.features.naming import nameable_words
from modelbuilder.features.weights import Weights, under
from modelbuilder.tasks.answers.predictor.pieces import covering, pieces_of
from modelbuilder.tasks.answers.predictor.ranker import LENGTH_KINDS, Ranker, edge_scores, words_of
from modelbuilder.tasks.answers.predictor.spans import run_scores
from modelbuilder.tasks.answers.trainers.examples import AnswerRows, Example
from modelbuilder.tasks.answers.trainers.judging import Judge
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import Stopped, Trial, TrialControl, TrialResult, check_stop

_CHARACTERS = 1200  # Of a passage, in one step.
_DAMPING, _STEPS_IN_ANY_CASE = 1.0, 60
_VOCABULARY_ROWS, _MOST_WORDS, _CUE_SHARE = 1500, 2000, 0.01


def warm_up() -> None:
    pass


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    """Fit and judge each fold. The last one's model then learns its held-out rows too, and ships."""
    rows, random = AnswerRows(arrays), np.random.default_rng(trial.seed)
    judge, fits, epochs = Judge(rows, control), rows.fits(trial.folds), trial.settings["epochs"]
    turn = trial.settings["seconds"] / len(fits) if trial.paced else np.inf
    weights, info = Weights(), dict[str, float]()
    with suppress(Stopped):
        for training, folds in fits:
            ranker = _new_ranker(rows, random.permutation(training)[:_VOCABULARY_ROWS])
            learner = _Learner(ranker, trial.settings["rate"], rows, random, control)
            done = learner.learn(training, epochs, turn)
            ranker = learner.averaged()
            weights = ranker.to_arrays()
            info = {"epochs": done, "whole": done == epochs, "rows": round(min(done, 1) * len(training))}
            for fold in folds:
                judge.ask(ranker, fold)
                control.report(fraction=(fold + 1) / len(trial.folds))
        if done >= 1:
            learner.learn(rows.rest_and_as_many(training, random), min(done, 2), turn / 2)
            weights = learner.averaged().to_arrays()
    return judge.result(under("ranker", weights), {}, info)


class _Learner:
    def __init__(
        self, ranker: Ranker, rate: float, rows: AnswerRows, random: np.random.Generator, control: TrialControl
    ) -> None:
        self.ranker, self._rate, self._rows, self._random, self._control = ranker, rate, rows, random, control
        self._table, self._lengths, self._steps = _Descent(ranker.table), _Descent(ranker.lengths), 0

    def averaged(self) -> Ranker:
        """Return the mean of the models after each step. The last one alone can be spoilt by a single wrong answer."""
        return replace(self.ranker, table=self._table.mean(self._steps), lengths=self._lengths.mean(self._steps))

    def learn(self, rows: np.ndarray, epochs: float, seconds: float) -> float:
        """Return the epochs that there was time for. The first steps are taken however short the time is."""
        end, steps = time.time() + seconds, round(epochs * len(rows))
        rounds = (self._rows.examples(rows, _CHARACTERS, self._random) for _ in range(steps))
        for step, example in enumerate(islice(chain.from_iterable(rounds), steps)):
            check_stop(self._control)
            if step > _STEPS_IN_ANY_CASE and time.time() > end:
                return step / len(rows)
            self._step(example)
        return epochs

    def _step(self, example: Example) -> None:
        """Raise the right run's probability among all runs and "no answer"."""
        ranker, pieces = self.ranker, pieces_of(example.passage)
        if not len(pieces):
            return
        features = ranker.features(ranker.traits(example.passage, pieces, example.question), example.question)
        kinds = ranker.length_kinds[: len(pieces)]
        scores = run_scores(*edge_scores(ranker.piece_scores(features)), ranker.lengths[kinds])
        top = max(scores.max(), 0)
        slopes = np.exp(scores - top)
        slopes /= slopes.sum() + np.exp(-top)
        if example.end > example.start:
            first, last = covering(pieces, example.start, example.end)
            slopes[first, np.clip(last - first, 0, len(kinds) - 1)] -= 1
        lasts = np.add.outer(np.arange(len(pieces)), np.arange(len(kinds)))
        of_starts, of_ends = slopes.sum(axis=1), np.bincount(lasts.ravel(), slopes.ravel())[: len(pieces)]
        of_pieces = np.array([of_starts, of_ends, np.cumsum(of_starts - of_ends) + of_ends])
        matter = np.abs(of_pieces).max(axis=0) > 1e-3  # Most pieces soon have no chance, and teach nothing.
        touched, places = np.unique(features[matter].ravel(), return_inverse=True)
        sums = [np.bincount(places, each.repeat(features.shape[1]), len(touched)) for each in of_pieces[:, matter]]
        self._table.move(touched, np.column_stack(sums), self._rate, self._steps)
        self._lengths.move(slice(None), np.bincount(kinds, slopes.sum(axis=0), LENGTH_KINDS), self._rate, self._steps)
        self._steps += 1


class _Descent:
    """Moves weights in place by AdaGrad, and knows their mean over the steps. In that, step n counts n times."""

    def __init__(self, weights: np.ndarray) -> None:
        self._weights, self._squares = weights, np.full_like(weights, _DAMPING)
        self._lateness = np.zeros(weights.shape)  # Each move, times what the steps before it count.

    def move(self, at: np.ndarray | slice, slopes: np.ndarray, rate: float, steps_before: int) -> None:
        self._squares[at] = summed = self._squares[at] + slopes**2
        moves = -rate * slopes / np.sqrt(summed)
        self._weights[at] += moves
        self._lateness[at] += moves * math.comb(steps_before + 1, 2)

    def mean(self, steps: int) -> np.ndarray:
        return (self._weights - self._lateness / max(math.comb(steps + 1, 2), 1)).astype(np.float32)


def _new_ranker(rows: AnswerRows, sample: np.ndarray) -> Ranker:
    """Return an untrained ranker. It lists only words that may be named, since exports carry them."""
    asked: dict[str, list[str]] = defaultdict(list)
    for row in sample.tolist():
        asked[rows.passages[row][:_CHARACTERS]].append(rows.questions[row][:_CHARACTERS])
    texts = ["\n".join([passage, *questions]) for passage, questions in asked.items()]  # Each passage counts once.
    counts = _texts_with_each_word(texts)
    allowed = nameable_words(texts, [word for word, _ in counts.most_common(_MOST_WORDS)])
    words = [word for word, _ in counts.most_common(_MOST_WORDS) if word in allowed]
    in_questions = _texts_with_each_word(list(chain.from_iterable(asked.values())))
    cues = [word for word in words if in_questions[word] > _CUE_SHARE * len(sample)]
    return Ranker(words, sorted(cues, key=in_questions.__getitem__), rows.longest)


def _texts_with_each_word(texts: list[str]) -> Counter[str]:
    return Counter(word for text in texts for word in dict.fromkeys(words_of(text, pieces_of(text))))
