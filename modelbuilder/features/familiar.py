"""Works out what will count as unfamiliar in each column, so that ordinary new rows raise no alarm."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np

from modelbuilder.features.naming import MANY
from modelbuilder.runtime.parsing.dates import DAY
from modelbuilder.runtime.unfamiliar import HARDLY_KNOWN, Familiar

_FAR_DEVIATIONS = 7  # Of a bell curve. Other tails are taken for a power of its distances.
_LEAST_POWER, _MOST_POWER, _LEAST_FACTOR, _MOST_FACTOR = 0.6, 4.0, 2.0, 300.0
_LARGEST = 1e290
_ROWS_IN_DOUBT = 150
_LEAST_CHANCE_OF_A_WITHHELD_VALUE = 0.03  # One such value alone is then never taken for an unseen one.
_MOST_WORDS, _FEWEST_TEXTS = 3_000, 30
_TEXT_LENGTHS = (1, 2, 3, 4, 6, 8, 12, 20)
_ODD_TEXTS_TOLERATED = 0.003
_WELL_KNOWN = 0.4  # If every text has this share of known words, no ordinary one will have hardly any.


def number_limits(ascending: np.ndarray, least: float, most: float) -> tuple[float, float]:
    """Return the two numbers beyond which a value is far, given a sample and the extremes of all the values."""
    ascending, least, most = ascending.clip(-_LARGEST, _LARGEST), max(least, -_LARGEST), min(most, _LARGEST)
    middle = float(ascending[len(ascending) // 2])
    below, above = middle - ascending[ascending < middle][::-1], ascending[ascending > middle] - middle
    down, up = _reach(below, middle - least), _reach(above, most - middle)
    down, up = (reach or down or up or abs(middle) or 1 for reach in (down, up))
    step = 10.0 ** (math.floor(math.log10(max(min(down, up), abs(middle) * 1e-4, 1e-300))) - 1)
    return -_rounded_up(down - middle, down, step), _rounded_up(middle + up, up, step)


def _reach(distances: np.ndarray, extreme: float) -> float:
    """Return how far from the middle ordinary values may go on one side, from how its tail spreads beside a bell's."""
    reach = 0.0
    if (count := len(distances)) >= 2 * MANY + 2:
        ranks = MANY, int(np.clip(count // 4, 2 * MANY, 12 * MANY))
        outer, inner = (float(distances[-rank]) for rank in ranks)
        bell_outer, bell_inner = (NormalDist().inv_cdf(1 - rank / (2 * count + 1)) for rank in ranks)
        power = (math.log(outer) - math.log(inner)) / math.log(bell_outer / bell_inner)
        doubt = min(1, math.sqrt(_ROWS_IN_DOUBT / count))  # Few values say little of the tail that lies beyond them.
        power = min(max(power, _LEAST_POWER + doubt / 2), _MOST_POWER) ** (1 + doubt / 1.5)
        reach = outer * min(max((_FAR_DEVIATIONS / bell_outer) ** power, _LEAST_FACTOR), _MOST_FACTOR)
    if extreme * 1.2 > reach:  # No training value may be far, and only the order of its size may show.
        return 10.0 ** math.ceil(math.log10(2 * extreme))
    return reach


def _rounded_up(limit: float, reach: float, least_step: float) -> float:
    step = max(least_step, 10.0 ** (math.floor(math.log10(reach)) - 1))
    return float(f"{math.ceil(limit / step) * step:.8g}")


def date_limits(ascending: np.ndarray, least: float, most: float) -> tuple[str, str]:
    """Return two New Year's days, as far outside of the dates as those span, and a year at least."""
    aside = min(MANY - 1, (len(ascending) - 1) // 2)
    first, last = ascending[aside], ascending[-1 - aside]
    span = max(last - first, 365 * DAY)
    years = np.array([first - span, last + span, least, most]).astype("datetime64[s]").astype("datetime64[Y]")
    early, late, earliest, latest = years.astype(np.int64) + 1970
    # A training date beyond them shows only by its half century.
    early, late = (
        early if early <= earliest else earliest // 50 * 50,
        late if late >= latest else latest // 50 * 50 + 49,
    )
    return f"{max(early, 0):04}-01-01", f"{min(late + 1, 9999):04}-01-01"


def chance_of_unseen(counts: np.ndarray, rows: int) -> float:
    """Return the share of new rows with a value that training lacks. The values that it had once show it."""
    lone = int(np.count_nonzero(counts == 1))
    return _at_most(lone, rows) if lone else 0.0


def chance_of_unnamed(counts: np.ndarray, named: np.ndarray, rows: int) -> float:
    """Return the same for an export, to which a value that it may not name looks unseen. It is rounded up."""
    if not (withheld := int(counts[~named].sum())):
        return 0.0
    return max(math.ceil(100 * _at_most(withheld, rows)) / 100, _LEAST_CHANCE_OF_A_WITHHELD_VALUE)


def _at_most(count: int, rows: int) -> float:
    return min(1.0, (count + 2.5 * math.sqrt(count) + 1) / rows)


def familiar_words(texts: Sequence[Sequence[str]], blanks: bool, allowed: Callable[[str], bool]) -> Familiar:
    """Return the words that several of the texts share, and from what length a text without them is unusual."""
    counts = Counter(word for text in texts for word in set(text))
    shared = sorted((word for word in counts if counts[word] > 1 and allowed(word)), key=lambda w: (-counts[w], w))
    # A text's own use of a word must not count, since a new text's will not.
    known = {word for word in shared[:_MOST_WORDS] if counts[word] > 2}
    lengths = np.array([len(text) for text in texts], np.int64)
    shares = np.array([sum(word in known for word in text) for text in texts]) / np.maximum(lengths, 1)
    for length in _TEXT_LENGTHS:
        judged = shares[lengths >= length]
        odd = int(np.count_nonzero(judged < HARDLY_KNOWN))
        if len(judged) >= _FEWEST_TEXTS and odd <= _ODD_TEXTS_TOLERATED * len(judged):
            chance = 0.0 if judged.min() >= _WELL_KNOWN else math.ceil(1000 * _at_most(odd, len(texts))) / 1000
            return Familiar(blanks, words=sorted(shared[:_MOST_WORDS]), fewest_words=length, chance=chance)
    return Familiar(blanks)
