"""What `schema.json` says about a model's inputs and outputs."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

OUTPUT_NAMES = ("prediction", "lower", "upper", "confidence", "probabilities")


@dataclass(frozen=True)
class GraphInput:
    """For "tokens": the columns' texts joined by `separator`, encoded by the tokenizer file (which holds its own
    truncation), and padded on the right with `pad_id` to the longest of the batch, at least 1 wide."""

    name: str
    type: Literal["double", "string", "tokens"]
    columns: tuple[str, ...]
    tokenizer: str | None = None
    pad_id: int = 0
    separator: str = "\n"

    def renamed(self, name: str) -> "GraphInput":
        return replace(self, name=name)


@dataclass(frozen=True)
class Output:
    """One thing that a model gives for each row of its answer."""

    name: str
    type: Literal["double", "string", "int64"]
    description: str
    columns: tuple[str, ...] = ()  # If it holds several values for each row: the names of their columns in a file.
    always_written: tuple[str, ...] = ()  # Of those columns. The others are written on request.


@dataclass(frozen=True)
class Schema:
    scenario: str
    label: str
    classes: list[str] | None
    columns: list[dict[str, Any]]  # A ColumnRule for each column that the model uses.
    inputs: list[GraphInput]
    outputs: list[Output]
    threshold: float | None = None
    dialect: dict[str, Any] = field(default_factory=dict)  # The training file's format.
    positive: str | None = None  # The class of interest, whose probability is always written.
    threshold_class: str | None = None  # The class that is predicted once its probability reaches `threshold`.


@dataclass(frozen=True)
class Bundle:
    """A whole model, as the app runs it and as an export carries it."""

    onnx: bytes
    schema: Schema
    files: dict[str, str]
