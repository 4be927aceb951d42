"""Which model the Evaluate and Use pages are about, as their jobs and their caches need to know it."""

from typing import Any

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.gui.session import Session

_ON_THE_BANNER = ("data-missing", "data-changed", "data-unconfirmed")


def run_args(session: Session) -> dict[str, Any]:
    run = session.state.run
    return {"project": session.state.project, "run": run and run.id}


def data_args(session: Session) -> dict[str, Any]:
    """For jobs that read the data too. Its server is contacted only if the user has agreed to that."""
    run = session.state.run
    return run_args(session) | {"connect": run is not None and session.state.trusts(run.settings.source)}


def model_key(session: Session) -> tuple[object, ...]:
    """Changes when the model does, or the data behind it comes or goes."""
    state, run = session.state, session.state.run
    if run is None:
        return ()
    data = run.settings.source, state.data_failed, state.data_changed, state.trusts(run.settings.source)
    return run.id, run.chosen or run.winner, len(run.trials), run.status, data


def unannounced(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Without what the window already says above every page."""
    return [each for each in diagnostics if each.code not in _ON_THE_BANNER]


def lacks_data(diagnostics: list[Diagnostic]) -> bool:
    return any(each.code in _ON_THE_BANNER for each in diagnostics)
