"""LightGBM, without the seconds that it spends importing optional libraries which we never hand it."""

import sys

_OPTIONAL = ("sklearn", "pandas", "pyarrow", "matplotlib", "dask", "graphviz", "polars")
_hidden = [name for name in _OPTIONAL if name not in sys.modules]
sys.modules.update(dict.fromkeys(_hidden))  # type: ignore[arg-type]  # None makes an import fail.
try:
    import lightgbm
finally:
    for _name in _hidden:
        del sys.modules[_name]

__all__ = ["lightgbm"]
