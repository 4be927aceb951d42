"""Follows a labelled row to the row of an appended file that has replaced it by a key."""

from collections.abc import Mapping
from dataclasses import replace

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.parts import ReplacedRows
from modelbuilder.data.preparing.row_keys import NOT_FOUND, RowKeys, meaning
from modelbuilder.project.labels import KeyKind


class Successors:
    def __init__(self, dataset: Dataset, label: str, columns: Mapping[str, KeyKind]) -> None:
        self._dataset, self._label = dataset, dataset.find(label)
        replaced = (part.earlier for part in dataset.parts if part.earlier and len(part.earlier.numbers))
        self._stages = [(each, RowKeys(_as_dataset(each, dataset), label, columns)) for each in replaced]

    def find(self, key: str) -> int:
        """Return the row that stands for the key's, or NOT_FOUND if there is none or it came with another label."""
        row, has_new_label = self._follow(key)
        return NOT_FOUND if has_new_label else row

    def relabelled(self, key: str) -> list[int]:
        """Return the row that stands for the key's, if it came with another label."""
        row, has_new_label = self._follow(key)
        return [row] if has_new_label else []

    def _follow(self, key: str) -> tuple[int, bool]:
        number, label_then = None, ""
        for stage, keys in self._stages:
            if number is not None:
                number = next(iter(stage.successors[stage.numbers == number]), number)
            elif (place := keys.find(key)) != NOT_FOUND:
                labels = stage.cells.get(self._label.name) if self._label else None
                number, label_then = stage.successors[place], labels.text(place) if labels else ""
        numbers = self._dataset.row_numbers
        if number is None or numbers[row := min(int(numbers.searchsorted(number)), len(numbers) - 1)] != number:
            return NOT_FOUND, False
        label_now = (self._dataset.file_labels or self._label.raw).text(row) if self._label else ""
        return row, meaning(label_now) not in (meaning(""), meaning(label_then))


def _as_dataset(rows: ReplacedRows, whole: Dataset) -> Dataset:
    columns = [Column(rows.cells[each.name], each.rule) for each in whole.columns if each.name in rows.cells]
    return replace(whole, columns=columns, row_numbers=rows.numbers, file_labels=None)
