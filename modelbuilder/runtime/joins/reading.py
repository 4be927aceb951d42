"""Makes a related table of what an export is given: a delimited file, a DataFrame, records or columns."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..csv_reader import CsvReader
from ..header_names import by_model_names
from ..notices import Notices
from ..parsing.adapting import FormatHints, adapt_rules
from ..parsing.columns import IN_DOUBT, parse_columns
from ..schema import Schema
from ..step_values import Values
from .keys import Coded
from .plan import JoinPlan
from .related import RelatedTable


def read_related(plan: JoinPlan, given: Any, hints: FormatHints, notices: Notices) -> RelatedTable:
    """Raise ValueError if it lacks a column, or has cells that stay ambiguous in spite of the `hints`."""
    own, wanted = Notices(), tuple(rule.name for rule in plan.its_rules)
    if isinstance(given, str | os.PathLike):
        cells, row_numbers = _file_columns(plan, Path(given), own)
    else:
        cells = _columns(given, wanted)
        if absent := [name for name in wanted if name not in cells]:
            raise ValueError(f"the related table {plan.name!r} lacks these columns: {', '.join(map(repr, absent))}")
        row_numbers = np.arange(len(cells[wanted[0]]))
    # The hints are about the scored rows. Here they only settle what the table's own cells leave open.
    alone, hinted = (adapt_rules(plan.its_rules, cells, each) for each in (FormatHints(), hints))
    adapted = [told if each.doubted_marks else each for each, told in zip(alone, hinted, strict=True)]
    values = parse_columns(adapted, cells, row_numbers, own)[0]
    for each in own:
        if each.what in IN_DOUBT.values():
            raise ValueError(f"in the related table {plan.name!r}, {each}")
        what = f"in the related table {plan.name!r}: {each.what}"
        notices.add(each.code, what, each.rows, each.column, each.example or "", each.count)
    columns = {rule.name: Coded.of(Values.of_parsed(rule, values[rule.name])) for rule in plan.its_rules}
    return RelatedTable(plan, columns)


def _columns(given: Any, wanted: tuple[str, ...]) -> Mapping[str, Any]:
    given = given.to_dict("list") if hasattr(given, "to_dict") else given
    if isinstance(given, Mapping):
        return by_model_names(given, wanted)
    rows = [by_model_names(record, wanted) for record in given]
    return {name: [row.get(name) for row in rows] for name in wanted if not rows or any(name in row for row in rows)}


def _file_columns(plan: JoinPlan, path: Path, notices: Notices) -> tuple[Mapping[str, Any], np.ndarray]:
    reader = CsvReader(path, Schema("", "", [], [rule.to_dict() for rule in plan.its_rules], dialect=plan.dialect))
    cells: dict[str, list[str]] = {name: [] for name in reader.places}
    row_numbers: list[int] = []
    for batch in reader.batches(10_000, notices):
        row_numbers += batch.row_numbers.tolist()
        for name, place in reader.places.items():
            cells[name] += batch.columns[place]
    return cells, np.array(row_numbers, np.int64)
