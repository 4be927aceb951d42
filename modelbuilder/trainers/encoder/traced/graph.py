"""Stores a traced encoder as its operators and constants, and writes those into a graph."""

import numpy as np
import onnx
from onnx import numpy_helper

from modelbuilder.features.graph import Graph
from modelbuilder.features.weights import Weights, part_of, under

INPUTS, OUTPUTS = ("ids", "mask"), ("middle", "last")
_PLAIN_ATTRIBUTES = ("FLOAT", "FLOATS", "INT", "INTS", "STRING", "TENSOR")


def traced_weights(model: onnx.ModelProto) -> Weights:
    _require_plain(model.graph)
    operators = onnx.GraphProto(node=model.graph.node).SerializeToString()
    constants = under("constant", {each.name: numpy_helper.to_array(each) for each in model.graph.initializer})
    return constants | {"operators": np.frombuffer(operators, np.uint8)}


def emit_traced(graph: Graph, weights: Weights, ids: str, mask: str) -> list[str]:
    """Return the token states of the encoder's middle layer and of its last."""
    traced = onnx.GraphProto.FromString(weights["operators"].tobytes())
    _require_plain(traced)
    names = dict(zip(INPUTS, (ids, graph.cast(mask, np.int64)), strict=True)) | {"": ""}
    names |= {name: graph.constant(array) for name, array in part_of(weights, "constant").items()}
    for node in traced.node:
        names |= {output: graph.name(node.op_type) for output in node.output if output}
        node.input[:], node.output[:] = [names[each] for each in node.input], [names[each] for each in node.output]
        node.ClearField("name")
        graph.nodes.append(node)
    return [names[output] for output in OUTPUTS]


def _require_plain(traced: onnx.GraphProto) -> None:
    """Refuse operators that name other files or libraries, since these may come from anyone's project file."""
    for node in traced.node:
        for attribute in node.attribute:
            kind = onnx.AttributeProto.AttributeType.Name(attribute.type)
            if kind not in _PLAIN_ATTRIBUTES or attribute.t.data_location or attribute.t.external_data:
                raise ValueError(f"{node.op_type} has an attribute that is not plain data")
        if node.domain:
            raise ValueError(f"{node.op_type} is not a standard operator")
