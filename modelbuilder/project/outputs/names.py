"""Suggests the name of a table that is written from a source, which is given back in the format that it came in."""

from pathlib import Path

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ENDINGS = {".parquet": ".parquet", ".pq": ".parquet", **dict.fromkeys(_WORKBOOKS, ".xlsx")}


def table_ending(source: str | None) -> str:
    return _ENDINGS.get(Path(source or "").suffix.lower(), ".csv")


def predictions_path(source: str | None) -> Path:
    """Return a name beside the source or, for a server or a pipe, in the working folder."""
    if not source or source.startswith(("/dev/", "/proc/")):
        return Path("predictions.csv")
    path = Path(source)
    return path.parent / f"{path.stem} predictions{table_ending(source)}"
