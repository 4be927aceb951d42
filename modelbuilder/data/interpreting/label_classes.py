"""Reads a column of any kind as the classes of a label."""

from dataclasses import replace
from itertools import compress

from modelbuilder.data import limits
from modelbuilder.data.interpreting.column import Column
from modelbuilder.runtime.parsing.cells import means_missing


def as_classes(label: Column) -> Column:
    if label.kind != "category":
        limits.CLASSES.check(label.distinct)
    if not label.is_ordered:
        return label.as_kind("category")
    texts = label.raw.texts.to_pylist()
    codes = compress(texts, label.mends.get("sentinel", ()))
    words = {text.strip() for text in (*filter(means_missing, texts), *codes)} - {""}
    return Column.of_categories(label.raw, replace(label.rule, missing_words=tuple(sorted(words))))
