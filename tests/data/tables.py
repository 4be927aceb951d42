"""Small tables, and ways to save and read them."""

import csv
import io
import random

from modelbuilder.data.interpreting.dataset import load_dataset
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import ColumnChoice, Source

TOWNS = ["Zürich", "Besançon", "Córdoba"]


def flats(count=60):
    """A header and rows, so that rows[i] is spreadsheet row i + 1."""
    rng = random.Random(5)
    rows = [["town", "size", "listed", "rent"]]
    for i in range(count):
        size = round(rng.uniform(25, 160), 1)
        rent = round(600 + 14 * size + 300 * (i % 3) + rng.gauss(0, 120), 2)
        rows.append([TOWNS[i % 3], size, f"2023-{i * 5 % 12 + 1:02}-{i * 11 % 28 + 1:02}", rent])
    return rows


def messages(count=60):
    rng = random.Random(6)
    topics = {"repair": "tap leak broken heater window", "rent": "pay invoice due deposit bank"}
    filler = ["could", "you", "look", "at", "our", "flat", "this", "week", "thanks", "dear", "team"]
    rows = [["message", "topic"]]
    for i in range(count):
        topic = list(topics)[i % 2]
        rows.append([" ".join(rng.sample(topics[topic].split(), 2) + rng.sample(filler, 6)), topic])
    return rows


def with_column(rows, name, value):
    return [[*rows[0], name]] + [[*row, value(i, row)] for i, row in enumerate(rows[1:])]


def respelt(rows, place, spell):
    return [rows[0]] + [[spell(cell) if at == place else cell for at, cell in enumerate(row)] for row in rows[1:]]


def text_of(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(path, columns=None, **options):
    choices = {name: ColumnChoice(**choice) for name, choice in (columns or {}).items()}
    return load_dataset(Source(path=str(path), **options), choices)


def examine(settings):
    return prepare_examples(load_dataset(settings.source, settings.columns), settings)


def settings_for(path, label, roles=None, **fields):
    roles = ({} if label is None else {"label": label}) | (roles or {})
    return Settings(source=Source(path=str(path)), roles=roles, **fields)


def contents(dataset):
    return [
        [column.name for column in dataset.columns],
        *map(list, zip(*(list(c.values()) for c in dataset.columns), strict=True)),
    ]


def codes(result):
    return [each.code for each in result.diagnostics]


def alarms(result):
    return [each.code for each in result.diagnostics if each.severity != "note"]


def names(examples):
    return [column.name for column in examples.inputs]
