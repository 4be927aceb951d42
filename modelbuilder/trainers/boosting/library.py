"""Imports LightGBM without scikit-learn and pandas, which it would spend seconds on and is never handed.

They are refused only to this thread, during this import, and only if they are not loaded yet. So whoever else imports
them, earlier, later or meanwhile, gets them as usual.
"""

import sys
import threading

_IMPORTING_THREAD = threading.get_ident()


class _RefusingFinder:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in ("sklearn", "pandas") and threading.get_ident() == _IMPORTING_THREAD:
            raise ModuleNotFoundError(name=name)


# The list is replaced and not changed, since another thread may be walking through it.
sys.meta_path = [_RefusingFinder, *sys.meta_path]
try:
    import lightgbm as lightgbm
finally:
    sys.meta_path = [finder for finder in sys.meta_path if finder is not _RefusingFinder]
