"""Reads a further file by its own conventions, and rewrites its cells as the project's data would have them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset, column_not_found
from modelbuilder.data.interpreting.findings import as_diagnostics, convention_findings
from modelbuilder.data.interpreting.new_table import open_new_table
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.reading.contents import Contents, Progress, read_contents
from modelbuilder.data.reading.table import TableReader
from modelbuilder.data.shapes import OPPOSITE, TextsByShape
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.diagnostics.catalogue import updating
from modelbuilder.diagnostics.catalogue.values import DATE_AMBIGUOUS, NUMBER_AMBIGUOUS
from modelbuilder.project.column_names import respelt
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import match_columns
from modelbuilder.runtime.headerless import column_order
from modelbuilder.runtime.parsing.adapting import AdaptedRule, FormatHints, adapt_to_evidence
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.parsing.columns import HOW_READ
from modelbuilder.runtime.parsing.dates import iso_dates
from modelbuilder.runtime.parsing.evidence import FormatEvidence
from modelbuilder.runtime.parsing.folding import folded
from modelbuilder.runtime.parsing.numerals import STORED_NUMBER
from modelbuilder.runtime.parsing.truths import TRUTHS

_OTHER_MARK = str.maketrans(".,", ",.", STORED_NUMBER)


@dataclass
class AddedFile:
    contents: Contents  # It has only the columns that the project's data has, under their names there.
    settled: set[str]  # The columns whose cells hold only if they are read by the convention of the project's data.


def read_added_file(
    source: Source,
    data: Dataset,
    progress: Progress,
    told: Mapping[str, str],
    usual: Mapping[str, str],
    also: str | None,
) -> AddedFile:
    """Read a file whose rows are to follow those of `data`. Its findings have the file's own row numbers.

    It is `told` to have other names for some columns, and may have those that were `usual` in earlier files.
    The column `also` is taken from it even if `data` has no such column.
    """
    names, (table, findings) = [column.name for column in data.columns], _opened(source, data)
    further = [also] if also and not data.find(also) else []
    chosen = {
        name if name in further else data.column(name).name: _its_column(spelt, table.names)
        for name, spelt in told.items()
    }
    matched = _matched_names(names, table.names, chosen, usual)
    if table.grid.follow_rules:
        table.grid.follow_rules([replace(each.rule, name=matched.get(each.name, each.name)) for each in data.columns])
    own = read_contents(source, progress, table=table)
    matched = _matched_names(names + further, list(own.cells), chosen, usual)
    findings += own.diagnostics
    for name, spelt in matched.items():
        if folded(name) != folded(spelt) and name not in chosen:
            findings.append(updating.COLUMN_MATCHED(column=name, spelt=spelt))
    if extra := [name for name in own.cells if name not in matched.values()]:
        findings.append(updating.COLUMNS_EXTRA(names=extra, count=len(extra)))
    cells = {name: own.cells[spelt] for name, spelt in matched.items()}
    skipped = {
        number: [
            dict(zip(own.cells, row, strict=False)).get(matched.get(name, ""), "")
            for name in dict.fromkeys([*names, *matched])
        ]
        for number, row in own.skipped.items()
    }
    added = AddedFile(replace(own, cells=cells, skipped=skipped, diagnostics=findings), set())
    _rewrite(added, source, data)
    return added


def unmatched_columns(source: Source, data: Dataset, usual: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Return the data's columns that the file seems to lack, and the file's that the data seems to."""
    wanted, names = [column.name for column in data.columns], _opened(source, data)[0].names
    return _left_over(wanted, names, _matched_names(wanted, names, {}, usual))


def _opened(source: Source, data: Dataset) -> tuple[TableReader, list[Diagnostic]]:
    names = [column.name for column in data.columns]
    dialect = data.format | {"order": column_order(names, set(names), data.format.get("header_row") != 0)}
    return open_new_table(source, [column.rule for column in data.columns], dialect, any_encoding=True)


def _its_column(name: str, names: list[str]) -> str:
    if name not in (found := match_columns([name], names)):
        raise column_not_found(name, names)
    return names[found[name]]


def _left_over(wanted: list[str], names: list[str], matched: dict[str, str]) -> tuple[list[str], list[str]]:
    taken = set(matched.values())
    return [name for name in wanted if name not in matched], [name for name in names if name not in taken]


def _matched_names(
    wanted: list[str], names: list[str], chosen: dict[str, str], usual: Mapping[str, str]
) -> dict[str, str]:
    """Map each wanted column that the file has to its name there."""
    matched = {name: spelt for name, spelt in chosen.items() if spelt in names}
    earlier = {folded(name): spelt for name, spelt in usual.items()}
    for other_names in ({}, earlier):
        absent, free = _left_over(wanted, names, matched)
        sought = {other_names.get(folded(name), name): name for name in absent}
        matched |= {sought[name]: free[place] for name, place in match_columns(list(sought), free).items()}
    near = respelt(*_left_over(wanted, names, matched))
    return matched | {name: spelt for name, spelt in near.items() if [*near.values()].count(spelt) == 1}


