"""The manual's tables of options. Run `python -m tests.docs.option_tables` to write them again."""

import re
from pathlib import Path

from modelbuilder.scenarios.registry import option_groups

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "command-line.md"
GENERATED = re.compile(r"(?<=<!-- generated: options -->\n).*(?=<!-- end -->)", re.DOTALL)


def row(option):
    usage = f"{option.flag} {option.metavar or '|'.join(option.choices)}".strip()
    meaning = re.sub(r"--[a-z-]+", r"`\g<0>`", option.help) + " (repeats)" * option.repeats
    return "| `{}` | {} |".format(*(cell.replace("|", r"\|") for cell in (usage, meaning)))


def section(group):
    *others, last = (f"`{command}`" for command in group.commands)
    commands = f"{', '.join(others)} and {last}" if others else last
    lines = [f"### {group.title.capitalize()}", "", f"For {commands}.", "", "| Option | Meaning |", "|---|---|"]
    return "\n".join([*lines, *map(row, group.options), ""])


def renewed_manual():
    tables = "\n".join(["", *map(section, option_groups()), ""])
    page, places = GENERATED.subn(lambda _: tables, MANUAL.read_text(encoding="utf-8"))
    assert places == 1
    return page


if __name__ == "__main__":
    MANUAL.write_text(renewed_manual(), encoding="utf-8", newline="\n")
