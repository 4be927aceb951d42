"""The class of interest and the threshold, which hold in every score, in every view, and in the graph that ships."""

from dataclasses import dataclass

import numpy as np

from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.features.graph import Graph
from modelbuilder.project.runs import RunRecord
from modelbuilder.runtime.parsing.cells import ColumnRule

CLASSES_LISTED = 20


@dataclass(frozen=True)
class Threshold:
    """Predicts the `flagged` one of two classes once its probability reaches `probability`."""

    probability: float
    flagged: int = 1

    @classmethod
    def of(cls, run: RunRecord) -> "Threshold | None":
        if run.threshold is None or not run.classes or run.threshold_class is None:
            return None
        return cls(run.threshold, run.classes.index(run.threshold_class))

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the code of each row's class."""
        reached = probabilities[:, self.flagged].astype(np.float64) >= self.probability
        return np.where(reached, self.flagged, 1 - self.flagged)

    def emit(self, graph: Graph, probabilities: str) -> str:
        """Add `decide` to the graph, and return its tensor of int64 [rows, 1]."""
        own = graph.op("Gather", probabilities, [self.flagged], axis=1)
        reached = graph.op("GreaterOrEqual", own, np.float64(self.probability))
        return graph.op("Where", reached, self.flagged, 1 - self.flagged)


def set_threshold(record: RunRecord, threshold: float) -> None:
    if record.threshold_class is None or not 0 <= threshold <= 1:
        advice = "A threshold lies between 0 and 1, and needs a label with two classes."
        raise SETTING_INVALID.error(value=threshold, setting="the threshold", advice=advice)
    record.threshold = None if threshold == 0.5 else threshold


def name_positive(record: RunRecord, name: str) -> None:
    """Make this the class of interest. A threshold is turned round with it, so that no prediction changes."""
    classes = record.classes or []
    spelt = name if name in classes else ColumnRule.from_dict(record.label_rule).category(name)
    if spelt not in classes:
        advice = f"Choose one of: {', '.join(classes[:CLASSES_LISTED])}."
        raise SETTING_INVALID.error(value=name, setting="the class of interest", advice=advice)
    if record.threshold is not None and spelt != record.threshold_class:
        record.threshold = round(1 - record.threshold, 12)
    record.positive, record.positive_named = spelt, True


def inherit_threshold(record: RunRecord, earlier: RunRecord) -> None:
    """Give a new run the earlier one's class of interest and threshold, as far as they fit its classes."""
    classes, rule = record.classes or [], ColumnRule.from_dict(record.label_rule)
    # The data may now spell "Yes" as "yes", which can also put the classes in another order.
    spelt = {name: name if name in classes else rule.category(name) for name in earlier.classes or ()}
    if earlier.positive_named and (positive := spelt.get(earlier.positive or "")) in classes:
        record.positive, record.positive_named = positive, True
    if earlier.threshold is not None and sorted(spelt.values()) == sorted(classes):
        same_side = spelt.get(earlier.threshold_class or "") == record.threshold_class
        record.threshold = earlier.threshold if same_side else round(1 - earlier.threshold, 12)
