import random

from modelbuilder.tasks.answers.judging import Said, asked_in, packed
from tests.cli.command import write_table
from tests.contract.samples import Sample

HEADER = ["note", "asked", "reply"]
TOWNS = ["Oslo", "Lyon", "Porto", "Graz", "Leeds", "Turin", "Ghent"]
DAYS = ["Monday", "Tuesday", "Thursday", "Friday"]


def deliveries(count=30, first=0):
    """Return three questions about each of some notes. One answer in ten is given to the wrong question."""
    rng, rows = random.Random(first), [HEADER]
    for number in range(first, first + count):
        town, day, weight = rng.choice(TOWNS), rng.choice(DAYS), f"{rng.randint(2, 90)} kilos"
        facts = [f"It goes to {town} by road.", f"It arrives on {day} before noon.", f"It weighs {weight} in all."]
        note = " ".join([f"Parcel P{number} is packed.", *rng.sample(facts, 3)])
        for question, answer in (
            ("Where does it go?", town),
            ("When does it arrive?", day),
            ("What does it weigh?", weight),
        ):
            rows.append([note, question, answer if rng.random() > 0.1 else rng.choice(["road", "packed", "noon"])])
    return rows


def perfect(labels, predicted):
    return packed(Said(*each.accepted[:1]) for each in asked_in(labels))


def write(folder):
    return Sample(
        data=write_table(folder / "deliveries.csv", deliveries()),
        options={"text": "note", "question": "asked", "label": "reply"},
        trainers="answer-ranker",
        good_score=0.7,
        new_data=write_table(folder / "new.csv", [row[:2] for row in deliveries(3, first=500)]),
        perfect=perfect,
        predict_options={"min_confidence": 1},
    )
