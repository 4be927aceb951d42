import json
import random

from modelbuilder.tasks.entities.spans import true_spans
from tests.cli.command import write_table
from tests.contract.samples import Sample

SYLLABLES = ["ba", "do", "ki", "lu", "me", "no", "ra", "si", "tu", "ve"]


def trips(count=250, first=0):
    """Return texts with their spans. Most names are new, a few also stand unmarked, and some marks are slips."""
    rng, texts = random.Random(first), []
    for number in range(first, first + count):
        person, town = ("".join(rng.choices(SYLLABLES, k=size)).title() for size in (3, 2))
        text = (
            f"Trip {number}: {person} flies to {town} on a {rng.choice(SYLLABLES).title()}{rng.choice(SYLLABLES)} jet."
        )
        spans = [
            [at := text.index(f" {name} ") + 1, at + len(name), kind]
            for name, kind in ((person, "who"), (town, "where"))
        ]
        if rng.random() < 0.15:
            spans[rng.randrange(2)][2] = rng.choice(["who", "where"])
        texts.append((text, spans[rng.random() < 0.1 :]))
    return texts


def as_rows(texts):
    return [["note", "names"], *([text, json.dumps(spans)] for text, spans in texts)]


# The last ones are worded as no training text is, so that two models differ on them.
NEW_NOTES = [text for text, _ in trips(4, first=500)]
NEW_NOTES += [" ".join(random.Random(seed).sample(" ".join(NEW_NOTES).split(), 40)) for seed in range(2)]


def write(folder):
    return Sample(
        data=write_table(folder / "trips.csv", as_rows(trips())),
        options={"text": "note", "label": "names"},
        trainers="tagger",
        good_score=0.8,
        new_data=write_table(folder / "new.csv", [["note"], *([text] for text in NEW_NOTES)]),
        perfect=lambda labels, predicted: true_spans(labels),
    )
