import random

from tests.cli.command import write_table
from tests.contract.samples import Sample

HEADER = ["first", "second", "alike"]
SYLLABLES = ["ba", "ko", "mi", "tu", "re", "sol", "van", "dri", "pel", "nox", "fa", "gu"]


def pairs(count=150, first=0):
    """Return pairs of five made-up words, graded from 0 to 5 by roughly how many of them are shared."""
    rng, rows = random.Random(first), [HEADER]
    for _ in range(count):
        words, shared = ["".join(rng.sample(SYLLABLES, 3)) for _ in range(10)], rng.randint(0, 5)
        grade = min(5, max(0, round(shared + rng.gauss(0, 0.9), 1)))
        rows.append([" ".join(words[:5]), " ".join(words[:shared] + words[5 + shared :]), grade])
    return rows


def write(folder):
    return Sample(
        data=write_table(folder / "pairs.csv", pairs()),
        options={"text": HEADER[:2], "label": "alike"},
        trainers="overlap",
        good_score=0.8,
        new_data=write_table(folder / "new.csv", [row[:2] for row in pairs(10, first=500)]),
        perfect=lambda labels, predicted: labels[:, 0],
    )
