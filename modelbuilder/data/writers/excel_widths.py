"""Estimates how wide a cell is when a spreadsheet shows it, in digits."""

import re
import unicodedata
from functools import lru_cache

from modelbuilder.data.reading.sources.cell_formats import NumberFormat
from modelbuilder.data.writers.excel_cells import SheetCell

WIDEST = 50
_GENERAL = 11  # Excel rounds a number without a format to fit so many places.
# Excel's own formats that show a date or a time. The rest show at most a currency, two decimals and brackets.
_OWN_FORMATS = {22: "yyyy-mm-dd hh:mm AM"} | dict.fromkeys((*range(14, 22), *range(27, 37), 45, 46, 47), "yyyy-mm-dd.")
_QUOTED = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[(?![hms]+\])[^\]]*\]|\*.|_(.)', re.IGNORECASE)


def cell_width(cell: SheetCell) -> int:
    value, number_format = cell
    if isinstance(value, str | bool):
        shown = str(value)[:WIDEST]
        return len(shown) + sum(unicodedata.east_asian_width(each) in "WF" for each in shown)
    if not number_format:
        return min(len(f"{value:.10g}"), _GENERAL + 1)
    fixed, has_digits = _format_width(number_format)
    return fixed + (len(f"{value:,.0f}") if has_digits else 0)


@lru_cache(maxsize=256)
def _format_width(number_format: NumberFormat) -> tuple[int, bool]:
    """Return the width of all but a number's whole part, and whether the format shows such a part."""
    code = _OWN_FORMATS.get(number_format, "($0.00)") if isinstance(number_format, int) else number_format
    code = _QUOTED.sub(lambda part: "·" * len("".join(part.groups(""))), code).lower()
    if re.search("[dmyhs]", code):
        # A single letter can stand for two digits, and four for a name as long as September.
        code = re.sub("dddd|mmmm", "·" * 9, re.sub(r"\b[dmhs]\b", "··", code.partition(";")[0]))
        return len(code), False
    return max(len(re.sub("[#0?,]+", "", part, count=1)) for part in code.split(";")) + 2 * ("%" in code), True
