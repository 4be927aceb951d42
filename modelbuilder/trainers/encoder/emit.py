"""Writes a stored model as ONNX: a kernel head on a frozen encoder, or a tuned encoder with a linear head."""

import numpy as np

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights, part_of
from modelbuilder.trainers.contract import ABSOLUTE_ERROR, EACH_LABEL, SOFTMAX, SQUARED_ERROR
from modelbuilder.trainers.encoder.model import Encoder, EncoderGraph
from modelbuilder.trainers.objectives import emit_labels, stored_objective
from modelbuilder.trainers.side_columns import SideColumns

SHIPPED = "shipped"
MIN_NORM = np.float32(1e-3)
# Least squares estimates probabilities. asinh is a logarithm that bears small and negative ones, so it gives logits.
LOGIT_BENDS = {SOFTMAX: np.float32(5), EACH_LABEL: np.float32(10), SQUARED_ERROR: None, ABSOLUTE_ERROR: None}


def emit_encoder(graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
    own = part_of(weights, SHIPPED if fold is None else fold)
    encoder = EncoderGraph(graph, Encoder.from_weights(weights).with_weights(own))  # A tuned model has its own layers.
    beside = SideColumns.from_weights(weights).emit(graph)
    head = _kernel_head if "landmarks" in weights else _tuned_head
    return emit_labels(graph, head(graph, encoder, beside, weights, own), weights["link"])


def _kernel_head(graph: FeatureGraph, encoder: EncoderGraph, beside: list[str], weights: Weights, own: Weights) -> str:
    op, landmarks, coefficients = graph.op, weights["landmarks"], own["coefficients"]
    views = zip(weights["views"].tolist(), weights["centres"], strict=True)
    centred = [op("Sub", encoder.view(view), centre) for view, centre in views]
    parts = [op("Div", each, op("Max", op("ReduceL2", each, [1]), MIN_NORM)) for each in centred]
    points = op("Mul", op("Concat", *parts, *beside, axis=1), weights["scales"])
    products = op("MatMul", points, graph.cast(landmarks.T, np.float32))
    lengths = op("Add", op("ReduceSumSquare", points, [1]), np.square(landmarks, dtype=np.float32).sum(axis=1))
    likeness = op("Exp", op("Sub", products, op("Mul", lengths, 0.5)))
    scores = op("MatMul", op("Concat", likeness, points, axis=1), coefficients)
    outputs = coefficients.shape[1]
    bend = LOGIT_BENDS[stored_objective(weights, outputs if outputs > 1 else 0).name]
    return op("Asinh", op("Mul", scores, bend)) if bend else scores


def _tuned_head(graph: FeatureGraph, encoder: EncoderGraph, beside: list[str], weights: Weights, own: Weights) -> str:
    inputs = graph.op("Concat", graph.op("Sub", encoder.view(0), weights["centre"]), *beside, axis=1)
    return graph.op("Gemm", inputs, own["head"], own["head_bias"])
