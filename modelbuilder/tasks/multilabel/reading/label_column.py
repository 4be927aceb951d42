"""Makes the label's column, whose every value is a set of labels."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.findings import as_diagnostics, category_findings, column_fix
from modelbuilder.data.interpreting.label_marks import ListForm, list_form
from modelbuilder.data.preparing.class_names import renamed
from modelbuilder.data.reading.cells import Cells
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue.checks import LABEL_NOT_CHOSEN
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.parsing.cells import ColumnRule, tidy_text
from modelbuilder.runtime.parsing.label_sets import are_ticks, labels_in
from modelbuilder.runtime.parsing.numerals import unguarded
from modelbuilder.tasks.multilabel import diagnostics as codes
from modelbuilder.tasks.multilabel.reading.columns import with_gathered_labels
from modelbuilder.tasks.multilabel.reading.spellings import unified_spellings
from modelbuilder.tasks.multilabel.scenarios import MARK_NAMES

_SPARE_MARKS = "|;#¦"
_FLATTENED = ".choices"  # Label Studio's JSON has one label as a string, and several under this key.


@dataclass
class LabelledData:
    dataset: Dataset  # Its columns include `label`.
    label: Column
    sources: list[str]  # The data's columns that the labels come from.
    mark: str  # What joins the labels of a prediction.
    blank: np.ndarray  # True for the rows whose blanks may mean that no label applies, or that none was given.
    found_mark: str  # What stands between them in the data's own cells, if anything does.

    @cached_property
    def sets(self) -> list[list[str]]:
        """The labels of each of the label's levels."""
        return [labels_in(level) for level in self.label.levels]

    def counts(self, rows: np.ndarray) -> dict[str, int]:
        """Return how many of these labelled rows have each label, from the commonest label down."""
        counts = Counter[str]()
        for labels, size in zip(self.sets, np.bincount(self.label.codes(rows)).tolist(), strict=False):
            for label in labels if size else ():
                counts[label] += size
        return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0])))


def read_labels(dataset: Dataset, settings: Settings) -> LabelledData:
    columns, blank_is_none = _label_columns(dataset, settings), settings.options.get("blank_labels") == "none"
    blank, named_mark, column = None, _named_mark(settings), columns[0]
    if len(columns) > 1:
        dataset, blank = with_gathered_labels(dataset, columns, named_mark, blank_is_none)
        column, blank_is_none, form = dataset.columns[-1], False, ListForm(named_mark or dataset.steps[-1]["mark"])
    else:
        form = list_form(column.raw, named_mark, not dataset.choices[column.name].as_written)
    are_columns = len(columns) > 1 and not dataset.steps[-1]["names"]
    single, findings = _single_labels(dataset, column, form, settings, are_columns)
    mark = form.mark or next((each for each in _SPARE_MARKS if each not in "".join(single.levels)), "|")
    rule = replace(single.rule, holds_labels=True, list_mark=mark)
    label = Column(column.raw, rule)
    blank = label.is_missing() if blank is None else blank
    if blank_is_none:
        label = Column(column.raw, replace(rule, blank_is_none=True))
    findings += [each for each in dataset.diagnostics if each.column != column.name]
    everything = [label if each is column else each for each in dataset.columns]
    dataset = replace(dataset, columns=everything, diagnostics=findings)
    joiner = mark + " " * (form.spaced and mark != " ")
    return LabelledData(dataset, label, [each.name for each in columns], joiner, blank, form.mark)


def _label_columns(dataset: Dataset, settings: Settings) -> list[Column]:
    if not (names := settings.columns_for("label")):
        raise LABEL_NOT_CHOSEN.error(fixes=[Fix(label="Choose the label", action="choose-label")])
    stem = names[0].removesuffix(_FLATTENED)
    if len(names) == 1 and (several := dataset.find(stem + _FLATTENED)):
        return [each for each in (dataset.find(stem), several) if each]
    return list(dict.fromkeys(map(dataset.column, names)))


def _named_mark(settings: Settings) -> str | None:
    named = settings.options.get("label_mark")
    if named == "":
        advice = f"Give the characters between two labels, or one of: {', '.join(MARK_NAMES)}."
        raise SETTING_INVALID.error(value=named, setting="the label mark", advice=advice)
    return None if named is None else MARK_NAMES.get(str(named), str(named).strip(" ") or " ")


def _single_labels(
    dataset: Dataset, column: Column, form: ListForm, settings: Settings, are_columns: bool
) -> tuple[Column, list[Diagnostic]]:
    """Return a column with a row for each label of each row, whose rule merges and renames them, and the findings."""
    split, choice = form.splitter, dataset.choices[column.name]
    lists = [split(unguarded(tidy_text(text))) or [] for text in column.raw.texts.to_pylist()]
    if all(len(each) == 2 and are_ticks(each) for each in lists if each) and any(len(set(each)) == 1 for each in lists):
        raise codes.TWO_TICKS_IN_A_CELL.error(column=column.name)
    sizes = np.array([len(each) for each in lists], np.int64)
    by_text, names = arrow.encode(arrow.strings([name for each in lists for name in each]))
    rows = np.repeat(np.arange(dataset.rows), in_row := sizes[column.raw.codes])
    places = (sizes.cumsum() - sizes)[column.raw.codes[rows]] + np.arange(len(rows)) - (in_row.cumsum() - in_row)[rows]
    # The name of a column is a label just as it stands.
    merges, keeps = choice.merge_values is not False and not are_columns, choice.keep_missing_words or are_columns
    rule = ColumnRule(column.name, "category", merge_values=merges, keep_missing_words=keeps)
    single, numbers = Column.of_categories(Cells(by_text[places], names), rule), dataset.row_numbers[rows]
    findings = list(as_diagnostics(category_findings(single), single, numbers))
    if holding := [name for name in single.levels if len(ListForm(form.mark).splitter(name) or ()) > 1 and form.mark]:
        fix = column_fix("Split them too", column.name, as_written=True)
        findings.append(codes.LABELS_HOLD_MARK(column=column.name, mark=form.mark, names=holding, fixes=[fix]))
    single, absent = renamed(single, settings)
    if merges:
        single, merged = unified_spellings(single, settings)
        findings += merged
    return single, findings + absent
