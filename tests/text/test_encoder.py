"""What the encoder's trials do beyond the contract that every trainer keeps."""

import dataclasses
import json
import shutil

import numpy as np
import onnx
import pytest

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.graph import Graph
from modelbuilder.project.runs import TrialRecord
from modelbuilder.trainers.contract import TrialProposal
from modelbuilder.trainers.encoder import direct, ridge
from modelbuilder.trainers.encoder.fine_tuning import FineTuner
from modelbuilder.trainers.encoder.inference import BatchEncoder
from modelbuilder.trainers.encoder.traced.graph import emit_traced
from tests.support import found, refused
from tests.text.local_bench import LocalBench, messages
from tests.tiny_encoder import LAYERS


def tuning(bench, frozen, **changes):
    """The trial that follows in a fixed plan."""
    about = {"id": 1, "trainer": "encoder", "name": "", "status": "done", "seconds": 1, "finished_at": 1}
    proposal = bench.propose([TrialRecord(**about, settings=bench.propose().settings, info=frozen.info)])
    return dataclasses.replace(proposal, settings=proposal.settings | changes)


@pytest.fixture(scope="module")
def bench(tmp_path_factory, tiny_encoder):
    columns = messages() | {"size": np.arange(150) % 7 * 1.5, "city": ["Köln", "Lyon"] * 75}
    return LocalBench("encoder", tmp_path_factory.mktemp("bench"), columns, encoder=str(tiny_encoder))


@pytest.fixture(scope="module")
def frozen(bench):
    return bench.fit()


@pytest.fixture(scope="module")
def tuned(bench, frozen):
    return bench.fit(tuning(bench, frozen))


def test_it_credits_the_encoder_without_a_path(frozen, tiny_encoder):
    assert [frozen.info[key] for key in ("encoder", "licence", "device")] == ["tiny", "mit", "CPU"]
    assert str(tiny_encoder.parent) not in json.dumps(frozen.info)


def test_a_tuned_model_learns_and_ships_as_it_was_scored(bench, tuned):
    assert list(tuned.scores) == [0, 1, 2]
    bench.check_onnx_agrees(tuned)
    assert bench.accuracy(tuned) > 0.9
    assert (bench.scorer(tuned.weights)(np.arange(150)).argmax(axis=1) == bench.arrays.target).mean() > 0.9


def test_only_the_top_layers_change_and_each_layer_runs_once(bench, frozen, tuned):
    assert not np.array_equal(tuned.weights["0/layer1.mix.weight"], frozen.weights["body/layer1.mix.weight"])
    for name in (name for name in tuned.weights if name.startswith("body/")):
        np.testing.assert_array_equal(tuned.weights[name], frozen.weights[name])
    for fitted in (frozen, tuned):
        graph = FeatureGraph(bench.prepared.features)
        bench.spec.emit(graph, fitted.weights, None)
        assert sum(node.op_type == "Softmax" for node in graph.nodes) == LAYERS


def test_all_layers_can_be_tuned_in_a_run_that_has_lost_its_embeddings(bench, frozen, tuned):
    for cache in bench.arrays.folder.glob("encoder-*"):
        shutil.rmtree(cache)
    fitted = bench.fit(dataclasses.replace(tuning(bench, frozen, all_layers=True), folds=1))
    assert "0/layer0.mix.weight" in fitted.weights
    bench.check_ships_all_rows(fitted)


@pytest.mark.parametrize(("texts", "layers"), [(45, 1), (400, LAYERS)])
def test_direct_tuning_ships_its_fold_or_with_more_time_all_rows(bench, monkeypatch, texts, layers):
    monkeypatch.setattr(
        "modelbuilder.trainers.encoder.backend.plan_tuning", lambda *_: direct.DirectPlan(layers, 64, texts)
    )
    first = bench.propose()
    fitted = bench.fit(dataclasses.replace(first, settings=first.settings | {"may_tune": True, "epochs": 4}))
    assert fitted.info["tuned"] and fitted.fitted_all_rows and bench.accuracy(fitted) > 0.9
    assert any(f"layer{LAYERS - 1}." in name for name in fitted.weights) == (layers == LAYERS)
    assert np.array_equal(fitted.weights["0/head"], fitted.weights["shipped/head"]) == (texts < 100)
    bench.check_onnx_agrees(fitted)


def test_a_sample_for_sets_of_labels_keeps_the_rows_of_rare_ones(tmp_path, tiny_encoder, monkeypatch):
    columns = messages() | {"y": ["billing|open", "login|open", "open"] * 50}
    bench, seen = LocalBench("encoder", tmp_path, columns, "multi-label", encoder=str(tiny_encoder)), []
    monkeypatch.setattr("modelbuilder.trainers.encoder.backend.plan_tuning", lambda *_: direct.DirectPlan(1, 64, 90))
    loss_of, first = FineTuner._loss, bench.propose()
    monkeypatch.setattr(FineTuner, "_loss", lambda self, model, rows: seen.extend(rows) or loss_of(self, model, rows))
    fitted = bench.fit(dataclasses.replace(first, settings=first.settings | {"may_tune": True, "epochs": 3}))
    billing, login, only_open = np.bincount(np.array(seen) % 3)
    assert only_open < 0.8 * min(billing, login)
    bench.check_onnx_agrees(fitted)


