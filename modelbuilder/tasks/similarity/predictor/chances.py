"""Fits the probabilities to a search, in which nearly all pairs do not match.

The model's own probabilities hold for the mix of pairs that it trained on. A search tries each text against thousands,
and so turns up far more near misses. The held-out matches show how true matches spread over the model's range. Few
near misses reach the top of that range, so the pairs found there tell how many matches there are in all. Any further
pairs lower down must be near misses.
"""

from collections.abc import Sequence

import numpy as np

# Each band ends at this share of the held-out matches. The first is wide, since a narrow one would be left empty by
# lists whose matches are a little harder than the examples, and those matches would then be taken for near misses.
_BANDS = np.array([0.9, 0.95, 0.98, 1])
_DOUBT = 1.5  # In standard errors, by which the number of matches is taken to be higher than it seems.
_FEWEST_MATCHES = 3  # So many are always thought possible, which leaves short lists as they are.
_SUREST = 1e-6  # Beyond it, a stored probability cannot be told from 0 or 1.


def in_a_search(likeness: np.ndarray, found: np.ndarray, of_matches: Sequence[float]) -> np.ndarray:
    """Return the `likeness`, lowered to the share of matches among the `found` pairs that are about as alike.

    `found` has the likeness of every pair that the search compared, and `of_matches` that of held-out matches.
    """
    if not (len(found) and len(of_matches)):
        return likeness
    known, found = _log_odds(np.array(of_matches)), np.sort(_log_odds(found))[::-1]
    edges = np.append(np.unique(np.quantile(known, 1 - _BANDS, method="lower"))[::-1], -np.inf)
    pairs = np.searchsorted(-found, -edges, "right")  # These and the shares are of all that reach each edge.
    shares = np.append((known >= edges[:-1, None]).sum(axis=1) / (len(known) + 1), 1)
    least_shares = np.maximum(shares - _DOUBT * np.sqrt(shares * (1 - shares) / len(known)), 1e-9)
    totals = (pairs + _DOUBT * np.sqrt(pairs) + _FEWEST_MATCHES) / least_shares
    purest = totals.argmin()
    matches = np.maximum(pairs[purest] + totals[purest] * (shares - shares[purest]), 0)
    matches[:purest] = pairs[:purest]
    filled = np.diff(pairs, prepend=0) > 0
    middles = np.array([band.mean() for band in np.split(found, pairs[filled][:-1])])
    rates = _falling_slopes(np.append(0, pairs[filled]), np.append(0, matches[filled]))
    ceilings = np.interp(_log_odds(likeness), middles[::-1], _log_odds(rates[::-1]))
    return np.where(likeness < 1, np.minimum(likeness, 1 / (1 + np.exp(-ceilings))), 1)


def _falling_slopes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the slope between each point and the next, with neighbours pooled wherever it would rise."""
    ends = range(1, len(x))
    return np.array(
        [min(max((y[to] - y[at]) / (x[to] - x[at]) for to in range(end, len(x))) for at in range(end)) for end in ends]
    )


def _log_odds(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(_SUREST, 1 - _SUREST)
    return np.log(chances / (1 - chances))
