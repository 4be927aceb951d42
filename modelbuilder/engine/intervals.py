"""Says how far a score on new rows may lie from the one that was measured, from how far each row pulls it."""

import numpy as np

from modelbuilder.scenarios.metrics import Metric

Z_95 = 1.96
_MANY_UNITS = 150
_LARGEST_FACTOR = 5.0


def by_unit(pulls: np.ndarray, units: np.ndarray | None) -> np.ndarray:
    return pulls if units is None else np.bincount(np.unique(units, return_inverse=True)[1], pulls)


def margin_of(pulls: np.ndarray, units: np.ndarray | None) -> float:
    """Return how far a figure with these pulls may lie from its value, on 95% of samples.

    Where a few rows do most of the pulling, as those of a rare class do, only so many say how large the error is.
    """
    pulls = by_unit(pulls, units).astype(np.float64)
    if not (error := float(np.linalg.norm(pulls))) or not np.isfinite(error):
        return error
    return _widened(min(len(pulls), round(1 + 1.5 / float(np.sum((pulls / error) ** 4))))) * error


def interval(metric: Metric, value: float, pulls: np.ndarray, units: np.ndarray | None) -> tuple[float, float]:
    """Return the interval for other units of the same kind."""
    pulls = by_unit(pulls, units)
    few = len(pulls) < _MANY_UNITS
    centre, margin = value, (_widened(len(pulls)) if few else Z_95) * float(np.linalg.norm(pulls))
    if metric.is_share:  # Wilson's interval stays honest about a perfect score on few rows.
        doubt = Z_95**2 / len(pulls)
        centre, margin = (value + doubt / 2) / (1 + doubt), float(np.hypot(margin, doubt / 2)) / (1 + doubt)
    lowest, highest = metric.limits
    return max(lowest, min(value, centre - margin)), min(highest, max(value, centre + margin))


def interval_for_later(metric: Metric, value: float, pulls: np.ndarray, blocks: np.ndarray) -> tuple[float, float]:
    """Return the interval for the time to come, given each row's block of time.

    More rows make the past's score surer, but not the future's: that is one more period, and differs as periods do.
    """
    low, high = interval(metric, value, pulls, None)
    _, block_of, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    if (count := len(sizes)) < 2:
        return low, high
    between = np.square(by_unit(pulls, block_of)) @ (len(pulls) / sizes) * count / (count - 1)
    by_chance = np.square(pulls).sum() * count * (1 + np.sqrt(2 / count))
    margin = _widened(count) * float(np.sqrt(max(between - by_chance, 0)))
    lowest, highest = metric.limits
    ends = [value - margin, value + margin]
    # An error has no upper limit, and grows or shrinks by a factor.
    best = highest if metric.higher_is_better else lowest
    if np.isinf(highest - lowest) and np.isfinite(best) and value != best:
        factor = np.exp(min(margin / abs(value - best), np.log(_LARGEST_FACTOR)))
        ends = [best + (value - best) * factor, best + (value - best) / factor]
    return float(max(lowest, min(low, *ends))), float(min(highest, max(high, *ends)))


def _widened(units: int) -> float:
    """Return the standard errors that cover 95%, when so few units say how large one is: nearly Student's t."""
    free = max(units - 1, 1)
    return (Z_95 + 2.4 / free + 3 / free**2) * float(np.sqrt(units / free))
