"""Turns a cell into the value that a model takes, by the conventions of the file that the model was trained on."""

import datetime
import decimal
import json
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from .aliases import alias, aliases_of
from .dates import DAY, LAST_YEAR, find_date_format, iso_dates, read_dates, year_starts
from .folding import folded
from .label_sets import LabelSplitter, label_set
from .mends import mended_number, time_of_day_from_duration
from .numerals import NINES, STORED_NUMBER, is_plain, number_text, read_number, unguarded
from .tags import TagRemover
from .truths import categories_by_truth_word

PADDING = " \t\r\n\x0b\x0c\x00\xa0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u3000\ufeff" + STORED_NUMBER

_SPREADSHEET_ERROR = re.compile(
    r"#(?:N/[ADB]|NV|NA|I/T|Н/Д|[¡¿]?[^\W\d_]+(?:/[09])?[!?]|####+|GETTING_DATA)|Err:5\d\d", re.IGNORECASE
)
NEVER_A_CATEGORY = frozenset({"N/A", "n/a", "NULL", "null", "NaN", "nan", "NaT", "<NA>", "\\N", "?", "(null)"})
_NO_NUMBER_OR_DATE = re.compile(
    r"[-–—−.?*_/]*|n[./]? ?[advc]\.?|k\. ?a\.?|s\. ?o\.?|nan|nat|nil|\(?(?:null|none|blank|empty)\)?|missing|unknown|"
    r"undefined|not (?:available|applicable)|no data|tb[cd]|<na>|\\n|(?:0000-00-00|0001-01-01)(?:[ t]00:00:00)?|"
    r":(?: ?[a-z]{1,3})?|[…·‥]+|(?-i:\[[xczu]\]|\((?:[DSX]|N/?A)\))|suppressed|withheld|confidential",
    re.IGNORECASE,
)
_is_bare_word = re.compile(r"[A-Za-z0-9][-\w]*(?: [-\w]+)*", re.ASCII).fullmatch  # Needs no tidying, as most don't.
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class ColumnRule:
    """How one column's cells become values."""

    name: str
    kind: str  # number, category, text, date or id.
    decimal: str = "."
    date_order: str = "mdy"
    unit: str = ""  # A word that may follow each number.
    categories: tuple[str, ...] = ()  # The spelling that stands for each category.
    merge_values: bool = True
    missing_words: tuple[str, ...] = ()  # These are missing here, although elsewhere they could be categories.
    keep_missing_words: bool = False
    # What the convention rests on. It is "none" if the training file had no use for one, "overruling" if it was kept
    # against that file's cells, and "dots" if dotted dates had the month first.
    basis: str = "data"
    usual: tuple[float, ...] = ()  # Most training numbers lie between these two, which are rounded to reveal no cell.
    mend: bool = False  # Cells that are written unlike the rest, such as 5k or <0.5, are read as they were meant.
    percent: bool = False  # The training file wrote its numbers with a percent sign.
    # A cell that differs from the training file in having that sign, or in lacking it, counts in hundredths above this.
    percent_limit: float = 0.0
    currency: str = ""  # An amount in any other is missing.
    not_detected: bool = False  # ND is a low value, and not a missing one.
    last_year: int = LAST_YEAR  # Two-digit years lie in the hundred years that end with this one.
    swapped: bool = False  # For one file only: a spreadsheet swapped day and month in the dates that it stored.
    tags: tuple[str, ...] = ()  # What is left out of a text, because it gave the label away.
    sentinels: tuple[float, ...] = ()  # These numbers, such as -200, mean that there was no reading.
    sentinel_limits: tuple[float, ...] = ()  # So does any usual code, such as -999, at or beyond these two.
    multiples: bool = False  # The training file wrote magnitudes, so 12B and 300 K are such too.
    # The training file had durations or times of day. This is what the 36 of 36:15 counts: "hours" or "minutes".
    clock: str = ""
    seasons: bool = False  # 2011-12 is a season and not a December, and each date stands for its year.
    list_mark: str = ""  # A category lists ticked options, with this between them.
    renamed_from: tuple[str, ...] = ()  # The classes of a label that the user renamed, and their new names.
    renamed_to: tuple[str, ...] = ()
    holds_labels: bool = False  # A cell is a set of `categories`: a list, or names with `list_mark` between them.
    blank_is_none: bool = False  # Such a cell that is blank says that no label applies, and not that none was given.

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        if not self.holds_labels:  # Releases that lack these fields can then still open the project.
            del fields["holds_labels"], fields["blank_is_none"]
        return {key: list(value) if isinstance(value, tuple) else value for key, value in fields.items()}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "ColumnRule":
        values: dict[str, Any] = {key: tuple(each) if isinstance(each, list) else each for key, each in fields.items()}
        return cls(**values)

    @property
    def convention(self) -> str:
        """Return the decimal mark of numbers, or the order of dates."""
        return {"number": self.decimal, "date": self.date_order}.get(self.kind, "")

    @property
    def usual_size(self) -> float:
        """Return how far from zero the usual numbers reach."""
        return max(map(abs, self.usual), default=0)

    def with_convention(self, convention: str) -> "ColumnRule":
        return replace(self, decimal=convention) if self.kind == "number" else replace(self, date_order=convention)

    def key(self, text: str) -> str:
        """Return what all spellings of one category share, or "" for a missing one."""
        if _is_bare_word(text) and text not in NEVER_A_CATEGORY and text not in self.missing_words:
            return text.lower() if self.merge_values else text
        trimmed = unguarded(text.strip(PADDING))
        if not self.keep_missing_words and (
            trimmed in NEVER_A_CATEGORY or trimmed in self.missing_words or _SPREADSHEET_ERROR.fullmatch(trimmed)
        ):
            return ""
        if not self.merge_values:
            return trimmed and text.removesuffix(STORED_NUMBER)
        whole = _WHOLE_WITH_POINT.fullmatch(trimmed) if trimmed.endswith("0") else None
        key = whole[1] if whole else folded(trimmed)
        if self.list_mark:  # A spreadsheet with decimal commas stores the ticks 1,4 as the number 1.4.
            key = key.replace(".", ",") if self.list_mark == "," and is_plain(key) else key
            return self.list_mark.join(piece.strip() for piece in key.split(self.list_mark))
        return key[:-1] if self.mend and key.endswith(".") and key[-2:-1].isalnum() else key

    def spelling(self, text: str) -> str:
        """Return a category's own spelling, tidied."""
        if not self.merge_values or _is_bare_word(text):
            return text.removesuffix(STORED_NUMBER)
        spelling = " ".join(unguarded(tidy_text(text)).split())
        return self.key(spelling) if self.list_mark and is_plain(spelling) else spelling

    def category(self, text: str) -> str:
        if self.holds_labels:
            return self._label_set(text)
        name = self._category_as_written(text)
        if not self.renamed_from:
            return name
        return self._new_names.get(name if name in self._kept_apart else self.key(name), name)

    def _category_as_written(self, text: str) -> str:
        key = self.key(text)
        if key and self._kept_apart and (spelling := self.spelling(text)) in self._kept_apart:
            return spelling
        known = key and (self._by_key.get(key) or self._by_alias.get(alias(key)) or self._by_truth.get(key.casefold()))
        return key and (known or self.spelling(text))

    def _label_set(self, text: str) -> str:
        """Return one spelling for all the ways to write a set of labels, or "" if the row is not labelled."""
        written = self._splitter(unguarded(tidy_text(text)))
        names = set(map(self._one_label, written or ())) - {""}
        return label_set(names) if names or written == [] or self.blank_is_none else ""

    @cached_property
    def _splitter(self) -> LabelSplitter:
        return LabelSplitter(self.list_mark, self.categories)

    @cached_property
    def _one_label(self) -> Callable[[str], str]:
        return lru_cache(maxsize=20_000)(replace(self, holds_labels=False, list_mark="").category)

    def text(self, cell: str) -> str:
        return self.untagged(tidy_text(cell))

    @cached_property
    def untagged(self) -> TagRemover:
        return TagRemover(self.tags)

    @cached_property
    def _kept_apart(self) -> set[str]:
        """Return the categories whose key a later one has, as AA beside aa. The last takes unlisted spellings."""
        return set(self.categories) - set(self._by_key.values())

    @cached_property
    def _new_names(self) -> dict[str, str]:
        """Return the new name by the old one's key, or by its very spelling if that is kept apart."""
        pairs = zip(self.renamed_from, self.renamed_to, strict=True)
        spellings = {self.key(new): new for new in self.renamed_to if self.key(new) not in self._by_key}
        return spellings | {old if old in self._kept_apart else self.key(old): new for old, new in pairs}

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {self.key(category): category for category in self.categories}

    @cached_property
    def _by_truth(self) -> dict[str, str]:
        keys = categories_by_truth_word(self._by_key) if self.mend else {}
        return {word: self._by_key[key] for word, key in keys.items()}

    @cached_property
    def _by_alias(self) -> dict[str, str]:
        """Return the category of each alias. One that two categories share stands for neither."""
        found: dict[str, str] = {}
        for key, category in self._by_key.items():
            for each in aliases_of(key):
                found[each] = "" if each in found else category
        return found


