"""A model's files, and the schema that describes its inputs and outputs."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from .steps import source_columns

OUTPUT_NAMES = ("prediction", "lower", "upper", "confidence", "probabilities")  # No input of a graph has these names.
ENCODER_FILE_PREFIX = "encoder-"  # The name of a pretrained encoder's tokenizer file begins so.
COPIES = 6  # A graph with ranges also predicts so many copies of each row that has an unfamiliar cell.


@dataclass(frozen=True)
class GraphInput:
    """One input of an ONNX graph, and the columns that it is made from.

    For "tokens", the columns' texts are joined by `separator`, encoded by the tokenizer file (which holds its own
    truncation), and padded on the right with `pad_id` to the longest of the batch, at least 1 wide.
    """

    name: str
    type: Literal["double", "string", "tokens", "pixels", "size", "grid"]
    columns: tuple[str, ...]
    tokenizer: str | None = None
    pad_id: int = 0
    separator: str = "\n"

    @property
    def feeds_an_encoder(self) -> bool:
        return (self.tokenizer or "").startswith(ENCODER_FILE_PREFIX)

    def renamed(self, name: str) -> "GraphInput":
        return replace(self, name=name)


@dataclass(frozen=True)
class Output:
    """One thing that a model gives for each row of its answer."""

    name: str
    type: Literal["double", "string", "int64"]
    description: str
    columns: tuple[str, ...] = ()  # If it holds several values for each row: the names of their columns in a file.
    always_written: tuple[str, ...] = ()  # Of those columns. An option with the output's name asks for the others.
    is_share: bool = False  # People see it as a percentage.
    score_prefix: str = ""  # If it is a choice: this and a candidate name the column with that candidate's score.
    if_unscored: str = ""  # What a row that gets no prediction has here, in place of a blank.
    scale: float = 0.0  # If it is a probability times a sum: how many times larger that makes its rounding errors.

    def written_columns(self, every_column: bool) -> tuple[str, ...]:
        return (self.columns if every_column else self.always_written) if self.columns else (self.name,)


@dataclass(frozen=True)
class Schema:
    """What `schema.json` says about a model. Whatever names or types a model's outputs reads them here."""

    scenario: str
    label: str
    outputs: list[Output]
    columns: list[dict[str, Any]] = field(default_factory=list)  # A ColumnRule for each column that the model takes.
    predictor: str = "runtime.row_predictor:RowPredictor"  # Or a task's own: "tasks.NAME.predictor:CLASS".
    inputs: list[GraphInput] = field(default_factory=list)
    classes: list[str] | None = None
    dialect: dict[str, Any] = field(default_factory=dict)  # The training file's format.
    familiar: dict[str, dict[str, Any]] = field(default_factory=dict)  # A Familiar for each column that is watched.
    steps: list[dict[str, Any]] = field(default_factory=list)  # They make those of `columns` that no file has.
    details: dict[str, Any] = field(default_factory=dict)  # Further fields of `schema.json`, such as a threshold.

    @property
    def source_columns(self) -> list[dict[str, Any]]:
        """A ColumnRule for each column that a file to be scored must have."""
        return source_columns(self.columns, self.steps)

    @property
    def options_for_every_column(self) -> dict[str, bool]:
        return {output.name: True for output in self.outputs if output.columns}


@dataclass(frozen=True)
class Bundle:
    """A whole model, as the app runs it and as an export carries it."""

    schema: Schema
    files: dict[str, bytes]  # By their names, which have no folder.

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        """Return the arrays of a file that `array_file` made."""
        return dict(np.load(io.BytesIO(self.files[name]), allow_pickle=False))


def array_file(arrays: Mapping[str, np.ndarray]) -> bytes:
    """Return the content of an .npz file that holds the arrays."""
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()
