"""The estimator against Shapley values that are summed over every subset and every typical row."""

from itertools import product
from math import factorial

import numpy as np
import pytest

from modelbuilder.features.profile import ColumnProfile
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.tasks.table.reasons import shapley
from modelbuilder.tasks.table.reasons.background import TypicalValues
from modelbuilder.tasks.table.reasons.phrases import Phrase
from modelbuilder.tasks.table.reasons.shapley import ShapleyEstimator

VALUES, SHARES = np.array([-1.0, 0.0, 2.0]), np.array([0.5, 0.3, 0.2])
NAMES = "abcdefg"


def typical(names=NAMES):
    rules = (ColumnRule(name, "number") for name in names)
    return [TypicalValues(rule, np.append(VALUES, np.nan), np.append(SHARES, 0), VALUES) for rule in rules]


def rows(count, names=NAMES):
    random = np.random.default_rng(5)
    return {name: random.choice(VALUES, count, p=SHARES) for name in names}


def explained(function, values, columns=None):
    def model(rows):
        return function(rows)[:, None]

    estimator = ShapleyEstimator(columns or typical())
    estimator.prepare(model)
    found = estimator.explain(model, values, function(values), 0)
    words = [sum(each.values()) for each in found.phrases]
    assert found.base + found.columns.sum(axis=1) + words + found.rest == pytest.approx(function(values))
    return found


def exact(function, values):
    size = len(NAMES)
    table = function(dict(zip(NAMES, np.meshgrid(*[VALUES] * size, indexing="ij"), strict=True)))
    places, shapley_values = [VALUES.searchsorted(values[name]) for name in NAMES], np.zeros((size, len(values["a"])))
    for subset in product((False, True), repeat=size):
        mean = table
        for axis in (axis for axis in range(size) if not subset[axis]):
            mean = np.average(mean, axis, SHARES, keepdims=True)
        worth, count = np.broadcast_to(mean, table.shape)[tuple(places)], sum(subset)
        for axis, member in enumerate(subset):
            weight = factorial(count - member) * factorial(size - 1 - count + member) / factorial(size)
            shapley_values[axis] += worth * (weight if member else -weight)
    return shapley_values.T


def in_pairs(x):
    return 2 * x["a"] + x["b"] ** 2 + x["c"] * x["d"] - 0.7 * x["e"] * x["a"] + 0.3 * x["f"]


def in_threes(x):
    return in_pairs(x) + 0.8 * x["a"] * x["b"] * x["g"] + 2 * np.tanh(x["c"] + x["e"] + x["f"] + x["g"])


def test_effects_of_columns_and_pairs_are_shared_out_exactly():
    values = rows(200)
    found = explained(in_pairs, values)
    assert found.columns == pytest.approx(exact(in_pairs, values), abs=0.02)
    assert np.abs(found.columns[:, -1]).max() < 0.01


def test_what_the_surrogate_misses_is_sampled(monkeypatch):
    values = rows(300)
    truth, found = exact(in_threes, values), explained(in_threes, values).columns
    assert (found.argmax(axis=1) == truth.argmax(axis=1)).mean() > 0.9
    monkeypatch.setattr(shapley, "CLEAR_LEAD", 0)
    monkeypatch.setattr(shapley, "CLOSE_ENOUGH", np.inf)
    assert np.abs(found - truth).mean() < 0.9 * np.abs(explained(in_threes, values).columns - truth).mean()


def test_a_row_has_the_same_values_alone():
    values = rows(40)
    together = explained(in_threes, values).columns
    for row in (3, 17, 39):
        alone = explained(in_threes, {name: column[[row]] for name, column in values.items()})
        assert alone.columns[0] == pytest.approx(together[row])


def test_a_value_beyond_all_typical_ones_gets_its_whole_effect():
    found = explained(in_pairs, rows(1) | {"f": np.array([100.0])})
    assert found.columns[0, 5] == pytest.approx(0.3 * (100 - VALUES @ SHARES), rel=0.01)


def test_in_a_wide_table_the_columns_that_matter_are_found_anywhere(monkeypatch):
    monkeypatch.setattr(shapley, "MOST_COLUMNS", 2)
    found = explained(lambda x: 0.1 * x["a"] + 2 * x["d"] + 3 * x["g"], values := rows(20))
    mean = VALUES @ SHARES
    assert found.columns == pytest.approx(
        np.column_stack([2 * (values["d"] - mean), 3 * (values["g"] - mean)]), abs=0.01
    )
    assert found.rest == pytest.approx(0.1 * (values["a"] + 1), abs=0.01)


def test_words_share_with_columns():
    def model(x):
        return x["a"] + np.array([3 * ("refund" in text.lower()) + ("now" in text) for text in x["note"]])

    columns = [*typical("a"), TypicalValues.of(ColumnRule("note", "text"), None)]
    notes = np.array(["A Refund, now! A refund.", "", "?!", " ".join(f"w{at}" for at in range(200)) + " now"], object)
    found = explained(model, {"a": np.full(4, 2.0), "note": notes}, columns)
    assert found.columns == pytest.approx(2 - VALUES @ SHARES, abs=0.01)
    assert {each.words: round(value, 2) for each, value in found.phrases[0].items()} == {
        ("a",): 0,
        ("refund",): 3,
        ("now",): 1,
    }
    assert found.phrases[3][Phrase("note", ())] == pytest.approx(1)


def test_typical_numbers_stay_whole_and_near_the_others():
    profile = ColumnProfile(
        kind="number", rows=99, blank_share=0.2, low=0, high=1e9, deciles=[0, 0, 0, 0, 1, 2, 3, 5, 8]
    )
    column = TypicalValues.of(ColumnRule("calls", "number"), profile)
    assert not (column.numbers % 1).any() and column.numbers.max() < 20
    assert (column.shares[0], column.shares[-1]) == pytest.approx((0.8 * 0.45, 0.2))
