"""Finds out whether new data is like the training data. It keeps only counts, so a file of any length fits."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import chdtri

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue.scoring import DATA_DRIFTED
from modelbuilder.features.profile import ColumnProfile, Profile, count_numbers, count_words
from modelbuilder.presentation.wording import shorten
from modelbuilder.runtime.parsing.dates import read_dates
from modelbuilder.runtime.unfamiliar import TEXT_START

MIN_ROWS = 20
LARGE_SHIFT = 0.25  # Of the population stability index: the customary mark of a major change.
FALSE_ALARM_RATE = 1e-4  # For each column.
LARGE_SHARE = 0.2
TEXTS_PER_BATCH = 500
COLUMNS_NAMED = 4


def as_numbers(kind: str, values: Any) -> np.ndarray:
    """Return a column's parsed values as numbers, which is how a profile holds dates too."""
    return read_dates(list(values), "ymd") if kind == "date" else np.asarray(values, np.float64)


class _ColumnDrift:
    """Counts one column's new values, to compare them with its profile from training."""

    def __init__(self, known: ColumnProfile) -> None:
        self.known = known
        self.rows = self.blanks = self.outside = 0
        self.counts = np.zeros(len(known.shares))

    def add(self, values: Any) -> None:
        known = self.known
        self.rows += len(values)
        if known.kind == "category":
            seen = Counter(values)
            self.blanks += seen.pop("", 0)
            listed = [seen.pop(level, 0) for level in known.levels]
            self.counts += [*listed, seen.total()]
        elif known.kind == "text":
            self.blanks += sum(not text for text in values)
            # At random: every nth row would miss whole classes of a file that cycles through them.
            sample = np.random.default_rng(0).permutation(len(values))[:TEXTS_PER_BATCH]
            self.counts += count_words(known.levels, (values[row][:TEXT_START] for row in sample))
        elif known.deciles:
            numbers = as_numbers(known.kind, values)
            self.blanks += int(np.isnan(numbers).sum())
            self.outside += int(((numbers < known.low) | (numbers > known.high)).sum())
            self.counts += count_numbers(known.deciles, numbers)

    def change(self) -> tuple[float, str] | None:
        """Return the size and the description of the change, if it is both large and more than chance."""
        known, filled = self.known, self.rows - self.blanks
        if not known.shares or self.rows < MIN_ROWS:
            return None
        blank = self.blanks / self.rows
        shift = self._shift(np.array([known.blank_share, 1 - known.blank_share]), np.array([self.blanks, filled]))
        if shift and abs(blank - known.blank_share) > LARGE_SHARE:
            return shift, f"{blank:.0%} blank, against {known.blank_share:.0%} in training"
        if filled < MIN_ROWS:
            return None
        shift = self._shift(np.array(known.shares), self.counts)
        return (shift, self._described(filled)) if shift else None

    def _shift(self, expected: np.ndarray, counts: np.ndarray) -> float:
        """Return the population stability index, or 0 if it is small or could be chance."""
        if not counts.any() or not expected.any():
            return 0.0
        floor = 0.5 / min(self.rows, self.known.rows, 500)  # An empty stretch must not count as infinitely far off.
        before, now = np.maximum(expected, floor), np.maximum(counts / counts.sum(), floor)
        index = float((now - before) @ np.log(now / before))
        sizes = 1 / min(self.rows, counts.sum()) + 1 / max(self.known.rows * (1 - self.known.blank_share), 1)
        return index if index > max(LARGE_SHIFT, sizes * chdtri(len(expected) - 1, FALSE_ALARM_RATE)) else 0.0

    def _described(self, filled: int) -> str:
        known, now = self.known, self.counts / self.counts.sum()
        if known.kind == "text":
            return "its words are different"
        if known.kind == "category":
            if now[-1] - known.shares[-1] > LARGE_SHARE / 2:
                return f"{now[-1]:.0%} of its values are new{' or rare' if known.shares[-1] else ''}"
            moved = int(np.abs(now - known.shares)[:-1].argmax())
            level = shorten(known.levels[moved], 30)
            return f'{now[moved]:.0%} is "{level}", against {known.shares[moved]:.0%} in training'
        if self.outside / filled > LARGE_SHARE:
            return f"{self.outside / filled:.0%} of its values are outside the training range"
        rise = float((np.cumsum(known.shares) - np.cumsum(now)).mean())
        if abs(rise) < 0.08:
            return "its values are spread differently"
        down, up = ("earlier", "later") if known.kind == "date" else ("lower", "higher")
        return f"its values are {up if rise > 0 else down}"


class DriftWatch:
    def __init__(self, profile: Profile) -> None:
        self._columns = {name: _ColumnDrift(known) for name, known in profile.columns.items()}

    def add(self, values: Mapping[str, Any]) -> None:
        for name, column in self._columns.items():
            column.add(values[name])

    def changes(self) -> dict[str, str]:
        """Describe each column that has changed, the one that changed most first."""
        changes = {name: change for name, column in self._columns.items() if (change := column.change())}
        return {name: changes[name][1] for name in sorted(changes, key=changes.__getitem__, reverse=True)}

    def findings(self) -> list[Diagnostic]:
        if not (names := list(changes := self.changes())):
            return []
        details = ", ".join(f'"{shorten(name, 40)}" ({changes[name]})' for name in names[:COLUMNS_NAMED])
        more = f" and {len(names) - COLUMNS_NAMED:,} more" if len(names) > COLUMNS_NAMED else ""
        return [DATA_DRIFTED(count=len(names), details=details + more, column=names[0])]
