"""Ranges, fitted to made-up errors whose true spread is known."""

import numpy as np
import pytest

from modelbuilder.targets.number.ranges.factors import summed
from modelbuilder.targets.number.ranges.horizon import Horizon
from modelbuilder.targets.number.ranges.margins import HeldOutErrors, fit_margins
from modelbuilder.targets.number.ranges.segments import Segments, band_edges


def rows_of(kind, count, seed, columns=4):
    """Return predictions, labels, numbers and category codes."""
    random = np.random.default_rng(seed)
    numbers, noise = random.normal(size=(count, columns)).astype(np.float32), random.normal(size=count)
    codes = np.column_stack([random.choice([1, 2, 3], count, p=[0.7, 0.22, 0.08]), random.integers(1, 12, count)])
    numbers[random.random(count) < 0.1, 2] = np.nan
    predicted = 10.0 * numbers[:, 0]
    if kind == "zeros":
        chance, size = 1 / (1 + np.exp(1 - numbers[:, 0] / 2)), np.exp(1.5 + numbers[:, 1] / 2)
        return chance * size, (random.random(count) < chance) * random.poisson(size), numbers, codes
    errors = {
        "even": noise,
        "category": noise * np.where(codes[:, 0] == 3, 10, 1),
        "levels": noise * np.exp(codes[:, 1] / 5),
        "band": noise * np.where(numbers[:, -1] > 1, 10, 1),
        "blanks": noise * np.where(np.isnan(numbers[:, 2]), 10, 1),
        "prediction": noise * np.exp(predicted / 12),
        "skewed": np.exp(noise) - np.exp(0.5),
    }
    return predicted, predicted + errors[kind], numbers, codes


def ranges(training, new, floor=None, units=None):
    predicted, labels, *features = training
    segments = Segments.of(predicted, *features, labels - predicted)
    rows = HeldOutErrors(predicted, labels, segments.slots(predicted, *features), np.ones(len(labels)), units)
    slots = segments.slots(new[0], *new[2:])
    below, above = (np.exp(summed(side, slots)) for side in fit_margins(rows, segments.ordered, floor))
    return new[0] - below, new[0] + above


@pytest.mark.parametrize("kind", ["even", "category", "levels", "band", "blanks", "prediction", "skewed", "zeros"])
def test_a_range_holds_within_every_sizeable_segment(kind):
    _, labels, numbers, codes = new = rows_of(kind, 20_000, 1)
    lower, upper = ranges(rows_of(kind, 3000, 0), new, 0.0 if kind == "zeros" else None)
    covered = (lower <= labels) & (labels <= upper)
    bands = [np.digitize(each, np.nanquantile(each, [0.1, 0.3, 0.7, 0.9])) for each in (new[0], *numbers.T)]
    for segment in (*bands, *codes.T, np.isnan(numbers[:, 2]).astype(int)):
        shares = (np.bincount(segment, covered) / np.bincount(segment).clip(1))[np.bincount(segment) > 0]
        assert shares.min() > 0.83 and shares.max() < 0.96


def test_even_errors_get_one_width_and_skewed_ones_a_lopsided_range():
    lower, upper = ranges(rows_of("even", 3000, 0), rows_of("even", 500, 1))
    assert upper - lower == pytest.approx(np.full(500, 2 * 1.645), rel=0.05)
    new = rows_of("skewed", 500, 1)
    lower, upper = ranges(rows_of("skewed", 3000, 0), new)
    assert np.all(upper - new[0] > 2 * (new[0] - lower))


def test_the_noisy_column_is_found_among_thousands():
    new = rows_of("band", 300, 1, columns=3000)
    lower, upper = ranges(rows_of("band", 800, 0, columns=3000), new)
    last = new[2][:, -1]
    assert np.median((upper - lower)[last > 1.2]) > 5 * np.median((upper - lower)[last < 0.8])


def test_thirty_rows_give_ranges_that_hold_on_average():
    new = rows_of("even", 1000, 99)
    ends = [ranges(rows_of("even", 30, seed), new) for seed in range(60)]
    assert np.mean([(lower <= new[1]) & (new[1] <= upper) for lower, upper in ends]) == pytest.approx(0.9, abs=0.025)


def test_a_few_units_are_not_taken_for_many_rows():
    """One unit has half of the rows and no error, and each of the others has one error in all of its rows."""
    units, new = np.append(np.arange(60).repeat(20), np.full(1200, 60)), rows_of("even", 2000, 99)

    def coverage(seed, known):
        predicted, labels, numbers, codes = (each[units] for each in rows_of("even", 61, seed))
        labels = np.where(units == 60, predicted + 0.01, labels)
        lower, upper = ranges((predicted, labels, numbers, codes), new, units=known)
        return np.mean((lower <= new[1]) & (new[1] <= upper))

    assert np.mean([coverage(seed, units) for seed in range(8)]) == pytest.approx(0.9, abs=0.04)
    assert np.mean([coverage(seed, None) for seed in range(8)]) < 0.75


def test_a_model_without_errors_gets_ranges_of_no_width():
    predicted, _, numbers, codes = new = rows_of("even", 100, 0)
    assert ranges((predicted, predicted, numbers, codes), new) == (pytest.approx(predicted), pytest.approx(predicted))


def test_no_edge_is_a_cell_or_next_to_an_extreme():
    edges = band_edges(np.array([*[1.0, 2, 3, 4] * 50, 731_943, np.nan]))
    assert edges[np.isfinite(edges)].tolist() == [1.5, 2.5, 3.5]


def test_only_errors_that_neighbours_share_grow_with_the_distance():
    random, times, folds = np.random.default_rng(0), np.arange(1003.0, 1403), np.zeros(400)
    noise = random.normal(0, 0.3, 400)
    steady, drifting = (Horizon.of(errors, folds, times, 0) for errors in (noise, noise + np.linspace(0, 1, 400)))
    assert steady.timeline.tolist() == [1400, 400]
    assert steady.variances[1] < 0.2 and drifting.variances[1] > 1.5
