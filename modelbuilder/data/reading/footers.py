"""Finds where a table's footnotes start, among its last rows."""

import re

from modelbuilder.runtime.layout.further_rows import is_rule
from modelbuilder.runtime.layout.kinds import ColumnKinds, Row, filled, is_wordy
from modelbuilder.runtime.parsing.cells import is_value, means_missing

_SURE_REMARK = re.compile(
    r"(?i)```|©|(?:(?:data )?sources?|(?:foot)?notes?|quelle|fuente|fonte|bron|anmerkung(?:en)?|legend) ?(?::|$)|"
    r"\(\d+ rows?\b|\+-{3}|[-=_]{5,}$|\d+ (?:rows?|records?)(?: selected| affected| in set|\W*$)"
)
# A text that lacks its label may start in these ways too.
_REMARK = re.compile(r"(?i)[*#(†‡¹²³]|\[\w{1,6}\] |(?:generated|exported|printed|prepared|last updated?|end of)\b|.*:$")
_NUMBERED_NOTE = re.compile(r"(?:1[.)]|\(1\)|\[1\]) \w")
SUMMARY = re.compile(
    r"(?i)(?:(?:opening|beginning|starting|closing|ending|final|new|available|account) balance|"
    r"balance(?: (?:on|at|as|carried|brought)\b.*)?|(?:anfangs|end|schluss|neuer |alter )?(?:saldo|kontostand)\b.*|"
    r"(?:nouveau )?solde\b.*|(?:number|count|no\.) of (?:rows|records|transactions|entries)|(?:row|record) count|"
    r"total (?:debits|credits))\W*"
)


def footer_start(rows: list[tuple[int, Row]], kinds: ColumnKinds, scoring: bool) -> int | None:
    """Return the number of the first footnote. `rows` are the table's last that are not blank, with their numbers."""
    first = len(rows)
    while first > 1 and _may_be_remark(rows[first - 1][1], kinds):
        first -= 1
    set_apart = False
    for place in range(first, len(rows)):
        number, row = rows[place]
        if number > rows[place - 1][0] + 1:
            set_apart, first = True, place
        if _is_remark(row, kinds, set_apart, scoring):
            return rows[first][0] if set_apart else number
    return None


def _words(row: Row) -> list[tuple[int, str]]:
    return [(place, cell) for place, cell in enumerate(row) if not is_value(cell) and not means_missing(cell)]


def _may_be_remark(row: Row, kinds: ColumnKinds) -> bool:
    """Return whether a row is too slight or too odd to be taken for an example on sight."""
    if is_rule(row):
        return True
    words = _words(row)
    if any(kinds.repeats(place) and kinds.has_seen(place, cell) for place, cell in words):
        return False
    if words and SUMMARY.fullmatch(words[0][1]) and filled(row) < max(kinds.typical, 3):
        return True
    if kinds.agreeing(row):
        return filled(row) <= max(kinds.typical / 2, 2) and (filled(row) < kinds.typical or _is_labelled(row))
    return filled(row) <= max(kinds.typical / 2, 1) or bool(kinds.typed_cells(row)) or _is_labelled(row)


def _is_labelled(row: Row) -> bool:
    return filled(row) == 2 and (row[0].endswith(":") or bool(_SURE_REMARK.match(row[0])))


def _is_remark(row: Row, kinds: ColumnKinds, set_apart: bool, scoring: bool) -> bool:
    if is_rule(row):  # In a row to be scored, three dashes may be a missing value.
        return not scoring or max(map(len, row)) > 4
    if not (words := _words(row)):
        return False
    place, text = words[0]
    prose, slight = kinds.is_prose(place), filled(row) <= 2
    if SUMMARY.fullmatch(text) and (not prose or set_apart or filled(row) <= kinds.typical / 2):
        return not kinds.has_seen(place, text)
    if slight and _SURE_REMARK.match(text) and (text[-1] == ":" or not text.isalpha() or not kinds.agreeing(row)):
        return True
    if kinds.agreeing(row) and not (row[0].endswith(":") or (set_apart and any(is_wordy(each) for _, each in words))):
        return False
    misplaced = any(at in kinds.typed for at, _ in words)
    sentence = any(is_wordy(cell) and not kinds.is_prose(at) for at, cell in words)
    lone = filled(row) == 1 < kinds.fewest and kinds.rows > 1
    if set_apart and not slight:  # It is some other table, with words for all of this one's numbers.
        return len(set(kinds.typed_cells(row))) > 1 and not kinds.agreeing(row)
    if set_apart and lone and _NUMBERED_NOTE.match(text):
        return True
    if set_apart:
        return misplaced or sentence or (not prose and (bool(_REMARK.match(text)) or (lone and not scoring)))
    marked = not prose and bool(_REMARK.match(text))
    if scoring:  # A row to be scored must get its prediction, unless there is no doubt.
        return slight and sentence and (marked or 0 in kinds.typed) and place == 0
    lone = filled(row) == 1 and (place == 0 or misplaced)
    return slight and (marked or (lone and sentence) or (place == 0 and 0 in kinds.typed and (lone or sentence)))
