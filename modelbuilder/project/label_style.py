"""How the training data held its label, so that predictions can be given back in the same way."""

from pydantic import BaseModel

ClassValue = bool | int | float | str


class LabelStyle(BaseModel, frozen=True):
    """The default is for a run that recorded none: its classes are text, and its numbers have no format."""

    type: str = "string"  # Of the classes, as Arrow names it.
    values: dict[str, ClassValue] = {}  # What each class stands for, where that is not its own text.
    categories: list[ClassValue] | None = None  # All those of a categorical column, in its order.
    ordered: bool = False
    nullable: bool = False  # It had one of the types that pandas has for numbers and booleans with blanks.
    number_format: str | int = ""  # A spreadsheet's code, or the number of one of Excel's own formats.
    is_duration: bool = False  # It is predicted in seconds, and a spreadsheet counts it in days.
