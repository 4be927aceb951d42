"""Spells a column of typed values as `cell_text` spells each of them, at the speed of arrays."""

import json
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from modelbuilder.data import arrow
from modelbuilder.runtime.parsing.cells import cell_text, interval_text
from modelbuilder.runtime.parsing.numerals import STORED_NUMBER, number_text

_WEEK_ENDS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# What numpy calls each of the periods of pandas, some of which have had two names.
_PERIODS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s"} | {unit: unit for unit in "YQMWBDhs"}


def as_text(column: pa.Array, field: pa.Field) -> pa.StringArray:
    types = pa.types
    if types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if spell := _pandas_spelling(field):
        values = (column.storage if isinstance(column, pa.ExtensionArray) else column).to_pylist()
        return arrow.strings(["" if value is None else spell(value) for value in values])
    if types.is_timestamp(kind):
        return _timestamps(column)
    if types.is_float32(kind) or types.is_float64(kind) or types.is_decimal(kind):
        return _fractions(column)
    if types.is_float16(kind):
        return arrow.strings([cell_text(np.float16(np.nan if each is None else each)) for each in column.to_pylist()])
    if any(is_a(kind) for is_a in (types.is_integer, types.is_string, types.is_large_string, types.is_date32)):
        text = column.cast(pa.string())
        text.validate(full=True)
        return _without_nulls(text)
    if types.is_duration(kind) or types.is_time64(kind):  # Python's own types hold no nanoseconds.
        column = column.cast(pa.duration("us") if types.is_duration(kind) else pa.time64("us"), safe=False)
    return arrow.strings([cell_text(each) for each in column.to_pylist()])


def _without_nulls(text: pa.StringArray) -> pa.StringArray:
    return pc.coalesce(text, arrow.strings([""])[0])


def _timestamps(column: pa.TimestampArray) -> pa.StringArray:
    times = column.cast(pa.timestamp(column.type.unit))  # In UTC.
    try:
        text = times.cast(pa.timestamp("s")).cast(pa.string())
    except pa.ArrowInvalid:  # Some have a fraction of a second.
        micros = pc.floor_temporal(times, unit="microsecond") if column.type.unit == "ns" else times
        text = pc.replace_substring(micros.cast(pa.timestamp("us")).cast(pa.string()), ".000000", "")
    if column.type.tz:
        return _without_nulls(pc.binary_join_element_wise(text, *arrow.strings(["+00:00", ""])))
    if pc.any(pc.match_substring(text, " 00:00:00")).as_py():
        text = pc.replace_substring_regex(text, " 00:00:00$", "")
    return _without_nulls(text)


def _fractions(column: pa.Array) -> pa.StringArray:
    text = _without_nulls(column.cast(pa.string()))
    if pa.types.is_decimal(column.type):
        text = pc.replace_substring_regex(text, r"\.0+$|(\.\d*[1-9])0+$", r"\1")
        text = arrow.changed(text, arrow.matches(text, r"E|0\.0000|\.\d{7}|\d{9}\."), _respelt)
    else:
        # Arrow writes an exponent from 1e10 up, and Python only from 1e16 up and below 0.0001.
        numbers, filled = arrow.to_numpy(column.cast(pa.float64()), np.float64), arrow.lengths(text) > 0
        size = np.abs(numbers)
        respelt = filled & (size != 0) & ~((size >= 1e-4) & (size < 1e10))
        whole = respelt & (size < 1e16) & (numbers == np.floor(numbers)) & pa.types.is_float64(column.type)
        if whole.any():
            digits = arrow.take(column, np.flatnonzero(whole)).cast(pa.int64(), safe=False).cast(pa.string())
            text = arrow.replaced(text, np.flatnonzero(whole), digits)
        text = arrow.changed(text, respelt & ~whole, _respelt)
    return pc.replace_substring_regex(text, r"^(-?[1-9]\d?\d?\.\d{3})$", rf"\1{STORED_NUMBER}")


def _respelt(number: str) -> str:
    return "" if number.endswith("nan") else number_text(float(number))


def _pandas_spelling(field: pa.Field) -> Callable[..., str] | None:
    """Return a function that spells periods or intervals as pandas does, which the packaged app does not have."""
    if isinstance(field.type, pa.ExtensionType):
        name, details = field.type.extension_name.encode(), field.type.__arrow_ext_serialize__()
    else:
        name, details = ((field.metadata or {}).get(b"ARROW:extension:" + key) for key in (b"name", b"metadata"))
    if name == b"pandas.period":
        unit, _, end = json.loads(details or "{}").get("freq", "").lstrip("0123456789").partition("-")
        return (lambda count: _period(count, unit, end)) if unit in _PERIODS else None
    if name == b"pandas.interval":
        closed = json.loads(details or "{}").get("closed")
        return lambda ends: interval_text(ends["left"], ends["right"], closed)
    return None


def _period(count: int, unit: str, end: str) -> str:
    """Spell the period that lies `count` periods after the start of 1970."""
    if unit == "Q":
        return f"{1970 + count // 4}Q{count % 4 + 1}"
    if unit == "W":
        last = np.datetime64(count * 7 - 4 + _WEEK_ENDS.index(end or "SUN"), "D")
        return f"{last - np.timedelta64(6, 'D')}/{last}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64("1970-01-01"), count))
    time = np.array(count).astype(f"datetime64[{_PERIODS[unit]}]")
    return str(time).replace("T", " ") + (":00" if unit in ("h", "H") else "")
