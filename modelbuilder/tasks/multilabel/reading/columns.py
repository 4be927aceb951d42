"""Gathers the labels of several columns into one: a yes or a no for each label, or a label's name in each column."""

from dataclasses import replace
from itertools import count

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.label_marks import ListForm, example_of_several, list_form
from modelbuilder.data.preparing.columns import with_columns
from modelbuilder.data.reading.cells import Cells
from modelbuilder.diagnostics import Error
from modelbuilder.runtime.label_step import BLANK, NO, UNREADABLE, YES, LabelStep, tick_of
from modelbuilder.runtime.parsing.cells import ColumnRule, tidy_text
from modelbuilder.tasks.multilabel import diagnostics as codes

_MOST_TICK_TEXTS = 30


def ticks_of(column: Column) -> np.ndarray | None:
    """Return what each row says, or None unless nearly all the cells say yes or no, or are blank."""
    if len(column.raw.texts) > _MOST_TICK_TEXTS:
        return None
    by_text = np.array([tick_of(tidy_text(text), column.name) for text in column.raw.texts.to_pylist()], np.int8)
    counts = np.bincount(by_text, column.raw.counts, UNREADABLE + 1)
    return by_text[column.raw.codes] if counts[UNREADABLE] <= 0.05 * (counts[NO] + counts[YES]) else None


def with_gathered_labels(
    dataset: Dataset, columns: list[Column], mark: str | None, blank_is_none: bool
) -> tuple[Dataset, np.ndarray]:
    """Return the dataset with a last column that lists each row's labels, and a mask of the rows that are blank."""
    names, each_ticks = [column.name for column in columns], list(map(ticks_of, columns))
    others = [column for column, ticks in zip(columns, each_ticks, strict=True) if ticks is None]
    # Names need at least two columns, and are no scores.
    if others and (len(others) < 2 or any(each.kind == "number" and not _are_codes(each, columns) for each in others)):
        raise Error(*(codes.NOT_YES_OR_NO(column=each.name, examples=_odd_cells(each)) for each in others[:5]))
    name = next(each for n in count(1) if not dataset.find(each := "labels" if n == 1 else f"labels {n}"))
    fields = {"kind": "labels", "names": bool(others), "only_ticked": [], "blank_is_none": blank_is_none}
    form = _form_of_names(columns, mark) if others else ListForm()
    fields |= {"mark": form.mark, "known": list(form.whole + form.names)}
    fields |= {"reads": [ColumnRule(each, "text").to_dict() for each in names], "makes": [name]}
    findings = [each for each in dataset.diagnostics if each.column not in names]
    if others:
        texts = [list(column.as_kind("text").values()) for column in columns]
        cells, blank = (
            LabelStep(fields).from_names(texts),
            LabelStep(fields | {"blank_is_none": False}).from_names(texts) == "",
        )
    else:
        ticks = np.column_stack([each for each in each_ticks if each is not None])
        labelled = ticks[(ticks != BLANK).any(axis=1)]
        only_ticked = (labelled == BLANK).sum(axis=0) > (labelled == NO).sum(axis=0)
        step = LabelStep(fields := fields | {"only_ticked": np.array(names, object)[only_ticked].tolist()})
        cells, blank = step.from_ticks(ticks, names), step.blank_rows(ticks, names)
        for column, odd in zip(columns, (ticks == UNREADABLE).T, strict=True):
            if len(rows := dataset.row_numbers[odd]):
                wording = {"count": len(rows), "rows": rows, "examples": _odd_cells(column)}
                findings.append(codes.SOME_NOT_YES_OR_NO(column=column.name, **wording))
    gathered = Column(Cells(*arrow.encode(arrow.strings(cells.tolist()))), ColumnRule(name, "text"))
    dataset = with_columns(replace(dataset, diagnostics=findings), [gathered], {}, fields)
    return dataset.ignoring(names), blank


def _form_of_names(columns: list[Column], mark: str | None) -> ListForm:
    """A cell has one name, unless the user gives a mark or one of the columns plainly lists several."""
    if mark is None and not any(example_of_several(column.raw) for column in columns):
        return ListForm()
    texts = [text for column in columns for text in column.raw.texts.to_pylist()]
    return list_form(Cells(*arrow.encode(arrow.strings(texts))), mark)


def _are_codes(column: Column, columns: list[Column]) -> bool:
    """Return whether numbers are first, second and further picks, which a row never repeats as it would scores."""
    numbers = column.numbers()
    return not any(np.mean(numbers == each.numbers()) > 0.01 for each in columns if each is not column) and bool(
        np.all(np.nan_to_num(numbers) % 1 == 0)
    )


def _odd_cells(column: Column) -> list[str]:
    texts = map(tidy_text, arrow.as_shown(column.raw.texts.slice(0, _MOST_TICK_TEXTS + 1)))
    return [text for text in texts if tick_of(text, column.name) == UNREADABLE][:3]
