"""Reads and checks the pairs."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.diagnostics import Error, Fix
from modelbuilder.diagnostics.catalogue import checks
from modelbuilder.diagnostics.catalogue.general import SETTING_INVALID
from modelbuilder.engine.task import PreparedData
from modelbuilder.project.label_style import LabelStyle
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.parsing.cells import ColumnRule, means_missing
from modelbuilder.tasks.similarity import diagnostics as wordings
from modelbuilder.tasks.similarity import labels, links
from modelbuilder.tasks.similarity.non_matches import FEWEST_GROUPS, with_non_matches
from modelbuilder.tasks.similarity.predictor.scale import MATCH_FROM, Scale
from modelbuilder.tasks.similarity.suggesting import look_unrelated, overlaps, pair_columns
from modelbuilder.tasks.texts.checking import CheckedTexts, TextDraft
from modelbuilder.tasks.texts.rows import Labels
from modelbuilder.tasks.texts.splits import held_share
from modelbuilder.tasks.texts.task import TextTask

KEPT_TOGETHER = "each text on one side"
_ROWS_MEASURED, _FEW_OF_AN_ANSWER = 1000, 10


@dataclass
class CheckedPairs(CheckedTexts):
    is_tangled: bool = False

    def prepare(self, settings: Settings, folder: Path) -> PreparedData:
        from modelbuilder.tasks.texts.preparing import prepare_texts

        share = 0 if "test" in settings.sources else settings.validation.test_share
        if not (share and self.is_tangled and (split := self.cut(share, settings))):
            return prepare_texts(self, settings, folder)
        kept, tested = np.sort(split[0]), split[1]
        rest = replace(self, rows=self.rows[kept], units=self.units[kept])
        prepared = prepare_texts(rest, settings.patched({"validation": {"test_share": None}}), folder)
        return replace(prepared, set_aside=self.rows[tested])

    def cut(self, share: float, settings: Settings) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the rows on either side of a cut that holds out about that share, if there is such a cut."""
        random, may_move = np.random.default_rng(settings.training.seed), settings.validation.method != "time"
        held = [np.flatnonzero(held_share(self.units, share, settings, random))]
        splits = links.cut_apart(links.text_codes(self.rows.texts), self.units, held, may_move, random)
        return splits[0] if splits else None


def labelled_draft(dataset: Dataset, settings: Settings) -> tuple[TextDraft, Scale, ColumnRule | None]:
    """Return the usable pairs with their labels, the scale, and the rule that reads the label's numbers."""
    found = pair_columns(dataset, settings)
    if len(found.texts) != 2:
        raise wordings.TEXTS_NOT_FOUND.error(count=len(found.texts))
    if found.other_labels:
        fix = Fix(label="Choose the label", action="choose-label")
        raise wordings.LABEL_UNCLEAR.error(names=found.other_labels, fixes=[fix])
    draft = TextDraft(dataset, settings, found.texts, [found.label] if found.label else [])
    if found.texts != settings.columns_for("text") or found.label != settings.column_for("label"):
        by = f'"{found.label}"' if found.label else "no label"
        draft.findings.append(wordings.COLUMNS_SUGGESTED(first=found.texts[0], second=found.texts[1], label=by))
    draft.leave_out_blank(*draft.inputs)
    step = 1 + len(draft.rows) // _ROWS_MEASURED
    sample = [draft.cells[name][::step] for name in draft.inputs]
    if not found.label:
        if look_unrelated(*sample):
            first, second = draft.inputs
            if len(settings.columns_for("text")) < 2:
                raise wordings.TEXTS_UNRELATED.error(first=first, second=second)
            draft.findings.append(wordings.TEXTS_SEEM_UNRELATED(first=first, second=second))
        draft.take_labels(Labels(labels.as_labels(np.ones(len(draft.rows))), np.ones(len(draft.rows), bool), []))
        return draft, labels.ANY_MATCH, None
    cells, rule = draft.cells[found.label], dataset.column(found.label).as_kind("number").rule
    if all(map(means_missing, cells)):
        raise draft.refusal(checks.LABEL_EMPTY(column=found.label))
    overlap = np.full(len(cells), np.nan)
    overlap[::step] = overlaps(*sample)
    scale = labels.find_scale(rule, cells, overlap)
    if labels.is_turned(scale):
        draft.findings.append(wordings.SCALE_TURNED(column=found.label, scale=labels.scale_in_words(scale)))
    draft.take_labels(labels.read_labels(scale, rule, cells, draft.row_numbers))
    return draft, scale, rule


