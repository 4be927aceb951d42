"""Tells how much of each motion there is in a level, and so where the level is going.

Their sizes are chosen by the marginal likelihood, which amounts to validating each moment's forecast from the moments
before it. A steady drift then carries on, while a random walk or a single jump stays where it ended.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modelbuilder.tasks.table.trends.motions import Motion

_SIZES = np.append(0, 10.0 ** np.arange(-4, 8.1, 0.5))  # A motion's variance, in units of the noise's.
_ANYWHERE, _NEARBY = np.arange(0, len(_SIZES), 3), np.array([-3, -1, 1, 3])  # Places in `_SIZES`, and steps.
_MAX_SWEEPS, _WORTH_A_SWEEP = 6, 0.3
_SERIES_TO_JUDGE_BY = 30
_NOISE_FLOOR = 1e-8  # Of the label's variance. It keeps a label without any noise within double precision.


@dataclass(frozen=True)
class Smoothed:
    values: np.ndarray  # [series, unknowns], past and future.
    likelihood: float  # Its logarithm, less the prices of the motions in use.
    gain: float  # Over a level that never moves.


def smooth(gram: np.ndarray, rows: int, seen: np.ndarray, motions: list[Motion]) -> Smoothed:
    """Estimate the unknowns of several series that move alike, of which so many rows show those at the places `seen`.

    `gram` has, for each series, the products among the columns of those unknowns and, last, of the label.
    """
    strengths, directions = np.linalg.eigh(gram[:, :-1, :-1])
    known = strengths > 1e-9 * max(1.0, strengths.max())
    roots = np.sqrt(np.where(known, strengths, 1.0))
    whitening = (directions * (roots * known)[:, None, :]).mT
    observed = np.einsum("skd,sk->sd", directions, gram[:, :-1, -1]) / roots * known
    spreads = whitening @ np.stack([each.covariance[seen] for each in motions])[:, None] @ whitening.mT
    squares, prices = gram[:, -1, -1].sum(), np.array([each.price for each in motions])
    noise = max(squares - np.square(observed).sum(), _NOISE_FLOOR * squares, 1e-200)
    # With the observations as a last row, one factorisation gives both the determinant and the misfit.
    corners = 2 * np.square(observed).sum(axis=1) + noise
    bordered = np.tile(np.eye(len(seen) + 1), (len(gram), 1, 1))
    bordered[:, -1, :-1], bordered[:, -1, -1] = observed, corners
    padded = np.pad(spreads, [(0, 0), (0, 0), (0, 1), (0, 1)])

    def likelihoods(choices: np.ndarray, series: int) -> np.ndarray:
        """Judge each row of `choices` by the first so many series, with the noise's variance at its likeliest."""
        factors = np.linalg.cholesky(np.tensordot(_SIZES[choices], padded[:, :series], 1) + bordered[:series])
        misfit = noise + np.square(factors[..., -1, :-1]).sum(axis=(1, 2))
        complexity = np.log(np.diagonal(factors, axis1=2, axis2=3)[..., :-1]).sum(axis=(1, 2))
        return (
            -max(rows - int(np.count_nonzero(known[series:])), 1) * np.log(misfit) / 2
            - complexity
            - (choices > 0) @ prices
        )

    def estimates(sizes: np.ndarray) -> np.ndarray:
        covariance = np.tensordot(sizes, spreads, 1) + np.eye(len(seen))
        duals = (whitening.mT @ np.linalg.solve(covariance, observed[..., None]))[..., 0]
        return duals @ np.tensordot(sizes, [each.covariance for each in motions], 1).T

    # Each motion that carries on is tried beside those that do not, and the accounts are averaged by their likelihood.
    common = [at for at, each in enumerate(motions) if not each.carries_on]
    accounts = [common, common[::-1], *([at, *common[::-1]] for at, each in enumerate(motions) if each.carries_on)]
    found = [
        _likeliest(lambda choices: likelihoods(choices, _SERIES_TO_JUDGE_BY), len(motions), each) for each in accounts
    ]
    found = [
        max(found[:2], key=lambda sizes: likelihoods(sizes[None], _SERIES_TO_JUDGE_BY)[0]),
        *(sizes for sizes, account in zip(found[2:], accounts[2:], strict=True) if sizes[account[0]]),
    ]
    *values, still = likelihoods(np.stack([*found, 0 * found[0]]), len(gram))
    odds = np.exp(np.array(values) - max(values))
    mean = np.average([estimates(_SIZES[sizes]) for sizes in found], axis=0, weights=odds)
    return Smoothed(mean, float(max(values)), float(max(values) - still))


def _likeliest(likelihoods: Callable[[np.ndarray], np.ndarray], count: int, turns: list[int]) -> np.ndarray:
    """Return the likeliest size of each motion, as places in `_SIZES`, by changing those in `turns` one at a time."""
    best, value = np.zeros(count, int), -np.inf
    for _ in range(_MAX_SWEEPS):
        before = value
        for motion in [turns[0], *turns]:  # The first is settled before any other can take its place.
            places = np.append(0, np.clip(best[motion] + _NEARBY, 0, len(_SIZES) - 1)) if best[motion] else _ANYWHERE
            choices = np.tile(best, (len(places), 1))
            choices[:, motion] = places
            values = likelihoods(choices)
            if values.max() > value:
                best, value = choices[values.argmax()], values.max()
        if value < before + _WORTH_A_SWEEP:
            break
    return best
