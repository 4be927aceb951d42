"""The grammar of formulas, and how names and texts are written in them."""

import re
from functools import cache
from typing import TYPE_CHECKING

from modelbuilder.runtime.parsing.folding import folded

if TYPE_CHECKING:
    from lark import Lark

_IN_NAME = r"(?:'[\[\]#'@]|'(?![\[\]#'@])|[^\[\]'])"  # An apostrophe escapes a bracket, #, @ or itself.
COLUMN = rf"(?:(?<![\w.])[^\W\d][\w.]*)?\[(?:{_IN_NAME}|\[{_IN_NAME}*\])*\]"
TEXT = r'"(?:[^"]|"")*"|[“”„][^“”"]*[“”"]'
_TEXT_OR_COLUMN = re.compile(f"{TEXT}|(?P<column>{COLUMN})")
_OF_THIS_ROW = re.compile(
    rf"(?:@|\[#This Row\][,;])?\s*\[(?P<first>{_IN_NAME}*)\](?::\[(?P<last>{_IN_NAME}*)\])?|@(?P<bare>.*)", re.I | re.S
)

# A sign binds tighter than a power, and powers go from the left: Excel makes -2^2^3 into 64.
_GRAMMAR = r"""
?start: comparison
?comparison: joined | comparison COMPARISON joined -> operation
?joined: sum | joined AMPERSAND sum -> operation
?sum: product | sum SIGN product -> operation
?product: power | product TIMES power -> operation
?power: percent | power CARET percent -> operation
?percent: signed | percent PERCENT
?signed: atom | SIGN signed
?atom: NUMBER | TEXT | COLUMN | NAME | call | "(" comparison ")"
call: NAME "(" argument (_SEPARATOR argument)* ")"
argument: comparison?
COMPARISON: /<>|<=|>=|[=<>≠≤≥]/
AMPERSAND: "&"
SIGN: /[-+−–]/
TIMES: /[*\/×÷]/
CARET: "^"
PERCENT: "%"
NAME: /\$?[^\W\d][\w.$]*(:\$?[A-Za-z][\w$]*)?/
%ignore /[\s\u200b\ufeff]+/
"""
PLAIN_SIGNS = {"≠": "<>", "≤": "<=", "≥": ">=", "−": "-", "–": "-", "×": "*", "÷": "/"}


@cache
def grammar(separator: str) -> "Lark":
    """Return the parser for arguments that are parted by "," or by ";". The latter allows decimal commas."""
    from lark import Lark

    point = "[.,]" if separator == ";" else "[.]"
    number = rf"([0-9]+{point}[0-9]+|[0-9]+[.]?|{point}[0-9]+)([eE][-+]?[0-9]+)?"
    terminals = f'_SEPARATOR: "{separator}"\nNUMBER: /{number}/\nTEXT: /{TEXT}/\nCOLUMN.2: /{COLUMN}/\n'
    return Lark(_GRAMMAR + terminals, parser="lalr", lexer="basic")


def masked(formula: str) -> str:
    """Return the formula with underscores over its texts and column names, so that only its own marks are seen."""
    return _TEXT_OR_COLUMN.sub(lambda found: "_" * len(found[0]), formula)


def separator_of(formula: str) -> str:
    return ";" if ";" in masked(formula) else ","


def unescaped(name: str) -> str:
    return re.sub(r"'([\[\]#'@])", r"\1", name)


def names_in(reference: str) -> list[str]:
    """Return the name in a reference such as [@[Unit Price]], or the two ends of a span such as [@[Jan]:[Dec]]."""
    inside = reference[reference.index("[") + 1 : -1]
    found = _OF_THIS_ROW.fullmatch(inside)
    return [unescaped(name) for name in (found.groups() if found else [inside]) if name is not None]


def written_names(formula: str) -> list[str]:
    """Return the column names in a formula, as they were typed."""
    references = filter(None, (found["column"] for found in _TEXT_OR_COLUMN.finditer(formula)))
    return list(dict.fromkeys(name for reference in references for name in names_in(reference)))


def with_column_renamed(formula: str, old: str, new: str) -> str:
    def renamed(found: re.Match[str]) -> str:
        is_old = found["column"] and list(map(folded, names_in(found[0]))) == [folded(old)]
        return column_reference(new) if is_old else found[0]

    return _TEXT_OR_COLUMN.sub(renamed, formula)


def text_in(literal: str) -> str:
    return literal[1:-1].replace('""', '"')


def column_reference(name: str) -> str:
    return "[" + re.sub(r"[\[\]]|^[@#]|'(?=[\[\]#'@]|$)", r"'\g<0>", name) + "]"


def text_literal(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
