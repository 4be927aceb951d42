"""Compares what the product gives with what was recorded, allowing only for rounding and for another processor."""

import json
import math
import re
from itertools import zip_longest

NUMBER = re.compile(r"(-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e-\d+)")
PADDING = re.compile(r"([ ─])\1+")
ABSENT = "(absent)"


def differences(recorded, actual, tolerance, where=""):
    """Yield a line for each place where two JSON values differ. Whole numbers must be equal."""
    if isinstance(recorded, dict) and isinstance(actual, dict):
        for key in recorded | actual:
            yield from differences(recorded.get(key, ABSENT), actual.get(key, ABSENT), tolerance, f"{where}/{key}")
    elif isinstance(recorded, list) and isinstance(actual, list):
        for index, pair in enumerate(zip_longest(recorded, actual, fillvalue=ABSENT)):
            yield from differences(*pair, tolerance, f"{where}/{index}")
    elif not _alike(recorded, actual, tolerance):
        yield f"{where}\n  recorded: {recorded!r}\n  now:      {actual!r}"


def _alike(recorded, actual, tolerance):
    if type(recorded) is not type(actual):
        return False
    if isinstance(recorded, float):
        return math.isclose(recorded, actual, rel_tol=tolerance, abs_tol=tolerance)
    if isinstance(recorded, str):
        return _texts_alike(recorded, actual, tolerance)
    return recorded == actual


def _texts_alike(recorded, actual, tolerance):
    """Words must be equal. A rounded number may also be off by one in its last digit."""
    old, new = (NUMBER.split(PADDING.sub(r"\1", text)) for text in (recorded, actual))
    if old[::2] != new[::2]:
        return False
    for before, now in zip(old[1::2], new[1::2], strict=True):
        decimals = [len(number.partition(".")[2]) for number in (before, now)]
        if min(decimals) < 5 and decimals[0] != decimals[1] and "e" not in before + now:
            return False  # The number is rounded in another way.
        last_digit = 0 if "e" in before else 1.001 * 10 ** -decimals[0]
        values = (float(number.replace(",", "")) for number in (before, now))
        if not math.isclose(*values, rel_tol=tolerance, abs_tol=max(tolerance, last_digit)):
            return False
    return True


def readable_json(value, indent=""):
    """Return JSON in which whatever fits on one line takes one line."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(indent + flat) <= 140 or not isinstance(value, dict | list):
        return flat
    inner = indent + " "
    if isinstance(value, list):
        lines, brackets = [readable_json(each, inner) for each in value], "[]"
    else:
        lines = [f"{json.dumps(key, ensure_ascii=False)}: {readable_json(each, inner)}" for key, each in value.items()]
        brackets = "{}"
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{brackets[1]}"
