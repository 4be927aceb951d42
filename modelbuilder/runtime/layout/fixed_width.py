"""Finds the columns of a report whose cells are lined up with spaces."""

import re
from collections import Counter
from itertools import pairwise

from ..splitting import Dialect

_RULER = re.compile(r" *[-=_]+(?: +[-=_]+)+ *")
_LINES_JUDGED = 300
_FEWEST_LINES = 3


def fixed_width_dialect(text: str) -> Dialect | None:
    """Return the dialect that cuts each line where the table's lines all have a space, if they have such places."""
    lines = [line.rstrip() for line in text.splitlines()[:_LINES_JUDGED]]
    ruler = next((line for line in lines if _RULER.fullmatch(line) and len(line) > 6), None)
    body = _table_lines(lines)
    if ruler:
        spans = [each.span() for each in re.finditer(r"\S+", ruler)]
    elif len(body) >= _FEWEST_LINES and not any("\t" in line for line in body):
        spans = _spans(body)
    else:
        return None
    cuts = tuple(_cut(left, right, body) for left, right in pairwise(spans))
    return Dialect(" ", "", cuts=cuts) if cuts else None


def _table_lines(lines: list[str]) -> list[str]:
    """Return the lines that are lined up with most others, which titles and footnotes are not."""
    lines = [line for line in lines if re.search(r"\S  +\S|^ +\S+ \S", line) and re.search(r"\w", line)]
    lines = [line for line in lines if not line.startswith("# ")]
    edges = [{(side, word.span()[side]) for word in re.finditer(r"\S+", line) for side in (0, 1)} for line in lines]
    counts = Counter(edge for each in edges for edge in each)
    usual = {edge for edge, count in counts.items() if count > 0.6 * len(lines) and edge[1]}
    spaces = Counter(at for line in lines for at, mark in enumerate(line) if mark == " ")
    borders = {at - 1 + side for side, at in usual if spaces[at - 1 + side] > 0.6 * len(lines)}
    return [
        line for line in lines if borders and sum(line[at : at + 1].strip() != "" for at in borders) * 2 < len(borders)
    ]


def _spans(lines: list[str]) -> list[tuple[int, int]]:
    """Return where each column starts and ends."""
    used = {at for line in lines for at, mark in enumerate(line) if mark != " "}
    picture = "".join("x" if at in used else " " for at in range(max(used) + 1))
    spans: list[tuple[int, int]] = []
    for start, end in (each.span() for each in re.finditer("x+", picture)):
        if spans and _goes_on(spans[-1], (start, end), lines):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _goes_on(left: tuple[int, int], right: tuple[int, int], lines: list[str]) -> bool:
    """Return whether a single space only happens to stand at the same place in every cell, as in "New York"."""
    if right[0] - left[1] > 1:
        return False
    tight = [line[left[1] - 1 : right[0] + 1].count(" ") == 1 and len(line) > right[0] for line in lines]
    loose = [line for line, is_tight in zip(lines, tight, strict=True) if not is_tight]
    if all(any(line[slice(*side)].strip() for line in loose) for side in (left, right)):
        return False
    # Two columns would each have a name and cells.
    first, *rest = [(line[slice(*left)].strip(), line[slice(*right)].strip()) for line in lines]
    return not all(first) or not all(map(any, zip(*rest, strict=True)))


def _cut(left: tuple[int, int], right: tuple[int, int], lines: list[str]) -> int:
    """Return a place between two columns that leaves room for the longer cells which later lines may have."""
    if all(line[right[0]] != " " for line in lines if line[slice(*right)].strip()):
        return right[0]
    ends = all(line[left[1] - 1 : left[1]].strip() for line in lines if line[slice(*left)].strip())
    return left[1] if ends else (left[1] + right[0]) // 2
