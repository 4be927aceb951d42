"""Finds rows that depend on each other, for which a random split would promise more than real use delivers.

`keys`, `twin_rows`, `twin_texts` and `times` name suspects, and `search` has the probe measure them.
"""
