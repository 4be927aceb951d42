"""Turns LightGBM's trees into plain arrays, and those arrays into an ONNX TreeEnsemble."""

from collections import defaultdict

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.features.weights import Weights

_FIELDS = ("split_feature", "threshold", "decision_type", "left_child", "right_child", "leaf_value")
_DEFAULT_LEFT = 2
_MISSING_IS_NAN = 2


def parse_forest(model_text: str) -> Weights:
    """Return the nodes of all trees, end to end. A child below zero is the leaf `~child` of its own tree."""
    lines: dict[str, list[str]] = defaultdict(list)
    for line in model_text[: model_text.index("end of trees")].splitlines():
        field, _, values = line.partition("=")
        if field in _FIELDS or field == "num_leaves":
            lines[field].append(values)
    for tree, leaves in enumerate(lines["num_leaves"]):
        if leaves == "1":  # ONNX has no tree without a node, so it gets one whose branches agree.
            lines["num_leaves"][tree] = "2"
            lines["leaf_value"][tree] += " " + lines["leaf_value"][tree]
            for field, value in zip(_FIELDS, ("0", "0", "0", "-1", "-2"), strict=False):
                lines[field][tree] = value
    parsed = {field: np.fromstring(" ".join(values), sep=" ") for field, values in lines.items()}
    thresholds, decisions = parsed["threshold"], parsed["decision_type"].astype(np.int64)
    # A column that had no blanks in training reads a blank as 0.
    nan_left = np.where(decisions >> 2 == _MISSING_IS_NAN, decisions & _DEFAULT_LEFT > 0, thresholds >= 0)
    return {
        "leaves": parsed["num_leaves"].astype(np.int32),
        "feature": parsed["split_feature"].astype(np.int32),
        "threshold": rounded_down(thresholds),
        "nan_left": nan_left.astype(np.uint8),
        "left": parsed["left_child"].astype(np.int16),
        "right": parsed["right_child"].astype(np.int16),
        "value": parsed["leaf_value"].astype(np.float32),
    }


def rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """Return the float32 thresholds that send every float32 value the same way."""
    near = np.clip(thresholds, -1e38, 1e38).astype(np.float32)
    return np.where(near > thresholds, np.nextafter(near, np.float32(-np.inf)), near)


def emit_forest(graph: Graph, matrix: str, forest: Weights, targets: int) -> str:
    """Return the sum of the trees, [rows, targets]. Double precision makes the order of summing not matter."""
    leaves = forest["leaves"].astype(np.int64)
    first_leaf = np.cumsum(leaves) - leaves
    first_node = first_leaf - np.arange(len(leaves))
    tree_of_node = np.repeat(np.arange(len(leaves)), leaves - 1)
    branches: dict[str, list[int]] = {}
    for branch, children in (("true", forest["left"]), ("false", forest["right"])):
        is_leaf = children < 0
        ids = np.where(is_leaf, first_leaf[tree_of_node] + ~children, first_node[tree_of_node] + children)
        branches |= {f"nodes_{branch}nodeids": ids.tolist(), f"nodes_{branch}leafs": is_leaf.astype(int).tolist()}
    return graph.op(
        "TreeEnsemble",
        graph.cast(matrix, np.float64),
        n_targets=targets,
        tree_roots=first_node.tolist(),
        nodes_modes=np.zeros(len(tree_of_node), np.uint8),
        nodes_featureids=forest["feature"].tolist(),
        nodes_splits=forest["threshold"].astype(np.float64),
        nodes_missing_value_tracks_true=forest["nan_left"].tolist(),
        leaf_targetids=np.repeat(np.arange(len(leaves)) % targets, leaves).tolist(),
        leaf_weights=forest["value"].astype(np.float64),
        **branches,
    )