def _rewrite(added: AddedFile, source: Source, data: Dataset) -> None:
    contents, cells = added.contents, added.contents.cells
    rules = [column.rule for column in data.columns if column.name in cells]
    for rule in (rule for rule in rules if rule.kind == "category"):
        cells[rule.name] = _as_known_categories(cells[rule.name], rule)
    for rule in (rule for rule in rules if rule.kind == "number"):
        cells[rule.name] = _truths_as_numbers(cells[rule.name], data.column(rule.name))
    ordered = [rule for rule in rules if rule.convention]
    shapes = {rule.name: TextsByShape(cells[rule.name].texts, cells[rule.name].counts) for rule in ordered}
    evidence = {rule.name: FormatEvidence() for rule in ordered}
    for rule in ordered:
        evidence[rule.name].add(shapes[rule.name].format_evidence(rule))
    hints = FormatHints(source.decimal, source.date_order, contents.format["delimiter"], data.format["delimiter"])
    guessed = {each.column for each in data.diagnostics if each.code in (DATE_AMBIGUOUS.code, NUMBER_AMBIGUOUS.code)}
    alike = all(contents.format.get(fact) == data.format.get(fact) for fact in ("type", "delimiter"))
    for rule, adapted in zip(ordered, adapt_to_evidence(ordered, evidence, hints), strict=True):
        name, told = rule.name, source.decimal if rule.kind == "number" else source.date_order
        if name in guessed and alike and not told:
            continue  # The same program wrote both, so these cells may settle what the others left open.
        own = Column(cells[name], adapted.rule, shapes[name])
        contents.diagnostics += _doubts(own, adapted, shapes[name], contents.row_numbers)
        cells[name] = _in_convention_of(rule, own)
        if name not in guessed and (evidence[name].open_marks or adapted.rule.convention != rule.convention):
            added.settled.add(name)


def _doubts(own: Column, adapted: AdaptedRule, shapes: TextsByShape, row_numbers: np.ndarray) -> list[Diagnostic]:
    """Return the finding that the file's convention is a guess, if it is."""
    if not (adapted.inferred or adapted.doubted_marks):
        return []
    other = OPPOSITE[own.rule.convention]
    option = "decimal" if own.kind == "number" else "date_order"
    fix = Fix(label=f"Read them {HOW_READ[other]}", patch={"source": {option: other}})
    return list(as_diagnostics([next(convention_findings(own, shapes, True, fix))], own, row_numbers))


def _in_convention_of(rule: ColumnRule, own: Column) -> Cells:
    """Return the cells as `rule` must meet them, to give the values that they have in their own file."""
    read = ~np.isnan(own.text_values)
    if rule.kind == "number":
        if own.rule.decimal == rule.decimal:
            return own.raw
        # Units and signs stay. A cell that was a slip in its own file reads rightly as it is.
        swapped = arrow.changed(own.raw.texts, read, lambda text: text.translate(_OTHER_MARK))
        fits = np.flatnonzero(Column(Cells(own.raw.codes, swapped), rule).text_values == own.text_values)
        return Cells(own.raw.codes, arrow.replaced(own.raw.texts, fits, arrow.take(swapped, fits)))
    if rule.clock or rule.seasons:
        return own.raw
    differs = Column(own.raw, rule).text_values != own.text_values
    day_counts = arrow.matches(own.raw.texts, r"^\s*[\d.]{5}[.,]?\d*\s*$")  # They would make the column one of words.
    places = np.flatnonzero(read & (differs.any(where=read) | day_counts))
    written = arrow.strings(iso_dates(own.text_values[places]))
    return Cells(own.raw.codes, arrow.replaced(own.raw.texts, places, written))


def _truths_as_numbers(cells: Cells, known: Column) -> Cells:
    """Write TRUE or "yes" as 1, where the data has only 0 and 1."""
    if not np.isin(known.text_values[~np.isnan(known.text_values)], (0, 1)).all():
        return cells
    truths = ((text, TRUTHS.get(folded(text))) for text in cells.texts.to_pylist())
    return Cells(cells.codes, arrow.strings([text if truth is None else str(int(truth)) for text, truth in truths]))


def _as_known_categories(cells: Cells, rule: ColumnRule) -> Cells:
    """Respell what scoring would take for a known category, such as TRUE for "yes", or 7 for "007"."""
    texts = cells.texts.to_pylist()
    known = [rule.category(text) for text in texts]
    respelt_texts = [
        text if rule.key(text) == rule.key(each) else each for text, each in zip(texts, known, strict=True)
    ]
    return Cells(cells.codes, arrow.strings(respelt_texts))
