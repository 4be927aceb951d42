"""A run as a comparison needs it, and the table of both runs' answers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from modelbuilder.analysis.evaluated import EvaluatedModel
from modelbuilder.analysis.run_comparison import FairRows, Side
from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.diagnostics import Error
from modelbuilder.diagnostics.catalogue.updating import LABELS_DIFFER
from modelbuilder.engine.held_out import Truth
from modelbuilder.project.column_names import respelt
from modelbuilder.project.money import MoneyRule
from modelbuilder.project.runs import RunRecord
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.runtime.steps import steps_for
from modelbuilder.targets.classes.target import ClassesTarget
from modelbuilder.targets.summed import SummedTarget
from modelbuilder.tasks.table.cautions import ProjectPredictor
from modelbuilder.tasks.table.seen_rows import SeenRows

BLOCKS = 12


class Contestant:
    def __init__(self, evaluated: EvaluatedModel) -> None:
        self.evaluated, self.run = evaluated, evaluated.record
        self.label_rule = ColumnRule.from_dict(self.run.label_rule)
        # A copy, since a comparison may give it the other run's class of interest.
        self.target = cast(SummedTarget, type(evaluated.target)(self.run.model_copy(), evaluated.target.held))
        self.shown = {name: name for name in self.run.classes or ()}  # Its classes, by the later run's names for them.
        self._borrows_costs = False

    def borrow_costs(self, rule: MoneyRule, positive: str) -> None:
        """Decide by the other run's rule of money, so that both are judged in the same terms."""
        record = self.target.record
        self._borrows_costs = (record.money, record.positive) != (rule, positive)
        record.money, record.positive = rule, positive

    @cached_property
    def predictor(self) -> ProjectPredictor:
        with self.evaluated.stored() as stored:
            return ProjectPredictor(stored)

    @cached_property
    def seen(self) -> SeenRows | None:
        """The training rows' fingerprints. Format 1 kept none, so they come from its data, if that is there."""
        if self.predictor.seen:
            return self.predictor.seen
        try:
            dataset = self.evaluated.dataset()
            examples = prepare_examples(dataset, self.run.settings, thorough=False)
        except Error:
            return None
        label = Column(dataset.column(self.run.label).raw, self.label_rule)
        return SeenRows.of(
            replace(examples, inputs=self.evaluated.inputs(), label=label), np.arange(len(examples.rows))
        )

    def predict(self, values: Mapping[str, Any], rows: int) -> np.ndarray:
        return self.predictor.graph.run(values, rows)[self.target.predicted_output]

    def held_out_labels(self) -> np.ndarray:
        """Return the labels of the held-out rows, as numbers or as the names that are shown for the classes."""
        labels = np.asarray(self.evaluated.labels)
        return np.array([*self.shown.values()], object)[labels] if self.run.classes else labels

    def in_words(self, labels: np.ndarray) -> np.ndarray:
        """Return such labels as the table of answers shows them."""
        return labels

    def side(self, predicted: np.ndarray, truth: Truth) -> tuple[Side, np.ndarray, np.ndarray]:
        """Return its side, its answers and how far off each is, given labels as `held_out_labels` has them."""
        if not self.run.classes:
            return Side(self.target, predicted, truth), predicted, np.abs(predicted - truth.labels)
        own = {name: self.own_class(name) for name in set(truth.labels)}
        codes = self.target.encode([own[name] for name in truth.labels])[0]
        if self._borrows_costs:  # It has no cut of its own. Fitting one takes no labels, so these rows will do.
            self.target.held = replace(self.target.held, amounts=truth.amounts)
            rule = self.target.fit_rule(predicted, truth)
            self.target.record.models = [self.evaluated.model.model_copy(update={"automatic_rule": rule})]
        decided = np.asarray(self.target.decide(predicted, self.target.decision, truth.amounts))
        answers = np.array([*self.shown.values()], object)[decided]
        return Side(self.target, predicted, replace(truth, labels=codes)), answers, (decided != codes) * 1.0

    def own_class(self, name: str) -> str:
        """Return this run's name for a class that is shown."""
        return self._own_names.get(name) or self.label_rule.category(name) or name

    @cached_property
    def _own_names(self) -> dict[str, str]:
        return {shown: own for own, shown in self.shown.items()}


