"""How many functions a model gets, and of which kind."""

from typing import Any

FEW_ROWS = 6000  # With fewer, there would be too few landmarks.
ROWS_FOR_A_LANDMARK = 6  # So a model has too few means for its rows to be worked out from them.
LEAST_LANDMARKS, FIRST_LANDMARKS, MOST_LANDMARKS = 100, 700, 4000
LEAST_WAVES, FIRST_WAVES, MOST_WAVES = 512, 2048, 4096
MOST_CELLS = 80_000_000  # Rows times functions.
SMOOTH_SHARE = 0.25  # The rough part has the rest.


def first_size(rows: int, seconds_left: float | None) -> int:
    """Return fewer for a short run, where a whole model that is coarse is worth more than part of a fine one."""
    if rows >= FEW_ROWS:
        return FIRST_LANDMARKS
    return min(FIRST_WAVES, max(LEAST_WAVES, int(100 * (seconds_left or 0))))


def largest_size(rows: int) -> int:
    if rows < FEW_ROWS:
        return min(MOST_WAVES, max(LEAST_WAVES, 8 * rows))
    affordable = max(FIRST_LANDMARKS, MOST_CELLS // rows)
    return min(MOST_LANDMARKS, affordable, int(rows / ROWS_FOR_A_LANDMARK / (1 - SMOOTH_SHARE)))


def basis_settings(rows: int, size: int) -> dict[str, Any]:
    smooth = int(SMOOTH_SHARE * size)
    return {"basis": "waves" if rows < FEW_ROWS else "landmarks", "sizes": [smooth, size - smooth]}
