"""From checked examples to the arrays that trainers read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modelbuilder.data.examples import Examples
from modelbuilder.engine.held_rows import HeldOutRows
from modelbuilder.engine.seen_rows import SeenRows
from modelbuilder.engine.validation import plan_validation, set_test_rows_aside
from modelbuilder.features.pooling import Pooling, plan_pooling
from modelbuilder.features.table import Features, fit_features
from modelbuilder.project.settings import Settings
from modelbuilder.trainers.arrays import TrainingArrays, write_arrays
from modelbuilder.trainers.contract import ABSOLUTE_ERROR, SOFTMAX, SQUARED_ERROR, DataSummary
from modelbuilder.trainers.registry import trainer_spec

# More than any trainer gets through in a sitting; the rest would only fill memory.
MAX_ROWS = 3_000_000
MAX_CELLS = 60_000_000
MAX_TEXTS = 300_000
SIDE_TEXT_SUMMARIES = 24
MAIN_TEXT_SUMMARIES = 96


@dataclass
class Prepared:
    features: Features
    arrays: TrainingArrays
    held_rows: HeldOutRows
    held_at: np.ndarray  # Where the held-out rows lie in the arrays.
    texts: dict[str, list[str]]
    test: np.ndarray  # Positions among the examples that the search never sees.
    validation: str
    seen: SeenRows
    pooling: Pooling


def prepare_arrays(examples: Examples, settings: Settings, folder: Path) -> Prepared:
    training, text_first = settings.training, examples.scenario.needs_text
    random = np.random.default_rng(training.seed)
    is_test = set_test_rows_aside(examples, settings, random)
    used = _at_most(np.flatnonzero(~is_test), _row_cap(examples), random)
    plan = plan_validation(examples, used, settings, random)
    rows, target, classes = examples.rows[used], examples.target[used], len(examples.classes or ())
    summaries = SIDE_TEXT_SUMMARIES
    if text_first:
        wanted = any(trainer_spec(name).needs_text_summaries for name in training.trainers or ())
        summaries = MAIN_TEXT_SUMMARIES if wanted else 0
    pooling = plan_pooling(examples, settings)
    features, matrices = fit_features(examples.inputs, pooling.known, rows, classes or 1, text_first, summaries)
    weights = np.ones(len(used)) if examples.weights is None else examples.weights[used]
    loss_weights = (
        weights / np.bincount(target, weights)[target].clip(1e-300) if _balances(settings, classes) else weights
    )
    loss_weights = (loss_weights / loss_weights.mean()).astype(np.float32)
    offset = 0 if classes or abs(target.mean()) < 20 * target.std() else target.mean()
    summary = DataSummary(
        rows=len(used),
        objective=SOFTMAX if classes else ABSOLUTE_ERROR if training.metric == "mae" else SQUARED_ERROR,
        classes=classes,
        folds=len(plan.splits),
        numbers=matrices.numbers.shape[1],
        cardinalities=[len(levels) + 1 for levels in features.layout.categories.values()],
        ngrams=0 if matrices.ngrams is None else matrices.ngrams.shape[1],
        ngram_entries=0 if matrices.ngrams is None else matrices.ngrams.nnz,
        text_columns=features.layout.texts,
        text_length=sum(sum(map(len, texts)) for texts in matrices.texts.values()) / len(used),
        text_first=text_first,
        skewed_label=not classes and _is_skewed(target),
        text_summaries=0 if features.summaries is None else features.summaries.shape[1],
    )
    arrays = write_arrays(
        folder,
        summary,
        numbers=matrices.numbers,
        categories=matrices.categories,
        target=target - offset,
        weights=loss_weights,
        splits=plan.splits,
        ngrams=matrices.ngrams,
        texts=matrices.texts,
    )
    scored = plan.folds >= 0
    held_rows = HeldOutRows(
        rows=rows[scored],
        row_numbers=examples.dataset.row_numbers[rows[scored]],
        folds=plan.folds[scored],
        target=target[scored],
        weights=(weights / weights.mean())[scored].astype(np.float32),
        loss_weights=loss_weights[scored],
        guess=_guess(target, weights, classes, training.metric),
        offset=np.array([offset], np.float64),
        units=None if plan.units is None else plan.units[scored],
    )
    return Prepared(
        features,
        arrays,
        held_rows,
        np.flatnonzero(scored),
        matrices.texts,
        np.flatnonzero(is_test),
        plan.description,
        SeenRows.of(examples, used),
        pooling,
    )


def _balances(settings: Settings, classes: int) -> bool:
    return settings.training.balance_classes and classes > 0


def _row_cap(examples: Examples) -> int:
    has_text = any(column.kind == "text" for column in examples.inputs)
    return min(MAX_TEXTS if has_text else MAX_ROWS, MAX_CELLS // len(examples.inputs))


def _at_most(positions: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    return positions if len(positions) <= count else np.sort(random.choice(positions, count, replace=False))


def _is_skewed(target: np.ndarray) -> bool:
    return bool(target.min() > -1e-12 and target.mean() - np.median(target) > 0.1 * target.std() > 0.02 * target.mean())


def _guess(target: np.ndarray, weights: np.ndarray, classes: int, metric: str | None) -> np.ndarray:
    """The best that can be said of a row without looking at it."""
    if classes:
        return np.bincount(target, weights, classes) / weights.sum()
    if metric == "mae":
        return np.quantile(target, [0.5], weights=weights, method="inverted_cdf")
    return np.array([np.average(target, weights=weights)])
