"""Finds a category whose value another program has spelt in its own way."""

import re

from .dates import iso_dates, read_dates
from .numerals import number_text

_FRACTION = re.compile(r"-?\d+(?:\.\d*(?:e[+-]\d+)?|e[+-]\d+)", re.ASCII)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[ t]\d\d:", re.ASCII)
_ITEM = re.compile(r"""[^\s,:'"()\[\]{}]+""")
_INTERVAL_FIELD = re.compile(r'"(?:left|right)":')
_EXACT_DIGITS = 15


def alias(text: str) -> str:
    """Return what the spellings of a number, a truth value, a time, a list or an interval share, or else the text."""
    lowered = text.lower()
    if _FRACTION.fullmatch(lowered):
        return number_text(float(text))
    if _TIMESTAMP.match(lowered):
        return iso_dates(read_dates([text], "ymd"))[0] or text
    if text.startswith(("[", "(", "{")) and text.endswith(("]", ")", "}")):
        return f"[{' '.join(map(alias, _ITEM.findall(_INTERVAL_FIELD.sub('', lowered))))}]"
    return {"true": "1", "false": "0"}.get(lowered, text)


def aliases_of(category: str) -> set[str]:
    """Return a category's aliases. A program that took a code for a number has dropped its zeros, or rounded it."""
    if not (category.isascii() and category.isdigit()):
        return {alias(category)}
    return {category.lstrip("0") or "0", *([number_text(float(category))] if len(category) > _EXACT_DIGITS else [])}
