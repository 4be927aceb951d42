"""Carries out each command, and leaves in the session what is to be printed."""

import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from typing import Any

from modelbuilder.api.join_options import place_and_sheet, related_source
from modelbuilder.api.options import absolute, missing_options, settings_from
from modelbuilder.api.simplifying import add_simple_model, with_top_columns
from modelbuilder.api.table_sources import table_sources
from modelbuilder.cli.parser import UsageError
from modelbuilder.cli.session import CommandSession
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue import entries
from modelbuilder.diagnostics.catalogue.commands import TRAINING_INTERRUPTED
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.diagnostics.render import explained
from modelbuilder.jobs import results
from modelbuilder.project.lock import ProjectLock
from modelbuilder.project.outputs.files import is_sqlite
from modelbuilder.project.outputs.names import predictions_path
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.options import SHARED
from modelbuilder.scenarios.registry import options_of, own_commands, scenario_or_default

Command = Callable[[Namespace, CommandSession], None]


def inspect(args: Namespace, session: CommandSession) -> None:
    settings = _settings_to_examine(args, session)
    if scenario_or_default(settings.scenario).has_spans:  # Show the file's own rows, and not those joined from them.
        settings = settings.patched({"scenario": None})
    session.report(results.InspectResult, "data.inspect", settings=settings)


def check(args: Namespace, session: CommandSession) -> None:
    if missing := [option.flag for option in missing_options(_options(args), args.data)]:
        raise UsageError(f"the following arguments are required: {', '.join(missing)}", args.program)
    session.report(results.CheckResult, "data.check", settings=_settings_to_examine(args, session))


def train(args: Namespace, session: CommandSession) -> None:
    from modelbuilder.api.training import has_piped_data, train_again, train_new  # Only this command opens a project.

    again, options = _continues_a_project(args), _options(args)
    # For a project only the shared options can be checked here, since its scenario decides about the others.
    settings = _settings(args, session, {name: options[name] for name in SHARED} if again else options)
    args.project = args.data if again else args.out
    project, job_args = absolute(args.project), {"started_at": args.started_at, **_options(args, for_job=True)}
    latest_run: dict[str, Any] = {}
    session.listeners.append(lambda event: latest_run.update(event.get("run", {})))
    try:
        if again:
            options = with_top_columns(session, project, options, args.top_columns)
            earlier = train_again(session, project, options, resume=args.longer, **job_args)
            if earlier and args.append:
                from modelbuilder.api.updating import update_outcome

                session.fields |= update_outcome(session, project, earlier)
        else:
            train_new(session, project, settings, args.force, embed=args.embed or has_piped_data(settings), **job_args)
    except (Error, KeyboardInterrupt) as ending:
        with suppress(Error):
            if latest_run.get("models"):
                if isinstance(ending, KeyboardInterrupt):
                    session.note([TRAINING_INTERRUPTED(project=quoted(args.project)).to_json()])
                show(args, session)
        raise
    show(args, session)


def label(args: Namespace, session: CommandSession) -> None:
    from modelbuilder.api.training import has_piped_data
    from modelbuilder.jobs.results.labelling import LabellingResult

    writes = "write_next" if args.next is not None else "write_doubtful" if args.doubtful else args.all and "write_all"
    options, is_new = _options(args), args.project is not None
    if bool(writes) != bool(args.out):
        raise UsageError("--out goes with --next, --doubtful or --all, and they with it", args.program)
    if is_new != (args.label is not None) or not (
        is_new or is_sqlite(absolute(args.data)) or args.data.lower().endswith(".mbproj")
    ):
        raise UsageError("give a project, or data with --label and --project", args.program)
    if not is_new and (args.scenario or args.text):
        raise UsageError("--scenario and --text go with data", args.program)
    if not (is_new or args.apply) and any(value is not None for value in options.values()):
        raise UsageError("the options for reading go with data, or with --apply", args.program)
    args.project = args.project or args.data
    report = partial(session.report, LabellingResult, project=absolute(args.project))
    if is_new:
        settings = _settings(
            args, session, options | {name: getattr(args, name) for name in ("label", "scenario", "text")}
        )
        with ProjectLock(absolute(args.project)):
            report("labelling.start", settings=settings, embed=has_piped_data(settings))
    if writes:
        count = {} if args.next is None else {"count": args.next}
        report(f"labelling.{writes}", out=absolute(args.out), force=args.force, **count)
    elif args.apply or args.undo:
        source = {"source": settings_from({} if is_new else options, args.apply).source} if args.apply else {}
        with ProjectLock(absolute(args.project)):
            report("labelling.apply" if args.apply else "labelling.undo", **source)
    elif not is_new:
        report("labelling.status")


def show(args: Namespace, session: CommandSession) -> None:
    session.report(results.ProjectSummary, "projects.show", project=absolute(args.project))
    session.fields["project"] = absolute(args.project)


def predict(args: Namespace, session: CommandSession) -> None:
    from modelbuilder.jobs.results.analysis import ScoringResult

    source, own = _settings(args, session, _options(args)).source, _options(args, for_job=True)
    args.out = args.out or str(predictions_path(source.path if source else None))
    join = [related_source(each, source) for each in args.join or ()]
    own |= {"copy_to": str(absolute(args.copy_to))} if own.get("copy_to") else {}
    session.report(ScoringResult, "scoring.score_file", source=source, options=own, join=join, **_output(args))


def answer(args: Namespace, session: CommandSession) -> None:
    """Carry out a scenario's own command."""
    words = {table.name: getattr(args, table.name) for table in own_commands()[args.command].tables}
    places = {name: args.addresses[word] for name, word in words.items() if word is not None}
    given = {"tables": table_sources(places, _options(args), session), "options": _options(args, for_job=True)}
    session.report(results.AnswerResult, "answering.write", command=args.command, **given, **_output(args))


