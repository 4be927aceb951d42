"""Parses the command line, with argparse: it loads in a tenth of typer's time, and start-up counts against --time."""

import argparse
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from modelbuilder import __version__

if TYPE_CHECKING:
    from modelbuilder.scenarios.commands import Command
    from modelbuilder.scenarios.registry import OptionGroup

Parser = argparse.ArgumentParser
_DATA = "a table in any format that is read, a folder of texts, or a database URL"


class UsageError(Exception):
    """The command was typed wrongly, so nothing was done."""

    def __init__(self, reason: str, command: str = "modelbuilder") -> None:
        super().__init__(reason)
        self.reason = reason[:1].upper() + reason[1:].rstrip(".")
        self.command = command


class _RaisingParser(Parser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # An abbreviation in a script would break with a new option.

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, self.prog)


def build_parser(typed: list[str] | None = None) -> tuple[Parser, list[str]]:
    """Return the parser, and the names of its commands. Given the `typed` words, other commands get no options."""
    parser = _RaisingParser(
        prog="modelbuilder",
        usage="modelbuilder [PROJECT]\n       modelbuilder COMMAND ...",
        description="From a spreadsheet to a trained, understood, exported model. With no command, opens the wizard.",
        epilog="Exit status: 0 done, 1 an error, 2 wrong usage, 130 interrupted. Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=f"modelbuilder {__version__}")
    if typed == ["--version"]:  # It need not wait for the scenarios to load.
        return parser, []
    from modelbuilder.scenarios.registry import SCENARIOS, option_groups, own_commands

    formats = list(dict.fromkeys(each.name for scenario in SCENARIOS.values() for each in scenario.export_formats))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="modelbuilder", required=True)
    _add_training_commands(commands)
    _add_label_command(commands)
    _add_model_commands(commands, formats)
    for own in own_commands().values():
        _add_own_command(commands, own)
    _add_project_commands(commands)
    explain = _command(commands, "explain", "what a diagnostic code means")
    explain.add_argument("code", metavar="CODE", nargs="?", help="for example label-missing (default: list them all)")
    _command(commands, "doctor", "check the trainers, the GPU, the model cache and free space")
    for group in option_groups():
        for command in group.commands:
            if typed is None or command in typed:
                _add_options(commands.choices[command], group)
    return parser, list(commands.choices)


def _command(commands: Any, name: str, summary: str, *, project: bool = False) -> Parser:
    parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(command=name, program=parser.prog)
    parser.add_argument("--json", action="store_true", help="print one JSON object; progress goes to stderr")
    if project:
        parser.add_argument("project", metavar="PROJECT", help="a .mbproj file")
    return parser


def _add_training_commands(commands: Any) -> None:
    inspect = _command(commands, "inspect", "show how a file reads")
    inspect.add_argument("data", metavar="DATA", help=_DATA)

    check = _command(commands, "check", "show what training would meet")
    check.usage = "%(prog)s DATA --label COLUMN [options]"
    check.add_argument("data", metavar="DATA", help=_DATA)

    train = _command(commands, "train", "train on data, or make another run of a project")
    train.usage = "%(prog)s DATA --label COLUMN --out PROJECT [options]\n       %(prog)s PROJECT [--longer] [options]"
    train.add_argument("data", metavar="DATA", help=f"{_DATA}; or a project, whose settings the options then change")
    _add_output(train, "PROJECT", "the project to make", required=False)
    train.add_argument("--longer", action="store_true", help="carry on from the trials of the project's current run")
    train.add_argument("--top-columns", type=int, metavar="N", help="keep the N inputs that matter most to a project")
    train.add_argument("--embed", action="store_true", help="keep a copy of the data in the new project")


def _add_label_command(commands: Any) -> None:
    label = _command(commands, "label", "label the rows that teach most, and keep the labels in a project")
    label.usage = (
        "%(prog)s PROJECT [--next N --out FILE | --doubtful --out FILE | --all --out FILE | --apply FILE | --undo]\n"
        "       %(prog)s DATA --label COLUMN --project PROJECT [--next N --out FILE] [options]"
    )
    label.add_argument("data", metavar="PROJECT", help="a .mbproj file; or data, with --label and --project")
    add = label.add_mutually_exclusive_group().add_argument
    add("--next", type=int, metavar="N", help="write the N unlabelled rows that are most worth labelling")
    add("--doubtful", action="store_true", help="write the rows whose label the model doubts")
    add("--all", action="store_true", help="write the whole table with its labels, or all boxes as COCO (.json)")
    add("--apply", metavar="FILE", help="keep this file's labels in the project, for the next run")
    add("--undo", action="store_true", help="take back the labels that were given last")
    _add_output(label, "FILE", "a .csv, .xlsx or .parquet file", required=False)
    label.add_argument("--label", metavar="COLUMN", help="the column to label, which the data need not have")
    label.add_argument("--project", metavar="PROJECT", help="the project to make from the data")
    label.add_argument("--scenario", metavar="NAME", help="that project's scenario, such as entity-recognition")
    label.add_argument("--text", metavar="COLUMN", help="the column of text, where several could be meant")


