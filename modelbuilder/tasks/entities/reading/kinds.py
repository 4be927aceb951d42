"""Names the kinds of entity, and numbers them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.tasks.entities.diagnostics import KINDS_ALIKE, KINDS_MERGED
from modelbuilder.tasks.entities.reading.standing import Marks
from modelbuilder.tasks.entities.spans import ragged_spans
from modelbuilder.trainers.ragged import Ragged

MOST_KINDS = 200
_SEPARATORS = re.compile(r"[\s_-]+")
_SHORTENED = ("person", "location", "organisation", "miscellaneous", "address", "product", "quantity")


def key_of(kind: str) -> str:
    """Spellings that differ only in case, spaces, dashes, underscores or a closing full stop are one kind."""
    return _SEPARATORS.sub(" ", unicodedata.normalize("NFKC", kind).casefold()).strip(" .") or kind


def find_kinds(marks: Marks) -> tuple[list[str], list[Diagnostic]]:
    """Return the commonest spelling of each kind, in alphabetical order, and what to say of the spellings."""
    spellings: dict[str, list[str]] = {}
    for kind, _ in Counter(mark.kind for row in marks for mark in row or ()).most_common():
        spellings.setdefault(key_of(kind), []).append(kind)
    findings = [KINDS_MERGED(spellings=each, chosen=each[0]) for each in spellings.values() if len(each) > 1][:5]
    kinds = [spellings[key][0] for key in sorted(spellings)]
    return kinds, findings + [KINDS_ALIKE(kinds=pair) for pair in _alike(kinds[:MOST_KINDS])][:5]


def numbered(marks: Marks, kinds: Sequence[str]) -> Ragged:
    """A kind that is not among `kinds` gets the number after the last."""
    numbers = {key_of(kind): number for number, kind in enumerate(kinds)}
    given = {kind: numbers.get(key_of(kind), len(kinds)) for kind in {mark.kind for row in marks for mark in row or ()}}
    return ragged_spans([(mark.start, mark.end, given[mark.kind]) for mark in row or ()] for row in marks)


def _alike(kinds: Sequence[str]) -> Iterator[list[str]]:
    """Yield the pairs of which one is the other's plural, usual shortening or other spelling."""
    keys = {kind: key_of(kind).replace(" ", "").replace("z", "s").removesuffix("s") for kind in kinds}
    for first, second in combinations(kinds, 2):
        short, long = sorted((keys[first], keys[second]), key=len)
        if short == long or (len(short) > 2 and long.startswith(short) and {long, f"{long}s"} & {*_SHORTENED}):
            yield [first, second]