def check_pairs(task: TextTask, dataset: Dataset, settings: Settings) -> CheckedPairs:
    draft, scale, rule = labelled_draft(dataset, settings)
    if not rule and "test" in settings.sources:
        advice = "The data has no label, so a test file has none to be judged by. Use --test-share."
        raise SETTING_INVALID.error(value="test", setting="an option for pairs that all match", advice=advice)
    if not len(draft.rows):
        raise draft.refusal(checks.TOO_FEW_ROWS(count=0, fewest=FEWEST_GROUPS))
    codes, likeness = links.text_codes({name: draft.cells[name] for name in draft.inputs}), draft.labels[:, 0]
    groups, sampled = links.linked_groups(codes), bool(likeness.min() >= 1)
    draft.report(_conflicting(codes, likeness), wordings.PAIRS_CONFLICT)
    for answer, count in ((scale.match, np.sum(likeness == 1)), (scale.no_match, np.sum(likeness == 0))):
        if answer and not sampled and count < _FEW_OF_AN_ANSWER:
            draft.findings.append(wordings.ANSWER_RARE(count=int(count), answer=answer, column=draft.label_columns[0]))
    tangled = links.is_tangled(groups) and not sampled
    details = {"scale": asdict(scale), "sampled": sampled, "words": labels.scale_in_words(scale)}
    fields = {"details": details, "label_rule": rule.to_dict() if rule else {}, "label_style": _style(scale)}
    shared = draft.checked(task, None if tangled else groups, KEPT_TOGETHER, **fields)
    checked, findings = CheckedPairs(**vars(shared), is_tangled=tangled), shared.description.findings
    if sampled:
        groups, in_order = (
            links.linked_groups(links.text_codes(checked.rows.texts)),
            settings.validation.method == "time",
        )
        if min(len(np.unique(each)) for each in (groups, checked.units)) < FEWEST_GROUPS:
            raise Error(wordings.TOO_FEW_MATCHES(fewest=FEWEST_GROUPS), *findings)
        checked.rows, checked.units = with_non_matches(
            checked.rows, groups, checked.units, in_order, settings.training.seed
        )
        made = wordings.NON_MATCHES_MADE if rule else wordings.ALL_TAKEN_AS_MATCHES
        findings.append(made(count=len(checked.rows) - len(shared.rows)))
    elif tangled:
        can_be_cut = checked.cut(settings.validation.holdout_share, settings) is not None
        entry = wordings.TEXTS_LINKED if can_be_cut else wordings.TEXTS_INSEPARABLE
        findings.append(entry(share=np.bincount(groups).max() / len(groups)))
    return checked


def _conflicting(codes: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """Mark the pairs that are listed again, in either order, with a label at least half of the scale away."""
    pair_of = np.unique(codes.min(axis=1) * (codes.max() + 1) + codes.max(axis=1), return_inverse=True)[1]
    lowest, highest = np.full(len(codes), np.inf), np.full(len(codes), -np.inf)
    np.minimum.at(lowest, pair_of, likeness)
    np.maximum.at(highest, pair_of, likeness)
    return (highest - lowest)[pair_of] >= MATCH_FROM


def _style(scale: Scale) -> LabelStyle:
    """Give answers such as 0 and 1, or true and false, back as what they were."""
    answers = scale.no_match, scale.match
    if all(each.removeprefix("-").isdecimal() for each in answers):
        return LabelStyle(type="int64", values={each: int(each) for each in answers})
    if {each.casefold() for each in answers} == {"true", "false"}:
        return LabelStyle(type="bool", values={each: each.casefold() == "true" for each in answers})
    return LabelStyle()
