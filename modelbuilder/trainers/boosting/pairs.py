"""Finds ratios, differences, sums and products of strong columns, which trees can only approximate in steps."""

from itertools import combinations

import numpy as np

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.boosting.inputs import OPERATORS, combine, fit_inputs
from modelbuilder.trainers.boosting.label_loss import LabelLoss
from modelbuilder.trainers.boosting.library import lightgbm
from modelbuilder.trainers.contract import Trial, TrialControl, check_stop

NO_PAIRS = np.empty((0, 3), np.int64)
SAMPLE_ROWS = 5000
STRONG_COLUMNS = 8
MIN_DISTINCT = 10


def choose_pairs(
    trial: Trial, arrays: TrainingArrays, control: TrialControl, rows: np.ndarray, labels: np.ndarray, loss: dict
) -> np.ndarray:
    """Return the most useful (operator, left, right), judged under LightGBM's `loss` on a sample of these rows."""
    sample = np.sort(np.random.default_rng(trial.seed).permutation(len(rows))[:SAMPLE_ROWS])
    sampled = None if labels.ndim == 2 else labels[sample]
    if sampled is None:
        loss = loss | {"objective": LabelLoss(labels[sample], np.ones(len(sample), np.float32)), "max_delta_step": 4.0}

    def gains_of(matrix: np.ndarray) -> np.ndarray:
        parameters = loss | {"learning_rate": 0.25, "num_leaves": 16, "max_bin": 31, "seed": trial.seed}
        parameters |= {"feature_fraction": min(0.5, 60 / matrix.shape[1]), "lambda_l2": 1.0}
        data, rounds = lightgbm.Dataset(matrix, sampled), max(8, 40 // loss.get("num_class", 1))
        check_stop(control)
        booster = lightgbm.train(parameters, data, rounds, callbacks=[lambda _: check_stop(control)])
        return booster.feature_importance("gain")

    numbers = arrays.numbers[rows[sample]]
    varied = [at for at in range(arrays.summary.own_numbers) if len(np.unique(numbers[:500, at])) >= MIN_DISTINCT]
    varied = [at for at in varied if at not in arrays.summary.directions]  # A ratio could lead round a rule.
    if len(varied) < 2:
        return NO_PAIRS
    matrix = fit_inputs(arrays, rows[sample], NO_PAIRS, trial.seed)[1]
    if len(varied) > STRONG_COLUMNS:
        gains = gains_of(matrix)
        varied = sorted(varied, key=lambda at: -gains[at])[:STRONG_COLUMNS]
    spread = {at: np.nanstd(numbers[:, at], dtype=np.float64) for at in varied}
    every = list(combinations(varied, 2))
    # Adding a column to one many times its size changes nothing.
    alike = [(left, right) for left, right in every if spread[left] / 8 < spread[right] < spread[left] * 8]
    pairs = [every if operator in ("Div", "Mul") else alike for operator in OPERATORS]
    candidates = np.array([(code, *pair) for code, each in enumerate(pairs) for pair in each])
    gains = gains_of(np.hstack([combine(numbers, candidates), matrix]))
    return candidates[np.sort(np.argsort(-gains[: len(candidates)], kind="stable")[: trial.settings["pairs"]])]
