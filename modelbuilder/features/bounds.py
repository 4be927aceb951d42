"""Keeps feature values within a range that float32 arithmetic survives. NaN stays NaN."""

import numpy as np

from modelbuilder.features.graph import Graph

LIMIT = np.float32(1e30)


def bounded(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.clip(values.astype(np.float32), -LIMIT, LIMIT)


def emit_bounded(graph: Graph, values: str) -> str:
    # Clip does not promise to pass NaN through.
    values = graph.op("Where", graph.op("Greater", values, LIMIT), LIMIT, values)
    return graph.op("Where", graph.op("Less", values, -LIMIT), -LIMIT, values)
