"""Puts one file's rows below the rows so far, without those that it repeats or replaces."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset, column_not_found
from modelbuilder.data.interpreting.parts import Part, ReplacedRows
from modelbuilder.data.preparing.appending.repeats import hashes_by_value, paired_off, repeated_rows
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.reading.contents import Contents
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.diagnostics.catalogue import updating
from modelbuilder.runtime.parsing.cells import ColumnRule

_NONE = -1
_FEWEST_COUNTED = 5


class Stack:
    """The rows so far, and below them a file's. `data` is the project's own file, whose rules read them all."""

    def __init__(
        self, old: Contents, new: Contents, data: Dataset, key: list[str], label: str | None, labelled_here: bool
    ) -> None:
        """If the project has labels of its own, it is `labelled_here`, and any file may lack the label's column."""
        if label and label in new.cells and label not in old.cells:
            skipped = {number: [*row, ""] for number, row in old.skipped.items()}
            old = replace(old, cells=old.cells | {label: _blank(len(old.row_numbers))}, skipped=skipped)
        self._old, self._new, self._data, self._labelled_here = old, new, data, labelled_here
        self._key = [
            self._shared_name(each) for name in key for each in ([name] if data.find(name) else name.split("+"))
        ]
        self._label = column.name if label and (column := data.find(label)) else None
        optional = (self._label or label) if labelled_here else None
        self._absent = [name for name in old.cells if name not in new.cells and name != optional]
        self._require_fit()
        self._count, blank = len(old.row_numbers), _blank(len(new.row_numbers))
        self._cells = {name: _one_below_other(cells, new.cells.get(name, blank)) for name, cells in old.cells.items()}
        self.findings: list[Diagnostic] = []  # They have the file's own row numbers.

    def joined(self, name: str, table: str) -> tuple[Contents, Part]:
        """Return the rows that stay, and what became of the file's. `table` is its key among the project's sources."""
        old, new = self._old, self._new
        hashes = self._hashes(self._telling_columns())[0]
        keys, keyless = self._hashes(self._key) if self._key else (hashes, np.ones(len(hashes), bool))
        (old_hashes, new_hashes), (old_keys, new_keys), (old_keyless, new_keyless) = (
            np.split(each, [self._count]) for each in (hashes, keys, keyless)
        )
        # The row that a new row takes the place of is the last with its key.
        keyed = np.flatnonzero(~old_keyless)
        forerunners = np.where(new_keyless, _NONE, np.append(keyed, _NONE)[_last_places(old_keys[keyed], new_keys)])
        repeated = paired_off(old_hashes, new_hashes) & ~new_keyless
        repeated[new_keyless] = repeated_rows(old_hashes[old_keyless], new_hashes[new_keyless])
        gone = ~old_keyless & np.isin(old_keys, new_keys[~new_keyless]) & ~paired_off(new_hashes, old_hashes)
        replacing = (forerunners != _NONE) & ~repeated
        self._report_doubled_keys(old_keys[~old_keyless], new_keys, ~new_keyless)
        self._report(repeated, replacing, int(gone.sum()), paired_off(old_hashes, new_hashes) & ~repeated)
        for absent in old.cells.keys() - new.cells.keys():
            codes = self._cells[absent].codes
            codes[self._count :][replacing] = codes[forerunners[replacing]]

        offset = max(int(old.row_numbers[-1]), *old.skipped, 0)
        numbers, labels = new.row_numbers + offset, self._cells.get(self._label or "")
        revised, earlier = replacing, None
        if self._labelled_here:
            before = forerunners[replacing]
            cells = {column: each.only(before) for column, each in old.cells.items()}
            earlier = ReplacedRows(cells, old.row_numbers[before], numbers[replacing])
        elif labels is not None:
            revised = replacing & ~labels.blank[labels.codes[forerunners]]
        replaced = int(gone.sum())
        added = max(int((~repeated).sum()) - replaced, 0)
        part = Part(name, table, offset, added, replaced, int(repeated.sum()), numbers[revised], earlier)
        rows = np.flatnonzero(~np.append(gone, repeated))
        contents = replace(
            old,
            cells={column: cells.only(rows) for column, cells in self._cells.items()},
            row_numbers=np.append(old.row_numbers, numbers)[rows],
            overlong_rows=old.overlong_rows + [number + offset for number in new.overlong_rows],
            short_rows=old.short_rows + [number + offset for number in new.short_rows],
            skipped=old.skipped | {number + offset: row for number, row in new.skipped.items()},
        )
        return contents, part

    def _shared_name(self, name: str) -> str:
        if (own := self._data.column(name).name) not in self._new.cells:
            raise column_not_found(own, self._new.cells)
        return own

    def _require_fit(self) -> None:
        """Refuse a file that is about something else. With a key it needs only what it is to change."""
        if len(self._new.cells) <= max(len(self._key), 1) and self._absent:
            raise updating.FILE_UNFIT.error(names=self._absent, count=len(self._absent))
        if self._key:
            return
        if len(self._absent) > len(self._new.cells):
            raise updating.FILE_UNFIT.error(names=self._absent, count=len(self._absent))
        if self._label in self._absent:
            raise updating.LABEL_ABSENT.error(column=self._label)

    def _hashes(self, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
        rules = (own.rule if (own := self._data.find(name)) else ColumnRule(name, "category") for name in names)
        return hashes_by_value([Column(self._cells[rule.name], rule) for rule in rules])

    def _telling_columns(self) -> list[str]:
        """Return the file's columns, but for a count of rows that each file starts anew."""
        cells, names = self._new.cells, list(self._new.cells)
        counters = [name for name in names if _is_counter(cells[name]) and _is_counter(self._data.column(name).raw)]
        return [name for name in names if name in self._key or name not in counters] or names

    def _report_doubled_keys(self, old: np.ndarray, new: np.ndarray, keyed: np.ndarray) -> None:
        """Warn if a key that identified each row so far stands in several of the file's."""
        _, places, counts = np.unique(new[keyed], return_inverse=True, return_counts=True)
        if len(rows := self._new.row_numbers[keyed][counts[places] > 1]) and len(np.unique(old)) == len(old):
            self.findings.append(updating.KEY_DOUBLED(names=self._key, count=len(rows), rows=rows))

    def _report(self, repeated: np.ndarray, replacing: np.ndarray, gone: int, alike: np.ndarray) -> None:
        numbers, add = self._new.row_numbers, self.findings.append
        if repeated.any():
            entry = updating.ONLY_REPEATS if repeated.all() else updating.ROWS_REPEATED
            add(entry(count=repeated.sum(), rows=numbers[repeated]))
        if alike.any():
            add(updating.ROWS_ALIKE_BY_CHANCE(count=alike.sum(), rows=numbers[alike]))
        if gone > replacing.sum():
            add(updating.KEY_REPEATS(names=self._key, count=gone, number=replacing.sum()))
        used = [name for name in self._absent if self._data.choices[name].role != "ignore"]
        if used and (blank := ~repeated & ~replacing).any():
            add(updating.COLUMNS_ABSENT(names=used, number=len(used), count=blank.sum(), rows=numbers[blank]))
        if not self._key:
            self._report_known_ids(~repeated)

    def _report_known_ids(self, added: np.ndarray) -> None:
        """Warn of added rows with the id of an earlier row. Row counters, which start again in each file, are none."""
        for column in (each for each in self._data.columns if each.kind == "id" and each.name in self._new.cells):
            hashes, blank = self._hashes([column.name])
            old, new = np.split(hashes, [self._count])
            known = added & ~blank[self._count :] & np.isin(new, old)
            counts_rows = known.all() and np.array_equal(new[: len(old)], old[: len(new)]) and _is_counter(column.raw)
            if known.any() and column.distinct + column.missing == self._data.rows and not counts_rows:
                rows = self._new.row_numbers[known]
                self.findings.append(updating.IDS_KNOWN(column=column.name, count=len(rows), rows=rows))
                return


def _is_counter(cells: Cells) -> bool:
    if len(cells.codes) < _FEWEST_COUNTED or (first := cells.texts[cells.codes[0]].as_py()) not in ("0", "1"):
        return False
    if len(cells.texts) < len(cells.codes):
        return False
    return arrow.take(cells.texts, cells.codes).to_pylist() == [str(int(first) + at) for at in range(len(cells.codes))]


def _blank(rows: int) -> Cells:
    return Cells(np.zeros(rows, np.int32), arrow.strings([""]))


def _one_below_other(top: Cells, bottom: Cells) -> Cells:
    codes, texts = arrow.encode(pa.chunked_array([top.texts, bottom.texts]))
    return Cells(codes[np.append(top.codes, bottom.codes + len(top.texts))], texts)


def _last_places(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return where each wanted key last stands among `keys`, or -1."""
    order = np.append(np.argsort(keys, kind="stable"), _NONE)
    ordered = keys[order[:-1]]
    ends = ordered.searchsorted(wanted, "right")
    return np.where(ends > ordered.searchsorted(wanted), order[ends - 1], _NONE)
