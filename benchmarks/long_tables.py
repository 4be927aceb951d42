"""Made-up tables of 13 inputs and a label, each of which suits another kind of model."""

import numpy as np

Columns = dict[str, np.ndarray]
FIRST_DAY, DAYS = np.datetime64("2020-01-01"), 1500


def smooth(rows: int, random: np.random.Generator) -> Columns:
    """A number that follows curves and products, with a slope for each of 50 regions."""
    x, (plan, region, shop), days = _inputs(rows, random)
    effects = np.random.default_rng(2).normal(size=(3, 2000))
    label = 3 * np.sin(x[0] * x[1]) + (x[2] - 0.5) ** 2 + 2 * np.tanh(x[3] + x[4] - x[5]) + np.abs(x[6])
    label += effects[0, region] * x[7] + effects[1, shop] + effects[2, plan] + (days % 7 > 4)
    return _table(x, (plan, region, shop), days, (label + random.normal(size=rows)).round(2))


def rules(rows: int, random: np.random.Generator) -> Columns:
    """A noisy yes or no that follows 150 rules of up to three conditions, as trees like. Some cells are blank."""
    x, codes, days = _inputs(rows, random)
    logits = _sum_of_rules(x, codes, 150, seed=3) * 0.4 + 0.3 * np.random.default_rng(3).normal(size=2000)[codes[2]]
    x[1, random.random(rows) < 0.1] = np.nan
    x[2] = np.exp(x[2] + 4).round(2)
    return _table(x, codes, days, np.where(logits - 1 + random.logistic(size=rows) > 0, "yes", "no"))


def classes(rows: int, random: np.random.Generator) -> Columns:
    """One of five classes, each with rules and a wave of its own."""
    x, codes, days = _inputs(rows, random)
    waves = np.sin(np.random.default_rng(4).normal(size=(5, 4)) @ x[:4] / 2)
    logits = np.stack([_sum_of_rules(x, codes, 30, seed=10 + each) for each in range(5)]) + 1.5 * waves
    return _table(x, codes, days, np.char.add("c", (logits + random.gumbel(size=(5, rows))).argmax(axis=0).astype(str)))


def drifting(rows: int, random: np.random.Generator, days_from: int = 0, days_to: int = DAYS) -> Columns:
    """An amount with a season and a slow rise, in which one input matters more as time goes on."""
    x, codes, _ = _inputs(rows, random)
    days = random.integers(days_from, days_to, size=rows)
    level = 0.15 * _sum_of_rules(x, codes, 40, seed=5) + 0.2 * np.tanh(x[0] * x[1]) + 0.3 * x[2] * days / DAYS
    level += 0.5 * days / DAYS + 0.2 * np.sin(2 * np.pi * days / 365.25)
    return _table(x, codes, days, (100 * np.exp(level) * random.gamma(16, 1 / 16, size=rows)).round(2))


def drifted(rows: int, random: np.random.Generator) -> Columns:
    """The 60 days that follow."""
    return drifting(rows, random, DAYS, DAYS + 60)


def _inputs(rows: int, random: np.random.Generator) -> tuple[np.ndarray, tuple[np.ndarray, ...], np.ndarray]:
    codes = tuple(random.integers(levels, size=rows) for levels in (5, 50, 2000))
    return random.normal(size=(9, rows)).round(3), codes, random.integers(DAYS, size=rows)


def _sum_of_rules(x: np.ndarray, codes: tuple[np.ndarray, ...], count: int, seed: int) -> np.ndarray:
    chance, total = np.random.default_rng(seed), np.zeros(x.shape[1])
    for _ in range(count):
        holds = np.ones(x.shape[1], bool)
        for column in chance.choice(len(x) + 2, chance.integers(1, 4), replace=False):
            if column < len(x):
                holds &= (x[column] > chance.normal(0, 0.7)) == (chance.random() < 0.5)
            else:
                holds &= (chance.random(50) < 0.4)[codes[column - len(x)]]
        total += chance.normal() * holds
    return total


def _table(x: np.ndarray, codes: tuple[np.ndarray, ...], days: np.ndarray, label: np.ndarray) -> Columns:
    columns = {f"number{at}": values for at, values in enumerate(x)}
    columns |= {f"category{at}": np.char.add("k", values.astype(str)) for at, values in enumerate(codes)}
    return columns | {"day": FIRST_DAY + days, "label": label}
