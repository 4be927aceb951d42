"""Measures how much of a random split's score is memory of neighbouring rows, and not skill.

The probe's models are too small to remember rows as the real trainers do. So they are given a memory: a row's
prediction is corrected by the errors on those rows of its subject, or of its time, that a random split would train on.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.selecting.probe.inputs import input_matrix
from modelbuilder.data.selecting.probe.models import predict_both

_FOLDS = 3
_MOST_CLASSES = 100
_RARE_SHARE = 0.2  # Below it, accuracy hardly moves whatever the model knows.
_CLEAR = 3.5  # In standard errors. Each table has several suspects, and each has several ways to show.
_ORIGINS = (0.5, 0.67, 0.83)  # On average as many rows lie before these as a random fold trains on.
_WINDOWS = (1, 5, 25, 150)  # Rows on either side.
_ROWS_FOR_BURSTS = 100  # With fewer, the few stretches that could be held out would judge worse than a random split.
_NEGLIGIBLE = 0.01  # Where the models are all but perfect, their errors show only how crude they are.
_MOST_SLOPES, _MOST_SERIES = 5, 2


class Gap(NamedTuple):
    """The probe's figures under a random split and under a cautious one."""

    measure: Literal["accuracy", "auc", "mae"]
    random_score: float
    cautious_score: float
    remembered: float  # The share of the squared error that memory takes away, or 0 if that could be chance.
    outdated: float = 0.0  # The share of the squared error on later rows that a random split hides, likewise.


NO_GAP = Gap("accuracy", np.nan, np.nan, 0.0)