def tidy_text(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip(PADDING))


def means_missing(text: str) -> bool:
    """Return whether a cell among numbers or dates says that there is none."""
    text = unguarded(text.strip(PADDING))
    return bool(_NO_NUMBER_OR_DATE.fullmatch(text) or _SPREADSHEET_ERROR.fullmatch(text))


def is_value(text: str) -> bool:
    """Return whether this is a number or a date, as names rarely are."""
    return len(text) < 64 and _is_value(text.translate(NINES))


@lru_cache(maxsize=4096)
def _is_value(shape: str) -> bool:
    return not math.isnan(read_number(shape).value(".")) or find_date_format(shape) is not None


def cell_text(cell: Any) -> str:
    """Return the text of a value from a spreadsheet, a database, JSON or Python. It is the same whatever the type."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, decimal.Decimal) and cell.is_finite() and cell.adjusted() < 100 and cell == int(cell):
        return str(int(cell))  # A long key would lose its last digits as a float.
    if isinstance(cell, float | np.floating | decimal.Decimal):
        text = "" if math.isnan(cell) else number_text(float(str(cell)))
        return text + STORED_NUMBER if _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(cell, list | tuple | dict | set | frozenset | np.ndarray):
        return json.dumps(_as_json(cell), ensure_ascii=False)
    if cell is None or (text := str(cell)) in ("NaT", "<NA>"):
        return ""
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return cell_text(cell.astype(f"{cell.dtype.kind}8[us]").item())
    if isinstance(cell, datetime.datetime):
        moment = cell.astimezone(datetime.UTC) if cell.tzinfo and 1 < cell.year < 9999 else cell
        return datetime.datetime.isoformat(moment, " ").removesuffix(" 00:00:00")  # pandas would add nanoseconds.
    if isinstance(cell, datetime.timedelta):
        return cell_text(cell.total_seconds())
    if isinstance(cell, bytes | bytearray | memoryview):
        return bytes(cell).decode("utf-8", "replace")
    if hasattr(cell, "closed_left"):  # An interval of pandas, whose ends turn into floats beside a blank.
        return interval_text(cell.left, cell.right, cell.closed)
    return text


def interval_text(left: Any, right: Any, closed: str) -> str:
    opening, closing = "[" if closed in ("left", "both") else "(", "]" if closed in ("right", "both") else ")"
    return f"{opening}{cell_text(left)}, {cell_text(right)}{closing}".replace(STORED_NUMBER, "")


def _as_json(value: Any) -> Any:
    """Return the value with lists for every kind of sequence, and whole numbers without a point."""
    if isinstance(value, np.ndarray):
        return _as_json(list(value) if value.ndim and value.dtype.kind in "mM" else value.tolist())
    if isinstance(value, dict):
        return {cell_text(key): _as_json(each) for key, each in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_as_json, value), key=str)
    if isinstance(value, list | tuple):
        return [_as_json(each) for each in value]
    if isinstance(value, str | int):
        return value
    text = cell_text(value).removesuffix(STORED_NUMBER)
    is_number = isinstance(value, float | decimal.Decimal | np.number | np.bool_) and "inf" not in text
    return (json.loads(text) if is_number and not isinstance(value, np.complexfloating) else text) if text else None


def parse_cells(rule: ColumnRule, cells: Sequence[Any]) -> np.ndarray | list[str]:
    """Return numbers as float64 and all else as strings, with NaN or "" for a missing or unreadable cell."""
    texts = [cell_text(cell) for cell in cells]
    if rule.kind == "date":
        seconds = read_dates(texts, rule.date_order, rule.last_year, rule.swapped)
        if rule.clock:
            mended = np.array([time_of_day_from_duration(text) for text in texts])
            seconds = np.where(np.isnan(mended) | ((seconds >= 0) & (seconds <= DAY)), seconds, mended)
        return iso_dates(year_starts(seconds) if rule.seasons else seconds)
    if rule.kind == "number":
        known = {text: mended_number(rule, text).value for text in set(texts)}
        numbers = np.array([known[text] for text in texts], np.float64)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    parse = rule.category if rule.kind == "category" else rule.text
    parsed = {text: parse(text) for text in set(texts)}
    return [parsed[text] for text in texts]
