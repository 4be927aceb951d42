"""A trend carries on past the last training day, and nothing else does."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from modelbuilder.engine.stored_run import open_run
from modelbuilder.features.dates import DAY, calendar
from modelbuilder.features.table import FeatureLayout
from modelbuilder.tasks.table.prepare import prepare_arrays
from modelbuilder.tasks.table.trends.clocks import Clocks
from modelbuilder.tasks.table.trends.fitting import TrendFitter
from tests.engine.tables import examples_of, plan, saved
from tests.engine.test_runs import predict

PAST, DAYS = 730, np.arange(912)
FIRST_DAY = np.datetime64("2021-01-01")
SEASON = np.sin(2 * np.pi * DAYS / 365.25)
BY_DAY = {"validation": {"method": "time"}, "roles": {"time_column": "day"}}


def noise(size=5, count=DAYS.size, seed=0):
    return np.random.default_rng(seed).normal(0, size, count)


def calendar_of(days):
    return calendar((FIRST_DAY.astype(float) + days) * DAY)[:, :6].astype(np.float32)


def forecast(labels, days=DAYS, groups=None, past=PAST):
    """Return the later rows' labels by the trend alone, with each group's remainder at its mean."""
    numbers, known = calendar_of(days), days < past
    codes = np.zeros(len(days), np.int32) if groups is None else groups
    clocks = Clocks.find(FeatureLayout(dates={"day": list(range(6))}), numbers[known], days[known] * 1.0, "day")
    with threadpool_limits(1):
        trend = TrendFitter(
            clocks, numbers[known], codes[known, None], labels[known], np.ones(known.sum())
        ).of_all_rows()
    shift, factor = trend.shift_and_factor(numbers, codes[:, None])
    means = np.bincount(codes[known], ((labels - shift) / factor)[known]) / np.bincount(codes[known])
    return (shift + factor * means[codes])[~known]


def error(predicted, truth):
    return np.sqrt(np.mean(np.square(predicted - truth)))


@pytest.mark.parametrize(
    ("level", "allowed"),
    [
        pytest.param(100 + 0.5 * DAYS, 2, id="rising"),
        pytest.param(100 - 0.5 * DAYS, 2, id="falling through zero"),
        pytest.param(50 * np.exp(DAYS / 350), 8, id="exponential"),
        pytest.param(100 + 0.3 * DAYS + 40 * SEASON, 2, id="with a season"),
        pytest.param((100 + 0.5 * DAYS) * (1 + SEASON / 4), 8, id="times a season"),
        pytest.param(100 + 0.2 * DAYS + 60 * (DAYS > 500), 3, id="with a jump"),
        pytest.param(100 + 40 * SEASON, 2, id="only a season"),
        pytest.param(100 + 60 * (DAYS > 400), 2, id="only a jump"),
        pytest.param(100 + 60 * (DAYS > 715), 3, id="a jump in the last days"),
        pytest.param(100 + 0.5 * np.minimum(DAYS, 450), 6, id="a rise that has ended"),
        pytest.param(100 + 0 * DAYS, 1, id="nothing"),
    ],
)
def test_a_level_goes_on_as_it_truly_does(level, allowed):
    assert error(forecast(level + noise()), level[PAST:]) < allowed


def test_a_random_walk_stays_about_where_it_ended():
    walks = [300 + noise(2, 460, seed).cumsum() for seed in range(8)]
    ours = [error(forecast(walk + noise(count=460, seed=9), DAYS[:460], past=365), walk[365:]) for walk in walks]
    assert np.mean(ours) < 1.15 * np.mean([error(walk[364], walk[365:]) for walk in walks])


@pytest.mark.parametrize(("length", "slope", "allowed"), [(3, 0, 15), (10, 0, 15), (30, 0, 15), (10, 0.3, 20)])
def test_bursts_are_not_taken_for_seasons_jumps_or_growth(length, slope, allowed):
    """A burst is 15 high on average, and a level that stays flat misses the rise by 31."""
    days, level = DAYS.repeat(3), 300 + slope * DAYS.repeat(3)
    for seed in range(3):
        labels = level + noise(15, len(DAYS), seed)[days // length] + noise(3, len(days), 9)
        assert error(forecast(labels, days), level[days >= PAST]) < allowed


def test_each_group_keeps_its_own_slope():
    days, groups = DAYS.repeat(3), np.tile(np.arange(3, dtype=np.int32), len(DAYS))
    level = 500 + np.array([0.4, 0, -0.3])[groups] * days
    assert error(forecast(level + noise(count=len(days)), days, groups), level[days >= PAST]) < 3


def test_groups_that_part_and_meet_again_get_no_trend():
    days, groups = DAYS.repeat(2), np.tile(np.arange(2, dtype=np.int32), len(DAYS))
    labels = 500 + np.array([30, -30])[groups] * np.cos(days * 2 * np.pi / 243) + noise(count=len(days))
    assert error(forecast(labels, days, groups), 500) < 8


def test_a_line_without_noise_a_slip_in_a_date_and_a_wild_label_do_no_harm():
    level = 100 + 0.5 * DAYS
    assert error(forecast(level), level[PAST:]) < 0.1
    labels, days = np.where(DAYS == 700, 900, level + noise()), np.where(DAYS == 9, -40_000, DAYS)
    assert error(forecast(labels, days), level[PAST:]) < 3


def test_trainers_see_eras_and_lead_times_but_no_single_days(tmp_path):
    lead = np.random.default_rng(0).integers(9, size=300)
    days = {"day": FIRST_DAY + DAYS[:300], "sent": FIRST_DAY + DAYS[:300] + lead, "y": 3 * lead + noise(1, 300)}
    settings = saved(tmp_path / "data.csv", days, **BY_DAY)
    prepared = prepare_arrays(examples_of(settings), settings, tmp_path / "arrays")
    numbers, parts = prepared.arrays.numbers[:300], len(prepared.features.layout.dates["day"])
    assert [len(np.unique(column)) for column in numbers.T[:parts]] == [8, 1, 31, 7, 1]
    np.testing.assert_allclose(numbers[:, parts] - numbers[:, 0], lead, atol=0.5)


def test_a_fold_learns_nothing_from_the_rows_that_judge_it(tmp_path):
    def arrays(name, labels):
        settings = saved(tmp_path / f"{name}.csv", {"day": FIRST_DAY + DAYS, "y": labels}, **BY_DAY)
        return prepare_arrays(examples_of(settings), settings, tmp_path / name).arrays

    def foreseen(arrays):
        return arrays.with_trend({0: arrays.target[arrays.split(0)[0]].mean(keepdims=True)[None]})[0][:, 0]

    steady = noise() - 100 + 0.5 * DAYS
    turned = steady - 3 * np.maximum(DAYS - 880, 0)
    np.testing.assert_allclose(foreseen(arrays("steady", steady)), foreseen(arrays("turned", turned)), atol=1)


@pytest.mark.parametrize("trainer", ["sdca", "boosting", "network"])
def test_the_graph_carries_on_each_shops_trend_and_season_with_any_trainer(train, tmp_path, trainer):
    days, shops, offer = DAYS.repeat(2), np.tile(["north", "south"], len(DAYS)), noise(1, 2 * len(DAYS), 1) > 0
    level = 300 + np.where(shops == "north", 0.5, -0.1) * days + 30 * SEASON[days] + 60 * (days > 200) + 20 * offer
    columns = {"day": (FIRST_DAY + days).astype(str), "shop": shops, "offer": offer * 1.0}
    columns["y"] = (level + noise(count=len(days))).round(1)
    past, later = ({name: values[rows] for name, values in columns.items()} for rows in (days < PAST, days >= PAST))
    project = train(saved(tmp_path / "data.csv", past, training=plan(1, [trainer]), **BY_DAY))[0]
    assert error(predict(project, later)["prediction"], level[days >= PAST]) < 10, "a level that stays flat has 40"

    run = open_run(project)
    first = run.held.folds == 0
    own = predict(project, {name: values[run.held.rows[first]] for name, values in past.items()}, fold=0)
    np.testing.assert_allclose(own["prediction"], run.held_out().predicted[first], rtol=1e-4)
    odd = {
        "day": np.array(["", "0001-01-01", "9999-12-31"]),
        "shop": np.array(["", "west", "north"]),
        "offer": np.zeros(3),
    }
    answers = predict(project, odd)["prediction"]
    assert ((answers >= 0) & (answers < 2500)).all()


def test_a_running_number_tells_the_time_and_a_falling_count_stops_at_zero(train, tmp_path):
    weeks = np.arange(1.0, 161)
    columns = {
        "day": weeks[:120].astype(int),
        "other": noise(1, 120, 1).round(2),
        "y": 140 - weeks[:120] + noise(2, 120),
    }
    settings = saved(tmp_path / "data.csv", columns, training=plan(1, ["boosting"]), **BY_DAY)
    project, first, _ = train(settings)
    assert train(settings, project)[1].id == first.id
    answers = predict(project, {"day": weeks[120:], "other": np.zeros(40)})["prediction"]
    assert error(answers, np.maximum(140 - weeks[120:], 0)) < 3 and answers.min() == 0


def test_growth_by_a_factor_goes_on_from_year_to_year(train, tmp_path):
    years, size = np.arange(2010.0, 2024).repeat(40), np.tile([1.0, 1.5], 280)
    level = 100 * size * 1.1 ** (years - 2010)
    columns = {"day": years.astype(int), "size": size, "y": (level * (1 + noise(0.03, 560))).round(1)}
    past = {name: values[years < 2021] for name, values in columns.items()}
    project = train(saved(tmp_path / "data.csv", past, training=plan(1, ["boosting"]), **BY_DAY))[0]
    answers = predict(project, {"day": years[years > 2020], "size": size[years > 2020]})["prediction"]
    np.testing.assert_allclose(answers, level[years > 2020], rtol=0.04)
