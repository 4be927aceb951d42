"""Find ratios, differences, sums and products of strong columns, which trees can only approximate in steps."""

from itertools import combinations
from typing import Any

import numpy as np

from modelbuilder.trainers.arrays import TrainingArrays
from modelbuilder.trainers.boosting.columns import OPERATORS, combine, fit_columns
from modelbuilder.trainers.boosting.library import lightgbm
from modelbuilder.trainers.contract import TrialControl, check_stop

NO_PAIRS = np.empty((0, 3), np.int64)
SAMPLE_ROWS = 5000
STRONG_COLUMNS = 8
MIN_DISTINCT = 10


def choose_pairs(
    arrays: TrainingArrays,
    rows: np.ndarray,
    labels: np.ndarray,
    objective: dict[str, Any],
    count: int,
    seed: int,
    control: TrialControl,
) -> np.ndarray:
    """The `count` most useful (operator, left, right), judged on a sample of one fold's training rows."""
    sample = np.sort(np.random.default_rng(seed).permutation(len(rows))[:SAMPLE_ROWS])
    numbers = arrays.numbers[rows[sample]]
    plain = numbers.shape[1] - arrays.summary.text_summaries
    varied = [at for at in range(plain) if len(np.unique(numbers[:500, at])) >= MIN_DISTINCT]
    if len(varied) < 2:
        return NO_PAIRS
    matrix = fit_columns(arrays, rows[sample], NO_PAIRS, seed)[1]
    if len(varied) > STRONG_COLUMNS:
        gains = _gains(matrix, labels[sample], objective, seed, control)
        varied = sorted(varied, key=lambda at: -gains[at])[:STRONG_COLUMNS]
    spread = {at: np.nanstd(numbers[:, at], dtype=np.float64) for at in varied}
    candidates = np.array(
        [
            (code, left, right)
            for code, operator in enumerate(OPERATORS)
            for left, right in combinations(varied, 2)
            # Adding a column to one many times its size changes nothing.
            if operator in ("Div", "Mul") or spread[left] / 8 < spread[right] < spread[left] * 8
        ]
    )
    gains = _gains(np.hstack([combine(numbers, candidates), matrix]), labels[sample], objective, seed, control)
    return candidates[np.sort(np.argsort(-gains[: len(candidates)], kind="stable")[:count])]


def _gains(
    matrix: np.ndarray, labels: np.ndarray, objective: dict[str, Any], seed: int, control: TrialControl
) -> np.ndarray:
    parameters = objective | {"learning_rate": 0.25, "num_leaves": 16, "max_bin": 31, "seed": seed}
    parameters |= {"feature_fraction": min(0.5, 60 / matrix.shape[1]), "lambda_l2": 1.0}
    rounds = max(8, 40 // objective.get("num_class", 1))
    check_stop(control)
    booster = lightgbm.train(
        parameters, lightgbm.Dataset(matrix, labels), rounds, callbacks=[lambda _: check_stop(control)]
    )
    return booster.feature_importance("gain")
