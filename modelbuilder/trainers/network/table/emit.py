"""Writes the stored table network into a graph."""

from modelbuilder.features.graph import Graph
from modelbuilder.features.tensors import FeatureTensors
from modelbuilder.trainers.network.table.inputs import TableInputs
from modelbuilder.trainers.objectives import emit_labels
from modelbuilder.trainers.side_columns import emit_one_hot
from modelbuilder.trainers.weights import Weights, part_of


def emit_table_network(graph: Graph, features: FeatureTensors, weights: Weights, fold: int | None) -> str:
    inputs = TableInputs(**part_of(weights, "inputs"))
    numbers = inputs.emit_numbers(graph, features) if len(inputs.origin) else None
    fixed = ([numbers] if numbers else []) + emit_one_hot(graph, features, inputs.hot)
    outputs = []
    for position, each in enumerate(weights["folds"].tolist()):
        if fold in (None, each):
            own = {name: stacked[position] for name, stacked in part_of(weights, "net").items()}
            parts = [*fixed, *_emit_embeddings(graph, features, numbers, inputs, own)]
            raw = _emit_layers(graph, parts, own, bool(weights["relu"][0]))
            outputs.append(emit_labels(graph, raw, weights["links"][position]))
    return graph.op("Mean", *outputs)


def _emit_embeddings(
    graph: Graph, features: FeatureTensors, numbers: str | None, inputs: TableInputs, own: Weights
) -> list[str]:
    op, parts = graph.op, []
    if "mix" in own:
        values = op("Unsqueeze", op("Transpose", op("Gather", numbers, inputs.embedded, axis=1)), [1])
        waves = op("Cos", op("Add", op("Mul", values, own["frequency"]), own["phase"]))
        parts.append(op("Transpose", op("Flatten", op("MatMul", own["mix"], waves), axis=2)))
    if "table" in own:
        codes = op("Add", op("Gather", features.categories, inputs.large[:, 0], axis=1), inputs.large[:, 1])
        parts.append(op("Flatten", op("Gather", own["table"], codes), axis=1))
    return parts


def _emit_layers(graph: Graph, parts: list[str], own: Weights, relu: bool) -> str:
    op = graph.op
    hidden = op("Gemm", op("Concat", *parts, axis=1), own["matrix0"] * own["gate"], own["bias0"])
    for layer in range(1, sum(name.startswith("matrix") for name in own)):
        active = op("Relu", hidden) if relu else op("Mul", hidden, op("Sigmoid", hidden))
        hidden = op("Gemm", active, own[f"matrix{layer}"], own[f"bias{layer}"])
    return hidden
