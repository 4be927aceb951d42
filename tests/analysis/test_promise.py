"""A target accuracy is promised only where it would hold on new rows."""

import numpy as np
import pytest
from scipy.stats import beta

from modelbuilder.engine.held_out import Truth
from modelbuilder.targets.classes.promise import CutEvidence, candidate_cuts


def evidence(confidence, right, weights=None, units=None, by_time=False):
    return CutEvidence(candidate_cuts(confidence), confidence, right, Truth(right, weights, units), by_time)


def all_alike(right, **how):
    return evidence(np.full(len(right), 0.9), right, **how)


@pytest.mark.parametrize(("rows", "wrong"), [(60, 0), (200, 7), (5000, 400)])
def test_on_independent_rows_the_bound_is_the_exact_binomial_one(rows, wrong):
    exact = beta.ppf(0.05, rows - wrong, wrong + 1)
    assert exact - 0.001 <= all_alike(np.arange(rows) >= wrong).lower_bound(0) <= exact


def test_a_search_seldom_promises_what_no_cut_has():
    random = np.random.default_rng(0)
    searches = (evidence(random.random(1000), random.random(1000) < 0.949) for _ in range(200))
    assert sum(each.lowest_cut(0.95) is not None for each in searches) <= 10


def test_the_cut_holds_and_gives_up_few_rows():
    random, cuts = np.random.default_rng(1), []
    for _ in range(100):
        confidence = random.uniform(0.6, 1, 5000)
        found = evidence(confidence, random.random(5000) < confidence)
        cuts.append(found.cuts[found.lowest_cut(0.9)])
    assert np.mean(np.array(cuts) >= 0.8) >= 0.95 and np.mean(cuts) < 0.84  # From 0.8 up, exactly 90% are right.


def test_mistakes_among_the_surest_rows_do_not_end_the_search():
    right = np.arange(3000) < 2980
    assert evidence(np.linspace(0.5, 1, 3000), right).lowest_cut(0.95) is not None


def test_copies_are_no_further_evidence():
    right = np.arange(100) >= 3
    copied = all_alike(right.repeat(20), units=np.arange(100).repeat(20))
    assert copied.lower_bound(0) == pytest.approx(all_alike(right).lower_bound(0), abs=0.002)
    assert all_alike(np.ones(2000, bool), units=np.arange(2000) % 10).lowest_cut(0.95) is None


def test_a_heavy_row_counts_for_more():
    right, weights = np.arange(1000) >= 10, np.where(np.arange(1000) < 10, 10.0, 1.0)
    assert all_alike(right).lowest_cut(0.95) == 0 and all_alike(right, weights=weights).lowest_cut(0.95) is None


def test_periods_that_differ_lower_the_promise():
    rows = np.arange(12_000)
    steady, uneven = rows % 30 > 0, (rows >= 4000) | (rows % 10 > 0)
    found = [all_alike(each, units=rows // 1000, by_time=True).lowest_cut(0.95) for each in (steady, uneven)]
    assert found == [0, None]


def test_the_highest_target_can_be_promised():
    found = all_alike(np.arange(500) >= 30)
    assert found.highest_target(below=0.99) == 0.91 and found.lowest_cut(0.92) is None