def test_direct_tuning_gives_way_to_a_frozen_encoder_on_a_slow_machine(bench, monkeypatch):
    monkeypatch.setattr(BatchEncoder, "token_seconds", lambda self, text: 0.01)
    first = bench.propose()
    fitted = bench.fit(dataclasses.replace(first, settings=first.settings | {"may_tune": True}), paced=True)
    assert "landmarks" in fitted.weights and "tuned" not in fitted.info


def test_tuning_is_rehearsed(bench, frozen, monkeypatch):
    monkeypatch.setattr(FineTuner, "_output", lambda self, model, rows: model.head_bias.expand(len(rows), -1))
    with refused("loss-disconnected") as caught:
        bench.fit(tuning(bench, frozen))
    assert '"head", "encoder.weights.layer1' in caught[0].message


def test_a_number_can_be_tuned_for(tmp_path, tiny_encoder):
    columns = messages() | {"y": 500 + 100.0 * (np.arange(150) % 3) + np.arange(150) / 50}
    bench = LocalBench("encoder", tmp_path, columns, "regression", encoder=str(tiny_encoder))
    fitted = bench.fit(dataclasses.replace(tuning(bench, bench.fit()), folds=1))
    bench.check_onnx_agrees(fitted)
    assert np.abs(fitted.scores[0][:, 0] - bench.arrays.target[bench.arrays.split(0)[1]]).mean() < 40


def test_long_texts_are_counted_and_never_push_out_a_short_column(tmp_path, tiny_encoder):
    bodies = [f"so we do it {row} " + "on and on " * (40 if row < 30 else 1) for row in range(150)]
    columns = {"body": ["" if row > 140 else body for row, body in enumerate(bodies)]} | messages()
    bench = LocalBench("encoder", tmp_path, columns, encoder=str(tiny_encoder))
    fitted = bench.fit()
    about = {"trainer": "encoder", "name": "", "settings": {}, "status": "done", "seconds": 1, "finished_at": 1}
    assert found(bench.spec.findings(TrialRecord(id=1, info=fitted.info, **about)), "texts-cut").count == 30
    assert not fitted.diagnostics  # Only the winner's cut is told.
    assert json.loads(fitted.weights["about"].tobytes())["columns"] == ["message", "body"]
    bench.check_onnx_agrees(fitted)


def test_a_slow_machine_reads_less_and_then_sits_the_run_out(tmp_path, tiny_encoder, monkeypatch):
    bench = LocalBench("encoder", tmp_path, messages(filler=(40, 50)), encoder=str(tiny_encoder))
    monkeypatch.setattr(BatchEncoder, "token_seconds", lambda self, text: 0.06)
    assert bench.fit(seconds=1000, paced=True).info["token_limit"] == 48
    monkeypatch.setattr(BatchEncoder, "token_seconds", lambda self, text: 1.0)
    fitted = bench.fit(seconds=1000, paced=True)
    assert not fitted.scores
    assert "4,800 seconds" in found(fitted.diagnostics, "encoder-too-slow").help
    larger = TrialProposal("", bench.trial(None).settings | {"larger": True})
    assert not bench.fit(larger, seconds=1000, paced=True).diagnostics


def test_ten_examples_in_each_of_many_classes(tmp_path, tiny_encoder):
    pairs = [(first, second) for first in "abcdefghij" for second in "0123456789"] * 10
    columns = {"text": [f"{a} {b} {a} {b} {'xyz'[at % 3]}" for at, (a, b) in enumerate(pairs)]}
    bench = LocalBench("encoder", tmp_path, columns | {"y": [a + b for a, b in pairs]}, encoder=str(tiny_encoder))
    assert bench.accuracy(bench.fit()) > 0.8


def test_a_fold_model_is_exactly_the_one_that_never_saw_its_labels():
    random = np.random.default_rng(0)
    points, targets = (random.normal(0, 0.3, (90, width)).astype(np.float32) for width in (8, 2))
    weights, landmarks = random.uniform(0.5, 2, 90).astype(np.float32), ridge.landmarks_among(points, 20)
    without = ridge.LandmarkRidge(points, landmarks, targets, weights, 0.1).model(np.arange(60, 90))
    alone = ridge.LandmarkRidge(points[:60], landmarks, targets[:60], weights[:60], 0.1).model(np.arange(0))
    np.testing.assert_allclose(without, alone, atol=2e-3)


def test_no_text_is_a_landmark_however_often_it_is_repeated(tmp_path, tiny_encoder):
    columns = {name: [*cells[:10]] * 15 for name, cells in messages().items()}
    bench = LocalBench("encoder", tmp_path, columns, encoder=str(tiny_encoder))
    weights = bench.fit().weights
    with np.load(next(bench.arrays.folder.glob("encoder-*/0.npz"))) as chunk:
        views = chunk["views"][:, weights["views"]] - weights["centres"]
    points = (views / np.linalg.norm(views, axis=2, keepdims=True)).reshape(len(views), -1) * weights["scales"]
    assert ridge.gaussian(points, weights["landmarks"].astype(np.float32)).max() < 0.99


@pytest.mark.parametrize("domain", ["", "com.example"])
def test_a_stored_graph_may_not_name_files_or_libraries(domain):
    tensor = onnx.TensorProto(data_type=1, dims=[1], data_location=int(not domain))
    operators = onnx.GraphProto(node=[onnx.helper.make_node("Constant", [], ["last"], value=tensor, domain=domain)])
    with pytest.raises(ValueError, match="Constant"):
        emit_traced(Graph(), {"operators": np.frombuffer(operators.SerializeToString(), np.uint8)}, "ids", "mask")
