import random

from tests.cli.command import write_table
from tests.contract.samples import Sample

WORDS = {"billing": ["invoice", "refund"], "login": ["password", "locked"], "late parcel": ["courier", "tracking"]}
FILLER = ["please", "help", "my", "is", "today", "again", "the", "with", "thanks", "hello", "still", "why"]


def tagged(count, seed=0):
    """Return texts and their labels. A text now and then leaves one of its labels unsaid."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        labels = rng.sample(list(WORDS), rng.choice([1, 1, 2]))
        words = [rng.choice(WORDS[label]) for label in labels if rng.random() < 0.9] + rng.sample(FILLER, 6)
        rows.append((" ".join(rng.sample(words, len(words))), labels))
    return rows


def tagged_table(count, seed=0):
    return [["message", "topics"], *([text, "|".join(labels)] for text, labels in tagged(count, seed))]


def write(folder):
    return Sample(
        data=write_table(folder / "messages.csv", tagged_table(120)),
        options={"label": "topics"},
        trainers="sdca,boosting",
        good_score=0.8,
        new_data=write_table(folder / "new.csv", [row[:1] for row in tagged_table(10, seed=1)]),
        perfect=lambda labels, predicted: labels[:, :-1].astype(float),
        predict_options={"probabilities": True},
        fits_each_label=True,
    )
