"""A table of orders, whose cost follows from formulas over its columns."""

import csv
import datetime
import random

HEADER = ["order", "customer name", "kind", "member", "weight", "boxes", "sent on", "came on", "cost"]


def orders(count, seed=0):
    rng, rows = random.Random(seed), []
    for number in range(count):
        kind, days = rng.choice(["Rush", "Standard", "Freight"]), rng.randint(1, 30)
        weight, boxes = round(rng.uniform(1, 900), 2), rng.randint(1, 9)
        sent = datetime.date(2024, 1, 1) + datetime.timedelta(rng.randrange(300))
        cost = round((9 if kind == "Rush" else 2) * days + weight / boxes + rng.gauss(0, 1), 2)
        name = rng.choice(["Alice Okafor", "Bruno Lindqvist", "Chen Wei", "Dara Murphy"])
        cells = [f"{rng.choice('AB')}-{seed}{number:05}", name, kind, rng.choice(["yes", "no"]), weight, boxes]
        rows.append(dict(zip(HEADER, [*cells, sent, sent + datetime.timedelta(days), cost], strict=True)))
    return rows


def save(path, rows, german=False, without=()):
    def text(cell):
        if german and isinstance(cell, datetime.date):
            return f"{cell:%d.%m.%Y}"
        return str(cell).replace(".", ",") if german and isinstance(cell, float) else cell

    names = [name for name in rows[0] if name not in without]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";" if german else ",").writerows(
            [names, *([text(row[name]) for name in names] for row in rows)]
        )
    return path
