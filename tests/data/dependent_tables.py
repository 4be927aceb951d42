"""Made-up tables whose rows do or do not depend on each other. Each has the label "y"."""

import numpy as np

SYLLABLES = ["ba", "de", "fi", "go", "ku", "la", "me", "ni", "po", "ru", "sa", "te", "vi", "wo", "zu"]


def shuffled(columns):
    order = np.random.default_rng(0).permutation(len(columns["y"]))
    return {name: np.asarray(cells)[order] for name, cells in columns.items()}


def sorted_by(columns, name):
    return {each: cells[np.argsort(columns[name], kind="stable")] for each, cells in columns.items()}


def without(columns, name):
    return {each: cells for each, cells in columns.items() if each != name}


def renamed(columns, old, new):
    return {new if name == old else name: cells for name, cells in columns.items()}


def visits(each=(5,), effect=1.0, people=120):
    """Age and height stay the same for a person, weight nearly so, and pulse varies freely."""
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(people), random.choice(each, people))
    age, noise = random.integers(20, 85, people)[who], random.normal(size=(3, len(who)))
    columns = {
        "c7": 1000 + random.choice(9000, people, replace=False)[who],
        "age": age,
        "height": random.normal(170, 9, people).round()[who],
        "weight": (random.normal(78, 14, people)[who] + 0.5 * noise[0]).round(1),
        "pulse": (72 + 8 * noise[1]).round(),
        "y": (age / 20 + effect * random.normal(size=people)[who] + 0.5 * noise[2]).round(2),
    }
    return shuffled(columns)


def clusters(count, each, classes, spread=0.15):
    """The rows of a cluster are close in every column, and have one class."""
    random = np.random.default_rng(6)
    which = np.repeat(np.arange(count), each)
    cells = random.normal(size=(count, 8))[which] + random.normal(0, spread, (len(which), 8))
    columns = {f"x{place}": values.round(2) for place, values in enumerate(cells.T)}
    return shuffled(columns | {"y": [f"k{each % classes}" for each in which]})


def places(count, name, rows=600):
    random = np.random.default_rng(1)
    where, x = random.integers(count, size=rows), random.normal(size=rows).round(2)
    y = x + 2 * random.normal(size=count)[where] + random.normal(size=rows)
    return {name: np.array([f"N{each}" for each in where]), "x": x, "y": y.round(2)}


def sales(level, rows=600, days=900):
    """`level` gives what each day adds to the label. The rows are in order of time."""
    random = np.random.default_rng(2)
    day, x = np.sort(random.integers(days, size=rows)), random.normal(size=rows).round(2)
    y = x + level(day) + random.normal(size=rows)
    return {"date": np.datetime64("2021-01-01") + day, "x": x, "y": y.round(2)}


def wandering(day):
    return np.random.default_rng(3).normal(0, 0.25, day.max() + 1).cumsum()[day]


def panel(customers=60, months=12):
    random = np.random.default_rng(4)
    who, month = np.divmod(np.arange(customers * months), months)
    x = random.normal(size=len(who)).round(2)
    y = x + random.normal(size=customers)[who] + 0.4 * month + random.normal(0, 0.7, len(who))
    date = np.datetime64("2023-01-01") + 30 * month
    return shuffled({"CustomerID": [f"C{each}" for each in who], "date": date, "x": x, "y": y.round(2)})


def messages(*forms, count=150):
    """Each message is there once in each of the forms, such as "Re: {}"."""
    random = np.random.default_rng(5)
    texts = [" ".join(map("".join, random.choice(SYLLABLES, (8, 2)))) for _ in range(count)]
    labels = random.choice(["urgent", "routine"], count)
    return shuffled({"text": [form.format(text) for form in forms for text in texts], "y": np.tile(labels, len(forms))})
