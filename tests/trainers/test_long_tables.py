"""The trainers' ways with long tables, on short ones that are declared long."""

import numpy as np
import pytest

from modelbuilder.features.weights import part_of
from modelbuilder.trainers.arrays import TrainingArrays, write_arrays
from modelbuilder.trainers.boosting import backend
from modelbuilder.trainers.boosting.blocks import bins, fitting, growing
from modelbuilder.trainers.contract import ALL_ROWS
from modelbuilder.trainers.network import backend as network
from modelbuilder.trainers.network.table import long_training
from modelbuilder.trainers.objectives import objective_of
from tests.trainers.bench import Bench, TrialControl

ROWS = 900
SCENARIOS = {
    "number": "regression",
    "median": "regression",
    "skewed": "regression",
    "two": "classification",
    "three": "classification",
    "labels": "multi-label",
}


def long_bench(folder, trainer, kind, **summary):
    random = np.random.default_rng(0)
    size, other, shop = (
        random.normal(size=ROWS).round(3),
        random.normal(size=ROWS).round(1),
        random.integers(20, size=ROWS),
    )
    signal = size + np.sin(shop) + 0.2 * random.normal(size=ROWS)
    labels = {
        "skewed": np.exp(signal).round(2),
        "two": np.where(signal > 0, "yes", "no"),
        "three": np.array(["low", "middle", "high"])[np.digitize(signal, [-0.5, 0.5])],
        "labels": np.char.add(np.where(signal > 0, "up|", "down|"), np.where(size > 0.5, "large", "small")),
    }
    columns = {
        "size": size,
        "other": np.where(shop % 5, other.astype(str), ""),
        "shop": np.char.add("s", shop.astype(str)),
    }
    options = {"metric": "mae"} if kind == "median" else {}
    bench = Bench(None, trainer, folder, columns | {"y": labels.get(kind, signal.round(2))}, SCENARIOS[kind], **options)
    bench.summary = bench.summary.model_copy(update={"is_long": True, **summary})
    (bench.arrays.folder / "summary.json").write_text(bench.summary.model_dump_json(), encoding="utf-8")
    bench.arrays = TrainingArrays(bench.arrays.folder)
    return bench


def in_blocks(bench, control=None, rounds=40, arrays=None, **settings):
    trial = bench.trial(folds=[0, ALL_ROWS])
    trial.settings.update(in_blocks=True, rounds=rounds, **settings)
    return backend.fit(trial, arrays or bench.arrays, control or TrialControl())


def rewritten(arrays, folder, **changed):
    named = {name: getattr(arrays, name) for name in ("numbers", "categories", "target", "weights")}
    splits = [(arrays.shuffled(fold), arrays.validation(fold)) for fold in range(3)]
    return write_arrays(folder, arrays.summary, splits=splits, **named | changed)


def held_out_loss(bench, scores):
    rows = bench.arrays.validation(0)
    return objective_of(bench.summary).mean_loss(scores, bench.arrays.target[rows], np.ones(len(rows)))


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(growing, "FEWEST_ROWS", 150)
    monkeypatch.setattr(fitting, "ROWS_FOR_A_LEVEL", 10)
    for name, value in {"_EDGE_ROWS": 400, "ENCODING_CELLS": 0, "_BATCH_CELLS": 1000}.items():
        monkeypatch.setattr(bins, name, value)


@pytest.mark.parametrize("kind", SCENARIOS)
def test_trees_in_blocks_ship_all_rows_and_learn_as_well_as_lightgbm_alone(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(growing, "FEWEST_ROWS", ROWS)
    monkeypatch.setattr(bins, "_EDGE_ROWS", 550)
    bench, power = long_bench(tmp_path, "boosting", kind), 1.2 * (kind == "skewed")
    fitted = in_blocks(bench, power=power)
    bench.check_ships_all_rows(fitted)
    assert "level_offsets" in part_of(fitted.weights, 0)
    trial = bench.trial(folds=[0])
    trial.settings.update(rounds=40, power=power)
    alone = backend.fit(trial, bench.arrays, TrialControl())
    assert held_out_loss(bench, fitted.scores[0]) < 1.15 * held_out_loss(bench, alone.scores[0])


@pytest.mark.parametrize("by_time", [False, True])
def test_held_out_labels_reach_only_the_forest_that_ships(by_time, tmp_path):
    bench = long_bench(tmp_path, "boosting", "number", by_time=by_time)
    arrays, changed = bench.arrays, bench.arrays.target.copy()
    changed[arrays.validation(0)] *= 3  # The best round stays the last.
    other = rewritten(arrays, tmp_path / "other", target=changed)
    first, second = (in_blocks(bench, rounds=5, arrays=each, pairs=2) for each in (arrays, other))
    np.testing.assert_equal(part_of(first.weights, 0), part_of(second.weights, 0))
    assert not np.array_equal(first.weights[f"{ALL_ROWS}/value"], second.weights[f"{ALL_ROWS}/value"])


def test_rows_without_weight_teach_nothing(tmp_path):
    bench = long_bench(tmp_path, "boosting", "number")
    target, weights, spoilt = bench.arrays.target.copy(), bench.arrays.weights.copy(), bench.arrays.shuffled(0)[::4]
    target[spoilt], weights[spoilt] = 5, 0
    fitted = in_blocks(bench, arrays=rewritten(bench.arrays, tmp_path / "other", target=target, weights=weights))
    assert held_out_loss(bench, fitted.scores[0]) < 0.3


def test_columns_that_never_vary_give_the_mean(tmp_path):
    bench = long_bench(tmp_path, "boosting", "number", cardinalities=[])
    flat = {"numbers": np.ones_like(bench.arrays.numbers), "categories": bench.arrays.categories[:, :0]}
    fitted = in_blocks(bench, rounds=3, arrays=rewritten(bench.arrays, tmp_path / "other", **flat))
    np.testing.assert_allclose(fitted.scores[0], bench.arrays.target[bench.arrays.shuffled(0)].mean(), atol=1e-4)


def test_stop_does_not_wait_for_the_network_to_pass_over_a_large_holdout(tmp_path, monkeypatch):
    bench, seen = long_bench(tmp_path, "network", "number"), []
    for seconds in (60, 0):
        monkeypatch.setattr(long_training, "_SECONDS_AFTER_STOP", seconds)
        trial = bench.trial(folds=[0, ALL_ROWS])
        trial.settings.update(batch=64)
        fitted = network.fit(trial, bench.arrays, TrialControl(patience=15))
        bench.check_onnx_agrees(fitted)
        seen.append(fitted.info.get("rows"))
    assert seen[0] is None and seen[1] < len(bench.arrays.shuffled(0))


def test_blocks_grow_once_they_show_only_noise_and_stop_keeps_a_model(tmp_path):
    bench = long_bench(tmp_path, "boosting", "three")
    assert [in_blocks(bench, rounds=rounds).info["blocks"] for rounds in (5, 60)] == [4, 1]
    stopped = in_blocks(bench, TrialControl(patience=40))
    assert 0 < stopped.info["rounds"] < 15
    bench.check_ships_all_rows(stopped)
