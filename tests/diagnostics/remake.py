"""Remake docs/diagnostics.md and the snapshot of every wording: `python -m tests.diagnostics.remake`."""

from pathlib import Path

from modelbuilder.diagnostics.catalogue import entries
from modelbuilder.diagnostics.render import explained

PAGE = Path(__file__).resolve().parents[2] / "docs" / "diagnostics.md"
SNAPSHOT = Path(__file__).with_name("rendered.txt")
INTRODUCTION = """\
# Diagnostics

Whatever goes wrong, the window, the command line and the Python API give the same record: a stable code, what
happened and where, and what to do. `modelbuilder explain CODE` prints a code's section of this page.

| Severity | Meaning |
|---|---|
| error | The work could not go on. |
| warning | It went on, and the message says what was done about the problem. |
| note | Nothing is wrong, but it is worth knowing. |

Each code is listed with its usual severity. Row numbers are those that a spreadsheet shows.

This page is made from `modelbuilder/diagnostics/catalogue/` by `python -m tests.diagnostics.remake`.
"""


def page():
    codes = [explained(wordings) for wordings in entries().values()]
    index = ["| [`{code}`](#{code}) | {severity} | {title} |".format(**each) for each in codes]
    sections = [
        "## {code}\n\n**{title}.** {explanation}\n\n```text\n{examples[0]}\n```\n".format(**each) for each in codes
    ]
    return "\n".join([INTRODUCTION, "| Code | Severity | Meaning |", "|---|---|---|", *index, "", *sections])


def snapshot():
    return "\n".join(f"{text}\n" for wordings in entries().values() for text in explained(wordings)["examples"])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
    SNAPSHOT.write_text(snapshot(), encoding="utf-8", newline="\n")