def compare(args: Namespace, session: CommandSession) -> None:
    from modelbuilder.jobs.results.updating import Comparison

    source = _settings(args, session, _options(args)).source if args.data else None
    output = {"out": args.out and absolute(args.out), "force": args.force}
    rows = {"source": source, "join": [related_source(each, source) for each in args.join or ()]}
    session.report(Comparison, "updating.compare", project=absolute(args.project), runs=args.runs, **rows, **output)


def simplify(args: Namespace, session: CommandSession) -> None:
    from modelbuilder.jobs.results.analysis import SimpleResult

    add_simple_model(session, absolute(args.project), args.use)
    session.report(SimpleResult, "simple.show", project=absolute(args.project))


def export(args: Namespace, session: CommandSession) -> None:
    options = {"format": args.format, "dialect": args.dialect, "keep": args.keep or [], "nearest": args.nearest}
    session.report(results.ExportResult, "export.write", **options, **_output(args))


def report(args: Namespace, session: CommandSession) -> None:
    session.report(results.WrittenFile, "report.write", by=args.by or [], **_output(args))


def copy(args: Namespace, session: CommandSession) -> None:
    with ProjectLock(absolute(args.out)):
        session.call("projects.save_as", project=absolute(args.project), path=absolute(args.out), force=args.force)
    session.fields["project"] = absolute(args.out)


def import_mbconfig(args: Namespace, session: CommandSession) -> None:
    imported = session.call("projects.import_mbconfig", path=absolute(args.mbconfig))
    with ProjectLock(absolute(args.out)):
        session.call("projects.create", path=absolute(args.out), force=args.force, **imported)
    session.fields |= {"project": absolute(args.out), **imported}


def explain(args: Namespace, session: CommandSession) -> None:
    catalogue = entries()
    if args.code is None:
        session.fields["codes"] = [{"code": code, "title": wordings[0].title} for code, wordings in catalogue.items()]
    elif (code := args.code.strip().lower()) in catalogue:
        session.fields |= explained(catalogue[code])
    else:
        near = get_close_matches(code, catalogue, n=1)
        advice = f'Did you mean "{near[0]}"?' if near else 'Run "modelbuilder explain" to list the codes.'
        raise SETTING_INVALID.error(value=args.code, setting="a diagnostic code", advice=advice)


def doctor(args: Namespace, session: CommandSession) -> None:
    session.report(results.DoctorResult, "doctor.check")


def _changing(job: str, changes: Callable[[Namespace], dict[str, Any]]) -> Command:
    """Return a command that changes a project by a job, and then reports as `show` does."""

    def command(args: Namespace, session: CommandSession) -> None:
        given = changes(args)
        with ProjectLock(absolute(args.project)):
            state = session.call(f"projects.{job}", project=absolute(args.project), **given)
        session.fields |= {name: state[name] for name in ("bytes", "bytes_before", "embedded") if name in state}
        show(args, session)

    return command


def _choice(args: Namespace) -> dict[str, Any]:
    rule = _options(args, for_job=True)
    if args.model is None and all(value is None for value in rule.values()):
        *flags, last = "--model", *(option.flag for option in options_of("choose", for_job=True).values())
        raise UsageError(f"give {', '.join(flags)} or {last}", args.program)
    return {"run": args.run, "model": args.model, **rule}


COMMANDS: dict[str, Command] = {
    **{each.__name__: each for each in (inspect, check, train, show, predict, export, report, copy, explain, doctor)},
    **dict.fromkeys(own_commands(), answer),
    "compare": compare,
    "simplify": simplify,
    "label": label,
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
    """Return the word as it has to be typed in this system's shell."""
    return subprocess.list2cmdline([str(word)]) if sys.platform == "win32" else shlex.quote(str(word))


def _settings_to_examine(args: Namespace, session: CommandSession) -> Settings:
    settings = _settings(args, session, _options(args))
    session.require_columns(settings, settings.columns)
    return settings


def _continues_a_project(args: Namespace) -> bool:
    may_be_renamed = args.label is None and args.out is None  # A project need not have kept its suffix.
    if args.data.lower().endswith(".mbproj") or (may_be_renamed and is_sqlite(absolute(args.data))):
        if args.out or args.embed:
            raise UsageError("a project keeps its own runs, so --out and --embed go only with data", args.program)
        return True
    if args.longer or args.top_columns is not None:
        flag = "--longer" if args.longer else "--top-columns"
        raise UsageError(f"{flag} goes with a project, not with data", args.program)
    if missing := [option.flag for option in missing_options(_options(args), args.data)] + ["--out"] * (
        args.out is None
    ):
        raise UsageError(f"training on data needs {' and '.join(missing)}", args.program)
    return False


def _options(args: Namespace, for_job: bool = False) -> dict[str, Any]:
    return {name: getattr(args, name) for name in options_of(args.command, for_job)}


def _settings(args: Namespace, session: CommandSession, options: dict[str, Any]) -> Settings:
    data = args.addresses[args.data]  # With its password, if it has one.
    try:
        settings = settings_from(options, data)
    except Error as error:
        raise UsageError(str(error), args.program) from error
    session.share_password(data)
    for word in getattr(args, "join", None) or ():
        session.share_password(place_and_sheet(args.addresses[word])[0])
    return settings


def _output(args: Namespace) -> dict[str, Any]:
    return {"project": absolute(args.project), "out": absolute(args.out), "force": args.force}
