"""Checks that texts and their spans can be learnt from."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from modelbuilder.data.reading.tokens.columns import DOCUMENT_NAME
from modelbuilder.diagnostics import Diagnostic, Fix
from modelbuilder.presentation.wording import shorten
from modelbuilder.tasks.entities import diagnostics
from modelbuilder.tasks.entities.reading import forms
from modelbuilder.tasks.entities.reading.kinds import MOST_KINDS
from modelbuilder.tasks.entities.reading.labelled import EntityTexts
from modelbuilder.tasks.entities.spans import KIND
from modelbuilder.tasks.texts.checking import CheckedTexts, TextDraft
from modelbuilder.tasks.texts.rows import Labels, text_hashes
from modelbuilder.trainers.ragged import Ragged, owners

if TYPE_CHECKING:
    from modelbuilder.tasks.entities.task import EntityTask

_FEWEST_TEXTS, _FEWEST_OF_A_KIND, _FEWEST_DOCUMENTS = 5, 10, 5
_MOST_BAD, _MOST_CUT = 0.25, 0.5  # Beyond these shares, the spans that look right are probably so by chance.
_COMMONEST = 10
_MARK = Fix(label="Mark entities…", action="mark-entities")


def check_entities(task: "EntityTask", read: EntityTexts) -> CheckedTexts:
    draft, kinds = read.draft, read.kinds
    refusal = _refusal(read)
    _hide_unread(read)
    draft.take_labels(Labels(read.spans, read.labelled, read.findings))
    if refusal:
        raise draft.refusal(refusal)
    draft.findings += _rare_kinds(draft, kinds)
    draft.report(_conflicts(read.texts, draft.labels), diagnostics.MARKED_DIFFERENTLY)
    checked = draft.checked(task, *_documents(draft), classes=kinds)
    checked.description.details["spans"] = _described(read.texts, draft.labels, kinds)
    checked.description.details["without_entities"] = draft.settings.options.get("without_entities")
    return checked


def _hide_unread(read: EntityTexts) -> None:
    """Blank what nobody has marked yet, which would teach that it has no entities. The places stay as they are."""
    is_partial = np.isin(np.arange(len(read.texts)), list(read.unread)) & read.labelled
    read.draft.report(is_partial, diagnostics.PARTLY_MARKED, column=read.label_column, fixes=[_MARK])
    for row in np.flatnonzero(is_partial).tolist():
        is_hidden = np.zeros(len(text := read.texts[row]), bool)
        for start, end in read.unread[row]:
            is_hidden[start:end] = True
        for start, end, _ in read.spans.items[read.spans.offsets[row] : read.spans.offsets[row + 1]]:
            is_hidden[start:end] = False  # Saving the file with other line ends may have moved it there.
        letters = (" " if hidden else letter for letter, hidden in zip(text, is_hidden, strict=True))
        read.texts[row] = "".join(letters).rstrip()


def _refusal(read: EntityTexts) -> Diagnostic | None:
    with_spans, column = np.count_nonzero(np.diff(read.spans.offsets)), read.label_column
    if read.bad_rows > _MOST_BAD * (read.bad_rows + with_spans):
        first = max(read.findings, key=lambda each: (each.code == diagnostics.SPAN_INVALID.code, each.count or 0))
        if forms.TAG_NUMBERS in first.message:
            read.findings.remove(first)  # Its advice, to mark these rows again, would mislead.
            return diagnostics.TAGS_NUMBERED(column=column)
        return diagnostics.TOO_MANY_INVALID(count=read.bad_rows, column=column, text=read.text_column, rows=first.rows)
    if not with_spans:
        return diagnostics.NO_ENTITIES(fixes=[_MARK])
    if read.cut_spans > _MOST_CUT * len(read.spans.items):
        rows = next(each.rows for each in read.findings if each.title == diagnostics.WORDS_CUT.title)
        return diagnostics.TOO_MANY_CUT(count=read.cut_spans, column=column, text=read.text_column, rows=rows)
    if len(read.kinds) > MOST_KINDS:
        return diagnostics.TOO_MANY_KINDS(count=len(read.kinds), most=MOST_KINDS, column=column, kinds=read.kinds)
    if with_spans < _FEWEST_TEXTS:
        return diagnostics.TOO_FEW_ENTITIES(count=with_spans, fewest=_FEWEST_TEXTS, fixes=[_MARK])
    return None


def _rare_kinds(draft: TextDraft, kinds: list[str]) -> Iterator[Diagnostic]:
    of_kind = draft.labels.items[:, KIND]
    is_rare = np.bincount(of_kind, minlength=len(kinds)) < _FEWEST_OF_A_KIND
    if rare := [kinds[kind] for kind in np.flatnonzero(is_rare)]:
        rows = draft.row_numbers[np.unique(owners(draft.labels)[is_rare[of_kind]])]
        yield diagnostics.KINDS_RARE(number=len(rare), kinds=rare, fewest=_FEWEST_OF_A_KIND, rows=rows)


def _conflicts(texts: list[str], spans: Ragged) -> np.ndarray:
    """Mark the rows whose text comes again with other spans."""
    counts, ways = Counter(texts), dict[str, set[bytes]]()
    for row, text in enumerate(texts):
        if counts[text] > 1:
            ways.setdefault(text, set()).add(spans.items[spans.offsets[row] : spans.offsets[row + 1]].tobytes())
    return np.array([len(ways.get(text, ())) > 1 for text in texts], bool)


def _documents(draft: TextDraft) -> tuple[np.ndarray | None, str]:
    """The sentences of a document share their names, so a split that parted them would flatter the model."""
    for column in draft.dataset.columns:
        if DOCUMENT_NAME.fullmatch(column.name) and column.name not in draft.cells:
            names = [name or f"\0{row}" for row, name in enumerate(column.cells(draft.rows))]
            if _FEWEST_DOCUMENTS <= len(set(names)) < len(names):
                return text_hashes(names), "each document on one side"
    return None, ""


def _described(texts: list[str], spans: Ragged, kinds: list[str]) -> dict[str, object]:
    each_span = zip(owners(spans).tolist(), spans.items.tolist(), strict=True)
    commonest = Counter(texts[row][start:end] for row, (start, end, _) in each_span).most_common(_COMMONEST)
    counts = np.bincount(spans.items[:, KIND], minlength=len(kinds)).tolist()
    top = {shorten(words, 80): count for words, count in commonest}
    return {"count": len(spans.items), "top": top, "kinds": dict(zip(kinds, counts, strict=True))}