def _add_model_commands(commands: Any, formats: list[str]) -> None:
    from modelbuilder.scenarios.exports import SQL_DIALECTS

    _command(commands, "show", "show a project's settings, runs and scores", project=True)

    predict = _command(commands, "predict", "add predictions to each row of a file", project=True)
    predict.add_argument("data", metavar="DATA", help=_DATA)
    _add_output(predict, "FILE", "a .csv, .xlsx or .parquet file (default: beside DATA, in its format)", required=False)
    fresh = "a fresh related table, for each join in order (default: DATA's sheet of that name, or the saved one)"
    predict.add_argument("--join", metavar="DATA", action="append", help=fresh)

    export = _command(commands, "export", "write the model for use in other programs", project=True)
    export.add_argument("--format", choices=formats, help=f"default: {formats[0]}, if the model has that form")
    export.add_argument("--dialect", metavar="NAME", help=f"for sql: {', '.join(SQL_DIALECTS)} (default: the first)")
    keep = "for sql: a column to give beside the outputs, such as a key (repeats; default: the model's inputs)"
    export.add_argument("--keep", metavar="COLUMN", action="append", help=keep)
    nearest = "for excel and sql: if the model in use does not fit, export the best one that does"
    export.add_argument("--nearest", action="store_true", help=nearest)
    _add_output(export, "FOLDER", "the folder to make")

    report = _command(commands, "report", "write a report, as one HTML page or as PDF", project=True)
    _add_output(report, "FILE", "a .html or .pdf file")
    report.add_argument("--by", metavar="COLUMN", action="append", help="give scores for each of its groups (repeats)")

    compare = _command(commands, "compare", "judge two runs on rows that neither trained on", project=True)
    compare.add_argument("--runs", type=int, nargs=2, metavar="N", help="default: the latest two")
    compare.add_argument(
        "--data", metavar="DATA", help="labelled rows (default: the project's own, where they are fair)"
    )
    compare.add_argument("--join", metavar="DATA", action="append", help=fresh)
    _add_output(compare, "FILE", "a .csv, .xlsx or .parquet file of the rows where they differ", required=False)

    simplify = _command(commands, "simplify", "show a model that fits on a page, and what it costs", project=True)
    simplify.add_argument("--use", action="store_true", help="and use it in place of the best model")

    choose = _command(commands, "choose", "use another model, threshold or class of interest", project=True)
    choose.add_argument("--model", metavar="ID", help='"blend" or "trial-N", as listed by show')
    choose.add_argument("--run", type=int, metavar="N", help="default: the current run")


def _add_own_command(commands: Any, own: "Command") -> None:
    parser = _command(commands, own.name, own.summary, project=True)
    for table in own.tables:
        parser.add_argument(table.name if table.required else table.flag, metavar=table.metavar, help=table.help)
    _add_output(parser, "FILE", "a .csv, .xlsx or .parquet file")


def _add_project_commands(commands: Any) -> None:
    group = commands.add_parser("runs", help="list, rename, restore, delete or compact a project's runs")
    runs = group.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _command(runs, "list", "list the runs", project=True)
    rename = _command(runs, "rename", "give a run a name", project=True)
    restore = _command(runs, "restore", "make a run the current one, with its settings", project=True)
    delete = _command(runs, "delete", "delete a run and its models", project=True)
    _command(runs, "compact", "drop the weights that no run's chosen model needs", project=True)
    for parser in (rename, restore, delete):
        parser.add_argument("run", type=int, metavar="RUN", help="the run's number")
    rename.add_argument("name", metavar="NAME")

    relink = _command(commands, "relink", "tell a project where its data now is", project=True)
    relink.add_argument("data", metavar="DATA", help="the file or folder")

    embed = _command(commands, "embed", "keep a copy of the data inside a project", project=True)
    embed.add_argument("--remove", action="store_true", help="remove the copy")

    copy = _command(commands, "copy", "save a project under another name, still linked to its data", project=True)
    _add_output(copy, "PROJECT", "the copy")

    mbconfig = _command(commands, "import", "make a project from the settings in ML.NET's .mbconfig")
    mbconfig.add_argument("mbconfig", metavar="MBCONFIG")
    _add_output(mbconfig, "PROJECT", "the project to make")


def _add_output(parser: Parser, metavar: str, summary: str, *, required: bool = True) -> None:
    parser.add_argument("--out", metavar=metavar, required=required, help=summary)
    parser.add_argument("--force", action="store_true", help="replace it if it exists")


def _add_options(parser: Parser, group: "OptionGroup") -> None:
    add = parser.add_argument_group(group.title).add_argument
    for option in group.options:
        help = option.help.replace("%", "%%") + (" (repeats)" if option.repeats else "")
        if option.type is bool:
            # A switch that a project saves has a --no- form, to undo it.
            action: Any = "store_true" if group.for_job else argparse.BooleanOptionalAction
            add(option.flag, action=action, default=None, help=help)
        else:
            read = partial(_pair, option.metavar) if option.takes_pairs else option.type
            action, choices = "append" if option.repeats else "store", option.choices or None
            add(option.flag, action=action, type=read, choices=choices, metavar=option.metavar or None, help=help)


def _pair(form: str, text: str) -> tuple[str, str]:
    column, equals, value = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form {form}")
    return column, value
