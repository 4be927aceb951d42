"""Decides which column has no name when the header is one short: the first, as R writes it, or the last."""

import re
from collections.abc import Mapping

from ..parsing.cells import is_value
from ..parsing.folding import folded
from .kinds import is_date

_KEY = re.compile(
    r"(?i)(?:^|[\W_])(?:id|no|nr|num|number|index|key|code|name|row|rank|obs|case|sample|trial|run|step|item|t|n|#|"
    r"time|day|week|month|year|period|subject|patient|participant)\W*$|^id[\W_]|(?-i:[a-z]I[dD]$)"
)
_DATE = re.compile(r"(?i)date|datum|fecha|timestamp|_at$")
_WORDS = re.compile(r"(?i)(?:^|[\W_])(?:name|city|town|country|region|state|type|class|species|sex|gender|group)$")
_NUMBER = re.compile(r"(?i)price|amount|cost|age$|length|width|height|weight|size|area|count$|score|rate$|total")
_ROWS_JUDGED = 50
_SPARSEST_SAMPLE = 20  # A sample of a table keeps its rows' numbers, which are at most so many times its length.


def quotes_row_names(text: str) -> bool:
    """Return whether the first row starts as only R writes it: with a quoted name, beside numbers without quotes."""
    name = r'(?:"\d+"|"[^"\r\n]+"(?=[\t ]))'  # Between commas, other programs quote words too.
    return bool(re.match(rf'"[^\r\n]*"\r?\n{name}([,;\t ])(?:[^\r\n]*\1)?-?\d[\d.,]*(?:\1|\r?\n|\Z)', text))


def has_row_names(names: list[str], body: list[list[str]], known_kinds: Mapping[str, str], padded: bool) -> bool:
    """Return whether each row starts with a name that has no header. The rows have one cell more than `names`.

    `known_kinds` are those of a model's columns. A header that is `padded` with a blank cell takes more proof.
    """
    firsts, some = [row[0].strip() for row in body], body[:_ROWS_JUDGED]
    if len(set(firsts)) < len(body) or not all(len(row) > len(names) and row[len(names)] for row in body[:3]):
        return False
    numbered = all(cell.isascii() and cell.isdigit() and len(cell) < 10 for cell in firsts)
    if not numbered and any(map(is_value, firsts)):
        return False
    columns = [[row[at] for row in some if at < len(row) and row[at].strip()] for at in range(len(names) + 1)]
    kinds, known = list(map(_kind, columns)), {folded(name): kind for name, kind in known_kinds.items()}
    meant = [known.get(folded(name)) or kind_by_name(name) for name in names]
    gain = sum((kind == kinds[at + 1]) - (kind == kinds[at]) for at, kind in enumerate(meant) if kind)
    if len(body) == 1:  # One cell too many in one row is more often a slip.
        return numbered and gain > 1
    if gain > 0 or gain < 0 or _KEY.search(names[0]):
        return gain > 0 and not (_KEY.search(names[0]) and gain == 1 and numbered)
    counted = firsts[:3] == ["1", "2", "3"][: len(firsts)]
    is_class = kinds[-1] == "words" or len(set(columns[-1])) * 5 <= len(columns[-1])
    if padded:
        return counted and not is_class and len(columns[-1]) == len(some)
    if not numbered:
        return not (kinds[-1] == "words" and len(set(columns[-1])) * 5 <= len(columns[-1]) and kinds[1] != "words")
    return counted or (
        len(body) > 4 and max(map(int, firsts)) <= _SPARSEST_SAMPLE * len(body) * (1 if is_class else 50)
    )


def _kind(cells: list[str]) -> str:
    if sum(map(is_value, cells)) * 2 <= len(cells):
        return "words"
    return "date" if any(map(is_date, cells)) else "number"


def kind_by_name(name: str) -> str | None:
    signs = (("date", _DATE), ("words", _WORDS), ("number", _NUMBER))
    return next((kind for kind, sign in signs if sign.search(name.strip())), None)
