"""Turns a formula's text into a checked tree, or says where its mistake is."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

from lark import Token, Tree, UnexpectedInput

from modelbuilder.diagnostics.catalogue import formulas as wordings
from modelbuilder.formulas.mistakes import Mistake, Mistakes
from modelbuilder.formulas.syntax import PLAIN_SIGNS, grammar, names_in, separator_of, text_in, unescaped, written_names
from modelbuilder.runtime.formulas.arithmetic import ACROSS_THE_ROW
from modelbuilder.runtime.formulas.formula import CALLABLE, DEEPEST, FUNCTIONS, LONGEST_FORMULA, Formula
from modelbuilder.runtime.formulas.function import TEXT_PARAMETERS
from modelbuilder.runtime.formulas.text_formats import writer
from modelbuilder.runtime.formulas.values import numbers_in
from modelbuilder.runtime.parsing.folding import folded

__all__ = ["Mistake", "parse", "written_names"]

_TAKE_SPANS = {*ACROSS_THE_ROW, "AND", "OR", "XOR", "CONCAT", "TEXTJOIN"}
_NOTHING = "nothing"  # The kind of "" and of NA(), which leave a row blank among results of any kind.


class _Part(NamedTuple):
    node: Any
    kind: str
    token: Token  # Where a mistake in it is shown.
    reads_columns: bool = False


def parse(text: str, kinds: Mapping[str, str], name: str = "") -> Formula:
    """Parse the formula of the calculated column `name`, or of a filter, or raise Mistake.

    `kinds` has the `column_kind` of each column, in the data's order.
    """
    mistakes = Mistakes(text, name, list(kinds))
    if len(text) > LONGEST_FORMULA:
        raise mistakes.whole(wordings.TOO_LONG, longest=LONGEST_FORMULA, deepest=DEEPEST)
    part = _Builder(kinds, mistakes).part(_syntax_tree(text, mistakes), 0)
    if not name and part.kind not in ("truth", "number") and not isinstance(part.node, dict):
        raise mistakes.whole(wordings.NO_CONDITION)
    return Formula("text" if part.kind == _NOTHING else part.kind, part.node)


def _syntax_tree(text: str, mistakes: Mistakes) -> Tree | Token:
    text = re.sub(r"^(\s*)=", r"\1 ", text)  # A space keeps the places of all that follows.
    try:
        return grammar(separator_of(text)).parse(text)
    except UnexpectedInput as error:
        mistake = mistakes.of_syntax(error)
    # A comma outside any function can only be a decimal comma, unless it could part thousands.
    if re.search(r"\d,\d", text) and not re.search(r"(?<!\d)[1-9]\d{0,2},\d{3}(?!\d)", text):
        try:
            return grammar(";").parse(text)
        except UnexpectedInput:
            pass
    raise mistake


class _Builder:
    def __init__(self, kinds: Mapping[str, str], mistakes: Mistakes) -> None:
        self._kinds, self._mistakes = kinds, mistakes

    def part(self, tree: Any, depth: int) -> _Part:
        if depth > DEEPEST:
            raise self._mistakes.whole(wordings.TOO_LONG, longest=LONGEST_FORMULA, deepest=DEEPEST)
        if isinstance(tree, Token):
            return self._leaf(tree)
        if tree.data == "call":
            return self._call(tree.children[0], [each.children for each in tree.children[1:]], depth)
        token = tree.children[0 if tree.data == "signed" else 1]
        sign = PLAIN_SIGNS.get(token, str(token))
        operands = [self.part(each, depth + 1) for each in tree.children if each is not token]
        if tree.data == "signed":
            return operands[0] if sign == "+" else _applied("negative", operands, token)
        if CALLABLE[sign].gives == "truth":
            self._check_not_chained(tree, token, *operands)
            operands = [self._comparable(*operands), self._comparable(*reversed(operands))]
        return _applied(sign, operands, token)

    def _leaf(self, token: Token) -> _Part:
        if token.type == "NUMBER":
            if math.isinf(number := float(token.replace(",", "."))):
                raise self._mistakes.at(token, wordings.UNEXPECTED, advice="Write a smaller number.")
            return _Part(number, "number", token)
        if token.type == "TEXT":
            text = unicodedata.normalize("NFC", text_in(token))
            return _Part(text, "text" if text else _NOTHING, token)
        if token.type == "COLUMN":
            if len(names := self._columns(token)) > 1:
                raise self._mistakes.at(token, wordings.UNEXPECTED, advice="Put several columns in a function, as SUM.")
            return self._column(names[0], token)
        if token.upper() in ("TRUE", "FALSE"):
            return _Part(token.upper() == "TRUE", "truth", token)
        raise self._mistakes.of_bare_name(token)

    def _columns(self, token: Token) -> list[str]:
        """Return the column that is named, or all those of a span."""
        if (table := token.partition("[")[0].upper()) in FUNCTIONS:  # LN[price] would pass for a table's column.
            raise self._mistakes.at(token, wordings.UNEXPECTED, advice=f"Write {table}({FUNCTIONS[table].signature}).")
        if (literal := unescaped(token[token.index("[") + 1 : -1])) in self._kinds:
            return [literal]
        order = list(self._kinds)
        places = [order.index(self._exact_name(name, token)) for name in names_in(token)]
        return order[min(places) : max(places) + 1]

    def _exact_name(self, name: str, token: Token) -> str:
        alike = [name] if name in self._kinds else [each for each in self._kinds if folded(each) == folded(name)]
        if len(alike) != 1:
            raise self._mistakes.of_column(name, token)
        return alike[0]

    def _column(self, name: str, token: Token) -> _Part:
        kind = self._kinds[name]
        return _Part({"column": name, "kind": kind}, "number" if kind == "time" else kind, token, True)

    def _check_not_chained(self, tree: Tree, sign: Token, left: _Part, right: _Part) -> None:
        """Refuse 0 < [x] < 5, which Excel takes for TRUE < 5 or FALSE < 5, and so never finds true."""
        is_comparison = getattr(tree.children[0], "data", "") == "operation" and left.kind == "truth"
        if is_comparison and left.reads_columns and right.kind in ("number", "date"):
            advice = "It compares TRUE or FALSE with a number. For a range, write AND([size] > 0, [size] < 5)."
            raise self._mistakes.at(sign, wordings.UNEXPECTED, advice=advice)

    def _comparable(self, part: _Part, other: _Part) -> _Part:
        """Read a text that is compared with dates or a column of numbers. In Excel it would never match."""
        is_ordered = other.kind == "date" or (other.kind == "number" and isinstance(other.node, dict))
        if other.kind == "date" and not part.reads_columns and part.kind == "number":
            self._mistakes.refuse_bare_date(part.token)
        if not (is_ordered and isinstance(part.node, str) and part.node):
            return part
        if math.isnan(number := float(numbers_in([part.node])[0])):
            raise self._mistakes.at(part.token, wordings.NEVER_EQUAL, kind=other.kind)
        return _Part(number, other.kind, part.token)

    def _call(self, token: Token, given: list[list[Any]], depth: int) -> _Part:
        name = token.upper().removeprefix("_XLFN.")
        if (function := FUNCTIONS.get(name)) is None:
            raise self._mistakes.of_function(name, token)
        arguments: list[_Part] = []
        for argument in [] if given == [[]] else given:
            if not argument and function.most:  # Excel allows an argument to be left empty.
                is_text = function.parameter(len(arguments)) in TEXT_PARAMETERS
                arguments.append(_Part("", _NOTHING, token) if is_text else _Part(0.0, "number", token))
            elif argument and name in _TAKE_SPANS and getattr(argument[0], "type", "") == "COLUMN":
                arguments += [self._column(each, argument[0]) for each in self._columns(argument[0])]
            else:
                arguments += [self.part(each, depth + 1) for each in argument]
        if not function.fewest <= len(arguments) <= function.most or (name == "IFS" and len(arguments) % 2):
            raise self._mistakes.at(
                token, wordings.ARGUMENTS, given=len(arguments), usage=f"{name}({function.signature})"
            )
        if name in ACROSS_THE_ROW and _means_whole_column(arguments):
            raise self._mistakes.at(token, wordings.WHOLE_COLUMN)
        self._check_codes(name, arguments[-1] if arguments else None)
        return _applied(name, arguments, token)

    def _check_codes(self, name: str, last: _Part | None) -> None:
        """Refuse a format or a unit that would make every row an error."""
        if last is None or not isinstance(last.node, str):
            return
        if name == "TEXT" and writer(last.node) is None:
            advice = 'Write a format such as "0.00", "#,##0", "0%", "yyyy-mm-dd", "mmm", "dddd" or "hh:mm".'
            raise self._mistakes.at(last.token, wordings.UNEXPECTED, advice=advice)
        if name == "DATEDIF" and last.node.upper() not in ("Y", "M", "D", "YM", "YD", "MD"):
            advice = 'The unit is "Y", "M", "D", "YM", "YD" or "MD".'
            raise self._mistakes.at(last.token, wordings.UNEXPECTED, advice=advice)


def _means_whole_column(arguments: list[_Part]) -> bool:
    """Say whether Excel would summarise all rows, as for SUM([x]) and for a table's name without @."""
    if len(arguments) == 1:
        return arguments[0].reads_columns
    return any(isinstance(each.node, dict) and re.match(r"[^\[]+\[(?!@|\[#This)", each.token) for each in arguments)


def _applied(name: str, arguments: list[_Part], token: Token) -> _Part:
    node = [name, *(each.node for each in arguments)]
    kind = _kind_of_result(name, [each.kind for each in arguments])
    return _Part(node, kind, token, any(each.reads_columns for each in arguments))


def _kind_of_result(name: str, kinds: list[str]) -> str:
    gives = CALLABLE[name].gives
    if name == "NA":
        return _NOTHING
    if (name == "+" and kinds.count("date") == 1) or (name == "-" and kinds[0] == "date" != kinds[1]):
        return "date"
    if gives == "alike":
        return "date" if "date" in (kinds if name in ACROSS_THE_ROW else kinds[:1]) else "number"
    if gives != "chosen":
        return gives
    choices = {
        "IF": [*kinds, "truth"][1:3],
        "IFS": kinds[1::2],
        "SWITCH": [*kinds[2::2], kinds[-1]],
        "CHOOSE": kinds[1:],
        "IFERROR": kinds,
    }[name]
    return next((kind for kind in ("text", "date", "number", "truth") if kind in choices), _NOTHING)
