"""Numbers, sizes and users' text, as every front end words them."""

import math


def show_number(value: float, give_or_take: float = 0.0) -> str:
    """Write four significant digits, or more if the value is known more closely. Everyday sizes get no exponent."""
    if 1e-9 < give_or_take < min(abs(value) / 100, 10):
        return f"{value:,.{1 - math.floor(math.log10(give_or_take))}f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"


def show_exactly(value: float) -> str:
    """Write a number that the user gave, with all its digits."""
    return f"{value:,.15g}"


def show_cell_number(value: float, span: float = 0.0) -> str:
    """Write a value of one of the user's columns, in enough digits to place it in the `span` of those beside it.

    Years stay years: 2010, not 2,010.
    """
    if float(value).is_integer():
        return f"{value + 0.0:.0f}" if abs(value) < 10_000 else show_number(value)
    return show_in_span(value, span)


def show_in_span(value: float, span: float) -> str:
    """Write a number as `show_number` does, but with more digits if it is one of many that lie close and far from 0."""
    return show_number(value, span / 10 if span < abs(value) / 100 else 0.0)


def show_size(size: int) -> str:
    if size >= 1e9:
        return f"{size / 1e9:,.1f} GB"
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shorten(text: str, length: int) -> str:
    """Return the text as one line of at most `length` characters."""
    line = " ".join(text.split(maxsplit=length))
    return line if len(line) <= length else line[: length - 1] + "…"
