"""What the user chooses about a run: its model and its rule of decision. Later runs keep the rule."""

from collections.abc import Iterator, Mapping
from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import choices as notes
from modelbuilder.diagnostics.catalogue.review import REVIEW_KEPT, REVIEW_UNFIT
from modelbuilder.engine.costs import ColumnReader, load_amounts, share_costs
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.checking import require_among


def choose(
    project: ProjectStore, record: RunRecord, model: str | None, read: ColumnReader, **rule: Any
) -> list[Diagnostic]:
    """Change the run's record, with its scores, and save it. What is given as None stays as it is."""
    if model is not None:
        require_among([each.id for each in record.models], model, "the model")
        record.chosen = None if model == record.winner else model
    run, costs, positive = StoredRun(project, record), record.money, record.positive
    changed = run.target_type.choose(record, given(rule))
    groups = load_amounts(run, read)
    if changed:
        run.rescore(always=record.money != costs)
    run.renew_findings()
    project.save_run(record, groups)
    found = []
    other_costs = record.money != costs or (costs and record.positive != positive)
    if other_costs and (unfit := share_costs(project, record, read)):
        found.append(notes.COSTS_NOT_SHARED(runs=unfit))
    if costs and not record.money and not (rule.get("clear_costs") or rule.get("costs")):
        found.append(notes.COSTS_REPLACED(terms=costs.in_words()))
    return found


def given(choices: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in choices.items() if value is not None}


def earlier_run(project: ProjectStore, label: str) -> RunRecord | None:
    """Return the run whose choices a new one keeps: the current run if it predicts this label, or else the latest."""
    runs = [run for run in project.runs() if run.models and run.label == label]
    current = project.document("current_run")
    return max(runs, key=lambda run: (run.id == current, run.id), default=None)


def what_became_of_choices(record: RunRecord, earlier: RunRecord) -> Iterator[Diagnostic]:
    """Say which of the earlier run's choices hold for the finished one, which may be the same run trained longer."""
    if earlier.money and not record.money:
        yield notes.COSTS_UNFIT(rule=earlier.rule_in_words, run=record.name)
    elif record.money:
        yield from [notes.COSTS_KEPT(rule=record.rule_in_words, run=record.name)] * (earlier.money is not None)
    elif record.threshold is not None:
        yield notes.THRESHOLD_KEPT(rule=record.rule_in_words, run=record.name)
    elif earlier.threshold is not None:
        yield notes.THRESHOLD_UNFIT(rule=earlier.rule_in_words, run=record.name)
    if record.label_thresholds:
        yield notes.LABEL_THRESHOLDS_KEPT(rule=record.rule_in_words, run=record.name)
    kept = {name.casefold() for name in record.label_thresholds}
    if lost := [name for name in earlier.label_thresholds if name.casefold() not in kept]:
        yield notes.LABEL_THRESHOLDS_UNFIT(labels=lost, run=record.name)
    if record.review and (model := record.model()) and model.automation:
        outcome = model.automation.outcome_in_words(record.review)
        yield REVIEW_KEPT(rule=record.review.in_words, outcome=outcome, run=record.name)
    elif earlier.review:
        yield REVIEW_UNFIT(rule=earlier.review.in_words, number=earlier.id, run=record.name)
    chosen, best = record.model(), record.model(record.winner)
    if chosen and best and chosen is not best:
        yield notes.MODEL_KEPT(model=chosen.name, best=best.name, best_id=best.id)
    elif earlier.chosen and record.id != earlier.id and (before := earlier.model()):
        yield notes.MODEL_LEFT_BEHIND(model=before.name, earlier=earlier.name, number=earlier.id, run=record.name)
