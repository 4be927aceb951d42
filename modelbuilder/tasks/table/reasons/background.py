"""The typical values that a row's own are compared with. They come from the profile, so no training row is needed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from modelbuilder.features.profile import QUANTILES, ColumnProfile
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.dates import iso_dates
from modelbuilder.runtime.step_values import Values

NUMBERS = 40  # So many quantiles stand for a column of numbers or dates.
DAY = 86_400


@dataclass(frozen=True)
class TypicalValues:
    """A column's values as the graph takes them, and their shares of the rows. The last value is the blank."""

    rule: ColumnRule
    values: np.ndarray
    shares: np.ndarray
    numbers: np.ndarray | None = None  # For numbers and dates: the values but the blank, ascending.

    @classmethod
    def of(cls, rule: ColumnRule, profile: ColumnProfile | None) -> "TypicalValues":
        numbers = None
        filled: np.ndarray = np.zeros(0)
        values: Any = [np.nan] if rule.kind == "number" else [""]
        if profile and profile.deciles:
            numbers, filled = np.unique(_quantiles(profile), return_counts=True)
            values = [*(iso_dates(numbers) if rule.kind == "date" else numbers), *values]
        elif profile and profile.kind == "category":
            values, filled = [*profile.levels, ""], np.array(profile.shares[:-1])
        blank = profile.blank_share if profile and len(filled) else 1.0
        shares = np.append(filled / (filled.sum() or 1) * (1 - blank), blank)
        return cls(rule, np.array(values, float if rule.kind == "number" else object), shares, numbers)

    @property
    def usual(self) -> int:
        """The place of the median, or of the commonest category."""
        return int(self.shares.argmax() if self.numbers is None else np.searchsorted(self.shares.cumsum(), 0.5))

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Return the places of so many values, in which each has its share as nearly as can be."""
        evenly = (random.permutation(count) + random.random()) / count
        return np.searchsorted(self.shares.cumsum(), evenly * self.shares.sum())

    def places(self, parsed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where each cell lies among the values, perhaps between two, and mark those that none is like."""
        blank = len(self.values) - 1
        if self.numbers is None:
            known = {value: place for place, value in enumerate(self.values.tolist())}
            places = np.array([known.get(cell, blank) for cell in parsed.tolist()], float)
            return places, (places == blank) & ((parsed != "") | (self.shares[blank] == 0))
        numbers = Values.of_parsed(self.rule, parsed).array
        places = np.where(np.isnan(numbers), blank, np.interp(numbers, self.numbers, np.arange(blank)))
        outside = (numbers < self.numbers[0]) | (numbers > self.numbers[-1])
        return places, outside | ((places == blank) & (self.shares[blank] == 0))


def _quantiles(profile: ColumnProfile) -> np.ndarray:
    """Join the deciles by straight lines. The tails thin out, since the extremes may be far from all else."""
    deciles, at = np.array(profile.deciles), (np.arange(NUMBERS) + 0.5) / NUMBERS
    low, high, step = profile.low or 0.0, profile.high or 0.0, QUANTILES[0]
    depth = np.log2(step / np.minimum(at, 1 - at)).clip(0)
    below, above = deciles[0] - depth * (deciles[1] - deciles[0]), deciles[-1] + depth * (deciles[-1] - deciles[-2])
    numbers = np.select([at < step, at > 1 - step], [below, above], np.interp(at, QUANTILES, deciles)).clip(low, high)
    for unit in (DAY, 1) if profile.kind == "date" else (1,):
        if not (np.append(deciles, [low, high]) % unit).any():
            return np.round(numbers / unit) * unit
    return numbers
