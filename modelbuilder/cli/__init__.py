"""The command line. Whatever happens, it prints one result and ends with an exit status, and never in a traceback."""

import contextlib
import errno
import io
import json
import os
import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import NoReturn

from modelbuilder.cli.parser import UsageError, build_parser
from modelbuilder.cli.session import CommandSession
from modelbuilder.project.passwords import without_password
from modelbuilder.worker import logs
from modelbuilder.worker.loading import loading
from modelbuilder.worker.protocol import plain

DONE, FAILED, WRONG_USAGE, INTERRUPTED = 0, 1, 2, 130


def main() -> NoReturn:
    # So far the process has only been loading, so its CPU time says how long ago it started.
    started_at = time.time() - min(time.process_time(), 1.0)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # For redirected output, Windows would use a code page that lacks most letters.
            stream.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="replace")
    words, addresses = _take_out_passwords(sys.argv[1:])
    parser, commands = build_parser(words)
    if not words or (len(words) == 1 and words[0] not in commands and _names_a_file(words[0])):
        from modelbuilder.gui import app

        sys.exit(app.main(words[0] if words else None))

    logs.log_quietly()
    args = Namespace(
        command=None, program=parser.prog, json="--json" in words, started_at=started_at, addresses=addresses
    )
    with CommandSession(args) as session:
        try:
            parser.parse_args(words, args)
            _run(args, session)
            status = FAILED if any(each["severity"] == "error" for each in session.diagnostics) else DONE
        except (Exception, KeyboardInterrupt) as error:
            status = _diagnose(error, session)
    try:
        _print(session, ok=status == DONE)
    except Exception as error:
        status = _report_unprinted(error) or status
    sys.exit(status)


def _take_out_passwords(given: list[str]) -> tuple[list[str], dict[str, str]]:
    """Return the words with no password left in them to be echoed, and for each word how it was given."""
    words, as_given = [], dict[str, str]()
    for word in given:
        option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
        words.append(option + equals + without_password(value))
        as_given |= {words[-1]: word, without_password(value): value}
    return words, as_given


def _names_a_file(word: str) -> bool:
    """Return whether the word is a file to open, as opposed to an option or a misspelt command."""
    return not word.startswith("-") and (bool(Path(word).suffix) or os.path.lexists(word))


def _run(args: Namespace, session: CommandSession) -> None:
    if args.command != "explain":
        session.worker.start()
    if args.command == "train" and not args.cluster:
        from modelbuilder.scenarios.registry import named_or_implied

        session.warm(args.trainers, named_or_implied(vars(args), args.data), args.simple)
    with loading():
        from modelbuilder.cli.commands import COMMANDS
        from modelbuilder.cli.progress import progress_display

    with progress_display() as display:
        session.listeners.append(display.hear)
        COMMANDS[args.command](args, session)


def _diagnose(error: BaseException, session: CommandSession) -> int:
    """Note what went wrong, and return the exit status."""
    from modelbuilder.diagnostics.catalogue import commands
    from modelbuilder.worker.failures import diagnose_exception

    if isinstance(error, KeyboardInterrupt):
        if not any(each["code"] == commands.INTERRUPTED.code for each in session.diagnostics):
            session.note([commands.INTERRUPTED().to_json()])
        return INTERRUPTED
    if not isinstance(error, UsageError):
        session.note(plain(diagnose_exception(error, "running the command")))
        return FAILED
    if error.__cause__:
        session.note(plain(diagnose_exception(error.__cause__, "reading the options")))
    else:
        session.note([commands.WRONG_USAGE(reason=error.reason, command=error.command).to_json()])
    return WRONG_USAGE


def _print(session: CommandSession, ok: bool) -> None:
    if session.args.json:
        fields = {"ok": ok, **plain(session.fields), "diagnostics": session.diagnostics}
        print(json.dumps(fields, allow_nan=False), flush=True)
    else:
        from modelbuilder.cli.views import print_outcome

        print_outcome(session)


def _report_unprinted(error: Exception) -> int | None:
    from modelbuilder.diagnostics.render import render
    from modelbuilder.project.outputs.files import write_failed
    from modelbuilder.worker.failures import diagnose_exception

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or Python tries to write the rest as it exits.
    closed_pipe = errno.EINVAL if sys.platform == "win32" else errno.EPIPE
    if isinstance(error, BrokenPipeError) or getattr(error, "errno", None) == closed_pipe:
        return None  # The reader has seen enough, as `head` does.
    if isinstance(error, OSError):
        error = write_failed(Path("standard output"), error)
    with contextlib.suppress(OSError):
        print(render(diagnose_exception(error, "printing the answer")[0]), file=sys.stderr)
    return FAILED
