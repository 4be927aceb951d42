"""Works out how a column's cells list several labels: by which mark, and which labels hold that mark themselves."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from modelbuilder.data import arrow
from modelbuilder.data.reading.cells import Cells
from modelbuilder.data.sampling import random_sample
from modelbuilder.runtime.parsing.cells import means_missing, tidy_text
from modelbuilder.runtime.parsing.folding import folded
from modelbuilder.runtime.parsing.label_sets import LabelSplitter, known_parts, listed_labels, pieces_of
from modelbuilder.runtime.parsing.numerals import unguarded

_PLAIN_MARKS = ("|", "\n", "\t", ";#", ";", "、", "；", "，", "،")  # A label's own name hardly ever holds these.
_OTHER_MARKS = ("#", ",", "/", "+", "&", " ")
_MARK_BESIDES_SPACES = re.compile(r"[,;|\n\t、；，،]| [-–/+&>] ")
_FRACTION = re.compile(r"-?\d+\.\d*[1-9]\d*")
_TEXTS_TO_JUDGE, _TEXTS_TO_GLANCE_AT = 5_000, 400
_LONGEST_GLANCED_CELL, _LONGEST_USUAL_LABEL = 2_000, 80
_SOME_MOVE, _MOST_MOVE = 0.2, 0.6


@dataclass(frozen=True)
class ListForm:
    mark: str = ""  # It is empty if the cells are lists in brackets, or have one label each.
    whole: tuple[str, ...] = ()  # The labels that hold the mark.
    spaced: bool = False  # A space follows the mark.
    names: tuple[str, ...] = ()  # The labels that are also told apart where another mark stands between them.

    @property
    def splitter(self) -> LabelSplitter:
        return LabelSplitter(self.mark, self.whole + self.names)


def counted_texts(cells: Cells, most: int | None = None) -> Counter[str]:
    """Return the different texts that are not blank, or a sample of them, each with its number of rows."""
    places = random_sample(len(cells.texts), most or len(cells.texts))
    counts = Counter[str]()
    for text, count in zip(arrow.take(cells.texts, places).to_pylist(), cells.counts[places].tolist(), strict=True):
        counts[unguarded(tidy_text(text))] += count
    return Counter({text: count for text, count in counts.items() if not means_missing(text)})


def list_form(cells: Cells, mark: str | None = None, keep_whole: bool = True) -> ListForm:
    """Return the form of a column that is known to hold labels. `mark` is the user's, if they named one."""
    texts = counted_texts(cells)
    bare = {text: count for text, count in texts.items() if listed_labels(text) is None}
    if is_detected := mark is None:
        usual = "," if 2 * sum("," in text for text in bare) > len(texts) else ""
        mark = _likeliest_form(counted_texts(cells, _TEXTS_TO_JUDGE), _SOME_MOVE).mark or usual
    form = _form_with(mark or "", bare, keep_whole)
    # Where each label has its place, as a topic and its subtopic do, every cell would pass for one label.
    has_several = any(len(names or ()) > 1 for names in map(form.splitter, texts))
    form = form if has_several else replace(form, whole=())
    return _with_names(form, bare) if is_detected else form


def example_of_several(cells: Cells) -> str:
    """Return a cell with several labels if the column is plainly one of labels, and otherwise "". This is quick."""
    if arrow.lengths(cells.texts.slice(0, _TEXTS_TO_GLANCE_AT)).max(initial=0) > _LONGEST_GLANCED_CELL:
        return ""
    texts = counted_texts(cells, _TEXTS_TO_GLANCE_AT)
    split = _likeliest_form(texts, _MOST_MOVE, spaces_part_words=False).splitter
    lists = {text: [folded(name) for name in split(text) or ()] for text in texts}
    several = [text for text, names in lists.items() if len(names) > 1]
    uses = Counter(name for names in lists.values() for name in set(names))
    # Labels come again in other company, and not twice in a cell. The words or tokens of a text do neither.
    recurring = sum(count for name, count in uses.items() if count > 1 and len(name) <= _LONGEST_USUAL_LABEL)
    repeating = sum(len(set(lists[text])) < len(lists[text]) for text in several)
    if len(several) < 2 or recurring < 0.7 * uses.total() or repeating > 0.05 * len(several):
        return ""
    if any(map(_FRACTION.fullmatch, uses)):  # These are measures, such as the corners of a box.
        return ""
    in_brackets = listed_labels(example := max(several, key=texts.__getitem__)) is not None
    return example if in_brackets or _share_that_moves(list(lists.values())) >= _MOST_MOVE else ""


