"""Turns n-gram hashes into TF-IDF rows inside a graph, without ever making a dense matrix of them."""

from collections.abc import Callable, Sequence

import numpy as np
from onnx import TensorProto, helper

from modelbuilder.features.graph import Graph
from modelbuilder.features.ngrams.alphabet import PAD
from modelbuilder.features.ngrams.hashing import RowValues, add_up, concat, drop_first, drop_last, positions, select

_MOSTLY_USED = 0.75  # Weights with fewer of their rows in use are stored without the others.


def character_stream(graph: Graph, padded: str) -> RowValues:
    """Return the rows of a padded matrix of ids, end to end."""
    ids = graph.op("Reshape", padded, [-1])
    rows = graph.op("Div", positions(graph, ids), graph.op("Shape", padded, start=1))
    return select(graph, RowValues(ids, rows), graph.op("Greater", ids, PAD))


def vocabulary_positions(graph: Graph, hashes: RowValues, vocabulary: np.ndarray, first: int) -> RowValues:
    places, absent = np.arange(first, first + len(vocabulary), dtype=np.int64), np.array([-1], np.int64)
    found = graph.op("LabelEncoder", hashes.values, keys_tensor=vocabulary, values_tensor=places, default_tensor=absent)
    return select(graph, RowValues(found, hashes.rows), graph.op("GreaterOrEqual", found, 0))


def emit_tfidf(graph: Graph, found: Sequence[RowValues], rows: str, idf: np.ndarray, bounds: np.ndarray) -> Callable:
    """Count and weigh the n-grams that were found in so many rows.

    Return a function that multiplies that matrix by weights. With `squared`, it takes the squares of its entries.
    """
    width, blocks = len(idf), len(bounds) - 1
    occurrences = concat(graph, found)
    pairs = graph.op("Add", graph.op("Mul", occurrences.rows, width), occurrences.values)
    pairs, counts = _count(graph, pairs)
    row, ngram = graph.op("Div", pairs, width), graph.op("Mod", pairs, width)
    frequency = graph.op("Add", graph.op("Log", graph.cast(counts, np.float32)), 1.0)
    values = graph.op("Mul", frequency, graph.op("GatherElements", idf, ngram))

    block = graph.op("GatherElements", np.repeat(np.arange(blocks, dtype=np.int32), np.diff(bounds)), ngram)
    group = graph.op("Add", graph.op("Mul", row, blocks), graph.cast(block, np.int64))
    squares = graph.cast(graph.op("Mul", values, values), np.float64)
    totals = add_up(graph, squares, group, graph.op("Mul", rows, blocks), np.float64)
    norms = graph.cast(graph.op("Sqrt", graph.op("Mul", totals, np.float64(blocks))), np.float32)
    values = graph.op("Div", values, graph.op("GatherElements", norms, group))

    ones = graph.op("Expand", 1, graph.op("Shape", row))
    sizes = graph.op("Unsqueeze", add_up(graph, ones, row, rows, np.int64), [1])
    limits = [graph.op("CumSum", sizes, 0, exclusive=exclusive) for exclusive in (1, 0)]

    def times(weights: np.ndarray, squared: bool = False) -> str:
        return _product(graph, ngram, graph.op("Mul", values, values) if squared else values, limits, rows, weights)

    return times


def _count(graph: Graph, values: str) -> tuple[str, str]:
    """Return the distinct values, none negative, and how often each occurs. Sorting is much quicker than Unique."""
    guarded = graph.op("Concat", [-1], values, [np.iinfo(np.int64).max], axis=0)
    ascending, _ = graph.ops("TopK", 2, guarded, graph.op("Shape", guarded), largest=0)
    later = drop_first(graph, ascending, 1)
    starts = graph.op("Compress", positions(graph, later), graph.op("Greater", later, drop_last(graph, ascending, 1)))
    firsts = drop_last(graph, starts, 1)
    return graph.op("GatherElements", later, firsts), graph.op("Sub", drop_first(graph, starts, 1), firsts)


def _product(graph: Graph, ngram: str, values: str, limits: list[str], rows: str, weights: np.ndarray) -> str:
    """Multiply one row at a time, so that memory stays flat and a row's result cannot depend on its batch."""
    in_use = weights.any(axis=1)
    if 0 < in_use.mean() < _MOSTLY_USED:
        ngram = graph.op("GatherElements", np.cumsum(in_use) * in_use, ngram)
        weights = np.vstack([np.zeros_like(weights[:1]), weights[in_use]])
    # Half precision stays so in the file, and is widened once, when the model is loaded.
    table = graph.cast(weights, np.float32)
    row, going = graph.name("row"), graph.name("going")
    first_node = len(graph.nodes)
    start, end = (graph.op("Gather", each, row) for each in limits)
    gathered = graph.op("Gather", table, graph.op("Slice", ngram, start, end))
    product = graph.op("MatMul", graph.op("Slice", values, start, end), gathered)
    still_going = graph.op("Identity", going)
    declare = helper.make_tensor_value_info
    body = helper.make_graph(
        graph.nodes[first_node:],
        graph.name("one row"),
        [declare(row, TensorProto.INT64, []), declare(going, TensorProto.BOOL, [])],
        [declare(still_going, TensorProto.BOOL, []), declare(product, TensorProto.FLOAT, weights.shape[1:])],
    )
    del graph.nodes[first_node:]
    products = graph.op("Loop", graph.op("Squeeze", rows), np.True_, body=body)
    return graph.op("Reshape", products, [-1, weights.shape[1]])
