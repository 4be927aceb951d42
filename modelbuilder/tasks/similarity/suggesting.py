"""Recognises a table of pairs, and finds its two texts and its label."""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.words import words
from modelbuilder.scenarios.description import Hint
from modelbuilder.tasks.similarity.labels import correlation_of

_SAMPLE_ROWS, _CHARACTERS_READ, _MOST_COLUMNS, _MOST_TEXTS = 300, 300, 30, 5
_SIDE = re.compile(r"\d|(?<![a-z])(?:a|b|x|y|left|right|first|second|source|target|old|new)(?![a-z])|[\W_]")
_LABEL_NAME = re.compile(r"simil|match|dup|same|paraphr|relat|relev|alike|equiv|score|label|grade|rating")
_CLEAR_CORRELATION, _CLEAR_LEAD, _FEWEST_TO_TELL = 0.35, 0.2, 10


class PairColumns(NamedTuple):
    texts: list[str]  # Two, if the table has them.
    label: str | None
    other_labels: list[str]  # Columns that could be the label, if none plainly is.
    is_plain: bool  # The cells themselves show that the table is about pairs.


def hint(dataset: Dataset, settings: Settings) -> Hint | None:
    if len(dataset.columns) > _MOST_COLUMNS:
        return None
    found = pair_columns(dataset, settings.patched({"roles": {"text": None}}))  # Another scenario may have named it.
    twins = len(found.texts) == 2 and _are_twins(*found.texts)
    if not (found.is_plain or (twins and found.label and _LABEL_NAME.search(found.label.casefold()))):
        return None
    why = 'Each row has two texts to compare, "{}" and "{}".'.format(*found.texts)
    others = [each for each in dataset.columns if each.name not in (*found.texts, found.label) and not _is_id(each)]
    roles = {"text": found.texts} | ({"label": found.label} if found.label else {})
    return Hint(why, "learn how alike two texts are", len(others) <= 3 * (found.is_plain and twins), roles)


def pair_columns(dataset: Dataset, settings: Settings) -> PairColumns:
    """Return the columns that the settings name, and the likeliest for the other parts."""
    ignored = {name for name, choice in settings.columns.items() if choice.role == "ignore"}
    columns = [each for each in dataset.columns if each.name not in ignored]
    named = [dataset.column(name) for name in settings.columns_for("text")]
    label = dataset.column(name) if (name := settings.column_for("label")) else None
    rows = np.arange(0, dataset.rows, 1 + dataset.rows // _SAMPLE_ROWS)
    worded = [each for each in columns if each is not label and each not in named and _may_be_text(each)]
    worded = sorted(worded, key=lambda each: -sum(map(len, each.cells(rows))))[:_MOST_TEXTS]
    choices = [[*named, *added] for added in combinations(worded, max(0, 2 - len(named)))]
    if not choices:
        return PairColumns([each.name for each in (*named, *worded)], label.name if label else None, [], False)
    measured = [(pair, overlaps(*(each.cells(rows) for each in pair[:2]))) for pair in choices]
    pair, overlap = max(measured, key=lambda each: each[1].mean() + _are_twins(each[0][0].name, each[0][1].name))
    pair = named if len(named) > 1 else sorted(pair, key=dataset.columns.index)
    labels = [label] if label else [each for each in columns if each not in pair and _may_be_label(each)]
    signs = {each.name: _follows(each, rows, overlap) for each in labels[:_MOST_COLUMNS]}
    worth = {name: sign + bool(_LABEL_NAME.search(name.casefold())) / 2 for name, sign in signs.items()}
    best = label.name if label else max((name for name in worth if worth[name]), key=worth.__getitem__, default=None)
    if signs:
        is_plain = bool(best and signs[best])
    else:
        is_plain = _leads(*(each.cells(rows) for each in pair[:2])).mean() > _CLEAR_LEAD
    return PairColumns([each.name for each in pair], best, [] if best else list(signs), is_plain)


def overlaps(firsts: list[str], seconds: list[str]) -> np.ndarray:
    """Return the share of its words' beginnings that each pair has in common."""
    sets = [[{word[:4] for word in words(text[:_CHARACTERS_READ])} for text in side] for side in (firsts, seconds)]
    return np.array([2 * len(a & b) / max(1, len(a) + len(b)) for a, b in zip(*sets, strict=True)])


def look_unrelated(firsts: list[str], seconds: list[str]) -> bool:
    """Return whether the texts of a row share no more than chance explains. A few rows cannot show that."""
    leads = _leads(firsts, seconds)
    return len(leads) >= _FEWEST_TO_TELL and leads.mean() <= min(_CLEAR_LEAD, 3 * leads.std() / np.sqrt(len(leads)))


def _leads(firsts: list[str], seconds: list[str]) -> np.ndarray:
    """Return how much more each first text shares with its own second text than with that of the next row."""
    return overlaps(firsts, seconds) - overlaps(firsts, seconds[1:] + seconds[:1])


def _are_twins(name: str, other: str) -> bool:
    """Return whether the names differ only by a mark of their side, as "text_a" and "text_b" do."""
    apart = [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", each).casefold() for each in (name, other)]
    return _SIDE.sub("", apart[0]) == _SIDE.sub("", apart[1])


def _is_id(column: Column) -> bool:
    return column.kind == "id" or bool(re.search(r"(?:\b|_|q)id\d*$|^id|index$|^idx", column.name.casefold()))


def _may_be_text(column: Column) -> bool:
    return column.value_kind not in ("number", "date") and column.distinct >= min(10, max(3, len(column.raw.codes) / 2))


def _may_be_label(column: Column) -> bool:
    if column.missing == len(column.raw.codes) or _is_id(column):
        return False
    if column.constant:
        return bool(_LABEL_NAME.search(column.name.casefold()))
    return column.kind == "number" or (column.kind == "category" and column.distinct <= 6)


def _follows(column: Column, rows: np.ndarray, overlap: np.ndarray) -> float:
    """Return how strongly the column goes with the overlap, or 0 if that is not clear."""
    values = column.numbers(rows) if column.is_ordered else column.codes(rows) == np.argmax([*column.level_counts(), 0])
    correlation, by_chance = correlation_of(values.astype(float), overlap)
    return abs(correlation) if abs(correlation) > max(_CLEAR_CORRELATION, by_chance) else 0.0
