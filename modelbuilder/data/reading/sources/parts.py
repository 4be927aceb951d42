"""Chooses among the tables of a file that has several and is no workbook: an archive, or a page of HTML."""

from collections.abc import Sequence

from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue.reading import PART_CHOSEN, PART_NOT_FOUND
from modelbuilder.runtime.parsing.folding import folded


def find_part(chosen: str, names: Sequence[str]) -> str | None:
    """Return the name that the user means, who may leave out its folder or give its number."""
    for spellings in (
        names,
        [folded(name) for name in names],
        [folded(name.rpartition("/")[2]) for name in names],
        [folded(name.rpartition("/")[2].partition(".")[0]) for name in names],
        [str(number) for number in range(1, len(names) + 1)],
    ):
        if (wanted := chosen if spellings is names else folded(chosen)) in spellings:
            return names[spellings.index(wanted)]
    return None


def require_part(chosen: str, names: Sequence[str]) -> str:
    if (name := find_part(chosen, names)) is None:
        raise PART_NOT_FOUND.error(sheet=chosen, sheets=list(names))
    return name


def choice_notes(name: str, names: Sequence[str]) -> list[Diagnostic]:
    """Return the note that this table was chosen for the user, if there are others."""
    others = [each for each in names if each != name]
    fixes = [Fix(label=f'Read "{each}"', patch={"source": {"sheet": each}}) for each in others[:3]]
    return [PART_CHOSEN(sheet=name, others=others, fixes=fixes)] if others else []
