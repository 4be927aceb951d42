"""The file in which rows are labelled in a spreadsheet, and how its labels find their rows when it comes back."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.interpreting.interpreter import ColumnInterpreter
from modelbuilder.data.preparing.row_keys import NOT_FOUND, RowIndex, combined, key_kind, meaning, value_hashes
from modelbuilder.data.reading.contents import Progress, read_contents
from modelbuilder.data.writers.columns import Cells
from modelbuilder.diagnostics import Diagnostic, Error
from modelbuilder.diagnostics.catalogue import labelling
from modelbuilder.labelling.table import LabelTable, Offer
from modelbuilder.project.labels import GivenLabel, How, LabelBatch
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.runtime.output import guarded
from modelbuilder.runtime.parsing.folding import folded
from modelbuilder.runtime.parsing.numerals import number_text

ROW, SUGGESTION, DOUBTED = "row", "suggestion", "doubtful label"
_MOSTLY = 0.8


def shown_columns(table: LabelTable) -> list[Column]:
    """Return the inputs, and the ids by which a person knows a row."""
    inputs = {column.name for column in table.inputs}
    others = (column for column in table.dataset.columns if column.name != table.label.name)
    return [column for column in others if column.name in inputs or column.kind == "id"]


def columns_to_fill_in(table: LabelTable, offer: Offer, doubtful: bool = False) -> dict[str, Cells]:
    columns: dict[str, Cells] = {_own_name(ROW, table): table.dataset.row_numbers[offer.rows]}
    columns |= {column.name: column.cells(offer.rows) for column in shown_columns(table)}
    if doubtful:
        columns[_own_name(DOUBTED, table)] = table.labels(offer.rows)
    mark = table.dataset.format["decimal"] if table.numbers else "."
    suggestions = [labels[0].replace(".", mark) if labels else "" for labels in offer.ranked]
    return columns | {table.label.name: [""] * len(offer.rows), _own_name(SUGGESTION, table): suggestions}


def _own_name(name: str, table: LabelTable) -> str:
    while table.dataset.find(name):
        name += " (labelling)"
    return name


def batch_from_file(
    table: LabelTable, source: Source, progress: Progress, diagnose: Callable[[Diagnostic], object]
) -> LabelBatch:
    """Return those of the file's labels that say something new."""
    file = _read(source, table, progress)
    name, labels = table.label.name, _labels_in(file.column(table.label.name), table)
    lines = np.flatnonzero(~file.column(name).raw.blank[file.column(name).raw.codes])
    has_label = np.array([bool(labels[line]) for line in lines], bool)
    problems = [(table.unfit_labels, lines[~has_label])] if table.numbers else []
    lines, rows = lines[has_label], _rows_of(file, lines[has_label], table)
    for line, row in zip(lines[rows != NOT_FOUND], rows[rows != NOT_FOUND], strict=True):
        labels[line] = table.label_from(row, labels[line])
    fits = np.array([bool(labels[line]) for line in lines], bool)
    problems.append((table.unfit_labels, lines[~fits]))
    lines, rows = lines[fits], rows[fits]
    meanings = Counter(row for row, _ in {(row, meaning(labels[line])) for line, row in zip(lines, rows, strict=True)})
    disputed = np.array([row != NOT_FOUND and meanings[row] > 1 for row in rows], bool)
    problems += [(labelling.LINES_UNPLACED, lines[rows == NOT_FOUND]), (labelling.LABELS_DISAGREE, lines[disputed])]
    findings = [entry(column=name, count=len(at), rows=file.row_numbers[at]) for entry, at in problems if len(at)]
    usable = (rows != NOT_FOUND) & ~disputed
    if not usable.any():
        refusal = findings[0] if findings else labelling.NO_LABELS_IN_FILE(column=name)
        raise Error(refusal.model_copy(update={"severity": "error"}))
    line_of = dict(zip(rows[usable].tolist(), lines[usable].tolist(), strict=True))

    offered, reviewed = file.find(_own_name(SUGGESTION, table)), file.find(_own_name(DOUBTED, table))
    suggestions = _labels_in(offered, table) if offered else [""] * file.rows
    given, rows = [], np.array(list(line_of))
    for (row, line), key, before in zip(line_of.items(), table.keys(rows), table.labels(rows), strict=True):
        suggested = table.label_from(row, suggestions[line])
        how: How = "kept" if labels[line] == before else "accepted" if labels[line] == suggested else "typed"
        if how != "kept" or reviewed:
            hard = bool(suggested) and table.labels_are_names and not (reviewed or table.numbers)
            given.append(GivenLabel(row=key, label=labels[line], how=how, hard=hard))
    named = {name for each in given for name in table.classes_in(each.label)}
    if table.classes and (new := sorted(named.difference(table.classes))):
        findings.append(labelling.CLASSES_NEW(column=name, classes=new))
    if accepted := sum(each.how == "accepted" for each in given):
        findings.append(labelling.LABELS_ACCEPTED(column=name, count=accepted))
    for finding in findings:
        diagnose(finding)
    return table.empty_batch.model_copy(update={"labels": given})


