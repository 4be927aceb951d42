"""The back end of the quick tagger: a linear model of each piece's clues, which needs numpy alone."""

import math

import numpy as np

from modelbuilder.features.naming import many
from modelbuilder.features.weights import Weights, under
from modelbuilder.tasks.entities.predictor.clues import CLUES, WORD, clue_hashes, clue_rows, tagger_logits
from modelbuilder.tasks.entities.trainers.examples import Examples
from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.contract import ALL_ROWS, Trial, TrialControl, TrialResult, check_stop

_EPOCHS, _LEAST_STEPS, _BATCH = 5, 200, 512
_CALM = 1.0  # Keeps a clue that has been seen only a few times from taking full steps.
_LEARNT = 0.01  # A piece whose error is below this is passed over, which most are.
_OWN_WORD = np.array([(WORD, 0) in clue for clue in CLUES])


def warm_up() -> None:
    """There is nothing to load."""


def fit(trial: Trial, arrays: TrainingArrays, control: TrialControl) -> TrialResult:
    examples = Examples(arrays, control)
    folds = [fold for fold in trial.folds if fold != ALL_ROWS]

    def trained(rows: np.ndarray, turn: int) -> tuple[Weights, int]:
        control.report(activity="training", fraction=turn / (len(folds) + 1))
        sample = examples.sample(rows, trial.settings["characters"]).tolist()
        known, clues = _known_clues(examples, sample, control)
        tags = np.concatenate([*map(examples.tags, sample)])
        weights = np.zeros((len(CLUES) + len(known), examples.tag_count), np.float32)
        _descend(weights, clues, tags, trial, control)
        return {"known": known, "weights": weights.astype(np.float16)}, len(sample)

    logits = {}
    for turn, fold in enumerate(folds):
        training, validation = arrays.split(fold)
        model, rows = trained(training, turn)[0], validation.tolist()
        logits[fold] = tagger_logits(model, [examples.texts[row] for row in rows], [*map(examples.pieces, rows)])
    scores, eagerness = examples.judge(logits)
    model, count = trained(np.arange(arrays.summary.rows), len(folds))
    stored = under("tagger", model) | {"eagerness": np.array(eagerness)}
    return TrialResult(scores, stored, [], {"rows": count}, fitted_all_rows=True)


def _known_clues(examples: Examples, rows: list[int], control: TrialControl) -> tuple[np.ndarray, np.ndarray]:
    """Return the hashes of the clues that many different texts share, and the rows of the weights for each piece.

    A hash names nothing, but lets a guess be checked. So a rare name must leave none.
    """
    texts, pieces = [examples.texts[row] for row in rows], []
    for row in rows:
        check_stop(control)
        pieces.append(examples.pieces(row))
    numbers: dict[str, int] = {}
    different = [numbers.setdefault(" ".join(text.casefold().split()), len(numbers)) for text in texts]
    of_pieces = np.repeat(np.array(different, np.uint64), [*map(len, pieces)])
    every, shared = [], []
    for hashes in clue_hashes(texts, pieces):
        check_stop(control)
        pairs = np.sort(hashes.astype(np.uint64) << np.uint64(32) | of_pieces)
        once_a_text = np.delete(pairs, 1 + np.flatnonzero(pairs[1:] == pairs[:-1])) >> np.uint64(32)
        values, counts = np.unique(once_a_text.astype(np.uint32), return_counts=True)
        every.append(hashes)
        shared.append(values[counts >= many(len(numbers))])
    known, clues = np.unique(np.concatenate(shared)), np.empty((len(of_pieces), len(CLUES)), np.int32)
    for clue in reversed(range(len(CLUES))):
        check_stop(control)
        clues[:, clue] = clue_rows(every.pop(), known, clue)
    return known, clues


def _descend(weights: np.ndarray, clues: np.ndarray, tags: np.ndarray, trial: Trial, control: TrialControl) -> None:
    """Fit the weights by AdaGrad on the cross-entropy.

    Now and then a piece's own word is hidden, so that the tagger learns to know a new name by its surroundings.
    """
    random = np.random.default_rng(trial.seed)
    squares, batches = np.full_like(weights, _CALM), max(1, math.ceil(len(tags) / _BATCH))
    for _ in range(max(_EPOCHS, _LEAST_STEPS // batches)):
        for batch in np.array_split(random.permutation(len(tags)), batches):
            check_stop(control)
            hidden = (random.random((len(batch), 1)) < trial.settings["hidden"]) & _OWN_WORD
            rows = np.where(hidden, np.arange(len(CLUES)), clues[batch])
            logits = weights[rows.T].sum(axis=0)
            errors = np.exp(logits - logits.max(axis=1, keepdims=True))
            errors /= errors.sum(axis=1, keepdims=True)
            errors[np.arange(len(batch)), tags[batch]] -= 1
            wrong = errors.min(axis=1) < -_LEARNT
            used, places = np.unique(rows[wrong], return_inverse=True)
            gradient = np.zeros((len(used), weights.shape[1]), np.float32)
            np.add.at(gradient, places.reshape(-1, len(CLUES)), errors[wrong, None])
            squares[used] += gradient**2
            weights[used] -= trial.settings["rate"] * gradient / np.sqrt(squares[used])
