"""The scores, calibration, thresholds and graph of a model that gives several labels."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

from modelbuilder.engine.held_out import HeldOutRows, Truth
from modelbuilder.features.graph import Graph, one_thread_session
from modelbuilder.runtime.schema import GraphInput
from modelbuilder.tasks.multilabel.calibration import sigmoid
from modelbuilder.tasks.multilabel.decision import LabelDecision, emit_joined
from modelbuilder.tasks.multilabel.scenarios import MULTI_LABEL
from modelbuilder.tasks.multilabel.target import LabelSetTarget
from tests.support import refused


def made_up(rows, count, signal=2.0, seed=0):
    """Return true logits, and labels drawn from them. The labels range from common to very rare."""
    random = np.random.default_rng(seed)
    logits = (np.linspace(-1, -7, count) + signal * random.normal(size=(rows, count))).astype(np.float32)
    return logits, (random.random(logits.shape) < sigmoid(logits)).astype(np.uint8)


def fitted(scores, labels, weights=None, metric="micro-f1"):
    """Return the target of these held-out rows, their truth and probabilities, and the automatic thresholds."""
    rows, names = np.arange(len(labels)), [f"label {at}" for at in range(labels.shape[1])]
    weights = np.ones(len(rows)) if weights is None else weights
    constants = LabelSetTarget.training_labels(labels, weights, len(names), None).constants
    record = SimpleNamespace(classes=names, metric=metric, label_thresholds={}, by_time=False)
    record.declared_metric = lambda name=None: MULTI_LABEL.metric(name or metric)
    target = LabelSetTarget(record, HeldOutRows(rows, rows, 0 * rows, labels, weights, weights, constants=constants))
    truth, predicted = target.held.truth(rows), target.predictions(target.combine([(scores, [1.0])], rows))
    rule = target.fit_rule(predicted, truth)
    record.model = lambda: SimpleNamespace(automatic_rule=rule)
    return target, truth, predicted, np.array(list(rule.values()))


def test_the_scores_are_scikit_learns():
    weights = np.random.default_rng(1).integers(0, 4, 500).astype(float)
    target, truth, predicted, _ = fitted(*made_up(500, 5), weights)
    pair, weighted = (truth.labels, target.decide(predicted, target.decision)), {"sample_weight": weights}
    score = target.evaluate(predicted, truth)
    assert score.value == pytest.approx(f1_score(*pair, average="micro", **weighted))
    assert score.parts["recall"].value == pytest.approx(recall_score(*pair, average="micro", **weighted))
    assert score.parts["precision"].value == pytest.approx(precision_score(*pair, average="micro", **weighted))
    macro, exact = (target.evaluate(predicted, truth, name).value for name in ("macro-f1", "exact-match"))
    assert (macro, exact) == pytest.approx(
        (f1_score(*pair, average="macro", **weighted), accuracy_score(*pair, **weighted))
    )
    for name, peer in {"precision": precision_score, "recall": recall_score, "f1": f1_score}.items():
        ours = [getattr(each, name).value for each in target.each_label(predicted, truth)]
        assert ours == pytest.approx(peer(*pair, average=None, zero_division=0, **weighted))


def test_labels_that_the_model_lacks_count_as_missed():
    target, truth, predicted, _ = fitted(*made_up(300, 3))
    others = made_up(300, 2, seed=1)[1]
    has, given = np.hstack([truth.labels, others]), np.pad(target.decide(predicted, target.decision), [(0, 0), (0, 2)])
    wider = Truth(np.column_stack([truth.labels, others.sum(axis=1)]))
    scores = {name: target.evaluate(predicted, wider, name) for name in MULTI_LABEL.metric_names}
    assert scores["micro-f1"].value == pytest.approx(f1_score(has, given, average="micro"))
    assert scores["micro-f1"].parts["recall"].value == pytest.approx(recall_score(has, given, average="micro"))
    assert scores["exact-match"].value == pytest.approx(accuracy_score(has, given))
    assert scores["macro-f1"].value == pytest.approx(target.evaluate(predicted, truth, "macro-f1").value * 3 / 4)
    assert scores["log-loss"].value > target.evaluate(predicted, truth, "log-loss").value


def test_scores_on_any_scale_become_true_probabilities():
    logits, labels = made_up(6000, 6)
    distorted = 0.2 * logits + np.float32([0.1, -0.1, 0.1, 0, -0.1, 0]) + 3
    assert np.abs(fitted(distorted, labels)[2] - sigmoid(logits)).mean() < 0.005


def test_rows_without_weight_play_no_part_in_the_calibration():
    logits, labels = made_up(4000, 3)
    counts = np.arange(4000) % 2 == 0
    labels[~counts] = 1
    assert np.abs(fitted(logits, labels, counts * 1.0)[2] - sigmoid(logits)).mean() < 0.015


def test_a_row_s_own_labels_do_not_move_its_probabilities():
    logits, labels = made_up(200, 4)
    changed = labels.copy()
    changed[7] = 1 - changed[7]
    before, after = fitted(logits, labels)[2], fitted(logits, changed)[2]
    assert np.array_equal(before[7], after[7]) and not np.array_equal(before[8], after[8])


@pytest.mark.parametrize("metric", ["micro-f1", "macro-f1"])
def test_a_thousand_rare_labels_are_found_and_the_score_holds_on_new_rows(metric):
    logits, labels = made_up(800, 1000, signal=1.0)
    labels[:, -1] = 0
    target, truth, predicted, thresholds = fitted(logits[:400], labels[:400], metric=metric)
    new = fitted(logits[400:], labels[400:])[1]
    later = sigmoid(target._lines(logits[:400], np.arange(400)).logits(logits[400:]))
    held_out, on_new_rows = target.evaluate(predicted, truth), target.evaluate(later, new).value
    assert (
        held_out.value - 0.01 < on_new_rows > max(held_out.baseline, target.evaluate(later, new, rule={}).value + 0.05)
    )
    assert thresholds[-1] == pytest.approx(np.median(thresholds[-100:]), abs=0.02)


def test_useless_scores_do_not_beat_guessing():
    logits, labels = made_up(300, 2)
    target, truth, predicted, _ = fitted(logits[::-1].copy(), labels)
    assert not target.beats_guessing(predicted, truth, 0)
    target, truth, predicted, _ = fitted(logits, labels)
    assert target.beats_guessing(predicted, truth, 2.6)


@pytest.mark.parametrize("count", [2, 5, 1000])
@pytest.mark.parametrize("at_least_one", [False, True])
def test_the_graph_decides_and_joins_as_the_scores_do(count, at_least_one):
    random, names = np.random.default_rng(0), [f'Köln "{at}"' for at in range(count)]
    decision = LabelDecision(1 - random.random(count) * 1.2 / count, at_least_one & (np.arange(count) > 0))
    probabilities, graph = random.random((60, count)), Graph()
    given = graph.op("Reshape", graph.input(GraphInput("p", "double", ("p",))), [-1, count])
    joined = emit_joined(graph, decision.emit(graph, given), names, "; ")
    session = one_thread_session(graph.finish({"prediction": (joined, object, ["rows"])}))
    decided = decision.decide(probabilities)
    assert session.run(None, {"p": probabilities.ravel()})[0].tolist() == [
        "; ".join(np.array(names)[row]) for row in decided
    ]
    assert decided.any(axis=1).all() == at_least_one and decided.sum(axis=1).max() > 1


def test_the_user_s_threshold_holds_even_for_a_row_that_would_get_no_label():
    logits, labels = made_up(200, 3)
    labels[:, 0] |= ~labels.any(axis=1)
    target, unsure = fitted(logits, labels)[0], np.array([[0.003, 0.002, 0.001]])
    assert target.decide(unsure, target.decision).tolist() == [[True, False, False]]
    for wrong in ("label=0.3", "label 0=2", "label 0=often", "0.3"):
        with refused("setting-invalid"):
            target.choose(target.record, {"label_threshold": [wrong]})
    target.choose(target.record, {"label_threshold": ["Label 0=100%", "label 1=0,99", "label 2=0.4", "label 2=auto"]})
    assert target.record.label_thresholds == {"label 0": 1, "label 1": 0.99}
    assert target.decide(unsure, target.decision).tolist() == [[False, False, True]]
