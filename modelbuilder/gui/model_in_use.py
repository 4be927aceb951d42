"""Which model the pages are about: for their jobs, for their caches, and in words."""

from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.choices import saved_rule
from modelbuilder.gui.session import Session
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.runs import RunRecord
from modelbuilder.scenarios.registry import METRICS

_ON_THE_BANNER = ("data-missing", "data-changed", "data-unconfirmed")


def run_args(session: Session) -> dict[str, Any]:
    run = session.state.run
    return {"project": session.state.project, "run": run and run.id}


def data_args(session: Session) -> dict[str, Any]:
    """For jobs that read the data too. Its server is contacted only if the user has agreed to that."""
    run = session.state.run
    return run_args(session) | {"connect": run is not None and session.state.trusts(run.settings.source)}


def model_key(session: Session) -> tuple[object, ...]:
    """Changes when the model or the class of interest does, or the data behind them comes or goes."""
    state, run = session.state, session.state.run
    if run is None:
        return ()
    data = run.settings.source, state.data_failed, state.data_changed, state.trusts(run.settings.source)
    rule = saved_rule(run)
    return _model(run), rule and rule.positive, data


def prediction_key(session: Session) -> tuple[object, ...]:
    """Changes when any prediction or score could: with the run, its model or its rule."""
    run = session.state.run
    return (_model(run), saved_rule(run)) if run else ()


def _model(run: RunRecord) -> tuple[object, ...]:
    return run.id, run.chosen or run.winner, len(run.trials), run.status


def in_use(run: RunRecord) -> str:
    """Name the run, the model and the rule that a page's scores are of."""
    model = run.model()
    return "  ·  ".join(
        filter(None, [shorten(run.name, 30), model.name if model else "", shorten(run.rule_in_words, 50)])
    )


def why_not_the_top_score(run: RunRecord) -> str:
    """Empty where the recommended model has the best score."""
    winner, show = run.model(run.winner), METRICS[run.metric].show
    if winner is None or show(run.models[0].score) == show(winner.score):
        return ""
    top = run.models[0]
    judged_on = [min(len(run.trial(member).folds) for member in model.members) for model in (top, winner)]
    if judged_on[0] != judged_on[1]:
        return f'"{top.name}" has the best score, but was judged on other rows than "{winner.name}".'
    if run.threshold is not None and METRICS[run.metric].follows_decision:
        return f'"{top.name}" is ahead at this threshold. "{winner.name}" is recommended whatever the threshold.'
    return f'"{top.name}" is ahead by no more than chance, so "{winner.name}" is kept as the steadier choice.'


def unannounced(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Without what the window already says above every page."""
    return [each for each in diagnostics if each.code not in _ON_THE_BANNER]


def lacks_data(diagnostics: list[Diagnostic]) -> bool:
    return any(each.code in _ON_THE_BANNER for each in diagnostics)
