"""From a table's checked examples to the arrays that trainers read."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from threadpoolctl import threadpool_limits

from modelbuilder.data.interpreting.column import Column
from modelbuilder.data.interpreting.hashes import row_hashes
from modelbuilder.data.selecting.examples import Examples
from modelbuilder.diagnostics import Diagnostic
from modelbuilder.engine.held_out import HeldOutRows
from modelbuilder.engine.stored_run import StoredRun
from modelbuilder.engine.task import ArrayGroups, FinalTest, PreparedData, same_arrays
from modelbuilder.features.pooling import PoolingPlan, plan_pooling
from modelbuilder.features.profile import profile_arrays
from modelbuilder.features.table import Features, fit_features
from modelbuilder.project.directions import DirectionRule
from modelbuilder.project.runs import RunRecord
from modelbuilder.project.settings import Settings
from modelbuilder.runtime.parsing.cells import ColumnRule
from modelbuilder.scenarios.simple import SIMPLE_TRAINER
from modelbuilder.targets.summed import SummedTarget, summed_target
from modelbuilder.tasks.table import validation
from modelbuilder.tasks.table.directions import contradictions, signs_by_place, with_their_class
from modelbuilder.tasks.table.final_test import TableTest
from modelbuilder.tasks.table.reasons.background import background_arrays
from modelbuilder.tasks.table.seen_rows import SeenRows
from modelbuilder.tasks.table.simple.knots import possible_curves
from modelbuilder.tasks.table.trends.rows import TrainerRows, without_trend
from modelbuilder.trainers.arrays import WITH_OWN_TREND, TrainingArrays, write_arrays
from modelbuilder.trainers.contract import DataSummary
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker.monitor import free_memory

MAX_ROWS = 100_000_000  # The project stores their fingerprints as one value, which SQLite limits to a gigabyte.
MAX_TEXTS = 300_000
# What the arrays and the trainers take together. Each row by time is there twice.
BYTES_A_CELL, BYTES_A_ROW, CELLS_A_DATE = 14, 150, 7
LEAST_BYTES = 2**29  # So much is tried whatever seems free. A trainer that lacks the memory takes a sample.
MAX_LABELS = 40_000_000  # Rows times labels, where a row has a yes or a no for each.
SIDE_TEXT_SUMMARIES = 24
MAIN_TEXT_SUMMARIES = 96


@dataclass(kw_only=True)
class PreparedTable(PreparedData):
    examples: Examples
    features: Features
    held_at: np.ndarray  # Where the held-out rows lie in the arrays.
    test_rows: np.ndarray  # Positions among the examples that the search never sees.

    def apply_directions(self, record: RunRecord, earlier: list[DirectionRule]) -> list[Diagnostic]:
        record.directions = with_their_class(record, earlier)
        self.arrays = self.arrays.with_directions(signs_by_place(record, self.features.layout))
        return list(contradictions(record, self.arrays))

    def can_continue(self, earlier: StoredRun) -> bool:
        return self.has_features_of(earlier) and same_arrays(earlier.arrays("trends"), self.stored["trends"])

    def has_features_of(self, earlier: StoredRun) -> bool:
        rules = map(ColumnRule.from_dict, earlier.record.columns)
        same_features = same_arrays(earlier.arrays("features"), self.stored["features"])
        return same_features and all(map(_reads_alike, rules, self.examples.inputs))

    def numbers(self, column: str, rows: np.ndarray) -> np.ndarray:
        return next(each for each in self.examples.inputs if each.name == column).numbers(rows)

    def closing_arrays(self, run: StoredRun) -> ArrayGroups:
        return summed_target(run).closing_arrays(run, self.features, self.arrays, self.held_at)

    def final_test(self, record: RunRecord) -> FinalTest | None:
        return TableTest.of(record, self.examples, self.test_rows)


def prepare_arrays(
    examples: Examples, settings: Settings, folder: Path, pooling: PoolingPlan | None = None
) -> PreparedTable:
    training, text_first = settings.training, examples.text_first
    random = np.random.default_rng(training.seed)
    is_test = validation.set_test_rows_aside(examples, settings, random)
    used = _at_most(np.flatnonzero(~is_test), _row_cap(examples), random)
    plan = validation.plan_validation(examples, used, settings, random)
    rows, labels, classes = examples.rows[used], examples.labels(used), len(examples.classes or ())
    summaries = SIDE_TEXT_SUMMARIES
    if text_first:
        wanted = any(trainer_spec(name).needs_text_summaries for name in training.named_trainers)
        summaries = MAIN_TEXT_SUMMARIES if wanted else 0
    pooling = pooling or plan_pooling(examples)
    ruled = [name for name, choice in examples.dataset.choices.items() if choice.direction]
    features, matrices = fit_features(examples.inputs, pooling.known, rows, classes or 1, text_first, summaries, ruled)
    weights = np.ones(len(used)) if examples.weights is None else examples.weights[used]
    target_type: type[SummedTarget] = resolve_name(examples.scenario.target)
    fitted = target_type.training_labels(labels, weights, classes, training)
    loss_weights = (fitted.weights / fitted.weights.mean()).astype(np.float32)
    given = plain = TrainerRows(matrices, fitted.values, loss_weights, plan.splits)
    details = {}
    if SIMPLE_TRAINER in training.named_trainers:
        details = {
            "curves": possible_curves(features.layout, matrices.numbers),
            "offset": fitted.constants["offset"][0],
        }
    if examples.structure.by_time and not classes and training.named_trainers != [SIMPLE_TRAINER]:
        with threadpool_limits(1):  # Its matrices are small, and the trainers are loading on the other cores.
            given = without_trend(given, features.layout, examples.structure.time_column, rows, ruled)
    summary = DataSummary(
        rows=len(given.target),
        copied_rows=len(given.target) - len(used),
        objective=fitted.objective,
        details=details,
        classes=classes,
        folds=len(plan.splits),
        numbers=matrices.numbers.shape[1],
        cardinalities=[len(levels) + 1 for levels in features.layout.categories.values()],
        ngrams=0 if matrices.ngrams is None else matrices.ngrams.shape[1],
        ngram_entries=0 if given.features.ngrams is None else given.features.ngrams.nnz,
        text_columns=features.layout.texts,
        text_length=sum(sum(map(len, texts)) for texts in matrices.texts.values()) / len(used),
        text_first=text_first,
        skewed_label=fitted.skewed and (given.target is fitted.values or bool(given.target.min() >= 0)),
        text_summaries=0 if features.summaries is None else features.summaries.shape[1],
        has_all_rows=True,
        is_long=len(used) > validation.CROSS_VALIDATED_ROWS and len(plan.splits) == 1 and not text_first,
        by_time=examples.structure.by_time,
    )
    arrays = _write(folder, summary, given)
    if details and given is not plain:
        _write(folder / WITH_OWN_TREND, summary.model_copy(update={"rows": len(used), "copied_rows": 0}), plain)
    scored = plan.folds >= 0
    held = HeldOutRows(
        rows=rows[scored],
        row_numbers=examples.dataset.row_numbers[rows[scored]],
        folds=plan.folds[scored],
        labels=labels[scored],
        weights=(weights / weights.mean())[scored].astype(np.float32),
        loss_weights=loss_weights[scored],
        units=None if plan.units is None else plan.units[scored],
        constants=fitted.constants,
    )
    stored = {
        "features": features.to_arrays(),
        "trends": given.trends,
        "profile": profile_arrays(examples, pooling.naming),
        "background": background_arrays(examples, used, pooling.naming),
        "seen": vars(SeenRows.of(examples, used)),
        **target_type.opening_arrays(examples, used, features.layout, matrices),
    }
    return PreparedTable(
        arrays,
        held,
        plan.description,
        int(np.count_nonzero(~is_test)),
        stored,
        examples=examples,
        features=features,
        held_at=np.flatnonzero(scored),
        test_rows=np.flatnonzero(is_test),
    )


def _write(folder: Path, summary: DataSummary, rows: TrainerRows) -> TrainingArrays:
    named = vars(rows.features) | rows.trend_arrays
    return write_arrays(folder, summary, target=rows.target, weights=rows.weights, splits=rows.splits, **named)


def _row_cap(examples: Examples) -> int:
    has_text = any(column.kind == "text" for column in examples.inputs)
    labels_of_a_row = examples.labels(np.arange(1)).size
    rows = min(MAX_TEXTS if has_text else MAX_ROWS, len(examples.rows))
    rows = min(rows, MAX_LABELS // labels_of_a_row) if labels_of_a_row > 1 else rows
    cells = sum(CELLS_A_DATE if column.kind == "date" else 1 for column in examples.inputs)
    row_bytes = (BYTES_A_CELL * cells + BYTES_A_ROW) * (2 if examples.structure.by_time else 1)
    room = max(0.8 * free_memory(), LEAST_BYTES)
    while rows * row_bytes > room:  # In coarse steps, so that Train longer is likely to get the same rows.
        rows = rows * 3 // 4
    return rows


def _at_most(positions: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    return positions if len(positions) <= count else np.sort(random.choice(positions, count, replace=False))


def _reads_alike(rule: ColumnRule, column: Column) -> bool:
    """Whether the two rules differ at most about cells that this data does not have."""
    if rule == column.rule:
        return True
    rows = np.arange(len(column.raw.codes))
    return np.array_equal(row_hashes([Column(column.raw, rule)], rows), row_hashes([column], rows))