def _read(source: Source, table: LabelTable, progress: Progress) -> Dataset:
    """Read the file with the data's kinds of column, but by its own conventions, which a spreadsheet may have set."""
    contents = read_contents(source.model_copy(update={"keep_totals": True}), progress)
    for cells in contents.cells.values():
        cells.texts = arrow.changed(cells.texts, arrow.matches(cells.texts, "^'"), _without_guard)
    kinds = {folded(column.name): key_kind(column) for column in shown_columns(table)} | {
        _own_name(ROW, table): "number"
    }
    kinds |= dict.fromkeys(
        (folded(table.label.name), _own_name(SUGGESTION, table)), "number" if table.numbers else "text"
    )
    choices = {name: ColumnChoice.model_validate({"kind": kinds.get(folded(name), "text")}) for name in contents.cells}
    columns, _ = ColumnInterpreter(contents).interpret(source, choices, progress)
    return Dataset(contents, contents.row_numbers, contents.hash, columns, choices, contents.format, [])


def _without_guard(cell: str) -> str:
    """Take off the apostrophe that kept a spreadsheet from running the cell as a formula."""
    return cell[1:] if guarded(cell[1:]) == cell else cell


def _labels_in(column: Column, table: LabelTable) -> list[str]:
    """Return each line's label as the data spells it, or "" if it has none."""
    if not table.labels_are_names:
        return [cell.strip() for cell in column.cells()]
    if table.numbers:
        rule = replace(table.label.rule, decimal=column.rule.decimal)
        return ["" if np.isnan(each) else number_text(each) for each in Column(column.raw, rule).numbers().tolist()]
    classes = tuple(table.classes)  # The file speaks of the classes by their present names.
    rule = replace(table.label.rule, categories=classes, renamed_from=(), renamed_to=())
    return [text if text in classes else rule.category(text) for text in column.cells()]


def _rows_of(file: Dataset, lines: np.ndarray, table: LabelTable) -> np.ndarray:
    """Return each line's row. Its cells count for more than its number, since the data may have been sorted since."""
    dataset, numbered = table.dataset, np.full(len(lines), NOT_FOUND)
    if column := file.find(_own_name(ROW, table)):
        at = np.searchsorted(dataset.row_numbers, column.numbers(lines)).clip(max=dataset.rows - 1)
        numbered = np.where(dataset.row_numbers[at] == column.numbers(lines), at, NOT_FOUND)
    shown = shown_columns(table)
    pairs = [
        (value_hashes(ours, key_kind(ours)), value_hashes(theirs, key_kind(ours)))
        for ours in shown
        if (theirs := file.find(ours.name))
    ]
    if not pairs:
        return numbered
    # A spreadsheet may have spoilt a whole column, such as one of long ids.
    intact = [(ours, theirs) for ours, theirs in pairs if np.isin(theirs, ours).mean() >= 0.5]
    index = RowIndex(combined((ours for ours, _ in intact), dataset.rows))
    hashes = combined((theirs for _, theirs in intact), file.rows)[lines]
    in_place = (numbered != NOT_FOUND) & (index.hashes[numbered] == hashes) & bool(intact)
    numbers_hold = in_place.sum() >= max(_MOSTLY * np.isin(hashes, index.hashes).sum(), 1)
    rows = np.where(in_place, numbered, NOT_FOUND)
    taken, missing = set(rows.tolist()), table.label.is_missing()
    inputs = combined((value_hashes(each, key_kind(each)) for each in table.inputs), dataset.rows)
    for place in np.flatnonzero(~in_place) if intact else ():
        alike = index.rows_with(hashes[place])
        if not len(alike) and numbers_hold and _resembles(intact, numbered[place], lines[place]):
            rows[place] = numbered[place]
        elif len(alike) and np.all(inputs[alike] == inputs[alike[0]]):
            twins = alike[np.argsort(~missing[alike], kind="stable")]
            rows[place] = next((row for row in twins if row not in taken), twins[0])
        taken.add(rows[place])
    return rows


def _resembles(columns: Sequence[tuple[np.ndarray, np.ndarray]], row: int, line: int) -> bool:
    """Return whether a line is its row with at most a cell or two retyped."""
    return row != NOT_FOUND and sum(ours[row] != theirs[line] for ours, theirs in columns) <= max(1, len(columns) // 3)
