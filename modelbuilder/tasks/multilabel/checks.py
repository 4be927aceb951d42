"""The table's steps and checks, for rows that have a set of labels."""

import copy
import re
from dataclasses import dataclass, replace

import numpy as np

from modelbuilder.data.interpreting.findings import column_fix
from modelbuilder.data.interpreting.hashes import first_of_each, row_hashes
from modelbuilder.data.selecting.checks.copies import Copies
from modelbuilder.data.selecting.checks.labels import report_few_rows, require_rows
from modelbuilder.data.selecting.checks.text_leaks import leave_out_tags
from modelbuilder.data.selecting.draft import ExamplesDraft
from modelbuilder.data.selecting.examples import Examples, LabelChecks
from modelbuilder.data.selecting.suggest import is_mainly_text, scenario_for
from modelbuilder.diagnostics import Diagnostic, Error, Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.runtime.parsing.label_sets import label_matrix
from modelbuilder.tasks.multilabel import diagnostics as codes
from modelbuilder.tasks.multilabel.leaks import find_leaks
from modelbuilder.tasks.multilabel.reading.label_column import LabelledData
from modelbuilder.tasks.multilabel.scenarios import FEWEST_ROWS, MOST_LABELS, blank_patch

_OTHER_LABEL = Fix(label="Choose another label", action="choose-label")
_MANY_DISPUTED = 0.1
_RATER = re.compile(r"(?i)(?:^|[\W_])(?:rater|annotator|labell?er|coder|worker|judge)(?:[\W_]?id)?$")


@dataclass
class LabelSetExamples(Examples):
    """`classes` are the labels. `target` is each row's rarest one, by which rows are dealt out and probed."""

    as_read: LabelledData

    @property
    def text_first(self) -> bool:
        return is_mainly_text(self.inputs)

    def labels(self, positions: np.ndarray) -> np.ndarray:
        return label_matrix(self.label.values(self.rows[positions]), self.classes or [])[0]


class LabelSetChecks(LabelChecks):
    def __init__(self, data: LabelledData) -> None:
        self._data, self._sets = data, data.sets

    def read(self, draft: ExamplesDraft) -> None:
        name, missing = draft.label.name, draft.label.is_missing(draft.rows)
        if missing.all():
            raise Error(draft.finding(missing, checks.LABEL_EMPTY, column=name, fixes=[_OTHER_LABEL]))
        if draft.settings.options.get("blank_labels") is None:
            fix = Fix(label="No label applies to them", patch=blank_patch("none"))
            draft.report(self._data.blank[draft.rows], codes.LABELS_BLANK, column=name, fixes=[fix])
        draft.rows = draft.rows[~missing]

    def encode(self, draft: ExamplesDraft) -> None:
        require_rows(draft)
        name, sets = draft.label.name, draft.label.codes(draft.rows)
        ranked = list(counts := self._data.counts(draft.rows))
        learnt = [label for label in ranked if counts[label] >= FEWEST_ROWS][:MOST_LABELS]
        if len(learnt) < 2:
            wording = {"number": len(ranked), "names": ranked, "fewest": FEWEST_ROWS, "fixes": [_OTHER_LABEL]}
            raise codes.TOO_FEW_LABELS.error(column=name, **wording)
        if not np.ptp(sets):
            value = draft.label.cells(draft.rows[:1])[0]
            raise checks.LABEL_CONSTANT.error(column=name, value=value, fixes=[_OTHER_LABEL])
        report_few_rows(draft)
        if rare := ranked[len(learnt) :]:
            entry = codes.TOO_MANY_LABELS if counts[rare[0]] >= FEWEST_ROWS else codes.LABELS_RARE
            has_rare = ~np.array(list(map(set(learnt).issuperset, self._sets)))
            wording = {"number": len(rare), "names": rare, "fewest": FEWEST_ROWS, "most": MOST_LABELS}
            draft.report(has_rare[sets], entry, column=name, **wording)
        if self._has_one_label_each(sets):
            instead = scenario_for("category", is_mainly_text(draft.inputs))
            patch = {"scenario": instead.name, "options": None, "roles": {"label": name}, "training": {"metric": None}}
            fixes = [Fix(label=f"{instead.title} instead", patch=patch)] * (len(self._data.sources) == 1)
            draft.add(codes.ONE_LABEL_EACH, column=name, fixes=fixes)
        draft.classes = sorted(learnt)
        places = {label: place for place, label in enumerate(draft.classes)}
        rarest = [min(filter(places.__contains__, each), key=counts.__getitem__, default="") for each in self._sets]
        draft.target = np.array([places.get(each, len(places)) for each in rarest], np.int32)[sets]
        self._leave_out_rater(draft)

    def find_leaks(self, draft: ExamplesDraft) -> tuple[list[str], list[Diagnostic]]:
        return find_leaks(draft)

    def leave_out_tags(self, draft: ExamplesDraft, known_leaks: set[str | None]) -> None:
        """A tag shows best in the rows that have no other label."""
        alone = np.array([len(each) == 1 for each in self._sets])[draft.label.codes(draft.rows)]
        alone &= draft.target < len(draft.classes or ())
        if len(np.unique(draft.target[alone])) > 1:
            some = copy.copy(draft)  # It shares the inputs and the findings.
            some.rows, some.target = draft.rows[alone], draft.target[alone]
            leave_out_tags(some, known_leaks, may_be_meant=True)

    def find_copies(self, draft: ExamplesDraft) -> Copies:
        """Rows with one text count as copies whatever their labels, since several people may have labelled it."""
        copies, units = super().find_copies(draft), _same_texts(draft)
        if units is None:
            return copies
        sets = draft.label.codes(draft.rows)
        disputed = np.isin(units, units[sets != sets[units]])
        draft.retract(draft.label.name, checks.LABELS_CONFLICT)
        entry = codes.TEXTS_RATED_AGAIN
        if self._has_one_label_each(sets) and disputed.mean() > _MANY_DISPUTED:
            draft.retract(draft.label.name, codes.ONE_LABEL_EACH)
            entry = codes.ROW_FOR_EACH_LABEL
        draft.report(disputed, entry, texts=len(np.unique(units[disputed])))
        return replace(copies, units=units)

    def _has_one_label_each(self, sets: np.ndarray) -> bool:
        return max(len(self._sets[each]) for each in np.unique(sets)) == 1

    def _leave_out_rater(self, draft: ExamplesDraft) -> None:
        raters = [
            each for each in draft.inputs if _RATER.search(each.name) and not draft.dataset.choices[each.name].role
        ]
        for column in raters if raters and len(raters) < len(draft.inputs) else ():
            others = [each for each in draft.inputs if each not in raters]
            if len(np.unique(row_hashes(others, draft.rows))) < 0.9 * len(draft.rows):
                draft.inputs.remove(column)
                draft.dataset = draft.dataset.ignoring([column.name])
                fix = column_fix("Use it anyway", column.name, role="input")
                draft.add(codes.RATER_LEFT_OUT, column=column.name, fixes=[fix])


def _same_texts(draft: ExamplesDraft) -> np.ndarray | None:
    """For each row, return the position of the first with its texts, if the inputs are mainly texts that recur."""
    if not is_mainly_text(draft.inputs):
        return None
    texts = [each for each in draft.inputs if each.kind == "text"]
    units, everything = first_of_each(row_hashes(texts, draft.rows)), np.arange(len(draft.rows))
    blank = np.logical_and.reduce([each.is_missing(draft.rows) for each in texts])
    units[blank] = everything[blank]
    return None if np.array_equal(units, everything) else units
