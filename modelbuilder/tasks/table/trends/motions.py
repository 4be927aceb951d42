"""The ways in which a level may move over time, each as a Gaussian process.

Times run from 0 to 1 over the past's knots, and on from there over the future's.
"""

from dataclasses import dataclass

import numpy as np

REACH = 3  # A trend is carried on for this many times the length of the past.
_BEND_FADES = 0.4  # A slope that has changed before will change again, so it fades over this share of the past.
_SWING = 0.08  # How long a swing lasts, as a share of the past.
_LEAST_LINE = 0.02  # Of its highest point, for a falling line whose logarithm is taken.
_RATES = np.outer([-1, 1], np.arange(0.5, 6, 0.25)).ravel()  # Over the length of the past.


@dataclass(frozen=True)
class Motion:
    covariance: np.ndarray  # Of each unknown, past or future, with those of the past.
    price: float = 0.0  # The gain in log likelihood that it must bring. What is carried on costs more.
    carries_on: bool = False  # It moves the level in the future.


def knot_times(knots: int) -> np.ndarray:
    return np.arange((1 + REACH) * (knots - 1) + 1) / (knots - 1)


def tents(progress: np.ndarray, knots: int) -> np.ndarray:
    """Return each past knot's share in each of these times, for straight lines between the knots."""
    return np.maximum(0, 1 - np.abs(progress[:, None] * (knots - 1) - np.arange(knots)))


def plain_motions(knots: int) -> list[Motion]:
    """Return a steady drift, a random walk, and a flicker that leaves no trace."""
    times = knot_times(knots)
    drift = Motion(np.outer(times - 0.5, times[:knots] - 0.5), 1.5, True)
    return [
        drift,
        Motion(np.minimum.outer(times, times[:knots])),
        Motion(np.eye(len(times), knots) / knots),
    ]


def swing(knots: int) -> Motion:
    """Return a level that leaves its mean smoothly for a while, and comes back."""
    times = knot_times(knots)
    return Motion(np.exp(-np.square(np.subtract.outer(times, times[:knots]) / _SWING)), 1.0)


def bend(knots: int) -> Motion:
    """Return a level whose slope takes a random walk."""
    times = knot_times(knots)
    times = np.where(times > 1, 1 - _BEND_FADES * np.expm1((1 - times) / _BEND_FADES), times)
    earlier, later = np.minimum.outer(times, times[:knots]), np.maximum.outer(times, times[:knots])
    return Motion(earlier * later + earlier**2 * (3 * later - earlier) / 6, 5.0, True)


def straight_line(knots: int, first: float, last: float) -> Motion:
    """Return the logarithm of a level that runs in a straight line, from about `first` to about `last`."""
    times, highest = knot_times(knots), max(first, last)
    line = np.maximum((first + (last - first) * times) / highest, _LEAST_LINE)
    shapes = np.column_stack([np.log(line), np.where(line > _LEAST_LINE, line[:knots].min() * times / line, 0)])
    return Motion(shapes @ shapes[:knots].T, 2.0, True)


def exponential(knots: int, progress: np.ndarray, level: np.ndarray) -> Motion:
    """Return a level that grows or settles by a steady share, at about the rate of the one given for these times."""
    times = knot_times(knots)
    past = np.exp(np.outer(_RATES, times[:knots]))
    past -= past.mean(axis=1, keepdims=True)
    rate = _RATES[np.argmax(np.abs(past @ np.interp(times[:knots], progress, level)) / np.linalg.norm(past, axis=1))]
    curve = np.exp(tempered(rate * (times - 1)) if rate > 0 else rate * times)
    shapes = np.column_stack([curve, 0.2 * (times - (rate > 0)) * curve])
    return Motion(shapes @ shapes[:knots].T, 4.0, True)


def tempered(growth: np.ndarray) -> np.ndarray:
    """Let a level whose logarithm grows so much go on as a straight line, once it has doubled."""
    excess = np.maximum(growth - np.log(2), 0)
    return growth - excess + np.log1p(excess)
