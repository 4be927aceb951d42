"""All that comparing texts needs. Exports carry this package, so of the app it imports only the runtime, relatively."""

from .comparer import PairComparer

__all__ = ["PairComparer"]
