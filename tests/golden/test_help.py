"""The commands, their options, and the ways in which they are refused."""

import re

from tests.cli.command import run
from tests.golden.surface import printed, released_project, write_rows
from tests.golden.tables import orders


def help_pages(*command):
    """Yield each command's name with its arguments, as `--help` lists them with their choices."""
    page = printed(*command, "--help")
    listed = re.findall(r"^  (\S.*?)(?:  |$)", page, re.MULTILINE)
    positional = [each for each in listed if not each.startswith("-")]
    yield " ".join(["modelbuilder", *command]), positional + sorted(set(listed) - set(positional))
    for name in re.findall(r"^    ([a-z]+)  ", page, re.MULTILINE):
        yield from help_pages(*command, name)


def test_each_command_has_its_options(golden):
    golden("help.json", dict(help_pages()))


def test_explain_and_version(golden):
    golden("explain.json", {"explain": run("explain", "label-missing"), "version": printed("--version")})
    golden("explain.txt", printed("explain", "label-missing"))


def test_refusals_and_their_exit_status(golden):
    data = write_rows("orders.csv", orders(60, 1, "region items total"))
    project = released_project("regression")
    commands = [
        (2, f"train {data} --label total"),
        (2, f"check {data} --label total --folds 1"),
        (1, f"check {data} --label totl"),
        (1, f"train {data} --label total --metric auc --out new.mbproj"),
        (1, f"choose {project} --threshold 0.4"),
        (1, f"predict {project} {data} --out out.csv"),
    ]
    golden("refusals.json", {command: run(*command.split(), status=status) for status, command in commands})
