"""Chooses which table networks to try, and writes one as ONNX.

A short first trial shows whether the data is short of time or short of rows.
"""

import random
from typing import Any

from modelbuilder.features.feature_graph import FeatureGraph
from modelbuilder.features.weights import Weights, part_of
from modelbuilder.trainers.contract import DataSummary, SearchState, TrialProposal, shipped_folds
from modelbuilder.trainers.network.table.inputs import TableInputs
from modelbuilder.trainers.objectives import emit_labels, suits_log_scale
from modelbuilder.trainers.side_columns import emit_one_hot

FEW_ROWS = 6_000
UNTIMED_EPOCHS = 30
LONG_TABLE_EPOCHS = 15  # At least. A sample is learnt by heart much sooner than all rows are.
_COMMON = {"width": 64, "depth": 3, "waves": 8, "wave_width": 4, "dropout": 0.0, "decay": 0.02, "gate_decay": 0.0}
# With few rows a network must be held back, and many small ones blend well.
_FOR_FEW_ROWS: tuple[dict[str, Any], ...] = (
    {"name": "smooth", "relu": False, "rate": 0.025, "frequency": 0.2, "depth": 2},
    {"name": "restrained", "relu": True, "rate": 0.01, "frequency": 0.2, "decay": 0.3, "gate_decay": 0.3},
    {"name": "selective", "relu": False, "rate": 0.015, "frequency": 0.1, "gate_decay": 0.3, "width": 96},
    {"name": "sharp", "relu": True, "rate": 0.03, "frequency": 5.0, "waves": 16, "width": 80, "decay": 0.04},
)
# With many, it can follow sharp turns, and one long trial beats several short ones.
_FOR_MANY_ROWS: tuple[dict[str, Any], ...] = (
    {"name": "quick", "relu": True, "rate": 0.04, "frequency": 1.5, "depth": 2},
    {"name": "detailed", "relu": True, "rate": 0.03, "frequency": 2.0, "width": 80, "decay": 0.04},
    {"name": "sharp", "relu": True, "rate": 0.03, "frequency": 8.0, "waves": 16, "width": 80, "decay": 0.04},
    {"name": "wide", "relu": False, "rate": 0.02, "frequency": 0.7, "width": 160, "waves": 12, "dropout": 0.1},
)


def propose(search: SearchState) -> TrialProposal | None:
    summary, left = search.summary, search.seconds_left
    rows, done = search.rows, search.done
    few_rows, turn = rows < FEW_ROWS, len(search.begun)
    portfolio = _FOR_FEW_ROWS if few_rows else _FOR_MANY_ROWS
    batch = 64 if rows < 1000 else 128 if few_rows else 256 if rows < 60_000 else 1024
    settings = _COMMON | {"batch": batch, "power": 0}
    settings |= portfolio[turn] if turn < len(portfolio) else _varied(search, portfolio)
    if suits_log_scale(summary) and not few_rows:
        settings["power"] = 1
    name = f"Network, {settings['name']}"
    if not done:
        share = 1 / 10 if few_rows else 1 / 20
        return TrialProposal(name, settings | {"epochs": 15}, search.first_trial_seconds(1.0, share))
    latest = done[-1].info
    still_learning = latest["best_epoch"] > 0.75 * latest["epochs"]
    longer = latest["epochs"] * (2 if few_rows else 20)
    epochs = round(max(5, longer if still_learning else latest["best_epoch"] * 1.3))
    if left is None:
        return TrialProposal(name, settings | {"epochs": min(epochs, UNTIMED_EPOCHS)})
    epoch_seconds = latest["epoch_seconds"] * rows / done[-1].rows
    if summary.is_long and rows > done[-1].rows:
        epochs = max(epochs, LONG_TABLE_EPOCHS)
    elif left < latest["best_epoch"] * epoch_seconds * 0.5:
        return None
    epochs = min(epochs, 200 if few_rows or len(done) > 1 else 40)
    return TrialProposal(name, settings | {"epochs": epochs}, min(left, 0.5 + 2.5 * epochs * epoch_seconds))


def memory_bytes(summary: DataSummary, settings: dict[str, Any], rows: int) -> int:
    inputs = summary.numbers * (1 + settings["wave_width"]) + 8 * len(summary.cardinalities)
    parameters = settings["width"] * (inputs + summary.outputs) + 8 * sum(summary.cardinalities)
    fits = len(summary.folds_to_fit())
    row_bytes = 24 * summary.numbers + 8 * len(summary.cardinalities) + 32 * fits
    return rows * row_bytes + 24 * fits * parameters


def _varied(search: SearchState, portfolio: tuple[dict[str, Any], ...]) -> dict[str, Any]:
    chance = random.Random(search.seed * 7919 + len(search.begun))
    done = sorted(search.done, key=lambda trial: trial.loss or 0.0)
    base = chance.choice(done[:2]).settings if done else _COMMON | portfolio[0]
    return {name: value for name, value in base.items() if name != "batch"} | {
        "name": "tuned",
        "frequency": round(base["frequency"] * 2 ** chance.uniform(-1.5, 1.5), 3),
        "rate": round(min(0.08, base["rate"] * 2 ** chance.uniform(-1, 1)), 4),
        "dropout": round(min(0.5, max(0.0, base["dropout"] + chance.uniform(-0.08, 0.1))), 2),
        "power": chance.choice([0, 1]) if suits_log_scale(search.summary) else 0,
    }


def emit(graph: FeatureGraph, weights: Weights, fold: int | None) -> str:
    inputs = TableInputs(**part_of(weights, "inputs"))
    numbers = inputs.emit_numbers(graph) if len(inputs.origin) else None
    fixed = ([numbers] if numbers else []) + emit_one_hot(graph, inputs.hot)
    folds, outputs = weights["folds"].tolist(), []
    for position in map(folds.index, shipped_folds(folds) if fold is None else [fold]):
        own = {name: stacked[position] for name, stacked in part_of(weights, "net").items()}
        parts = [*fixed, *_emit_embeddings(graph, numbers, inputs, own)]
        raw = _emit_layers(graph, parts, own, bool(weights["relu"][0]))
        outputs.append(emit_labels(graph, raw, weights["links"][position]))
    return graph.op("Mean", *outputs)


def _emit_embeddings(graph: FeatureGraph, numbers: str | None, inputs: TableInputs, own: Weights) -> list[str]:
    op, parts = graph.op, []
    if "mix" in own:
        values = op("Unsqueeze", op("Transpose", op("Gather", numbers, inputs.embedded, axis=1)), [1])
        waves = op("Cos", op("Add", op("Mul", values, own["frequency"]), own["phase"]))
        parts.append(op("Transpose", op("Flatten", op("MatMul", own["mix"], waves), axis=2)))
    if "table" in own:
        codes = op("Add", op("Gather", graph.categories, inputs.large[:, 0], axis=1), inputs.large[:, 1])
        parts.append(op("Flatten", op("Gather", own["table"], codes), axis=1))
    return parts


def _emit_layers(graph: FeatureGraph, parts: list[str], own: Weights, relu: bool) -> str:
    op = graph.op
    hidden = op("Gemm", op("Concat", *parts, axis=1), own["matrix0"] * own["gate"], own["bias0"])
    for layer in range(1, sum(name.startswith("matrix") for name in own)):
        active = op("Relu", hidden) if relu else op("Mul", hidden, op("Sigmoid", hidden))
        hidden = op("Gemm", active, own[f"matrix{layer}"], own[f"bias{layer}"])
    return hidden
