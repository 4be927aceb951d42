"""A model exported by Model Builder."""

import argparse
import json
import sys
import warnings
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from .runtime.agreement import largest_difference
from .runtime.delimited import score_file
from .runtime.folder import read_bundle
from .runtime.model import Model
from .runtime.names import by_model_names
from .runtime.notices import Notices, ReadingWarning
from .runtime.settling import DATE_ORDERS, DECIMALS, Origin

__all__ = ["ReadingWarning", "check", "load", "predict"]

FOLDER = Path(__file__).parent


@cache
def load() -> Model:
    """The model. Call this early if the first prediction should not wait for it."""
    return Model(read_bundle(FOLDER))


def predict(
    records: Iterable[Mapping[str, Any]],
    probabilities: bool = False,
    *,
    decimal: str | None = None,
    date_order: str | None = None,
) -> list[dict[str, Any]]:
    """Return a dictionary of outputs for each record. `records` is a list of dictionaries, or a DataFrame.

    A column that no record has raises ValueError. A cell that cannot be read counts as blank. A record with a cell that
    can be read in two ways gets None in every output, unless `decimal` ("." or ",") or `date_order` ("dmy", "mdy" or
    "ymd") settles it. Both give a `ReadingWarning`, whose `rows` count from 0.
    """
    if isinstance(records, Mapping):
        raise TypeError("predict takes a list of records: write predict([record])")
    wanted, notices = tuple(rule.name for rule in load().rules), Notices()
    given = records.to_dict("records") if hasattr(records, "to_dict") else records
    rows = [by_model_names(row, wanted) for row in given]
    if rows and (absent := [name for name in wanted if not any(name in row for row in rows)]):
        raise ValueError(f"no record has these columns: {', '.join(map(repr, absent))}. Give None for a blank")
    answers = load().predict(rows, probabilities, Origin(decimal, date_order), notices)
    for warning in notices:
        warnings.warn(warning, stacklevel=2)
    return answers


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
    parser.add_argument("--decimal", choices=DECIMALS, metavar="MARK", help='the decimal mark, "." or ","')
    parser.add_argument("--date-order", choices=DATE_ORDERS, help="the order of day, month and year")
    parser.add_argument("--force", action="store_true", help="overwrite the output if it exists")
    arguments = parser.parse_args()
    if arguments.out.exists() and not (arguments.force and arguments.out.is_file()):
        parser.exit(1, f'error: "{arguments.out}" already exists. Choose another name, or pass --force.\n')
    try:
        options = arguments.probabilities, arguments.decimal, arguments.date_order
        notices = score_file(load(), arguments.data, arguments.out, *options)
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")
    for warning in notices:
        print(f"warning[{warning.code}]: {warning}.", file=sys.stderr)
