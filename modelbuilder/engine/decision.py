"""The one rule by which probabilities become a class: in every score, in every view, and in the graph that ships."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.features.graph import Graph
from modelbuilder.project.runs import RunRecord


@dataclass(frozen=True)
class Decision:
    """The likeliest class or, with a threshold, the `flagged` one of two once its probability reaches that."""

    threshold: float | None = None
    flagged: int = 1

    @classmethod
    def of(cls, run: RunRecord) -> "Decision":
        if run.threshold is None or not run.classes or run.threshold_class is None:
            return LIKELIEST
        return cls(run.threshold, run.classes.index(run.threshold_class))

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the code of each row's class."""
        if self.threshold is None:
            return probabilities.argmax(axis=1)
        reached = probabilities[:, self.flagged].astype(np.float64) >= self.threshold
        return np.where(reached, self.flagged, 1 - self.flagged)

    def emit(self, graph: Graph, probabilities: str) -> str:
        """Add `decide` to the graph, and return its tensor of int64 [rows, 1]."""
        if self.threshold is None:
            return graph.op("ArgMax", probabilities, axis=1)
        own = graph.op("Gather", probabilities, [self.flagged], axis=1)
        reached = graph.op("GreaterOrEqual", own, np.float64(self.threshold))
        return graph.op("Where", reached, self.flagged, 1 - self.flagged)


LIKELIEST = Decision()
