"""What each command does. It adds its fields to `answer`, which is printed even if the command then fails."""

import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from modelbuilder.api.options import absolute, missing_options, password_in, settings_from, split_predict_options
from modelbuilder.api.session import Session
from modelbuilder.api.training import train_again, train_new
from modelbuilder.cli.parser import UsageError
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue import entries
from modelbuilder.diagnostics.catalogue.commands import TRAINING_INTERRUPTED
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.render import explained
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.options import SHARED
from modelbuilder.scenarios.registry import options_of

Answer = dict[str, Any]
Command = Callable[[Namespace, Session, Answer], None]


def inspect(args: Namespace, session: Session, answer: Answer) -> None:
    answer |= _examine("data.inspect", args, session)


def check(args: Namespace, session: Session, answer: Answer) -> None:
    if missing := [option.flag for option in missing_options(_options(args))]:
        raise UsageError(f"the following arguments are required: {', '.join(missing)}", args.program)
    answer |= _examine("data.check", args, session)


def train(args: Namespace, session: Session, answer: Answer) -> None:
    again = _continues_a_project(args)
    options = _options(args)
    # A project's own scenario decides which of the other options fit.
    settings = _settings(args, session, {name: options[name] for name in SHARED} if again else options)
    project = absolute(args.data if again else args.out)
    latest_run: Answer = {}
    session.listeners.append(lambda event: latest_run.update(event.get("run", {})))
    try:
        if again:
            train_again(
                session, project, options, started_at=args.started_at, longer=args.longer, positive=args.positive
            )
        else:
            train_new(
                session,
                project,
                settings,
                started_at=args.started_at,
                force=args.force,
                embed=args.embed,
                positive=args.positive,
            )
    except (Error, KeyboardInterrupt) as ending:
        with suppress(Error):
            if latest_run.get("models"):
                if isinstance(ending, KeyboardInterrupt):
                    session.note([TRAINING_INTERRUPTED(project=quoted(args.out or args.data)).to_json()])
                answer |= {"project": project, **session.call("projects.show", project=project)}
        raise
    answer |= {"project": project, **session.call("projects.show", project=project)}


def show(args: Namespace, session: Session, answer: Answer) -> None:
    answer |= {"project": absolute(args.project), **session.call("projects.show", project=absolute(args.project))}


def predict(args: Namespace, session: Session, answer: Answer) -> None:
    reading, own = split_predict_options(_options(args))
    source = _settings(args, session, reading).source
    answer |= session.call("scoring.score_file", source=source, options=own, **_output(args))


def export(args: Namespace, session: Session, answer: Answer) -> None:
    answer |= session.call("export.write", format=args.format, **_output(args))


def report(args: Namespace, session: Session, answer: Answer) -> None:
    answer |= session.call("report.write", **_output(args))


def copy(args: Namespace, session: Session, answer: Answer) -> None:
    with ProjectLock(absolute(args.out)):
        session.call("projects.save_as", project=absolute(args.project), path=absolute(args.out), force=args.force)
    answer["project"] = absolute(args.out)


def import_mbconfig(args: Namespace, session: Session, answer: Answer) -> None:
    imported = session.call("projects.import_mbconfig", path=absolute(args.mbconfig))
    with ProjectLock(absolute(args.out)):
        session.call("projects.create", path=absolute(args.out), force=args.force, **imported)
    answer |= {"project": absolute(args.out), **imported}


def explain(args: Namespace, session: Session, answer: Answer) -> None:
    catalogue = entries()
    if args.code is None:
        answer["codes"] = [{"code": code, "title": wordings[0].title} for code, wordings in catalogue.items()]
    elif (code := args.code.strip().lower()) in catalogue:
        answer |= explained(catalogue[code])
    else:
        near = get_close_matches(code, catalogue, n=1)
        advice = f'Did you mean "{near[0]}"?' if near else 'Run "modelbuilder explain" to list the codes.'
        raise SETTING_INVALID.error(value=args.code, setting="a diagnostic code", advice=advice)


def doctor(args: Namespace, session: Session, answer: Answer) -> None:
    answer |= session.call("doctor.check")


def _changing(job: str, changes: Callable[[Namespace], dict[str, Any]]) -> Command:
    """A command that changes a project, and answers as `show` does."""

    def command(args: Namespace, session: Session, answer: Answer) -> None:
        given = changes(args)
        with ProjectLock(absolute(args.project)):
            state = session.call(f"projects.{job}", project=absolute(args.project), **given)
        answer |= {name: state[name] for name in ("bytes", "bytes_before", "embedded") if name in state}
        show(args, session, answer)

    return command


def _choice(args: Namespace) -> dict[str, Any]:
    given = {"model": args.model, "threshold": args.threshold, "positive": args.positive}
    if all(value is None for value in given.values()):
        raise UsageError("give --model, --threshold or --positive", args.program)
    return {"run": args.run, **given}


COMMANDS: dict[str, Command] = {
    **{each.__name__: each for each in (inspect, check, train, show, predict, export, report, copy, explain, doctor)},
    "import": import_mbconfig,
    "list": show,
    "choose": _changing("choose", _choice),
    "rename": _changing("rename_run", lambda args: {"run": args.run, "name": args.name}),
    "restore": _changing("restore_run", lambda args: {"run": args.run}),
    "delete": _changing("delete_run", lambda args: {"run": args.run}),
    "compact": _changing("drop_weights", lambda args: {}),
    "relink": _changing("relink", lambda args: {"path": absolute(args.data)}),
    "embed": _changing("embed", lambda args: {"embedded": not args.remove}),
}


def quoted(word: object) -> str:
    """As it has to be typed in this system's shell."""
    return subprocess.list2cmdline([str(word)]) if sys.platform == "win32" else shlex.quote(str(word))


def _examine(job: str, args: Namespace, session: Session) -> Answer:
    settings = _settings(args, session, _options(args))
    session.require_columns(settings, settings.columns)
    return session.call(job, settings=settings)


def _continues_a_project(args: Namespace) -> bool:
    if args.data.lower().endswith(".mbproj") or (args.label is None and args.out is None and _is_sqlite(args.data)):
        if args.out or args.embed:
            raise UsageError("a project keeps its own runs, so --out and --embed go only with data", args.program)
        return True
    if args.longer:
        raise UsageError("--longer goes with a project, not with data", args.program)
    if missing := [option.flag for option in missing_options(_options(args))] + ["--out"] * (args.out is None):
        raise UsageError(f"training on data needs {' and '.join(missing)}", args.program)
    return False


def _is_sqlite(name: str) -> bool:
    with suppress(OSError):
        if absolute(name).is_file():
            with absolute(name).open("rb") as file:
                return file.read(6) == b"SQLite"
    return False


def _options(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in options_of(args.command)}


def _settings(args: Namespace, session: Session, options: dict[str, Any]) -> Settings:
    data = args.addresses[args.data]  # With its password, if it has one.
    try:
        settings = settings_from(options, data)
    except Error as error:
        raise UsageError(str(error), args.program) from error
    session.share_password(settings.source, password_in(data))
    return settings


def _output(args: Namespace) -> dict[str, Any]:
    return {"project": absolute(args.project), "out": absolute(args.out), "force": args.force}
