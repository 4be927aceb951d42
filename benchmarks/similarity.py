"""Matches made-up firms' names and addresses with their garbled copies, beside TF-IDF on runs of characters.

python benchmarks/similarity.py [--rows 20000] [--trainers overlap] [--seconds 60]
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import modelbuilder
from sklearn.feature_extraction.text import TfidfVectorizer

TRAINING_PAIRS, PEER_ROWS = 1500, 2000
SYLLABLES = ["bar", "kel", "mor", "tan", "wick", "ley", "hal", "ton", "ash", "ford", "den", "by"]
TRADES = ["Bakery", "Motors", "Dental", "Plumbing", "Books", "Joinery"]
SHORT = {"Limited": "Ltd", "Road": "Rd", "Street": "St", "Avenue": "Ave"}


def firms(count: int, seed: int) -> pd.DataFrame:
    """Return each firm as it is written in two systems. Many share a name, and differ only in their address."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        name, street, town = ("".join(chance.sample(SYLLABLES, 2)).title() for _ in range(3))
        firm = [name, chance.choice(TRADES), "Limited"]
        address = [str(chance.randint(1, 60)), street, chance.choice(["Road", "Street", "Avenue"]), town]
        other = [SHORT.get(word, word) if chance.random() < 0.6 else word for word in firm + address]
        for at in chance.sample([0, 1, 4, 6], 2):
            cut = chance.randrange(1, len(other[at]))
            other[at] = other[at][:cut] + chance.choice(["", "e", "r"]) + other[at][cut + 1 :]
        del other[chance.choice([1, 2, 5, 6])]
        rows.append((f"{' '.join(firm)}, {' '.join(address)}", " ".join(other).upper()))
    return pd.DataFrame(rows, columns=["ours", "theirs"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--trainers", default="overlap")
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()
    new = firms(args.rows, 1)
    with tempfile.TemporaryDirectory() as scratch:
        pairs, ours, theirs, out = (Path(scratch, f"{name}.csv") for name in ("pairs", "ours", "theirs", "out"))
        for table, file in ((firms(TRAINING_PAIRS, 0), pairs), (new[["ours"]], ours), (new[["theirs"]], theirs)):
            table.to_csv(file, index=False)
        plan = "--scenario", "sentence-similarity", "--trainers", args.trainers, "--time", args.seconds
        modelbuilder("train", pairs, *plan, "--out", project := Path(scratch, "firms.mbproj"))
        matched = modelbuilder("match", project, ours, "--against", theirs, "--top", 1, "--out", out)
        lines = pd.read_csv(out)
    right = np.mean(lines["row"] == lines["match row"])
    print(f"Model Builder: {right:.1%} right, in {matched.wall:.0f} s and {matched.peak_mb:,.0f} MB")
    began, runs = time.time(), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
    others, asked = runs.fit_transform(new["theirs"]), runs.transform(new["ours"][:PEER_ROWS])
    best = np.asarray((asked @ others.T).argmax(axis=1)).ravel()
    right = np.mean(best == np.arange(len(best)))
    print(f"TF-IDF: {right:.1%} of the first {len(best):,}, in {time.time() - began:.0f} s")


if __name__ == "__main__":
    main()
