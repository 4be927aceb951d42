"""Tells whole numbers that only number the rows from a measure whose values happen to differ."""

import re

import numpy as np

from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.shapes import TextsByShape
from modelbuilder.runtime.parsing.numerals import is_plain, unguarded

ROWS_FOR_AN_ID = 20
ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|index|idx|pk|nr|no|row|serial|ref|rowid|rownames?)\.?$|^id[\W_]|^#$|"
    r"^column 1$|^unnamed: 0$|[\W_]number$|nummer$)|[a-z]I[Dd]$"
)
_NUMBERED_THING = re.compile(
    r"(?:^|(?<! per)(?<! by)(?<! in)(?<! of) )"
    r"(?:order|invoice|ticket|receipt|booking|transaction|customer|client|account|member|employee|student|"
    r"patient|subject|participant|respondent|record|case|sample|item|user|code|sku|num|number|seq|sequence)$"
)
_MEASURE = re.compile(
    r"(?:^| )(?:area|size|length|width|height|depth|weight|mass|volume|distance|mileage|speed|altitude|elevation|"
    r"temp|temperature|pressure|dose|power|horsepower|age|duration|price|cost|amount|rent|income|salary|revenue|sales|"
    r"spend|budget|population|score|points|quantity|qty|total|calories|fläche|flaeche|surface|superficie|größe|preis|"
    r"prix|precio|gewicht|poids|peso|m2|m²|sqm|sqft|km|cm|mm|kg|kw|kwh|hp|usd|eur|seconds|minutes|hours|days)(?: |$)"
)
_TOO_MANY_FOR_CHANCE = 500


def are_row_ids(name: str, shapes: TextsByShape, cells: Cells) -> bool:
    """Return whether these are whole numbers that hardly repeat, and have an id's name, length or sequence."""
    rows, different = shapes.present, int((~shapes.missing).sum())
    if different < 0.9 * rows or rows < 0.9 * len(cells.codes):
        return False
    written = [unguarded(shape).strip() for shape in shapes.shapes]
    if not all(shape.isdigit() or not is_plain(shape) for shape in written):
        return False
    numbers = shapes.numbers(".")[~shapes.missing]  # In the order in which the file first has them.
    if not np.all(np.isfinite(numbers) & (numbers == np.round(numbers))):
        return False
    nameless = name.lower() == "column 1"
    words = " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    measure = _MEASURE.search(words) is not None
    # A heat index is a measure, so any index with a further name must show by its values that it counts.
    if ID_NAME.search(name) and not nameless and not words.endswith(" index"):
        return rows >= 5
    named_thing = _NUMBERED_THING.search(words) is not None
    if (measure and not named_thing) or any(each.currency for each in shapes.parsed_numbers):
        return False
    if rows < (5 if nameless else ROWS_FOR_AN_ID):
        return False
    low, high = numbers.min(), numbers.max()
    digits = {len(shape) for shape in written if shape.isdigit()}
    unix_times = 1e9 <= low <= high < 2e9 or 1e12 <= low <= high < 2e12
    if len(digits) == 1 and min(digits) >= (5 if named_thing or nameless else 9) and not unix_times:
        return bool(np.mean(numbers % 100 == 0) < 0.5)  # Large amounts are round.
    steps = np.diff(numbers)
    in_order = bool(np.all(steps > 0) or np.all(steps < 0))
    if (named_thing or nameless) and (in_order or rows >= _TOO_MANY_FOR_CHANCE) and different == rows:
        return True
    span = high - low + 1
    if different < 0.98 * rows or span > min(3, max(rows / 20, 1)) * rows or (low >= 1800 and high <= 2100):
        return False
    # A measure can be as tightly packed in a small table, or sorted, but has no reason to start at 1, or far from it.
    from_one = 0 <= low <= 1 + 3 * span / rows
    if named_thing or low >= max(1000, 10 * span) or (in_order and (from_one or low >= span)):
        return True
    return bool(span <= (1.6 if in_order or from_one else 1.15) * rows or rows >= _TOO_MANY_FOR_CHANCE)
