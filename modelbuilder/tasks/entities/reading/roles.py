"""Finds the column of texts and the column of entities, and recognises a table that has both."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.reading.table import TableReader
from modelbuilder.data.reading.tokens.lists import literal
from modelbuilder.data.reading.tokens.tables import TAGS_NAME, TOKENS_NAME
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.table_layout import TOKENS_APART
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.runtime.header_names import match_columns
from modelbuilder.scenarios.description import Hint
from modelbuilder.tasks.entities.diagnostics import NO_TEXT
from modelbuilder.tasks.entities.predictor.finder import TEXT_NAMES
from modelbuilder.tasks.entities.reading import forms
from modelbuilder.tasks.entities.reading.offsets import fits
from modelbuilder.tasks.entities.reading.standing import tool_columns

_TEXT_NAME = re.compile("|".join(map(re.escape, TEXT_NAMES)), re.IGNORECASE)
_NOT_THE_LABEL = re.compile(r"(?i)predictions?|drafts|tokens|sents|pos(?:_tags)?|chunk_tags")
_CELLS_JUDGED = 30

Columns = Mapping[str, Cells]


def find_columns(dataset: Dataset, settings: Settings) -> tuple[str, str | None]:
    """Return the names of the text's column and the label's, by the user's word or else by their cells."""
    text, label = (_named(dataset, settings.column_for(role)) for role in ("text", "label"))
    columns = _of_words(dataset)
    label = label or _spans_column(columns, text) or _numbered_tags(columns)
    if not (text := text or _text_column(columns, label)):
        raise NO_TEXT.error()
    return text, label


def helper_columns(names: Sequence[str], taken: Collection[str | None]) -> list[str]:
    """Return the other columns that may be needed to read the spans."""
    return [name for name in (*tool_columns(names), *filter(TOKENS_NAME.fullmatch, names)) if name not in taken]


def hint(dataset: Dataset, settings: Settings) -> Hint | None:
    if any(each.title == TOKENS_APART.title for each in dataset.diagnostics):  # Its sentences will have other columns.
        return Hint("Each word has a tag that says what it names.", "find such words in new texts", True, {})
    columns = _of_words(dataset)
    if (label := _spans_column(columns, None)) and (text := _text_column(columns, label)):
        why = f'"{label}" marks words in "{text}", each with its kind.'
        return Hint(why, "find such words in new texts", is_sure=True, roles={"text": text, "label": label})
    kinds = {each.kind for each in dataset.columns if not each.constant}
    if "text" in kinds and kinds.isdisjoint(("number", "category")) and (text := _text_column(columns, None)):
        return Hint(f'You can mark the names in "{text}".', "find them in new texts", False, {"text": text})
    return None


def columns_in(source: Source, wanted: Sequence[str]) -> dict[str, str]:
    """Return what another file calls a model's text and label, since each tool has its own names, and its helpers."""
    try:
        table = TableReader(source, wanted[:1], quick=True)
        first_rows = next(table.chunks(), None)
    except Error:  # It is reported when the file is read in full.
        return {}
    if first_rows is None:
        return {}
    columns = {name: Cells.of([column]) for name, column in zip(table.names, first_rows.columns, strict=True)}
    own = {name: table.names[place] for name, place in match_columns(wanted[:2], table.names).items()}
    label = own.get(wanted[1]) if wanted[1:] else None
    label = label or _spans_column(columns, own.get(wanted[0]))
    text = own.get(wanted[0]) or _text_column(columns, label)
    if not text or not (label or text in own.values() or _TEXT_NAME.fullmatch(text)):
        return {}
    if not (label and wanted[1:]):
        return {wanted[0]: text}
    helpers = helper_columns(table.names, (text, label, *wanted[:2]))
    return {wanted[0]: text, wanted[1]: label} | dict(zip(helpers, helpers, strict=True))


def _of_words(dataset: Dataset) -> Columns:
    return {each.name: each.raw for each in dataset.columns if not each.is_ordered}


def _named(dataset: Dataset, name: str | None) -> str | None:
    """A file of tokens is read under other names than its header has, and either may be given."""
    if name is None:
        return None
    renamed = dataset.format.get("renamed", {})
    place = match_columns([name], list(renamed)).get(name)
    return dataset.column(name if place is None else list(renamed.values())[place]).name


def _some_cells(column: Cells) -> list[str]:
    """Return different cells from all over a column, but no blank one or empty list."""
    places = np.linspace(0, len(column.texts) - 1, min(len(column.texts), _CELLS_JUDGED)).astype(int)
    return [cell for cell in arrow.take(column.texts, places).to_pylist() if cell.strip() not in ("", "[]")]


def _spans_column(columns: Columns, text: str | None) -> str | None:
    merits = {}
    for name, column in columns.items():
        if name != text and not _NOT_THE_LABEL.fullmatch(name):
            cells = _some_cells(column)
            # A single tag, such as a blood group, is no list.
            values = [forms.value_of(cell) for cell in cells if " " in cell or "," in cell]
            shown = sum(map(forms.shows_entities, values))
            if shown and 2 * sum(each is not None for each in values) >= len(cells):
                merits[name] = bool(TAGS_NAME.fullmatch(name)), shown
    return max(merits, key=merits.__getitem__, default=None)


def _numbered_tags(columns: Columns) -> str | None:
    """Such tags cannot be used, but choosing them lets the checks say so."""
    named = list(filter(TAGS_NAME.fullmatch, columns)) if any(map(TOKENS_NAME.fullmatch, columns)) else []
    return next((name for name in reversed(named) if any(map(literal, _some_cells(columns[name])))), None)


def _text_column(columns: Columns, label: str | None) -> str | None:
    """Choose the column that the spans fit, then by its name, and then by the length of its cells."""
    values = {}
    if spans := columns.get(label or ""):
        rows = spans.rows_with(arrow.lengths(spans.texts) > len("[]"))[:_CELLS_JUDGED]
        values = {row: forms.value_of(spans.text(row)) for row in rows.tolist()}

    def merit(name: str) -> tuple[bool, bool, float]:
        fitting, column = 0, columns[name]
        for row, value in values.items():
            with suppress(forms.BadCell):
                marks = forms.marks_in(value, text := column.text(row), None) or []
                fitting += any(fits(text, each) for each in marks)
        return 2 * fitting > len(values), bool(_TEXT_NAME.fullmatch(name)), column.texts.nbytes / len(column.texts)

    plain = (name for name, column in columns.items() if name != label and _is_plain(_some_cells(column)))
    return max(plain, key=merit, default=None)


def _is_plain(cells: list[str]) -> bool:
    return 2 * sum(literal(cell) is None and any(map(str.isalpha, cell)) for cell in cells) > len(cells)
