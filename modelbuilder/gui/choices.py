"""The model, class of interest, threshold and costs that the user chooses for a run. Each choice is a step for Undo."""

from typing import NamedTuple

from modelbuilder.gui.session import WindowSession
from modelbuilder.gui.state import WizardState
from modelbuilder.gui.undo import SideEffect, UndoStep
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.money import MoneyRule
from modelbuilder.project.review import ReviewRule
from modelbuilder.project.runs import RunRecord


class ThresholdRule(NamedTuple):
    """The rule by which rows are predicted as the class `positive` once its probability reaches `threshold`."""

    positive: str
    threshold: float
    automatic: bool = False  # The threshold is the model's own, and changes with the model.

    def about(self, positive: str) -> "ThresholdRule":
        """Return the rule that makes the same predictions, told from the side of this class."""
        turned = ThresholdRule(positive, round(1 - self.threshold, 12), self.automatic)
        return self if positive == self.positive else turned


class CostsChoice(NamedTuple):
    """The class of interest, and the rule of money about it."""

    positive: str | None
    rule: MoneyRule | None


def saved_rule(run: RunRecord) -> ThresholdRule | None:
    """Return the rule that the run's scores were worked out with. Only a label with two classes has one."""
    if run.threshold_class is None:
        return None
    threshold, automatic = run.threshold_in_use(), run.decides_automatically and run.threshold is None
    rule = ThresholdRule(run.threshold_class, 0.5 if threshold is None else threshold, automatic)
    return rule.about(run.positive or run.threshold_class)


def rule_in_use(state: WizardState) -> ThresholdRule | None:
    """Return the current run's rule, counting a change that is still being saved."""
    if state.run is None:
        return None
    unsaved = state.unsaved_choices.get(state.run.id, {})
    if unsaved.get("auto_threshold"):
        rule = saved_rule(state.run.model_copy(update={"threshold": None, "decides_automatically": True}))
        return rule and rule.about(unsaved["positive"])
    return ThresholdRule(unsaved["positive"], unsaved["threshold"]) if "positive" in unsaved else saved_rule(state.run)


def choose_rule(session: WindowSession, rule: ThresholdRule, continuing: UndoStep | None = None) -> UndoStep | None:
    """Use this rule, and return its step for Undo. During a drag, it replaces the step `continuing`."""
    state = session.state
    _take_back(state, continuing)
    run, before = state.run, rule_in_use(state)
    if run is None or before is None or rule == before:
        session.notify()
        return None
    if rule.positive == before.positive:
        title = "Use the automatic threshold" if rule.automatic else f"Set the threshold to {rule.threshold:.0%}"
    else:
        title = f'Make "{shorten(rule.positive, 20)}" the class of interest'

    def use(wanted: ThresholdRule) -> None:
        if target := _run_with_rule(state, run):
            threshold = None if wanted.automatic else wanted.threshold
            choices = {"positive": wanted.positive, "threshold": threshold, "auto_threshold": wanted.automatic}
            state.choose(target.id, **choices, costs=None)  # The threshold replaces any costs that are being saved.

    session.change(title, SideEffect(use, before, rule, lambda: _run_with_rule(state, run)))
    return state.undoable[-1]


def label_thresholds_in_use(state: WizardState) -> dict[str, float]:
    """Return the thresholds that the user has set for labels, counting a change that is still being saved."""
    unsaved = state.unsaved_choices.get(state.run.id, {}) if state.run else {}
    if "label_threshold" not in unsaved:
        return state.run.label_thresholds if state.run else {}
    return {name: float(value) for name, value in (each.rsplit("=", 1) for each in unsaved["label_threshold"])}


def choose_label_threshold(
    session: WindowSession, name: str, threshold: float | None, continuing: UndoStep | None = None
) -> UndoStep | None:
    """Give one label this threshold, or with None its automatic one. The steps are those of `choose_rule`."""
    state = session.state
    _take_back(state, continuing)
    run, before = state.run, label_thresholds_in_use(state)
    wanted = {label: each for label, each in (before | {name: threshold}).items() if each is not None}
    if run is None or wanted == before:
        session.notify()
        return None

    def use(thresholds: dict[str, float]) -> None:
        if target := _run_with_rule(state, run):
            own = [f"{label}={each}" for label, each in thresholds.items()]
            state.choose(target.id, auto_threshold=True, label_threshold=own)

    value = "automatic" if threshold is None else f"{threshold:.0%}"
    effect = SideEffect(use, before, wanted, lambda: _run_with_rule(state, run))
    session.change(f'Set the threshold of "{shorten(name, 20)}" to {value}', effect)
    return state.undoable[-1]


