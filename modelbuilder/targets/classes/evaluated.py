"""What views and try-it need to know about a model that predicts a class."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from modelbuilder.analysis.evaluated import OutcomeColumns
from modelbuilder.analysis.row_model import EvaluatedRowModel, within
from modelbuilder.data.interpreting.column import Column
from modelbuilder.presentation.figures import Cell, Heading, RowSelection, Table
from modelbuilder.presentation.try_it import Answer
from modelbuilder.project.money import EXPECTED_PROFIT
from modelbuilder.project.review import AUTOMATIC, ClassWorkload, percent
from modelbuilder.targets.classes.profit import about
from modelbuilder.targets.classes.review import Triage
from modelbuilder.targets.classes.small import FEW_OF_A_CLASS
from modelbuilder.targets.classes.target import ClassesTarget

SMALLEST_PROBABILITY = 1e-6
CLASSES_SHOWN = 4


class EvaluatedClasses(EvaluatedRowModel):
    target: ClassesTarget
    predicted_output = ClassesTarget.predicted_output
    error_name, error_power = "log loss", 1.0
    estimate_style = "percent"
    has_second_opinions = True  # A quick model can judge the labels of the rows that were not held out.

    class_nouns = "class", "classes"

    def class_codes(self, wanted: int | None) -> np.ndarray:
        """Return the class whose words each held-out row can show. It is `wanted` for every row that has that."""
        return self.labels

    def has_table(self) -> bool:
        """Return whether the rows that the run was trained on are at hand."""
        return bool(self.inputs_if_readable())

    @property
    def classes(self) -> list[str]:
        return self.target.classes

    @property
    def positive(self) -> int:
        """The code of the class of interest or, where there is none, of the last class."""
        return self.classes.index(self.record.positive or self.classes[-1])

    @cached_property
    def estimates(self) -> np.ndarray:
        return self.predicted[:, self.positive].astype(np.float64)

    @cached_property
    def decided(self) -> np.ndarray:
        return self.target.decide(self.predicted, self.target.decision, self.truth.amounts)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.predicted[np.arange(len(self.decided)), self.decided].astype(np.float64)

    def losses(self, predicted: np.ndarray, positions: np.ndarray) -> np.ndarray:
        own = predicted[np.arange(len(positions)), self.labels[positions]]
        return -np.log(np.maximum(own, SMALLEST_PROBABILITY), dtype=np.float64)

    def selects(self, selection: RowSelection) -> np.ndarray:
        keep = within(self.confidence, selection.confidence)
        if selection.actual is not None:
            keep &= self.labels == selection.actual
        if selection.predicted is not None:
            keep &= self.decided == selection.predicted
        return keep

    def ranking_values(self, label: Column | None, rows: np.ndarray) -> np.ndarray:
        if label:
            codes = label.codes(rows)
            return codes == np.bincount(codes).argmax()
        return self.predicted[:, np.bincount(self.labels).argmax()] if len(self.classes) > 2 else self.estimates

    def curves(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        moved_most = [1] if len(self.classes) == 2 else np.argsort(-np.ptp(predicted, axis=0))[:CLASSES_SHOWN].tolist()
        return {f'probability of "{self.classes[code]}"': predicted[:, code] for code in moved_most}

    def answer(self, outputs: Mapping[str, Any]) -> Answer:
        probabilities, rule = outputs[self.predicted_output], self.record.rule_in_words
        top = [(self.classes[code], float(probabilities[code])) for code in np.argsort(-probabilities)[:CLASSES_SHOWN]]
        detail = rule and f"{'Automatic' if self.record.threshold is None else 'Your'} threshold: {rule}."
        if self.record.money:
            detail = self._worth_acting(outputs["prediction"] == self.record.positive, outputs[EXPECTED_PROFIT])
        detail = f"{self._decision_in_words(outputs)} {detail}".strip()
        return Answer(prediction=str(outputs["prediction"]), detail=detail, classes=top)

    def _decision_in_words(self, outputs: Mapping[str, Any]) -> str:
        rule, automation = self.record.review, self.model.automation
        if rule is None or automation is None:
            return ""
        if outputs["prediction"] in rule.always_review:
            return "For review: this class always is."
        if automation.cut is None:
            return f"For review: {rule.in_words} cannot be promised."
        if outputs["decision"] == AUTOMATIC:
            return f"Automatic: it is at least {percent(automation.cut)} sure."
        if outputs["confidence"] >= automation.cut:
            return "For review: the row is unlike those of training."
        return f"For review: it is less than {percent(automation.cut)} sure."

    def _worth_acting(self, acts: bool, profit: float) -> str:
        expected = f"expected to {'gain' if profit >= 0 else 'lose'} {about(abs(profit))} after its cost"
        if acts or profit < 0:
            return f"{'Worth acting on' if acts else 'Not worth acting on'}: that is {expected}."
        return f"Acting is {expected}, but better rows fill your capacity."

    def to_explain(self, outputs: Mapping[str, Any]) -> tuple[int, float, str]:
        code = self.classes.index(name := self.record.positive or outputs["prediction"])
        return code, outputs[self.predicted_output][code], f'the chance of "{name[:40]}"'

    def show_estimate(self, estimate: float) -> str:
        return f"{estimate:.0%}" if 0.01 <= estimate <= 0.99 else f"{estimate:.1%}"

    def show_effect(self, size: float) -> str:
        return f"{size * 100:.{0 if size >= 0.095 else 1 if size >= 0.001 else 2}f} pts"

    def outcome_columns(self, positions: np.ndarray) -> OutcomeColumns:
        return [
            *super().outcome_columns(positions),
            (Heading(title="Actual"), [self.classes[code] for code in self.labels[positions]]),
            (Heading(title="Predicted"), [self.classes[code] for code in self.decided[positions]]),
            (Heading(title="Confidence", style="percent"), self.confidence[positions]),
        ]

    def remarks(self) -> list[str]:
        if self.record.money or not (parts := self.model.parts):
            return []
        found, real = (" to ".join(f"{end:.0%}" for end in parts[name].interval) for name in ("recall", "precision"))
        name, flags = self.classes[self.target.sought], (self.decided == self.target.sought).any()
        return [
            f'Expect it to find {found} of the "{name}" rows'
            + (f", and {real} of its alarms to be real." if flags else ".")
        ]

    def workload(self) -> list[ClassWorkload]:
        if self.record.review is None or self.model.automation is None:
            return []
        triage = Triage(self.record, self.record.review, self.predicted, self.decided)
        return triage.workload(self.model.automation, self.truth)

    @property
    def group_metric(self) -> str:
        return "log-loss" if self.record.money else "accuracy"  # A rule of money makes cheap mistakes on purpose.

    def group_figures(self, positions: np.ndarray, weights: np.ndarray) -> list[tuple[Heading, Cell]]:
        def share(title: str, meaning: str, marked: np.ndarray, among: np.ndarray) -> tuple[Heading, Cell]:
            counted = weights * among
            value = float(np.average(marked, weights=counted)) if counted.any() else None
            return Heading(title=title, style="percent", explanation=meaning), value

        every_row, name = np.ones(len(positions), bool), self.record.positive
        if name is None:
            meaning = "The average probability of the predicted class. Above the accuracy, the model is too sure."
            return [share("Confidence", meaning, self.confidence[positions], every_row)]
        member, flagged = self.labels[positions] == self.positive, self.decided[positions] == self.positive
        return [
            share("Actual", f'The share of the rows that are "{name}".', member, every_row),
            share("Flagged", f'The share that is predicted "{name}".', flagged, every_row),
            share("Missed", f'The share of the "{name}" rows that is not flagged.', ~flagged, member),
            share("False alarms", "The share of the other rows that is flagged.", flagged, ~member),
        ]

    def how_it_decides(self) -> list[str]:
        record = self.record
        interest = [f'The class of interest is "{record.positive}".'] if record.positive is not None else []
        rest = "the other class" if len(self.classes) == 2 else "the likeliest of the rest"
        review = [record.review_in_words] if record.review_in_words else []
        if not (rule := record.rule_in_words):
            return [*interest, "The model answers with the likeliest class. No threshold was set.", *review]
        return [
            *interest,
            f"The model predicts {rule}, and otherwise {rest}. All scores follow this.",
            *review,
        ]

    def limits(self) -> list[str]:
        rare = int((np.bincount(self.labels, minlength=len(self.classes)) < FEW_OF_A_CLASS).sum())
        rough = f"{rare:,} of the classes had fewer than {FEW_OF_A_CLASS} held-out rows, so their figures are rough."
        always = f"It always answers with one of its {len(self.classes):,} classes, even where none fits."
        assumed = "The costs, the gain and how often acting works were given, not measured. The profit rests on them."
        return [*[rough] * bool(rare), always, *[assumed] * bool(self.record.money)]

    def about_the_data(self, label_aside: str = "") -> tuple[str, Table | None]:
        words, table = super().about_the_data(f" ({len(self.classes):,} classes)")
        return f"{words} Any class may be named here, however rare, because those are its answers.", table
