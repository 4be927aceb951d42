"""Chooses which bag-of-n-grams networks to try, and writes them as ONNX."""

from typing import Any

import numpy as np

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights
from modelbuilder.trainers.contract import DataSummary, SearchState, TrialProposal, shipped_folds
from modelbuilder.trainers.encoder.spec import has_many_texts
from modelbuilder.trainers.objectives import emit_labels
from modelbuilder.trainers.side_columns import SideColumns

LEAK = 0.1
MAX_EMBEDDING_WEIGHTS = 12_000_000  # Of all folds together.
_OUTCLASSED = 1.06  # A network whose loss is this much above the best will not catch up by training longer.
_SHARE_OF_TIME, _LEAST_SECONDS = 0.16, 5.0
_PORTFOLIO: tuple[dict[str, Any], ...] = (
    {"name": "quick", "epochs": 4, "rate": 0.04, "dropout": 0.3},
    {"name": "thorough", "epochs": 12, "rate": 0.04, "dropout": 0.6},
    {"name": "patient", "epochs": 24, "rate": 0.025, "dropout": 0.7},
)
_FOR_SPARE_TIME: tuple[dict[str, Any], ...] = (
    {"name": "gentle", "epochs": 8, "rate": 0.015, "dropout": 0.4},
    {"name": "slow", "epochs": 48, "rate": 0.012, "dropout": 0.7},
)
_SHARE_OF_SPARE_TIME, _LEAST_SPARE_EPOCHS = 0.6, 3


def propose(search: SearchState) -> TrialProposal | None:
    summary, left, turn = search.summary, search.seconds_left, len(search.begun)
    portfolio = _PORTFOLIO + _FOR_SPARE_TIME if search.spare else _PORTFOLIO
    if turn >= len(portfolio) and (search.running or any(trial.loss is not None for trial in search.trials)):
        return None
    settings = portfolio[turn % len(portfolio)] | {
        "width": 32 if summary.outputs <= 16 else 64,
        "batch": 32 if search.rows < 1500 else 128 if search.rows < 30_000 else 512,
    }
    name, done = f"Bag of n-grams, {settings['name']}", search.done
    if left is None:
        return TrialProposal(name, settings)
    # Beside an encoder it seldom earns much of a blend, and the cores are better spent there.
    share = 1.0 if search.training.trainers == ["network"] else _SHARE_OF_TIME
    if not done:
        return TrialProposal(name, settings, max(_LEAST_SECONDS, left * share / 2))
    epoch_seconds = done[-1].seconds / done[-1].info["epochs"] * search.rows / done[-1].rows
    wanted = 1 + 2 * epoch_seconds * settings["epochs"]
    if search.spare:
        seconds = min(left, wanted, max(_SHARE_OF_SPARE_TIME * left, _LEAST_SPARE_EPOCHS * epoch_seconds))
        return TrialProposal(name, settings, seconds) if left > 1 + _LEAST_SPARE_EPOCHS * epoch_seconds else None
    if has_many_texts(search) and not (search.training.offline or search.training.trainers):
        return None  # On so many texts, an encoder gains far more from the core.
    if search.best_loss is not None and min(trial.loss or 0.0 for trial in done) > _OUTCLASSED * search.best_loss:
        return None
    seconds = min(left * share, wanted)
    a_step_up = search.rows > done[-1].rows or seconds > 1.5 * done[-1].seconds
    return TrialProposal(name, settings, seconds) if a_step_up else None


def memory_bytes(summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
    embeddings = min(summary.ngrams * settings["width"] * len(summary.folds_to_fit()), MAX_EMBEDDING_WEIGHTS)
    return 16 * embeddings + 24 * summary.ngram_entries + 8 * summary.rows * summary.outputs


def emit(graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
    """Add the folds' networks side by side, as one wider network, and return its scores."""
    chosen = shipped_folds(weights["folds"].tolist()) if fold is None else [fold]

    def joined(name: str, axis: int) -> np.ndarray:
        return np.concatenate([weights[f"{each}/{name}"] for each in chosen], axis)

    in_use, embeddings = weights["text"], joined("embeddings", 1)
    table = np.zeros((len(in_use), embeddings.shape[1]), embeddings.dtype)
    table[in_use] = embeddings
    terms = [graph.ngrams_times(table), joined("hidden_bias", 0)]
    sides = SideColumns.from_weights(weights).emit(graph)
    hidden = graph.op("Sum", *terms, *(graph.op("MatMul", side, joined("side", 1)) for side in sides))
    bias = np.mean([weights[f"{each}/output_bias"] for each in chosen], axis=0)
    scores = graph.op("Gemm", graph.op("LeakyRelu", hidden, alpha=LEAK), joined("output", 0) / len(chosen), bias)
    return emit_labels(graph, scores, weights["link"])
