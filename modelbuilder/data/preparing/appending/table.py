"""The project's data with every appended file below it, interpreted as one file would be."""

import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from modelbuilder.data import limits
from modelbuilder.data.interpreting.dataset import Dataset, interpreted
from modelbuilder.data.interpreting.interpreter import ColumnInterpreter
from modelbuilder.data.interpreting.parts import Part, in_added_file
from modelbuilder.data.preparing.appending.added_file import read_added_file
from modelbuilder.data.preparing.appending.stacking import Stack
from modelbuilder.data.reading.contents import Progress
from modelbuilder.data.reading.sources import source_stamp
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.updating import ROWS_ADDED, ROWS_REPLACED
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice, Source
from modelbuilder.project.steps import Append


@dataclass
class _Stacked:
    made_from: object
    interpreter: ColumnInterpreter
    parts: list[Part]
    settled: set[str]


_last: dict[int, _Stacked] = {}  # By the identity of the cells of the first file. It goes when they do.


def with_appended_rows(
    data: Dataset, settings: Settings, choices: Mapping[str, ColumnChoice], progress: Progress
) -> Dataset:
    """Return `data`, which was loaded with these `choices`, with the rows of the files that the settings append."""
    related = {"related_sheets": tuple(each.name for each in settings.joins if each.name != data.format.get("sheet"))}
    files = [(step, settings.sources[step.table].model_copy(update=related)) for step in settings.appends]
    labelled_here = bool(settings.label_batches) and not settings.is_derived(settings.label or "")
    return with_rows_of(data, settings.source or Source(), files, settings.label, choices, progress, labelled_here)


def with_rows_of(
    data: Dataset,
    own: Source,
    files: list[tuple[Append, Source]],
    label: str | None,
    choices: Mapping[str, ColumnChoice],
    progress: Progress,
    labelled_here: bool = False,
) -> Dataset:
    """Return `data`, which was loaded from `own`, with the rows of these files."""
    if not files:
        return data
    ignored = [name for name, choice in data.choices.items() if choice.role == "ignore"]
    rules, stamps = [column.rule for column in data.columns], [source_stamp(source) for _, source in files]
    made_from, identity = (files, stamps, rules, ignored, label, labelled_here), id(data.contents)
    if identity not in _last:
        weakref.finalize(data.contents, _last.pop, identity, None)
    if identity not in _last or _last[identity].made_from != made_from:
        _last.pop(identity, None)
        _last[identity] = _stacked(made_from, data, files, label, labelled_here, progress)
    stacked, choices = _last[identity], dict(choices)
    for column in (each for each in data.columns if each.name in stacked.settled):
        convention = {"decimal" if column.kind == "number" else "date_order": column.rule.convention}
        choices[column.name] = data.choices[column.name].model_copy(update=convention)
    whole = interpreted(stacked.interpreter, own, choices, progress)
    return replace(whole, parts=stacked.parts)


def _stacked(
    made_from: object,
    data: Dataset,
    files: list[tuple[Append, Source]],
    label: str | None,
    labelled_here: bool,
    progress: Progress,
) -> _Stacked:
    contents, parts, settled, findings = data.contents, [], set(), list(data.contents.diagnostics)
    usual: dict[str, str] = {}
    for step, source in files:
        name = Path(source.path or "").name
        try:
            added = read_added_file(source, data, progress, step.columns, usual, label if labelled_here else None)
            stack = Stack(contents, added.contents, data, step.key, label, labelled_here)
        except Error as problem:
            raise Error(*(in_added_file(each, name, step.table) for each in problem.diagnostics)) from None
        contents, part = stack.joined(name, step.table)
        limits.ROWS.check(len(contents.row_numbers))
        entry = ROWS_REPLACED if part.replaced else ROWS_ADDED
        found = [entry(added=part.added, replaced=part.replaced)] * bool(part.added or part.replaced)
        found += [*stack.findings, *added.contents.diagnostics]
        findings += [in_added_file(each, name, step.table, part.offset) for each in found]
        parts.append(part)
        settled |= added.settled
        usual |= step.columns
    return _Stacked(made_from, ColumnInterpreter(replace(contents, diagnostics=findings)), parts, settled)
