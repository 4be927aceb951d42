"""Which table networks to try. A short first trial shows whether the data is short of time or short of rows."""

import random
from typing import Any

from modelbuilder.trainers.contract import Proposal, Shape, Situation

FEW_ROWS = 6_000
UNTIMED_EPOCHS = 30
_COMMON = {"width": 64, "depth": 3, "waves": 8, "wave_width": 4, "dropout": 0.0, "decay": 0.02, "gate_decay": 0.0}
# With few rows a network must be held back, and many small ones blend well.
_GUARDED: tuple[dict[str, Any], ...] = (
    {"name": "smooth", "relu": False, "rate": 0.025, "frequency": 0.2, "depth": 2},
    {"name": "restrained", "relu": True, "rate": 0.01, "frequency": 0.2, "decay": 0.3, "gate_decay": 0.3},
    {"name": "selective", "relu": False, "rate": 0.015, "frequency": 0.1, "gate_decay": 0.3, "width": 96},
)
# With many, it can follow sharp turns, and one long trial beats several short ones.
_KEEN: tuple[dict[str, Any], ...] = (
    {"name": "quick", "relu": True, "rate": 0.04, "frequency": 1.5, "depth": 2},
    {"name": "detailed", "relu": True, "rate": 0.03, "frequency": 2.0, "width": 80, "decay": 0.04},
    {"name": "wide", "relu": False, "rate": 0.02, "frequency": 0.7, "width": 160, "waves": 12, "dropout": 0.1},
)


def propose(situation: Situation) -> Proposal | None:
    shape, left = situation.shape, situation.seconds_left
    rows, done = situation.rows, situation.done
    portfolio = _GUARDED if rows < FEW_ROWS else _KEEN
    turn = len(situation.begun)
    absolute = situation.metric == "mae"
    settings = _COMMON | {"absolute": absolute, "batch": _batch(rows), "power": 0}
    settings |= portfolio[turn] if turn < len(portfolio) else _varied(situation, portfolio)
    if shape.skewed_label and not absolute and portfolio is _KEEN:
        settings["power"] = 1
    name = f"Network, {settings['name']}"
    if not done:
        share = 1 / 10 if portfolio is _GUARDED else 1 / 20
        return Proposal(name, settings | {"epochs": 15}, situation.first_trial_seconds(1.0, share))
    latest = done[-1].info
    hungry = latest["best_epoch"] > 0.75 * latest["epochs"]
    epochs = round(
        max(5, latest["epochs"] * (2 if portfolio is _GUARDED else 20) if hungry else latest["best_epoch"] * 1.3)
    )
    if left is None:
        return Proposal(name, settings | {"epochs": min(epochs, UNTIMED_EPOCHS)})
    epoch_seconds = latest["epoch_seconds"] * rows / done[-1].rows
    if left < latest["best_epoch"] * epoch_seconds * 0.5:
        return None
    epochs = min(epochs, 200 if portfolio is _GUARDED or len(done) > 1 else 40)
    return Proposal(name, settings | {"epochs": epochs}, min(left, 0.5 + 2.5 * epochs * epoch_seconds))


def memory_bytes(shape: Shape, settings: dict[str, Any], rows: int) -> int:
    inputs = shape.numbers * (1 + settings["wave_width"]) + 8 * len(shape.cardinalities)
    parameters = settings["width"] * (inputs + shape.outputs) + 8 * sum(shape.cardinalities)
    return rows * (24 * shape.numbers + 8 * len(shape.cardinalities) + 32 * shape.folds) + 24 * shape.folds * parameters


def _batch(rows: int) -> int:
    return 64 if rows < 1000 else 128 if rows < FEW_ROWS else 256 if rows < 60_000 else 1024


def _varied(situation: Situation, portfolio: tuple[dict[str, Any], ...]) -> dict[str, Any]:
    chance = random.Random(situation.seed * 7919 + len(situation.begun))
    done = sorted(situation.done, key=lambda trial: trial.loss or 0.0)
    base = chance.choice(done[:2]).settings if done else _COMMON | portfolio[0]
    return {name: value for name, value in base.items() if name != "batch"} | {
        "name": "tuned",
        "frequency": round(base["frequency"] * 2 ** chance.uniform(-1.5, 1.5), 3),
        "rate": round(min(0.08, base["rate"] * 2 ** chance.uniform(-1, 1)), 4),
        "dropout": round(min(0.5, max(0.0, base["dropout"] + chance.uniform(-0.08, 0.1))), 2),
        "power": chance.choice([0, 1]) if situation.shape.skewed_label and situation.metric != "mae" else 0,
    }
