"""Finds the label's scale, and reads its cells: grades, or two words for a match and none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.runtime.parsing.adapting import FormatHints, adapt_rules
from modelbuilder.runtime.parsing.cells import ColumnRule, means_missing, parse_cells
from modelbuilder.runtime.parsing.numerals import number_text
from modelbuilder.runtime.parsing.truths import TRUTHS
from modelbuilder.tasks.similarity import diagnostics as wordings
from modelbuilder.tasks.similarity.predictor.scale import Scale
from modelbuilder.tasks.texts.rows import Labels

# The columns of a pair's label. A pair that was made up has the row of its second text; any other has -1 there.
LIKENESS, SECOND_ROW = 0, 1
ANY_MATCH = Scale(no_match="no match", match="match")
_USUAL_SHARE = 0.95  # Of the labels, which must fit the scale. The rest are taken for slips.
_DENIAL = re.compile(r"no\b|no[nt]|nomatch|un|dis|mis|diff|neg|kein|nicht")
_OPPOSITES = {"1": "0", "true": "false", "yes": "no", "y": "n", "t": "f", "ja": "nein", "oui": "non"}
_CLEAR_CORRELATION = 0.3


def find_scale(rule: ColumnRule, cells: Sequence[str], overlaps: np.ndarray) -> Scale:
    """Return the scale of a label that is not empty. `overlaps` has a figure for some of its rows, and else NaN."""
    keys = [*map(_key, cells)]
    counts, spelling = Counter(filter(None, keys)), dict(zip(keys[::-1], cells[::-1], strict=True))
    numbers, filled = _numbers(rule, cells), counts.total()
    grades, commonest = numbers[np.isfinite(numbers)], [key for key, _ in counts.most_common(2)]
    if len(grades) > filled / 2 and len(np.unique(usual := _without_slips(grades))) > 1:
        low, high = float(usual.min()), float(usual.max())
        is_two_valued = len(np.unique(usual)) == 2
        scale = Scale(no_match=number_text(low), match=number_text(high)) if is_two_valued else Scale(low, high)
    elif sum(counts[key] for key in commonest) < _USUAL_SHARE * filled:
        raise wordings.LABEL_UNSUITED.error(
            column=rule.name, examples=[spelling[key] for key, _ in counts.most_common()]
        )
    elif len(commonest) == 1:
        return _of_matches_only(rule.name, spelling[commonest[0]].strip())
    else:
        denied, affirmed = sorted(commonest, key=lambda key: (not _denies(key), key))
        scale = Scale(no_match=spelling[denied].strip(), match=spelling[affirmed].strip())
        if _denies(denied) == _denies(affirmed):  # The words do not tell, so any sign of overlap does.
            return _turned(scale) if correlation_of(_likeness(scale, rule, cells), overlaps)[0] < 0 else scale
    correlation, by_chance = correlation_of(_likeness(scale, rule, cells), overlaps)
    return _turned(scale) if correlation < -max(_CLEAR_CORRELATION, by_chance) else scale


def read_labels(scale: Scale, rule: ColumnRule, cells: Sequence[str], row_numbers: np.ndarray) -> Labels:
    likeness = _likeness(scale, rule, cells)
    blank, usable = np.array([not _key(cell) for cell in cells], bool), np.abs(likeness - 0.5) <= 1.5
    findings: list[Diagnostic] = []
    if blank.any():
        findings.append(checks.LABEL_MISSING(count=int(blank.sum()), column=rule.name, rows=row_numbers[blank]))
    if (odd := np.flatnonzero(~usable & ~blank)).size:
        examples = list(dict.fromkeys(cells[row] for row in odd[:100]))
        wording: dict[str, Any] = {
            "count": len(odd),
            "column": rule.name,
            "examples": examples,
            "scale": scale_in_words(scale),
        }
        findings.append(wordings.LABELS_OFF_SCALE(rows=row_numbers[odd], **wording))
    return Labels(as_labels(np.where(usable, likeness, 0)), usable, findings)


def as_labels(likeness: np.ndarray) -> np.ndarray:
    return np.column_stack([likeness, np.full(len(likeness), -1.0)])


def scale_in_words(scale: Scale) -> str:
    if scale.match:
        return f'"{scale.match}" for a match, and "{scale.no_match}" for none'
    return f"from {scale.unlike:g} for the least alike to {scale.alike:g} for the most alike"


def is_turned(scale: Scale) -> bool:
    """Return whether the label says how much the texts differ, as a distance does."""
    return scale.alike < scale.unlike or (_denies(_key(scale.match)) and not _denies(_key(scale.no_match)))


def _likeness(scale: Scale, rule: ColumnRule, cells: Sequence[str]) -> np.ndarray:
    """Return NaN for a cell that is not on the scale."""
    if not scale.match:
        return scale.likeness(_numbers(rule, cells))
    known = {_key(scale.no_match): 0.0, _key(scale.match): 1.0}
    return np.array([known.get(_key(cell), np.nan) for cell in cells])


@lru_cache(4096)
def _key(cell: str) -> str:
    """Return the same for all spellings of one answer, such as "Yes", "y" and "1.0". A blank gives ""."""
    key = re.sub(r"(?<=\d)[.,]0+$", "", re.sub(r"(?<=\w)[\s_-]+", " ", cell.casefold().strip()))
    return str(TRUTHS[key]).lower() if key in TRUTHS else "" if means_missing(cell) else key


def _denies(key: str) -> bool:
    return key == "false" or bool(_DENIAL.match(key))


def _numbers(rule: ColumnRule, cells: Sequence[str]) -> np.ndarray:
    different = list(dict.fromkeys(cells))
    (adapted,) = adapt_rules([rule], {rule.name: different}, FormatHints())
    numbers = dict(zip(different, parse_cells(adapted.rule, different), strict=True))
    return np.array([numbers[cell] for cell in cells], float)


def _without_slips(grades: np.ndarray) -> np.ndarray:
    """Leave out the few grades that lie further beyond the usual ones than those lie apart, such as 45 for 4.5.

    Where nearly all are one of two numbers, any other is a slip, such as -1 for a pair that nobody judged.
    """
    values, counts = np.unique(grades, return_counts=True)
    two = np.argsort(counts)[-2:]
    if len(grades) - counts[two].sum() <= (1 - _USUAL_SHARE) * counts[two].min() and len(values) > 2:
        return grades[np.isin(grades, values[two])]
    low, high = np.quantile(grades, 0.01, method="higher"), np.quantile(grades, 0.99, method="lower")
    return grades[(grades >= 2 * low - high) & (grades <= 2 * high - low)] if high > low else grades


def _of_matches_only(column: str, word: str) -> Scale:
    if _denies(_key(word)):
        raise checks.LABEL_CONSTANT.error(column=column, value=word)
    opposite = _OPPOSITES.get(word.casefold().removesuffix(".0"), f"not {word}")
    opposite = opposite.upper() if word.isupper() else opposite.capitalize() if word.istitle() else opposite
    return Scale(no_match=opposite, match=word)


def _turned(scale: Scale) -> Scale:
    if scale.match:
        return replace(scale, no_match=scale.match, match=scale.no_match)
    return Scale(scale.alike, scale.unlike)


def correlation_of(values: np.ndarray, overlaps: np.ndarray) -> tuple[float, float]:
    """Return their correlation, and the size that chance hardly ever gives it."""
    known = np.isfinite(values) & np.isfinite(overlaps)
    if known.sum() < 3 or not (np.ptp(values[known]) and np.ptp(overlaps[known])):
        return 0.0, 1.0
    return float(np.corrcoef(values[known], overlaps[known])[0, 1]), 3 / float(np.sqrt(known.sum()))
