"""Makes the table of matches: chooses each file's column, and puts the matched rows side by side."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....runtime.header_names import match_columns
from ....runtime.output import header_names
from ....runtime.parsing.cells import means_missing
from ....runtime.predictor import UnusableInput
from .matching import Progress, best_matches
from .model import PairModel
from .overlap import tidied
from .scale import MATCH_FROM

USUAL_TOP = 3
_DUPLICATE_GRADE = 0.75  # As a share of the scale.
_SAMPLE_CELLS = 500


class UnclearColumn(UnusableInput):
    def __init__(self, option: str, names: Iterable[str], given: str | None) -> None:
        self.option, self.names, self.given = option, list(names), given
        problem = f"there is no column {given!r}" if given else "it is not plain which column holds the texts"
        super().__init__(f"{problem}: give {option} as one of {', '.join(map(repr, self.names))}")


@dataclass
class Sheet:
    cells: Mapping[str, Sequence[Any]]
    row_numbers: np.ndarray

    def text_column(self, option: str, given: str | None, likely: Iterable[str] = ()) -> str:
        """Return the `given` column, or the first `likely` one that it has, or the one with by far the most text."""
        names = list(self.cells)
        for wanted in [given] if given else likely:
            if places := match_columns([wanted], names):
                return names[places[wanted]]
        letters = {name: _different_letters(self.cells[name]) for name in names}
        first, *rest = sorted(names, key=lambda name: -letters[name])
        if given or (rest and letters[first] <= 2 * letters[rest[0]]):
            raise UnclearColumn(option, [first, *rest], given)
        return first


class MatchTable(NamedTuple):
    columns: dict[str, np.ndarray]
    main_columns: tuple[str, ...]  # All but the tables' other columns.
    column: str
    against_column: str | None  # None for the duplicates within one column.
    least_score: float | None
    matched: int  # How many rows have a match.
    blank_rows: np.ndarray  # The numbers of those that have no text.


def match_table(
    model: PairModel,
    trained_on: Sequence[str],
    data: Sheet,
    against: Sheet | None,
    progress: Progress = lambda fraction, activity: None,
    column: str | None = None,
    against_column: str | None = None,
    top: int | None = None,
    min_score: float | None = None,
) -> MatchTable:
    """Beside another table, a row without a match keeps one line. Within one table, only likely duplicates are listed.

    `against_column` without another table matches one column of the data with another.
    """
    scale = model.scale
    if top is not None and top < 1:
        raise UnusableInput("top must be at least 1")
    if against_column and not against:
        against_column = data.text_column("against_column", against_column)
        column = data.text_column("column", column, [name for name in trained_on if name != against_column])
        against = None if column == against_column else data
    column = data.text_column("column", column, [*trained_on, *filter(None, [against_column])])
    other = against or data
    likely = [*(name for name in trained_on if not match_columns([name], [column])), column]
    against_column = against.text_column("against_column", against_column, likely) if against else column
    if min_score is None and not against:
        min_score = scale.score(MATCH_FROM if scale.match else _DUPLICATE_GRADE)
    texts = [*map(_text, data.cells[column])]
    others = [*map(_text, against.cells[against_column])] if against else None
    least = -np.inf if min_score is None else scale.likeness(min_score)
    found = best_matches(model, texts, others, top or USUAL_TOP, least, progress)

    alone = np.setdiff1d(np.arange(len(texts)), found.rows) if against else np.zeros(0, int)
    order = np.argsort(np.append(found.rows, alone), kind="stable")

    def lines(of_matches: np.ndarray, blank: Any) -> np.ndarray:
        return np.append(of_matches, np.full(len(alone), blank))[order]

    rows = np.append(found.rows, alone)[order]
    own = [data.row_numbers[rows], *(_objects(cells)[rows] for cells in data.cells.values())]
    theirs = [lines(_objects(cells)[found.others], None) for cells in other.cells.values()]
    outputs = scale.outputs(lines(found.likeness, np.nan))
    numbers = [lines(found.ranks, np.nan), lines(other.row_numbers[found.others], np.nan)]
    added = ["rank", "match row", *(f"match {name}" for name in header_names(list(other.cells), ["row"])[:-1])]
    names = ["row", *header_names(list(data.cells), [*added, *outputs, "row"])[:-1]]
    columns = dict(zip(names, [*own, *numbers, *theirs, *outputs.values()], strict=True))
    blank_rows = data.row_numbers[np.array([not text for text in texts], bool)]
    own_name, their_name = names[1 + list(data.cells).index(column)], added[2 + list(other.cells).index(against_column)]
    main = "row", own_name, "rank", "match row", their_name, scale.score_column
    matched = len(np.unique(found.rows))
    return MatchTable(columns, main, column, against_column if against else None, min_score, matched, blank_rows)


def _text(cell: Any) -> str:
    """Rows that all say "N/A" are no duplicates of each other, so such a cell counts as blank."""
    return "" if means_missing(text := tidied(cell)) else text


def _objects(cells: Sequence[Any]) -> np.ndarray:
    return np.fromiter(cells, object, len(cells))


def _different_letters(cells: Sequence[Any]) -> int:
    """Count the letters in a sample's different cells, of which a column of numbers or of categories has few."""
    sample = {tidied(cell) for cell in cells[:: 1 + len(cells) // _SAMPLE_CELLS]}
    return sum(sum(map(str.isalpha, text)) for text in sample)
