"""What the user chooses about a run: its model and its rule of decision. Later runs keep the rule."""

from collections.abc import Iterator, Mapping
from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import choices as notes
from modelbuilder.diagnostics.catalogue.review import REVIEW_KEPT, REVIEW_UNFIT
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.checking import require_among


def choose(project: ProjectStore, record: RunRecord, model: str | None, **rule: Any) -> None:
    """Change the run's record, with its scores. What is given as None stays as it is."""
    if model is not None:
        require_among([each.id for each in record.models], model, "the model")
        record.chosen = None if model == record.winner else model
    run = StoredRun(project, record)
    if run.target_type.choose(record, given(rule)):
        run.rescore()
    if run.target_type.finding_codes and record.status != "running":
        kept = [each for each in record.findings if each.code not in run.target_type.finding_codes]
        record.findings = kept + run.selector.findings()


def given(choices: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in choices.items() if value is not None}


def earlier_run(project: ProjectStore, label: str) -> RunRecord | None:
    """Return the run whose choices a new one keeps: the current run if it predicts this label, or else the latest."""
    runs = [run for run in project.runs() if run.models and run.label == label]
    current = project.document("current_run")
    return max(runs, key=lambda run: (run.id == current, run.id), default=None)


def what_became_of_choices(record: RunRecord, earlier: RunRecord) -> Iterator[Diagnostic]:
    """Say which of the earlier run's choices hold for the finished one, which may be the same run trained longer."""
    if record.threshold is not None:
        yield notes.THRESHOLD_KEPT(rule=record.rule_in_words, run=record.name)
    elif earlier.threshold is not None:
        yield notes.THRESHOLD_UNFIT(rule=earlier.rule_in_words, run=record.name)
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
