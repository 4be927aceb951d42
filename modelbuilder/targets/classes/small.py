"""What suits a small class, which is seldom the likeliest even for a good model: its metric and its threshold."""

import numpy as np

from modelbuilder.engine.held_out import Truth
from modelbuilder.project.runs import RunRecord

SMALL_SHARE = 0.125
FEW_OF_A_CLASS = 10  # A class with fewer held-out rows cannot be judged.
OVERLOOKED_BELOW = 0.05  # A class is overlooked if less than this share of its rows is found.
_FEWEST_TO_SEEK = 5
_MOST_GIVEN_UP = 0.03  # Where accuracy is the aim, classes with thresholds may have this share of the rows in all.
_CLEAR_RANKING = 2.0  # In standard errors.
_LEAST_LIFT = 1.2  # A flagged row is at least this many times likelier to be of the class than any row is.
_BINS = 400
_NEWTON_STEPS = 30


def suited_metric(record: RunRecord, shares: np.ndarray) -> str | None:
    """Return the metric for a run whose classes have these shares of the rows, or None if accuracy will do."""
    small = (shares < SMALL_SHARE) & (shares * record.rows_used >= _FEWEST_TO_SEEK - 0.5)
    if record.positive is not None:
        return "f1" if small[(record.classes or []).index(record.positive)] else None
    return "macro-f1" if small.any() and shares.max() > 1 - SMALL_SHARE else None


def fit_thresholds(record: RunRecord, predicted: np.ndarray, truth: Truth, sought: int) -> dict[int, float]:
    """Return a threshold for each class that needs one. `sought` is the class that the metric f1 is about."""
    shares = np.bincount(truth.labels, truth.shares, predicted.shape[1]) / len(predicted)
    # With equal weights for all classes, a small one is given more than its true probability.
    highest = 0.99 if record.settings.training.balance_classes else 0.5
    if len(shares) == 2:
        wanted = [int(shares.argmin())]
    elif record.metric == "f1":
        wanted = [sought]
    elif shares.max() > 1 - SMALL_SHARE:
        wanted = [code for code in range(len(shares)) if code != shares.argmax()]
    else:
        overlooked = overlooked_classes(predicted.argmax(axis=1), truth)
        wanted = [code for code in np.argsort(shares, kind="stable").tolist() if code in overlooked]
        wanted = wanted[: np.searchsorted(np.cumsum(shares[wanted]), _MOST_GIVEN_UP, "right")]
    accuracy_first = len(shares) > 2 and record.metric == "accuracy"
    thresholds = {}
    for code in wanted:
        if threshold := _threshold(predicted[:, code], truth.labels == code, truth.shares):
            if accuracy_first:  # The class is then named no more often than it occurs.
                threshold = max(threshold, float(np.quantile(predicted[:, code], 1 - shares[code])))
            thresholds[code] = float(f"{min(threshold, highest):.2g}")
    return thresholds


def class_evidence(truth: Truth) -> np.ndarray:
    """Return how many independent rows each class has."""
    if truth.units is None:
        return np.bincount(truth.labels)
    width = int(truth.labels.max()) + 1
    return np.bincount(np.unique(truth.units.astype(np.int64) * width + truth.labels) % width)


def overlooked_classes(decided: np.ndarray, truth: Truth) -> list[int]:
    """Return the classes that have enough rows to be judged, and of which next to none is found."""
    sizes = np.bincount(truth.labels)
    found = np.bincount(truth.labels, decided == truth.labels)
    return np.flatnonzero((sizes >= FEW_OF_A_CLASS) & (found < OVERLOOKED_BELOW * sizes)).tolist()


def _threshold(probabilities: np.ndarray, member: np.ndarray, weights: np.ndarray) -> float | None:
    """Return the probability from which to name the class, or None if the probabilities do not rank its rows.

    The peak of the measured F1 would be partly luck, and would flatter the score. So a curve with only two parameters
    is fitted to the labels, and the threshold follows from the F1 that this curve expects.
    """
    clipped = probabilities.astype(np.float64).clip(1e-7, 1 - 1e-7)
    logits = np.log(clipped / (1 - clipped))
    bins = ((logits - logits.min()) * (_BINS / (np.ptp(logits) or 1))).astype(np.intp)
    sizes = np.bincount(bins, weights)
    used = sizes > 0
    hits, logits, sizes = np.bincount(bins, weights * member)[used], np.bincount(bins, weights * logits), sizes[used]
    logits, count = logits[used] / sizes, int(member.sum())
    if not _FEWEST_TO_SEEK <= count < len(member):
        return None
    others = sizes - hits
    area = hits @ (np.cumsum(others) - others / 2) / (hits.sum() * others.sum())
    if area - 0.5 < _CLEAR_RANKING * chance_spread_of_area(count, len(member) - count):
        return None
    slope, intercept = _calibration(logits, hits, sizes, count)
    if slope <= 0:
        return None
    expected = sizes * _logistic(slope * logits + intercept)
    best = np.max(2 * np.cumsum(expected[::-1]) / (np.cumsum(sizes[::-1]) + expected.sum()))
    # F1 peaks at a chance of half its best value. The peak is flat, so a weak model finds far more a little below it.
    chance = min(max(best / (3 - best), _LEAST_LIFT * hits.sum() / sizes.sum()), 0.5)
    return float(_logistic((np.log(chance / (1 - chance)) - intercept) / slope))


def chance_spread_of_area(inside: np.ndarray | int, outside: np.ndarray | int) -> np.ndarray:
    """Return the standard error of a random ranking's AUC, with this many rows in the class and out of it."""
    return np.sqrt((1 / np.maximum(inside, 1) + 1 / np.maximum(outside, 1)) / 12)


def _calibration(logits: np.ndarray, hits: np.ndarray, sizes: np.ndarray, count: int) -> tuple[float, float]:
    """Fit Platt's curve to binned rows. Its softened labels keep the slope finite when no row is out of order."""
    hits = hits * (count + 1) / (count + 2) + (sizes - hits) / (sizes.sum() - hits.sum() + 2)
    design = np.column_stack([logits, np.ones(len(logits))])

    def loss(curve: np.ndarray) -> float:
        return sizes @ np.logaddexp(0, design @ curve) - hits @ (design @ curve)

    curve = np.array([0.0, np.log(hits.sum() / (sizes - hits).sum())])
    for _ in range(_NEWTON_STEPS):
        fitted = _logistic(design @ curve)
        curvature = (design.T * (sizes * fitted * (1 - fitted))) @ design + 1e-9 * np.eye(2)
        step = np.linalg.solve(curvature, design.T @ (hits - sizes * fitted))
        curve = min((curve + step / 4**halvings for halvings in range(5)), key=loss)
        if np.abs(step).max() < 1e-5:
            break
    return float(curve[0]), float(curve[1])


def _logistic(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