def _take_back(state: WizardState, step: UndoStep | None) -> None:
    if step and state.undoable and state.undoable[-1] is step:
        state.undo()
        state.redoable.clear()


def costs_in_use(state: WizardState) -> CostsChoice | None:
    """Return the current run's costs, counting a change that is still being saved."""
    if state.run is None:
        return None
    unsaved = state.unsaved_choices.get(state.run.id, {})
    if costs := unsaved.get("costs"):
        return CostsChoice(costs["positive"], costs["rule"] and MoneyRule(**costs["rule"]))
    if "positive" in unsaved:  # A threshold is being saved, which ends any costs.
        return CostsChoice(unsaved["positive"], None)
    return CostsChoice(state.run.positive, state.run.money)


def choose_costs(session: WindowSession, costs: CostsChoice) -> None:
    state = session.state
    run, before = state.run, costs_in_use(state)
    if run is None or before is None or costs == before:
        return
    if costs.positive != before.positive:
        title = f'Make "{shorten(costs.positive or "", 20)}" the class of interest'
    else:
        title = "Clear the costs" if costs.rule is None else "Change the costs" if before.rule else "Decide by money"

    def use(wanted: CostsChoice) -> None:
        if target := _run_with_rule(state, run):
            whole = {"positive": wanted.positive, "rule": wanted.rule and wanted.rule.model_dump()}
            state.choose(target.id, costs=whole, connect=state.may_read(target))

    session.change(title, SideEffect(use, before, costs, lambda: _run_with_rule(state, run)))


def _run_with_rule(state: WizardState, run: RunRecord) -> RunRecord | None:
    """Return the run in which Undo must change the rule. A later run on the same classes has inherited it."""
    now = state.run
    if now and now.id > run.id and now.asks_the_same_as(run):
        return now
    return state.run_by_id(run.id)


def review_in_use(state: WizardState) -> ReviewRule | None:
    """Return the current run's rule of review, counting a change that is still being saved."""
    unsaved = state.unsaved_choices.get(state.run.id, {}) if state.run else {}
    if "clear_review" not in unsaved:
        return state.run.review if state.run else None
    return ReviewRule.model_validate(unsaved) if unsaved["target_accuracy"] or unsaved["least_confidence"] else None


def choose_review(session: WindowSession, rule: ReviewRule | None) -> None:
    state, run, before = session.state, session.state.run, review_in_use(session.state)
    if run is None or rule == before:
        return

    def use(wanted: ReviewRule | None) -> None:
        if target := _run_with_rule(state, run):
            state.choose(target.id, clear_review=True, **(wanted or ReviewRule()).model_dump())

    title = f"Automate with {rule.in_words}" if rule else "Stop marking rows for review"
    if rule and before and rule.in_words == before.in_words:
        title = "Change what is always reviewed"
    session.change(title, SideEffect(use, before, rule, lambda: _run_with_rule(state, run)))


def choose_model(session: WindowSession, model_id: str) -> None:
    state, run = session.state, session.state.run
    if run is None or (model := run.model(model_id)) is None:
        return
    before = state.unsaved_choices.get(run.id, {}).get("model", run.chosen)

    def available(wanted: str | None) -> str | None:
        """Return the model's id if it can still be used. None means whichever model is recommended now."""
        now = state.run_by_id(run.id)
        found = now.model(wanted or now.winner) if now else None
        return found.id if now and found and now.has_weights(found) else None

    def use(wanted: str | None) -> None:
        state.choose(run.id, model=available(wanted))

    if available(before) != model_id:
        title = f'Use "{model.name}" in {shorten(run.name, 20)}'
        session.change(title, SideEffect(use, before, model_id, lambda: available(before) and available(model_id)))
