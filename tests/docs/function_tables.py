"""The manual's tables of functions. Run `python -m tests.docs.function_tables` to write them again."""

import re
from pathlib import Path

from modelbuilder.runtime.formulas.formula import GROUPS

PAGE = Path(__file__).resolve().parents[2] / "docs" / "formulas.md"


def renewed_page():
    lines = []
    for title, functions in GROUPS.items():
        lines += ["", f"### {title}", "", "| Function | Gives |", "|---|---|"]
        lines += [f"| `{name}({each.signature})` | {each.summary} |" for name, each in functions.items()]
    generated = re.compile(r"(?<=<!-- generated: functions -->\n).*(?=<!-- end -->)", re.DOTALL)
    page, places = generated.subn(lambda _: "\n".join([*lines, "", ""]), PAGE.read_text(encoding="utf-8"))
    assert places == 1
    return page


if __name__ == "__main__":
    PAGE.write_text(renewed_page(), encoding="utf-8", newline="\n")
