"""Finds the formulas that a label is made from, and the cells without which a row has no label."""

from collections.abc import Iterable, Iterator
from typing import Any

from modelbuilder.formulas.syntax import written_names
from modelbuilder.project.settings import Settings
from modelbuilder.project.steps import Compute
from modelbuilder.runtime.formulas.formula import Formula
from modelbuilder.runtime.parsing.folding import folded

_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


def feeds_label(step: Compute, settings: Settings) -> bool:
    """Return whether the label is this column, or is calculated from it."""
    return folded(step.name) in label_and_sources(settings)


def label_and_sources(settings: Settings) -> set[str]:
    """Return the folded names of the label and of all the columns that it is calculated from."""
    return with_sources([settings.label or ""], settings)


def with_sources(names: Iterable[str], settings: Settings) -> set[str]:
    """Return these names, folded, and those of all the columns that they are calculated from."""
    formulas = {folded(each.name): each.formula for each in settings.steps if isinstance(each, Compute)}
    waiting, needed = list(map(folded, names)), set()
    while waiting:
        needed.add(name := waiting.pop())
        waiting += map(folded, written_names(formulas.pop(name, "")))
    return needed


def compared_columns(formula: Formula) -> set[str]:
    """Return the numbers and dates that are compared as if they were always there, as in [days] > 30.

    A formula that asks whether one is blank, or compares it with 0 as in [refund] > 0, gives its blanks a meaning.
    """
    compared, guarded = set[str](), set[str]()
    for name, *arguments in _calls(formula.tree):
        columns = {each["column"] for each in arguments if isinstance(each, dict) and each["kind"] != "text"}
        if name in ("ISBLANK", "ISNUMBER") or (name in _COMPARISONS and ("" in arguments or 0 in arguments)):
            guarded |= columns
        elif name in _COMPARISONS:
            compared |= columns
    return compared - guarded


def _calls(node: Any) -> Iterator[list[Any]]:
    if isinstance(node, list):
        yield node
        for argument in node[1:]:
            yield from _calls(argument)
