"""Small made-up tables."""

import random
from datetime import date, timedelta

REGIONS = ["north", "south", "east"]
TOPICS = {
    "billing": "invoice refund payment charge",
    "access": "password account locked reset",
    "delivery": "parcel courier late tracking",
}
FILLER = ["hello", "please", "help", "with", "my", "the", "today", "again", "thanks", "soon"]


def orders(count, seed, columns):
    """Yield orders in the order of their dates. `total` is a number, `late` has two classes and `size` three."""
    rng = random.Random(seed)
    for row in range(count):
        region, items, distance = rng.randrange(3), rng.randint(1, 12), rng.uniform(5, 400)
        total = 200 + 14 * items + 0.2 * distance + 25 * region + rng.gauss(0, 12)
        order = {
            "customer": f"c{rng.randrange(30):02}",
            "day": (date(2024, 1, 1) + timedelta(days=2 * row)).isoformat(),
            "region": REGIONS[region],
            "items": items,
            "distance": round(distance, 1) if rng.random() > 0.05 else "",
            "importance": rng.choice([1, 1, 2, 5]),
            "total": round(total, 2),
            "late": "yes" if distance + 40 * region + rng.gauss(0, 60) > 300 else "no",
            "size": "small" if total < 320 else "medium" if total < 385 else "large",
        }
        yield {name: order[name] for name in columns.split()}


def messages(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        topic, aside = rng.choice(list(TOPICS)), rng.choice(list(TOPICS))
        words = rng.sample(TOPICS[topic].split(), 2) + rng.sample(TOPICS[aside].split(), 1) + rng.sample(FILLER, 5)
        yield {"message": " ".join(rng.sample(words, 8)), "topic": aside if rng.random() < 0.15 else topic}


def untidy_orders():
    """Return orders with the usual faults of a spreadsheet, written as in Germany."""
    rows = []
    for number, order in enumerate(orders(120, 5, "day region items distance total late")):
        year, month, day = order["day"].split("-")
        rows.append(
            {
                "order": f"A-{1000 + number}",
                "day": f"{day}.{month}.{year}",
                "region": order["region"].upper() if number % 17 == 0 else order["region"],
                "items": {7: "many", 9: 99999}.get(number, order["items"]),
                "distance": str(order["distance"]).replace(".", ",") or "N/A",
                "country": "Österreich",
                "gross": f"{1.2 * order['total']:.2f} €".replace(".", ","),
                "late": "unknown" if number == 30 else order["late"],
                "total": "" if number in (3, 40) else str(order["total"]).replace(".", ","),
            }
        )
    return [*rows, *rows[10:14]]
