"""Decides what becomes of the tags that give the label away inside a text, and says why."""

import numpy as np

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.findings import column_fix
from modelbuilder.data.interpreting.kinds import mean_words
from modelbuilder.data.sampling import random_sample
from modelbuilder.data.selecting.checks.tags import Tags, find_quoted_label, find_tags
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.diagnostics.catalogue import leaks
from modelbuilder.runtime.parsing.numerals import number_text

_MOST_RATINGS = 12
_MOST_MISTAKES_LEFT = 0.85  # Of those that guessing makes.
_TEXTS_TO_MEASURE, _LITTLE_LEFT = 300, 0.25
_NOTE_WORDS, _FEWEST_NOTES = 3, 8  # A category with as many words and values is a set of stock notes.


def leave_out_tags(draft: ExamplesDraft, known_leaks: set[str | None], may_be_meant: bool = False) -> None:
    """Take plain tags out of the inputs, and ask about ordinary words that tell the label as well as a tag.

    Where tags `may_be_meant` as the message, they go only if the rest of the inputs tells the label too.
    """
    choices, listed = draft.dataset.choices, draft.first_row_numbers()
    texts = [
        each for each in draft.inputs if each.name not in known_leaks and _is_worded(each, choices[each.name].kind)
    ]
    for column in texts:
        name, kept, text = column.name, choices[column.name].keep_tags, column.as_kind("text")
        found = _tags_in(draft, text, len(texts))
        # Among stock notes, only a tag that comes and goes on the same note was added.
        if found is None or (column is not text and text.without_tags(found.tags).distinct > text.distinct - 2):
            continue
        untagged = text.without_tags(found.tags) if kept is False or (found.plain and not kept) else None
        if untagged and kept is None:
            may_be_the_message = may_be_meant or found.sentences or _little_is_left(text, untagged, draft.rows)
            if may_be_the_message and not _rest_tells(draft, column, untagged):
                untagged = None
        keep = column_fix("Use them anyway" if untagged else "Keep them", name, keep_tags=True)
        drop = column_fix("Leave them out", name, keep_tags=False)
        wording = {"column": name, "label": draft.label.name, "examples": found.examples, "rows": listed}
        if kept:
            draft.add(leaks.TAGS_KEPT, fixes=[drop], severity=None if found.plain else "note", **wording)
        elif untagged:
            draft.inputs[draft.inputs.index(column)] = untagged
            draft.add(leaks.TAGS_LEFT_OUT, fixes=[keep], **wording)
        else:
            draft.add(leaks.WORDS_MAY_LEAK, fixes=[drop, keep], **wording)


def _little_is_left(text: Column, untagged: Column, rows: np.ndarray) -> bool:
    sample = rows[random_sample(len(rows), _TEXTS_TO_MEASURE)]
    before, after = (sum(len(cell or "") for cell in each.values(sample)) for each in (text, untagged))
    return after < _LITTLE_LEFT * before


def _rest_tells(draft: ExamplesDraft, column: Column, untagged: Column) -> bool:
    """Return whether the inputs beat guessing without the tags. If not, those may be the message itself."""
    from modelbuilder.data.selecting.probe.scores import ProbeModel  # Clean data has no use for it.

    inputs = [untagged if each is column else each for each in draft.inputs]
    rest = ProbeModel(draft.rows, draft.target, draft.predicts_number, len(inputs)).score(inputs)
    if len(inputs) > 1 or draft.predicts_number:
        return rest.beats_guessing
    # Among the many words of a text, some seem to help by chance.
    return bool(1 - rest.score < _MOST_MISTAKES_LEFT * (1 - np.bincount(draft.target).max() / len(draft.target)))


def _is_worded(column: Column, chosen_kind: str | None) -> bool:
    if column.kind == "category" and chosen_kind is None:
        return column.distinct >= _FEWEST_NOTES and mean_words(column.raw) >= _NOTE_WORDS
    return column.kind == "text"


def _tags_in(draft: ExamplesDraft, text: Column, texts_in_all: int) -> Tags | None:
    if draft.classes is not None:
        return find_tags(text, draft.rows, draft.target, draft.classes, texts_in_all)
    if draft.label.distinct > _MOST_RATINGS:
        return find_quoted_label(text, draft.rows, draft.target)
    ratings, outcomes = np.unique(draft.target, return_inverse=True)
    return find_tags(text, draft.rows, outcomes, list(map(number_text, ratings.tolist())), texts_in_all)
