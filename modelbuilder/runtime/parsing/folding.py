"""Makes names and categories comparable. It needs no numpy, so the front ends can use it as they start."""

import unicodedata


def folded(text: str) -> str:
    """Return the text without differences of case, spacing or Unicode form."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold().split())
