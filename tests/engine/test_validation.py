import numpy as np
import pytest

from modelbuilder.engine.task import same_arrays
from modelbuilder.tasks.table import validation
from modelbuilder.tasks.table.prepare import prepare_arrays
from tests.data import dependent_tables
from tests.engine.tables import examples_of, grades, homes, saved
from tests.support import refused


@pytest.fixture
def prepare(tmp_path):
    def prepare(columns, **patch):
        settings = saved(tmp_path / "data.csv", columns, **patch)
        return prepare_arrays(examples_of(settings), settings, tmp_path / "arrays")

    return prepare


@pytest.fixture
def plan(tmp_path):
    """A plan's splits are of the rows themselves, whereas the arrays hold a copy for each fold with a trend."""

    def plan(columns):
        settings = saved(tmp_path / "data.csv", columns)
        everything = np.arange(len(columns["y"]))
        return validation.plan_validation(examples_of(settings), everything, settings, np.random.default_rng(0))

    return plan


def splits(prepared):
    return [prepared.arrays.split(fold) for fold in range(prepared.arrays.summary.folds)]


def test_cross_validation_judges_each_row_once_with_classes_in_proportion(prepare):
    prepared = prepare(grades())
    assert sorted(np.concatenate([held for _, held in splits(prepared)])) == list(range(400))
    assert all(sorted([*training, *held]) == list(range(400)) for training, held in splits(prepared))
    counts = np.array([np.bincount(prepared.arrays.target[held]) for _, held in splits(prepared)])
    assert np.ptp(counts, axis=0).max() <= 1


def test_a_class_with_one_example_is_always_trained_on(prepare):
    columns = grades()
    columns["y"][7] = "odd"
    assert all(7 in training for training, _ in splits(prepare(columns)))


def test_a_group_never_lies_on_both_sides(prepare):
    shops = np.random.default_rng(0).integers(30, size=400)
    prepared = prepare(homes() | {"shop": shops}, validation={"method": "group"}, roles={"group": "shop"})
    assert len(splits(prepared)) == 5
    assert all(not set(shops[training]) & set(shops[held]) for training, held in splits(prepared))


def test_by_time_judges_the_latest_rows(prepare):
    days = np.datetime64("2024-01-01") + np.random.default_rng(0).integers(200, size=400)
    prepared = prepare(grades() | {"day": days}, validation={"method": "time"}, roles={"time_column": "day"})
    earlier, later = splits(prepared)[0]
    assert days[earlier].max() < days[later].min()
    assert list(prepared.held.rows) == list(later)


def test_subjects_that_were_found_stay_on_one_side_of_folds_and_test(prepare):
    columns = dependent_tables.visits()
    prepared = prepare(columns, validation={"test_share": 0.2})
    keys = np.delete(columns["c7"], prepared.test_rows)
    assert not set(keys) & set(columns["c7"][prepared.test_rows])
    assert all(not set(keys[training]) & set(keys[held]) for training, held in splits(prepared))
    assert len(set(prepared.held.units)) == 96
    assert prepared.validation.endswith('keeping each "c7" on one side.')


def test_drift_is_judged_on_several_later_stretches_and_the_same_ones_each_time(prepare, plan):
    columns = dependent_tables.shuffled(dependent_tables.sales(dependent_tables.wandering))
    prepared, days = prepare(columns), columns["date"]
    assert [round(len(training) / 600, 1) for training, _ in plan(columns).splits] == [0.8, 0.6, 0.5]
    assert all(days[training].max() < days[held].min() for training, held in plan(columns).splits)
    assert list(prepared.held.units[np.argsort(days[prepared.held.rows])]) == sorted(prepared.held.units)
    assert same_arrays(prepare(columns).held.to_arrays(), prepared.held.to_arrays())
    test_rows = prepare(columns, validation={"test_share": 0.1}).test_rows
    assert np.delete(days, test_rows).max() < days[test_rows].min()


def test_a_panel_is_judged_on_later_rows_of_other_subjects(plan):
    columns = dependent_tables.panel()
    days, customers = columns["date"], columns["CustomerID"]
    for training, held in plan(columns).splits:
        assert days[training].max() < days[held].min()
        assert (len(set(customers[training])), len(set(customers[held]) - set(customers[training]))) == (40, 20)


def test_large_data_gets_one_holdout(prepare, monkeypatch):
    monkeypatch.setattr(validation, "CROSS_VALIDATED_ROWS", 300)
    assert [(len(training), len(held)) for training, held in splits(prepare(homes()))] == [(360, 40)]


def test_test_rows_are_not_in_the_arrays(prepare):
    prepared = prepare(homes(), validation={"test_share": 0.25})
    assert (len(prepared.test_rows), prepared.arrays.summary.rows) == (100, 300)
    assert not set(prepared.test_rows) & set(prepared.held.rows)


def test_balancing_gives_each_class_the_same_weight(prepare):
    arrays = prepare(grades(), training={"balance_classes": True}).arrays
    assert np.bincount(arrays.target, arrays.weights) == pytest.approx([400 / 3] * 3)


@pytest.mark.parametrize(("method", "roles"), [("group", {}), ("time", {"time_column": "town"})])
def test_a_validation_that_cannot_be_is_refused(prepare, method, roles):
    with refused("setting-invalid"):
        prepare(homes(), validation={"method": method}, roles=roles)
