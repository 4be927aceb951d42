"""A model exported by Model Builder."""

import argparse
import json
import warnings
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from .runtime.agreement import largest_difference
from .runtime.delimited import score_file
from .runtime.folder import read_bundle
from .runtime.model import Model
from .runtime.names import match_columns

__all__ = ["check", "load", "predict"]

FOLDER = Path(__file__).parent


@cache
def load() -> Model:
    """The model. Call this early if the first prediction should not wait for it."""
    return Model(read_bundle(FOLDER))


def predict(records: Iterable[Mapping[str, Any]], probabilities: bool = False) -> list[dict[str, Any]]:
    """One dictionary of outputs for each record. `records` is a list of dictionaries by column name, or a DataFrame."""
    if isinstance(records, Mapping):
        raise TypeError("predict takes a list of records: write predict([record])")
    rows = records.to_dict("records") if hasattr(records, "to_dict") else list(records)
    given, wanted = list(dict.fromkeys(name for row in rows for name in row)), [rule.name for rule in load().rules]
    places = match_columns(wanted, [str(name) for name in given])
    if rows and (blank := [name for name in wanted if name not in places]):
        warnings.warn(f"no record has the columns {blank}, so they count as blank", stacklevel=2)
    rows = [{name: row.get(given[place]) for name, place in places.items()} for row in rows]
    return load().predict(rows, probabilities)


def check() -> None:
    """Raise an error unless the made-up check rows give, on this machine, what they gave in Model Builder."""
    checks = json.loads((FOLDER / "check_rows.json").read_bytes())
    answers = predict([row["input"] for row in checks["rows"]], probabilities=True)
    difference = largest_difference([row["expected"] for row in checks["rows"]], answers, checks["tolerance"])
    if difference > checks["tolerance"]:
        raise RuntimeError(f"the check rows are off by {difference:g}, and {checks['tolerance']:g} is allowed")


def main() -> None:
    parser = argparse.ArgumentParser(description="Add predictions to each row of a CSV file.")
    parser.add_argument("data", type=Path, help="delimited text, in UTF-8 or written as the training file was")
    parser.add_argument("out", type=Path, help="the CSV file to write")
    parser.add_argument("--probabilities", action="store_true", help="add a column for each class")
    parser.add_argument("--force", action="store_true", help="overwrite the output if it exists")
    arguments = parser.parse_args()
    if arguments.out.exists() and not (arguments.force and arguments.out.is_file()):
        parser.exit(1, f'error: "{arguments.out}" already exists. Choose another name, or pass --force.\n')
    try:
        score_file(load(), arguments.data, arguments.out, arguments.probabilities)
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")
