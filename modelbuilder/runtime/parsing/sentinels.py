"""The numbers that loggers and surveys write where they have no reading, such as -999."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .cells import ColumnRule

# The ends of the integer types, and the fill values of raster and netCDF files to six digits.
_MACHINE_LIMITS = {"-32768", "-32767", "32767", "65535", "-2.14748e+09", "2.14748e+09", "4.29497e+09"}
_MACHINE_LIMITS |= {"-3.40282e+38", "3.40282e+38", "-3.4e+38", "9.96921e+36", "1e+20", "1e+30", "-1e+30"}
_NINES = re.compile(r"-?9+(?:\.9+)?")


def is_all_nines(number: float) -> bool:
    return _NINES.fullmatch(f"{number:.15g}") is not None


def is_machine_limit(number: float) -> bool:
    return f"{number:g}" in _MACHINE_LIMITS


def is_sentinel(rule: "ColumnRule", number: float) -> bool:
    """Return whether this is a code that training met, or a usual one that lies far beyond all that training met."""
    if number in rule.sentinels:
        return True
    if not rule.sentinel_limits or rule.sentinel_limits[0] < number < rule.sentinel_limits[1]:
        return False
    # A round -200 could be true among larger numbers, as a refund is.
    is_round = -1000 < number < 0 and number % 100 == 0 and -number >= rule.usual_size
    return is_round or is_all_nines(number) or is_machine_limit(number)
