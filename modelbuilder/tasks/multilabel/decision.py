"""Which labels a row gets. The rule holds in every score, in every view, and in the graph that ships."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.features.graph import Graph
from modelbuilder.project.runs import RunRecord
from modelbuilder.scenarios.description import list_some


@dataclass(frozen=True)
class LabelDecision:
    """Gives each label that reaches its threshold. A row that has none gets the likeliest of the `fallbacks`."""

    thresholds: np.ndarray
    fallbacks: np.ndarray  # A mask of the labels. With none marked, a row may get no label.

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        given = probabilities >= self.thresholds
        if self.fallbacks.any():
            empty = np.flatnonzero(~given.any(axis=1))
            given[empty, np.where(self.fallbacks, probabilities[empty], -1).argmax(axis=1)] = True
        return given

    def emit(self, graph: Graph, probabilities: str) -> str:
        """Add `decide` to the graph, and return its tensor of int64 [rows, labels]."""
        op = graph.op
        given = graph.cast(op("GreaterOrEqual", probabilities, self.thresholds), np.int64)
        if not self.fallbacks.any():
            return given
        likeliest = op("ArgMax", op("Where", self.fallbacks, probabilities, np.float64(-1)), axis=1)
        is_empty = op("Equal", op("ReduceSum", given, [1]), 0)
        added = op("And", is_empty, op("Equal", likeliest, np.arange(len(self.thresholds))))
        return op("Add", given, graph.cast(added, np.int64))


def emit_joined(graph: Graph, given: str, names: list[str], mark: str) -> str:
    """Return a tensor of strings [rows] with the names that are given, in order and with the mark between them."""
    op, halvings = graph.op, (len(names) - 1).bit_length()
    spellings = np.array([["", name, mark + name] for name in names], object).ravel()
    which = op("Mul", given, op("Min", op("CumSum", given, 1), 2))  # 0 if not given, 1 if given first, 2 if later.
    places = op("Pad", op("Add", which, 3 * np.arange(len(names))), [0, 0, 0, 2**halvings - len(names)])
    pieces = op("Gather", spellings, places)
    # ONNX joins only two strings at a time, so neighbours are joined until one is left.
    for _ in range(halvings):
        pieces = op("StringConcat", *(op("Slice", pieces, [start], [2**halvings], [1], [2]) for start in (0, 1)))
    return op("Squeeze", pieces, [1])


def set_thresholds(record: RunRecord, choices: Iterable[str]) -> None:
    """Take in the user's thresholds, each written as LABEL=P, or as LABEL=auto to give one up."""
    chosen = dict(record.label_thresholds)
    for choice in choices:
        name, _, value = choice.rpartition("=")
        if (label := label_named(record, name)) is None:
            advice = f"Write it as LABEL=0.3, with one of these labels: {list_some(record.classes or [])}."
            raise SETTING_INVALID.error(value=choice, setting="a label's threshold", advice=advice)
        if value.strip().casefold() == "auto":
            chosen.pop(label, None)
        elif 0 <= (threshold := _share(value)) <= 1:
            chosen[label] = threshold
        else:
            advice = 'After "=" comes a probability between 0 and 1, or "auto".'
            raise SETTING_INVALID.error(value=choice, setting="a label's threshold", advice=advice)
    record.label_thresholds = chosen


def label_named(record: RunRecord, name: str) -> str | None:
    """Return the run's label with this name, which may be spelt in another case."""
    labels = record.classes or []
    alike = (label for label in labels if label.casefold() == name.strip().casefold())
    return name if name in labels else next(alike, None)


def _share(text: str) -> float:
    """Read 0.3, 0,3 or 30%. Anything else is NaN."""
    number = text.strip().removesuffix("%")
    try:
        return float(number.replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        return float("nan")
