"""Works out how the training data held and showed its label."""

import datetime
import decimal
import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.reading.sources.cell_formats import Formatted
from modelbuilder.data.reading.sources.grid import FIRST_STORED_ROWS
from modelbuilder.data.reading.stored import python_values
from modelbuilder.data.writers.excel_cells import DURATION_FORMAT
from modelbuilder.project.label_style import ClassValue, LabelStyle
from modelbuilder.runtime.parsing.cells import ColumnRule, cell_text
from modelbuilder.runtime.parsing.numerals import read_number

# What a frame knew of a column and Parquet does not keep: "categories", "ordered" and "nullable" of a LabelStyle.
FRAME_NOTES = b"modelbuilder:column"

_MOST_DECIMALS, _SIGNIFICANT_DIGITS = 6, 3
_TEXT_FORMATS = ("@", 49)
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,19}")
_FRACTION = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e[+-][0-9]{1,2})?")


def label_style(dataset: Dataset, label: Column, classes: Sequence[str] | None) -> LabelStyle:
    first, stored = slice(min(FIRST_STORED_ROWS, dataset.own_rows)), dataset.contents.stored
    taken = stored.take({label.name: label.cells(first)}, dataset.row_numbers[first]).get(label.name)
    field = stored.field(label.name) if taken else None
    stored.rewind()
    cells = python_values(taken.values) if taken else []
    formats = Counter(each.number_format for each in cells if isinstance(each, Formatted))
    number_format = max(formats, key=formats.__getitem__, default="")
    values = [value for each in cells if (value := getattr(each, "value", each)) not in (None, "")]
    if classes is None:
        if values and all(isinstance(each, datetime.timedelta) for each in values):
            return LabelStyle(number_format=number_format or DURATION_FORMAT, is_duration=True)
        shows_numbers = number_format and number_format not in _TEXT_FORMATS and any(map(_is_number, values))
        return LabelStyle(number_format=number_format if shows_numbers else _format_like(label))
    notes = json.loads((field.metadata or {}).get(FRAME_NOTES, "{}")) if field else {}
    if taken and isinstance(array := taken.values, pa.DictionaryArray):
        notes = {"categories": array.dictionary.to_pylist(), "ordered": array.type.ordered}
    kind, meant = _class_values(classes, values, field and getattr(field.type, "value_type", field.type), label.rule)
    categories = notes.pop("categories", None)
    if categories is not None and all(isinstance(each, str) == (kind == "string") for each in categories):
        meant, notes["categories"] = _among_categories(meant, categories, label.rule)
    changed = {name: value for name, value in meant.items() if value != name}
    return LabelStyle(type=kind, values=changed, number_format=number_format, **notes)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | decimal.Decimal) and not isinstance(value, bool)


def _class_values(
    classes: Sequence[str], samples: list[Any], stored: pa.DataType | None, rule: ColumnRule
) -> tuple[str, dict[str, ClassValue]]:
    """Return the classes' type, and what each stands for. Classes that were stored as text stay text."""
    as_text: dict[str, ClassValue] = {name: name for name in classes}
    is_numeric = stored is not None and (pa.types.is_integer(stored) or pa.types.is_floating(stored))
    if stored is not None and not (is_numeric or pa.types.is_boolean(stored) or pa.types.is_decimal(stored)):
        return "string", as_text
    if samples and all(isinstance(each, str) for each in samples):
        return "string", as_text
    meant = {name: _meaning(name, "." if samples or stored else rule.decimal) for name in classes}
    kinds = set(map(type, meant.values()))
    if len(set(meant.values())) < len(classes):  # As 1.1 and 1.10 would be.
        return "string", as_text
    if kinds == {bool}:
        return "bool", meant
    if kinds == {int} and not (is_numeric and pa.types.is_floating(stored)):
        fits = is_numeric or all(-(2**63) <= int(each) < 2**63 for each in meant.values())
        return (str(stored) if is_numeric else "int64", meant) if fits else ("string", as_text)
    if kinds <= {int, float}:
        return str(stored) if is_numeric else "double", {name: float(each) for name, each in meant.items()}
    # A sheet can hold numbers and words in one column. Any other table then has text.
    return "string", meant if samples else as_text


def _meaning(name: str, mark: str) -> ClassValue:
    if name.lower() in ("true", "false"):
        return name.lower() == "true"
    if _WHOLE.fullmatch(name):
        return int(name)
    return float(text) if _FRACTION.fullmatch(text := name.replace(mark, ".")) else name


def _among_categories(
    meant: dict[str, ClassValue], categories: list[ClassValue], rule: ColumnRule
) -> tuple[dict[str, ClassValue], list[ClassValue]]:
    """Return each class as the category that it was, whose spelling reading may have tidied, and the categories."""
    known, by_class = set(categories), {rule.category(cell_text(each)): each for each in reversed(categories)}
    meant = {name: value if value in known else by_class.get(name, value) for name, value in meant.items()}
    return meant, list(dict.fromkeys([*categories, *meant.values()]))


def _format_like(label: Column) -> str:
    """Return a format that shows numbers as the label's cells were written, such as $1,200.50 or 12%."""
    rule, rows = label.rule, np.flatnonzero(~label.is_missing())
    rows = rows[:: 1 + len(rows) // FIRST_STORED_ROWS]
    texts = label.cells(rows)
    parsed = [read_number(text) for text in texts]
    fractions = (re.search(rf"{re.escape(rule.decimal)}(\d+)\D*$", text) for text in texts)
    decimals = max((len(each[1]) for each in fractions if each), default=0)
    grouped = any(re.search(rf"\d(?!{re.escape(rule.decimal)})[.,'’\s]\d{{3}}", text) for text in texts)
    before, after = "", "%" if 2 * sum(each.is_percent for each in parsed) > len(parsed) else ""
    currency, count = Counter(each.currency for each in parsed).most_common(1)[0]
    if sign := (currency or rule.unit).replace('"', ""):
        leading = [found for text in texts if (found := re.match(rf"\D*{re.escape(sign)}(\s?)", text))]
        if 2 * len(leading) > count:
            before = f'"{sign}{leading[0][1]}"'
        else:
            after += f'" {sign}"'
    if not decimals and not before and not after:  # A rating of 3 is predicted as 3.40, and not as 3 again.
        usual = max(1.0, float(np.median(np.abs(label.numbers(rows)))))
        decimals = max(0, _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(usual)))
    if decimals > _MOST_DECIMALS or any(re.search(r"\d[eE][+-]?\d", text) for text in texts):
        return ""
    return before + ("#,##0" if grouped else "0") + ("." + "0" * decimals if decimals else "") + after
