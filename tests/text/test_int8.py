"""Encoders in int8: close to float32, the same in any batch and any runtime, and only where that holds."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest

from modelbuilder.features.graph import Graph
from modelbuilder.trainers.encoder import precision
from modelbuilder.trainers.encoder.bert.integer_graph import rounded_matrix
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.inference import padded
from modelbuilder.trainers.encoder.model import EncoderGraph
from tests.text.local_bench import messages
from tests.tiny_encoder import WIDTH

TEXTS = messages(60, filler=(0, 20))["message"]


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return EncoderFolder.require(str(tiny_encoder)).load(["message"])


@pytest.fixture
def wide_enough(monkeypatch):
    monkeypatch.setattr(precision, "LEAST_WIDTH", WIDTH)


@pytest.fixture
def rounded(encoder, wide_enough):
    return precision.quickest_faithful(encoder, TEXTS)


def states_of(encoder, texts, at_once, optimised=True):
    """Return the last layer's states of all the texts' tokens, end to end."""
    parts, options = EncoderGraph(graph := Graph(), encoder), onnxruntime.SessionOptions()
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    model = graph.finish({"states": (parts.states(encoder.layers), np.float32, ["rows", "tokens", "width"])})
    session, found = onnxruntime.InferenceSession(model, options), []
    ids = [np.array(each.ids) for each in encoder.tokenizer().encode_batch(texts)]
    for start in range(0, len(ids), at_once):
        batch = padded(ids[start : start + at_once], encoder.pad_id)
        found.append(session.run(None, {parts.ids: batch})[0][batch != encoder.pad_id])
    return np.concatenate(found)


def test_int8_rounds_each_state_only_a_little(encoder, rounded):
    gaps = np.abs(states_of(rounded, TEXTS, 60) - states_of(encoder, TEXTS, 60))
    assert 1e-4 < gaps.mean() < 0.005 and gaps.max() < 0.03


def test_int8_gives_the_same_bits_in_any_batch_and_whatever_the_runtime_fuses(rounded):
    texts = ["", *TEXTS]
    alone = states_of(rounded, texts, 1)
    np.testing.assert_array_equal(states_of(rounded, texts, 61), alone)
    np.testing.assert_array_equal(states_of(rounded, texts, 7, optimised=False), alone)


@pytest.mark.parametrize("rows", [64, 65])
def test_no_pair_of_products_overflows_16_bits(rows):
    matrix = np.random.default_rng(0).normal(0, 1, (rows, 200)).astype(np.float32)
    matrix[:, 0], matrix[:, 1] = 3.0, 0.0
    whole, scales = rounded_matrix(matrix)
    assert np.all(np.abs(whole * scales - matrix) <= 0.501 * scales)
    for one_sign in (whole.clip(min=0), whole.clip(max=0)):
        assert 255 * np.abs(np.add.reduceat(one_sign.astype(int), range(0, rows, 2))).max() < 2**15


def test_an_encoder_gets_int8_only_where_it_is_shown_to_hold(encoder, wide_enough):
    assert precision.quickest_faithful(encoder, TEXTS).is_int8
    assert not precision.quickest_faithful(encoder, ["parcel late"] * 50).is_int8
    assert not precision.quickest_faithful(replace(encoder, bert=None), TEXTS).is_int8
    # One huge weight in each column, on a unit that never fires, changes nothing until the column is rounded.
    expand, shrink = (encoder.weights[f"layer1.{name}"].copy() for name in ("expand.bias", "shrink.weight"))
    expand[0], shrink[0], shrink[1:] = -50, 1000, 20 * shrink[1:]
    lopsided = encoder.with_weights({"layer1.expand.bias": expand, "layer1.shrink.weight": shrink})
    assert not precision.quickest_faithful(lopsided, TEXTS).is_int8


def test_a_narrow_encoder_stays_in_float32(encoder):
    assert not precision.quickest_faithful(encoder, TEXTS).is_int8
