"""How often a target accuracy holds on new rows, on made-up data: `python -m benchmarks.automating [--trained N]`."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import modelbuilder
from modelbuilder.engine.held_out import Truth
from modelbuilder.targets.classes.promise import CutEvidence, candidate_cuts

TARGET, SAMPLES, NEW_ROWS, PERIODS = 0.95, 1000, 4_000_000, 12
Rows = tuple[np.ndarray, np.ndarray, Truth]  # Each row's confidence, and its chance of being right.
Maker = Callable[[np.random.Generator, int], Rows]


def independent(random: np.random.Generator, rows: int) -> Rows:
    confidence = expit(np.abs(random.normal(0, 4, rows)))
    return confidence, confidence, Truth(np.zeros(rows))


def overconfident(random: np.random.Generator, rows: int) -> Rows:
    confidence, _, truth = independent(random, rows)
    return confidence, 0.99 * expit(0.7 * logit(confidence)), truth


def just_short(random: np.random.Generator, rows: int) -> Rows:
    """The worst case for a search: every cut misses the target by a hair."""
    confidence, _, truth = independent(random, rows)
    return confidence, np.full(rows, TARGET - 0.001), truth


def weighted(random: np.random.Generator, rows: int) -> Rows:
    confidence, chance, truth = independent(random, rows)
    return confidence, chance, Truth(truth.labels, random.lognormal(0, 1, rows))


def subjects(random: np.random.Generator, rows: int) -> Rows:
    """Ten rows each, which are about equally sure and mostly right or wrong together."""
    units = np.arange(rows) // 10
    confidence = expit(np.abs(random.normal(0, 4, rows)[units] + random.normal(0, 0.5, rows)))
    luck = np.where(random.random(rows) < 0.8, random.random(rows)[units], random.random(rows))
    return confidence, 1.0 * (luck < confidence), Truth(np.zeros(rows), None, units)


def periods(random: np.random.Generator, rows: int, count: int = PERIODS) -> Rows:
    confidence, units = independent(random, rows)[0], np.arange(rows) * count // rows
    chance = expit(logit(confidence) + random.normal(0, 0.4, count)[units])
    return confidence, chance, Truth(np.zeros(rows), None, units)


def outcome_of(new: Rows) -> Callable[[float], tuple[bool, float]]:
    """Return a function that tells whether a cut meets the target on new rows, and what share of them it lets by."""
    order = np.argsort(-new[0])
    doubts, right = -new[0][order], np.append(0, new[1][order].cumsum())

    def from_cut(cut: float) -> tuple[bool, float]:
        count = int(doubts.searchsorted(-cut, "right"))
        return right[count] >= TARGET * count, count / len(doubts)

    return from_cut


def kept(make: Maker, rows: int) -> np.ndarray:
    """Return how often the promise holds and the share of automatic rows, and both for the cut that just meets it."""
    random, outcomes = np.random.default_rng(0), []
    from_cut = outcome_of(make(random, NEW_ROWS))
    for _ in range(SAMPLES):
        confidence, chance, truth = make(random, rows)
        right = random.random(rows) < chance
        evidence = CutEvidence(candidate_cuts(confidence), confidence, right, truth, by_time=make is periods)
        from_cut = outcome_of(periods(random, 20_000, 1)) if make is periods else from_cut
        plain = max(np.flatnonzero(evidence.accuracy >= TARGET), default=None)
        for place in (evidence.lowest_cut(TARGET), plain):
            outcomes += (True, 0.0) if place is None else from_cut(evidence.cuts[place])
    return np.reshape(outcomes, (SAMPLES, 4)).mean(axis=0)


def table(seed: int, rows: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(rows, 8))
    scores = 6 * inputs[:, :4] + 2 * inputs[:, 4:] * inputs[:, [1, 2, 3, 0]] + random.gumbel(size=(rows, 4))
    return pd.DataFrame(inputs, columns=list("abcdefgh")).assign(y=np.array(list("wxyz"))[scores.argmax(axis=1)])


def trained(count: int, rows: int = 2000) -> None:
    """Go the whole way: the model that ships is not one of those that made the held-out predictions."""
    new, outcomes = table(count, 50_000), []
    for seed in range(count):
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "p.mbproj")
            project = modelbuilder.train(table(seed, rows), "y", out=out, trainers="sdca,boosting", max_trials=2)
            project.choose(target_accuracy=TARGET)
            sure = project.predict(new).query("decision == 'automatic'")
        outcomes.append(((sure["prediction"] == sure["y"]).mean(), len(sure) / len(new)))
    right, shares = np.array(outcomes).T
    print(f"Held in {np.sum(~(right < TARGET))} of {count} runs, with {shares.mean():.0%} automatic.")
    print(f"The {np.count_nonzero(shares)} with any were right from {np.nanmin(right):.1%} to {np.nanmax(right):.1%}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trained", type=int, metavar="N", help="train N real models instead")
    if count := parser.parse_args().trained:
        trained(count)
        return
    for make in (independent, overconfident, just_short, weighted, subjects, periods):
        for rows in (300, 1000, 10_000):
            holds, share, plain_holds, plain_share = kept(make, rows)
            plain = f"without the margin {plain_holds:.1%}, {plain_share:.0%}"
            print(f"{make.__name__:14}{rows:7,}  holds {holds:.1%}, {share:.0%} automatic; {plain}", flush=True)


if __name__ == "__main__":
    main()