def pair(earlier: EvaluatedModel, later: EvaluatedModel) -> tuple[Contestant, Contestant]:
    """Return both runs, ready to be judged by the later one's measure. Raise unless they predict the same thing."""
    if earlier.record.has_label_sets != later.record.has_label_sets:
        raise LABELS_DIFFER.error(first=earlier.record.name, second=later.record.name)
    first, second = Contestant(earlier), Contestant(later)
    shared = _shared_classes(first, second)
    same_kind = bool(shared) or first.run.classes is second.run.classes is None
    same_label = respelt([first.run.label], [second.run.label]) and _meaning(first.run) == _meaning(second.run)
    if not (same_kind and same_label):
        raise LABELS_DIFFER.error(first=first.run.name, second=second.run.name)
    first.shown |= shared
    lender, borrower = (second, first) if second.run.money else (first, second)
    if lender.run.money:
        if (positive := borrower.own_class(lender.shown[lender.run.positive or ""])) not in borrower.shown:
            raise LABELS_DIFFER.error(first=first.run.name, second=second.run.name)
        borrower.borrow_costs(lender.run.money, positive)
    elif isinstance(second.target, ClassesTarget) and second.run.metric == "f1":
        if (sought := first.own_class(second.target.classes[second.target.sought])) not in shared:
            raise LABELS_DIFFER.error(first=first.run.name, second=second.run.name)
        first.target.choose(first.target.record, {"positive": sought})
    return first, second


def _shared_classes(first: Contestant, second: Contestant) -> dict[str, str]:
    """Map the first run's classes to the second's names for them. If one merged what the other tells apart, none."""
    rules = first.label_rule, second.label_rule
    written = {name for rule in rules for name in rule.renamed_from}
    for each in (first, second):
        written |= {name for name in each.shown if name not in each.label_rule.renamed_to}
        written |= set(each.label_rule.categories)
    named = {(rules[0].category(name), rules[1].category(name)) for name in written}
    pairs = sorted((own, other) for own, other in named if own in first.shown and other in second.shown)
    one_to_one = len(pairs) == len(dict(pairs)) == len({other for _, other in pairs})
    return dict(pairs) if one_to_one else {}


def _meaning(run: RunRecord) -> list[object]:
    """Return the steps that make a derived label."""
    return [{**step, "reads": None} for step in steps_for(run.steps, [run.label])]


def blocks_of_time(ranks: np.ndarray) -> np.ndarray:
    """Part rows into stretches by their ranks in time, since neighbours in time are not separate evidence."""
    return ranks * BLOCKS // len(ranks)


def fair_rows(
    runs: tuple[Contestant, Contestant],
    predicted: list[np.ndarray],
    truth: Truth,
    basis: str,
    places: dict[str, np.ndarray],
    cells: dict[str, np.ndarray],
) -> FairRows:
    """Put both runs' answers side by side, after the columns that say where each row is, and before its cells."""
    (first, before, off_before), (second, after, off_after) = (
        run.side(each, truth) for run, each in zip(runs, predicted, strict=True)
    )
    names, is_class = [run.run.name for run in runs], bool(runs[0].run.classes) and not runs[0].run.has_label_sets
    gain = off_before - off_after
    winner = np.array(["Neither", names[1], names[0]], object)[np.sign(gain).astype(int)]
    outcome = [
        ("Actual", runs[1].in_words(truth.labels)),
        (names[0], before),
        (names[1], after),
        ("Right" if is_class else "Closer", winner),
    ]
    columns: dict[str, np.ndarray] = {}
    for title, values in (*places.items(), *outcome, *cells.items()):
        while title in columns:
            title += " (2)"
        columns[title] = np.asarray(values)
    if (gain_column := second.run.gain_column) and truth.amounts is None:
        basis += f' Their values of "{gain_column}" are not at hand, so all count alike.'
    differing = np.flatnonzero(before != after)
    return FairRows((first, second), basis, columns, differing[np.argsort(-np.abs(gain[differing]), kind="stable")])
