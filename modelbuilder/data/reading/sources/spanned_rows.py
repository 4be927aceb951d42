"""Lays out cells that span several columns or rows, in the way that a workbook's merged cells are read."""

from modelbuilder.data import limits


class SpannedRows:
    """Rows that are built a cell at a time. A cell's text stands in its first column, in each of its rows."""

    def __init__(self) -> None:
        self.rows: list[list[str]] = []
        self._from_above: dict[int, tuple[str, int, int]] = {}  # By place: the text, the width and the last row.
        self._place = self._widest = self._filled = 0

    def start_row(self, number: int | None = None) -> None:
        """Begin the next row, or the row of this number, counted from 0."""
        number = max(number or 0, len(self.rows))
        limits.check_sparseness((number + 1) * max(self._widest, 1), self._filled)
        self.rows += [[]] * (number - len(self.rows)) + [[]]
        self._from_above = {place: each for place, each in self._from_above.items() if each[2] >= len(self.rows)}
        for place, (text, _, _) in self._from_above.items():
            self._put(place, text)
        self._place = 0

    def add(self, text: str, width: int = 1, height: int = 1, place: int | None = None) -> None:
        """Add a cell in the next free place, or in the given one."""
        while self._place in self._from_above:
            self._place += self._from_above[self._place][1]
        place = self._place if place is None else place
        self._filled += 1
        self._put(place, text)
        if height > 1:
            self._from_above[place] = text, width, len(self.rows) + height - 1
        self._place = place + width

    def _put(self, place: int, text: str) -> None:
        if not text:
            return
        row = self.rows[-1]
        if place == len(row) < self._widest:
            row.append(text)
            return
        limits.COLUMNS.check(place + 1)
        self._widest = max(self._widest, place + 1)
        limits.check_sparseness(len(self.rows) * self._widest, self._filled)
        row += [""] * (place + 1 - len(row))
        row[place] = text
