"""Decides which of the columns that give the label away are left out, and says why."""

from dataclasses import dataclass, field

import numpy as np

from modelbuilder.data.checks.columns import Choices
from modelbuilder.data.checks.giveaways import Giveaway, find_giveaways
from modelbuilder.data.checks.selection import Selection
from modelbuilder.data.column import Column
from modelbuilder.data.findings import column_fix
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.presentation.wording import show_number


@dataclass
class Leaks:
    left_out: list[str] = field(default_factory=list)
    findings: list[Diagnostic] = field(default_factory=list)


def find_leaks(
    selection: Selection, label: Column, inputs: list[Column], target: np.ndarray, choices: Choices
) -> Leaks:
    # An id that only one outcome has, such as a refund's number, is out already. But it must not pass for a mere id.
    used = {each.name for each in (label, *inputs)}
    ids = [each for each in selection.dataset.columns if each.kind == "id" and each.missing and each.name not in used]
    columns = inputs + [each for each in ids if choices[each.name].role is None]
    ways = find_giveaways(label, columns, selection.rows, target)
    plain = [name for name, way in ways.items() if way != Giveaway.PERFECT]
    leaks, scores, others_tell = Leaks(), "", False
    if plain:
        others = [each for each in inputs if each.name not in plain]
        scores, others_tell = _compare(selection.rows, target, others, [each for each in columns if each.name in plain])
    listed = selection.dataset.row_numbers[selection.rows[:20]]
    for name, way in ways.items():
        fix = column_fix("Leave it out", name, role="ignore")
        if way == Giveaway.PERFECT:
            entry = checks.MAY_LEAK
        elif choices[name].role == "input":
            entry = checks.LEAK_KEPT
        elif others_tell or name not in used:
            entry, fix = checks.LEAK_LEFT_OUT, column_fix("Use it anyway", name, role="input")
            leaks.left_out.append(name)
        else:
            entry = checks.LEAK_NEEDED
        # It is common for one measurement to tell two kinds of things apart.
        common = way == Giveaway.PERFECT and label.distinct == 2
        wording = {"column": name, "label": label.name, "how": way.value, "scores": scores}
        leaks.findings.append(entry(rows=listed, fixes=[fix], severity="note" if common else None, **wording))
    return leaks


def _compare(rows: np.ndarray, target: np.ndarray, others: list[Column], leaking: list[Column]) -> tuple[str, bool]:
    """Return the scores with and without the leaking columns in words, and whether the others beat guessing."""
    from modelbuilder.data.probe.scores import Probe  # Clean data has no use for it.

    probe = Probe(rows, target, len(others) + len(leaking))
    with_them, without = probe.score(others + leaking), probe.score(others)
    it = "it" if len(leaking) == 1 else f"the {len(leaking):,} columns that do so"
    them = "it" if len(leaking) == 1 else "them"
    if target.dtype.kind == "f":
        first, second = show_number(with_them.score), show_number(without.score)
        words = f"off by {first} on average with {it}, and by {second} without {them}"
    else:
        words = f"right {with_them.score:.1%} of the time with {it}, and {without.score:.1%} without {them}"
    return words, without.beats_guessing
