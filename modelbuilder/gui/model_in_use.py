"""Identifies the model in use: as arguments for jobs, as keys for the pages' caches, and in words."""

from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.choices import saved_rule
from modelbuilder.gui.session import WindowSession
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.runs import RunRecord

_ON_THE_BANNER = ("data-missing", "data-changed", "data-unconfirmed")


def run_args(session: WindowSession) -> dict[str, Any]:
    run = session.state.run
    return {"project": session.state.project, "run": run and run.id}


def data_args(session: WindowSession) -> dict[str, Any]:
    """Return the arguments for a job that also reads the data, whose server is contacted only with consent."""
    state, run = session.state, session.state.run
    return run_args(session) | {"connect": run is not None and state.may_read(run)}


def model_key(session: WindowSession) -> tuple[object, ...]:
    """Return a key that changes with the model, the class of interest, and whether their data is at hand."""
    state, run = session.state, session.state.run
    if run is None:
        return ()
    data = run.settings.source, state.data_failed, state.data_changed, state.trusts(run.settings.source)
    return _model(run), run.positive, data


def prediction_key(session: WindowSession) -> tuple[object, ...]:
    """Return a key that changes whenever a prediction could: with the run, its model or its rule."""
    if (run := session.state.run) is None:
        return ()
    return _model(run), saved_rule(run), run.review, run.money, run.positive, frozenset(run.label_thresholds.items())


def _model(run: RunRecord) -> tuple[object, ...]:
    return run.id, run.chosen or run.winner, len(run.trials), run.status


def in_use(run: RunRecord) -> str:
    """Name the run, the model and the rule that a page's scores are of."""
    model = run.model()
    rule = "by money" if run.money else shorten(run.rule_in_words, 50)
    parts = [shorten(run.name, 30), model.name if model else "", rule]
    return "  ·  ".join(filter(None, parts))


def why_not_the_top_score(run: RunRecord) -> str:
    """Explain why the recommended model is not the one with the best score. Return nothing if it is."""
    winner, show = run.model(run.winner), run.declared_metric().show
    if winner is None or show(run.models[0].score) == show(winner.score):
        return ""
    top = run.models[0]
    if run.is_simple(top) != run.is_simple(winner):
        reason = "the model must fit on a page" if run.is_simple(winner) else "a simple one is used only when asked for"
        return f'"{top.name}" has the best score, but {reason}.'
    judged_on = [min(len(run.trial(member).folds) for member in model.members) for model in (top, winner)]
    if judged_on[0] != judged_on[1]:
        return f'"{top.name}" has the best score, but was judged on other rows than "{winner.name}".'
    if run.money:
        return f'"{top.name}" is ahead at these costs, which may be chance. "{winner.name}" is the steadier choice.'
    if run.threshold is not None and run.declared_metric().follows_decision:
        return f'"{top.name}" is ahead at this threshold. "{winner.name}" is recommended whatever the threshold.'
    return f'The lead of "{top.name}" is too small to count on, so "{winner.name}" is kept as the steadier choice.'


def not_on_banner(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Leave out the diagnostics that the banner above every page already shows."""
    return [each for each in diagnostics if each.code not in _ON_THE_BANNER]


def lacks_data(diagnostics: list[Diagnostic]) -> bool:
    return any(each.code in _ON_THE_BANNER for each in diagnostics)
