"""Tells the rows that nobody has labelled yet from those in which there is nothing to mark."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from modelbuilder.tasks.entities.reading.forms import Mark

Marks = list[list[Mark] | None]  # For each row. None: not labelled.

_LABEL_STUDIO, _PRODIGY = ("annotation_id", "id"), ("answer", "_input_hash")
_DOCCANO = {"label", "labels", "annotations", "relations"}  # Beside "id", each of its dialects has one.
_SHORTEST_RUN, _BY_CHANCE = 10, 1e-9


def tool_columns(names: Sequence[str]) -> list[str]:
    """Return the columns in which a labelling tool says whether a row's label counts."""
    if set(_LABEL_STUDIO) <= set(names):
        return [name for name in (*_LABEL_STUDIO, "updated_at") if name in names]
    if {"answer", "spans"} <= set(names):
        return [name for name in _PRODIGY if name in names]
    return ["id"] if "id" in names and not _DOCCANO.isdisjoint(names) else []


def tell_progress(helpers: Collection[str]) -> bool:
    """Say whether these columns, which `tool_columns` chose, tell of each row if it was labelled."""
    return "annotation_id" in helpers or "answer" in helpers


def is_doccano(helpers: Collection[str]) -> bool:
    return "id" in helpers


def follow_tool(marks: Marks, is_blank: np.ndarray, cells: Mapping[str, Sequence[str]], own: np.ndarray) -> np.ndarray:
    """Change `marks` as those columns say, but not in the project's `own` rows. Return the rows that are replaced."""
    replaced = np.zeros(len(marks), bool)
    if set(_LABEL_STUDIO) <= cells.keys():
        # The short exports have a row for each annotation, whose label is blank if it has no span.
        times, latest = cells.get("updated_at", [""] * len(marks)), dict[str, int]()
        for row in sorted(range(len(marks)), key=lambda row: (own[row], times[row])):
            if cells["annotation_id"][row].strip():
                marks[row] = [] if is_blank[row] else marks[row]
                task = f"{cells['id'][row]} {cells[next(iter(cells))][row]}"
                replaced[latest.get(task, row)] = task in latest
                latest[task] = row
    elif set(map(str.strip, cells.get("answer", ["?"]))) <= {"accept", "reject", "ignore", ""}:
        # Prodigy has a row for each decision, and joins those about one text.
        inputs, first = cells.get("_input_hash", [""] * len(marks)), dict[str, list[Mark]]()
        for row in np.flatnonzero(~own).tolist():
            if answer := cells["answer"][row].strip():
                marks[row] = None if answer != "accept" else [] if is_blank[row] else marks[row]
            if (found := marks[row]) is not None and inputs[row] and first.setdefault(inputs[row], found) is not found:
                first[inputs[row]] += found
                replaced[row] = True
    return replaced


def never_reached(is_empty: np.ndarray) -> np.ndarray:
    """Mark a run of rows without entities at a file's end, if it is far too long for chance.

    doccano gives an empty list also for the texts that nobody has opened.
    """
    reached = int(np.flatnonzero(~is_empty).max(initial=-1)) + 1
    run, usual = len(is_empty) - reached, (is_empty[:reached].sum() + 1) / (reached + 2)
    is_suspect = bool(reached) and run >= _SHORTEST_RUN and run * np.log(usual) < np.log(_BY_CHANCE)
    return np.arange(len(is_empty)) >= (reached if is_suspect else len(is_empty))
