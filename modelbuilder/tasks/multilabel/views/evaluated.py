"""What views and try-it need to know about a model that gives several labels."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from modelbuilder.analysis.evaluated import OutcomeColumns
from modelbuilder.analysis.row_model import EvaluatedRowModel, within
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.dataset import Dataset
from modelbuilder.presentation.figures import Cell, Heading, RowSelection, Table
from modelbuilder.presentation.try_it import Answer
from modelbuilder.runtime.parsing.label_sets import label_matrix
from modelbuilder.targets.classes.evaluated import CLASSES_SHOWN, SMALLEST_PROBABILITY, EvaluatedClasses
from modelbuilder.tasks.multilabel.reading.label_column import read_labels
from modelbuilder.tasks.multilabel.target import LabelSetTarget

FEW_ROWS = 20  # With fewer held-out rows, a label's figures are rough.
_CHANCES_SHOWN = 6


class EvaluatedLabelSets(EvaluatedRowModel):
    """A selection's `actual` is a label that the row has, and `predicted` one that it is given."""

    target: LabelSetTarget
    predicted_output = LabelSetTarget.predicted_output
    error_name, error_power = "log loss", 1.0
    estimate_style = "percent"
    class_nouns = "label", "labels"
    group_metric = "micro-f1"
    show_estimate, show_effect = EvaluatedClasses.show_estimate, EvaluatedClasses.show_effect

    @property
    def classes(self) -> list[str]:
        return self.target.labels

    @cached_property
    def has(self) -> np.ndarray:
        return self.target.learnt(self.labels).astype(bool)

    @cached_property
    def lacking(self) -> np.ndarray:
        """How many labels each row has that were too rare to learn."""
        return np.asarray(self.labels)[:, -1].astype(int)

    @cached_property
    def given(self) -> np.ndarray:
        return self.target.decide(self.predicted, self.target.decision)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.has.sum(axis=0)

    @cached_property
    def estimates(self) -> np.ndarray:
        return self.predicted[:, self.sizes.argmax()].astype(np.float64)

    def class_codes(self, wanted: int | None) -> np.ndarray:
        """Return `wanted` for the rows that have it, and for the others their rarest label, or -1 if they have none."""
        rising = np.argsort(self.sizes, kind="stable")
        codes = np.where(self.has.any(axis=1), rising[self.has[:, rising].argmax(axis=1)], -1)
        return codes if wanted is None else np.where(self.has[:, wanted], wanted, codes)

    def losses(self, predicted: np.ndarray, positions: np.ndarray) -> np.ndarray:
        right = np.where(self.has[positions], predicted, 1 - predicted)
        return -np.log(np.maximum(right, SMALLEST_PROBABILITY)).sum(axis=1, dtype=np.float64)

    def selects(self, selection: RowSelection) -> np.ndarray:
        keep = np.ones(len(self.has), bool)
        if selection.actual is not None:
            keep &= self.has[:, selection.actual]
        if selection.predicted is not None and selection.confidence:
            keep &= within(self.predicted[:, selection.predicted], selection.confidence)
        elif selection.predicted is not None:
            keep &= self.given[:, selection.predicted]
        return keep

    def matching(self, selection: RowSelection) -> np.ndarray:
        """The rows of one label start with its own worst mistakes."""
        positions = super().matching(selection)
        if (label := selection.predicted if selection.actual is None else selection.actual) is None:
            return positions
        off = np.abs(self.has[positions, label] - self.predicted[positions, label])
        return positions[np.lexsort((-off, self.has[positions, label] == self.given[positions, label]))]

    def ranking_values(self, label: Column | None, rows: np.ndarray) -> np.ndarray:
        if label:
            return label_matrix(label.values(rows), [self.classes[self.sizes.argmax()]])[0][:, 0]
        return self.estimates

    def curves(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        moved_most = np.argsort(-np.ptp(predicted, axis=0))[:CLASSES_SHOWN].tolist()
        return {f'probability of "{self.classes[code]}"': predicted[:, code] for code in moved_most}

    def answer(self, outputs: Mapping[str, Any]) -> Answer:
        chances, decision = outputs[self.predicted_output], self.target.decision
        given = self.target.decide(chances[None], decision)[0]
        shown = np.lexsort((-chances, ~given))[: max(_CHANCES_SHOWN, min(given.sum(), 2 * _CHANCES_SHOWN))]
        if (chances >= decision.thresholds).any():
            detail = "Each label has a chance and a threshold of its own."
        else:
            detail = "No label reaches its threshold" + (", so the likeliest is given." if given.any() else ".")
        top = [(self.classes[code], float(chances[code])) for code in shown]
        return Answer(prediction=self._named(given) or "No label", detail=detail, classes=top)

    def to_explain(self, outputs: Mapping[str, Any]) -> tuple[int, float, str]:
        code = int(outputs[self.predicted_output].argmax())
        return code, outputs[self.predicted_output][code], f'the chance of "{self.classes[code][:40]}"'

    def outcome_columns(self, positions: np.ndarray) -> OutcomeColumns:
        has, given = self.has[positions], self.given[positions]
        parts = {
            "Found": map(self._named, has & given),
            "Missed": map(self._named, has & ~given, self.lacking[positions]),
            "False alarms": map(self._named, given & ~has),
        }
        named: OutcomeColumns = [(Heading(title=title), list(cells)) for title, cells in parts.items()]
        return super().outcome_columns(positions) + named

    def group_figures(self, positions: np.ndarray, weights: np.ndarray) -> list[tuple[Heading, Cell]]:
        def share(title: str, meaning: str, among: np.ndarray) -> tuple[Heading, Cell]:
            total, right = weights @ among, weights @ (has & given).sum(axis=1)
            return Heading(title=title, style="percent", explanation=meaning), float(right / total) if total else None

        has, given, lacking = self.has[positions], self.given[positions], self.lacking[positions]
        return [
            share("Recall", "The share of the rows' labels that are found.", has.sum(axis=1) + lacking),
            share("Precision", "The share of the labels given that are right.", given.sum(axis=1)),
        ]

    def how_it_decides(self) -> list[str]:
        words = "A row gets every label whose probability reaches that label's threshold."
        if_none = "its likeliest label" if self.target.decision.fallbacks.any() else "no label"
        own = f"Its maker set some: {rule}. The others" if (rule := self.record.rule_in_words) else "The thresholds"
        return [f"{words} If none does, it gets {if_none}.", f"{own} were chosen on the held-out rows."]

    def limits(self) -> list[str]:
        rare = int((self.sizes < FEW_ROWS).sum())
        rough = f"{rare:,} of the labels had fewer than {FEW_ROWS} held-out rows, so their figures are rough."
        return [*[rough] * bool(rare), f"It gives only its {len(self.classes):,} labels. Any other counts as missed."]

    def further_inputs(self) -> list[str]:
        return self.record.settings.columns_for("label")

    def about_the_data(self, label_aside: str = "") -> tuple[str, Table | None]:
        words, table = super().about_the_data(f" ({len(self.classes):,} different ones)")
        return f"{words} Any label may be named here, however rare, because those are its answers.", table

    def _read_data(self) -> Dataset:
        return read_labels(super()._read_data(), self.record.settings).dataset

    def _named(self, marked: np.ndarray, lacking: int = 0) -> str:
        mark = "; " if self._labels_hold_commas else ", "
        names = [self.classes[code] for code in np.flatnonzero(marked)]
        return mark.join([*names, f"{lacking} too rare to learn"] if lacking else names)

    @cached_property
    def _labels_hold_commas(self) -> bool:
        return any("," in name for name in self.classes)
