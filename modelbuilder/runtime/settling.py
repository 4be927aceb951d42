"""A new file's decimal mark and order of day and month: its own where it proves one, else the training file's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .cells import ColumnRule
from .dates import group_by_layout
from .numerals import read_number


def proofs(rule: ColumnRule, cells: Sequence[Any]) -> Counter[str]:
    """How many cells can be read with only one decimal mark, or only one order of day and month."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    counts: Counter[str] = Counter()
    if rule.kind == "number":
        for text, count in Counter(texts).items():
            counts[read_number(text).proves] += count
        del counts[""]
    if rule.kind == "date":
        for layout, _, digits in group_by_layout(texts):
            day_first, month_first = (~np.isnan(layout.seconds_in_order(digits, order)) for order in ("dmy", "mdy"))
            counts.update(dmy=int((day_first & ~month_first).sum()), mdy=int((month_first & ~day_first).sum()))
    return +counts


def settle_by_proofs(
    rules: Sequence[ColumnRule], proven: Mapping[str, Counter[str]], one_writer: bool = True
) -> list[ColumnRule]:
    """With `one_writer`, a convention that other columns show to have changed has changed for the undecided ones."""
    # What overruled the training file's cells overrules new ones too, or that very file would score differently.
    open_rules = {
        each.name: each for each in rules if each.convention not in ("", "ymd") and each.basis != "overruling"
    }
    own = {
        name: max(sorted(counts), key=lambda each: (counts[each], each == rule.convention))
        for name, rule in open_rules.items()
        if (counts := proven.get(name))
    }
    became: dict[str, set[str]] = {}
    for name in own if one_writer else ():
        became.setdefault(open_rules[name].convention, set()).add(own[name])

    def settled(rule: ColumnRule) -> ColumnRule:
        others = became.get(rule.convention, set())
        return rule.with_convention(own.get(rule.name) or (min(others) if len(others) == 1 else rule.convention))

    return [settled(rule) if rule.name in open_rules else rule for rule in rules]


def settle(rules: Sequence[ColumnRule], columns: Mapping[str, Sequence[Any]]) -> list[ColumnRule]:
    """The rules for a new file, given all its cells by column name."""
    return settle_by_proofs(rules, {rule.name: proofs(rule, columns.get(rule.name, ())) for rule in rules})
