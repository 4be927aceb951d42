"""Recognises a table whose rows have several labels."""

import re

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.label_marks import example_of_several
from modelbuilder.data.selecting.suggest import is_mainly_text
from modelbuilder.presentation.wording import shorten
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.label_step import YES
from modelbuilder.scenarios.description import Hint
from modelbuilder.tasks.multilabel.reading.columns import ticks_of

_GOAL = "learn each label by itself"
_LABELS = re.compile(r"(?i)(?:^|[\W_])(?:labels?|tags?|topics?|categories|classes|themes?|targets?|choices)(?:$|[\W_])")
_COLUMNS_TRIED, _FEWEST_COLUMNS = 20, 3


def hint(dataset: Dataset, settings: Settings) -> Hint | None:
    """It is sure only if the column is named like labels, or goes with texts. A survey's ticks are often inputs."""
    chosen = [each for each in map(dataset.find, settings.columns_for("label")) if each]
    usable = [each for each in dataset.columns if not each.constant]
    listing = [each for each in chosen or usable[::-1] if not each.is_ordered]
    for column in sorted(listing, key=lambda each: not _LABELS.search(each.name))[:_COLUMNS_TRIED]:
        if example := example_of_several(column.raw):
            is_sure = bool(chosen or _LABELS.search(column.name)) or _texts_remain(usable, [column])
            why = f'"{column.name}" has several labels in a cell, such as "{shorten(example, 40)}".'
            return Hint(why, _GOAL, is_sure, {"label": [column.name]})
    return _columns_hint(usable, chosen)


def _columns_hint(usable: list[Column], chosen: list[Column]) -> Hint | None:
    """Yes/no columns are taken for labels only beside texts, since any table may have them as inputs."""
    if len(chosen) < 2 and not any(each.kind == "text" for each in usable):
        return None
    ticks = {each: found for each in (chosen if len(chosen) > 1 else usable) if (found := ticks_of(each)) is not None}
    if len(chosen) < 2 and (len(ticks) < _FEWEST_COLUMNS or not _texts_remain(usable, list(ticks))):
        return None
    if not ticks or not ticks.keys() >= set(chosen):
        return None
    in_row, names = np.sum([each == YES for each in ticks.values()], axis=0), [each.name for each in ticks]
    why = f"{len(names):,} columns say yes or no, each for one label."
    return Hint(why, _GOAL, bool(in_row.max() > 1) and len(names) >= len(usable) - len(names), {"label": names})


def _texts_remain(usable: list[Column], labels: list[Column]) -> bool:
    return is_mainly_text([each for each in usable if each not in labels and each.kind != "id"])