class MemoryProbe:
    """Compares splits on one sample of the rows. Arrays have an entry for each of those rows."""

    def __init__(self, columns: Sequence[Column], rows: np.ndarray, target: np.ndarray, numeric: bool) -> None:
        self._columns, self._rows, self._target, self._numeric = columns, rows, target, numeric
        if numeric:
            self._target = target = target.clip(-1e100, 1e100)
            low, high = np.quantile(target, [0.01, 0.99])  # A few immense labels would decide every comparison.
            tamed = target.clip(low, high) if low < high else target
            self._centre, self._unit = tamed.mean(), tamed.std() or 1.0
            self._outputs = ((tamed - self._centre) / self._unit).astype(np.float32)[:, None]
        else:
            classes, counts = np.unique(target, return_counts=True)
            self._classes = classes[np.argsort(-counts, kind="stable")[:_MOST_CLASSES]]
            self._outputs = (target[:, None] == self._classes).astype(np.float32)
        self._inputs = input_matrix(columns, rows, self._outputs.shape[1])
        self._forest_share = 0.5

    def by_unit(self, units: np.ndarray) -> Gap:
        """Compare a split that keeps the rows of each unit together with one that does not."""
        cautious = self._cross_validated(self._inputs, units)
        errors, parts = self._outputs - cautious, np.random.default_rng(0).integers(5, size=len(units))
        sums, counts = _sums_nearby(errors, units, parts, len(units))
        memories = [sums / (counts + doubt) for doubt in (0.1, 1, 5, 25)]
        memory = min(memories, key=lambda each: np.square(errors - each).sum())
        if _standard_errors(np.sum(errors * memory, axis=1)) < _CLEAR * np.sqrt(2):  # Each pair is there twice.
            memory = np.zeros_like(memory)
        return self._gap(cautious + memory, cautious, np.ones(len(units), bool), _share_saved(errors, memory))

    def by_time(self, times: np.ndarray, calendar: np.ndarray, units: np.ndarray, forward: bool) -> Gap:
        """Compare predicting later rows with predicting those in between. The rows are in order of `times`.

        The `calendar` has further inputs, for patterns that repeat. With `forward`, later rows are tried even if
        memory gains nothing, since the models may have learnt the time from other columns.
        """
        inputs = np.column_stack([self._inputs, calendar])
        between = self._cross_validated(inputs, units)
        errors = self._outputs - between
        clear = [
            each.ravel()
            for each in self._memories_of_time(errors, units)
            if _standard_errors(np.bincount(units, np.sum(errors * each, axis=1))) > _CLEAR * np.sqrt(2)
        ]
        memory = np.zeros_like(errors)
        if clear:
            memories = np.column_stack(clear)
            memory = (memories @ np.linalg.lstsq(memories, errors.ravel())[0]).reshape(errors.shape)
        later, tested = between.copy(), np.zeros(len(times), bool)
        origins = np.unique(np.searchsorted(times, times[(np.array(_ORIGINS) * len(times)).astype(int)]))
        origins = origins[origins >= len(times) // 5] if clear or forward else origins[:0]
        for start, end in zip(origins, [*origins[1:], len(times)], strict=False):
            trains, judged = _earlier_and_later(units, start, end)
            rows = trains | judged
            later[judged] = self._mixed(predict_both(inputs[rows], self._outputs[rows], trains[rows]))
            tested |= judged
        if not tested.any():
            return NO_GAP
        losses = [np.square(self._outputs - each).sum(axis=1) * tested for each in (between + memory, later)]
        is_clear = _standard_errors(np.bincount(units, losses[1] - losses[0])) > _CLEAR
        gap = self._gap(between + memory, later, tested, _share_saved(errors, memory))
        hidden = (losses[1].sum() - losses[0].sum()) / (losses[1].sum() + _NEGLIGIBLE * tested.sum())
        return gap._replace(outdated=float(hidden)) if is_clear else gap

    def _memories_of_time(self, errors: np.ndarray, units: np.ndarray) -> Iterator[np.ndarray]:
        """Yield what nearby rows say of each row's error: as a level, for its own series, and as an input's effect."""
        everything = np.zeros(len(errors), np.int64)
        for window in _WINDOWS[len(errors) < _ROWS_FOR_BURSTS :]:
            sums, counts = _sums_nearby(errors, everything, units, window)
            yield sums / (counts + 1)
        if errors.shape[1] > _MOST_SLOPES:
            return
        categories = [each for each in self._columns if each.kind == "category" and each.distinct < len(errors) / 10]
        for column in sorted(categories, key=lambda each: -each.distinct)[:_MOST_SERIES]:
            # What a category's rows share at all times is no drift.
            series = column.codes(self._rows) + 1
            sums, counts = _sums_nearby(errors, series, units, len(errors))
            usual = sums / np.maximum(counts, 1)
            sums, counts = _sums_nearby(errors, series, units, max(_WINDOWS[2], 2 * column.distinct))
            yield (sums - counts * usual) / (counts + 1)
        centred = self._inputs - self._inputs.mean(axis=0)
        spreads = np.einsum("ij,ij->j", centred, centred)
        explained = np.square(centred.T @ self._outputs).sum(axis=1) / (spreads + 1)
        for place in np.argsort(-explained, kind="stable")[:_MOST_SLOPES]:
            values = centred[:, [place]]
            tilts = errors * values
            for window in _WINDOWS[2:]:
                sums, counts = _sums_nearby(tilts - tilts.mean(axis=0), everything, units, window)
                yield values * sums / (counts + 1)

    def _cross_validated(self, inputs: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Predict each row from the rows of other units."""
        places = np.unique(units, return_inverse=True)[1]
        folds = np.random.default_rng(0).permutation(places.max() + 1)[places] % _FOLDS
        both = np.zeros((2, *self._outputs.shape))
        for fold in range(_FOLDS):
            both[:, folds == fold] = predict_both(inputs, self._outputs, folds != fold)
        apart = both[1] - both[0]
        best = np.sum(apart * (self._outputs - both[0])) / max(np.square(apart).sum(), 1e-12)
        self._forest_share = float(np.clip(best, 0, 1))
        return self._mixed(both)

    def _mixed(self, both: np.ndarray) -> np.ndarray:
        mixed = (1 - self._forest_share) * both[0] + self._forest_share * both[1]
        return mixed.clip(self._outputs.min(), self._outputs.max())

    def _gap(self, random: np.ndarray, cautious: np.ndarray, judged: np.ndarray, remembered: float) -> Gap:
        target, both = self._target[judged], (random[judged], cautious[judged])
        if self._numeric:
            errors = [float(np.abs(self._centre + self._unit * each[:, 0] - target).mean()) for each in both]
            return Gap("mae", errors[0], errors[1], remembered)
        rare = target == self._classes[-1]
        if len(self._classes) == 2 and 0 < rare.mean() < _RARE_SHARE:
            return Gap("auc", _auc(both[0][:, 1], rare), _auc(both[1][:, 1], rare), remembered)
        right = [float(np.mean(self._classes[each.argmax(axis=1)] == target)) for each in both]
        return Gap("accuracy", right[0], right[1], remembered)


def _earlier_and_later(units: np.ndarray, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """Mark the rows before `start`, and those from there to `end`. Of units that span both, each side gets some."""
    places = np.arange(len(units))
    earlier, later = places < start, (places >= start) & (places < end)
    spanning, is_judged = np.isin(units, np.intersect1d(units[earlier], units[later])), units % _FOLDS == 0
    trains, judged = earlier & ~(spanning & is_judged), later & ~(spanning & ~is_judged)
    return (trains, judged) if trains.any() and judged.any() else (earlier, later)


def _sums_nearby(
    values: np.ndarray, groups: np.ndarray, apart: np.ndarray, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """Sum and count, for each row, the rows of its group within the window that differ from it in `apart`."""
    counted = np.column_stack([values, np.ones(len(values))])
    alike = np.unique(groups * (apart.max() + 1) + apart, return_inverse=True)[1]
    sums = _window_sums(counted, groups, window) - _window_sums(counted, alike, window)
    return sums[:, :-1], sums[:, -1:]


def _window_sums(values: np.ndarray, groups: np.ndarray, window: int) -> np.ndarray:
    places = groups.astype(np.int64) * (len(values) + window) + np.arange(len(values))
    order = np.argsort(places)
    totals = np.vstack([np.zeros(values.shape[1]), np.cumsum(values[order], axis=0)])
    starts, ends = np.searchsorted(places[order], [places - window, places + window + 1])
    return totals[ends] - totals[starts]


def _standard_errors(terms: np.ndarray) -> float:
    """Return how far the sum lies above 0. Its own terms give the scale, so a few large ones prove nothing."""
    return float(terms.sum() / max(np.linalg.norm(terms), 1e-9))


def _share_saved(errors: np.ndarray, memory: np.ndarray) -> float:
    before = np.square(errors).sum()
    return float((before - np.square(errors - memory).sum()) / (before + _NEGLIGIBLE * len(errors)))


def _auc(scores: np.ndarray, positive: np.ndarray) -> float:
    others = np.sort(scores[~positive])
    below = np.searchsorted(others, scores[positive], "left") + np.searchsorted(others, scores[positive], "right")
    return float(below.mean() / (2 * len(others)))
