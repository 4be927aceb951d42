"""What passes between the try-it form and the worker."""

from pydantic import BaseModel

from modelbuilder.presentation.spans import Span

PICTURE = ""  # Among the cells, the picture's path has this name, which no column can have.


class Field(BaseModel, frozen=True):
    name: str
    kind: str
    value: str
    options: list[str] = []
    hint: str = ""


class Form(BaseModel, frozen=True):
    fields: list[Field]
    origin: str  # Where the values come from, in words.
    real: bool  # Whether they are a row of the data, so that another can be drawn.
    picture: str | None = None  # The path of that row's picture.
    kinds: list[str] = []  # Those of the spans that an answer can mark. Each keeps its colour from answer to answer.


class Answer(BaseModel, frozen=True):
    prediction: str
    detail: str
    classes: list[tuple[str, float]] = []  # The likeliest, with their probabilities.
    notes: dict[str, str] = {}  # By column: what is unusual about its value.
    derived: dict[str, str] = {}  # By column: the value that steps worked out from the form's.
    caution: str = ""  # Why the model's score may not hold for this row.
    spans: list[Span] = []  # What it found in the text of the form's first field.


class Reason(BaseModel, frozen=True):
    cause: str
    effect: float  # On the number, or on the probability of the class of interest, or else of the predicted class.
    shown: str
