"""Boosting for long tables. LightGBM finds each tree's splits on one block of the rows, and all rows set its leaves."""

MOST_BLOCKS = 8
ENCODING_CELLS = 30_000_000  # The categories' mean labels come from as many rows as make so many cells.
