"""What the user chooses about a run: its model, its class of interest and its threshold. Later runs keep them."""

from collections.abc import Iterator

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import choices as notes
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.engine.decision import Decision
from modelbuilder.engine.models import StoredRun
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.store import ProjectStore
from modelbuilder.runtime.cells import ColumnRule
from modelbuilder.scenarios.registry import METRICS

CLASSES_LISTED = 20


def choose(
    project: ProjectStore, record: RunRecord, model: str | None, positive: str | None, threshold: float | None
) -> None:
    """Change the run's record, with its scores. What is not given stays as it is."""
    decision_before = Decision.of(record)
    if model is not None:
        if record.model(model) is None:
            advice = f"Choose one of: {', '.join(each.id for each in record.models)}."
            raise SETTING_INVALID.error(value=model, setting="the model", advice=advice)
        record.chosen = None if model == record.winner else model
    if positive is not None:
        name_positive(record, positive)
    if threshold is not None:
        if record.threshold_class is None or not 0 <= threshold <= 1:
            advice = "A threshold lies between 0 and 1, and needs a label with two classes."
            raise SETTING_INVALID.error(value=threshold, setting="the threshold", advice=advice)
        record.threshold = None if threshold == 0.5 else threshold
    if Decision.of(record) != decision_before and METRICS[record.metric].follows_decision:
        StoredRun(project, record).rescore()


def name_positive(record: RunRecord, name: str) -> None:
    """Make this the class of interest. A threshold is turned round with it, so that no prediction changes."""
    classes = record.classes or []
    spelt = name if name in classes else ColumnRule.from_dict(record.label_rule).category(name)
    if spelt not in classes:
        advice = f"Choose one of: {', '.join(classes[:CLASSES_LISTED])}." if classes else "The label has no classes."
        raise SETTING_INVALID.error(value=name, setting="the class of interest", advice=advice)
    if record.threshold is not None and spelt != record.threshold_class:
        record.threshold = round(1 - record.threshold, 12)
    record.positive, record.positive_named = spelt, True


def rarer_of_two(classes: list[str] | None, target: np.ndarray) -> str | None:
    """The default class of interest. A tie goes to the second class."""
    if classes is None or len(classes) != 2:
        return None
    return classes[0 if target.mean() > 0.5 else 1]


def earlier_run(project: ProjectStore, label: str) -> RunRecord | None:
    """Return the run whose choices a new one keeps: the current run if it predicts this label, or else the latest."""
    runs = [run for run in project.runs() if run.models and run.label == label]
    current = project.document("current_run")
    return max(runs, key=lambda run: (run.id == current, run.id), default=None)


def inherit_rule(record: RunRecord, earlier: RunRecord) -> None:
    """Give a new run the earlier one's class of interest and threshold, as far as they fit its classes."""
    classes, rule = record.classes or [], ColumnRule.from_dict(record.label_rule)
    # The data may now spell "Yes" as "yes", which can also put the classes in another order.
    spelt = {name: name if name in classes else rule.category(name) for name in earlier.classes or ()}
    if earlier.positive_named and (positive := spelt.get(earlier.positive or "")) in classes:
        record.positive, record.positive_named = positive, True
    if earlier.threshold is not None and sorted(spelt.values()) == sorted(classes):
        same_side = spelt.get(earlier.threshold_class or "") == record.threshold_class
        record.threshold = earlier.threshold if same_side else round(1 - earlier.threshold, 12)


def what_became_of_choices(record: RunRecord, earlier: RunRecord) -> Iterator[Diagnostic]:
    """Say which of the earlier run's choices hold for the finished one, which may be the same run trained longer."""
    if record.threshold is not None:
        yield notes.THRESHOLD_KEPT(rule=record.rule_in_words, run=record.name)
    elif earlier.threshold is not None:
        yield notes.THRESHOLD_UNFIT(rule=earlier.rule_in_words, run=record.name)
    chosen, best = record.model(), record.model(record.winner)
    if chosen and best and chosen is not best:
        yield notes.MODEL_KEPT(model=chosen.name, best=best.name, best_id=best.id)
    elif earlier.chosen and record.id != earlier.id and (before := earlier.model()):
        yield notes.MODEL_LEFT_BEHIND(model=before.name, earlier=earlier.name, number=earlier.id, run=record.name)
