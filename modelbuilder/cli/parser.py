"""The commands and their options. argparse loads in a tenth of typer's time, and start-up counts against --time."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from modelbuilder import __version__
from modelbuilder.scenarios.registry import METRICS, SCENARIOS, TRAINERS

Parser = argparse.ArgumentParser
_SWITCH = argparse.BooleanOptionalAction  # With a --no- form, to undo what a project has saved.
_DATA = "a table in any format that is read, a folder of texts, or a database URL"
_POSITIVE = "the class of interest, whose probability is always written"


class UsageError(Exception):
    def __init__(self, reason: str, command: str = "modelbuilder") -> None:
        super().__init__(reason)
        self.reason = reason[:1].upper() + reason[1:].rstrip(".")
        self.command = command


class _Parser(Parser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # An abbreviation in a script would break with a new option.

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, self.prog)


def build_parser() -> tuple[Parser, list[str]]:
    """The parser, and the names of its commands."""
    parser = _Parser(
        prog="modelbuilder",
        usage="modelbuilder [PROJECT]\n       modelbuilder COMMAND ...",
        description="From a spreadsheet to a trained, understood, exported model. With no command, opens the wizard.",
        epilog="Exit status: 0 done, 1 an error, 2 wrong usage, 130 interrupted. Each command has its own --help.",
    )
    parser.add_argument("--version", action="version", version=f"modelbuilder {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="modelbuilder", required=True)
    _add_training_commands(commands)
    _add_model_commands(commands)
    _add_project_commands(commands)
    explain = _command(commands, "explain", "what a diagnostic code means")
    explain.add_argument("code", metavar="CODE", nargs="?", help="for example label-missing (default: list them all)")
    _command(commands, "doctor", "check the trainers, the GPU, the model cache and free space")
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
    _add_reading(inspect, columns=True)

    check = _command(commands, "check", "show what training would meet")
    check.add_argument("data", metavar="DATA", help=_DATA)
    _add_columns(check, label_required=True)
    _add_validation(check)
    _add_reading(check, columns=True)

    train = _command(commands, "train", "train on data, or make another run of a project")
    train.usage = "%(prog)s DATA --label COLUMN --out PROJECT [options]\n       %(prog)s PROJECT [--longer] [options]"
    train.add_argument("data", metavar="DATA", help=f"{_DATA}; or a project, whose settings the options then change")
    _add_output(train, "PROJECT", "the project to make", required=False)
    train.add_argument("--longer", action="store_true", help="carry on from the trials of the project's current run")
    train.add_argument("--embed", action="store_true", help="keep a copy of the data in the new project")
    train.add_argument("--positive", metavar="CLASS", help=f"{_POSITIVE} (default: the rarer of two)")
    _add_columns(train, label_required=False)
    _add_search(train)
    _add_validation(train)
    _add_reading(train, columns=True)


def _add_model_commands(commands: Any) -> None:
    _command(commands, "show", "show a project's settings, runs and scores", project=True)

    predict = _command(commands, "predict", "add predictions to each row of a file", project=True)
    predict.add_argument("data", metavar="DATA", help=_DATA)
    _add_output(predict, "FILE", "a .csv, .xlsx or .parquet file")
    predict.add_argument("--probabilities", action="store_true", help="add a column for each class")
    _add_reading(predict, columns=False)

    export = _command(commands, "export", "write the model for use in other programs", project=True)
    export.add_argument("--format", choices=("onnx", "python", "service"), default="onnx", help="default: onnx")
    _add_output(export, "FOLDER", "the folder to make")

    report = _command(commands, "report", "write a self-contained HTML report", project=True)
    _add_output(report, "FILE.html", "the file to make")

    choose = _command(commands, "choose", "use another model, threshold or class of interest", project=True)
    choose.add_argument("--model", metavar="ID", help='"blend" or "trial-N", as listed by show')
    choose.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="predict the --positive class, or else the second of two, from P up",
    )
    choose.add_argument("--positive", metavar="CLASS", help=_POSITIVE)
    choose.add_argument("--run", type=int, metavar="N", help="default: the current run")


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


def _add_reading(parser: Parser, *, columns: bool) -> None:
    add = parser.add_argument_group("reading (default: detected)").add_argument
    add("--encoding", metavar="NAME", help="for example utf-8, cp1252 or shift_jis")
    add("--delimiter", metavar="CHARACTER", help='for example ";" or tab')
    add("--quote", choices=('"', "'", ""), metavar="MARK", help="what encloses a cell; empty if nothing does")
    add("--decimal", choices=(".", ","), metavar="MARK", help='"." or ","')
    add("--date-order", choices=("dmy", "mdy", "ymd"), help="the order of day, month and year")
    add("--header-row", type=int, metavar="N", help="the row of column names; 0 if there is none")
    add("--keep-totals", action=_SWITCH, help="rows that look like totals or footnotes are data")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--table", metavar="NAME", help="the table of a database")
    add("--query", metavar="SQL", help="a SELECT, in place of a table")
    if columns:
        _add_pairs(add, "--kind", "KIND", "number, category, text, date or id")
        _add_pairs(add, "--column-decimal", "MARK", "--decimal for one column")
        _add_pairs(add, "--column-date-order", "ORDER", "--date-order for one column")
        _add_names(add, "--keep-apart", 'do not merge "Yes" with "yes "')
        _add_names(add, "--merge-spellings", 'merge "AA" with "aa", even though their labels differ')
        _add_names(add, "--as-written", "do not mend cells that look like slips, such as 12 among percents")
        _add_names(add, "--keep-missing-words", 'take "N/A" and the like as categories')


def _add_columns(parser: Parser, *, label_required: bool) -> None:
    add = parser.add_argument_group("what to predict, and from what").add_argument
    add("--label", metavar="COLUMN", required=label_required, help="the column to predict")
    add("--scenario", metavar="NAME", help=f"one of {', '.join(SCENARIOS)} (default: suggested)")
    _add_names(add, "--text", "read it as free text")
    _add_names(add, "--ignore", "leave it out")
    _add_names(add, "--keep", "use it, though it is an id, a constant or gives the label away")
    add("--weight", metavar="COLUMN", help="how much each row counts")
    add("--balance-classes", action=_SWITCH, help="let small classes count as much as large")

    add = parser.add_argument_group("rows to leave out of training").add_argument
    _add_names(add, "--drop-outliers", "those with a wild value in it")
    _add_names(add, "--drop-blanks", "those with no value in it")
    add("--drop-conflicts", action=_SWITCH, help="those with the same inputs and different labels")
    add("--drop-rare-classes", action=_SWITCH, help="those of classes that are too rare to learn")
    add("--drop-overlong-rows", action=_SWITCH, help="those whose cells have slipped sideways (the default)")
    add("--drop-duplicates", action=_SWITCH, help="all but one of each set of equal rows")


def _add_search(parser: Parser) -> None:
    add = parser.add_argument_group("training").add_argument
    add("--time", type=float, metavar="SECONDS", help="from the command's start to the saved model")
    add("--trainers", metavar="NAMES", help=f"some of {','.join(TRAINERS)}; each gets at least one trial")
    add("--metric", metavar="NAME", help=f"one of {', '.join(METRICS)}, as fits the label")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--max-trials", type=int, metavar="N", help="follow a fixed plan, which gives the same model every time")
    add("--cores", type=int, metavar="N", help="default: all")
    add("--memory-limit", type=int, metavar="MB", help="default: what is free")
    add("--encoder", metavar="NAME", help="a pretrained text model: its name on the Hugging Face hub, or a folder")
    add("--offline", action=_SWITCH, help="download nothing")


def _add_validation(parser: Parser) -> None:
    add = parser.add_argument_group("validation").add_argument
    add("--validation", metavar="METHOD", help="auto (the default), cross-validation, holdout, or time (by row order)")
    add("--group", metavar="COLUMN", help="keep rows with the same value on one side of each split")
    add("--time-column", metavar="COLUMN", help="validate on rows that are later than those trained on")
    add("--folds", type=int, metavar="N", help="default: 5")
    add("--holdout-share", type=float, metavar="SHARE", help="default: 0.2")
    add("--test", metavar="FILE", help="also score on this file, which the search never sees")
    add("--test-share", type=float, metavar="SHARE", help="or on such a share of the rows")


def _add_names(add: Callable[..., object], option: str, summary: str) -> None:
    add(option, action="append", metavar="COLUMN", help=f"{summary} (repeats)")


def _add_pairs(add: Callable[..., object], option: str, what: str, summary: str) -> None:
    def pair(text: str) -> tuple[str, str]:
        column, equals, value = text.rpartition("=")
        if not equals:
            raise argparse.ArgumentTypeError(f"{text!r} is not of the form COLUMN={what}")
        return column, value

    add(option, action="append", type=pair, metavar=f"COLUMN={what}", help=f"{summary} (repeats)")