def _likeliest_form(texts: Mapping[str, int], least_moving: float, spaces_part_words: bool = True) -> ListForm:
    """Of the marks that could part labels, choose the one that needs the fewest letters to spell them all."""
    bare = {text: count for text, count in texts.items() if listed_labels(text) is None}
    # Beside lists, a bare cell is one label, as Label Studio writes it.
    marks = _PLAIN_MARKS if len(texts) - len(bare) > 0.1 * len(texts) else (*_PLAIN_MARKS, *_OTHER_MARKS)
    are_codes = all(text.replace(" ", "").isdigit() for text in bare)
    # Beside another mark the spaces are within labels, though "food price, food quality" is shorter to spell in words.
    has_other_marks = sum(bool(_MARK_BESIDES_SPACES.search(text)) for text in bare) > 0.1 * len(bare)
    best, fewest = ListForm(), np.inf
    for mark in marks:
        if mark == " " and not are_codes and (has_other_marks or not spaces_part_words):
            continue
        if not any(len(pieces_of(text, mark)) > 1 for text in bare):
            continue
        form = _form_with(mark, bare, keep_whole=True)
        lists = [[folded(name) for name in names or ()] for names in map(form.splitter, bare)]
        if mark in _PLAIN_MARKS or _share_that_moves(lists) >= least_moving:
            letters = sum(map(len, {name for names in lists for name in names}))
            if letters < fewest:
                best, fewest = form, letters
    return best


def _with_names(form: ListForm, texts: Iterable[str]) -> ListForm:
    """Name the labels of these cells, but for those that are only other labels with another mark between them."""
    names = {name for each in map(form.splitter, texts) for name in each or ()}
    known = set(map(folded, names))
    return replace(form, names=tuple(sorted(name for name in names if len(known_parts(name, known)) == 1)))


def _share_that_moves(lists: list[list[str]]) -> float:
    """Return the share of the later labels that also start a cell. The parts of "Paris, France" keep their places."""
    leading, later = {names[0] for names in lists if names}, [name for names in lists for name in names[1:]]
    return sum(name in leading for name in later) / max(len(later), 1)


def _form_with(mark: str, texts: Mapping[str, int], keep_whole: bool) -> ListForm:
    pieces = [pieces_of(text, mark) for text in texts]
    later = [piece for each in pieces for piece in each[1:]]
    spaced = 2 * sum(piece.startswith(" ") for piece in later) > len(later)
    whole = _whole_labels(pieces, mark) if keep_whole and mark not in _PLAIN_MARKS else ()
    return ListForm(mark, whole, spaced)


def _whole_labels(cells: list[list[str]], mark: str) -> tuple[str, ...]:
    """Return the runs of pieces that only ever come together, as "Arts" and "crafts" do in "Arts, crafts"."""
    keys = [[folded(piece) for piece in pieces] for pieces in cells]
    after: dict[str | None, set[str | None]] = defaultdict(set)  # None is the edge of a cell.
    before: dict[str | None, set[str | None]] = defaultdict(set)
    for each in keys:
        for first, second in pairwise([None, *each, None]):
            after[first].add(second)
            before[second].add(first)
    # "Yes" may open several options, and "etc.)" may close several.
    opening = {key for key, nexts in after.items() if all(each and before[each] == {key} for each in nexts)}
    closing = {key for key, lasts in before.items() if all(each and after[each] == {key} for each in lasts)}
    whole = set()
    for pieces, each in zip(cells, keys, strict=True):
        run = pieces[:1]
        for piece, (first, second) in zip(pieces[1:], pairwise(each), strict=True):
            are_codes = first.isdigit() and second.isdigit()
            if (first in opening or second in closing) and first and not are_codes:
                run.append(piece)
            else:
                whole.add(tuple(run))
                run = [piece]
        whole.add(tuple(run))
    return tuple(sorted({mark.join(run).strip() for run in whole if len(run) > 1}))
