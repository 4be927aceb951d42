"""A table with a marked string in every kind of place. Each mark is "zq" and a word that says where it is."""

import csv
import datetime
import random

LABELS = {"regression": "price", "classification": "dear", "text-classification": "topic"}
TOPICS = {"billing": "invoice refund payment", "access": "password locked reset", "delivery": "parcel late courier"}
FILLER = ["hello", "please", "help", "with", "my", "the", "today", "again", "thanks", "soon"]
CITIES = ["Köln", "Orléans", "Málaga"]
ROWS = 240
# The places that cannot hold a mark: the ends of numbers and dates, and a character of a name.
UNMARKED = ["987654", "987,654", "731943", "731,943", "31207", "31,207", "1911-03-17", "5550123", "龘", "\\u9f98"]


def _row(at, rng):
    topic, city, area = list(TOPICS)[at % 3], rng.randrange(3), rng.uniform(30, 200)
    words = rng.sample(TOPICS[topic].split(), 2) + rng.sample(FILLER, 5)
    price = 1000 + 20 * area + 700 * city + 300 * (at % 8) + rng.gauss(0, 200)
    return {
        "order": f"zqid{at:04}",
        "city": CITIES[city],
        "reply to": f"zqmail{at % 180}@example.org",
        "served by": f"{['Anna', 'David', 'Priya', 'Omar'][at % 4]} Zqname{'ab'[at % 8 // 4]}",
        "customer": f"zqcustomer{at % 12}",
        "line": f"+44 20 555012{at % 9} zqphone",
        "site": f"{at % 7 + 1} Zqstreet Road",
        "home": f"{at % 6 + 1} Zq{'abc'[at % 3]}street Lane, Zqtown",
        "channel": "zqboss@example.org" if at % 10 == 0 else rng.choice(["web", "shop", "post", "fair"]),
        "remark": f"zqignored {at % 2}",
        "country": "zqconstant",
        "area": f"{area:.1f}",
        "rooms": rng.randint(1, 4),
        "salary": rng.randrange(40_000, 90_000),
        "born": datetime.date(1950, 1, 2) + datetime.timedelta(rng.randrange(15_000)),
        "extra": "",
        "message": " ".join(rng.sample(words, len(words))),
        "price": round(price),
        "dear": "yes" if price > 5000 else "no",
        "topic": topic,
    }


def _planted(seed):
    rng = random.Random(seed)
    rows = [_row(at, rng) for at in range(ROWS)]
    for at in range(4):
        rows[3 * at]["city"] = 'Zqrare "é" <x>'
        rows[3 * at + 1]["message"] = f"zqword zqword {FILLER[at]} thanks"
    for at in range(30):
        rows[3 * at + 14]["message"] = f"{FILLER[at % 10]} {FILLER[at // 10]} Maria Zqsurname, zqinside@example.org"
    rows[20]["city"], rows[21]["city"] = "Zqmerged", "ZQMERGED"
    rows[22]["area"], rows[23]["area"] = 'ask "Dr" Zqunreadable 5550123', "zqunreadable, too"
    rows[24]["salary"], rows[25]["salary"], rows[26]["rooms"] = 987_654, 31_207, 731_943
    rows[27]["born"], rows[28]["price"] = "1911-03-17", "zqlabel"
    rows[30]["extra"], rows[31]["extra"] = "12 zqunit", "15 zqunit"
    rows[33]["message"] += " 龘"
    return rows + [rows[36] | {"city": "Zqcopied", "message": "zqcopied text"}] * 9


def save_planted(path, label, seed=0):
    rows = _planted(seed)
    names = [name for name in rows[0] if name == label or name not in LABELS.values()]
    lines = [[row[name] for name in names] for row in rows]
    lines[40].append("zqragged")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["Zqtitle"], [], names, *lines, [], ["Source: zqfootnote"]])
    path.write_bytes(path.read_bytes().replace(b"zqid0050", "zqencodingü".encode("cp1252")))
    return path


def planted_settings(folder, scenario):
    label = LABELS[scenario]
    test = save_planted(folder / "zqtest.csv", label, seed=1)
    test.write_bytes(test.read_bytes().replace(b"zq", b"zqtest").replace(b"Zq", b"Zqtest"))
    return {
        "source": {"path": str(save_planted(folder / "zqfile.csv", label))},
        "roles": {"label": label},
        "scenario": scenario,
        "columns": {"remark": {"role": "ignore"}, "zqabsent": {"role": "ignore"}, "extra": {"kind": "number"}},
        "validation": {"folds": 2},
        "sources": {"test": {"path": str(test)}},
        "training": {"trainers": ["sdca"], "max_trials": 1, "seconds": 200},
    }
