"""What a task and a target contribute to an export."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from modelbuilder.diagnostics import Diagnostic
from modelbuilder.runtime.schema import Bundle

Records = list[dict[str, Any]]


class CardText(NamedTuple):
    """Plain sentences for the sections of a model card, which escapes them. They must quote no cell of the data."""

    scores: Sequence[str] = ()
    data: Sequence[str] = ()
    tables: Sequence[Sequence[Sequence[str]]] = ()  # For the section on the data. Each starts with its headings.
    limits: Sequence[str] = ()
    reveals: Sequence[str] = ()


@dataclass
class ExportContents:
    bundle: Bundle  # Without anything that others may not see.
    card: CardText
    made_up_rows: Records = field(default_factory=list)  # For the examples and `check_rows.json`.
    findings: list[Diagnostic] = field(default_factory=list)  # About what was withheld.
    made_up_graph_rows: Records = field(default_factory=list)  # If steps derive inputs: for the bare graph.
    made_up_related: list[dict[str, list[Any]]] = field(default_factory=list)  # A table for each join.


class CheckRows(NamedTuple):
    """Rows to give to an export, and what the app predicts for them."""

    records: Records
    answers: Records
    related: Sequence[Mapping[str, list[Any]]] = ()  # The columns of a table for each of its joins.
