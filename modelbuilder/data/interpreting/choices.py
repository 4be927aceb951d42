"""Matches the user's saved choices to the columns that a source has now."""

from collections.abc import Iterable, Mapping

from modelbuilder.project.column_names import resembling, respelt
from modelbuilder.project.source import ColumnChoice
from modelbuilder.runtime.parsing.cells import folded


def choices_by_column(names: Iterable[str], choices: Mapping[str, ColumnChoice]) -> dict[str, ColumnChoice]:
    """Return each column's choice, which joins all that was saved under any spelling of its name."""
    by_column = dict.fromkeys(names, ColumnChoice())
    now = respelt(choices, by_column)
    # Where they disagree, what was said under the present name holds, and otherwise what was said last.
    for saved in sorted(now, key=lambda saved: folded(saved) == folded(now[saved])):
        said = choices[saved].model_dump(exclude_defaults=True)
        by_column[now[saved]] = by_column[now[saved]].model_copy(update=said)
    # A column that may be an ignored one under a new name stays out until the user says otherwise.
    for saved in choices.keys() - now.keys():
        for name in resembling(saved, by_column) if choices[saved].role == "ignore" else ():
            by_column[name] = by_column[name].model_copy(update={"role": by_column[name].role or "ignore"})
    return by_column
